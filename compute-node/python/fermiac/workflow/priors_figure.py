"""The plot of a posterior's sensitivity to its prior."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fermiac.errors import shorten
from fermiac.workflow.canvas import ALERT, DARK, LIGHT, add_panel, to_png
from fermiac.workflow.sensitivity import SHOWN_POWERS, THRESHOLD, Cell

MOST_BARS = 12
COLOURS = {"prior": "#d9822b", "likelihood": "#2f6fad"}


def _bars(axes: Axes, cells: list[Cell]) -> None:
    places = np.arange(len(cells))
    axes.barh(places - 0.17, [cell.prior for cell in cells], 0.32, color=COLOURS["prior"], label="prior")
    axes.barh(places + 0.17, [cell.likelihood for cell in cells], 0.32, color=COLOURS["likelihood"], label="likelihood")
    axes.axvline(THRESHOLD, color=DARK, linewidth=0.8, linestyle="--", label=f"threshold, {THRESHOLD}")
    axes.set_yticks(places, [shorten(cell.title, 22) for cell in cells])
    axes.set_ylim(max(len(cells), 4) - 0.4, -0.6)
    for text, cell in zip(axes.get_yticklabels(), cells, strict=True):
        text.set_color(DARK if cell.diagnosis == "none" else ALERT)


def _means(axes: Axes, cell: Cell, means: dict[str, list[float]]) -> None:
    mean, sd = cell.draws.mean(), cell.draws.std()
    axes.axhspan(mean - sd, mean + sd, color=LIGHT, alpha=0.4, linewidth=0)
    for part, values in means.items():
        axes.plot(np.log(SHOWN_POWERS), values, "o-", color=COLOURS[part], markersize=4)
    axes.set_xticks(np.log(SHOWN_POWERS), [f"power {power}" for power in SHOWN_POWERS])


def draw_sensitivity(cells: list[Cell], scaled: list[tuple[Cell, dict[str, list[float]]]]) -> bytes:
    figure = Figure(figsize=(9.6, 5.4), dpi=100)
    bars = add_panel(figure, (0.18, 0.13, 0.36, 0.8), "Sensitivity to power-scaling")
    _bars(bars, cells[:MOST_BARS])
    for place, (cell, means) in enumerate(scaled):
        box, title = (0.65, 0.75 - 0.31 * place, 0.3, 0.18), f"Mean of {shorten(cell.title, 22)} (band: 1 sd)"
        _means(add_panel(figure, box, title, is_alert=cell.diagnosis != "none"), cell, means)
    figure.legend(*bars.get_legend_handles_labels(), loc="lower center", ncols=3, frameon=False)
    return to_png(figure)
