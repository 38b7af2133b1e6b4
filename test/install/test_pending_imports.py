import os
import subprocess
import sys
from pathlib import Path

import pytest

HOOK = Path(__file__).parents[2] / "cli/bootstrap/pending_imports.py"


@pytest.fixture
def run(tmp_path):
    """Runs code in a Python whose prefix is `tmp_path`, and in which the module `large` is half installed."""
    site = tmp_path / "site"
    site.mkdir()
    (site / "hook.py").write_text(HOOK.read_text())
    (site / "large.py").write_text("raise SystemExit('half installed')")
    (site / "prober.py").write_text("import importlib.util\nfound = importlib.util.find_spec('large')")
    (tmp_path / ".fermiac-progress").write_text("40%")
    start = "import sys; sys.prefix = '.'; import hook; hook.add(['large'])\n"
    return lambda code: subprocess.run(
        [sys.executable, "-B", "-c", start + code],
        cwd=tmp_path,
        env={"PYTHONPATH": str(site)},
        capture_output=True,
        text=True,
        timeout=30,
    )


def test_an_import_waits_and_reports(run):
    code = """
def finish(message):
    print(message)
    with open("site/large.py", "w") as file: file.write("answer = 42")
    open(".fermiac-complete", "w").close()
hook.report = finish
import importlib
print(importlib.import_module("large").answer)"""
    assert run(code).stdout == "Waiting for large, which is being installed: 40%\n42\n"


def test_a_library_that_only_asks_does_not_wait(run):
    assert run("import prober; print(prober.found)").stdout == "None\n"


def test_a_users_own_module_does_not_wait(run, tmp_path):
    (tmp_path / "large.py").write_text("print('mine')")
    assert run("import large").stdout == "mine\n"


def test_a_failed_or_dead_install_is_named(run, tmp_path):
    progress = tmp_path / ".fermiac-progress"
    os.utime(progress, (0, 0))
    assert "large is not installed yet. Its install is not running." in run("import large").stderr
    progress.write_text("The disk is full.")
    assert "The disk is full." in run("import large").stderr
