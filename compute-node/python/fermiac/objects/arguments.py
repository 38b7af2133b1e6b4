"""Fits JSON arguments to a function's parameters."""

import inspect
import re
import sys
from collections.abc import Callable
from functools import cached_property, lru_cache
from inspect import Parameter
from typing import Any

from fermiac.errors import Json, Refusal, shorten, suggest
from fermiac.objects import tuples
from fermiac.objects.hints import brief_signature, convert, hint_of, keep_numbers, signature_of

OBJECT_ID = re.compile(r"obj_[0-9a-f]{16}")
INTEGER_KEY = "$int"


def is_object_id(value: object) -> bool:
    return isinstance(value, str) and OBJECT_ID.fullmatch(value) is not None


def is_users_own(module: str) -> bool:
    """True of scripts and of the workspace's code, as opposed to what is installed."""
    file = getattr(sys.modules.get(module), "__file__", None) or ""
    return module.partition(".")[0] not in sys.stdlib_module_names and not re.search("/(site|dist)-packages/", file)


class Parameters:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.signature = signature_of(function)
        self._function = function
        self._hints: Json = {}
        # Hints are enforced only for the user's own code. A library's are often narrower than what it accepts.
        self._is_strict = is_users_own(getattr(function, "__module__", None) or "builtins")

    @cached_property
    def _docs(self) -> dict[str, str]:
        return tuples.parameter_docs(self._function)

    def describe(self, name: str) -> str:
        full = f"{name}{self.signature or '(...)'}"
        return full if len(full) <= 400 else shorten(name + brief_signature(self.signature), 1500)

    def call(self, name: str, owner: Any, args: list[Any], kwargs: Json, look_up: Callable[[str], Any]) -> Any:
        """`owner` is the object whose method this is, if any. `look_up` gives the object behind an id."""
        objects = [look_up(value) for value in (*args, *kwargs.values()) if is_object_id(value)]
        holders = tuples.keyed_containers([owner, *objects])
        positional, named = self._bind(name, args, kwargs, look_up, holders)
        try:
            return self._function(*positional, **named)
        except Exception as exception:
            # A constructor that failed, and was given no object, has changed nothing and can be tried again.
            if not (inspect.isclass(self._function) and not objects and tuples.is_unhashable_list_error(exception)):
                raise
        return self._function(
            *map(tuples.with_tuple_items, positional), **{key: tuples.with_tuple_items(named[key]) for key in named}
        )

    def _bind(
        self, name: str, args: list[Any], kwargs: Json, look_up: Callable[[str], Any], holders: list[Any]
    ) -> tuple[list[Any], Json]:
        def with_objects(value: Any) -> Any:
            if isinstance(value, list):
                return tuples.as_existing_key([with_objects(item) for item in value], holders)
            if isinstance(value, dict) and isinstance(items := value.get(tuples.TUPLE_KEY), list) and len(value) == 1:
                return tuple(map(with_objects, items))
            if isinstance(value, dict) and len(value) == 1 and isinstance(digits := value.get(INTEGER_KEY), str):
                return int(digits)
            if isinstance(value, dict):
                return {
                    tuples.as_existing_number(with_objects(key), holders): with_objects(item)
                    for key, item in value.items()
                }
            return look_up(value) if is_object_id(value) else value

        def prepare(parameter: Parameter, value: Any) -> Any:
            given = with_objects(value)
            if parameter.name not in self._hints:
                self._hints[parameter.name] = hint_of(parameter, self._function)
            hint = self._hints[parameter.name]
            if is_object_id(value):
                return given
            if type(given) is list and not self._is_strict:
                given = tuples.as_documented(given, hint, self._docs.get(parameter.name, ""))
            try:
                converted = convert(given, hint)
                return converted if self._is_strict else keep_numbers(converted, given)
            except ValueError as problem:
                # Objects made before their script was edited are not instances of its new classes.
                are_objects = isinstance(value, list) and value and all(map(is_object_id, value))
                if self._is_strict and not are_objects:
                    raise self._refusal(name, f"argument {parameter.name!r}: {problem}") from None
                return given

        def as_given() -> tuple[list[Any], Json]:
            return [*map(with_objects, args)], {key: with_objects(item) for key, item in kwargs.items()}

        if self.signature is None:
            return as_given()
        args, kwargs = self._by_position(self.signature, args, kwargs)
        try:
            bound = self.signature.bind(*args, **kwargs)
        except TypeError as problem:
            if hasattr(self._function, "__wrapped__") and not self._is_strict:
                # A library's decorator may take more than the signature shows, such as an argument's old name.
                return as_given()
            raise self._mismatch(name, self.signature, kwargs, str(problem)) from None
        for key, value in bound.arguments.items():
            parameter = self.signature.parameters[key]
            if parameter.kind is Parameter.VAR_POSITIONAL:
                bound.arguments[key] = [prepare(parameter, item) for item in value]
            elif parameter.kind is Parameter.VAR_KEYWORD:
                bound.arguments[key] = {keyword: prepare(parameter, item) for keyword, item in value.items()}
            else:
                bound.arguments[key] = prepare(parameter, value)
        # What came by keyword goes by keyword: decorators can tell the difference.
        named = dict(zip(self.signature.parameters, bound.args, strict=False))
        return list(bound.args[: len(args)]), {
            key: bound.kwargs[key] if key in bound.kwargs else named[key] for key in kwargs
        }

    @staticmethod
    def _by_position(signature: inspect.Signature, args: list[Any], kwargs: Json) -> tuple[list[Any], Json]:
        """Moves into `args` the keyword arguments that Python takes only by position. A tool's arguments all have
        names.
        """
        leading = [each for each in signature.parameters.values() if each.kind <= Parameter.VAR_POSITIONAL][len(args) :]
        needed = [
            position
            for position, each in enumerate(leading)
            if (each.kind is Parameter.POSITIONAL_ONLY and each.name in kwargs)
            or (each.kind is Parameter.VAR_POSITIONAL and isinstance(kwargs.get(each.name), list))
        ]
        args, kwargs = list(args), dict(kwargs)
        for each in leading[: needed[-1] + 1] if needed else []:
            if each.kind is Parameter.VAR_POSITIONAL:
                args += kwargs.pop(each.name)
            elif each.name in kwargs or each.default is not each.empty:
                args.append(kwargs.pop(each.name, each.default))
            else:
                break
        return args, kwargs

    def _mismatch(self, name: str, signature: inspect.Signature, kwargs: Json, problem: str) -> Refusal:
        takes_any = any(each.kind is Parameter.VAR_KEYWORD for each in signature.parameters.values())
        unknown = None if takes_any else next((key for key in kwargs if key not in signature.parameters), None)
        if unknown is None:
            return self._refusal(name, problem)
        return self._refusal(name, f"unknown argument {unknown!r}", suggest(unknown, signature.parameters, ""))

    def _refusal(self, name: str, problem: str, advice: str = "") -> Refusal:
        signature = self.describe(name)
        return Refusal(
            "invalid_arguments", f"{name}: {problem}.", advice or "Follow the signature.", signature=signature
        )


_cached_parameters: Callable[[Any], Parameters] = lru_cache(maxsize=512)(Parameters)


def parameters_of(function: Callable[..., Any]) -> Parameters:
    # Caching a bound method would keep its object alive after its release.
    return (
        _cached_parameters(function)
        if inspect.isfunction(function) or inspect.isclass(function)
        else Parameters(function)
    )
