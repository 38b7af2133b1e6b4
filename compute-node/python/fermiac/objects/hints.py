"""Reads signatures and type hints, and makes JSON values into what the hints ask for."""

import enum
import inspect
import sys
import typing
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from types import MethodType, SimpleNamespace, UnionType
from typing import TYPE_CHECKING, Any

from fermiac.objects.plain import LARGEST_EXACT_INTEGER

if TYPE_CHECKING:
    from pydantic import TypeAdapter

ROUNDED = 0.5
NUMBERS = (bool, int, float, complex)
TAKES_ANYTHING = {inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD}


def signature_of(function: Callable[..., Any]) -> inspect.Signature | None:
    """The signature, or None if there is none, as for many C functions."""
    try:
        signature = inspect.signature(function)
        kinds = {each.kind for each in signature.parameters.values()}
        init = getattr(function, "__init__", None)
        # A class whose `__new__` takes anything hands its arguments on to `__init__`.
        if inspect.isclass(function) and inspect.isfunction(init) and kinds >= TAKES_ANYTHING:
            return inspect.signature(MethodType(init, function))
        return signature
    except (TypeError, ValueError):
        return None


def brief_signature(signature: inspect.Signature | None) -> str:
    """The signature without its hints, which in large libraries are most of its length."""
    if signature is None:
        return "(...)"
    parameters = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
    return str(signature.replace(parameters=parameters, return_annotation=signature.empty))


def hint_of(parameter: inspect.Parameter, function: Callable[..., Any]) -> Any:
    """The parameter's resolved hint, or Any if it has none or it names something that exists only for type checkers."""
    if parameter.annotation is parameter.empty:
        return Any
    if isinstance(parameter.annotation, type):
        return parameter.annotation
    module = sys.modules.get(getattr(function, "__module__", ""))
    names = vars(module) if module else getattr(function, "__globals__", {})
    holder = SimpleNamespace(__annotations__={"hint": parameter.annotation})
    with suppress(Exception):
        return typing.get_type_hints(holder, names, include_extras=True)["hint"]
    return Any


def choices_of(hint: Any) -> tuple[Any, ...]:
    return typing.get_args(hint) if typing.get_origin(hint) in (typing.Union, UnionType) else (hint,)


def _adapter(hint: Any) -> "TypeAdapter[tuple[Any]] | None":
    with suppress(Exception):
        from pydantic import ConfigDict, TypeAdapter

        # Inside a tuple, a dataclass takes this configuration too.
        adapter = TypeAdapter(tuple[hint], config=ConfigDict(arbitrary_types_allowed=True, extra="forbid"))
        # A hint that names an unknown type gives an adapter that raises when it is used.
        return adapter if adapter.pydantic_complete else None
    return None


_cached_adapter = lru_cache(maxsize=1024)(_adapter)


def adapter_for(hint: Any) -> "TypeAdapter[tuple[Any]] | None":
    """Validates a tuple of one value. None if pydantic makes nothing of the hint."""
    try:
        return _cached_adapter(hint)
    except TypeError:
        return _adapter(hint)


def built_from_json(hint: Any) -> Callable[[Any], Any] | None:
    """The constructor of an array or a table, which pydantic does not know."""
    kind = typing.get_origin(hint) or hint
    kind = typing.get_origin(getattr(kind, "__value__", None)) or kind
    for module, name, constructor in (
        ("numpy", "ndarray", "array"),
        ("pandas", "DataFrame", "DataFrame"),
        ("pandas", "Series", "Series"),
    ):
        if module in sys.modules and kind is getattr(sys.modules[module], name):
            return typing.cast(Callable[[Any], Any], getattr(sys.modules[module], constructor))
    return None


def _with_fractions(value: Any) -> Any:
    """Puts a fraction in place of each number that JSON may have rounded, so that no `int` will take it."""
    if type(value) is list:
        return [_with_fractions(item) for item in value]
    if type(value) is dict:
        return {key: _with_fractions(item) for key, item in value.items()}
    return ROUNDED if type(value) is float and abs(value) >= LARGEST_EXACT_INTEGER else value


def keep_numbers(converted: Any, given: Any) -> Any:
    """Puts back each number that changed its type. Libraries write `float` for any number, yet tell them apart."""
    if type(given) in NUMBERS and type(converted) in NUMBERS:
        return given
    if type(converted) in (list, tuple) and isinstance(given, list | tuple) and len(given) == len(converted):
        return type(converted)(map(keep_numbers, converted, given))
    if type(converted) is dict and isinstance(given, dict):
        return {key: keep_numbers(item, given.get(key)) for key, item in converted.items()}
    return converted


def convert(value: Any, hint: Any) -> Any:
    """Raises ValueError, saying where, if the value cannot be what the hint asks for."""
    choices = choices_of(hint)
    if value is None or Any in choices or type(value) in choices:
        return value
    if type(value) is int and hint is float:
        return float(value)
    for kind in choices if type(value) is str else ():
        members: dict[str, Any] = dict(kind.__members__) if isinstance(kind, enum.EnumType) else {}
        if value in members and all(value != member.value for member in members.values()):
            return members[value]
    if isinstance(value, list | dict) and (build := next(filter(None, map(built_from_json, choices)), None)):
        return build(value)
    adapter = adapter_for(hint)
    if adapter is None:
        return value
    from pydantic import ValidationError

    try:
        if (probe := _with_fractions(value)) != value:
            adapter.validate_python((probe,))
    except ValidationError as invalid:
        if any(each["type"] == "int_from_float" and each["input"] is ROUNDED for each in invalid.errors()):
            raise ValueError("an integer of 2^53 or more loses digits in JSON; send it as a decimal string") from None
    try:
        converted = adapter.validate_python((value,))[0]
        if isinstance(converted, Iterator):
            # pydantic makes any Iterable an iterator that can be read only once.
            converted = list(converted) if isinstance(value, list) else value
    except ValidationError as invalid:
        problem = invalid.errors()[0]
        place = ".".join(map(str, problem["loc"][1:]))
        raise ValueError(f"{place}: {problem['msg']}" if place else problem["msg"]) from None
    return converted
