"""Shows a cell's values to an assistant: as text that it can read, as an image where there is one, and as a link."""

import json
import re
import sys
from typing import Any

from fermiac.cells.frontend import Frontend
from fermiac.errors import Json
from fermiac.kernel.after_import import after_import
from fermiac.kernel.channel import Channel
from fermiac.kernel.figures import gallery
from fermiac.kernel.markup_text import text_of_markup
from fermiac.kernel.plotly_text import describe_figure
from fermiac.kernel.svg import png_of_svg

# A repr that tells nothing of the value, such as `<Styler object at 0x…>` or `alt.Chart(...)`.
PLACEHOLDER = re.compile(r"<.*>|[\w.]+\(\.\.\.\)")
RICH_METHODS = {
    "text/html": "_repr_html_",
    "image/svg+xml": "_repr_svg_",
    "text/markdown": "_repr_markdown_",
    "text/latex": "_repr_latex_",
    "application/json": "_repr_json_",
}
# Up to this length, the source of a drawing says more than its labels do.
SHORT_SVG = 1000


def _without_metadata(form: Any) -> Any:
    return form[0] if isinstance(form, tuple) else form


def _bundle_of(value: Any) -> Json:
    """The value's forms by MIME type, as Jupyter asks for them."""
    if hasattr(type(value), "_repr_mimebundle_"):
        return dict(_without_metadata(value._repr_mimebundle_(include=None, exclude=None)) or {})
    methods = {kind: name for kind, name in RICH_METHODS.items() if hasattr(type(value), name)}
    return {kind: _without_metadata(getattr(value, name)()) for kind, name in methods.items()}


def _present(bundle: Json) -> str | None:
    """The text of a bundle's richest form. HTML and SVG get a link too, and SVG an image."""
    if svg := bundle.get("image/svg+xml"):
        gallery.add_display("svg", svg)
        if gallery.has_room and (png := png_of_svg(svg.encode(errors="replace"))):
            gallery.add_image(png)
        return svg if len(svg) <= SHORT_SVG else f"An SVG drawing, linked in displays.\n{text_of_markup(svg)}".strip()
    if html := bundle.get("text/html"):
        gallery.add_display("html", f'<!doctype html>\n<meta charset="utf-8">\n{html}')
        return text_of_markup(html) or "An HTML page with no text, linked in displays."
    if "application/json" in bundle:
        return json.dumps(bundle["application/json"], ensure_ascii=False, default=str)
    return bundle.get("text/markdown") or bundle.get("text/latex")


def _present_plotly(figure: Any) -> str:
    # Plotly's own script would add 4 MB to each page.
    gallery.add_display("html", figure.to_html(include_plotlyjs="cdn"))
    return describe_figure(figure)


def _replace_plotly_show(plotly_io: Any) -> None:
    def show(fig: Any, *_args: object, **_kwargs: object) -> None:
        from plotly.graph_objects import Figure

        print(_present_plotly(Figure(fig) if isinstance(fig, dict) else fig))

    plotly_io.show = show


class KernelFrontend(Frontend):
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        after_import("plotly.io", _replace_plotly_show)
        after_import("matplotlib.figure", gallery.show_saved_figures)

    def show(self, value: object) -> bool:
        return gallery.show(value)

    def describe(self, value: object) -> str:
        plotly = sys.modules.get("plotly.basedatatypes")
        if plotly and isinstance(value, plotly.BaseFigure):
            return _present_plotly(value)
        text = repr(value)
        return (PLACEHOLDER.fullmatch(text) and _present(_bundle_of(value))) or text

    def publish(self, bundle: Json) -> None:
        if (image := bundle.get("image/png") or bundle.get("image/jpeg")) and gallery.add_image(image):
            return
        text = bundle.get("text/plain", "")
        print(((not text or PLACEHOLDER.fullmatch(text)) and _present(bundle)) or text)

    def begin_imports(self, modified_code: str) -> None:
        self._channel.send({"type": "importing", "code": modified_code})

    def end_imports(self) -> None:
        self._channel.send({"type": "imported"})

    def history(self) -> list[str]:
        return list(json.loads(self._channel.ask("history")))
