"""PSIS-LOO from `log_lik`, indexed by entry, chain and draw."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fermiac.statistics.answers import Fields, statistic
from fermiac.statistics.convergence import estimators, monte_carlo_error
from fermiac.statistics.draws import Floats, blocks

FEWEST_LOO_DRAWS = 100
# Importance ratios this close to one another have no tail to fit.
FLAT_LOG_RATIOS = 1e-6


@dataclass
class Score:
    fields: Fields
    by_row: Floats
    flag: str | None


def rows_of_entries(shape: tuple[int, ...], rows: int) -> NDArray[np.intp]:
    """Stan writes the first index fastest."""
    stride = int(np.prod(shape[: shape.index(rows)])) if rows in shape else 1
    return np.arange(int(np.prod(shape))) // stride % rows


def _normalise(log_values: Floats) -> tuple[Floats, Floats]:
    """Each row's log of the mean of exp, and its exp scaled to sum to 1."""
    top = log_values.max(axis=1, keepdims=True)
    scaled = np.exp(log_values - top)
    total = scaled.sum(axis=1, keepdims=True)
    scaled /= total
    return (top + np.log(total / log_values.shape[1]))[:, 0], scaled


def _smoothed_log_weights(log_lik: Floats, relative_ess: float) -> tuple[Floats, float]:
    if np.ptp(log_lik) < FLAT_LOG_RATIOS:
        return -log_lik, 0.0
    try:
        log_weights, k = estimators.psislw(log_lik, r_eff=relative_ess)
    except ValueError:
        # The largest ratios are all equal, so the ratios are bounded and need no smoothing.
        return -log_lik, 0.0
    return log_weights, float(np.nan_to_num(k, nan=np.inf, posinf=np.inf))


def _high_k_flag(high: NDArray[np.intp], limit: float) -> str | None:
    if len(high) == 0:
        return None
    worst = ", ".join(map(str, high[:5] + 1))
    return (
        f"Pareto k is above {limit:.2g} for {len(high)} of the rows (worst: {worst}), so LOO is unreliable. "
        "Look at those rows, or try a likelihood with heavier tails, such as student_t or neg_binomial_2."
    )


def leave_one_out(log_lik: Floats, row_of_entry: NDArray[np.intp], relative_ess: float) -> Score | None:
    """PSIS-LOO, leaving out all the responses of a row together."""
    n_draws = log_lik[0].size
    if n_draws < FEWEST_LOO_DRAWS or not np.isfinite(log_lik.sum()):
        return None
    joint = log_lik.reshape(len(log_lik), n_draws)
    if not np.array_equal(row_of_entry, np.arange(len(joint))):
        entries, joint = joint, np.zeros((row_of_entry.max() + 1, n_draws))
        for row, entry in zip(row_of_entry, entries, strict=True):
            joint[row] += entry

    elpds, ks, fitted = [], [], 0.0
    # How much each draw moves the total, to first order. All rows share the draws, so their errors are summed first.
    influence = np.zeros(n_draws)
    for block in blocks(joint):
        smoothed = [_smoothed_log_weights(row, relative_ess) for row in block]
        log_weights = np.array([each for each, _ in smoothed])
        scale, weights = _normalise(log_weights)
        weighted, shares = _normalise(log_weights + block)
        elpds.append(weighted - scale)
        ks += [k for _, k in smoothed]
        fitted += _normalise(block)[0].sum()
        influence += (shares - weights).sum(axis=0) * n_draws

    by_row, pareto_k = np.concatenate(elpds), np.array(ks)
    limit = min(1 - 1 / np.log10(n_draws), 0.7)
    high = np.argsort(-pareto_k)[: np.count_nonzero(pareto_k > limit)]
    totals = {
        "elpd": by_row.sum(),
        "se": np.sqrt(len(by_row) * by_row.var(ddof=1)) if len(by_row) > 1 else 0.0,
        "p_loo": fitted - by_row.sum(),
        "mcse": monte_carlo_error(influence.reshape(log_lik.shape[1:])),
    }
    if not np.isfinite(list(totals.values())).all():
        return None
    fields: Fields = {key: round(float(value), 3) for key, value in totals.items()}
    fields |= {"n_high_k": len(high), "max_k": statistic(pareto_k.max(), 3)}
    return Score(fields, by_row, _high_k_flag(high, limit))
