"""The plot of a predictive check."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from fermiac.errors import shorten
from fermiac.statistics.draws import Floats
from fermiac.workflow.canvas import ALERT, DARK, LIGHT, add_panel, to_png
from fermiac.workflow.censoring import Survival
from fermiac.workflow.comparison import Comparison
from fermiac.workflow.features import Feature
from fermiac.workflow.misfits import TITLES, has_uneven_ranks
from fermiac.workflow.tables import Table

BINS = 30
PLOTTED_DATA_SETS = 200
MOST_CALIBRATIONS = 5
# Matplotlib's own arithmetic overflows before a double does.
LARGEST = 1e150
# In inches.
WIDTH, ROW_HEIGHT, LEGEND_HEIGHT, NAMES_HEIGHT = 9.6, 2.3, 0.35, 0.75


@dataclass
class Panel:
    title: str
    draw: Callable[[Axes], None]
    is_misfit: bool = False


def histogram_edges(replicated: Floats, observed: Floats | float | None) -> Floats:
    """Bins over all that was observed and the bulk of the replicates, whose extremes may be wild under a prior."""
    ends = np.quantile(np.nan_to_num(replicated), [0.005, 0.995], method="nearest")
    shown = np.clip(ends if observed is None else np.append(ends, observed), -LARGEST, LARGEST)
    low, high = shown.min(), shown.max()
    is_whole = np.all(shown == np.round(shown)) and np.all(replicated == np.round(replicated))
    if is_whole and ends[0] < ends[1] and high - low <= 2 * BINS and abs(high) < 1e9:
        return np.arange(low - 0.5, high + 1)
    # A value that never varies gets one narrow bin of many: a spike.
    margin = max((high - low) / BINS, abs(high) * 1e-9) if high > low else max(abs(high) / 10, 0.5)
    return np.linspace(low - margin, high + margin, BINS + 2)


def _hide_heights(axes: Axes) -> None:
    axes.set(yticks=[], ylim=(0, None))
    axes.spines["left"].set_visible(False)


def _band(edges: Floats, replicated: Floats, observed: Floats | None, axes: Axes) -> None:
    low, high = np.quantile(replicated, [0.05, 0.95], axis=0)
    axes.stairs(high, edges, baseline=low, fill=True, facecolor=LIGHT, edgecolor=LIGHT, linewidth=1)
    if observed is not None:
        axes.stairs(observed, edges, baseline=None, color=DARK, linewidth=1.5)
    _hide_heights(axes)


def _distribution(replicated: Floats, observed: Floats | None, axes: Axes) -> None:
    data_sets = replicated[:, :: max(1, replicated.shape[1] // PLOTTED_DATA_SETS)].T
    edges = histogram_edges(data_sets, observed)
    counts = np.array([np.histogram(each, edges)[0] for each in data_sets])
    _band(edges, counts, None if observed is None else np.histogram(observed, edges)[0].astype(float), axes)


def _statistic(feature: Feature, axes: Axes) -> None:
    edges = histogram_edges(feature.replicated, feature.observed)
    axes.stairs(np.histogram(feature.replicated, edges)[0], edges, fill=True, color=LIGHT)
    if feature.observed is not None:
        axes.axvline(feature.observed, color=DARK, linewidth=1.5)
    _hide_heights(axes)


def _survival(survival: Survival, axes: Axes) -> None:
    low, high = np.quantile(survival.data_sets[:, 1:], [0.05, 0.95], axis=1)
    axes.fill_between(survival.times, low, high, step="post", color=LIGHT)
    axes.step(survival.times, survival.data_sets[:, 0], where="post", color=DARK)
    axes.set_ylim(0, 1.02)


def _intervals(places: Floats, features: list[Feature], axes: Axes, *, is_centred: bool = False) -> None:
    values = np.array([[*feature.quantiles(), feature.observed] for feature in features]).T
    low, _, high, observed = np.clip(np.nan_to_num(values - values[1] * is_centred), -LARGEST, LARGEST)
    axes.plot(np.repeat(places, 3), np.ravel([low, high, low * np.nan], "F"), color=LIGHT, linewidth=6)
    axes.scatter(places, observed, s=16, c=[ALERT if each.misfit() else DARK for each in features], zorder=3)
    if is_centred:
        axes.axhline(0, color="#999999", linewidth=0.6)


def _named(names: list[str], features: list[Feature], axes: Axes, *, is_centred: bool = False) -> None:
    places = np.arange(len(names), dtype=float)
    _intervals(places, features, axes, is_centred=is_centred)
    is_short = max(map(len, names)) * len(names) < 45
    angle, side = (0, "center") if is_short else (40, "right")
    axes.set_xticks(
        places, [shorten(name, 24) for name in names], size=8, rotation=angle, ha=side, rotation_mode="anchor"
    )
    axes.set_xlim(-0.6, len(names) - 0.4)


def _calibration(table: Table, axes: Axes) -> None:
    predicted = np.array([row.position for row in table.rows.values()])
    _intervals(predicted, [row.mean for row in table.rows.values()], axes)
    reach = min(1, 1.2 * predicted.max())
    axes.plot([0, reach], [0, reach], color="#999999", linewidth=0.6)


def _statistic_panels(features: dict[str, Feature]) -> Iterator[Panel]:
    zeros = features["share_zero"]
    for name in ("mean", "sd", "share_zero" if zeros.observed or zeros.replicated.any() else "min", "max"):
        yield Panel(TITLES[name].capitalize(), partial(_statistic, features[name]), features[name].misfit() != 0)


def _overall_panels(variable: str, comparison: Comparison) -> Iterator[Panel]:
    if shares := comparison.shares:
        names = [shorten(name.strip('"'), 8) for name in shares]
        is_misfit = any(share.misfit() for share in shares.values())
        yield Panel("Share of each category", partial(_named, names, list(shares.values())), is_misfit)
        for name, table in list(comparison.calibration.items())[:MOST_CALIBRATIONS]:
            yield Panel(f"Calibration of {shorten(name, 12)}", partial(_calibration, table), table.is_misfit)
        return
    data_sets, ranks = comparison.data_sets, comparison.ranks
    if comparison.survival:
        yield Panel("Kaplan-Meier: share above", partial(_survival, comparison.survival))
    else:
        yield Panel(
            f"Distribution of {shorten(variable, 20)}", partial(_distribution, data_sets[:, 1:], data_sets[:, 0])
        )
    replicated, observed = (
        np.array([each.replicated for each in ranks.bins]),
        np.array([b.observed for b in ranks.bins]),
    )
    draw = partial(_band, np.linspace(0, 1, len(observed) + 1), replicated.T, observed)
    yield Panel("PIT (flat is calibrated)", draw, has_uneven_ranks(comparison))
    yield from _statistic_panels(comparison.features)


def _group_panels(table: Table, *, is_spread: bool) -> Iterator[Panel]:
    column, rows = shorten(table.column, 24), table.rows.values()
    names, errors = [row.name for row in rows], [row.rmse for row in rows if row.rmse]
    title = "Mean less its prediction" if errors else "S" + shorten(table.quantity, 40)[1:]
    means = partial(_named, names, [row.mean for row in rows], is_centred=bool(errors))
    yield Panel(f"{title}, by {column}", means, table.is_misfit and not is_spread)
    if errors:
        yield Panel(f"RMS error, by {column}", partial(_named, names, errors), table.is_misfit and is_spread)


def _draw(overall: list[Panel], grouped: list[Panel]) -> bytes:
    lines = [overall[start : start + 3] for start in range(0, len(overall), 3)] + [grouped] * bool(grouped)
    height = len(lines) * ROW_HEIGHT + LEGEND_HEIGHT + NAMES_HEIGHT * bool(grouped)
    figure = Figure(figsize=(WIDTH, math.ceil(height * 10) / 10), dpi=100)
    for number, line in enumerate(lines):
        bottom, width = 1 - ((number + 1) * ROW_HEIGHT - 0.35) / height, 0.97 / len(line)
        for place, panel in enumerate(line):
            box = (0.07 + place * width, bottom, width - 0.07, (ROW_HEIGHT - 0.75) / height)
            panel.draw(add_panel(figure, box, panel.title + ": misfit" * panel.is_misfit, is_alert=panel.is_misfit))
    keys = [Patch(color=LIGHT), Line2D([], [], color=DARK)]
    figure.legend(keys, ["replicated (90% band or histogram)", "observed"], loc="lower center", ncols=2, frameon=False)
    return to_png(figure)


def draw_replicates(variable: str, replicated: Floats, features: dict[str, Feature]) -> bytes:
    first = Panel(f"Distribution of {shorten(variable, 20)}", partial(_distribution, replicated, None))
    return _draw([first, *_statistic_panels(features)], [])


def draw_comparison(variable: str, comparison: Comparison) -> bytes:
    table, worst = comparison.by, comparison.worst
    grouped = _group_panels(table, is_spread=worst.score == "spread") if table and worst else []
    return _draw(list(_overall_panels(variable, comparison)), list(grouped))
