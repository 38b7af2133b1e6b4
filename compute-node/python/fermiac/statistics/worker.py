"""Answers the node's calls, one at a time.

A call is a line of JSON and then the bytes of its files. An answer is a line of JSON. A call that allows it may
ask questions first, each a line that the node answers with another.
"""

import base64
import dataclasses
import importlib
import json
import os
import pkgutil
import select
import sys
import traceback
import warnings
from collections import deque
from collections.abc import Iterator
from typing import BinaryIO

from fermiac.statistics.answers import Answer, Fields, RefusalError

READ_BUFFER_BYTES = 1 << 20


class PipedFile:
    """The lines of one file among several that follow one another in a pipe."""

    def __init__(self, pipe: BinaryIO, size: int, previous: "PipedFile | None") -> None:
        self._pipe = pipe
        self._left = size
        self._previous = previous

    def __iter__(self) -> Iterator[bytes]:
        if self._previous:
            self._previous.skip()
        while self._left and (line := self._pipe.readline(self._left)):
            self._left -= len(line)
            yield line

    def skip(self) -> None:
        deque(self, maxlen=0)


def _call(name: str, files: list[PipedFile], args: Fields) -> str:
    try:
        answer: Answer = pkgutil.resolve_name(f"fermiac.{name}")(files, **args)
        attachments = {key: base64.b64encode(content).decode() for key, content in answer.attachments.items()}
        return json.dumps({"value": answer.value, "attachments": attachments}, allow_nan=False)
    except RefusalError as refusal:
        return json.dumps({"error": {"status": "error", **dataclasses.asdict(refusal)}})
    except Exception as error:
        # An exception's text may quote values computed from held-out labels, so only its place is reported.
        place = traceback.extract_tb(error.__traceback__)[-1]
        return json.dumps({"defect": f"{type(error).__name__} at {place.filename}:{place.lineno}"})


def serve(pipe: BinaryIO) -> None:
    def ask(question: Fields) -> object:
        print(json.dumps({"question": question}), flush=True)
        return json.loads(pipe.readline())

    while line := pipe.readline():
        request = json.loads(line)
        files: list[PipedFile] = []
        for size in request["sizes"]:
            files.append(PipedFile(pipe, size, files[-1] if files else None))
        answer = _call(request["name"], files, request["args"] | ({"ask": ask} if request["mayAsk"] else {}))
        if files:
            files[-1].skip()
        print(answer, flush=True)


def _prepare_plots() -> None:
    """Loads the plotting library in steps, for as long as no call is waiting."""
    for module in (
        "matplotlib",
        "matplotlib.text",
        "matplotlib.axes",
        "fermiac.workflow.check",
        "fermiac.workflow.priors",
    ):
        if select.select([sys.stdin], [], [], 0)[0]:
            return
        importlib.import_module(module)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    # Without xarray, ArviZ loads only its array functions: a third of the time and half the memory.
    sys.modules.update(dict.fromkeys(["xarray", "arviz_base"]))  # type: ignore[arg-type]
    importlib.import_module("fermiac.statistics.run")
    if os.environ.get("FERMIAC_WARM_UP") != "0":
        _prepare_plots()
    with open(sys.stdin.fileno(), "rb", buffering=READ_BUFFER_BYTES) as standard_input:
        serve(standard_input)
