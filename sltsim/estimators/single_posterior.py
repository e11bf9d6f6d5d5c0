"""The criteria of one data set, from weighted draws of its own posterior."""

import numpy as np

from sltsim.estimators.criteria import (
    SampleCumulants,
    Values,
    compute_generalization_error,
    compute_terms_from_draws,
    concatenate_values,
    sum_training_criteria,
)
from sltsim.models.interfaces import StatisticalModel
from sltsim.numerics import Array
from sltsim.numerics.chunking import split_points
from sltsim.sampling.energies import MAX_SINGLE_PRECISION_N


def estimate_pointwise_terms(
    model: StatisticalModel, x: Array, n: float, w: Array, weights: Array, beta: float
) -> Values:
    """Return E_w[f] at each point of a data set of size n, and what each criterion adds to it."""
    if x is model.quadrature.nodes:  # they stay one array, for which f is most precise
        return compute_terms_from_draws(model.compute_log_ratio(w, x), weights, beta)
    is_approximate = n <= MAX_SINGLE_PRECISION_N
    compute_f = model.approximate_log_ratio if is_approximate else model.compute_log_ratio
    chunks = split_points(x, len(weights))
    return concatenate_values(
        [compute_terms_from_draws(compute_f(w, chunk), weights, beta) for chunk in chunks]
    )


def estimate_criteria(
    model: StatisticalModel,
    x: Array,
    counts: Array,
    L: float,
    w: Array,
    weights: Array,
    beta: float,
    bessel_factor: float = 1,
) -> dict[str, float]:
    """Return the criteria, given L = E_w[Σ f(xᵢ)], which a sum over points would lose at large n.

    Every other term is a variance to leading order, and is multiplied by `bessel_factor`.
    """
    terms = estimate_pointwise_terms(model, x, counts.sum(), w, weights, beta)
    values = sum_training_criteria(terms, bessel_factor * counts, np.array(L))
    K, _, f = model.compute_divergence_and_log_ratio(w)
    at_nodes, q = SampleCumulants(f[None], weights[None]), bessel_factor * model.quadrature.weights
    G = compute_generalization_error(at_nodes, q, weights @ K, counts.sum())
    return {name: float(value) for name, value in (values | {"excess_G": G[0]}).items()}
