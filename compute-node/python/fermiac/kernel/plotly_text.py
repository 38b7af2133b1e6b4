"""What a Plotly figure shows, in words. Drawing one would take a browser."""

from typing import Any

from fermiac.errors import shorten

MOST_TRACES = 20
LISTED_VALUES = 12


def _describe_values(values: Any) -> str:
    items = values.ravel().tolist() if hasattr(values, "ravel") and values.dtype.kind != "M" else list(values)
    if len(items) <= LISTED_VALUES:
        return shorten(", ".join(f"{item:.6g}" if isinstance(item, float) else str(item) for item in items), 300)
    numbers = [item for item in items if isinstance(item, int | float) and item == item]
    if numbers:
        return f"{len(items)} values, from {min(numbers):.6g} to {max(numbers):.6g}"
    return shorten(f"{len(items)} values: {items[0]}, …, {items[-1]}", 300)


def _describe_trace(trace: Any) -> str:
    properties = trace.to_plotly_json().items()
    arrays = [(key, value) for key, value in properties if isinstance(value, list | tuple) or hasattr(value, "ravel")]
    name = f" {trace.name!r}" if trace.name else ""
    return "; ".join([f"- {trace.type}{name}", *(f"{key}: {_describe_values(value)}" for key, value in arrays)])


def describe_figure(figure: Any) -> str:
    layout = figure.layout
    titles = {"title": layout.title.text, "x axis": layout.xaxis.title.text, "y axis": layout.yaxis.title.text}
    lines = ["; ".join(["Plotly figure", *(f"{part}: {text}" for part, text in titles.items() if text)])]
    lines += [_describe_trace(trace) for trace in figure.data[:MOST_TRACES]]
    if len(figure.data) > MOST_TRACES:
        lines.append(f"… and {len(figure.data) - MOST_TRACES} more traces")
    return "\n".join(lines)
