"""A sentence for each way in which the replicated data differ from the observed."""

from collections.abc import Iterator

from fermiac.statistics.answers import digits_to_resolve
from fermiac.workflow.features import Calibration, Feature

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
    "Most of the data lie closer to their predictions than the model expects: outliers may inflate its scale (try "
    "student_t), or it is flexible enough to follow each row."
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


def statistic_misfits(features: dict[str, Feature]) -> Iterator[str]:
    for name, feature in features.items():
        if direction := feature.misfit():
            yield f"The {TITLES[name]} is {_contrast(feature, name == 'share_zero')}. {ADVICE[name][direction > 0]}"
    sd = features["sd"]
    if sd.observed and not sd.misfit() and sd.quantiles()[-1] > ABSURD_SPREAD * sd.observed:
        yield f"The standard deviation is {_contrast(sd, is_share=False)}. The priors allow absurd data: tighten them."


def calibration_misfits(calibration: Calibration) -> Iterator[str]:
    missed = {level: feature for level, feature in calibration.coverage.items() if feature.misfit()}
    if missed:
        level = max(missed, key=lambda level: abs((missed[level].observed or 0) - level / 100))
        advice = TOO_NARROW if missed[level].misfit() < 0 else TIGHT_BULK
        yield f"The coverage of the {level}% intervals is {_contrast(missed[level], is_share=True)}. {advice}"
    if calibration.unevenness.misfit() > 0:
        shape = {
            1: "observations tend to lie above their predictions",
            -1: "observations tend to lie below their predictions",
            0: "the predictive distributions have the wrong shape",
        }[calibration.mean.misfit()]
        yield f"The PIT values are not uniform: {shape}. Try another likelihood, or look for a missing predictor."
