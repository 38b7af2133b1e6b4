"""The values that JSON carries exactly."""

import datetime
import decimal
import enum
import math
import pathlib
import sys
import uuid
from typing import Any

LARGEST_EXACT_INTEGER = 2**53
DEEPEST = 32
MOST_VALUES = 200_000


class NotPlain(Exception):
    pass


def is_instance(value: object, module: str, name: str) -> bool:
    """Asks without importing: a value cannot be of a type whose module was never loaded."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def _float(value: float) -> float | str:
    if math.isfinite(value):
        return float(value)
    return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"


def scalar(value: Any) -> Any:
    if isinstance(value, enum.Enum):
        return value.value if type(value.value) in (str, int) else value.name
    if value is None or isinstance(value, bool | str):
        return value
    if isinstance(value, int):
        # Through Decimal, since `str` refuses more than 4,300 digits.
        return int(value) if abs(value) <= LARGEST_EXACT_INTEGER else format(decimal.Decimal(value), "f")
    if isinstance(value, float):
        return _float(value)
    if is_instance(value, "numpy", "generic") and value.dtype.kind in "biufcMm":
        exact_as_python = value.dtype.kind in "biuf" and value.itemsize <= 8
        return scalar(value.item()) if exact_as_python else str(value)
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, datetime.timedelta | decimal.Decimal | complex | uuid.UUID | pathlib.PurePath):
        return str(value)
    if is_instance(value, "fractions", "Fraction") or value is getattr(sys.modules.get("pandas"), "NA", None):
        return str(value)
    raise NotPlain


def to_plain(whole: object) -> Any:
    """Raises NotPlain for anything that JSON would change, and for a structure that is cyclic, very deep or huge."""
    remaining = MOST_VALUES

    def convert(value: Any, depth: int) -> Any:
        nonlocal remaining
        if type(value) not in (list, tuple, set, frozenset, dict):
            return scalar(value)
        remaining -= len(value)
        if depth > DEEPEST or remaining < 0:
            raise NotPlain
        if type(value) is not dict:
            return [convert(item, depth + 1) for item in value]
        converted = {str(scalar(key)): convert(item, depth + 1) for key, item in value.items()}
        # JavaScript drops that key.
        if len(converted) < len(value) or "__proto__" in converted:
            raise NotPlain
        return converted

    return convert(whole, 0)
