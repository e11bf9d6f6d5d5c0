"""A model's `quadrature_limit`, from the quadrature checks of all its runs."""

from collections.abc import Mapping

import numpy as np

from sltsim.models.quadrature_check import find_largest_resolved_t
from sltsim.numerics import Array
from sltsim.sampling.smc.tempered_run import TEMPERING_SCHEDULE


def apply_quadrature_check(
    groups: Mapping[str, dict[str, tuple[tuple[str, ...], Array]]], n: Array
) -> None:
    """Lower the variable `quadrature_limit` to the largest n or t that passed the check."""
    cube, runs = groups["/"], groups["ladders"]
    if "level_unresolved" in runs:
        fractions = runs["level_unresolved"][1].mean(axis=0)
        limit = find_largest_resolved_t(np.array(TEMPERING_SCHEDULE[: len(fractions)]), fractions)
    elif "unresolved" in cube:
        limit = find_largest_resolved_t(n, cube["unresolved"][1].max(axis=0))
    else:
        return
    cube["quadrature_limit"] = (), np.minimum(cube["quadrature_limit"][1], limit)
