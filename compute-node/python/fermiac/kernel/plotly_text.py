"""What a Plotly figure shows, in words. Drawing one would take a browser."""

from collections.abc import Iterator
from typing import Any

from fermiac.errors import shorten

MOST_TRACES = 20
LISTED_VALUES = 12
# These hold lists too, but say how the data is drawn.
STYLE_KEYS = {"domain", "colorscale"}


def _describe_values(values: Any) -> str:
    items = values.ravel().tolist() if hasattr(values, "ravel") and values.dtype.kind != "M" else list(values)
    if len(items) <= LISTED_VALUES:
        return shorten(", ".join(f"{item:.6g}" if isinstance(item, float) else str(item) for item in items), 300)
    numbers = [item for item in items if isinstance(item, int | float) and item == item]
    if numbers:
        return f"{len(items)} values, from {min(numbers):.6g} to {max(numbers):.6g}"
    return shorten(f"{len(items)} values: {items[0]}, …, {items[-1]}", 300)


def _describe_data(value: Any, path: str) -> Iterator[str]:
    """The data at any depth, such as `marker.color` or a Sankey diagram's `link.value`."""
    is_list, shape = isinstance(value, list | tuple), getattr(value, "shape", ())
    if isinstance(value, dict):
        for key in (key for key in value if key not in STYLE_KEYS):
            yield from _describe_data(value[key], f"{path}.{key}" if path else key)
    elif is_list and value and all(isinstance(item, dict) for item in value):
        for position, item in enumerate(value[:LISTED_VALUES]):
            yield from _describe_data(item, f"{path}[{item.get('label', position)}]")
    elif is_list or shape:
        size = f" ({' by '.join(map(str, shape))})" if len(shape) > 1 else ""
        yield f"{path}{size}: {_describe_values(value)}"
    elif path == "value":
        # An indicator shows one number.
        yield f"value: {value}"


def _describe_trace(trace: Any) -> str:
    name = f" {trace.name!r}" if trace.name else ""
    return "; ".join([f"- {trace.type}{name}", *_describe_data(trace.to_plotly_json(), "")])


def describe_figure(figure: Any) -> str:
    layout = figure.layout
    titles = {"title": layout.title.text, "x axis": layout.xaxis.title.text, "y axis": layout.yaxis.title.text}
    titles["legend"] = layout.legend.title.text
    lines = ["; ".join(["Plotly figure", *(f"{part}: {text}" for part, text in titles.items() if text)])]
    lines += [_describe_trace(trace) for trace in figure.data[:MOST_TRACES]]
    if len(figure.data) > MOST_TRACES:
        lines.append(f"… and {len(figure.data) - MOST_TRACES} more traces")
    return "\n".join(lines)
