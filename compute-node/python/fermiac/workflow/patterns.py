"""Looks for patterns in the residuals along many columns at once.

Every replicate is searched as the observed data is. A pattern's p-value is the share of replicates whose strongest
pattern, in any column, is as strong. So it allows for the number of looks (Westfall and Young's max-T).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from fermiac.statistics.draws import Floats
from fermiac.workflow.features import Scores
from fermiac.workflow.groups import Groups

type Shape = Literal["differences", "outlier", "trend", "curve", "runs"]

PATTERN_LEVEL = 0.005
# With too few replicates for so small a p-value, a pattern must beat them all and be this strong.
PLAIN_STRENGTH = 5


def _standardise(values: Floats) -> Floats:
    """Centres and scales the values across data sets, which are the last axis."""
    spread = values.std(axis=-1, keepdims=True)
    return np.asarray((values - values.mean(axis=-1, keepdims=True)) / np.where(spread > 1e-9, spread, np.inf))


@dataclass
class Pattern:
    groups: Groups
    # The residual that it is a pattern of: "mean", "spread" or the name of a category.
    score: str
    shape: Shape
    # For each data set, in standard deviations.
    strength: Floats
    # For each group, how far the observed residuals lie from those of the replicates.
    deviations: Floats
    p_value: float = 1

    @property
    def is_misfit(self) -> bool:
        beats_all = self.p_value * len(self.strength) < 1.5
        return self.p_value <= PATTERN_LEVEL or bool(beats_all and self.strength[0] > PLAIN_STRENGTH)


class Residuals:
    """Residuals of one kind. Each data set is standardised, so that a fault in all rows is not blamed on a column."""

    def __init__(self, name: str, scores: Scores) -> None:
        self.name = name
        self._scores = scores - scores.mean(axis=0, dtype=float).astype(np.float32)
        spread = np.sqrt(np.einsum("rs,rs->s", self._scores, self._scores) / len(scores))
        self._scores /= np.where(spread > 1e-6, spread, np.inf)

    def patterns(self, groups: Groups, *, ignores_trend: bool = False) -> Iterator[Pattern]:
        if len(groups.names) < 2:
            return
        weights = np.sqrt(groups.sizes)
        totals = groups.means(self._scores) * weights[:, None]
        contrasts: dict[Shape, Floats] = {}
        if groups.positions is not None and np.isfinite(groups.positions).sum() > 2:
            known = np.isfinite(groups.positions)
            place = np.where(known, groups.positions if ignores_trend else np.arange(len(known)), 0)
            powers = np.vander(_standardise(place), 3, increasing=True) * (weights * known)[:, None]
            _, contrasts["trend"], contrasts["curve"] = np.linalg.qr(powers)[0].T
        if ignores_trend:
            if (trend := contrasts.pop("trend", None)) is None:
                return
            totals -= np.outer(trend, trend @ totals)
        deviations = _standardise(totals)
        squares: dict[Shape, Floats] = {shape: np.square(each @ totals) for shape, each in contrasts.items()}
        squares["differences"] = np.square(deviations).sum(axis=0)
        if len(groups.names) > 4:
            squares["outlier"] = np.square(deviations).max(axis=0)
        for shape, values in squares.items():
            # The cube root of a sum of squares is close to normal, which puts all shapes on one scale.
            yield Pattern(groups, self.name, shape, _standardise(np.cbrt(values)), deviations[:, 0])

    def runs(self, groups: Groups) -> Pattern:
        """Whether neighbouring rows err alike."""
        correlation = np.einsum("rs,rs->s", self._scores[1:], self._scores[:-1]).astype(float)
        return Pattern(groups, self.name, "runs", _standardise(correlation), np.zeros(len(groups.names)))


def set_p_values_and_sort(patterns: list[Pattern]) -> list[Pattern]:
    """Sets each pattern's p-value, and returns the strongest first."""
    if patterns:
        by_chance = np.max([pattern.strength for pattern in patterns], axis=0)
        for pattern in patterns:
            pattern.p_value = float(np.mean(by_chance >= pattern.strength[0]))
    return sorted(patterns, key=lambda pattern: -pattern.strength[0])
