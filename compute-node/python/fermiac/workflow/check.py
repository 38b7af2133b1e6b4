"""Compares a run's replicated data with the data that it was given."""

import json
import math
from collections.abc import Sequence

import numpy as np

from fermiac.statistics.answers import Answer, Fields, RefusalError, digits_to_resolve, statistic
from fermiac.statistics.draws import ChainFiles, Floats, Lines
from fermiac.statistics.summary import unknown_variable
from fermiac.workflow.features import Calibration, Feature, statistics
from fermiac.workflow.figure import draw
from fermiac.workflow.misfits import calibration_misfits, statistic_misfits

MOST_DRAWS = 1000
FEWEST_DRAWS = 100


def _observed(
    data: dict[str, object], names: list[str], variable: str, shape: tuple[int, ...], hint: str
) -> tuple[str, Floats] | None:
    """The first of `names` that the data has, in the order of Stan's columns."""
    name = next((name for name in names if name in data), None)
    if name is None:
        return None
    values = np.array(data[name], dtype=float)
    if values.shape != shape:
        message = f"{variable} has size {list(shape)}, but the observed {name} has size {list(values.shape)}."
        raise RefusalError("shape_mismatch", message, hint)
    if not np.isfinite(values).all():
        raise RefusalError("invalid_data", f"The observed {name} has values that are not finite.", "Leave them out.")
    return name, values.ravel(order="F")


def _describe(feature: Feature) -> Fields:
    low, middle, high = feature.quantiles()
    named = {"observed": feature.observed, "replicated": middle, "replicated_q5": low, "replicated_q95": high}
    fields: Fields = {
        key: statistic(value, digits_to_resolve(value, high - low)) for key, value in named.items() if value is not None
    }
    return fields if feature.observed is None else {**fields, "p_value": round(feature.p_value(), 3)}


def check_predictions(
    files: Sequence[Lines], variable: str, observed_names: list[str], n_draws: int, hint: str
) -> Answer:
    """The first file is Stan's JSON data, and the rest are chains. `hint` shows how to generate the variable."""
    data = json.loads(b"".join(files[0]))
    chains = ChainFiles(files[1:])
    shape = chains.shape(variable) if variable in chains.outputs() else None
    if shape is None:
        raise unknown_variable(variable, chains.outputs(), hint)
    name, observed = _observed(data, observed_names, variable, shape, hint) or (None, None)

    values = chains.read(chains.variables[variable], every=math.ceil(n_draws / MOST_DRAWS)).values
    replicated = values.reshape(len(values), -1)
    finite = np.isfinite(replicated).all(axis=0)
    if finite.sum() < FEWEST_DRAWS:
        message = f"{variable} has {finite.sum()} usable draws, and a check needs {FEWEST_DRAWS}."
        advice = "Sample with more draws." if finite.all() else f"Assign every cell of {variable}, and see the log."
        raise RefusalError("too_few_draws", message, advice)
    misfits = []
    if not finite.all():
        replicated = replicated[:, finite]
        share = f"{np.mean(~finite):.1%}"
        misfits.append(f"{share} of the draws of {variable} are not finite and were left out. Tighten the priors.")

    features = statistics(replicated, observed)
    misfits += statistic_misfits(features)
    fields: Fields = {"variable": variable, "observed": name, "n_values": len(replicated), "n_draws": int(finite.sum())}
    fields["statistics"] = {key: _describe(feature) for key, feature in features.items()}
    calibration = None if observed is None else Calibration(replicated, observed)
    if calibration:
        misfits += calibration_misfits(calibration)
        fields["coverage"] = {f"{level}%": _describe(feature) for level, feature in calibration.coverage.items()}
        fields["pit"] = {
            "share_by_tenth": [round(each.observed or 0, 3) for each in calibration.bins],
            "p_value": round(calibration.unevenness.p_value(), 3),
        }
    return Answer({**fields, "misfits": misfits}, {"plot": draw(variable, replicated, observed, features, calibration)})
