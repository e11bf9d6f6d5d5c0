"""Field types that normalize the notations of a value, so that equal studies compare equal."""

import re
from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from sltsim.theory.expressions import evaluate_expression

# Arguments may be text, so only the notations for one number are evaluated: 1e3, 1/4, 2*10^-3.
# Other formulas, such as the layer widths 6-5-4, stay text.
_SIGN = r"[-+\N{MINUS SIGN}]?"
_LITERAL = rf"[\d_.]+(e{_SIGN}\d+)?"
_EXPONENT = rf"({_SIGN}{_LITERAL}|\({_SIGN}{_LITERAL}(/{_LITERAL})?\))"
_POWER = rf"{_LITERAL} *(\^|\*\*) *{_EXPONENT}"
_TERM = rf"(({_LITERAL} *\* *)?{_POWER}|{_LITERAL})"
_NUMERIC_TEXT = re.compile(rf"{_SIGN}{_TERM}( */ *{_TERM})?", re.IGNORECASE)


def _parse_number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("must be a number")
    if isinstance(value, str) and "," in value:
        raise ValueError(f"{value!r} is ambiguous; write 0.5 or 1000, and lists as [1, 2]")
    return evaluate_expression(value, {}) if isinstance(value, str) else value


def _convert_numpy(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else value


def _convert_to_list(value: Any) -> list[Any]:
    value = _convert_numpy(value)
    return list(value) if isinstance(value, list | tuple | range) else [value]


def _parse_argument(value: Any) -> Any:
    """Convert 1e3, 10^3 and 1000.0 to the integer 1000, and 1/4 to a float."""
    value = _convert_numpy(value)
    if isinstance(value, list | tuple):
        return [_parse_argument(item) for item in value]
    if isinstance(value, str) and _NUMERIC_TEXT.fullmatch(value):
        value = evaluate_expression(value, {})
    if not isinstance(value, int | float | str | dict | None):
        raise ValueError("must be a number, text or a list of them")
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return int(value)
    return value


def _convert_number_to_text(value: Any) -> Any:
    return str(value) if isinstance(value, int | float) else value


def _validate_coordinate(values: list[Any]) -> list[Any]:
    has_mixed_types = len({isinstance(value, str) for value in values}) > 1
    if has_mixed_types or not all(isinstance(value, int | float | str) for value in values):
        raise ValueError("must be all numbers or all text; put a vector under arguments")
    return list(dict.fromkeys(values))


def _round_sample_size(n: float) -> float:
    if abs(n - round(n)) > 1e-9 * n:
        raise ValueError(f"{n:g} is not an integer number of observations")
    # np.logspace differs from 1e23 in the last digit, and `sel` needs the exact coordinate.
    return float(round(n)) if n < 1e15 else float(f"{n:.14e}")


def _sort_unique(values: Iterable[float]) -> list[float]:
    return sorted(set(values))


Number = Annotated[float, BeforeValidator(_parse_number), Field(allow_inf_nan=False)]
PositiveNumber = Annotated[Number, Field(gt=0)]
NonNegativeInteger = Annotated[int, BeforeValidator(_parse_number), Field(ge=0)]
SampleSize = Annotated[Number, Field(ge=2), AfterValidator(_round_sample_size)]
Argument = Annotated[Any, BeforeValidator(_parse_argument)]
Formula = Annotated[str, BeforeValidator(_convert_number_to_text)]

# Metadata for list fields.
ONE_OR_MORE = (Field(min_length=1), BeforeValidator(_convert_to_list))
COORDINATE = AfterValidator(_validate_coordinate)
SORTED_UNIQUE = AfterValidator(_sort_unique)
