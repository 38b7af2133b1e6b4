"""Moves the draws towards the posterior without one row, where importance weights alone cannot reach it.

The method is that of Paananen, Piironen, Bürkner and Vehtari, "Implicitly adaptive importance sampling" (2021).
ArviZ has it only for labelled arrays, whose import would double the size of every worker.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from fermiac.statistics.draws import Floats
from fermiac.statistics.importance import smooth

MOST_STEPS = 30
K_OF_INFINITE_MEAN = 1
K_OF_FINITE_VARIANCE = 0.5
DRAWS_PER_DIMENSION_FOR_COVARIANCE = 10


@dataclass
class Sample:
    """Points on the sampler's scale, with the log density and one row's log likelihood at each."""

    points: Floats
    log_density: Floats
    log_lik: Floats


@dataclass
class Weighted:
    log_weights: Floats
    log_lik: Floats
    k: float


type Evaluate = Callable[[Floats], Sample]


def _linear_maps(points: Floats, weights: Floats) -> Iterator[Floats]:
    """Maps of the centred points that give them the weighted mean alone, then the variances, then the covariance."""
    n_draws, dimensions = points.shape
    yield np.eye(dimensions)
    plain = np.atleast_2d(np.cov(points, rowvar=False, bias=True))
    weighted = np.atleast_2d(np.cov(points, rowvar=False, bias=True, aweights=weights))
    if (np.diag(plain) > 0).all() and (np.diag(weighted) > 0).all():
        yield np.diag(np.sqrt(np.diag(weighted) / np.diag(plain)))
    if n_draws >= DRAWS_PER_DIMENSION_FOR_COVARIANCE * dimensions:
        with suppress(np.linalg.LinAlgError):
            yield np.linalg.solve(np.linalg.cholesky(plain).T, np.linalg.cholesky(weighted).T)


def _weigh(log_density: Floats, log_lik: Floats, log_proposal: Floats, relative_ess: float) -> Weighted:
    """Smoothed importance weights. A point that the model rejects has no weight."""
    log_ratios = log_density - log_lik - log_proposal
    is_valid = np.isfinite(log_ratios)
    if is_valid.mean() < 1 / 2:
        return Weighted(log_ratios, log_lik, np.inf)
    log_weights, k = smooth(np.where(is_valid, log_ratios, -np.inf), relative_ess)
    return Weighted(log_weights, np.where(is_valid, log_lik, 0), k)


def match_moments(draws: Sample, evaluate: Evaluate, limit: float, relative_ess: float) -> Weighted | None:
    """Weights whose Pareto k is at most `limit`, if moving the draws can give such."""
    moved, total_map = draws, np.eye(draws.points.shape[1])
    best = _weigh(draws.log_density, draws.log_lik, draws.log_density, relative_ess)
    # Draws that start far off can dip under the limit by chance while they are still far off, so they must go lower.
    aim = min(limit, K_OF_FINITE_VARIANCE) if best.k > K_OF_INFINITE_MEAN else limit
    for _ in range(MOST_STEPS):
        if best.k <= aim:
            break
        weights = softmax(best.log_weights)
        for linear in _linear_maps(moved.points, weights):
            trial = evaluate((moved.points - moved.points.mean(axis=0)) @ linear + weights @ moved.points)
            weighted = _weigh(trial.log_density, trial.log_lik, draws.log_density, relative_ess)
            if weighted.k < best.k:
                moved, best, total_map = trial, weighted, total_map @ linear
                break
        else:
            break
    if best.k > limit:
        return None

    # The estimate is a ratio, whose numerator suits the draws as they were. So only half of them are moved, and all
    # are weighed against the mixture of the two.
    half = len(draws.points) // 2
    unmoved = draws.points[half:] - moved.points.mean(axis=0)
    sources = evaluate(np.linalg.solve(total_map.T, unmoved.T).T + draws.points.mean(axis=0))
    log_density = np.concatenate([moved.log_density[:half], draws.log_density[half:]])
    log_lik = np.concatenate([moved.log_lik[:half], draws.log_lik[half:]])
    at_sources = np.concatenate([draws.log_density[:half], np.nan_to_num(sources.log_density, nan=-np.inf)])
    log_proposal = np.logaddexp(log_density, at_sources - np.linalg.slogdet(total_map).logabsdet)
    mixed = _weigh(log_density, log_lik, log_proposal, relative_ess)
    return mixed if mixed.k <= limit else None
