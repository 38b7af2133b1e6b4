"""Fermiac's way of running code, for use inside another Python program."""

import io
from collections.abc import Iterator
from contextlib import redirect_stderr, redirect_stdout
from typing import Any

from fermiac.cells.frontend import Frontend
from fermiac.cells.runner import Runner
from fermiac.errors import Json


class Result(dict[str, Any]):
    """Its fields can be read as keys or as attributes."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None


class ImportAnalysis(Result):
    """It also unpacks, as `missing, existing = analysis`, into two sets of names."""

    def __iter__(self) -> Iterator[Any]:
        return iter([set(self["missing_libraries"]), set(self["existing_imports"])])


class PythonExecutor:
    """Runs code in this process, with no sandbox. Variables last from one call to the next."""

    def __init__(self) -> None:
        self._runner = Runner(Frontend())

    def execute(self, code: str, auto_import: bool = True, reset_env: bool = False) -> Result:
        if reset_env:
            self.reset_environment()
        with redirect_stdout(io.StringIO()) as stdout, redirect_stderr(io.StringIO()) as stderr:
            fields, failure = self._runner.execute(code, auto_import)
        return Result(
            stdout=stdout.getvalue(),
            stderr=stderr.getvalue() + (failure.report if failure else ""),
            status_code=1 if failure else 0,
            execution_status="error" if failure else "success",
            **fields,
        )

    def analyze_imports(self, code: str) -> ImportAnalysis:
        """Raises SyntaxError if the code does not parse."""
        return ImportAnalysis(self._runner.analyze(code))

    def reset_environment(self) -> Json:
        self._runner = Runner(Frontend())
        return {"message": "The variables were cleared."}
