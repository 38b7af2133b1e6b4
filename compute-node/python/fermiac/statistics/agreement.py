"""Whether chains describe one posterior. Every array of draws is indexed by cell, chain and draw, with `lp__` first."""

import numpy as np
from numpy.typing import NDArray

from fermiac.statistics.convergence import convergence, normal_scores
from fermiac.statistics.draws import Floats

# A region with this much less log mass holds under a millionth of the posterior, even if the estimate is well off.
NEGLIGIBLE_LOG_MASS = 20
# A chain with this ESS in a cell has explored its own region.
SETTLED_ESS = 30
# Two attempts differ when their mean normal scores are this far apart, both in standard errors and outright.
DIFFERENT_ERRORS = 5
DIFFERENT_SCORES = 0.25


def is_negligible(chains: Floats, reference: Floats) -> NDArray[np.bool_]:
    """For each chain, whether it sits where the posterior has next to no mass, beside `reference` (cell by draw).

    Mass is density times volume. A chain gets credit for each cell in which it is wider, and loses none where it is
    narrower, so a doubtful case counts as having mass.
    """
    with np.errstate(all="ignore"):
        widths = np.log(chains[1:].std(axis=2) / reference[1:].std(axis=1, keepdims=True))
    credit = np.nan_to_num(widths, nan=0, posinf=0).clip(min=0).sum(axis=0)
    return np.asarray(np.median(chains[0], axis=1) + credit < np.median(reference[0]) - NEGLIGIBLE_LOG_MASS)


def stranded_chains(values: Floats) -> NDArray[np.bool_]:
    """For each chain, whether its region has negligible mass beside that of the chain with the highest density."""
    return is_negligible(values, values[:, np.argmax(np.median(values[0], axis=1))])


def separating_cell(values: Floats) -> int | None:
    """A cell in which two chains have each settled, in ranges that do not overlap."""
    low, high = np.quantile(values, [0.05, 0.95], axis=2)
    gaps = (low.max(axis=1) - high.min(axis=1)) / np.maximum((high - low).mean(axis=1), np.finfo(float).tiny)
    cell = 1 + int(np.argmax(gaps[1:])) if len(gaps) > 1 else 0
    if not gaps[cell] > 0:
        return None
    apart = values[cell, [np.argmax(low[cell]), np.argmin(high[cell])]]
    return cell if (convergence(apart[:, None]).ess_bulk >= SETTLED_ESS).all() else None


def contradicted_cell(final: Floats, earlier: Floats) -> int | None:
    """A cell in which earlier chains found mass that the final ones lack."""
    with_mass = earlier[:, ~is_negligible(earlier, final.reshape(len(final), -1))]
    if with_mass.shape[1] == 0:
        return None
    medians = np.median(with_mass, axis=2)
    low, high = final.min(axis=(1, 2))[:, None], final.max(axis=(1, 2))[:, None]
    beyond = (np.maximum(low - medians, medians - high) / (high - low)).max(axis=1)
    if beyond.max() > 0:
        return int(np.argmax(beyond[1:])) + 1 if beyond[1:].max(initial=0) > 0 else 0

    scores = normal_scores(np.concatenate([final, with_mass], axis=1))
    sides = np.split(scores, [final.shape[1]], axis=1)
    shift = np.abs(sides[0].mean(axis=(1, 2)) - sides[1].mean(axis=(1, 2)))
    error = np.sqrt(sum(1 / convergence(side).ess_bulk for side in sides))
    excess = np.nan_to_num(np.minimum(shift / error / DIFFERENT_ERRORS, shift / DIFFERENT_SCORES))
    return int(np.argmax(excess)) if excess.max() > 1 else None
