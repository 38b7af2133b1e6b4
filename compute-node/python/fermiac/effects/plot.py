"""The plot of `effects`: a line with a band for numbers, and points with intervals for levels."""

import io
from collections.abc import Sequence
from itertools import groupby
from typing import NotRequired, TypedDict

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from fermiac.errors import shorten
from fermiac.statistics.answers import Answer
from fermiac.statistics.draws import Lines

LONGEST_TEXT = 28
MOST_IN_LEGEND = 16
MARKERS = "os^Dv"


class Row(TypedDict):
    value: float | str | bool
    by: NotRequired[float | str | bool]
    index: NotRequired[int]
    label: NotRequired[str]
    mean: float
    lower: float
    upper: float


def _short(value: object) -> str:
    return shorten(str(value), LONGEST_TEXT)


def _series(row: Row) -> str:
    return ", ".join(str(part) for part in (row.get("by"), row.get("label", row.get("index"))) if part is not None)


@matplotlib.rc_context({"text.parse_math": False})
def draw(
    _files: Sequence[Lines], variable: str, over: str, prob: float, rows: list[Row], is_factor: bool, by: str = ""
) -> Answer:
    series = [(name, list(alike)) for name, alike in groupby(rows, _series)]
    values = [row["value"] for row in series[0][1]]
    is_curve = not is_factor and len(values) > 2 and not any(isinstance(value, str | bool) for value in values)
    order = np.argsort(values) if is_curve else np.arange(len(values))
    figure = Figure(figsize=(8, 4.5), dpi=100)
    axes = figure.add_axes((0.11, 0.13, 0.66 if len(series) > 1 else 0.85, 0.78))
    lines = []
    for at, (_, own) in enumerate(series):
        mean, lower, upper = np.array([[row["mean"], row["lower"], row["upper"]] for row in own], float)[order].T
        colour, marker = f"C{at % 10}", MARKERS[at // 10 % len(MARKERS)]
        if is_curve:
            x = np.array(values, float)[order]
            axes.fill_between(x, lower, upper, color=colour, alpha=0.2, linewidth=0)
        else:
            x = order + 0.6 * ((at + 0.5) / len(series) - 0.5)
            axes.vlines(x, lower, upper, color=colour)
        lines += axes.plot(x, mean, color=colour, marker=marker, markersize=5, linestyle="-" if is_curve else "")
    if not is_curve:
        names = [_short(value) for value in values]
        is_crowded = max(map(len, names)) * len(names) > 55
        axes.set_xticks(order, names, rotation=40 * is_crowded, ha="right" if is_crowded else "center")
        axes.set_xlim(-0.5, len(values) - 0.5)
        if is_crowded:
            axes.set_position((0.11, 0.34, axes.get_position().width, 0.57))
    axes.set(xlabel=_short(over), ylabel=_short(variable))
    axes.set_title(f"Average {_short(variable)}, with {prob * 100:g}% intervals", size=11, y=1.0)
    axes.spines[["top", "right"]].set_visible(False)
    if len(series) > 1:
        more = f" (first {MOST_IN_LEGEND})" if len(series) > MOST_IN_LEGEND else ""
        names = [_short(name) for name, _ in series[:MOST_IN_LEGEND]]
        figure.legend(lines[:MOST_IN_LEGEND], names, title=_short(by) + more, loc="center right", frameon=False)
    image = io.BytesIO()
    figure.savefig(image, format="png", pil_kwargs={"compress_level": 3})
    return Answer(None, {"plot": image.getvalue()})
