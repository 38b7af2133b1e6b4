"""Pareto-smoothed importance weights."""

import numpy as np

from fermiac.statistics.convergence import estimators
from fermiac.statistics.draws import Floats

# Importance ratios this close to one another have no tail to fit.
FLAT_LOG_RATIOS = 1e-6


def psislw_sign() -> float:
    """ArviZ does not say whether `psislw` takes log ratios or their negatives. Weights must rise with the ratios."""
    log_weights, _ = estimators.psislw(np.linspace(0, 1, 100))
    return float(np.sign(log_weights[50] - log_weights[0]))


PSISLW_SIGN = psislw_sign()


def smooth(log_ratios: Floats, relative_ess: float) -> tuple[Floats, float]:
    """Log weights, up to a constant, and the Pareto k of their tail."""
    if np.ptp(log_ratios) < FLAT_LOG_RATIOS:
        return log_ratios, 0.0
    try:
        log_weights, k = estimators.psislw(PSISLW_SIGN * log_ratios, r_eff=relative_ess)
    except ValueError:
        # The largest ratios are all equal, so the ratios are bounded and need no smoothing.
        return log_ratios, 0.0
    return log_weights, float(np.nan_to_num(k, nan=np.inf, posinf=np.inf))
