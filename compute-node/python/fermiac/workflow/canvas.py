"""What the plots of all checks share."""

import io

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from PIL import Image

LIGHT = "#9ec5e8"
DARK = "#111111"
ALERT = "#c62828"
PALETTE_SIZE = 128

# Titles hold users' text, so a dollar sign must not start a formula.
matplotlib.rcParams.update({"text.parse_math": False, "font.size": 9})


def add_panel(figure: Figure, box: tuple[float, float, float, float], title: str, *, is_alert: bool = False) -> Axes:
    axes = figure.add_axes(box)
    # With a fixed `y`, Matplotlib does not measure the ticks to place the title, which saves a third of the time.
    axes.set_title(title, color=ALERT if is_alert else DARK, size=11, y=1.0)
    axes.xaxis.set_major_locator(MaxNLocator(4))
    axes.yaxis.set_major_locator(MaxNLocator(3))
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def to_png(figure: Figure) -> bytes:
    """Returns the figure as a PNG with a palette, which is a third of the size. The Hub stores every plot."""
    canvas = FigureCanvasAgg(figure)
    canvas.draw()  # type: ignore[no-untyped-call]
    pixels = Image.frombuffer("RGBA", canvas.get_width_height(), canvas.buffer_rgba())  # type: ignore[no-untyped-call]
    image = io.BytesIO()
    pixels.convert("RGB").quantize(PALETTE_SIZE, Image.Quantize.FASTOCTREE).save(image, "png")
    return image.getvalue()
