"""Imports the common libraries once and forks the kernel from them, so that a reset is both clean and quick."""

import gc
import importlib
import os
import resource
import select
import signal
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from fermiac.kernel.channel import CHANNEL_FD
from fermiac.kernel.figures import warm_up
from fermiac.kernel.server import RESET_SIGNAL, Server

FOR_DATA = ("numpy", "numpy.random", "pandas")
FOR_PLOTS = ("matplotlib.pyplot",)


def is_call_waiting(within_seconds: float = 0) -> bool:
    """The node sends an empty line when one is."""
    return bool(select.select([CHANNEL_FD], [], [], within_seconds)[0])


def preload(steps: list[Callable[[], object]], is_wanted: Callable[[], object]) -> None:
    # Imports make many objects and little garbage.
    gc.disable()
    while steps and not is_wanted():
        # The operator's own environment may lack any of them.
        with suppress(Exception):
            steps.pop(0)()
    # The collector would otherwise write to, and so copy, every page that the fork shares.
    gc.freeze()
    gc.enable()


def run_kernel(steps: list[Callable[[], object]]) -> int:
    """Returns how it ended: its status, or minus the number of its signal."""
    with warnings.catch_warnings(action="ignore"):
        pid = os.fork()
    if pid == 0:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [RESET_SIGNAL])
        if "numpy.random" in sys.modules:
            sys.modules["numpy.random"].seed()
        Server().serve()
    preload(steps, lambda: RESET_SIGNAL in signal.sigpending())
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_BLOCK, [RESET_SIGNAL])
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    os.set_inheritable(CHANNEL_FD, False)
    sys.argv = [""]
    steps: list[Callable[[], object]] = []
    if os.environ.get("FERMIAC_WARM_UP") != "0":
        steps += [partial(importlib.import_module, name) for name in FOR_DATA]
        preload(steps, is_call_waiting)
        steps += [*(partial(importlib.import_module, name) for name in FOR_PLOTS), warm_up]
        is_call_waiting(float(os.environ.pop("FERMIAC_PLOTS_DELAY", 0)))
    preload(steps, is_call_waiting)
    while True:
        status = run_kernel(steps)
        if RESET_SIGNAL not in signal.sigpending():
            os._exit(status if status >= 0 else 128 - status)
        signal.sigwait([RESET_SIGNAL])


main()
