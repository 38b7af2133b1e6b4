"""A Matplotlib backend whose `show` sends the figures to the caller."""

from matplotlib.backend_bases import FigureManagerBase
from matplotlib.backends.backend_agg import FigureCanvasAgg

from fermiac.kernel.figures import gallery


class FigureManager(FigureManagerBase):
    def show(self) -> None:
        gallery.show(self.canvas.figure)

    @classmethod
    def pyplot_show(cls, *, block: bool | None = None) -> None:
        gallery.show_open_figures()


class FigureCanvas(FigureCanvasAgg):
    manager_class = FigureManager
