"""A namespace and the code that runs in it."""

import ast
import builtins
import importlib
import inspect
import linecache
import re
from types import CodeType, ModuleType
from typing import cast

from fermiac.aliases import ALIASES, import_statement
from fermiac.cells.awaiting import wait_for
from fermiac.cells.frontend import Frontend
from fermiac.cells.imports import existing_imports, missing_aliases, source_lines, with_imports
from fermiac.errors import Explanation, Json, explain

RESULT_CHARACTERS = 1_000_000
ALIAS_WORDS = re.compile(rf"\b(?:{'|'.join(ALIASES)})\b")
ASKS_FOR_HELP = r"^(\w+)[\w.]*\?\??$"
USES_IPYTHON = re.compile(r"\b(?:IPython|get_ipython)\b")


def _tree(source: str, filename: str) -> ast.Module:
    # `ast.parse` would add its own frame to a syntax error.
    return cast(ast.Module, compile(source, filename, "exec", ast.PyCF_ONLY_AST, dont_inherit=True))


def _parse(source: str, filename: str) -> tuple[ast.Module, str]:
    """The tree and the Python that it came from. Only what is not Python is read as IPython's dialect."""
    try:
        return _tree(source, filename), source
    except SyntaxError:
        if not re.search(r"(?:^|=)[ \t]*[%!]|\A\n*[ \t]|^>>> |" + ASKS_FOR_HELP, source, re.MULTILINE):
            raise
    from fermiac.cells.notebook import to_python

    python = to_python(source)
    return _tree(python, filename), python


def _compile(node: ast.Module | ast.Expression, filename: str) -> CodeType:
    mode = "exec" if isinstance(node, ast.Module) else "eval"
    return cast(CodeType, compile(node, filename, mode, ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True))


def _ends_in_semicolon(source: str, last: ast.stmt) -> bool:
    if ";" not in source:
        return False
    line = source_lines(source)[(last.end_lineno or 1) - 1]
    return line.encode()[last.end_col_offset :].lstrip().startswith(b";")


class Runner:
    def __init__(self, frontend: Frontend) -> None:
        self.module = ModuleType("__main__")
        self.names = vars(self.module)
        self.names["__builtins__"] = builtins
        self._frontend = frontend
        self._definitions: dict[str, str] = {}
        self._count = 0
        self._has_shell = False
        self._auto_import = True
        self._added: list[str] = []

    def analyze(self, source: str) -> Json:
        tree, _ = _parse(source, "<cell>")
        missing = missing_aliases(tree, self.names)
        return {
            "missing_libraries": missing,
            "existing_imports": existing_imports(tree),
            "would_modify": bool(missing),
            "modified_code": with_imports(source, tree, missing),
        }

    def execute(self, source: str, auto_import: bool) -> tuple[Json, Explanation | None]:
        """The result's fields, and the exception explained if there was one."""
        self._count += 1
        filename = self._definitions.get(source, f"<cell {self._count}>")
        linecache.cache[filename] = (len(source), None, source_lines(source), filename)
        self._auto_import, self._added = auto_import, []
        fields: Json = {"auto_imports_added": self._added, "result": None}
        try:
            value = self._run(source, filename, fields)
            if value is not None:
                self.names["_"] = value
                is_image = self._frontend.show(value)
                fields["result"] = _cut_middle(repr(value) if is_image else self._frontend.describe(value))
        except BaseException as exception:
            if not (isinstance(exception, SystemExit) and exception.code in (None, 0)):
                return fields, explain(exception)
        finally:
            if source not in self._definitions:
                linecache.cache.pop(filename, None)
        return fields, None

    def _run(self, source: str, filename: str, fields: Json) -> object:
        tree, python = _parse(source, filename)
        if not self._has_shell and USES_IPYTHON.search(python):
            self._start_shell()
        mentioned = self._auto_import and any(word not in self.names for word in ALIAS_WORDS.findall(python))
        missing = missing_aliases(tree, self.names) if mentioned else []
        if mentioned and python is not source:
            asked = set(re.findall(ASKS_FOR_HELP, source, re.MULTILINE)) - {*missing, *self.names}
            missing += [alias for alias in ALIASES if alias in asked]
        if missing:
            fields["modified_code"] = with_imports(source, tree, missing)
            self._frontend.begin_imports(fields["modified_code"])

        last = tree.body[-1] if tree.body and not _ends_in_semicolon(python, tree.body[-1]) else None
        shown = isinstance(last, ast.Expr)
        steps = [_compile(ast.Module(tree.body[:-1] if shown else tree.body, []), filename)]
        if isinstance(last, ast.Expr):
            steps.append(_compile(ast.Expression(last.value), filename))
        if any(isinstance(constant, CodeType) for step in steps for constant in step.co_consts):
            # Its functions may turn up in later tracebacks.
            self._definitions[source] = filename

        if missing:
            self._import(missing)
            self._frontend.end_imports()
        if (steps[0].co_flags | steps[-1].co_flags) & inspect.CO_COROUTINE:
            return wait_for(self._await(steps))
        for step in steps:
            value = eval(step, self.names)
        return value

    async def _await(self, steps: list[CodeType]) -> object:
        """The whole cell runs inside the loop, where a line that awaits nothing can still start a task."""
        for step in steps:
            value = eval(step, self.names)
            if step.co_flags & inspect.CO_COROUTINE:
                value = await value
        return value

    def _import(self, aliases: list[str]) -> None:
        for alias in aliases:
            self.names[alias] = importlib.import_module(ALIASES[alias])
            self._added.append(import_statement(alias))

    def _start_shell(self) -> None:
        from fermiac.cells.notebook import start_shell

        def prepare(tree: ast.Module) -> None:
            self._import(missing_aliases(tree, self.names) if self._auto_import else [])

        start_shell(self.module, prepare, self._frontend)
        self._has_shell = True


def _cut_middle(text: str) -> str:
    if len(text) <= RESULT_CHARACTERS:
        return text
    half = RESULT_CHARACTERS // 2
    return f"{text[:half]}\n[… {len(text) - 2 * half:,} characters cut …]\n{text[-half:]}"
