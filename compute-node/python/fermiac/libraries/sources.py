"""Makes the operator's scripts and installed overlays importable, and notices edits."""

import importlib
import linecache
import os
import site
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import spec_from_file_location
from types import CodeType, ModuleType

from fermiac.errors import Json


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

    def configure(self, overlays: list[str], scripts: list[Json]) -> None:
        for overlay in overlays:
            # After the environment's own packages, so an overlay can add but never replace.
            site.addsitedir(overlay)
        earlier, self.scripts = self.scripts, {script["module"]: script for script in scripts}
        self._folders = list(dict.fromkeys(os.path.dirname(script["path"]) for script in scripts))
        if scripts and self not in sys.meta_path:
            sys.meta_path.insert(0, self)
        if any(self.scripts.get(module) != script for module, script in earlier.items()):
            self._forget()
        importlib.invalidate_caches()

    def find_spec(
        self, name: str, path: Sequence[str] | None, _target: ModuleType | None = None, /
    ) -> ModuleSpec | None:
        if script := self.scripts.get(name):
            loader = ScriptLoader(name, script["path"])
            loader.source = script.get("source")
            spec = spec_from_file_location(name, script["path"], loader=loader)
        elif path is None:
            spec = PathFinder.find_spec(name, self._folders)
            spec = None if spec is None or is_installed(name) else spec
        else:
            spec = PathFinder.find_spec(name, path) if name.partition(".")[0] in self.loaded else None
        if spec:
            self.loaded[name] = (spec.origin or "", _version(spec.origin or ""))
        return spec

    def forget_edited(self) -> None:
        """After any edit all are imported afresh, since they hold one another's functions."""
        if any(_version(path) != version for path, version in self.loaded.values()):
            self._forget()

    def _forget(self) -> None:
        for name, (path, _) in self.loaded.items():
            sys.modules.pop(name, None)
            linecache.cache.pop(path, None)
        self.loaded.clear()
        importlib.invalidate_caches()
