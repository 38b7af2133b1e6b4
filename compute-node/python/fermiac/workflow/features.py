"""Features of the observed data, each beside its distribution over replicated data sets.

A table of `data_sets` is indexed by row and data set. The observed one comes first, and its replicates follow.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from fermiac.statistics.answers import Fields, digits_to_resolve, statistic
from fermiac.statistics.draws import Floats

type Scores = NDArray[np.float32]

# About ten features are checked on both sides, so a looser level would fault many good models for something.
MISFIT_LEVEL = 0.001
COVERAGE_LEVELS = (50, 80, 95)
PIT_BINS = 10
CELLS_IN_A_BLOCK = 100_000


@dataclass
class Feature:
    replicated: Floats
    observed: float | None

    @staticmethod
    def of(values: Floats) -> "Feature":
        """From one value for each data set."""
        return Feature(values[1:], float(values[0]))

    def quantiles(self) -> Floats:
        return np.quantile(self.replicated, [0.05, 0.5, 0.95], method="nearest")

    def p_value(self) -> float:
        """The share of replicates above the observed value, with ties counted as half."""
        return float(np.mean(np.sign(np.nan_to_num(self.replicated, nan=np.inf) - (self.observed or 0)) + 1) / 2)

    def misfit(self) -> int:
        """1 if the observed value is too high for the model, -1 if too low, else 0."""
        if self.observed is None:
            return 0
        too_high = np.mean(self.replicated >= self.observed) <= MISFIT_LEVEL
        side = int(too_high) - int(np.mean(self.replicated <= self.observed) <= MISFIT_LEVEL)
        if side == 0 or len(self.replicated) * MISFIT_LEVEL >= 1:
            return side
        # Too few replicates reach so far into the tail, so it is extended as a normal one would be.
        _, middle, edge = self.quantiles()[::side]
        return side * int(abs(self.observed - middle) > abs(edge - middle) * ndtri(MISFIT_LEVEL) / ndtri(0.05))

    def describe(self) -> Fields:
        low, middle, high = self.quantiles()
        named = {"observed": self.observed, "replicated": middle, "replicated_q5": low, "replicated_q95": high}
        fields: Fields = {
            key: statistic(value, digits_to_resolve(value, high - low))
            for key, value in named.items()
            if value is not None
        }
        return fields if self.observed is None else {**fields, "p_value": round(self.p_value(), 3)}


def statistics(data_sets: Floats) -> dict[str, Floats]:
    return {
        "mean": data_sets.mean(axis=0),
        "sd": data_sets.std(axis=0, ddof=min(1, len(data_sets) - 1)),
        "min": data_sets.min(axis=0),
        "max": data_sets.max(axis=0),
        "share_zero": np.mean(data_sets == 0, axis=0),
    }


def _rank_rows(block: Floats, random: np.random.Generator) -> tuple[Scores, Scores]:
    """Each value's place in its row, between 0 and 1: with ties averaged, and with ties broken at random."""
    n_sets = block.shape[1]
    order = np.argsort(block, axis=1)
    places = np.arange(n_sets, dtype=np.float32)
    is_tied = np.diff(np.take_along_axis(block, order, axis=1), axis=1) == 0

    def unsorted(values: Scores | Floats) -> Scores:
        result = np.empty(block.shape, np.float32)
        np.put_along_axis(result, order, values / n_sets, axis=1)
        return result

    if not is_tied.any():
        ranks = unsorted(places + 0.5)
        return ranks, ranks
    first = np.maximum.accumulate(np.where(np.pad(is_tied, ((0, 0), (1, 0))), 0, places), axis=1)
    ends = np.where(np.pad(is_tied, ((0, 0), (0, 1))), n_sets, places + 1)
    count = np.minimum.accumulate(ends[:, ::-1], axis=1)[:, ::-1] - first
    return unsorted(first + count / 2), unsorted(first + count * random.random(block.shape, np.float32))


class Ranks:
    """Where each observation falls among its replicates: its probability integral transform, or PIT.

    Every replicate is ranked in the same way, which gives each measure its reference distribution. That holds for
    discrete data and for prior runs too, where rows are far from independent.
    """

    def __init__(self, data_sets: Floats) -> None:
        random = np.random.default_rng(0)
        n_rows, n_sets = data_sets.shape
        histogram = np.zeros(n_sets * PIT_BINS)
        covered = np.zeros((len(COVERAGE_LEVELS), n_sets))
        # The rank, with ties averaged, minus a half: a residual that no outlier can dominate.
        self.centred = np.empty(data_sets.shape, np.float32)
        step = max(1, CELLS_IN_A_BLOCK // n_sets)
        for start in range(0, n_rows, step):
            averaged, pit = _rank_rows(data_sets[start : start + step], random)
            self.centred[start : start + step] = averaged - 0.5
            bins = np.minimum((pit * PIT_BINS).astype(int), PIT_BINS - 1) * n_sets + np.arange(n_sets)
            histogram += np.bincount(bins.ravel(), minlength=len(histogram))
            distance = np.abs(pit - 0.5)
            covered += [np.sum(distance < level / 200, axis=0) for level in COVERAGE_LEVELS]

        shares = histogram.reshape(PIT_BINS, n_sets) / n_rows
        self.bins = [Feature.of(each) for each in shares]
        self.coverage = {level: Feature.of(covered[at] / n_rows) for at, level in enumerate(COVERAGE_LEVELS)}
        self.mean = Feature.of(self.centred.mean(axis=0, dtype=float))
        self.unevenness = Feature.of(np.square(shares - 1 / PIT_BINS).sum(axis=0))


def coverage_from_fitting(level: int, leverage: float) -> float:
    """How much more than `level` a true model covers of the rows that it was fitted to.

    `leverage` is the number of parameters for each row. It shrinks residuals and widens predictions.
    """
    if leverage >= 1:
        return 1 - level / 100
    return float(2 * ndtr(ndtri(0.5 + level / 200) * np.sqrt((1 + leverage) / (1 - leverage))) - 1 - level / 100)
