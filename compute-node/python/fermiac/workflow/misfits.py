"""A sentence for each way in which the replicated data differ from the observed."""

from collections.abc import Iterator

import numpy as np

from fermiac.errors import shorten
from fermiac.statistics.answers import digits_to_resolve
from fermiac.workflow.comparison import PREDICTION, Comparison
from fermiac.workflow.features import Feature, coverage_from_fitting
from fermiac.workflow.patterns import Pattern
from fermiac.workflow.tables import Table

TITLES = {
    "mean": "mean",
    "sd": "standard deviation",
    "min": "minimum",
    "max": "maximum",
    "share_zero": "share of zeros",
}

OFF_CENTRE = "Check the intercept and its prior."
HEAVIER = "Try heavier tails or skew, such as student_t, lognormal or neg_binomial_2."
LIGHTER = "The model predicts values that do not occur: try a bounded or skewed likelihood, or tighter priors."
TOO_NARROW = "The predictions are too narrow: allow more dispersion, as neg_binomial_2 or student_t do."
TOO_WIDE = "The predictions are too wide: check the priors, above all on scales."
TIGHT_BULK = (
    "Most of the data lie closer to their predictions than the model expects: outliers may inflate its scale, so try "
    "student_t."
)
# Replicates this much more spread out than the data are absurd, even though they cover it.
ABSURD_SPREAD = 100

# For an observed value that is too low for the model, then for one that is too high.
ADVICE = {
    "mean": (OFF_CENTRE, OFF_CENTRE),
    "sd": (TOO_WIDE, TOO_NARROW),
    "min": (HEAVIER, LIGHTER),
    "max": (LIGHTER, HEAVIER),
    "share_zero": ("Try a hurdle or a zero-truncated likelihood.", "Try a zero-inflated or hurdle likelihood."),
}


def _contrast(feature: Feature, is_share: bool) -> str:
    low, middle, high = feature.quantiles()
    values = [feature.observed or 0, middle, low, high]
    digits = [min(8, digits_to_resolve(value, high - low)) for value in values]
    shown = [format(value, ".1%" if is_share else f".{count}g") for value, count in zip(values, digits, strict=True)]
    return "{} in the data but {} in the replicates (90% interval {} to {})".format(*shown)


def _statistic_misfits(features: dict[str, Feature]) -> Iterator[str]:
    for name, feature in features.items():
        if direction := feature.misfit():
            yield f"The {TITLES[name]} is {_contrast(feature, name == 'share_zero')}. {ADVICE[name][direction > 0]}"
    sd = features["sd"]
    if sd.observed and not sd.misfit() and sd.quantiles()[-1] > ABSURD_SPREAD * sd.observed:
        yield f"The standard deviation is {_contrast(sd, is_share=False)}. The priors allow absurd data: tighten them."


def _rank_misfits(comparison: Comparison) -> Iterator[str]:
    ranks = comparison.ranks

    def is_missed(level: int, feature: Feature) -> bool:
        corrected = (feature.observed or 0) - coverage_from_fitting(level, comparison.leverage)
        return feature.misfit() < 0 or Feature(feature.replicated, corrected).misfit() > 0

    missed = {level: feature for level, feature in ranks.coverage.items() if is_missed(level, feature)}
    # Predictions that are off to one side miss too, however wide they are.
    if missed and not (ranks.mean.misfit() and has_uneven_ranks(comparison)):
        level = max(missed, key=lambda level: abs((missed[level].observed or 0) - level / 100))
        advice = TOO_NARROW if missed[level].misfit() < 0 else TIGHT_BULK
        yield f"The coverage of the {level}% intervals is {_contrast(missed[level], is_share=True)}. {advice}"
    if has_uneven_ranks(comparison):
        shape = {
            1: "observations tend to lie above their predictions",
            -1: "observations tend to lie below their predictions",
            0: "the predictive distributions have the wrong shape",
        }[ranks.mean.misfit()]
        yield f"The PIT values are not uniform: {shape}. Try another likelihood, or look for a missing predictor."


def has_uneven_ranks(comparison: Comparison) -> bool:
    """Whether the PIT is not uniform. A flexible model pulls its own rows to the middle ranks, which does not count."""
    ranks = comparison.ranks
    is_due_to_fitting = comparison.is_flexible and ranks.coverage[80].p_value() < 0.5 and not ranks.mean.misfit()
    return ranks.unevenness.misfit() > 0 and not is_due_to_fitting


def _pattern_advice(pattern: Pattern, column: str) -> str:
    if pattern.score == "spread":
        return f"Let the scale depend on {column}, or try a likelihood whose spread grows with its mean."
    if column == PREDICTION:
        return "Try another link function, a curve in a predictor or an interaction."
    if pattern.groups.positions is None or len(pattern.groups.names) == 2:
        return f"Give each level of {column} an effect. If it has one, check that its prior allows this much."
    if pattern.shape == "trend":
        return f"Add {column} to the model. If it is there, check that its prior allows this slope."
    return f"Let the effect of {column} bend, with a spline, a square or a log."


def _pattern_misfit(pattern: Pattern, table: Table) -> str:
    column = shorten(table.column, 100)
    if pattern.shape == "runs":
        return f"Rows that are neighbours in {column} err alike. Add a trend, a season or an autoregressive term."
    row = table.rows[int(np.argmax(np.abs(pattern.deviations)))]
    if pattern.score == "spread" and row.rmse:
        fault, detail = "spread", f"the root mean square error is {_contrast(row.rmse, is_share=False)}"
    else:
        fault, detail = table.quantity, f"it is {_contrast(row.mean, is_share=table.quantity != 'mean')}"
    where = f"Where {column} is {row.name}, {detail}"
    return f"The model misses how the {fault} changes with {column}. {where}. {_pattern_advice(pattern, column)}"


def misfits(comparison: Comparison) -> Iterator[str]:
    yield from (_pattern_misfit(pattern, table) for pattern, table in comparison.misfits)
    if not comparison.shares:
        yield from _statistic_misfits(comparison.features)
        yield from _rank_misfits(comparison)
    # Of two categories, only the second is reported: its share implies the other.
    for name, share in list(comparison.shares.items())[len(comparison.shares) == 2 :]:
        if share.misfit():
            yield f"The share of {name} is {_contrast(share, is_share=True)}. Check the intercepts and their priors."
