"""The functions and classes of a module, each with a quality score."""

import inspect
import math
import re
import sys
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum
from functools import cached_property, partial
from types import ModuleType
from typing import Any

from fermiac.errors import shorten
from fermiac.objects.hints import signature_of

DEPRECATED = re.compile(r"\A[^\n]*\bdeprecated\b|^\.\. deprecated::", re.IGNORECASE | re.MULTILINE)
# Functions that make a value from nothing but JSON, where a caller with no handles yet has to begin.
ENTRY_POINT = re.compile(r"(read|load|open|connect|create|parse|fetch)(s?$|_)")
HOUSEKEEPING = re.compile(r"^(test|main|register|show_|_)|option|config|version|[Dd]type|Base|Mixin")
MENTION = re.compile(r"\b(\w+)\(|^\s*(?:\w+\.)*(\w+) : [A-Z]\w+ \w+ ", re.MULTILINE)


@dataclass
class Entry:
    """`path` is the dotted name that calls it, or for a method, that documents it."""

    path: str
    target: Callable[..., Any]
    score: int = 0

    @property
    def name(self) -> str:
        return self.path.rpartition(".")[2]

    @cached_property
    def doc(self) -> str:
        own = (self.target.func if isinstance(self.target, partial) else self.target).__doc__
        if (
            inspect.isclass(self.target)
            and not own
            and inspect.isfunction(constructor := vars(self.target).get("__init__"))
        ):
            own = constructor.__doc__
        return inspect.cleandoc(own) if isinstance(own, str) else ""

    @cached_property
    def signature(self) -> inspect.Signature | None:
        return signature_of(self.target)

    @cached_property
    def summary(self) -> str:
        paragraphs = (" ".join(paragraph.split()) for paragraph in self.doc.split("\n\n"))
        # The docs of a C function often open with its signature.
        prose = next((each for each in paragraphs if not re.match(rf"[\w.]*{self.name}\(", each)), self.doc)
        return shorten(" ".join(prose.split()), 160)


def _is_standard(module: str) -> bool:
    return module.partition(".")[0] in sys.stdlib_module_names


def _why_left_out(name: str, member: object, module: ModuleType, is_script: bool) -> str | None:
    declared = vars(module).get("__all__")
    home = (not isinstance(member, partial) and getattr(member, "__module__", None)) or module.__name__
    package = module.__name__.partition(".")[0]
    if inspect.ismodule(member) or not callable(member) or home == "typing":
        return "not a function or class"
    if name.startswith("_"):
        return "private"
    if declared is not None and name not in declared:
        return "not in __all__"
    # A library's functions may live in a sister package, as those of sqlite3 do in _sqlite3.
    is_borrowed = (
        home.partition(".")[0] != package
        if is_script
        else package not in home and _is_standard(home) != _is_standard(package)
    )
    if declared is None and is_borrowed:
        return f"imported from {home}"
    if inspect.isclass(member) and (issubclass(member, BaseException | Enum) or inspect.isabstract(member)):
        return "an exception, an enumeration or an abstract class"
    return None


def _members(owner: object) -> Iterator[tuple[str, Any]]:
    declared = vars(owner).get("__all__", ()) if inspect.ismodule(owner) else ()
    for name in dict.fromkeys([*vars(owner), *declared, *dir(owner)]):
        if name.startswith("__"):
            continue
        try:
            yield name, getattr(owner, name)
        except Exception:
            # A lazy attribute whose optional dependency is missing.
            continue


def _score(entry: Entry, popularity: float) -> int:
    """Out of 100: documentation 35, a usable signature 15, mentions by the library itself 40, and its role 10."""
    parameters = list(entry.signature.parameters.values()) if entry.signature else []
    explained = [each for each in parameters if each.annotation is not each.empty or each.name in entry.doc]
    points = 10 * bool(entry.doc) + 5 * (">>>" in entry.doc or "Example" in entry.doc)
    points += round(20 * min(1, math.sqrt(len(entry.doc) / 12_000)))
    points += 5 + round(10 * len(explained) / len(parameters)) if parameters else 10 * bool(entry.signature)
    points += round(40 * popularity) + 10 * bool(ENTRY_POINT.match(entry.name))
    points -= 25 * bool(HOUSEKEEPING.search(entry.name)) + 40 * bool(DEPRECATED.search(entry.doc))
    return max(0, points)


class Catalog:
    """`entries` are the module's own, best first. `deeper` are its classes' methods and its submodules' functions."""

    def __init__(self, module: ModuleType, name: str, is_script: bool) -> None:
        self.entries: list[Entry] = []
        self.deeper: list[Entry] = []
        self.left_out: dict[str, str] = {}
        self._seen: dict[int, Entry] = {}
        with warnings.catch_warnings(action="ignore"):
            members = dict(_members(module))
            for key, member in members.items():
                if reason := _why_left_out(key, member, module, is_script):
                    self.left_out[key] = reason
                elif id(member) in self._seen and not is_script:
                    self.left_out[key] = f"another name for {self._seen[id(member)].name}"
                else:
                    self._seen[id(member)] = Entry(f"{name}.{key}", member)
                    self.entries.append(self._seen[id(member)])
            for key, member in members.items():
                self._add_deeper(f"{name}.{key}", member, module)
        self._rank()

    def _add_deeper(self, path: str, owner: object, module: ModuleType) -> None:
        is_submodule = inspect.ismodule(owner) and str(vars(owner).get("__name__")).startswith(f"{module.__name__}.")
        key = path.rpartition(".")[2]
        if key.startswith("_") or not (is_submodule or (inspect.isclass(owner) and key not in self.left_out)):
            return
        for name, member in _members(owner):
            is_wanted = (
                _why_left_out(name, member, owner, False) is None
                if inspect.ismodule(owner)
                else callable(member) and name[0] != "_"
            )
            if is_wanted and not (is_submodule and id(member) in self._seen):
                self.deeper.append(Entry(f"{path}.{name}", member))

    def _rank(self) -> None:
        """Docstrings' examples and cross-references show which names the library's authors expect people to use."""
        mentions: Counter[str] = Counter()
        for doc, name in {entry.doc: entry.name for entry in self.entries + self.deeper}.items():
            mentions.update({called or listed for called, listed in MENTION.findall(doc)} - {name})
        most = max((mentions[entry.name] for entry in self.entries), default=0)
        for entry in self.entries + self.deeper:
            entry.score = _score(entry, min(1, math.log1p(mentions[entry.name]) / math.log1p(most)) if most else 0.5)
        self.entries.sort(key=lambda entry: -entry.score)
