"""Power-scaling: how far a posterior moves when its prior, or its likelihood, is raised to a power near 1.

Kallioinen, Paananen, Bürkner and Vehtari, "Detecting and diagnosing prior and likelihood sensitivity with
power-scaling", Statistics and Computing, 2024.
"""

from dataclasses import dataclass

import numpy as np

from fermiac.statistics.convergence import estimators
from fermiac.statistics.draws import Floats
from fermiac.statistics.importance import FLAT_LOG_RATIOS

THRESHOLD = 0.05
NEAR_POWERS = (0.99, 1.01)
SHOWN_POWERS = (0.8, 1, 1.25)


class Component:
    """The prior or the likelihood, from its log density at each chain and draw."""

    def __init__(self, log_density: Floats) -> None:
        self._log_density = log_density
        self._is_flat = np.ptp(log_density) < FLAT_LOG_RATIOS
        self._near = [self.weights(power) for power in NEAR_POWERS]

    def weights(self, power: float) -> Floats:
        log_weights = np.zeros(self._log_density.shape)
        if power != 1 and not self._is_flat:
            log_weights = estimators.power_scale_lw(self._log_density, alpha=power, axis=(0, 1))
        weights = np.exp(log_weights - log_weights.max())
        return np.asarray(weights / weights.sum())

    def sensitivity(self, draws: Floats) -> float:
        return 0 if self._is_flat else float(estimators.power_scale_sense(draws, *self._near, *NEAR_POWERS))


@dataclass
class Cell:
    name: str
    label: str | None
    draws: Floats
    prior: float
    likelihood: float

    @property
    def title(self) -> str:
        return f"{self.name} {self.label}" if self.label else self.name

    @property
    def diagnosis(self) -> str:
        if self.prior < THRESHOLD:
            return "none"
        return "prior-data conflict" if self.likelihood >= THRESHOLD else "strong prior / weak likelihood"


def influence(cells: Floats, log_densities: Floats) -> Floats:
    """To first order, how far scaling each density moves each cell's mean and variance: a cheap screening measure."""
    scores = (cells - cells.mean(axis=1, keepdims=True)) / cells.std(axis=1, keepdims=True)
    centred = (log_densities - log_densities.mean(axis=1, keepdims=True)).T / cells.shape[1]
    return np.asarray(np.hypot(scores @ centred, np.square(scores) @ centred / 2))
