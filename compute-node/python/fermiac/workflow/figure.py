"""The plot of a predictive check."""

import io

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from fermiac.statistics.draws import Floats
from fermiac.workflow.features import Calibration, Feature
from fermiac.workflow.misfits import TITLES

REPLICATED = "#9ec5e8"
OBSERVED = "#111111"
MISFIT = "#c62828"
BINS = 30
PLOTTED_DATA_SETS = 200
# Matplotlib's own arithmetic overflows before a double does.
LARGEST = 1e150


def _edges(replicated: Floats, observed: Floats | float | None) -> Floats:
    """Bins over all that was observed and the bulk of the replicates, whose extremes may be wild under a prior."""
    ends = np.quantile(np.nan_to_num(replicated), [0.005, 0.995], method="nearest")
    shown = np.clip(ends if observed is None else np.append(ends, observed), -LARGEST, LARGEST)
    low, high = shown.min(), shown.max()
    if high - low <= 2 * BINS and abs(high) < 1e9 and np.all(replicated == np.round(replicated)):
        return np.arange(np.floor(low) - 0.5, high + 1)
    margin = max((high - low) / BINS, abs(high) * 1e-9) or 0.5
    return np.linspace(low - margin, high + margin, BINS + 1)


def _band(axes: Axes, edges: Floats, replicated: Floats, observed: Floats | None) -> None:
    low, high = np.quantile(replicated, [0.05, 0.95], axis=0)
    axes.stairs(high, edges, baseline=low, fill=True, color=REPLICATED, label="replicated (90% band or histogram)")
    if observed is not None:
        axes.stairs(observed, edges, baseline=None, color=OBSERVED, linewidth=1.5, label="observed")
    axes.set_ylim(bottom=0)


def _distribution(axes: Axes, replicated: Floats, observed: Floats | None) -> None:
    data_sets = replicated[:, :: max(1, replicated.shape[1] // PLOTTED_DATA_SETS)].T
    edges = _edges(data_sets, observed)
    counts = np.array([np.histogram(each, edges)[0] for each in data_sets])
    _band(axes, edges, counts, None if observed is None else np.histogram(observed, edges)[0].astype(float))


def _statistic(axes: Axes, feature: Feature) -> None:
    edges = _edges(feature.replicated, feature.observed)
    axes.stairs(np.histogram(feature.replicated, edges)[0], edges, fill=True, color=REPLICATED)
    if feature.observed is not None:
        axes.axvline(feature.observed, color=OBSERVED, linewidth=1.5)


def draw(
    variable: str,
    replicated: Floats,
    observed: Floats | None,
    features: dict[str, Feature],
    calibration: Calibration | None,
) -> bytes:
    figure = Figure(figsize=(9.6, 5.4), dpi=100)
    grid = figure.add_gridspec(2, 3, left=0.03, right=0.97, top=0.93, bottom=0.13, hspace=0.42, wspace=0.12)
    places = iter(np.ndindex(2, 3))

    def panel(title: str, misfit: bool = False) -> Axes:
        axes = figure.add_subplot(grid[next(places)], yticks=[])
        # A title with a place of its own is not measured against the ticks, which saves a third of the time.
        axes.set_title(title + (": misfit" if misfit else ""), color=MISFIT if misfit else OBSERVED, size=11, y=1.0)
        axes.xaxis.set_major_locator(MaxNLocator(4))
        axes.spines[["left", "top", "right"]].set_visible(False)
        return axes

    first = panel(f"Distribution of {variable}")
    _distribution(first, replicated, observed)
    if calibration:
        shares = np.array([each.replicated for each in calibration.bins]).T
        axes = panel("PIT (flat is calibrated)", calibration.unevenness.misfit() > 0)
        _band(axes, np.linspace(0, 1, shares.shape[1] + 1), shares, np.array([b.observed for b in calibration.bins]))
    zeros = features["share_zero"]
    for name in ("mean", "sd", "share_zero" if zeros.observed or zeros.replicated.any() else "min", "max"):
        _statistic(panel(TITLES[name].capitalize(), features[name].misfit() != 0), features[name])
    figure.legend(*first.get_legend_handles_labels(), loc="lower center", ncols=2, frameon=False)
    image = io.BytesIO()
    figure.savefig(image, format="png", pil_kwargs={"compress_level": 3})
    return image.getvalue()
