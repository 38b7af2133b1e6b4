"""Finds the cells of a run that are sensitive to its prior."""

import base64
from collections import Counter
from collections.abc import Sequence

import numpy as np

from fermiac.statistics.answers import Answer, Ask, Fields, RefusalError, digits_to_resolve, statistic
from fermiac.statistics.draws import ChainFiles, Floats, Lines
from fermiac.statistics.summary import columns_of
from fermiac.workflow.priors_figure import draw_sensitivity
from fermiac.workflow.sensitivity import SHOWN_POWERS, Cell, Component, influence

FEWEST_DRAWS = 100
MOST_READ = 5000
MOST_LISTED = 60
SMALL_VARIABLE_CELLS = 10
MOST_SCALED = 3


def _columns(chains: ChainFiles, names: list[str], is_asked: bool) -> list[int]:
    """The smallest variables first. One of size zero has no columns, which is an error only if it was asked for."""
    variables = sorted((columns_of(chains, name) for name in names if is_asked or name in chains.variables), key=len)
    return list(dict.fromkeys(column for columns in variables for column in columns))


def _log_densities(ask: Ask, shape: tuple[int, ...]) -> Floats:
    """Indexed by term, chain and draw. The likelihood comes first, and the prior's terms follow."""
    densities = np.frombuffer(base64.b64decode(ask({"kind": "densities"})), "<f8").reshape(-1, *shape)
    if not np.isfinite(densities).all():
        message = "The prior or the likelihood is not finite at some of the run's draws."
        raise RefusalError("sampling_failed", message, "See the run's diagnostics, and fit it again.")
    return densities


def _choose(names: list[str], strengths: Floats) -> list[int]:
    """Every cell of the small variables, and those cells of the rest that the prior moves most."""
    variables = [name.partition("[")[0] for name in names]
    sizes = Counter(variables)
    by_strength = np.argsort(-strengths, kind="stable").tolist()
    first = set(by_strength[: MOST_LISTED // 2])
    return sorted(by_strength, key=lambda at: at not in first and sizes[variables[at]] > SMALL_VARIABLE_CELLS)[
        :MOST_LISTED
    ]


def _scaled_means(cells: list[Cell], components: dict[str, Component]) -> list[dict[str, list[float]]]:
    weights = {part: [each.weights(power) for power in SHOWN_POWERS] for part, each in components.items()}
    return [{part: [float(np.sum(cell.draws * w)) for w in each] for part, each in weights.items()} for cell in cells]


def check_priors(
    files: Sequence[Lines], names: list[str], is_asked: bool, stored_prior: str | None, ask: Ask
) -> Answer:
    """`stored_prior` is a variable of the draws that holds the log prior."""
    chains = ChainFiles(files)
    wanted, stored = _columns(chains, names, is_asked), chains.variables.get(stored_prior or "", [])
    draws = chains.read([*wanted[:MOST_READ], *stored])
    shape = draws.values.shape[1:]
    if draws.values[0].size < FEWEST_DRAWS:
        message = f"The run has {draws.values[0].size} draws, and a check needs {FEWEST_DRAWS}."
        raise RefusalError("too_few_draws", message, "Sample with more draws.")
    likelihood, *terms = _log_densities(ask, shape)
    terms = [draws.take(stored).sum(axis=0)] if stored else terms or [np.zeros(shape)]
    prior = np.sum(terms, axis=0)
    components = {"prior": Component(prior), "likelihood": Component(likelihood)}

    values = draws.take(wanted[:MOST_READ]).reshape(-1, prior.size)
    moving = np.flatnonzero(np.isfinite(values).all(axis=1) & (np.ptp(values, axis=1) > 0))
    cell_names = [chains.label(wanted[at]) for at in moving]
    influences = influence(values[moving], np.reshape([prior, *terms], (-1, prior.size)))
    chosen = _choose(cell_names, influences[:, 0])
    labels = ask({"kind": "labels", "cells": [cell_names[at] for at in chosen]})
    cells, rows = [], list[Fields]()
    for at, label in zip(chosen, labels, strict=True):
        own = values[moving[at]].reshape(shape)
        cell = Cell(cell_names[at], label, own, *(each.sensitivity(own) for each in components.values()))
        cells.append(cell)
        numbers = {"prior": round(cell.prior, 3), "likelihood": round(cell.likelihood, 3), "diagnosis": cell.diagnosis}
        pull = np.mean((own - own.mean()) * (prior - prior.mean())) / own.std()
        rows.append({"name": cell.name, **numbers, "term": int(np.argmax(influences[at, 1:])), "pull": float(pull)})

    order = sorted(range(len(cells)), key=lambda at: -cells[at].prior)
    cells = [cells[at] for at in order]
    scaled = list(zip(cells, _scaled_means(cells[:MOST_SCALED], components), strict=False))
    means = {
        cell.name: {
            part: [statistic(m, digits_to_resolve(m, cell.draws.std())) for m in ms] for part, ms in parts.items()
        }
        for cell, parts in scaled
    }
    left = {chains.label(column) for column in wanted[MOST_READ:]} | (set(cell_names) - {cell.name for cell in cells})
    fields = {
        "cells": [rows[at] for at in order],
        "omitted": Counter(name.partition("[")[0] for name in sorted(left)),
        "scaled": {"powers": SHOWN_POWERS, "means": means},
    }
    return Answer(fields, {"plot": draw_sensitivity(cells, scaled)})
