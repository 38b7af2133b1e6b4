"""Reads one library or script from standard input, and prints the tools that it offers."""

import ast
import gc
import importlib
import json
import os
import sys
from collections.abc import Iterator
from importlib.util import decode_source
from pathlib import Path

from fermiac.errors import Json, explain
from fermiac.libraries.catalog import Catalog
from fermiac.libraries.distributions import module_of, pins_of
from fermiac.libraries.sources import Sources, is_installed
from fermiac.objects.names import import_if_there


def _imported_by(files: list[str]) -> Iterator[str]:
    for file in files:
        for node in ast.walk(ast.parse(Path(file).read_bytes())) if file.endswith(".py") else []:
            if isinstance(node, ast.Import):
                yield from (each.name for each in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                yield node.module


def describe(request: Json) -> Json:
    name, path, sources = request["name"], request.get("path"), Sources()
    sources.configure(request["overlays"], [])
    # Beside the operator's own Python, what this imports is on the path only now.
    from fermiac.libraries.schemas import tool_of

    if path:
        while name in request["taken"] or is_installed(name):
            name += "_script"
        sources.configure([], [{"module": name, "path": path}])
    elif import_if_there(name) is None:
        name = module_of(name)
    catalog = Catalog(importlib.import_module(name), name, is_script=bool(path))
    tools: list[Json] = []
    unlisted: dict[str, str] = {}
    for entry in catalog.entries:
        shown_as = entry.path.removeprefix(f"{name}.")
        if not path and len(tools) >= request["maxTools"]:
            # Submodules have hundreds more, which inspect_library can search.
            if entry.module == name:
                unlisted[shown_as] = f"score {entry.score}, below the best {len(tools)}"
            continue
        try:
            tools.append({**tool_of(entry, name, bool(path)), "score": entry.score})
        except Exception as exception:
            unlisted[shown_as] = f"it cannot be described: {explain(exception).message}"
    files = [file for file, _ in sources.loaded.values() if file]
    return {
        "module": name,
        "tools": tools,
        "leftOut": unlisted | catalog.left_out,
        "pins": pins_of(_imported_by(files) if path else [name]),
        "files": files,
        "source": decode_source(Path(path).read_bytes()) if path else "",
    }


def main() -> None:
    # What the module prints as it is imported must not mix with the answer.
    answer = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    # Imports make many objects and little garbage, and this process ends soon.
    gc.disable()
    request = json.load(sys.stdin)
    sys.argv = [request.get("path", "")]
    try:
        description = describe(request)
    except BaseException as exception:
        missing = exception.name if isinstance(exception, ModuleNotFoundError) else None
        description = {"traceback": explain(exception)[1], "missing": missing}
    json.dump(description, answer)
    answer.flush()
    # Threads that the module started would keep the process alive.
    os._exit(0)


main()
