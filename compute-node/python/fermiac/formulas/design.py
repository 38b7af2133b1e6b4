"""Evaluates a formula on some rows, learning its state from them or replaying a state learned earlier."""

import base64
import re
import warnings
from typing import Any, NotRequired, TypedDict

import numpy
import pandas
from formulaic import Formula, ModelSpec, SimpleFormula
from formulaic.errors import DataMismatchWarning, FormulaicError
from formulaic.parser.types import Factor

from fermiac.formulas.vocabulary import CONTEXT, refusal, unknown_names
from fermiac.statistics.answers import Answer

MOST_VALUES = 40_000_000
_EXAMPLE = 'Write predictors as in "a * b + scale(c) + bs(d, df=5)", and put `backticks` around a name with spaces.'


class SentColumn(TypedDict):
    name: str
    values: str
    """Doubles in base64: with `levels`, codes from 0."""
    levels: NotRequired[list[str]]


def _to_json(value: Any) -> Any:
    """Encodes a value as JSON, tagging what would be lost: arrays, keys that are not text, and non-finite numbers."""
    if isinstance(value, dict):
        return {"items": [[_to_json(key), _to_json(item)] for key, item in value.items()]}
    if isinstance(value, numpy.ndarray) and value.ndim:
        return {"array": _to_json(value.tolist())}
    if isinstance(value, list | tuple):
        return [_to_json(item) for item in value]
    plain = value.item() if isinstance(value, numpy.generic | numpy.ndarray) else value
    return {"float": str(plain)} if isinstance(plain, float) and not numpy.isfinite(plain) else plain


def _from_json(value: Any) -> Any:
    match value:
        case {"items": items}:
            return {_from_json(key): _from_json(item) for key, item in items}
        case {"array": items}:
            return numpy.array(_from_json(items))
        case {"float": text}:
            return float(text)
        case list():
            return [_from_json(item) for item in value]
    return value


def _cells(column: SentColumn) -> Any:
    values = numpy.frombuffer(base64.b64decode(column["values"]))
    levels = column.get("levels")
    return values if levels is None else pandas.Categorical.from_codes(values.astype(int), pandas.Index(levels))


def _first_line(error: Exception) -> str:
    return str(error).split("\n", 1)[0][:300]


def _parse(formula: str) -> SimpleFormula:
    try:
        parsed = Formula(formula)
    except (FormulaicError, SyntaxError) as error:
        if "`.` operator" in str(error):
            raise refusal("uses . for all columns.", "List the columns.") from None
        if "|" not in formula:
            raise refusal(f"cannot be read. {_first_line(error)}", _EXAMPLE) from None
        parsed = None
    if isinstance(parsed, SimpleFormula):
        return parsed
    raise refusal(
        "has a left side or a group term such as (1 | g).",
        "A formula lists only predictors. Bind a group as an int array, and index a vector of effects by it.",
    )


def _unknown(formula: SimpleFormula, columns: list[str]) -> list[str]:
    names: list[str] = []
    for factor in (factor for term in formula for factor in term.factors):
        if factor.eval_method is Factor.EvalMethod.PYTHON:
            names += unknown_names(factor.expr, columns)
        elif factor.eval_method is Factor.EvalMethod.LOOKUP and factor.expr not in columns:
            names.append(factor.expr)
    return list(dict.fromkeys(names))


def _evaluate(spec: ModelSpec, frame: pandas.DataFrame) -> Any:
    with warnings.catch_warnings(), numpy.errstate(all="ignore"):
        warnings.simplefilter("error", DataMismatchWarning)
        try:
            return spec.get_model_matrix(frame, context=CONTEXT)
        except DataMismatchWarning as warning:
            cells = re.sub(r"np\.\w+\(([^)]*?)(\.0)?\)", r"\1", str(warning).partition("{")[2].partition("}")[0])[:200]
            raise refusal(
                f"meets a level that the training rows lack, or that its levels= leaves out: {cells}.",
                "A factor has no effect for such a level. Bind a group that may be new as an int array.",
            ) from None
        except (FormulaicError, ValueError, TypeError) as error:
            raise refusal(f"cannot be evaluated. {_first_line(error)}", _EXAMPLE) from None


def design_matrix(
    _files: object, formula: str, rows: int, columns: list[SentColumn], factors: Any = None, transforms: Any = None
) -> Answer:
    parsed = _parse(formula)
    if unknown := _unknown(parsed, [column["name"] for column in columns]):
        return Answer({"unknown": unknown})
    spec = ModelSpec(
        formula=parsed,
        output="numpy",
        na_action="ignore",
        transform_state=_from_json(transforms) or {},
        encoder_state={
            code: (Factor.Kind.CATEGORICAL, {"categories": levels})
            for code, levels in (_from_json(factors) or {}).items()
        },
    )
    frame = pandas.DataFrame({column["name"]: _cells(column) for column in columns}, index=pandas.RangeIndex(rows))
    matrix = _evaluate(spec, frame)
    if matrix.size > MOST_VALUES:
        raise refusal(f"gives {matrix.size} values, over the limit of {MOST_VALUES}.", "Use fewer rows or terms.")
    learned = matrix.model_spec
    states = {code: state for code, (_, state) in learned.encoder_state.items()}
    return Answer(
        {
            # Every number arrives as a double, which would name the level 6 as 6.0.
            "names": [re.sub(r"(\d)\.0\](?=:|$)", r"\1]", name) for name in learned.column_names],
            "values": base64.b64encode(numpy.ascontiguousarray(matrix, dtype=float).tobytes()).decode(),
            "factors": _to_json({code: state["categories"] for code, state in states.items() if "categories" in state}),
            "transforms": _to_json(learned.transform_state),
        }
    )


def warm_up() -> None:
    """Loads what formulaic imports only when a formula first needs it."""
    values = base64.b64encode(numpy.arange(8.0).tobytes()).decode()
    design_matrix([], "C(x) + scale(x) + bs(x, df=4)", 8, [{"name": "x", "values": values}])
