"""Rank-normalised R-hat and bulk and tail ESS.

ArviZ gives the estimators. It ranks one cell at a time, which takes most of its time, so ranking is done here for many
cells at once.
"""

import hashlib
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from arviz_stats.base.array import array_stats
from numpy.typing import NDArray
from scipy.special import ndtri

from fermiac.statistics.draws import Floats, blocks

# ArviZ leaves these unannotated.
estimators: Any = array_stats

FEWEST_DRAWS = 8
# The diagonal of a correlation matrix is 1 only to within rounding.
ROUNDING = 1e-14


@dataclass
class Convergence:
    """One value for each cell; NaN where there are too few draws, or some are not finite."""

    r_hat: Floats
    ess_bulk: Floats
    ess_tail: Floats


def is_constant(values: Floats, axis: int | tuple[int, ...]) -> NDArray[np.bool_]:
    low, high = values.min(axis=axis), values.max(axis=axis)
    return np.asarray(np.isfinite(high - low) & (high - low <= ROUNDING * np.abs(high)))


def doubled_ranks(values: Floats) -> NDArray[np.intp]:
    """Twice each draw's rank (from 0) among its cell's draws. Ties share their mean rank."""
    flat = values.reshape(len(values), -1)
    order = np.argsort(flat, axis=1)
    order += np.arange(len(flat))[:, None] * flat.shape[1]
    ascending = flat.ravel()[order]
    differs = np.ones(flat.shape, dtype=bool)
    differs[:, 1:] = ascending[:, 1:] != ascending[:, :-1]
    starts = np.flatnonzero(differs)
    lengths = np.diff(starts, append=flat.size)
    ranks = np.empty(flat.size, dtype=np.intp)
    ranks[order.ravel()] = np.repeat(2 * (starts % flat.shape[1]) + lengths - 1, lengths)
    return ranks.reshape(values.shape)


@lru_cache(maxsize=4)
def _scores_by_doubled_rank(n_draws: int) -> Floats:
    ranks = np.arange(2 * n_draws - 1) / 2 + 1
    return np.asarray(ndtri((ranks - 3 / 8) / (n_draws + 1 / 4)))


def normal_scores(values: Floats) -> Floats:
    return _scores_by_doubled_rank(values[0].size)[doubled_ranks(values)]


def _split(values: Floats) -> Floats:
    half = values.shape[2] // 2
    return np.concatenate([values[:, :, :half], values[:, :, -half:]], axis=1)


def _measure(values: Floats) -> Floats:
    halves = _split(values)
    scores = normal_scores(halves)
    folded = normal_scores(np.abs(halves - np.median(halves, axis=(1, 2), keepdims=True)))
    r_hat = np.fmax(*(estimators.rhat(each, method="identity") for each in (scores, folded)))
    tails = np.quantile(values, [0.05, 0.95], axis=(1, 2), keepdims=True)
    ess_tail = np.minimum(*(estimators.ess((halves <= tail).astype(float), method="identity") for tail in tails))
    measures = np.vstack([r_hat, estimators.ess(scores, method="identity"), ess_tail])
    return np.where(np.isfinite(values).all(axis=(1, 2)), measures, np.nan)


def convergence(values: Floats) -> Convergence:
    """`values` is indexed by cell, chain and draw."""
    if values.shape[2] < FEWEST_DRAWS or len(values) == 0:
        return Convergence(*np.full((3, len(values)), np.nan))
    return Convergence(*np.hstack([_measure(block) for block in blocks(values)]))


_latest: dict[tuple[object, ...], Convergence] = {}


def remembered_convergence(values: Floats) -> Convergence:
    """`convergence`, with its last result cached: an attempt is judged when it ends, and again in its summary."""
    key = (values.shape, hashlib.sha256(np.ascontiguousarray(values).data).digest())
    if key not in _latest:
        _latest.clear()
        _latest[key] = convergence(values)
    return _latest[key]


def monte_carlo_error(series: Floats) -> float:
    """The Monte Carlo standard error of the mean of one quantity, which is indexed by chain and draw."""
    if series.shape[1] < FEWEST_DRAWS or np.ptp(series) == 0:
        return float(series.std() / np.sqrt(series.size))
    return float(estimators.mcse(series, method="mean"))
