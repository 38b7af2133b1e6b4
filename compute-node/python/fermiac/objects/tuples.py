"""JSON has no tuples, and a list cannot be a key or a graph's node. This finds the lists that stand for tuples."""

import inspect
import re
from collections.abc import Callable, Container, Hashable, Sequence
from contextlib import suppress
from typing import Any

TUPLE_KEY = "$tuple"
HOW_TO_SEND_A_TUPLE = f'Send a tuple as {{"{TUPLE_KEY}": [1, 2]}}.'
HASHABLE = re.compile(r"\bhashable\b", re.IGNORECASE)
SEVERAL = re.compile(r"\b(list|sequence|iterable|container|collection|array|tuples)", re.IGNORECASE)
OF_TUPLES = re.compile(r"\btuples\b")


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if type(value) is list else value


def with_tuple_items(value: Any) -> Any:
    return list(map(_frozen, value)) if type(value) is list else value


def keyed_containers(objects: list[Any]) -> list[Any]:
    """The objects that look up keys, as dicts, sets and graphs do. Arrays and tables index by a list differently."""
    return [
        each
        for each in objects
        if isinstance(each, Container) and not isinstance(each, Sequence) and not hasattr(type(each), "__array__")
    ]


def as_existing_key(items: list[Any], holders: list[Any]) -> Any:
    """The items as a tuple, if one of `holders` has that tuple as a key. Otherwise the list unchanged."""
    for holder in holders:
        with suppress(Exception):
            if items and _frozen(items) in holder:
                return _frozen(items)
    return items


def as_existing_number(key: Any, holders: list[Any]) -> Any:
    """A JSON key is always text. This gives the integer that it spells, if one of `holders` has only that as a key."""
    if isinstance(key, str) and re.fullmatch(r"-?[1-9]\d{0,17}|0", key):
        with suppress(Exception):
            if any(int(key) in holder for holder in holders) and not any(key in holder for holder in holders):
                return int(key)
    return key


def parameter_docs(function: Callable[..., Any]) -> dict[str, str]:
    """What the docs say of each parameter, if they speak of tuples or hashable values at all."""
    doc = inspect.getdoc(function) or ""
    if "ashable" not in doc and "tuples" not in doc:
        return {}
    with suppress(Exception):
        import docstring_parser

        return {
            name.strip(): f"{each.type_name} {each.description}"
            for each in docstring_parser.parse(doc).params
            for name in each.arg_name.split(",")
        }
    return {}


def as_documented(items: list[Any], hint: Any, docs: str) -> Any:
    """A tuple for a parameter that takes one hashable value, and a list of tuples for one that takes "tuples"."""
    if hint is Hashable or (hint is Any and HASHABLE.search(docs) and not SEVERAL.search(docs)):
        return _frozen(items)
    return with_tuple_items(items) if hint is Any and OF_TUPLES.search(docs) else items


def is_unhashable_list_error(exception: BaseException) -> bool:
    """Whether it came from using a list as a key."""
    causes = (exception, exception.__cause__, exception.__context__)
    return any(isinstance(cause, TypeError) and "unhashable type: 'list'" in str(cause) for cause in causes)
