"""PSIS-LOO from `log_lik`, indexed by entry, chain and draw."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fermiac.statistics.answers import Fields, statistic
from fermiac.statistics.convergence import monte_carlo_error
from fermiac.statistics.draws import Floats, blocks
from fermiac.statistics.importance import smooth
from fermiac.statistics.moment_matching import Weighted

FEWEST_LOO_DRAWS = 100
MOST_REPAIRED_ROWS = 20

# Given a row, its log likelihood at each draw and the highest k allowed, finds better weights if it can.
type Repair = Callable[[int, Floats, float], Weighted | None]


class NoLooError(Exception):
    """Its text tells the user why."""


@dataclass
class Score:
    fields: Fields
    by_row: Floats
    flag: str | None


def rows_of_entries(shape: tuple[int, ...], rows: int) -> NDArray[np.intp]:
    """The row of each entry of `log_lik`. Stan writes the first index fastest."""
    stride = int(np.prod(shape[: shape.index(rows)])) if rows in shape else 1
    return np.arange(int(np.prod(shape))) // stride % rows


def _normalise(log_values: Floats) -> tuple[Floats, Floats]:
    """Each row's log of the mean of exp, and its exp scaled to sum to 1."""
    top = log_values.max(axis=1, keepdims=True)
    scaled = np.exp(log_values - top)
    total = scaled.sum(axis=1, keepdims=True)
    scaled /= total
    return (top + np.log(total / log_values.shape[1]))[:, 0], scaled


def _estimate(log_weights: Floats, log_lik: Floats) -> tuple[Floats, Floats]:
    """Each row's ELPD, and how much each draw moves their total, to first order."""
    scale, weights = _normalise(log_weights)
    weighted, shares = _normalise(log_weights + log_lik)
    return weighted - scale, (shares - weights).sum(axis=0) * log_lik.shape[1]


def _high_k_flag(high: NDArray[np.intp], limit: float) -> str | None:
    if len(high) == 0:
        return None
    worst = ", ".join(map(str, high[:5] + 1))
    return (
        f"Pareto k is above {limit:.2g} for {len(high)} of the rows (worst: {worst}), which moment matching did not "
        "repair, so LOO is unreliable. "
        'Use fit_and_evaluate with validation {"folds": 10}, or {"group": COLUMN} to leave out whole groups. '
        "Look at those rows too: they may need a likelihood with heavier tails, such as student_t or neg_binomial_2."
    )


def _require_finite(log_lik: Floats, label: Callable[[int], str]) -> None:
    faulty = np.flatnonzero(~np.isfinite(log_lik.sum(axis=1)))
    if len(faulty) == 0:
        return
    values = log_lik[faulty[0]]
    kind = "NaN" if np.isnan(values).any() else "infinite"
    others = f", and {len(faulty) - 1} more entries are not finite" if len(faulty) > 1 else ""
    draws = f"{np.count_nonzero(~np.isfinite(values))} of {len(values)} draws"
    raise NoLooError(f"{label(faulty[0])} is {kind} in {draws}{others}. Assign every entry a finite log density.")


def leave_one_out(
    log_lik: Floats,
    row_of_entry: NDArray[np.intp],
    relative_ess: float,
    label: Callable[[int], str] = str,
    repair: Repair | None = None,
) -> Score:
    """PSIS-LOO, leaving out all the entries of a row together. `label` names an entry."""
    n_draws = log_lik[0].size
    if n_draws < FEWEST_LOO_DRAWS:
        raise NoLooError(f"It takes at least {FEWEST_LOO_DRAWS} draws, and the run has {n_draws}.")
    joint = log_lik.reshape(len(log_lik), n_draws)
    _require_finite(joint, label)
    if not np.array_equal(row_of_entry, np.arange(len(joint))):
        entries, joint = joint, np.zeros((row_of_entry.max() + 1, n_draws))
        for row, entry in zip(row_of_entry, entries, strict=True):
            joint[row] += entry

    # All rows share the draws, so their Monte Carlo errors are summed draw by draw, in `influence`.
    elpds, ks, fitted, influence = [], [], 0.0, np.zeros(n_draws)
    for block in blocks(joint):
        smoothed = [smooth(-row, relative_ess) for row in block]
        elpd, moves = _estimate(np.array([log_weights for log_weights, _ in smoothed]), block)
        elpds.append(elpd)
        ks += [k for _, k in smoothed]
        fitted += _normalise(block)[0].sum()
        influence += moves

    by_row, pareto_k = np.concatenate(elpds), np.array(ks)
    limit = min(1 - 1 / np.log10(n_draws), 0.7)
    unreliable = np.flatnonzero(pareto_k > limit)
    for row in unreliable if len(unreliable) <= MOST_REPAIRED_ROWS else []:
        better = repair(int(row), joint[row], limit) if repair else None
        if better is None:
            break
        (by_row[row],), moves = _estimate(better.log_weights[None], better.log_lik[None])
        # Half of the draws were moved and half were not, by design, so the gap between the halves is not chance.
        moves = np.concatenate([half - half.mean() for half in np.split(moves, [n_draws // 2])])
        influence += moves - _estimate(smooth(-joint[row], relative_ess)[0][None], joint[row][None])[1]
        pareto_k[row] = better.k

    high = np.argsort(-pareto_k)[: np.count_nonzero(pareto_k > limit)]
    totals = {
        "elpd": by_row.sum(),
        "se": np.sqrt(len(by_row) * by_row.var(ddof=1)) if len(by_row) > 1 else 0.0,
        "p_loo": fitted - by_row.sum(),
        "mcse": monte_carlo_error(influence.reshape(log_lik.shape[1:])),
    }
    if not np.isfinite(list(totals.values())).all():
        raise NoLooError("The entries of log_lik are too large to be added up.")
    fields: Fields = {key: round(float(value), 3) for key, value in totals.items()}
    fields |= {"n": len(by_row), "n_high_k": len(high), "max_k": statistic(pareto_k.max(), 3)}
    fields["n_moment_matched"] = len(unreliable) - len(high)
    return Score(fields, by_row, _high_k_flag(high, limit))
