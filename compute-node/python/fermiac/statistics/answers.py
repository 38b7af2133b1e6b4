"""What the worker's functions return and raise."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

type Statistic = float | str
type Fields = dict[str, object]
# Puts a question to the node in the middle of a call, once the files have been read.
type Ask = Callable[[Fields], Any]

LEAST_DIGITS = 4
EXACT_DIGITS = 10


@dataclass
class Answer:
    value: object
    attachments: dict[str, bytes] = field(default_factory=dict)


@dataclass
class RefusalError(Exception):
    """A failure whose text is meant for the user."""

    code: str
    message: str
    hint: str


def statistic(value: float, digits: int = LEAST_DIGITS) -> Statistic:
    """A number by significant digits, in a form that strict JSON can hold."""
    if math.isnan(value):
        return "NaN"
    if math.isinf(value):
        return "Infinity" if value > 0 else "-Infinity"
    return float(f"{value:.{digits}g}")


def digits_to_resolve(value: float, spread: float) -> int:
    """Enough digits to show a hundredth of the spread, however far from zero the value lies."""
    if not 0 < spread < math.inf:
        return EXACT_DIGITS
    ratio = abs(value) / spread
    return min(17, max(LEAST_DIGITS, math.ceil(math.log10(ratio)) + 3)) if 0 < ratio < math.inf else LEAST_DIGITS
