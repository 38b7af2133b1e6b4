"""Answers the node's requests, one at a time."""

import builtins
import gc
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from fermiac.cells.runner import Runner
from fermiac.errors import Explanation, Json, Refusal, explain, failed
from fermiac.kernel.channel import Channel
from fermiac.kernel.figures import gallery, image_suffix
from fermiac.kernel.frontend import KernelFrontend
from fermiac.kernel.helpers import create_helpers
from fermiac.kernel.interrupts import Interrupts, stop_pools
from fermiac.kernel.outbox import Outbox
from fermiac.kernel.previews import fit_in_reply
from fermiac.kernel.streams import flush_streams, open_streams, unbuffered
from fermiac.kernel.svg import png_of_svg
from fermiac.kernel.written import WrittenFiles
from fermiac.libraries import packages
from fermiac.libraries.sources import Sources
from fermiac.objects.calls import Calls

# Tells the parent that this process is ending on request. No exit status would do: user code can give any.
RESET_SIGNAL = signal.SIGUSR1
MOST_FILES = 20
# Code that writes more image files than this, or larger ones, is making data, not something to look at.
MOST_SHOWN_FILES = 4
LARGEST_SHOWN_FILE = 20_000_000
SHOWN_SUFFIXES = (".png", ".jpg", ".jpeg", ".svg")


def _image_in(path: Path) -> bytes | None:
    return png_of_svg(path.read_bytes()) if path.suffix.lower() == ".svg" else path.read_bytes()


class Server:
    def __init__(self) -> None:
        self._channel = Channel()
        self._interrupts = Interrupts()
        self._frontend = KernelFrontend(self._channel)
        self._runner = Runner(self._frontend)
        self._sources = Sources()
        self._own_main = sys.modules["__main__"]
        # Where pickle, and so multiprocessing, looks for the user's functions.
        sys.modules["__main__"] = self._runner.module
        open_streams()
        # Loaded only while the large libraries are still being installed.
        if pending := sys.modules.get("fermiac_pending_imports"):
            vars(pending)["report"] = self._report_wait

    def _report_wait(self, message: str) -> None:
        if not self._channel.is_in_fork():
            self._channel.send({"type": "waiting", "message": message})

    def serve(self) -> NoReturn:
        request = self._channel.reply_and_wait({})
        # Read only now: a spare kernel's folder is renamed just before its first request.
        self._outbox = Outbox(os.getcwd())
        self._written = WrittenFiles(self._outbox.root)
        self._calls = Calls(self._runner.names, self._sources, self._outbox)
        sys.path.append(self._outbox.root)
        packages.connect(self._channel)
        vars(builtins).update(create_helpers(self._channel, self._outbox, self._frontend))
        while request["op"] != "reset":
            request = self._channel.reply_and_wait(self._answer(request))
        self._end()

    def _end(self) -> NoReturn:
        # Files that the code left open are flushed as they are freed.
        self._runner.names.clear()
        gc.collect()
        self._outbox.clear()
        os.kill(os.getppid(), RESET_SIGNAL)
        os._exit(0)

    def _answer(self, request: Json) -> Json:
        self._outbox.clear()
        gallery.clear()
        # Files that arrived between calls are not this call's work.
        self._written.take_changed()
        reply = self._attempt(lambda: self._dispatch(request))
        if self._channel.is_in_fork():
            # The code forked, and the child ran on to its end.
            flush_streams()
            os._exit(int("error" in reply))
        self._leave_deleted_folder()
        if self._interrupts.happened:
            stop_pools()
            self._channel.send({"type": "stopped"})
        drawing = self._attempt(lambda: gallery.show_open_figures(close=not reply.pop("keeps_figures", False)))
        flush_streams()
        files = self._written.take_changed()
        if gallery.images or gallery.displays or files:
            drawing |= self._attempt(lambda: self._store_figures(files))
        return {**drawing, **reply, "files": files[:MOST_FILES], "filesLeftOut": max(0, len(files) - MOST_FILES)}

    def _leave_deleted_folder(self) -> None:
        """Code may end inside a temporary folder, where later calls could not write and MKL would end the process."""
        try:
            os.getcwd()
        except OSError:
            with suppress(OSError):
                os.chdir(self._outbox.root)

    def _attempt(self, work: Callable[[], Json | None]) -> Json:
        try:
            with self._interrupts:
                return work() or {}
        except Refusal as refusal:
            return {"error": refusal.error}
        except BaseException as exception:
            return failed(explain(exception))

    def _read_image_files(self, files: list[str]) -> list[bytes]:
        paths = [Path(self._outbox.root, file) for file in files if file.lower().endswith(SHOWN_SUFFIXES)]
        with suppress(OSError):
            if len(paths) <= MOST_SHOWN_FILES:
                images = [_image_in(path) for path in paths if path.stat().st_size <= LARGEST_SHOWN_FILE]
                return [image for image in images if image and image_suffix(image)]
        return []

    def _store_figures(self, files: list[str]) -> Json:
        previews = fit_in_reply([content for _, content in gallery.images] or self._read_image_files(files))
        return {
            "figures": [self._outbox.add(*image) for image in gallery.images],
            "previews": [self._outbox.add(f"preview.{image_suffix(content)}", content) for content in previews],
            "displays": [self._outbox.add(*display) for display in gallery.displays],
            "figuresLeftOut": gallery.left_out,
        }

    def _execute_watched(self, code: str, auto_import: bool) -> tuple[Json, Explanation | None]:
        with unbuffered():
            return self._runner.execute(code, auto_import)

    def _dispatch(self, request: Json) -> Json:
        if "sources" in request:
            self._sources.configure(**request["sources"])
        self._sources.forget_edited()
        match request["op"]:
            case "execute":
                execute = self._execute_watched if "stream" in request else self._runner.execute
                fields, failure = execute(request["code"], request["autoImport"])
                return {"fields": fields, **(failed(failure) if failure else {})}
            case "analyze":
                return {"fields": self._runner.analyze(request["code"])}
            case "call":
                return self._calls.call(
                    request["name"], request["objectId"], request["args"], request["kwargs"], request.get("resultId")
                )
            case "release":
                return self._calls.release(request["objectIds"])
            case "stan_data":
                from fermiac.kernel.stan_data import export_stan_data

                return {"fields": export_stan_data(request["name"], self._runner.names, self._outbox)}
            case _:
                from fermiac.libraries.search import inspect_library

                return {"fields": inspect_library(self._calls.find_library, request["library"], request.get("query"))}
