"""Fermiac's way of running code, for use inside another Python program."""

import io
from contextlib import redirect_stderr, redirect_stdout

from fermiac.cells.runner import Runner
from fermiac.errors import Json


class PythonExecutor:
    """Runs code in this process, with no sandbox. Variables last from one call to the next."""

    def __init__(self) -> None:
        self._runner = Runner()

    def execute(self, code: str, auto_import: bool = True, reset_env: bool = False) -> Json:
        if reset_env:
            self.reset_environment()
        with redirect_stdout(io.StringIO()) as stdout, redirect_stderr(io.StringIO()) as stderr:
            fields, failure = self._runner.execute(code, auto_import)
        return {
            "stdout": stdout.getvalue(),
            "stderr": stderr.getvalue() + (failure[1] if failure else ""),
            "status_code": 1 if failure else 0,
            "execution_status": "error" if failure else "success",
            **fields,
        }

    def analyze_imports(self, code: str) -> Json:
        """Raises SyntaxError if the code does not parse."""
        return self._runner.analyze(code)

    def reset_environment(self) -> Json:
        self._runner = Runner()
        return {"message": "The variables were cleared."}
