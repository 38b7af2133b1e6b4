"""The code's standard output and error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from io import TextIOWrapper


def open_streams() -> None:
    """Lines are written as they end, which keeps them in order with those of subprocesses and safe from a crash."""
    for name, descriptor in (("stdout", 1), ("stderr", 2)):
        stream = open(descriptor, "w", buffering=1, encoding="utf-8", errors="backslashreplace", closefd=False)  # noqa: SIM115
        setattr(sys, name, stream)
        setattr(sys, f"__{name}__", stream)


def flush_streams() -> None:
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    except Exception:
        open_streams()


def _write_now(stream: TextIOWrapper, text: str) -> int:
    count = TextIOWrapper.write(stream, text)
    stream.flush()
    return count


@contextmanager
def unbuffered() -> Iterator[None]:
    """Flushes at every write, so that streamed output such as a row of dots does not wait for the end of its line."""
    streams = [stream for stream in (sys.stdout, sys.stderr) if type(stream) is TextIOWrapper]
    for stream in streams:
        vars(stream)["write"] = partial(_write_now, stream)
    try:
        yield
    finally:
        for stream in streams:
            vars(stream).pop("write", None)
