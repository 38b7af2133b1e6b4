"""Makes an import wait for a library that is still being installed. The installer puts this file in site-packages."""

import os
import sys
import time

COMPLETE = os.path.join(sys.prefix, ".fermiac-complete")
PROGRESS = os.path.join(sys.prefix, ".fermiac-progress")
# The installer writes its progress every second.
SILENT_SECONDS = 60


def report(message: str) -> None:
    """Called every second of a wait. A kernel replaces it, to pass the message on as a call's progress."""


def _progress() -> str:
    """A percentage, or why the install is not going on."""
    try:
        with open(PROGRESS) as file:
            text = file.read() or "0%"
        if not text.endswith("%") or time.time() - os.path.getmtime(PROGRESS) < SILENT_SECONDS:
            return text
    except FileNotFoundError:
        pass
    return "Its install is not running."


def _is_asked_by_library() -> bool:
    """No library of the first stage needs one of the second, so such an import only asks whether it is there."""
    frame = sys._getframe(2)
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] in ("importlib", "_frozen_importlib"):
        frame = frame.f_back
    return frame.f_code.co_filename.startswith(os.path.dirname(__file__) + os.sep)


def _wait(name: str) -> None:
    while not os.path.exists(COMPLETE):
        progress = _progress()
        if not progress.endswith("%"):
            advice = "The node's operator can finish it with `fermiac setup`."
            raise ModuleNotFoundError(f"{name} is not installed yet. {progress} {advice}", name=name)
        report(f"Waiting for {name}, which is being installed: {progress}")
        time.sleep(1)


def add(modules: list[str]) -> None:
    from importlib.machinery import ModuleSpec, PathFinder

    folder = os.path.dirname(__file__)

    class PendingPathFinder(PathFinder):
        @classmethod
        def find_spec(cls, fullname: str, path: object = None, target: object = None) -> ModuleSpec | None:
            if fullname in modules and not os.path.exists(COMPLETE):
                # A user's own copy needs no wait, and a copy that is half installed must not be found.
                own = super().find_spec(fullname, [entry for entry in sys.path if entry != folder])
                if own or _is_asked_by_library():
                    return own
                _wait(fullname)
                cls.invalidate_caches()
            return super().find_spec(fullname, path, target)  # type: ignore[arg-type]

    sys.meta_path[:] = [PendingPathFinder if finder is PathFinder else finder for finder in sys.meta_path]
