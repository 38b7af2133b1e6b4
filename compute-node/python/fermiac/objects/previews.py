"""Small views of large values. They leave things out and say so, but never round."""

import dataclasses
import inspect
import json
from collections.abc import Mapping, MappingView, Sequence, Set
from itertools import islice
from typing import Any

from fermiac.errors import Json, shorten
from fermiac.objects.iterators import Stream
from fermiac.objects.plain import NotPlain, is_instance, scalar

PREVIEW_BYTES = 7000
MARKDOWN_ROWS = 30
MARKDOWN_COLUMNS = 12
# Each is tried until one fits: items in a container, and characters in a text.
SIZES = ((100, 4000), (30, 400), (10, 120), (4, 60), (1, 40))
SKETCHED_VALUES = 2000
METHOD_BYTES = 3500


def json_bytes(value: object) -> int:
    return len(json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode(errors="backslashreplace"))


def _has_no_text(value: object) -> bool:
    return all(getattr(type(value), name) is getattr(object, name) for name in ("__repr__", "__str__"))


def _fields(value: Any) -> Json | None:
    """The public attributes of a record, or of an object whose repr would show only its address."""
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value) if field.repr}
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return dict(zip(value._fields, value, strict=True))
    if _has_no_text(value) or is_instance(value, "pydantic.main", "BaseModel"):
        return {name: item for name, item in getattr(value, "__dict__", {}).items() if name[:1] != "_"} or None
    return None


class Sketch:
    def __init__(self, items: int, characters: int) -> None:
        self.items, self.characters = items, characters
        self._remaining = SKETCHED_VALUES

    def of(self, value: Any, parents: tuple[int, ...] = ()) -> Any:
        self._remaining -= 1
        try:
            plain = scalar(value)
            return shorten(plain, self.characters) if isinstance(plain, str) else plain
        except NotPlain:
            pass
        if id(value) in parents:
            return "<cycle>"
        if len(parents) > 5 or self._remaining < 0:
            return f"<{type(value).__name__}>"
        parents = (*parents, id(value))
        if isinstance(value, bytes | bytearray | memoryview):
            return f"{len(value):,} bytes: {shorten(repr(bytes(value[:100])), self.characters)}"
        if is_instance(value, "pandas", "DataFrame") or is_instance(value, "pandas", "Series"):
            return self._table(value, parents)
        if (
            is_instance(value, "numpy", "ndarray")
            or is_instance(value, "torch", "Tensor")
            or is_instance(value, "jax", "Array")
        ):
            return {"shape": list(value.shape), "dtype": str(value.dtype), "values": self._array(value, parents)}
        if isinstance(value, Stream):
            return {"first_items": self.of(value.peek(), parents)}
        mapping = value if isinstance(value, Mapping) else _fields(value)
        if mapping is not None:
            shown = {self._key(key): self.of(item, parents) for key, item in islice(mapping.items(), self.items)}
            return shown | ({"…": f"{len(mapping) - len(shown):,} more"} if len(mapping) > len(shown) else {})
        if (isinstance(value, Sequence | Set | MappingView) and not isinstance(value, range)) or is_instance(
            value, "pandas", "Index"
        ):
            return self._list([self.of(item, parents) for item in islice(value, self.items)], len(value))
        # The default repr shows only an address.
        text = repr(value)
        return shorten(str(value) if text == object.__repr__(value) else text, self.characters)

    def _key(self, key: object) -> str:
        return shorten(key if isinstance(key, str) else repr(key), self.characters)

    def _list(self, shown: list[Any], length: int) -> list[Any]:
        return shown if len(shown) == length else [*shown, f"… {length - len(shown):,} more"]

    def _array(self, array: Any, parents: tuple[int, ...]) -> Any:
        if is_instance(array, "numpy", "matrix"):
            array = array.A
        if is_instance(array, "numpy", "generic") or not hasattr(array, "ndim"):
            return self.of(array, parents)
        if array.ndim <= 1:
            head = array[: self.items] if array.ndim else array.reshape(1)
            # `tolist` would turn NumPy's times into bare integers.
            values = [
                self.of(item, parents) for item in (head if getattr(head.dtype, "kind", "f") in "Mm" else head.tolist())
            ]
            return self._list(values, len(array)) if array.ndim else values[0]
        rows = range(min(self.items, len(array)))
        return self._list([self._array(array[row], parents) for row in rows if self._remaining > 0], len(array))

    def _table(self, table: Any, parents: tuple[int, ...]) -> Any:
        rows, columns = len(table), table.shape[1] if table.ndim == 2 else 1
        is_small = (
            len(parents) == 1
            and rows <= min(self.items, MARKDOWN_ROWS)
            and columns <= min(self.items, MARKDOWN_COLUMNS)
        )
        head = table.iloc[: rows if is_small else min(self.items, 10)]
        head = (
            head.iloc[:, : self.items] if head.ndim == 2 else head.to_frame("value" if head.name is None else head.name)
        )
        names = [self._key(name) for name in head.columns]
        index_name = ", ".join(str(name) for name in head.index.names if name is not None)
        body = [[self.of(cell, parents) for cell in row] for row in head.itertuples(name=None)]
        if is_small:
            return _markdown([[index_name, *names], ["---"] * (columns + 1), *body])
        return {
            "shape": list(table.shape),
            "columns": self._list(names, columns),
            "dtypes": [str(dtype) for dtype in head.dtypes],
            "index": [row[0] for row in body],
            "first_rows": [row[1:] for row in body],
        }


def _markdown(rows: list[list[Any]]) -> str:
    def cell(value: object) -> str:
        return str(value).replace("\\", "\\\\").replace("|", "\\|").replace("\n", "\\n").replace("\r", "\\r")

    return "\n".join(f"| {' | '.join(map(cell, row))} |" for row in rows)


def method_names(kind: type) -> list[str]:
    methods, size = [], 0
    for name in dir(kind):
        member = inspect.getattr_static(kind, name, None)
        if not name.startswith("_") and (callable(member) or isinstance(member, classmethod)):
            size += len(name) + 3
            methods.append(name if size <= METHOD_BYTES else "…")
    return list(dict.fromkeys(methods))


def preview(value: object) -> Any:
    for items, characters in SIZES:
        sketch = Sketch(items, characters).of(value)
        if json_bytes(sketch) <= PREVIEW_BYTES:
            break
    return sketch
