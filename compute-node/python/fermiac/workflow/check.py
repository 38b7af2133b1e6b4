"""Compares a run's replicated data with the data that it was given."""

import math
from collections.abc import Sequence
from typing import NotRequired, TypedDict

import numpy as np

from fermiac.statistics.answers import Answer, Fields, RefusalError
from fermiac.statistics.draws import ChainFiles, Floats, Lines
from fermiac.statistics.summary import unknown_variable
from fermiac.workflow.comparison import Comparison, Rows
from fermiac.workflow.features import Feature, statistics
from fermiac.workflow.figure import draw_comparison, draw_replicates
from fermiac.workflow.groups import Column
from fermiac.workflow.misfits import misfits

MOST_DRAWS = 1000
FEWEST_DRAWS = 100


class Observed(TypedDict):
    """Describes a file of doubles: the values in Stan's order, their censored sides, and then each column's rows."""

    name: str
    shape: list[int]
    columns: list[Column]
    is_chosen: bool
    categories: NotRequired[list[tuple[float, str]]]


def _doubles(file: Lines) -> Floats:
    return np.frombuffer(b"".join(file), "<f8")


def _rows(observed: Observed, numbers: Floats, n_parameters: int) -> tuple[Floats, Rows]:
    size = math.prod(observed["shape"])
    values, sides, cells = np.split(numbers, [size, 2 * size])
    by_row = cells.reshape(len(observed["columns"]), (observed["shape"] or [1])[0])
    columns = [(column, np.resize(each, size)) for column, each in zip(observed["columns"], by_row, strict=True)]
    categories = dict(observed["categories"]) if "categories" in observed else None
    return values, Rows(columns, observed["is_chosen"], sides, categories, n_parameters)


def _check(variable: str, replicated: Floats, seen: tuple[Floats, Rows] | None) -> Answer:
    """`replicated` is indexed by value and draw."""
    finite = np.isfinite(replicated).all(axis=0)
    if finite.sum() < FEWEST_DRAWS:
        message = f"{variable} has {finite.sum()} usable draws, and a check needs {FEWEST_DRAWS}."
        advice = "Sample with more draws." if finite.all() else f"Assign every cell of {variable}, and see the log."
        raise RefusalError("too_few_draws", message, advice)
    found = []
    if not finite.all():
        replicated = replicated[:, finite]
        share = f"{np.mean(~finite):.1%}"
        found.append(f"{share} of the draws of {variable} are not finite and were left out. Tighten the priors.")

    details: Fields = {}
    if seen:
        comparison = Comparison(np.column_stack([seen[0], replicated]), seen[1])
        features, details, plot = comparison.features, comparison.describe(), draw_comparison(variable, comparison)
        found += misfits(comparison)
    else:
        features = {name: Feature(values, None) for name, values in statistics(replicated).items()}
        plot = draw_replicates(variable, replicated, features)
    fields: Fields = {"n_values": len(replicated), "n_draws": int(finite.sum()), "misfits": found}
    fields["statistics"] = {name: feature.describe() for name, feature in features.items()}
    return Answer(fields | details, {"plot": plot})


def check_fitted(
    files: Sequence[Lines], variable: str, n_draws: int, parameters: list[str], hint: str, observed: Observed | None
) -> Answer:
    """The first file is that of `observed`, and the rest are chains. `hint` shows how to generate the variable."""
    numbers = _doubles(files[0])
    chains = ChainFiles(files[1:])
    shape = chains.shape(variable) if variable in chains.outputs() else None
    if shape is None:
        raise unknown_variable(variable, chains.outputs(), hint)
    if observed and list(shape) != observed["shape"]:
        message = (
            f"{variable} has size {list(shape)}, but the observed {observed['name']} has size {observed['shape']}."
        )
        raise RefusalError("shape_mismatch", message, hint)
    n_parameters = sum(len(chains.variables.get(name, [])) for name in parameters)
    values = chains.read(chains.variables[variable], every=math.ceil(n_draws / MOST_DRAWS)).values
    return _check(
        variable, values.reshape(len(values), -1), _rows(observed, numbers, n_parameters) if observed else None
    )


def check_held_out(files: Sequence[Lines], variable: str, observed: Observed) -> Answer:
    """The first file is that of `observed`. The second holds doubles, by value and then by draw."""
    values, rows = _rows(observed, _doubles(files[0]), n_parameters=0)
    return _check(variable, _doubles(files[1]).reshape(len(values), -1), (values, rows))
