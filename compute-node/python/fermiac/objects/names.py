"""Finds what a dotted name stands for."""

import builtins
import importlib
import inspect
import sys
from collections.abc import Iterable
from types import ModuleType
from typing import Any

from fermiac.aliases import ALIASES
from fermiac.errors import HOW_TO_INSTALL, Json, Refusal, suggest


def import_if_there(name: str) -> ModuleType | None:
    """None if there is no such module. A module that is there but fails to import raises."""
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as missing:
        if not f"{name}.".startswith(f"{missing.name}."):
            raise
        return None


def _split(name: str) -> list[str]:
    parts = name.split(".")
    if not all(part.isidentifier() for part in parts):
        raise Refusal(
            "unknown_name",
            f"{name!r} is not a dotted name.",
            "Give a name alone, such as math.comb, and its arguments apart.",
        )
    return parts


def find_attribute(owner: Any, owner_name: str, name: str) -> Any:
    for part in _split(name):
        try:
            owner = getattr(owner, part)
        except AttributeError:
            submodule = import_if_there(f"{owner.__name__}.{part}") if inspect.ismodule(owner) else None
            if submodule is None and not inspect.ismodule(owner) and part in dir(owner):
                # It is there, and its own code raised.
                raise
            if submodule is None:
                hint = suggest(part, dir(owner), "inspect_library searches a library by name and description.")
                raise Refusal("unknown_name", f"{owner_name} has no attribute {part!r}.", hint) from None
            owner = submodule
        owner_name = f"{owner_name}.{part}"
    return owner


def _unknown(name: str, known: Iterable[str]) -> Refusal:
    import pkgutil

    modules = [*sys.stdlib_module_names, *(module.name for module in pkgutil.iter_modules())]
    hint = f"{suggest(name, {*known, *modules}, '')} {HOW_TO_INSTALL}".lstrip()
    return Refusal("unknown_name", f"No module, function or variable is named {name!r}.", hint)


def find(name: str, workspace: Json, scripts: Iterable[str], modules_first: bool) -> Any:
    """Looks among the modules, the workspace's variables, the aliases, the scripts' functions and the built-ins."""
    first, *rest = _split(name)
    root: Any = import_if_there(first) if modules_first else None
    if root is None and first in workspace:
        root = workspace[first]
    elif root is None and first in ALIASES:
        root = importlib.import_module(ALIASES[first])
    elif root is None:
        places = [*(vars(importlib.import_module(script)) for script in scripts), vars(builtins)]
        place = next((place for place in places if first in place), None)
        root = place[first] if place else import_if_there(first)
        if root is None:
            raise _unknown(first, [*workspace, *scripts, *(known for place in places for known in place)])
    return find_attribute(root, first, ".".join(rest)) if rest else root
