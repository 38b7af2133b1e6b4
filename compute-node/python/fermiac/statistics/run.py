"""What the node asks about a run."""

from collections.abc import Iterator, Sequence
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray

from fermiac.statistics.answers import Answer, Ask
from fermiac.statistics.diagnostics import ONE_CHAIN, SAMPLER_COLUMNS, NutsRun, undiagnosed
from fermiac.statistics.draws import ChainFiles, Lines, content
from fermiac.statistics.loo import NoLooError, leave_one_out, rows_of_entries
from fermiac.statistics.remote_model import RemoteModel
from fermiac.statistics.summary import SummaryPlan
from fermiac.statistics.traces import traces

WORST_TRACED = 3


class LooRequest(TypedDict):
    rows: int
    entries: int


def _row_of_each_entry(files: ChainFiles, rows: int, entries: int) -> NDArray[np.intp]:
    """The row of each entry. If `log_lik` has another number of entries than expected, each is its own row."""
    found = len(files.variables.get("log_lik", []))
    shape = files.shape("log_lik") if found > 0 else None
    if shape is not None and found == entries:
        return rows_of_entries(shape, rows)
    if shape is None or found == 1:
        count = "one entry" if found == 1 else "no entries"
        raise NoLooError(f"log_lik has {count}, and needs one for each training row.")
    return np.arange(found)


def describe_run(
    chains: Sequence[Lines],
    report: list[str],
    summary_bytes: int,
    method: str,
    parameters: list[str],
    max_treedepth: int,
    loo: LooRequest | None = None,
    ask: Ask | None = None,
    favoured: list[str] | None = None,
) -> Answer:
    files = ChainFiles(chains)
    # A variable of size zero has no columns.
    plan = SummaryPlan(
        files, [name for name in report if name in files.variables], summary_bytes, favoured or parameters
    )
    declared = sorted((files.variables[name] for name in parameters if name in files.variables), key=len)
    sampled = method == "nuts" and bool(declared) and "divergent__" in files.variables
    cells = [column for columns in declared for column in columns] if sampled else []
    sampler = [files.variables[name][0] for name in SAMPLER_COLUMNS] if sampled else []
    log_lik = files.variables.get("log_lik", []) if loo else []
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
    if loo:
        try:
            rows = _row_of_each_entry(files, **loo)
            ess = diagnosis.relative_ess
            repair = RemoteModel(ask, rows, ess).repair if ask and sampled and fields["converged"] else None
            score = leave_one_out(draws.take(log_lik), rows, ess, lambda entry: files.label(log_lik[entry]), repair)
        except NoLooError as error:
            fields["no_loo"] = str(error)
        else:
            fields["loo"] = score.fields
            diagnosis.flags += filter(None, [score.flag])
            attachments["rows"] = score.by_row.astype("<f8").tobytes()
    return Answer(fields, attachments)


def describe_fold(
    chains: Sequence[Lines], method: str, parameters: list[str], max_treedepth: int, keep_every: int
) -> Answer:
    """The diagnostics of a fit, and a Stan CSV of some of its draws."""
    kept: list[bytes] = []

    def keeping(lines: Lines) -> Iterator[bytes]:
        for number, line in enumerate(content(lines)):
            if (number % keep_every == 0 and number > 0) or not kept:
                kept.append(line)
            yield line

    answer = describe_run([keeping(lines) for lines in chains], [], 0, method, parameters, max_treedepth)
    return Answer(answer.value, {"draws": b"".join(kept)})


def summarise_run(chains: Sequence[Lines], report: list[str], summary_bytes: int, prob: float | None = None) -> Answer:
    files = ChainFiles(chains)
    plan = SummaryPlan(files, report, summary_bytes, favoured=None, prob=prob)
    return Answer(plan.summarise(files.read(plan.columns)))


def summarise_generated(chains: Sequence[Lines], report: list[str], summary_bytes: int) -> Answer:
    files = ChainFiles(chains)
    present = [name for name in report if name in files.variables]
    favoured = [name for name in present if name != "log_lik" and not name.endswith("_rep")]
    plan = SummaryPlan(files, sorted(present, key=lambda name: name not in favoured), summary_bytes, favoured or None)
    return Answer(plan.summarise(files.read(plan.columns)) if present else {"param_summary": {}})
