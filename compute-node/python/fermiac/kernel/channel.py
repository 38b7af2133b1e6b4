"""The kernel's end of its socket to the node."""

import json
import os
import socket
import threading

from fermiac.errors import Json
from fermiac.objects.plain import LARGEST_EXACT_INTEGER

CHANNEL_FD = 3


def _parse_integer(digits: str) -> int | float:
    # A large integer has been a JavaScript float on the way, so it is returned as a float rather than as exact.
    value = int(digits)
    return value if abs(value) < LARGEST_EXACT_INTEGER else float(value)


class Channel:
    def __init__(self) -> None:
        self._socket = socket.socket(fileno=CHANNEL_FD)
        self._socket.setblocking(True)
        self._lines = self._socket.makefile("rb")
        self._decode = json.JSONDecoder(parse_int=_parse_integer).decode
        self._pid = os.getpid()
        self._questions = 0
        # Held by whoever is reading: the server between calls, and during one any thread with a question.
        self._turn = threading.Lock()

    def is_in_fork(self) -> bool:
        return os.getpid() != self._pid

    def send(self, message: Json) -> None:
        line = json.dumps(message, separators=(",", ":"), allow_nan=False, ensure_ascii=False)
        # Strict JSON readers refuse half a surrogate pair, even escaped.
        self._socket.sendall(line.encode(errors="xmlcharrefreplace") + b"\n")

    def _receive(self, key: str) -> Json:
        """The next message that has `key`. Skips empty lines, and answers to questions that were interrupted."""
        for line in self._lines:
            if line != b"\n" and key in (message := self._decode(line.decode())):
                return dict(message)
        os._exit(0)

    def reply_and_wait(self, reply: Json) -> Json:
        with self._turn:
            self.send({"type": "done", **reply})
            return self._receive("op")

    def ask(self, name: str, **params: str) -> str:
        if self.is_in_fork():
            raise RuntimeError(
                f"{name} works only in the workspace's main process. Call it there and pass the data on."
            )
        with self._turn:
            self._questions += 1
            self.send({"type": "question", "id": self._questions, "question": {"name": name, **params}})
            while (answer := self._receive("answers"))["answers"] != self._questions:
                pass
        if "error" in answer:
            raise ValueError(answer["error"])
        return str(answer["value"])
