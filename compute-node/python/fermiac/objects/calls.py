"""Calls for the tools. An object's handle is a variable of the workspace, and nothing else holds it."""

import io
import json
import os
import pathlib
from collections.abc import Coroutine
from typing import Any
from weakref import WeakSet

from fermiac.cells.awaiting import wait_for
from fermiac.errors import Json, Refusal, explain, failed, shorten
from fermiac.kernel.figures import gallery
from fermiac.kernel.outbox import Outbox
from fermiac.libraries.sources import Sources
from fermiac.objects import names
from fermiac.objects.arguments import parameters_of
from fermiac.objects.iterators import Stream, is_plain_iterator
from fermiac.objects.plain import NotPlain, to_plain
from fermiac.objects.previews import json_bytes, method_names, preview
from fermiac.objects.tuples import HOW_TO_SEND_A_TUPLE, is_unhashable_list_error

DATA_BYTES = 13_000
LINKED_FILE_BYTES = 256 * 2**20


class Calls:
    def __init__(self, workspace: Json, sources: Sources, outbox: Outbox) -> None:
        self._workspace, self._sources, self._outbox = workspace, sources, outbox
        self._ids: dict[int, str] = {}
        # The types whose methods have been listed. A long list with every handle would fill the conversation.
        self._listed_types: WeakSet[type] = WeakSet()

    def find_library(self, name: str) -> Any:
        return names.find(name, self._workspace, self._sources.scripts, modules_first=True)

    def call(self, name: str, object_id: str | None, args: list[Any], kwargs: Json, result_id: str | None) -> Json:
        """A replay gives `result_id`, to keep the result under the id that it had."""
        owner = self._look_up(object_id) if object_id else None
        if object_id:
            target = names.find_attribute(owner, type(owner).__name__, name)
        else:
            target = names.find(name, self._workspace, self._sources.scripts, modules_first="." in name)
        if not callable(target):
            if args or kwargs:
                raise Refusal(
                    "invalid_arguments",
                    f"{name} is a {type(target).__name__}, which cannot be called.",
                    "Read it without arguments.",
                )
            return {"fields": self._present(self._restore(target, result_id))}

        parameters = parameters_of(target)
        try:
            value = parameters.call(name, owner, args, kwargs, self._look_up)
            # Not every awaitable is a result to wait for: a lazy table may be one, for the sake of another scheduler.
            is_pending = isinstance(value, Coroutine) or hasattr(type(value), "_asyncio_future_blocking")
            value = wait_for(value) if is_pending else value
        except TypeError as exception:
            advice = {"hint": HOW_TO_SEND_A_TUPLE} if is_unhashable_list_error(exception) else {}
            return failed(explain(exception), signature=parameters.describe(name), **advice)
        kind = type(value).__name__
        if is_plain_iterator(value) and self._known_id(value) is None:
            value = Stream(value)
            value.peek()
        # pyplot's functions build one figure over several calls.
        keeps_figures = getattr(target, "__module__", None) == "matplotlib.pyplot"
        return {"fields": self._present(self._restore(value, result_id), kind), "keeps_figures": keeps_figures}

    def release(self, object_ids: list[str]) -> Json:
        for object_id in object_ids:
            self._ids.pop(id(self._workspace.pop(object_id, None)), None)
        return {}

    def _look_up(self, object_id: str) -> Any:
        if object_id not in self._workspace:
            raise Refusal(
                "object_lost", f"{object_id} is no longer a variable of its workspace.", "Create the object again."
            )
        return self._workspace[object_id]

    def _restore(self, value: object, object_id: str | None) -> object:
        if object_id:
            self._workspace[object_id], self._ids[id(value)] = value, object_id
        return value

    def _known_id(self, value: object) -> str | None:
        object_id = self._ids.get(id(value))
        return object_id if object_id and self._workspace.get(object_id) is value else None

    def _present(self, value: Any, kind: str = "") -> Json:
        """`linked` names a file, which the node replaces with a link to it."""
        kind = kind or type(value).__name__
        try:
            data = to_plain(value)
        except NotPlain:
            return self._keep(value, kind)
        if json_bytes(data) > DATA_BYTES:
            name, text = ("result.txt", data) if isinstance(data, str) else ("result.json", json.dumps(data))
            linked = self._outbox.add(name, text.encode(errors="backslashreplace"))
            return {
                **self._keep(value, kind),
                "linked": linked,
                "cut": "The value is too large for a result; url has all of it.",
            }
        # The type tells the text "NaN" from the number, and a date from its text.
        was_converted = type(data) is not type(value)
        return {"data": data, **({"data_type": kind} if was_converted else {}), **self._link(value)}

    def _keep(self, value: Any, kind: str) -> Json:
        try:
            # Matplotlib's plotting methods return a list of what they drew.
            gallery.show(value[0] if isinstance(value, list | tuple) and value else value)
            view = {"preview": preview(value), **self._link(value)}
        except Exception as exception:
            # The call has run, and its result must not be lost to a fault in showing it.
            view = {"preview": f"No preview: {explain(exception)[0]}"}
        object_id = self._known_id(value) or f"obj_{os.urandom(8).hex()}"
        self._workspace[object_id], self._ids[id(value)] = value, object_id
        if type(value) not in self._listed_types:
            self._listed_types.add(type(value))
            view["available_methods"] = method_names(type(value))
        return {"object_id": object_id, "object_type": shorten(kind, 100), **view}

    def _link(self, value: Any) -> Json:
        if isinstance(value, io.BytesIO | io.StringIO):
            value = value.getvalue() if isinstance(value, io.BytesIO) else value.getvalue().encode()
        if isinstance(value, bytes | bytearray):
            return {"linked": self._outbox.add("result.bin", value)}
        if isinstance(value, io.IOBase) and isinstance(getattr(value, "name", None), str):
            if not value.closed:
                value.flush()
            value = pathlib.Path(getattr(value, "name"))  # noqa: B009
        if (
            isinstance(value, pathlib.Path)
            and os.access(value, os.R_OK)
            and value.is_file()
            and value.stat().st_size <= LINKED_FILE_BYTES
        ):
            return {"linked": self._outbox.add_file(str(value))}
        return {}
