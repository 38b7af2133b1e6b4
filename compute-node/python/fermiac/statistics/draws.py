"""Reads chosen columns of Stan CSV files in one pass."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import batched, islice

import numpy as np
import pyarrow
import pyarrow.compute
from numpy.typing import NDArray

from fermiac.statistics.answers import RefusalError

type Floats = NDArray[np.float64]
type Lines = Iterable[bytes]

# A double takes at most 24 characters and its comma.
WIDEST_CELL = 32
CELLS_PARSED_AT_ONCE = 50_000


def cell_label(column: str) -> str:
    """`beta.1.2` as `beta[1,2]`."""
    return re.sub(r"(?:\.\d+)+", lambda indices: f"[{indices[0][1:].replace('.', ',')}]", column)


@dataclass
class Draws:
    """`values` is indexed by column, chain and draw, and holds the header's `columns` in rising order."""

    columns: list[int]
    values: Floats

    def take(self, columns: Sequence[int]) -> Floats:
        positions = np.searchsorted(self.columns, columns)
        # A whole variable is a view, so that a large one is never held twice.
        if len(positions) > 0 and np.all(np.diff(positions) == 1):
            return self.values[positions[0] : positions[-1] + 1]
        return self.values[positions]


def content(lines: Lines) -> Iterator[bytes]:
    """The header, then the draws."""
    return (line for line in lines if not line.startswith(b"#") and not line.isspace())


def _arrow_array(kind: pyarrow.DataType, length: int, *buffers: object) -> pyarrow.Array:
    # `pyarrow.array` would load pandas, which takes a quarter of a second and 50 MB.
    return pyarrow.Array.from_buffers(kind, length, [None, *map(pyarrow.py_buffer, buffers)])


def _parse(rows: Iterable[bytes], columns: list[int]) -> Iterator[Floats]:
    """The rising `columns`, by draw, some rows at a time. Arrow parses doubles three times as fast as NumPy."""
    width = columns[-1] + 1
    starts = (row[: width * WIDEST_CELL].rstrip() for row in rows)
    for batch in batched(starts, max(1, CELLS_PARSED_AT_ONCE // width)):
        lines = _arrow_array(pyarrow.large_binary(), len(batch), np.cumsum([0, *map(len, batch)]), b"".join(batch))
        cells = pyarrow.compute.split_pattern(lines, ",", max_splits=width)  # type: ignore[attr-defined]
        offsets = np.from_dlpack(cells.offsets)
        if np.diff(offsets).min() < width:
            raise ValueError("A row of draws is shorter than its header.")
        places = np.add.outer(offsets[:-1], columns)
        chosen = cells.values.take(_arrow_array(pyarrow.int64(), places.size, places))
        yield np.from_dlpack(chosen.cast(pyarrow.float64())).reshape(places.shape)


class ChainFiles:
    """A run's Stan CSV files. The header is read on creation, and `read` can be called only once."""

    def __init__(self, files: Sequence[Lines]) -> None:
        self._first = content(files[0])
        self._others = files[1:]
        self.header = next(self._first, b"").decode().strip().split(",")
        self.variables: dict[str, list[int]] = {}
        for index, column in enumerate(self.header):
            self.variables.setdefault(column.partition(".")[0].partition(":")[0], []).append(index)

    @property
    def n_chains(self) -> int:
        return 1 + len(self._others)

    def label(self, column: int) -> str:
        return cell_label(self.header[column])

    def outputs(self) -> list[str]:
        """The model's own variables, without the sampler's."""
        return [name for name in self.variables if name and not name.endswith("__")]

    def shape(self, variable: str) -> tuple[int, ...] | None:
        """A variable's sizes. None for tuples and complex numbers, whose cells are not a grid of reals."""
        last = self.header[self.variables[variable][-1]].removeprefix(variable)
        return tuple(map(int, last.split(".")[1:])) if re.fullmatch(r"(\.\d+)*", last) else None

    def read(self, columns: Iterable[int], every: int = 1) -> Draws:
        chosen = sorted(set(columns)) or [0]
        values = np.empty((0, 0, 0))
        for index, rows in enumerate([self._first, *(islice(content(lines), 1, None) for lines in self._others)]):
            batches = list(_parse(islice(rows, 0, None, every), chosen))
            if not batches:
                raise RefusalError("no_draws", f"Chain {index + 1} has no draws.", "Set iter_sampling to 1 or more.")
            if index == 0:
                values = np.empty((len(chosen), self.n_chains, sum(map(len, batches))))
            np.concatenate(batches, out=values[:, index, :].T)
        return Draws(chosen, values)


def blocks(values: Floats, cells: int = 250_000) -> Iterator[Floats]:
    """Slices along the first axis, small enough that their temporaries stay in the processor's cache."""
    size = max(1, cells // max(1, values[:1].size))
    return (values[start : start + size] for start in range(0, len(values), size))
