"""Rows whose true value lies beyond the one that was recorded.

`sides` is 1 where it lies above, -1 where it lies below, and 0 where the record is exact.
"""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from fermiac.statistics.answers import Fields, statistic
from fermiac.statistics.draws import Floats
from fermiac.workflow.features import Feature

PLOTTED_TIMES = 100
REPORTED_TIMES = 8


def replicates_are_censored(data_sets: Floats, sides: Floats) -> bool:
    """Whether the program cut its replicates off at the same limits, so that they can be compared as they are."""
    censored = data_sets[sides != 0]
    beyond = (censored[:, 1:] - censored[:, :1]) * sides[sides != 0, None]
    return bool(beyond.max() == 0)


def impute_censored(data_sets: Floats, sides: Floats) -> None:
    """Replaces each censored observation with one of its replicates beyond the limit, if it has any.

    Under the model that is a draw of the unseen value, however the limits came about.
    """
    random = np.random.default_rng(0)
    for row in np.flatnonzero(sides):
        beyond = data_sets[row][(data_sets[row] - data_sets[row, 0]) * sides[row] > 0]
        if len(beyond) > 0:
            data_sets[row, 0] = random.choice(beyond)


@dataclass
class Survival:
    """The share of values above each time: Kaplan and Meier's estimate for the data, and a count for replicates."""

    times: Floats
    data_sets: Floats

    def describe(self) -> list[Fields]:
        chosen = np.unique(np.linspace(0, len(self.times) - 1, REPORTED_TIMES + 1)[1:].round().astype(int))
        features = [Feature.of(self.data_sets[at]).describe() for at in chosen]
        # The estimate is noisier than the count, so the share of replicates above it is no p-value.
        return [
            {"time": statistic(self.times[at]), **{key: value for key, value in each.items() if key != "p_value"}}
            for at, each in zip(chosen, features, strict=True)
        ]


def kaplan_meier(data_sets: Floats, sides: Floats) -> Survival:
    observed = data_sets[:, 0]
    times = np.unique(np.quantile(observed, np.linspace(0, 1, PLOTTED_TIMES), method="lower"))
    side = 1 if np.sum(sides > 0) >= np.sum(sides < 0) else -1
    estimate = stats.ecdf(stats.CensoredData.right_censored(side * observed, sides == side))
    # For limits from below the axis is reversed, and "above t" becomes "before -t".
    above = estimate.sf.evaluate(times) if side > 0 else estimate.cdf.evaluate(np.nextafter(-times, -np.inf))
    counts = [np.searchsorted(np.sort(each), times, side="right") for each in data_sets.T[1:]]
    return Survival(times, np.column_stack([above, 1 - np.transpose(counts) / len(observed)]))
