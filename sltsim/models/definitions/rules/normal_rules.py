"""Small quadrature rules for a standard normal vector."""

import math

import numpy as np

from sltsim.numerics import Array
from sltsim.numerics.quadrature import (
    QuadratureRule,
    build_normal_rule,
    build_product_rule,
    build_rule,
    build_simplex_rule,
)

_GAUSS_NODE_COUNTS = {1: 8, 2: 5, 3: 4}  # by dimension


def build_error_rule(output_count: int, input_count: int) -> tuple[QuadratureRule, bool]:
    """Return the finest noise rule that keeps the node count small, and whether it is a simplex."""
    for node_count, max_total in ((5, 70), (3, 250 if output_count > 1 else math.inf)):
        if input_count * node_count**output_count <= max_total:
            return build_product_rule([build_normal_rule(node_count)] * output_count), False
    return build_simplex_rule(output_count), True


def build_fourth_moment_rule(p: int) -> tuple[QuadratureRule, bool]:
    """Return a rule in p dimensions that is exact to degree 4, and whether it is to no higher one.

    Stroud's rule has nodes on the axes and at the vertices of a cube. An orthogonal array of
    strength 4 has the same moments as all 2ᵖ vertices.
    """
    if p in _GAUSS_NODE_COUNTS:
        return build_product_rule([build_normal_rule(_GAUSS_NODE_COUNTS[p])] * p), False
    axes = math.sqrt((p + 2) / 2) * np.vstack([np.eye(p), -np.eye(p)])
    vertices = math.sqrt((p + 2) / (p - 2)) * _build_orthogonal_array(p)
    weights = np.repeat([4, (p - 2) ** 2 / len(vertices)], [len(axes), len(vertices)])
    return build_rule(np.vstack([axes, vertices]), weights), True


def _build_orthogonal_array(column_count: int) -> Array:
    """Return Walsh functions as columns, of which no four or fewer have a constant product."""
    masks: list[int] = []
    sums = [{0} for _ in range(4)]  # sums[k] has the XOR of any k or fewer masks
    mask = 0
    while len(masks) < column_count:
        mask += 1
        if mask not in sums[3]:
            masks.append(mask)
            for k in (3, 2, 1):
                sums[k] |= {mask ^ other for other in sums[k - 1]}
    rows = np.arange(2 ** mask.bit_length())[:, None]
    return (-1.0) ** np.bitwise_count(rows & masks)
