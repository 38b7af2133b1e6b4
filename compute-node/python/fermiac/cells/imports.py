"""Finds the aliases that code needs."""

import ast
import dis
import io
import warnings
from collections.abc import Container
from types import CodeType

from fermiac.aliases import ALIASES, import_statement


def source_lines(source: str) -> list[str]:
    """Split as the compiler splits them; `str.splitlines` also breaks at form feeds and Unicode separators."""
    return io.StringIO(source, newline="").readlines()


def _global_names(code: CodeType, is_module: bool = True) -> tuple[set[str], set[str]]:
    """The global names that are read, and those that are bound. The compiler has settled each name's scope."""
    uses: dict[str, set[str]] = {name: set() for name in ("LOAD_NAME", "LOAD_GLOBAL", "STORE_NAME", "STORE_GLOBAL")}
    for instruction in dis.get_instructions(code) if not ALIASES.keys().isdisjoint(code.co_names) else ():
        if instruction.opname in uses:
            uses[instruction.opname].add(instruction.argval)
    # A name that a class body stores is local to the class.
    read = uses["LOAD_GLOBAL"] | (uses["LOAD_NAME"] - uses["STORE_NAME"])
    bound = uses["STORE_GLOBAL"] | (uses["STORE_NAME"] if is_module else set())
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            inner_read, inner_bound = _global_names(inner, is_module=False)
            read |= inner_read
            bound |= inner_bound
    return read, bound


def missing_aliases(tree: ast.Module, workspace: Container[str]) -> list[str]:
    """The aliases that the code reads and that neither it nor the workspace binds."""
    with warnings.catch_warnings(action="ignore"):
        code = compile(tree, "<cell>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    read, bound = _global_names(code)
    return [alias for alias in ALIASES if alias in read and alias not in bound and alias not in workspace]


def existing_imports(tree: ast.Module) -> list[str]:
    """The names that the code's own import statements bind."""
    names = (node for node in ast.walk(tree) if isinstance(node, ast.alias) and node.name != "*")
    return list(dict.fromkeys(name.asname or name.name.partition(".")[0] for name in names))


def with_imports(source: str, tree: ast.Module, aliases: list[str]) -> str:
    """The code as it would be written with its imports, which must follow any `__future__` import."""
    futures = [node for node in tree.body if isinstance(node, ast.ImportFrom) and node.module == "__future__"]
    statements = "".join(f"{import_statement(alias)}\n" for alias in aliases)
    if not futures or not aliases:
        return statements + source
    last, lines = futures[-1], source_lines(source)
    row = (last.end_lineno or 1) - 1
    line = lines[row].encode()
    before, after = line[: last.end_col_offset].decode(), line[last.end_col_offset :].decode()
    return "".join([*lines[:row], before, "\n", statements, after.lstrip(" \t;\r\n"), *lines[row + 1 :]])
