"""Looks at the first items of an iterator without taking them from its reader."""

import time
from collections import deque
from collections.abc import AsyncIterator, Iterator
from itertools import islice
from typing import Any

from fermiac.cells.awaiting import wait_for

PEEKED_ITEMS = 10
PEEK_SECONDS = 0.5
GENERATOR_NAMES = ("send", "throw", "close", "gi_", "asend", "athrow", "aclose", "ag_")


def is_plain_iterator(value: object) -> bool:
    """Whether iteration is the only way to read it. Peeking at a cursor or a file would hide items from its other
    methods.
    """
    is_iterator = isinstance(value, Iterator | AsyncIterator) and not isinstance(value, Stream)
    return is_iterator and all(name.startswith(("_", *GENERATOR_NAMES)) for name in dir(value))


def _synchronous(items: AsyncIterator[Any]) -> Iterator[Any]:
    while True:
        try:
            yield wait_for(anext(items))
        except StopAsyncIteration:
            return


class Stream:
    """Stands in for an iterator, and yields every item that it would have."""

    def __init__(self, items: Iterator[Any] | AsyncIterator[Any]) -> None:
        self._items = _synchronous(items) if isinstance(items, AsyncIterator) else items
        self._ahead: deque[Any] = deque()
        self._failure: Exception | None = None

    def __iter__(self) -> "Stream":
        return self

    def __next__(self) -> Any:
        if self._ahead:
            return self._ahead.popleft()
        failure, self._failure = self._failure, None
        if failure:
            raise failure
        return next(self._items)

    def take(self, count: int = 100) -> list[Any]:
        """Removes and returns the next items."""
        self.peek(count, seconds=float("inf"))
        return list(islice(self, min(count, len(self._ahead) or 1)))

    def peek(self, count: int = PEEKED_ITEMS, seconds: float = PEEK_SECONDS) -> list[Any]:
        """Returns the next items and keeps them."""
        deadline = time.monotonic() + seconds
        while len(self._ahead) < count and not self._failure and time.monotonic() < deadline:
            try:
                self._ahead.append(next(self._items))
            except StopIteration:
                break
            except Exception as failure:
                if not self._ahead:
                    raise
                self._failure = failure
        return list(islice(self._ahead, count))
