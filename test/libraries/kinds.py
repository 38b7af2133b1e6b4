"""One function for each kind of signature and docstring."""

from __future__ import annotations

import asyncio
import datetime
import enum
import functools
from collections.abc import Iterable
from dataclasses import dataclass
from os.path import join  # noqa: F401
from pathlib import Path
from typing import Annotated, Literal

import numpy as np

print("Imports may print.")


class Colour(enum.Enum):
    RED = "red"
    BLUE = "blue"


class Level(enum.Enum):
    LOW = 1
    HIGH = 2


@dataclass
class Point:
    x: float
    y: float = 0


def typed(
    colour: Colour, at: Point, day: datetime.date, path: Path, pair: tuple[int, str], mode: Literal["a", "b"] = "a"
):
    return [repr(each) for each in (colour, at, day, path, pair, mode)]


def positional(first, second=2, /, third=3, *rest: int, scale=1, **more):
    return [first, second, third, rest, scale, more]


def numpy_style(size, method="fast"):
    """Sizes a thing.

    Parameters
    ----------
    size : int
        How big it is.
    method : {'fast', 'slow'}, optional
        How to go about it.
    """


def sphinx_style(names):
    """Greets.

    :param names: Whom to greet.
    :type names: list of str
    """


def echo(value: str | None = "default", count: int = 1):
    return [value, count]


def rate(level: Level, ids: Annotated[list[int] | None, "Whom to rate."] = None, weight: float | None = None):
    return [level.name, ids, weight]


echo_twice = functools.partial(echo, count=2)


def sizes(values: np.ndarray, items: Iterable[int]):
    return [values.shape, sum(items), sum(items)]


async def later(value: int) -> int:
    await asyncio.sleep(0)
    return value + 1


class Lazy:
    def __await__(self):
        raise RuntimeError("There is no scheduler.")


def count(stop: int):
    yield from range(stop)


async def count_later(stop: int):
    for number in range(stop):
        yield number


def density(x: float, μ: float, σ: float = 1):
    return [x, μ, σ]


@dataclass
class _Box:
    content: Unknown  # noqa: F821


def unfinished(box: _Box | str):
    return box


def list_jobs():
    return "mine"


def _hidden():
    pass
