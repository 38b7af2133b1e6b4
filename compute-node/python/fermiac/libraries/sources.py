"""Makes the operator's scripts and installed overlays importable, and notices edits."""

import builtins
import importlib
import linecache
import os
import site
import sys
from collections.abc import Mapping, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import spec_from_file_location
from types import CodeType, ModuleType

from fermiac.errors import Json
from fermiac.libraries.packages import user_packages


def _version(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


class ScriptLoader(SourceFileLoader):
    """Never reads bytecode, whose time stamp is too coarse to show a quick edit."""

    source: str | None = None

    def get_data(self, path: str) -> bytes:
        return super().get_data(path) if self.source is None else self.source.encode()

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


def is_installed(module: str) -> bool:
    return module in sys.stdlib_module_names or PathFinder.find_spec(module) is not None


class Sources:
    """An import hook. A script is `{module, path}`, with its `source` if this sandbox cannot see its folder."""

    def __init__(self) -> None:
        self.scripts: dict[str, Json] = {}
        # The scripts and their neighbours that have been imported: each one's file, and its version then.
        self.loaded: dict[str, tuple[str, tuple[int, int] | None]] = {}
        self._folders: list[str] = []
        # The file of each module that a script imports from beside it, under a name that nothing else has.
        self._neighbours: dict[str, str] = {}
        self._names: dict[tuple[str, str], str] = {}
        self._plain_import = builtins.__import__

    def configure(self, overlays: list[str], scripts: list[Json]) -> None:
        user_packages.add_to_path()
        for overlay in overlays:
            # After the environment's own packages, so an overlay can add but never replace.
            site.addsitedir(overlay)
        earlier, self.scripts = self.scripts, {script["module"]: script for script in scripts}
        self._folders = list(dict.fromkeys(os.path.dirname(script["path"]) for script in scripts))
        if scripts and self not in sys.meta_path:
            sys.meta_path.insert(0, self)
            vars(builtins)["__import__"] = self._import
        if any(self.scripts.get(module) != script for module, script in earlier.items()):
            self._forget()
        importlib.invalidate_caches()

    def _import(
        self,
        name: str,
        globals: Mapping[str, object] | None = None,
        locals: Mapping[str, object] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        """A script gets its own `utils`, as if it were run alone, whoever else has a module of that name."""
        if globals and not level and (importer := str(globals.get("__name__"))) in self.loaded:
            first, dot, rest = name.partition(".")
            key = (importer.partition(".")[0], first)
            if key not in self._names:
                self._names[key] = self._name_for(*key)
            name = self._names[key] + dot + rest
        return self._plain_import(name, globals, locals, fromlist or (), level)

    def _name_for(self, importer: str, wanted: str) -> str:
        own_file = self.loaded.get(importer, ("",))[0]
        folder, base = os.path.split(own_file)
        if base == "__init__.py":
            # A served package stands alone. One that a script imports shares the script's neighbours.
            folder = "" if importer in self.scripts else os.path.dirname(folder)
        spec = PathFinder.find_spec(wanted, [folder]) if folder and wanted not in sys.builtin_module_names else None
        file = (spec and spec.origin) or ""
        if not file.endswith(".py") or (file == own_file and importer in self.scripts):
            return wanted
        named = {script["path"]: module for module, script in self.scripts.items()}
        named |= {path: module for module, (path, _) in self.loaded.items() if "." not in module}
        if file in named:
            return str(named[file])
        while self._neighbours.get(wanted) != file and self._is_taken(wanted):
            wanted += "_"
        self._neighbours[wanted] = file
        return wanted

    def _is_taken(self, name: str) -> bool:
        return name in self.scripts or name in self._neighbours or name in sys.modules or is_installed(name)

    def find_spec(
        self, name: str, path: Sequence[str] | None, _target: ModuleType | None = None, /
    ) -> ModuleSpec | None:
        if script := self.scripts.get(name):
            loader = ScriptLoader(name, script["path"])
            loader.source = script.get("source")
            spec = spec_from_file_location(name, script["path"], loader=loader)
        elif file := self._neighbours.get(name):
            spec = spec_from_file_location(name, file, loader=ScriptLoader(name, file))
        elif path is None:
            spec = PathFinder.find_spec(name, self._folders)
            spec = None if spec is None or is_installed(name) else spec
        else:
            spec = PathFinder.find_spec(name, path) if name.partition(".")[0] in self.loaded else None
        if spec:
            self.loaded[name] = (spec.origin or "", _version(spec.origin or ""))
        return spec

    def forget_edited(self) -> None:
        """If any script was edited, unloads all of them, since they hold one another's functions."""
        user_packages.notice_changes()
        if any(_version(path) != version for path, version in self.loaded.values()):
            self._forget()

    def _forget(self) -> None:
        for name, (path, _) in self.loaded.items():
            sys.modules.pop(name, None)
            linecache.cache.pop(path, None)
        for table in (self.loaded, self._neighbours, self._names):
            table.clear()
        importlib.invalidate_caches()
