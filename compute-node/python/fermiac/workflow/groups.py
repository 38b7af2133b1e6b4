"""Splits rows by the levels, or into the ranges, of a column."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NotRequired, TypedDict

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from fermiac.errors import shorten
from fermiac.statistics.draws import Floats

MOST_VALUES_AS_LEVELS = 12
MOST_RANGES = 10
ROWS_IN_A_RANGE = 15
# Whole numbers that repeat this often may be the ids of groups.
ROWS_FOR_AN_ID = 3
LONGEST_NAME = 40
MISSING = "(missing)"


class Column(TypedDict):
    name: str
    # If present, the column's values are indices into these.
    levels: NotRequired[list[str]]
    is_date: NotRequired[bool]


@dataclass(eq=False)
class Groups:
    column: str
    names: list[str]
    of_row: NDArray[np.intp]
    # The mean of the column in each group, if it holds numbers. NaN for the rows that have none.
    positions: Floats | None

    @cached_property
    def sizes(self) -> NDArray[np.intp]:
        return np.bincount(self.of_row)

    def means(self, data_sets: NDArray[np.floating[Any]]) -> Floats:
        rows = np.arange(len(self.of_row))
        members = csr_array((np.ones(len(rows), data_sets.dtype), (self.of_row, rows)))
        return np.asarray(members @ data_sets / self.sizes[:, None])


def _format(column: Column, value: float, digits: int) -> str:
    if np.isnan(value):
        return MISSING
    if "levels" in column:
        return shorten(column["levels"][int(value)], LONGEST_NAME)
    if column.get("is_date"):
        return str(np.datetime64(round(value * 86400), "s")).removesuffix("T00:00:00")
    return f"{value:.0f}" if value.is_integer() and abs(value) < 1e15 else f"{value:.{digits}g}"


def _format_all(column: Column, values: Floats) -> list[str]:
    """Formats the values with the fewest digits that tell them apart."""
    for digits in (3, 5, 8, 17):
        texts = [_format(column, value, digits) for value in values]
        if "levels" in column or len(set(texts)) == len(np.unique(values)):
            break
    return texts


def _levels(column: Column, values: Floats, is_ordered: bool) -> Groups:
    distinct, of_row = np.unique(values, return_inverse=True)
    return Groups(column["name"], _format_all(column, distinct), of_row, distinct if is_ordered else None)


def ranges(column: Column, values: Floats, most: int = MOST_RANGES) -> Groups:
    """Splits the rows into ranges with about the same number in each. Equal values stay together."""
    known = values[~np.isnan(values)]
    count = int(np.clip(len(known) // ROWS_IN_A_RANGE, 3, most))
    edges = np.unique(np.quantile(known, np.arange(1, count) / count, method="lower"))
    _, of_row = np.unique(np.where(np.isnan(values), count, np.searchsorted(edges, values)), return_inverse=True)
    parts = [values[of_row == group] for group in range(of_row.max() + 1)]
    ends = _format_all(column, np.array([end for part in parts for end in (part.min(), part.max())]))
    names = [low if low == high else f"{low} to {high}" for low, high in zip(ends[::2], ends[1::2], strict=True)]
    return Groups(column["name"], names, of_row, np.array([part.mean() for part in parts]))


def groupings(column: Column, values: Floats) -> Iterator[Groups]:
    values = np.where(np.isfinite(values), values, np.nan)
    distinct = np.unique(values[~np.isnan(values)])
    if "levels" in column or len(distinct) <= MOST_VALUES_AS_LEVELS:
        yield _levels(column, values, is_ordered="levels" not in column)
        return
    yield ranges(column, values)
    if len(distinct) * ROWS_FOR_AN_ID <= len(values) and np.all(distinct == np.round(distinct)):
        yield _levels(column, values, is_ordered=False)
