"""Counts how a library's own README, docstrings, tests and code use its names. It reads text, and imports nothing."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

SOURCE_SUFFIXES = (".py", ".pyx", ".pxi")
SOURCE_BYTES = 12_000_000
FILE_BYTES = 600_000
SAMPLED_TESTS = 300
TEST_BYTES = 12_000
TEST_NAME = re.compile(r"(?i)^_*(unit_?)?test|_tests?$|^conftest$")
FROM_IMPORT = re.compile(r"from ([\w.]+) import (\([^)]*\)|[\w, ]+)")
IMPORT_AS = re.compile(r"import ([\w.]+) as (\w+)")
# Matched against the reversed text, where each call starts with "(". That is several times quicker.
REVERSED_CALL = re.compile(r"\(([\w.]+)")
IDENTIFIER = re.compile(r"[A-Za-z_]\w+")
CROSS_REFERENCE = re.compile(r"`~?\.?([\w.]+)(?:\(\))?`")
SEE_ALSO = re.compile(r"See Also\n\s*-+\n(.*?)(?:\n\n|\Z)", re.DOTALL)
SEE_ALSO_NAME = re.compile(r"(?:^|,)\s*([\w.]+)(?= *(?::|,|$))", re.MULTILINE)


@dataclass
class Usage:
    """The first four count calls by dotted path, once for each docstring or file. `names` counts cross-references, and
    `overviews` the words in the docstrings of packages.
    """

    readme: Counter[str] = field(default_factory=Counter)
    docs: Counter[str] = field(default_factory=Counter)
    tests: Counter[str] = field(default_factory=Counter)
    code: Counter[str] = field(default_factory=Counter)
    names: Counter[str] = field(default_factory=Counter)
    overviews: Counter[str] = field(default_factory=Counter)


def is_public(path: str) -> bool:
    return not any(part.startswith("_") or TEST_NAME.search(part) for part in path.split(".")[1:])


def _calls(text: str) -> set[str]:
    return {call[::-1] for call in set(REVERSED_CALL.findall(text[::-1]))}


def _references(doc: str) -> set[str]:
    listed = SEE_ALSO_NAME.findall("\n".join(SEE_ALSO.findall(doc)))
    return {*CROSS_REFERENCE.findall(doc), *listed}


def _bindings(text: str, package: str, top: str) -> dict[str, str]:
    """What the text's import statements call each part of the library. `package` is where relative imports start."""
    bound = {alias: path for path, alias in IMPORT_AS.findall(text)}
    for module, names in FROM_IMPORT.findall(text):
        if dots := len(module) - len(module.lstrip(".")):
            module = f"{package.rsplit('.', dots - 1)[0]}.{module[dots:]}".rstrip(".")
        for words in (name.split() for name in names.strip("()").split(",")):
            if words:
                bound[words[-1]] = f"{module}.{words[0]}"
    return {name: path for name, path in bound.items() if path.partition(".")[0] == top}


def _files(folder: str, package: str) -> Iterator[tuple[str, str, bool]]:
    """Each Python or Cython file, with its package and whether it is a test. Shallow ones come first."""
    pending = [(folder, package, False)]
    for path, name, in_tests in pending:
        for entry in sorted(os.scandir(path), key=lambda entry: entry.name):
            stem, suffix = os.path.splitext(entry.name)
            is_test = in_tests or bool(TEST_NAME.search(stem))
            if suffix in SOURCE_SUFFIXES:
                yield entry.path, name, is_test
            elif entry.name.isidentifier() and stem != "__pycache__" and entry.is_dir(follow_symlinks=False):
                pending.append((entry.path, f"{name}.{stem}", is_test))


def _read(path: str, most: int) -> str:
    with Path(path).open("rb") as file:
        return file.read(most).decode(errors="replace")


def count_usage(package: str, folders: list[str], readme: str) -> Usage:
    """`folders` hold the files of `package`."""
    usage, top = Usage(), package.partition(".")[0]
    files = [file for folder in folders if os.path.isdir(folder) for file in _files(folder, package)]
    # Each is a counter, the imports of one file, and the names that one docstring or file of it uses.
    uses: list[tuple[Counter[str], dict[str, str], set[str]]] = []
    aliases: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def imports_of(text: str, home: str) -> dict[str, str]:
        bound = _bindings(text, home, top)
        for alias, path in bound.items():
            aliases[alias][path] += 1
        return bound

    uses.append((usage.readme, imports_of(readme, package), _calls(readme) | _references(readme)))
    tests = [(path, home) for path, home, is_test in files if is_test]
    for path, home in tests[:: len(tests) // SAMPLED_TESTS + 1]:
        text = _read(path, TEST_BYTES)
        uses.append((usage.tests, imports_of(text, home), _calls(text)))
    unread = SOURCE_BYTES
    for path, home in ((path, home) for path, home, is_test in files if not is_test and unread > 0):
        text = _read(path, FILE_BYTES)
        unread -= len(text)
        bound, pieces = imports_of(text, home), text.split('"""')
        uses.append((usage.code, bound, _calls("".join(pieces[::2]))))
        uses += [(usage.docs, bound, _calls(doc)) for doc in pieces[1::2] if "(" in doc]
        if path.endswith("__init__.py") and len(pieces) > 1:
            usage.overviews.update(IDENTIFIER.findall(pieces[1]))
        usage.names.update({name.rpartition(".")[2] for name in _references("\n\n".join(pieces[1::2]))})

    # Examples often leave out the library's customary import, such as `import pandas as pd`.
    customary = {alias: paths.most_common(1)[0][0] for alias, paths in aliases.items()} | {top: top}
    for counter, bound, names in uses:
        for name in names:
            first, dot, rest = name.partition(".")
            if root := bound.get(first) or ((dot or counter is usage.readme) and customary.get(first)):
                counter[root + dot + rest] += 1
            elif counter is usage.readme and not dot:
                counter[f"{package}.{name}"] += 1
            elif counter is usage.docs:
                usage.names[name.rpartition(".")[2]] += 1
    return usage
