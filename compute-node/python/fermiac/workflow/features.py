"""Features of the observed data, each beside its distribution over replicated data sets."""

from dataclasses import dataclass

import numpy as np

from fermiac.statistics.draws import Floats, blocks

# About ten features are checked, so a looser level would fault most good models for something.
MISFIT_LEVEL = 0.005
COVERAGE_LEVELS = (50, 80, 95)
PIT_BINS = 10


@dataclass
class Feature:
    replicated: Floats
    observed: float | None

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
        return int(too_high) - int(np.mean(self.replicated <= self.observed) <= MISFIT_LEVEL)


def _statistics(data_sets: Floats) -> dict[str, Floats]:
    return {
        "mean": data_sets.mean(axis=0),
        "sd": data_sets.std(axis=0, ddof=min(1, len(data_sets) - 1)),
        "min": data_sets.min(axis=0),
        "max": data_sets.max(axis=0),
        "share_zero": np.mean(data_sets == 0, axis=0),
    }


def statistics(replicated: Floats, observed: Floats | None) -> dict[str, Feature]:
    """`replicated` is indexed by row and draw."""
    seen = {} if observed is None else {name: float(each[0]) for name, each in _statistics(observed[:, None]).items()}
    return {name: Feature(values, seen.get(name)) for name, values in _statistics(replicated).items()}


def _observed_first(values: Floats) -> Feature:
    return Feature(values[1:], float(values[0]))


class Calibration:
    """Where each observation falls among its replicates: its probability integral transform, or PIT.

    Every replicate is ranked in the same way, which gives each measure its reference distribution. That holds for
    discrete data and for prior runs too, where rows are far from independent.
    """

    def __init__(self, replicated: Floats, observed: Floats) -> None:
        random = np.random.default_rng(0)
        n_rows, n_sets = len(replicated), replicated.shape[1] + 1
        pits = (np.arange(n_sets) + 0.5) / n_sets
        histogram = np.zeros(n_sets * PIT_BINS)
        covered = np.zeros((len(COVERAGE_LEVELS), n_sets))
        total = np.zeros(n_sets)
        for block in blocks(np.column_stack([observed, replicated])):
            # Shuffling before the sort breaks ties at random.
            shuffle = random.permuted(np.broadcast_to(np.arange(n_sets), block.shape), axis=1)
            order = np.argsort(np.take_along_axis(block, shuffle, axis=1), axis=1)
            pit = np.empty(block.shape)
            np.put_along_axis(pit, np.take_along_axis(shuffle, order, axis=1), pits, axis=1)
            bins = (pit * PIT_BINS).astype(int) * n_sets + np.arange(n_sets)
            histogram += np.bincount(bins.ravel(), minlength=len(histogram))
            covered += [np.sum(np.abs(pit - 0.5) < level / 200, axis=0) for level in COVERAGE_LEVELS]
            total += pit.sum(axis=0)

        shares = histogram.reshape(PIT_BINS, n_sets) / n_rows
        self.bins = [_observed_first(each) for each in shares]
        self.coverage = {level: _observed_first(covered[at] / n_rows) for at, level in enumerate(COVERAGE_LEVELS)}
        self.mean = _observed_first(total / n_rows)
        self.unevenness = _observed_first(np.square(shares - 1 / PIT_BINS).sum(axis=0))
