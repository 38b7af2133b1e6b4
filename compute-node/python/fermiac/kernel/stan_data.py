"""Writes a dict of the workspace, or a JSON file in it, as Stan JSON for `data_from`."""

import hashlib
import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy

from fermiac.errors import Json, Refusal, suggest
from fermiac.kernel.outbox import Outbox

MOST_BYTES = 200_000_000
_EXPECTED = 'data_from names a dict such as {"N": 3, "y": np.array([...])}, or a JSON file in the workspace.'


def _refusal(message: str, hint: str = _EXPECTED) -> Refusal:
    return Refusal("invalid_data", message, hint)


def _plain(value: Any, place: str) -> Any:
    if isinstance(value, bool):
        return int(value)
    if isinstance(value, float) and not math.isfinite(value):
        return "NaN" if math.isnan(value) else "Inf" if value > 0 else "-Inf"
    if value is None or isinstance(value, int | float | str):
        return value
    if isinstance(value, complex):
        return [_plain(value.real, place), _plain(value.imag, place)]
    if isinstance(value, Mapping):
        return {str(key): _plain(item, place) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(item, place) for item in value]
    if not hasattr(value, "__array__"):
        raise _refusal(f"{place} holds a {type(value).__name__}, which Stan cannot read.", "Give numbers and arrays.")
    array = numpy.asanyarray(value.detach().cpu() if hasattr(value, "detach") else value)
    if array.dtype.kind in "mM":
        raise _refusal(f"{place} holds dates or durations.", "Turn them into numbers, such as days.")
    is_ready = array.dtype.kind in "iuf" and numpy.isfinite(array).all()
    return array.tolist() if is_ready else _plain(array.tolist(), place)


def _find(name: str, variables: Mapping[str, object], root: str) -> object:
    if name in variables:
        return variables[name]
    path = Path(root, name).resolve()
    if not path.is_relative_to(Path(root).resolve()) or not path.is_file():
        dicts = [known for known, value in variables.items() if isinstance(value, Mapping)]
        near = suggest(name, [*dicts, *(file.name for file in Path(root).glob("*.json"))], _EXPECTED)
        raise _refusal(f"The workspace has no variable or file {name}.", near)
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise _refusal(f"{name} is not JSON: {error}.") from None


def export_stan_data(name: str, variables: Mapping[str, object], outbox: Outbox) -> Json:
    data = _find(name, variables, outbox.root)
    if not isinstance(data, Mapping):
        raise _refusal(f"{name} is a {type(data).__name__}, not a dict.", f"{_EXPECTED} For a table, use save_dataset.")
    plain = {str(key): _plain(value, f"{name}[{key!r}]") for key, value in data.items()}
    content = json.dumps(plain, separators=(",", ":")).encode()
    if len(content) > MOST_BYTES:
        message = f"{name} is {len(content) // 10**6} MB as JSON, over the limit of {MOST_BYTES // 10**6} MB."
        raise Refusal("too_large", message, "Store its columns with save_dataset.")
    return {"file": outbox.add("data.json", content), "sha256": hashlib.sha256(content).hexdigest()}
