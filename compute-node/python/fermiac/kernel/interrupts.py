"""Lets a time-out or a cancel stop the user's code, and never the kernel's own."""

import gc
import signal
import sys
from contextlib import suppress
from typing import Any


class Interrupts:
    """Inside its `with` block, SIGINT raises KeyboardInterrupt. Outside, it does nothing."""

    def __init__(self) -> None:
        self.happened = False
        self._armed = False
        signal.signal(signal.SIGINT, self._handle)

    def _handle(self, *_signal_and_frame: object) -> None:
        if self._armed:
            self.happened = True
            raise KeyboardInterrupt

    def __enter__(self) -> None:
        # Earlier code may have put its own handler in.
        signal.signal(signal.SIGINT, self._handle)
        self.happened, self._armed = False, True

    def __exit__(self, *_exception: object) -> None:
        self._armed = False


def _instances(kind: type) -> list[Any]:
    return [each for each in gc.get_objects() if issubclass(type(each), kind)]


def stop_pools() -> None:
    """Stops process pools after an interrupt. Their workers may predate the call or be replaced, and so would go on."""
    if pools := sys.modules.get("multiprocessing.pool"):
        for pool in _instances(pools.Pool):
            with suppress(Exception):
                pool.terminate()
    if executors := sys.modules.get("concurrent.futures.process"):
        for executor in _instances(executors.ProcessPoolExecutor):
            with suppress(Exception):
                for worker in list(executor._processes.values()) if executor._pending_work_items else []:
                    worker.kill()
