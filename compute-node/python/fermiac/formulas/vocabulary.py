"""What a formula may say: only what works row by row, or learns a state that can be replayed on other rows."""

import ast
import re
from collections.abc import Collection
from typing import Any

import numpy
from formulaic.transforms import TRANSFORMS, basis_spline
from formulaic.utils.stateful_transforms import stateful_transform

from fermiac.statistics.answers import RefusalError


def _spline(x: Any, *args: Any, _state: Any = None, **kwargs: Any) -> Any:
    """`bs`, extrapolated past the training range as in R, since held-out rows nearly always go past it."""
    return basis_spline(x, *args, **{"extrapolation": "extend", **kwargs}, _state=_state)


CONTEXT: dict[str, object] = {
    **{name: getattr(numpy, name) for name in ("abs", "sqrt", "log1p", "sin", "cos", "pi")},
    "bs": stateful_transform(_spline),
    "factor": TRANSFORMS["C"],
    "exp10": lambda x: 10.0**x,
}
_NAMES = {*TRANSFORMS, *CONTEXT} - {"lag", "hashed", "Q"}
_NUMPY = {name for name, value in vars(numpy).items() if isinstance(value, numpy.ufunc) and not value.signature}
_ATTRIBUTES = {
    "np": {*_NUMPY, "where", "clip", "round", "pi", "e"},
    "contr": {"treatment", "SAS", "sum", "helmert", "diff", "poly"},
}
_SYNTAX = (
    *(ast.Expression, ast.Call, ast.keyword, ast.Name, ast.Attribute, ast.Constant, ast.List, ast.Tuple, ast.Load),
    *(ast.BinOp, ast.UnaryOp, ast.Compare, ast.operator, ast.unaryop, ast.cmpop),
)
_QUOTED = re.compile(r"`([^`]*)`")


def refusal(message: str, hint: str) -> RefusalError:
    """`message` follows "The formula for X"."""
    return RefusalError("invalid_data", message, hint)


def _forbidden(what: str) -> RefusalError:
    return refusal(
        f"uses {what}, which a formula may not: it cannot read files, and works only row by row on its columns.",
        "It may use arithmetic, np.log and the like, scale, center, poly, bs, cr, cc, C and I. "
        "Make any other column in execute_python, and call save_dataset.",
    )


def unknown_names(code: str, columns: Collection[str]) -> list[str]:
    """The names in a factor's Python code that could only be columns, and are not. Refuses all other foreign code."""
    unknown = [name for name in _QUOTED.findall(code) if name not in columns]
    for node in ast.walk(ast.parse(_QUOTED.sub("(0)", code).strip(), mode="eval")):
        if not isinstance(node, _SYNTAX) or isinstance(node, ast.MatMult):
            raise _forbidden(f"`{ast.unparse(node)[:60] or '@'}`")
        if isinstance(node, ast.BitXor):
            raise refusal("uses ^ inside a function, where it is not a power.", "Write I(x**2).")
        if isinstance(node, ast.Attribute) and node.attr not in _ATTRIBUTES.get(ast.unparse(node.value), ()):
            raise _forbidden(ast.unparse(node)[:60])
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id not in _NAMES:
            raise _forbidden(f"{node.func.id}()")
        if isinstance(node, ast.Name) and node.id not in _NAMES and node.id not in columns:
            unknown.append(node.id)
    return unknown
