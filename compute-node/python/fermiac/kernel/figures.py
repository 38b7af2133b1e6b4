"""Collects what a call draws."""

import base64
import functools
import io
import sys
from typing import Any
from weakref import WeakSet

MOST_FIGURES = 20
IMAGE_STARTS = {b"\x89PNG\r\n\x1a\n": "png", b"\xff\xd8\xff": "jpg"}


def image_suffix(content: bytes) -> str | None:
    return next((suffix for start, suffix in IMAGE_STARTS.items() if content.startswith(start)), None)


class Gallery:
    def __init__(self) -> None:
        self.images: list[tuple[str, bytes]] = []
        self.displays: list[tuple[str, bytes]] = []
        self.left_out = 0
        self._drawn: WeakSet[Any] = WeakSet()

    @property
    def has_room(self) -> bool:
        return len(self.images) < MOST_FIGURES

    def clear(self) -> None:
        self.images, self.displays, self.left_out = [], [], 0

    def show(self, value: Any) -> bool:
        """Adds the value if it is an image or part of a figure, and returns whether it was."""
        artists = sys.modules.get("matplotlib.artist")
        if artists and isinstance(value, artists.Artist) and (figure := value.get_figure(root=True)):
            if self._is_unseen(figure) or not self.images:
                self._draw(figure)
            return True
        for method in ("_repr_png_", "_repr_jpeg_"):
            if hasattr(type(value), method) and (image := getattr(value, method)()):
                return self.add_image(image[0] if isinstance(image, tuple) else image)
        return isinstance(value, bytes) and self.add_image(value)

    def show_open_figures(self, close: bool = True) -> None:
        """Draws pyplot's open figures. If one fails, the others are still drawn, and then its error is raised."""
        pyplot: Any = sys.modules.get("matplotlib.pyplot")
        figures = [pyplot.figure(number) for number in pyplot.get_fignums()] if pyplot else []
        if close and figures:
            pyplot.close("all")
        failures: list[Exception] = []
        for figure in figures:
            try:
                if self._is_unseen(figure) and len(figure.get_children()) > 1:
                    self._draw(figure)
            except Exception as failure:
                # Left open, it would fail the next call too.
                pyplot.close(figure)
                failures.append(failure)
        if failures:
            raise failures[0]

    def show_saved_figures(self, matplotlib_figure: Any) -> None:
        """Makes `savefig` show its figure too, since code often closes it straight afterwards."""
        save = matplotlib_figure.Figure.savefig

        @functools.wraps(save)
        def save_and_show(figure: Any, fname: Any, *args: Any, **kwargs: Any) -> None:
            is_unseen = self._is_unseen(figure)
            save(figure, fname, *args, **kwargs)
            # A figure saved to a stream, such as a frame of an animation, is not shown.
            if hasattr(fname, "write"):
                return
            if is_unseen:
                self._draw(figure)
            figure.stale = False

        matplotlib_figure.Figure.savefig = save_and_show

    def add_display(self, suffix: str, markup: str) -> None:
        if len(self.displays) < MOST_FIGURES:
            self.displays.append((f"display-{len(self.displays) + 1}.{suffix}", markup.encode(errors="replace")))
        else:
            self.left_out += 1

    def _is_unseen(self, figure: Any) -> bool:
        return bool(figure.stale) or figure not in self._drawn

    def _draw(self, figure: Any) -> None:
        if not self.has_room:
            self.left_out += 1
            return
        png = io.BytesIO()
        figure.savefig(png, format="png", bbox_inches="tight", pil_kwargs={"compress_level": 3})
        figure.stale = False
        self._drawn.add(figure)
        self.add_image(png.getvalue())

    def add_image(self, image: bytes | str) -> bool:
        content = base64.b64decode(image) if isinstance(image, str) else image
        suffix = image_suffix(content)
        if suffix and self.has_room:
            self.images.append((f"figure-{len(self.images) + 1}.{suffix}", content))
        elif suffix:
            self.left_out += 1
        return suffix is not None


gallery = Gallery()


def warm_up() -> None:
    """Draws and discards a figure, so that fonts and codecs are loaded before the first call."""
    sys.modules["matplotlib.pyplot"].plot([0, 1])
    gallery.show_open_figures()
    gallery.clear()
