"""``sltsim rlct``: λ and m of a polynomial."""

import json
import math
import os
from argparse import Namespace

from sltsim.cli.process_pool import open_process_pool
from sltsim.errors import InputError, RunError
from sltsim.theory.expressions import evaluate_expression
lazy from sltsim.api.rlct import estimate_rlct

_FIRST_ROUND_TASK_COUNT = 2


def report_rlct(arguments: Namespace) -> str:
    """Return the result for K, or for the sum of the squares of several expressions."""
    expressions = arguments.expressions
    model = expressions if arguments.generators or len(expressions) > 1 else expressions[0]
    at = None if arguments.at is None else _parse_point(arguments.at)
    try:
        with open_process_pool(arguments.cores or os.process_cpu_count() or 1) as pool:
            for _ in range(_FIRST_ROUND_TASK_COUNT):  # they import while this process does
                pool.submit(_import_sampler)
            result = estimate_rlct(model, at, seed=arguments.seed, client=pool)
    except KeyboardInterrupt:
        raise RunError("interrupted") from None
    if not arguments.json:
        return repr(result)
    numbers = {name: getattr(result, name) for name in ("estimate", "se", "low", "high")}
    fields = {name: None if math.isnan(value) else value for name, value in numbers.items()}
    fields |= {"fraction": None if result.fraction is None else str(result.fraction)}
    fields |= {name: getattr(result, name) for name in ("multiplicity", "note", "convention")}
    return json.dumps(fields)


def _import_sampler() -> None:
    import sltsim.methods.rlct
    import sltsim.models.polynomials.potential  # noqa: F401


def _parse_point(text: str) -> dict[str, float]:
    point = {}
    for assignment in text.split(","):
        name, separator, value = (part.strip() for part in assignment.partition("="))
        if not separator or name in point:
            raise InputError(f"--at: expected each variable once, as in x=1,y=0.5; got {text!r}")
        point[name] = evaluate_expression(value, {})
    return point
