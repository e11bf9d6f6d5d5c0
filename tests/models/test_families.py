"""K of the families with size arguments, against direct computations, and their arguments."""

import itertools

import numpy as np
import pytest
from scipy import integrate, special, stats

from sltsim.errors import InputError, NoSuchModel
from sltsim.models.builtin.building.sequences import parse_edges, parse_sizes
from sltsim.models.builtin.building.simplex import map_from_simplex, map_to_simplex
from sltsim.models.derivatives.jax_potential import build_jax_potential
from sltsim.models.optimum import estimate_jacobian
from tests.simulations import build_model


def compute_squared_error(true, other):
    return ((true - other) ** 2).sum() / 2


def compute_table_divergence(true, other):
    assert (np.sum(true), np.sum(other)) == pytest.approx((1, 1))
    return special.rel_entr(true, other).sum()


def compute_covariance_divergence(true, other):
    ratio = np.linalg.solve(other, true)
    return (np.trace(ratio) - len(ratio) - np.linalg.slogdet(ratio)[1]) / 2


def integrate_squared_error(true, other):
    return integrate.dblquad(
        lambda *x: compute_squared_error(true(x), other(x)) / 4, -1, 1, -1, 1, epsabs=1e-6
    )[0]


def integrate_density_divergence(true, other):
    return integrate.quad(lambda x: special.rel_entr(true(x), other(x)), -12, 12)[0]


def compute_vandermonde_residuals(a, b):
    exponents = [(i, degree - i) for degree in (1, 3, 5) for i in range(degree + 1)]
    return np.array([(b**index).prod(axis=1) @ a for index in exponents])


def compute_latent_class_table(weights, classes):
    first, second, third = (map_to_simplex(u, 1) for u in np.hsplit(classes, [1, 3]))
    return np.einsum("h,hi,hj,hk->ijk", weights, first, second, third)


def compute_multinomial_table(weights, components):
    counts = [c for c in itertools.product(range(4), repeat=3) if sum(c) == 3]
    return weights @ [stats.multinomial(3, p).pmf(counts) for p in map_to_simplex(components, 1)]


def compute_sequence_table(**coordinates):
    E, initial, T = (map_to_simplex(u, 1) for u in coordinates.values())
    return np.einsum("a,ab,bc,ai,bj,ck->ijk", initial, T, T, E, E, E)


def compute_forest_covariance(edge, variance):
    a, b, c, d, e = edge  # 1-6, 2-6, 3-7, 4-7 and 6-7; the leaf 5 is isolated
    upper = np.zeros((5, 5))
    upper[0, 1:4], upper[1, 2:4] = [a * b, a * e * c, a * e * d], [b * e * c, b * e * d]
    upper[2, 3] = c * d
    return (np.eye(5) + upper + upper.T) * np.sqrt(np.outer(variance, variance))


# The arguments, the distribution as a function of one parameter value, and K from two of those.
CASES = {
    "deep_linear": (
        {"widths": "3-2-4-2", "r": 1},
        lambda W1, W2, W3: W3 @ W2 @ W1,
        compute_squared_error,
    ),
    "tanh_network": (
        {"H": 2, "M": 2, "N": 2},
        lambda a, b: lambda x: np.tanh(b @ x) @ a,
        integrate_squared_error,
    ),
    "vandermonde": (
        {"M": 2, "N": 2, "H": 3, "Q": 2},
        compute_vandermonde_residuals,
        compute_squared_error,
    ),
    "attention": (
        {"tokens": 4, "embedding": 2},
        lambda query, key: special.softmax(query @ key.T, axis=1) / 4,
        compute_table_divergence,
    ),
    "nmf": ({"M": 3, "N": 4, "H": 3, "r": 2}, lambda U, V: U @ V, compute_squared_error),
    "cp_tensor": (
        {"shape": [2, 3, 4], "H": 3, "r": 2},
        lambda A1, A2, A3: np.einsum("hi,hj,hk->ijk", A1, A2, A3),
        compute_squared_error,
    ),
    "factor_analysis": (
        {"p": 6, "k": 3, "r": 2},
        lambda L, psi: L @ L.T + np.diag(psi),
        compute_covariance_divergence,
    ),
    "latent_forest": (
        {"edges": "1-6,2-6,6-7,3-7,4-7", "true_edges": "1-6,2-6"},
        compute_forest_covariance,
        compute_covariance_divergence,
    ),
    "lda": (
        {"M": 4, "N": 3, "H": 3, "r": 2},
        lambda topics, proportions: map_to_simplex(proportions, 1) @ map_to_simplex(topics, 1) / 3,
        compute_table_divergence,
    ),
    "latent_class": (
        {"states": "2x3x3", "H": 3, "r": 2},
        compute_latent_class_table,
        compute_table_divergence,
    ),
    "multinomial_mixture": (
        {"L": 3, "trials": 3, "H": 3},
        compute_multinomial_table,
        compute_table_divergence,
    ),
    "hidden_markov": (
        {"H": 3, "symbols": 3, "length": 3, "r": 2},
        compute_sequence_table,
        compute_table_divergence,
    ),
    "normal_mixture": (
        {"H": 3, "r": 2},
        lambda weights, mean, variance: (
            lambda x: weights @ stats.norm.pdf(x, mean, np.sqrt(1 + variance))
        ),
        integrate_density_divergence,
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_K_matches_a_direct_computation(name):
    arguments, compute_distribution, compute_divergence = CASES[name]
    model = build_model(name, **arguments)
    w = model.optimal_w + 0.4 * (model.prior.draw_test_points(2) - model.optimal_w)
    values = model.prior.unpack_values(np.hstack([model.optimal_w, w]))
    true, *others = (
        compute_distribution(**{key: value[..., i] for key, value in values.items()})
        for i in range(3)
    )
    expected = [compute_divergence(true, other) for other in others]
    tolerance = 1e-2 if model.check_rules else 1e-9  # a quadrature rule is exact only near a zero
    assert model.compute_divergence(w)[0] == pytest.approx(expected, tolerance)


@pytest.mark.parametrize("name", CASES)
def test_family_is_traced(name):
    model = build_model(name, **CASES[name][0], scale=2)
    assert build_jax_potential(model, includes_log_ratio=True).is_traced


@pytest.mark.parametrize("name", CASES)
def test_scale_changes_the_prior_and_not_the_truth(name):
    first, second = (build_model(name, **CASES[name][0], scale=scale) for scale in (1, 2))
    K, other_K = (m.compute_divergence(m.prior.draw_test_points())[0] for m in (first, second))
    assert not np.allclose(K, other_K, rtol=0.01)
    assert second.entropy == pytest.approx(first.entropy)


@pytest.mark.parametrize(
    ("name", "arguments", "dimension"),
    [
        ("nmf", {"M": 4, "N": 4, "H": 3, "r": 3}, 15),
        ("cp_tensor", {"shape": "3x3x3", "H": 3, "r": 3}, 21),
        ("factor_analysis", {"p": 6, "k": 3, "r": 3}, 21),
        ("lda", {"M": 4, "N": 4, "H": 3, "r": 3}, 11),
        ("latent_class", {"features": 3, "H": 2, "r": 2}, 7),
        ("latent_class", {"features": 3, "H": 2, "r": 2, "dependent": 2}, 5),
        ("hidden_markov", {"H": 2, "length": 4, "r": 2}, 5),
    ],
)
def test_truth_is_generic_and_well_conditioned(name, arguments, dimension):
    model = build_model(name, **arguments)
    s = np.linalg.svdvals(estimate_jacobian(model.compute_residuals, model.prior, model.optimal_w))
    assert (s > 1e-7).sum() == (s > 1e-2).sum() == dimension


def test_stick_breaking_is_uniform_on_the_simplex():
    u = np.random.default_rng(0).random((20_000, 3))
    assert all(stats.kstest(p, stats.beta(1, 3).cdf).pvalue > 1e-3 for p in map_to_simplex(u, 1).T)
    assert map_from_simplex(map_to_simplex(u, 3), 3) == pytest.approx(u)


def test_sequences_are_lists_or_text():
    for value in ([3, 2, 10], (3, 2, 10), "3-2-10", "3x2x10", "3 × 2 × 10", " 3, 2, 10 ", "3 2 10"):
        assert parse_sizes(value, "widths") == [3, 2, 10]
    for value in ("2-10,1-3", " 3-1, 10-2", [[1, 3], [10, 2]], ["1-3", "2-10"]):
        assert parse_edges(value, "edges") == [(1, 3), (2, 10)]
    assert parse_edges("none", "edges") == parse_edges([], "edges") == []


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("deep_linear", {"widths": "3-1-3", "r": 2}),
        ("lda", {"N": 2, "H": 3, "r": 3}),
        ("nmf", {"H": 1, "r": 2}),
        ("factor_analysis", {"k": 1, "r": 2}),
        ("cp_tensor", {"shape": "2x2x2", "H": 3, "r": 3}),
        ("latent_class", {"features": 3, "states": "2x2"}),
        ("latent_class", {"r": 2, "dependent": 1}),
        ("latent_forest", {"true_edges": "1-4"}),
        ("latent_forest", {"true_edges": "1-2"}),
        ("normal_mixture", {"H": 1, "r": 2}),
        ("hidden_markov", {"H": 1, "r": 2}),
        ("multinomial_mixture", {"L": 1}),
        ("attention", {"tokens": 1}),
    ],
)
def test_arguments_that_define_no_model(name, arguments):
    with pytest.raises(NoSuchModel):
        build_model(name, **arguments)


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        *(
            ("deep_linear", {"widths": widths}, "widths must be 2 or more integers")
            for widths in (3, "3--3", "3-0-3", "3-2.5", [3, True], "")
        ),
        ("deep_linear", {"widths": "30-30"}, "900 parameters"),
        ("latent_forest", {"edges": "1-2,2-3,1-3"}, "closes a cycle"),
        ("latent_forest", {"edges": "16,26"}, "is not a pair"),
        ("latent_forest", {"edges": "1-2,2-1"}, "an edge twice"),
        ("hidden_markov", {"length": 40}, "atoms"),
        ("vandermonde", {"N": 9, "H": 9}, "more than 4,096 residuals"),
    ],
)
def test_invalid_arguments_are_rejected(name, arguments, message):
    with pytest.raises(InputError, match=message):
        build_model(name, **arguments)
