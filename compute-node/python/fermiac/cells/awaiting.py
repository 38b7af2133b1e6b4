"""Waits on one event loop that lasts, so that tasks and connections outlive the call that made them."""

from collections.abc import Awaitable
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

Value = TypeVar("Value")


@cache
def _loop() -> "AbstractEventLoop":
    import asyncio

    return asyncio.new_event_loop()


def wait_for(awaitable: Awaitable[Value]) -> Value:
    import asyncio

    task = asyncio.ensure_future(awaitable, loop=_loop())
    try:
        return _loop().run_until_complete(task)
    finally:
        # After an interrupt, the task would otherwise go on during a later call.
        if task.cancel():
            with suppress(asyncio.CancelledError):
                _loop().run_until_complete(task)
        elif not task.cancelled():
            task.exception()
