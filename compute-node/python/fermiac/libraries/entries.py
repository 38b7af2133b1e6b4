"""A library's functions and classes, and which of a module's names count as such."""

import inspect
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum
from functools import cached_property, partial
from types import ModuleType
from typing import Any

from fermiac.errors import shorten
from fermiac.objects.hints import signature_of


@dataclass(eq=False)
class Entry:
    """`path` is the dotted name that calls it, or for a method, that documents it."""

    path: str
    target: Callable[..., Any]
    score: int = 0

    @property
    def name(self) -> str:
        return self.path.rpartition(".")[2]

    @property
    def module(self) -> str:
        return self.path.rpartition(".")[0]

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


def why_left_out(name: str, member: object, module: ModuleType, is_script: bool) -> str | None:
    # A package that loads its functions from a compiled module may leave its `__all__` empty.
    declared = vars(module).get("__all__") if is_script else vars(module).get("__all__") or None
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


def members_of(owner: object) -> Iterator[tuple[str, Any]]:
    declared = vars(owner).get("__all__", ()) if inspect.ismodule(owner) else ()
    for name in dict.fromkeys([*vars(owner), *declared, *dir(owner)]):
        if name.startswith("__"):
            continue
        try:
            yield name, getattr(owner, name)
        except Exception:
            # A lazy attribute whose optional dependency is missing.
            continue
