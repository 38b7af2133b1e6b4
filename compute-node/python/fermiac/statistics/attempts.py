"""What the node asks about an attempt at a fit, to decide whether to make another."""

from collections.abc import Sequence

import numpy as np

from fermiac.statistics.agreement import contradicted_cell
from fermiac.statistics.answers import Answer
from fermiac.statistics.diagnostics import SAMPLER_COLUMNS, NutsRun
from fermiac.statistics.draws import ChainFiles, Lines
from fermiac.statistics.importance import smooth

MOST_PARETO_K = 0.7
FEWEST_FOR_PARETO_K = 100


def assess_chains(chains: Sequence[Lines], parameters: list[str], n_chains: int) -> Answer:
    """Judges an attempt, whose files are the first `n_chains`. The rest are from earlier attempts."""
    files = ChainFiles(chains[:n_chains])
    declared = sorted((files.variables[name] for name in parameters if name in files.variables), key=len)
    cells = [column for columns in declared for column in columns]
    draws = files.read([*cells, *(files.variables[name][0] for name in (*SAMPLER_COLUMNS, "n_leapfrog__"))])
    run = NutsRun(files, draws, cells, 0)
    steps = float(draws.take(files.variables["n_leapfrog__"]).mean())
    outcome, disagreement = run.outcome(), None
    if outcome == "converged" and len(chains) > n_chains and run.columns:
        earlier = ChainFiles(chains[n_chains:]).read(run.columns).take(run.columns)
        if (cell := contradicted_cell(run.values, earlier)) is not None:
            outcome = "disagreed"
            disagreement = (
                f"These chains agree with each other, but an earlier attempt found other values of "
                f"{files.label(run.columns[cell])}. The posterior has a second mode or a narrow region that these "
                "draws miss. Add an ordering or sign constraint, or write hierarchical effects in non-centred form."
            )
    return Answer({"outcome": outcome, "disagreement": disagreement, "steps": steps, **run.mixing()})


def assess_approximation(chains: Sequence[Lines]) -> Answer:
    """Flags for draws that carry the log density of both the posterior and its approximation."""
    files = ChainFiles(chains)
    names = ("log_p__", "log_q__") if "log_p__" in files.variables else ("lp__", "lp_approx__")
    columns = [files.variables[name][0] for name in names]
    exact, approximate = files.read(columns).take(columns).reshape(2, -1)
    ratios = (exact - approximate)[np.isfinite(exact - approximate)]
    if len(exact) < FEWEST_FOR_PARETO_K:
        return Answer([])
    k = smooth(ratios, 1.0)[1] if len(ratios) >= FEWEST_FOR_PARETO_K else np.inf
    flag = (
        f"The approximation is unreliable: its Pareto k is {k:.2f}, above {MOST_PARETO_K}, so the posterior has mass "
        'that it misses. Use config.method "nuts".'
    )
    return Answer([flag] if k > MOST_PARETO_K else [])
