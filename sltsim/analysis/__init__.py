"""Estimates, verdicts and tables, computed from cubes without any simulation."""

VERDICTS = ("confirmed", "rejected", "inconclusive", "measured")
BOUND_RELATIONS = {"lambda_min": "≥", "lambda_max": "≤"}
QUANTITY_NAMES = {  # of everything that a conjecture can claim
    "lambda": "λ",
    "nu": "ν",
    "m": "m",
    "lambda_min": "lower bound",
    "lambda_max": "upper bound",
}
