"""Chooses the cells that fit in a reply, and summarises only those."""

import json
import re
from collections.abc import Collection, Sequence

import numpy as np

from fermiac.errors import suggest
from fermiac.statistics.answers import Fields, RefusalError, digits_to_resolve, statistic
from fermiac.statistics.draws import ChainFiles, Draws

# The bytes that a cell takes in a summary, without its name: five numbers of four digits.
TYPICAL_CELL_BYTES = 72
INTERVAL_BYTES = 30
SMALL_VARIABLE_CELLS = 10
PREVIEW_CELLS = 5


def unknown_variable(name: str, known: Sequence[str], hint: str = "") -> RefusalError:
    message = f"The run has no variable {name}. {suggest(name, known, '')}".strip()
    listed = f"The run has: {', '.join(known[:40]) or 'no variables'}."
    return RefusalError("unknown_variable", message, f"{listed} {hint}".strip())


def columns_of(files: ChainFiles, name: str) -> list[int]:
    """A variable, one cell of it, or a range such as `theta[10:20]` or `z[2,1:5]`."""
    variable, _, indices = name.replace(" ", "").partition("[")
    if variable not in files.variables:
        raise unknown_variable(variable, files.outputs())
    columns = files.variables[variable]
    if not indices:
        return columns
    shape = files.shape(variable) or ()
    ranges = [re.fullmatch(r"(\d{1,9})(?::(\d{1,9}))?", part) for part in indices.removesuffix("]").split(",")]
    bounds = [(int(found[1]), int(found[2] or found[1])) for found in ranges if found]
    if len(bounds) == len(ranges) == len(shape) and all(
        1 <= low <= high <= size for (low, high), size in zip(bounds, shape, strict=True)
    ):
        grid = np.reshape(columns, shape, order="F")[tuple(slice(low - 1, high) for low, high in bounds)]
        return [int(column) for column in grid.ravel(order="F")]
    raise RefusalError(
        "unknown_variable",
        f"{name} is not a part of {variable}, whose size is {list(shape)}.",
        f"Ask for {variable}, for a cell such as {files.label(columns[0])}, or for a range of indices such as 1:10.",
    )


class SummaryPlan:
    """Which cells a summary shows. If some variables are `favoured`, others that do not fit show only a few cells."""

    def __init__(
        self,
        files: ChainFiles,
        names: Sequence[str],
        room: int,
        favoured: Collection[str] | None,
        prob: float | None = None,
    ) -> None:
        self._files = files
        self._room = room
        interval = {"lower": (1 - prob) / 2, "upper": (1 + prob) / 2} if prob else {}
        self._quantiles = {"q5": 0.05, "q50": 0.5, "q95": 0.95, **interval}
        self._asked = {name: columns_of(files, name) for name in names}
        self._kept: dict[str, list[int]] = {}
        lesser = {
            name
            for name, columns in self._asked.items()
            if favoured is not None and name not in favoured and len(columns) > SMALL_VARIABLE_CELLS
        }
        for tier in ([name for name in self._asked if name not in lesser], [n for n in self._asked if n in lesser]):
            tier.sort(key=lambda name: len(self._asked[name]))
            for position, name in enumerate(tier):
                columns = self._asked[name]
                cost = TYPICAL_CELL_BYTES + (INTERVAL_BYTES if prob else 0) + len(files.header[columns[-1]])
                share = max(room // (len(tier) - position), min(room, cost)) // cost
                count = (
                    len(columns) if len(columns) <= share else min(share, PREVIEW_CELLS if name in lesser else share)
                )
                self._kept[name] = columns[:count]
                room -= count * cost

    @property
    def columns(self) -> list[int]:
        return [column for columns in self._kept.values() for column in columns]

    def summarise(self, draws: Draws) -> Fields:
        values = draws.take(self.columns).reshape(len(self.columns), draws.values[0].size)
        quantiles = np.quantile(values, list(self._quantiles.values()), 1)
        table = np.vstack([values.mean(axis=1), values.std(axis=1, ddof=1), quantiles])
        cells: dict[int, Fields] = {}
        room = self._room
        # The plan went by a typical size; the last cells go if their numbers turn out longer.
        for column, (mean, sd, *ends) in zip(self.columns, table.T.tolist(), strict=True):
            located = {"mean": mean, **dict(zip(self._quantiles, ends, strict=True))}
            shown = {key: statistic(value, digits_to_resolve(value, sd)) for key, value in located.items()}
            cell: Fields = {"mean": shown["mean"], "sd": statistic(sd), **shown}
            room -= len(json.dumps(cell, separators=(",", ":"))) + len(self._files.label(column)) + 4
            if room < 0:
                break
            cells[column] = cell
        ordered = (column for name in self._asked for column in self._kept[name] if column in cells)
        summary: Fields = {"param_summary": {self._files.label(column): cells[column] for column in ordered}}
        left = {name: sum(column not in cells for column in columns) for name, columns in self._asked.items()}
        omitted = {name: count for name, count in left.items() if count}
        return {**summary, "param_summary_omitted": omitted} if omitted else summary
