"""Adjusts a library when user code imports it, so that a kernel never has to import it for that."""

import importlib.util
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


class _Watcher:
    def __init__(self, name: str, adjust: Callable[[Any], None]) -> None:
        self._name, self._adjust = name, adjust
        self._is_searching = False

    def find_spec(self, name: str, *_path_and_target: object) -> ModuleSpec | None:
        if name != self._name or self._is_searching:
            return None
        self._is_searching = True
        try:
            spec: Any = importlib.util.find_spec(name)
        finally:
            self._is_searching = False
        if spec is None:
            return None
        load = spec.loader.exec_module

        def load_and_adjust(module: ModuleType) -> None:
            del spec.loader.exec_module
            load(module)
            self._adjust(module)

        spec.loader.exec_module = load_and_adjust
        return spec  # type: ignore[no-any-return]


def after_import(name: str, adjust: Callable[[Any], None]) -> None:
    if name in sys.modules:
        adjust(sys.modules[name])
    else:
        sys.meta_path.insert(0, _Watcher(name, adjust))
