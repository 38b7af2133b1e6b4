"""What the node asks about a run."""

from collections.abc import Sequence
from typing import NotRequired, TypedDict

import numpy as np
from numpy.typing import NDArray

from fermiac.statistics.answers import Answer
from fermiac.statistics.diagnostics import ONE_CHAIN, SAMPLER_COLUMNS, NutsRun, undiagnosed
from fermiac.statistics.draws import ChainFiles, Lines
from fermiac.statistics.loo import leave_one_out, rows_of_entries
from fermiac.statistics.summary import SummaryPlan
from fermiac.statistics.traces import traces

WORST_TRACED = 3


class LooRequest(TypedDict):
    rows: int
    entries: int
    row_of_entry: NotRequired[list[int]]


def _row_of_each_entry(
    files: ChainFiles, rows: int, entries: int, row_of_entry: list[int] | None = None
) -> NDArray[np.intp] | None:
    """None unless `log_lik` has the entries expected."""
    shape = files.shape("log_lik") if len(files.variables.get("log_lik", [])) == entries > 0 else None
    if shape is None:
        return None
    return rows_of_entries(shape, rows) if row_of_entry is None else np.array(row_of_entry)


def describe_run(
    chains: Sequence[Lines],
    report: list[str],
    summary_bytes: int,
    method: str,
    parameters: list[str],
    max_treedepth: int,
    loo: LooRequest | None = None,
) -> Answer:
    files = ChainFiles(chains)
    # A variable of size zero has no columns.
    plan = SummaryPlan(files, [name for name in report if name in files.variables], summary_bytes, parameters)
    declared = sorted((files.variables[name] for name in parameters if name in files.variables), key=len)
    sampled = method == "nuts" and bool(declared) and "divergent__" in files.variables
    cells = [column for columns in declared for column in columns] if sampled else []
    sampler = [files.variables[name][0] for name in SAMPLER_COLUMNS] if sampled else []
    row_of_entry = _row_of_each_entry(files, **loo) if loo else None
    log_lik = [] if row_of_entry is None else files.variables["log_lik"]
    draws = files.read([*plan.columns, *cells, *sampler, *log_lik])

    if sampled:
        diagnosis = NutsRun(files, draws, cells, max_treedepth).diagnose()
    elif method == "nuts":
        diagnosis = undiagnosed(files.n_chains > 1, [] if files.n_chains > 1 else [ONE_CHAIN], n_divergences=0)
    else:
        diagnosis = undiagnosed(None, [])
    fields = plan.summarise(draws) | diagnosis.fields
    traced = [*diagnosis.worst[: WORST_TRACED if diagnosis.flags else 0], *cells, *sampler[:1]]
    attachments = {"traces": traces(files, draws, traced)}
    if row_of_entry is not None and (score := leave_one_out(draws.take(log_lik), row_of_entry, diagnosis.relative_ess)):
        fields["loo"] = score.fields
        diagnosis.flags += filter(None, [score.flag])
        attachments["rows"] = score.by_row.astype("<f8").tobytes()
    return Answer(fields, attachments)


def summarise_run(chains: Sequence[Lines], report: list[str], summary_bytes: int) -> Answer:
    files = ChainFiles(chains)
    plan = SummaryPlan(files, report, summary_bytes, favoured=None)
    return Answer(plan.summarise(files.read(plan.columns)))


def summarise_generated(chains: Sequence[Lines], report: list[str], summary_bytes: int) -> Answer:
    files = ChainFiles(chains)
    present = [name for name in report if name in files.variables]
    favoured = [name for name in present if name != "log_lik" and not name.endswith("_rep")]
    plan = SummaryPlan(files, sorted(present, key=lambda name: name not in favoured), summary_bytes, favoured or None)
    return Answer(plan.summarise(files.read(plan.columns)) if present else {"param_summary": {}})
