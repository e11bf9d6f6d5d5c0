"""Gaussian latent forests, whose truth is a subforest."""

from fractions import Fraction
from typing import Any

from sltsim.models.builtin.latent.latent_forest import (
    build_latent_forest,
    count_degrees,
    parse_forest,
)
from sltsim.theory.invariants import Family, Invariants


def compute_invariants(edges: Any, true_edges: Any, scale: float) -> Invariants:
    forest = parse_forest(edges, true_edges)
    degrees, true_degrees = count_degrees(forest.edges), count_degrees(forest.true_edges)
    true_nodes = {*forest.leaves, *true_degrees}
    dimension = len(forest.leaves) + len(forest.true_edges) - [*true_degrees.values()].count(2)
    endpoint_count = sum(degrees[node] - true_degrees[node] for node in true_nodes)
    m = 1 + sum(degree == 2 for node, degree in degrees.items() if node not in true_nodes)
    return Invariants(Fraction(dimension, 2) + Fraction(endpoint_count, 4), m)


FAMILY = Family(build_latent_forest, compute_invariants, "Drton, Lin, Weihs and Zwiernik (2017)")
