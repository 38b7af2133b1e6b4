"""The functions and classes of a library, from its top module and from the submodules that it is used through."""

import importlib
import inspect
import io
import os
import pkgutil
import sys
import warnings
from collections import Counter
from contextlib import redirect_stderr, redirect_stdout, suppress
from functools import cached_property
from types import ModuleType
from typing import Any

from fermiac.libraries.distributions import readme_of
from fermiac.libraries.entries import Entry, members_of, why_left_out
from fermiac.libraries.scores import Evidence, intrinsic_points, rank
from fermiac.libraries.usage import IDENTIFIER, Usage, count_usage, is_public

MOST_SUBMODULES = 60
# A top module with fewer functions than this is only a container, as PIL is.
FEW_ENTRIES = 8


def _import(name: str) -> ModuleType | None:
    """The submodule, or None if it cannot be imported or belongs to another library."""
    with suppress(Exception, SystemExit), redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        parent, _, last = name.rpartition(".")
        # `statsmodels.api.tsa` is an attribute, and cannot be imported by that name.
        found = sys.modules.get(name) or getattr(_import(parent) if parent else None, last, None)
        found = importlib.import_module(name) if found is None else found
        # It may also be another library that this one imports, as `pint.compat.np` is.
        is_own = inspect.ismodule(found) and name.partition(".")[0] in found.__name__.partition(".")[0]
        return found if is_own else None
    return None


def _without_imports(members: list[tuple[str, Any]], module: ModuleType) -> list[tuple[str, Any]]:
    """The module's public callables. Imported ones are kept only if the module is a facade, which mostly re-exports."""
    public = [(key, member) for key, member in members if callable(member) and not key.startswith("_")]
    own = [(key, member) for key, member in public if getattr(member, "__module__", None) == module.__name__]
    is_facade = "__all__" in vars(module) or hasattr(module, "__path__") or 3 * len(own) < len(public)
    return public if is_facade else own


def _usage_of(module: ModuleType) -> Usage:
    name = module.__name__
    if hasattr(module, "__path__"):
        return count_usage(name, list(module.__path__), readme_of(name))
    # How a lone submodule is used shows in the files beside it.
    package, file = name.rpartition(".")[0], getattr(module, "__file__", None)
    return count_usage(package or name, [os.path.dirname(file)] if package and file else [], readme_of(name))


class Catalog:
    """`entries` are best first. `left_out` says why each other name of the top module is not among them."""

    def __init__(self, module: ModuleType, name: str, is_script: bool) -> None:
        self.left_out: dict[str, str] = {}
        self._name, self._is_script = name, is_script
        # Every path that leads to an entry. Its own `path` is the one that the library's users are shown most.
        self._paths: dict[str, Entry] = {}
        self._by_target: dict[int, Entry] = {}
        with warnings.catch_warnings(action="ignore"):
            self._add_members(name, module)
            usage = Usage() if is_script else _usage_of(module)
            shown = usage.readme + usage.readme + usage.docs + usage.docs + usage.tests
            if not is_script:
                # Tests also use a library's internals, so they count toward submodules only if the top module offers
                # little.
                self._add_submodules(module, shown if len(self._paths) < FEW_ENTRIES else usage.readme + usage.docs)
        evidence = self._evidence(usage, shown)
        self.entries = rank(list(dict.fromkeys(self._paths.values())), evidence)
        for path, entry in self._paths.items():
            parent, _, key = path.rpartition(".")
            if parent == name and path != entry.path:
                self.left_out[key] = f"another name for {entry.name}"

    def _add_members(self, path: str, module: ModuleType) -> None:
        is_top = path == self._name
        members = list(members_of(module))
        for key, member in members if is_top else _without_imports(members, module):
            reason = why_left_out(key, member, module, self._is_script)
            if reason is None:
                known = None if self._is_script else self._by_target.get(id(member))
                entry = self._by_target[id(member)] = known or Entry(f"{path}.{key}", member)
                self._paths[f"{path}.{key}"] = entry
            elif is_top:
                self.left_out[key] = reason

    def _add_submodules(self, module: ModuleType, shown: Counter[str]) -> None:
        uses: Counter[str] = Counter()
        for path, count in shown.items():
            if path.startswith(f"{self._name}.") and is_public(parent := path.rpartition(".")[0]):
                uses[parent] += count
        # What is left of a path may be a class, whose methods were called.
        used = [name for name, _ in uses.most_common() if name != self._name and name not in self._paths]
        children = [f"{self._name}.{each.name}" for each in pkgutil.iter_modules(getattr(module, "__path__", []))]
        names = used[:MOST_SUBMODULES]
        if len(self._paths) < FEW_ENTRIES:
            names += filter(is_public, children[: 2 * MOST_SUBMODULES])
        for name in dict.fromkeys(names):
            if submodule := _import(name):
                self._add_members(name, submodule)

    def _evidence(self, usage: Usage, shown: Counter[str]) -> Evidence:
        evidence = Evidence()
        by_module: Counter[str] = Counter()
        shown_by_module: Counter[str] = Counter()
        for path, entry in self._paths.items():
            for kind in ("readme", "docs", "tests", "code"):
                evidence.counts[kind][entry] += getattr(usage, kind)[path]
            by_module[path.rpartition(".")[0]] += shown[path] + usage.code[path] // 2
            shown_by_module[path.rpartition(".")[0]] += shown[path]

        def preference(path: str) -> tuple[int, ...]:
            module, _, key = path.rpartition(".")
            is_own_name = key == getattr(self._paths[path].target, "__name__", None)
            return module == self._name, shown[path], by_module[module], is_own_name

        for path, entry in self._paths.items():
            if path != entry.path:
                entry.path = max(entry.path, path, key=preference)
        # The top module is where users look first, whether or not the docs say so.
        by_module[self._name] += 1
        evidence.main_modules = {name for name, count in shown_by_module.items() if 3 * count > shown_by_module.total()}
        in_readme = {path.rpartition(".")[0] for path in usage.readme if path in self._paths}
        # Docstrings that are compiled in, or put together on import, are in no source file.
        docs = {entry.doc for entry in self._paths.values()}
        mentions = Counter(word for doc in docs for word in set(IDENTIFIER.findall(doc)))
        unclaimed = {"names": usage.names.copy(), "overviews": usage.overviews.copy(), "mentions": mentions}
        for entry in sorted(dict.fromkeys(self._paths.values()), key=lambda entry: -by_module[entry.module]):
            # A bare name is taken to mean the one in the most used module.
            for kind, counts in unclaimed.items():
                evidence.counts[kind][entry] = counts.pop(entry.name, 0)
            evidence.counts["module"][entry] = by_module[entry.module]
            evidence.counts["readme_module"][entry] = int(entry.module in in_readme)
        return evidence

    @cached_property
    def methods(self) -> list[Entry]:
        """The methods of every class among the entries."""
        return [method for entry in self.entries if inspect.isclass(entry.target) for method in methods_of(entry)]


def methods_of(owner: Entry) -> list[Entry]:
    with warnings.catch_warnings(action="ignore"):
        members = [(name, member) for name, member in members_of(owner.target) if name[0] != "_" and callable(member)]
    methods = [Entry(f"{owner.path}.{name}", member) for name, member in members]
    for method in methods:
        method.score = max(0, round(owner.score / 2 + intrinsic_points(method)))
    return methods
