"""Fermiac's tools of the same names, for the objects that this notebook's cells use."""

import builtins
import importlib.util
import operator
import pkgutil
import types
from typing import Any


def call_object_method(owner: object, name: str, /, *args: Any, **kwargs: Any) -> Any:
    target = operator.attrgetter(name)(owner)
    return target(*args, **kwargs) if callable(target) else target


def call_function(name: str, /, *args: Any, **kwargs: Any) -> Any:
    path, _, last = name.rpartition(".")
    if path and importlib.util.find_spec(path.partition(".")[0]):
        return call_object_method(pkgutil.resolve_name(path), last, *args, **kwargs)
    return call_object_method(types.SimpleNamespace(**vars(builtins) | globals()), name, *args, **kwargs)
