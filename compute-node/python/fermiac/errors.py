"""Failures as the user reads them."""

import errno
import os
import socket
import traceback
from collections.abc import Iterable
from typing import Any, NamedTuple

Json = dict[str, Any]

PACKAGE_FOLDER = os.path.dirname(__file__) + os.sep
MESSAGE_CHARACTERS = 600
TRACEBACK_CHARACTERS = 1_000_000
HOW_TO_INSTALL = "install_packages, or %pip install NAME, adds a package."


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


class Explanation(NamedTuple):
    message: str
    report: str
    hint: str


def _is_internal(frame: traceback.FrameSummary) -> bool:
    file = frame.filename
    return (
        file.startswith((PACKAGE_FOLDER, "<frozen importlib"))
        or file.endswith("/importlib/__init__.py")
        or "/IPython/core/" in file
    )


def _next_step(exception: BaseException) -> str:
    """A hint for an error that the sandbox causes. It looks through the chain, since libraries wrap such errors."""
    cause: BaseException | None = exception
    for _ in range(8):
        match cause:
            case None:
                break
            case ModuleNotFoundError():
                return HOW_TO_INSTALL
            case socket.gaierror() | OSError(errno=errno.ENETUNREACH):
                return "Code has no network unless the operator gives --allow-network. upload_file brings files in."
            case FileNotFoundError() | OSError(errno=errno.EROFS):
                return "list_files shows the workspace, and upload_file adds to it. Other folders need --mount."
            case EOFError(args=("EOF when reading a line",)):
                return "Nobody can type an answer. Put the value in the code."
        cause = cause.__cause__ or cause.__context__
    return "The traceback shows where it happened."


def explain(exception: BaseException) -> Explanation:
    """One line that names the exception and its place, and the traceback without Fermiac's own frames."""
    report = traceback.TracebackException.from_exception(exception)
    frames = [frame for frame in report.stack if not _is_internal(frame)]
    in_cells = [frame for frame in frames if frame.filename.startswith("<cell")]
    report.stack[:] = frames[frames.index(in_cells[0]) :] if in_cells else frames
    place = f" (line {in_cells[0].lineno})" if in_cells else ""
    summary = shorten(f"{type(exception).__name__}: {report}".removesuffix(": "), MESSAGE_CHARACTERS)
    return Explanation(summary + place, shorten("".join(report.format()), TRACEBACK_CHARACTERS), _next_step(exception))


def failed(explanation: Explanation, **details: str) -> Json:
    message, report, hint = explanation
    return {"error": {"code": "python_error", "message": message, "hint": hint, **details}, "traceback": report}
