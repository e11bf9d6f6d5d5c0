"""Models written through the public classes."""

import numpy as np
import pytest
from scipy import stats

import sltsim
from benchmarks import hard_models
from tests.assertions import assert_agrees, get_verdicts
from tests.simulations import simulate_grid_point

UNIFORM = stats.uniform(-1, 2)


def test_network_without_structure_hints_is_confirmed():
    table = sltsim.verify(
        sltsim.simulate(hard_models.build_tanh, conjecture={"lambda": "1/2", "m": 2})
    )
    assert get_verdicts(table, "lambda") == get_verdicts(table, "m") == {"confirmed"}
    assert get_verdicts(table, "nu") == {"measured"}
    assert table["note"].iloc[0].endswith("allows 1/2")


@pytest.mark.parametrize(
    "model", [hard_models.build_determinant(), hard_models.build_inner_product(3)]
)
@pytest.mark.slow
def test_steps_along_a_symmetry_do_not_count_as_mixing(model):
    """Rescaling w appears to decorrelate particles, but alone it gives t·E[K] = 0.56, not ½."""
    runs = sltsim.simulate(model, n=1e26, replicates=16)["ladders"]
    run_means = runs["t_E_K"].sel(t=slice(1e13, None)).mean("t")
    assert abs(run_means.mean() - 0.5) < 4 * stats.sem(run_means) < 0.01


@pytest.mark.slow
def test_dirichlet_mixture_matches_the_built_in_one():
    user_defined, built_in = (
        simulate_grid_point(model, arguments={"H": 2}, n=1e4)
        for model in (hard_models.build_poisson, "poisson_mixture")
    )
    for name in ("excess_G", "E_betaV", "excess_F", "S"):
        assert_agrees(user_defined, name, float(built_in[name]), float(built_in[f"{name}_se"]))


def build_matrix_regression():
    return sltsim.Regression(
        lambda x, W: (W * x[..., None, :]).sum(axis=-1),
        prior={"W": stats.norm()},
        truth={"W": [[1, 0], [2, 1]]},
        inputs=[stats.norm(), UNIFORM],
    )


def build_exponential():
    return sltsim.Density(
        lambda x, rate: np.log(rate) - rate * x,
        interval=(0, np.inf),
        prior={"rate": stats.lognorm(1)},
        truth={"rate": 2},
    )


def build_underdispersed_normal():
    """N(μ, 1) fitted to N(0, 2²), so that ν = tr(IJ⁻¹)/2 = 2."""
    return sltsim.Density(
        lambda x, mu: -((x - mu) ** 2 + np.log(2 * np.pi)) / 2,
        prior={"mu": UNIFORM},
        truth=stats.norm(0, 2).logpdf,
    )


def build_misspecified_line():
    """ν = E[x²(1 + x⁴)] / 2E[x²]."""
    return sltsim.Regression(lambda x, a: a * x, {"a": UNIFORM}, lambda x: x**2)


@pytest.mark.parametrize(
    ("model", "rlct", "nu"),
    [
        (build_matrix_regression, 2, 2),
        (build_exponential, 0.5, 0.5),
        (build_underdispersed_normal, 0.5, 2),
        (build_misspecified_line, 0.5, 5 / 7),
    ],
)
def test_regular_model_has_the_known_rlct_and_nu(model, rlct, nu):
    cube = simulate_grid_point(model, n=1e6, beta=0.5)
    assert_agrees(cube, "lambda_n", rlct)
    assert_agrees(cube, "nu_n", nu)


def test_largest_n_follows_the_rounding_error():
    assert hard_models.build_tanh().largest_n == 1e30
    assert 1e20 <= hard_models.build_poisson(2).largest_n <= 1e26


def build_poisson(log_density=stats.poisson.logpmf, prior=None, truth=3, support=range(40)):
    return sltsim.Density(
        lambda x, rate: log_density(x, rate),
        support=support,
        prior={"rate": prior or stats.gamma(3)},
        truth={"rate": truth},
    )


def build_regression(mean, **keys):
    return sltsim.Regression(mean, {"a": UNIFORM, "b": UNIFORM}, {"a": 0, "b": 0}, **keys)


@pytest.mark.parametrize(
    ("build_model", "message"),
    [
        (lambda: build_poisson(lambda x, r: stats.poisson.logpmf(x, r) + 0.1), "does not sum to 1"),
        (
            lambda: build_poisson(lambda x, r: stats.poisson.logpmf(x, r) + r - 3),
            "does not sum to 1",
        ),
        (lambda: build_poisson(support=range(5)), "does not sum to 1"),
        (
            lambda: build_poisson(lambda x, r: stats.poisson.logpmf(x, r).sum(axis=0)),
            r"shape \(23, 37\)",
        ),
        (lambda: build_poisson(truth=-1), "outside its prior"),
        (lambda: build_poisson(prior=stats.uniform(0, np.inf)), "cannot be sampled"),
        (lambda: build_poisson(prior=lambda rate: 0), "cannot be sampled"),
        (lambda: build_regression(lambda x, a, b: np.sqrt(a) * b * x), "NaN"),
        (lambda: build_regression(lambda x, a, b: a + b * x, inputs=[0.5]), "too few atoms"),
        (lambda: build_regression(lambda x, a, c: a), "mean raised TypeError"),
    ],
)
def test_invalid_model_is_refused_with_the_cause(build_model, message):
    with pytest.raises(sltsim.SltsimError, match=message):
        build_model()
