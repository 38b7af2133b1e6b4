import json

import pytest
from fermiac import PythonExecutor
from fermiac.cells.history import print_history


def test_a_result_has_attributes_and_keys():
    result = PythonExecutor().execute("print(6 * 7)")
    assert (result.stdout, result["stdout"], result.execution_status) == ("42\n", "42\n", "success")
    assert not hasattr(result, "absent")


def test_an_analysis_unpacks_and_has_keys():
    analysis = PythonExecutor().analyze_imports("import os\nnp.mean([1])")
    missing, existing = analysis
    assert (missing, existing) == ({"np"}, {"os"})
    assert analysis["missing_libraries"] == dict(analysis)["missing_libraries"] == ["np"]
    assert json.loads(json.dumps(analysis))["would_modify"] is True


@pytest.mark.parametrize(
    ("line", "printed"),
    [("", "a\nb\nab\n"), ("-n 2-9", "   2: b\n   3: ab\n"), ("-l 1", "ab\n"), ("-g a", "a\nab\n"), ("-l 0", "")],
)
def test_history_selects_cells(line, printed, capsys):
    print_history(line, ["a", "b\n", "ab"])
    assert capsys.readouterr().out == printed
