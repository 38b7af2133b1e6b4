"""Failures as the user reads them."""

import os
import traceback
from collections.abc import Iterable
from typing import Any

type Json = dict[str, Any]

PACKAGE_FOLDER = os.path.dirname(__file__) + os.sep
MESSAGE_CHARACTERS = 600
TRACEBACK_CHARACTERS = 1_000_000


class Refusal(Exception):
    """A mistake in the request, as opposed to an exception in the code that it ran."""

    def __init__(self, code: str, message: str, hint: str, **details: str) -> None:
        super().__init__(message)
        self.error: Json = {"code": code, "message": shorten(message, MESSAGE_CHARACTERS), "hint": hint, **details}


def shorten(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def suggest(name: str, known: Iterable[str], otherwise: str) -> str:
    from difflib import get_close_matches

    nearest = get_close_matches(name, [each for each in known if not each.startswith("_")], n=1, cutoff=0.7)
    return f"Did you mean {nearest[0]}?" if nearest else otherwise


def _is_plumbing(frame: traceback.FrameSummary) -> bool:
    return frame.filename.startswith((PACKAGE_FOLDER, "<frozen importlib")) or "/IPython/core/" in frame.filename


def explain(exception: BaseException) -> tuple[str, str]:
    """One line that names the exception and its place, and the traceback without Fermiac's own frames."""
    report = traceback.TracebackException.from_exception(exception)
    frames = [frame for frame in report.stack if not _is_plumbing(frame)]
    in_cells = [frame for frame in frames if frame.filename.startswith("<cell")]
    report.stack[:] = frames[frames.index(in_cells[0]) :] if in_cells else frames
    place = f" (line {in_cells[0].lineno})" if in_cells else ""
    summary = shorten(f"{type(exception).__name__}: {report}".removesuffix(": "), MESSAGE_CHARACTERS)
    return summary + place, shorten("".join(report.format()), TRACEBACK_CHARACTERS)


def failed(explanation: tuple[str, str], **details: str) -> Json:
    message, report = explanation
    return {
        "error": {
            "code": "python_error",
            "message": message,
            "hint": "The traceback shows where it happened.",
            **details,
        },
        "traceback": report,
    }
