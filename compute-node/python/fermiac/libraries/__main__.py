"""Reads one library or script from standard input, and prints the tools that it offers."""

import ast
import importlib
import json
import os
import re
import sys
from collections.abc import Iterable, Iterator
from importlib import metadata
from importlib.util import decode_source
from pathlib import Path

from fermiac.errors import Json, explain
from fermiac.libraries.catalog import Catalog
from fermiac.libraries.schemas import tool_of
from fermiac.libraries.sources import Sources, is_installed
from fermiac.objects.names import import_if_there


def _canonical(distribution: str) -> str:
    return re.sub(r"[-_.]+", "-", distribution).lower()


def _module_of(distribution: str) -> str:
    """What a package is imported as, such as sklearn for scikit-learn."""
    provided = [
        module
        for module, distributions in metadata.packages_distributions().items()
        if _canonical(distribution) in map(_canonical, distributions) and module.isidentifier()
    ]
    alike = distribution.replace("-", "_").lower()
    return min(
        provided, key=lambda name: (name != alike, name.startswith(("_", "test")), len(name)), default=distribution
    )


def _pin(module: str) -> str | None:
    # The second look-up reads every package's list of files.
    installed = next(iter(metadata.distributions(name=module)), None)
    name = installed.name if installed else next(iter(metadata.packages_distributions().get(module, [])), None)
    return f"{name}=={metadata.version(name)}" if name else None


def _pins(modules: Iterable[str]) -> list[str]:
    tops = {module.partition(".")[0] for module in modules} - sys.stdlib_module_names
    return sorted(filter(None, map(_pin, filter(is_installed, tops))))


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
    if path:
        while name in request["taken"] or is_installed(name):
            name += "_script"
        sources.configure([], [{"module": name, "path": path}])
    elif import_if_there(name) is None:
        name = _module_of(name)
    catalog = Catalog(importlib.import_module(name), name, is_script=bool(path))
    listed = catalog.entries if path else catalog.entries[: request["maxTools"]]
    unlisted = {
        entry.name: f"score {entry.score}, below the best {len(listed)}" for entry in catalog.entries[len(listed) :]
    }
    files = [file for file, _ in sources.loaded.values() if file]
    return {
        "module": name,
        "tools": [{**tool_of(entry, bool(path)), "score": entry.score} for entry in listed],
        "leftOut": unlisted | catalog.left_out,
        "pins": _pins(_imported_by(files) if path else [name]),
        "files": files,
        "source": decode_source(Path(path).read_bytes()) if path else "",
    }


def main() -> None:
    # What the module prints as it is imported must not mix with the answer.
    answer = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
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
