import importlib
import random
import re
import string

import pytest
from fermiac.libraries.catalog import Catalog
from fermiac.libraries.schemas import property_names, tool_of
from fermiac.objects.hints import signature_of

FILES = {
    "__init__.py": "def test(): pass\n",
    "shapes/__init__.py": "from kiln.shapes._round import bowl, vase\n",
    "shapes/_round.py": '''
def vase(): """Makes a vase."""
def bowl(kind="deep"):
    """Makes a bowl.

    Parameters
    ----------
    kind : {"deep", ...} or callable
    """
''',
    "firing.py": '''
import json as borrowed
from os.path import join
def fire(pot):
    """Fires a pot.

    >>> from kiln import firing, shapes as sh
    >>> firing.fire(sh.bowl())
    >>> firing.borrowed.dumps(1)
    """
''',
    "needs_more.py": "import not_installed\n",
    "program.py": "print('usage')\nraise SystemExit(2)\n",
    "tests/__init__.py": "def helper(): pass\n",
}


def test_entry_points_are_found_in_submodules_and_ranked_by_use(tmp_path, monkeypatch, capsys):
    for name, text in FILES.items():
        path = tmp_path / "kiln" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    entries = Catalog(importlib.import_module("kiln"), "kiln", is_script=False).entries
    paths = [entry.path for entry in entries]
    assert sorted(paths[:2]) == ["kiln.firing.fire", "kiln.shapes.bowl"]
    assert paths[2:] == ["kiln.shapes.vase", "kiln.test"]
    assert capsys.readouterr().out == ""
    bowl = tool_of(entries[paths.index("kiln.shapes.bowl")], "kiln", is_script=False)
    assert (bowl["name"], bowl["description"]) == ("bowl", "kiln.shapes.bowl: Makes a bowl.")


COMPILED = '''
__all__ = []
def load_book(path): """Reads a book."""
open = load_book
def integrate(f):
    """Integrates.

    .. deprecated:: 1.6
       Passing text is deprecated.
    """
def old_integrate(f):
    """Deprecated, and kept only for old programs."""
def shelve(book): """Puts a book away."""
'''
EXAMPLE = 'def use_{}():\n    """\n    >>> press.integrate(1)\n    """\n'


def test_an_empty_all_an_alias_and_a_partial_deprecation_hide_nothing(tmp_path, monkeypatch):
    (tmp_path / "press").mkdir()
    (tmp_path / "press/__init__.py").write_text("open = None" + COMPILED)
    (tmp_path / "press/_examples.py").write_text("".join(map(EXAMPLE.format, range(3))))
    monkeypatch.syspath_prepend(tmp_path)
    catalog = Catalog(importlib.import_module("press"), "press", is_script=False)
    assert [entry.name for entry in catalog.entries] == ["integrate", "load_book", "shelve", "old_integrate"]
    assert catalog.left_out["open"] == "another name for load_book"


@pytest.mark.parametrize(
    ("library", "wanted"),
    [
        ("PIL", "Image.open Image.new"),
        ("networkx", "Graph shortest_path"),
        ("statsmodels", "api.OLS formula.api.ols"),
        ("plotly", "express.scatter express.line express.bar"),
        ("sklearn", "linear_model.LogisticRegression ensemble.RandomForestClassifier model_selection.train_test_split"),
        ("matplotlib", "pyplot.plot pyplot.subplots"),
    ],
)
def test_a_popular_library_lists_what_its_tutorial_begins_with(library, wanted):
    best = Catalog(importlib.import_module(library), library, is_script=False).entries[:20]
    assert set(wanted.split()) <= {entry.path.removeprefix(f"{library}.") for entry in best}


def test_property_names_are_ascii_and_distinct():
    assert property_names(["x", "\u03bc", "mu", "\u0394t", "caf\u00e9"]) == {
        "x": "x",
        "\u03bc": "mu_2",
        "mu": "mu",
        "\u0394t": "Deltat",
        "caf\u00e9": "cafe",
    }
    chance = random.Random(1)
    for _ in range(200):
        letters = string.ascii_lowercase[:3] + "_\u00e1\u03bc\u4e2d\u0436"
        names = list({"".join(chance.choices(letters, k=chance.choice([1, 2, 70]))) for _ in range(10)})
        spelled = list(property_names(names).values())
        assert len(set(spelled)) == len(names)
        assert all(re.fullmatch(r"\w{1,64}", name, re.ASCII) for name in spelled)


def test_a_class_that_passes_its_arguments_on_has_the_signature_of_its_init():
    class Network:
        def __new__(cls, *args, backend=None, **kwargs):
            return super().__new__(cls)

        def __init__(self, edges=None, **attributes):
            pass

    assert str(signature_of(Network)) == "(edges=None, **attributes)"
