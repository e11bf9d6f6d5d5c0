"""Formulas such as `(H+1)/4 if H > r else 1/2`, evaluated without `eval`."""

import ast
import itertools
import math
import operator
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from sltsim.errors import InputError

MAX_FORMULA_LENGTH = 500

type _Evaluator = Callable[[], float]

_OPERATORS: dict[type, Callable[..., float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: math.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Not: operator.not_,
}
_FUNCTIONS: dict[str, Callable[..., float]] = {
    "min": min,
    "max": max,
    "floor": math.floor,
    "sqrt": math.sqrt,
}
_COMPARISONS: dict[type, Callable[[float, float], bool]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}
_SYMBOLS = str.maketrans({"^": "**", "\N{MINUS SIGN}": "-", "≤": "<=", "≥": ">=", "≠": "!="})
_SYNTAX_HINT = (
    "use numbers, arguments, + - * / // % ** ^, min, max, floor, sqrt "
    "and conditionals such as 'a if H > r else b'"
)


def evaluate_expression(formula: str | float, variables: Mapping[str, Any]) -> float:
    """Evaluate a formula in floating-point arithmetic.

    Parameters
    ----------
    formula : str or float
        Numbers, variables, ``+ - * / // %``, powers (``^`` or ``**``), calls of `min`, `max`,
        `floor` and `sqrt`, and ``a if condition else b``. A condition may use comparisons, ``and``,
        ``or`` and ``not``, as in Python.
    variables : mapping
        Values by name. Only the numeric ones can be used.

    Returns
    -------
    float
        A finite value.

    Raises
    ------
    InputError
        If `formula` has other syntax, an unknown variable or no finite value.

    Examples
    --------
    >>> evaluate_expression("(H + 1) / 2^2", {"H": 2})
    0.75
    >>> evaluate_expression("1/r if 0 < r < H else H/2", {"H": 3, "r": 0})
    1.5
    """
    numbers = {name: value for name, value in variables.items() if isinstance(value, int | float)}
    source = _normalize_formula(formula)
    root = _parse_formula(formula)
    match root:
        case ast.Compare() | ast.BoolOp() | ast.UnaryOp(ast.Not()):
            raise InputError(f"{formula!r} is a condition, not a number; {_SYNTAX_HINT}")
    evaluate = _compile_node(root, numbers, source)
    try:
        value = evaluate()
    except (ArithmeticError, ValueError, TypeError) as error:
        raise InputError(f"{formula!r} cannot be evaluated: {error}") from None
    if not math.isfinite(value):
        raise InputError(f"{formula!r} is not a finite number")
    return value


def uses_variable(formula: str | float, name: str) -> bool:
    """Return whether `formula` refers to the variable `name`."""
    nodes = ast.walk(_parse_formula(formula))
    return any(isinstance(node, ast.Name) and node.id == name for node in nodes)


def _normalize_formula(formula: str | float) -> str:
    return str(formula).strip().translate(_SYMBOLS)


def _parse_formula(formula: str | float) -> ast.expr:
    source = _normalize_formula(formula)
    if len(source) > MAX_FORMULA_LENGTH:
        raise InputError(f"the formula is longer than the limit of {MAX_FORMULA_LENGTH} characters")
    try:
        return ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError):
        raise InputError(f"{formula!r} is not a formula; {_SYNTAX_HINT}") from None


def _compile_node(node: ast.expr, numbers: Mapping[str, float], source: str) -> _Evaluator:
    """Validate every branch of `node`, and return a function that evaluates only those taken."""
    function: Callable[..., float]
    is_lazy = False
    match node:
        case ast.Constant(value) if isinstance(value, int | float) and not isinstance(value, bool):
            return partial(float, value)
        case ast.Name(name) if name in numbers:
            return partial(float, numbers[name])
        case ast.Name(name):
            hint = f"; use one of {', '.join(numbers)}" if numbers else ""
            raise InputError(f"{name!r} is not a number{hint}")
        case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
            function, operands = _OPERATORS[type(op)], [left, right]
        case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
            function, operands = _OPERATORS[type(op)], [operand]
        case ast.Call(ast.Name(name), operands, []) if name in _FUNCTIONS:
            function = _FUNCTIONS[name]
        case ast.Compare(left, ops, others) if all(type(op) in _COMPARISONS for op in ops):
            function, operands, is_lazy = partial(_compare_chain, ops), [left, *others], True
        case ast.BoolOp(op, operands):
            function, is_lazy = partial(_short_circuit, isinstance(op, ast.Or)), True
        case ast.IfExp(condition, if_true, if_false):
            function, operands, is_lazy = _select_branch, [condition, if_true, if_false], True
        case _:
            text = ast.get_source_segment(source, node)
            raise InputError(f"{text!r} is not allowed in a formula; {_SYNTAX_HINT}")
    evaluators = [_compile_node(operand, numbers, source) for operand in operands]
    if is_lazy:
        return partial(function, *evaluators)
    return partial(_apply_function, function, evaluators)


def _apply_function(function: Callable[..., float], operands: list[_Evaluator]) -> float:
    return float(function(*[evaluate() for evaluate in operands]))


def _compare_chain(ops: list[ast.cmpop], *operands: _Evaluator) -> float:
    # Compare 12 significant digits, so that 3*0.1 == 0.3.
    pairs = itertools.pairwise(float(f"{evaluate():.12g}") for evaluate in operands)
    return float(all(_COMPARISONS[type(op)](*pair) for op, pair in zip(ops, pairs, strict=True)))


def _short_circuit(stop_value: bool, *operands: _Evaluator) -> float:
    for evaluate in operands:
        if bool(value := evaluate()) == stop_value:
            break
    return value


def _select_branch(condition: _Evaluator, if_true: _Evaluator, if_false: _Evaluator) -> float:
    return if_true() if condition() else if_false()
