"""Gaussian latent forests: two leaves' correlation is the product of those on the path between."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from sltsim.errors import InputError, NoSuchModel
from sltsim.models.builtin.argument_types import PositiveFloat
from sltsim.models.builtin.building.sequences import Edge, parse_edges
from sltsim.models.builtin.building.truths import LARGEST_N
from sltsim.models.definitions.gaussian import MAX_VARIABLE_COUNT, Gaussian
from sltsim.models.measures.distributions import Gamma, Uniform
from sltsim.numerics import Array


class Forest(NamedTuple):
    """The nodes are numbered from 1. Those with fewer than two edges are the observed leaves."""

    edges: list[Edge]
    true_edges: list[Edge]
    leaves: list[int]


def count_degrees(edges: Iterable[Edge]) -> Counter[int]:
    return Counter(node for edge in edges for node in edge)


def parse_forest(edges: Any, true_edges: Any) -> Forest:
    edges, true_edges = parse_edges(edges, "edges"), parse_edges(true_edges, "true_edges")
    if not edges:
        raise NoSuchModel("edges must list at least one edge")
    if missing := [edge for edge in true_edges if edge not in edges]:
        raise NoSuchModel(f"the true edge {missing[0]} is not in edges")
    degrees = count_degrees(edges)
    for node, true_degree in count_degrees(true_edges).items():
        if true_degree == 1 < degrees[node]:
            raise NoSuchModel(f"true_edges ends at the hidden node {node}")
    leaves = [node for node in range(1, max(degrees) + 1) if degrees[node] < 2]
    if len(leaves) > MAX_VARIABLE_COUNT:
        raise InputError(f"edges has {len(leaves)} leaves; the limit is {MAX_VARIABLE_COUNT}")
    return Forest(edges, true_edges, leaves)


def build_latent_forest(
    edges: Any = "1-4,2-4,3-4", true_edges: Any = "none", scale: PositiveFloat = 1.0
) -> Gaussian:
    """The true correlations are 0.7 to 0.85 on `true_edges`, and 0 elsewhere. Variances are 1."""
    forest = parse_forest(edges, true_edges)
    is_connected, is_on_path = _find_paths(forest)

    def compute_covariance(edge: Array, variance: Array) -> Array:
        rho = _stretch_correlations(edge, scale).T
        correlation = np.where(is_on_path[..., None], rho, 1).prod(axis=2) * is_connected[..., None]
        deviation = np.sqrt(variance).T
        return (correlation * deviation * deviation[:, None]).transpose(2, 0, 1)

    is_true = [edge in forest.true_edges for edge in forest.edges]
    true_rho = np.linspace(0.7, 0.85, len(is_true)) * is_true
    return Gaussian(
        covariance=compute_covariance,
        prior={"edge": Uniform(-1, 1), "variance": Gamma(4, 4)},
        truth={
            "edge": _stretch_correlations(true_rho, 1 / scale),
            "variance": np.ones(len(forest.leaves)),
        },
        largest_n=LARGEST_N,
    )


def _stretch_correlations(u: Array, scale: float) -> Array:
    """Apply a smooth bijection of [−1, 1] whose slope at 0 is `scale`."""
    return u if scale == 1 else scale * u / np.sqrt(1 + (scale**2 - 1) * u**2)


def _find_paths(forest: Forest) -> tuple[Array, Array]:
    """Return whether two leaves are connected, and whether each edge lies between them."""
    node_count, edge_count = max(map(max, forest.edges)) + 1, len(forest.edges)
    roots = np.arange(node_count)
    root_paths = np.zeros((node_count, edge_count), dtype=bool)
    for index, (a, b) in enumerate(forest.edges):
        if roots[a] == roots[b]:
            raise InputError(f"edges must form a forest, but {a}-{b} closes a cycle")
        is_moved, link = roots == roots[b], root_paths[a] ^ root_paths[b]
        link[index] = True
        root_paths[is_moved] ^= link
        roots[is_moved] = roots[a]
    roots, root_paths = roots[forest.leaves], root_paths[forest.leaves]
    return roots[:, None] == roots, root_paths[:, None] ^ root_paths
