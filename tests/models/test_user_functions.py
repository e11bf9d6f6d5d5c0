"""Users' functions and distributions: rounding, in-place updates, and SciPy's interfaces."""

import numpy as np
import pytest
from scipy import stats

import sltsim

UNIFORM = stats.uniform(-1, 2)
COVARIANCE = np.array([[2, -1.2], [-1.2, 1]])


def build_regression(mean, **options):
    return sltsim.Regression(mean, {"a": UNIFORM, "b": UNIFORM}, {"a": 0, "b": 0}, **options)


def build_prior(distribution, truth):
    def compute_mean(x, a):
        return a.reshape(len(a), -1).sum(axis=-1) * x

    return sltsim.Regression(compute_mean, {"a": distribution}, {"a": truth}).prior


@pytest.mark.parametrize(
    "build_model",
    [
        lambda: build_regression(lambda x, a, b: (a * np.tanh(b * x) + 1).astype(np.float32)),
        lambda: build_regression(lambda x, a, b: a + (b * x + 1).astype(np.float32)),
        lambda: sltsim.Density(
            lambda x, a: stats.norm.logpdf(x - a).astype(np.float32),
            prior={"a": UNIFORM},
            truth={"a": 0},
        ),
    ],
)
def test_single_precision_lowers_the_largest_n(build_model):
    assert 1e8 <= build_model().largest_n <= 1e10


def test_a_singularity_in_w_is_not_rounding_error():
    assert build_regression(lambda x, a, b: a**2 + abs(b) ** 1.5 * x).largest_n == 1e30


def test_the_note_names_rounding_instead_of_advising_a_larger_n():
    model = build_regression(lambda x, a, b: (a * np.tanh(b * x) + 100).astype(np.float32))
    notes = sltsim.verify(sltsim.simulate(model, replicates=2, effort=0.1))["note"]
    assert notes.str.contains(
        "rounding error in the model's function limits n to 1e+06", regex=False
    ).all()
    assert not notes.str.contains("increase n").any()


def shift_input(x, a, b):
    x -= 1
    a *= 2
    return a * (x + 1 - b) / 2


def subtract_parameter(x, a, b):
    x -= b
    a *= x
    return a


@pytest.mark.parametrize("mean", [shift_input, subtract_parameter])
def test_a_function_may_update_its_arguments_in_place(mean):
    model = build_regression(mean)
    a, b = w = model.prior.draw_test_points()
    for _ in range(2):
        np.testing.assert_allclose(model.compute_divergence(w)[0], a**2 * (1 / 3 + b**2) / 2)
    np.testing.assert_array_equal(w, model.prior.draw_test_points())


def test_a_density_may_update_its_arguments_in_place():
    def compute_log_density(x, a):
        x -= a
        return -(x**2 + np.log(2 * np.pi)) / 2

    model = sltsim.Density(compute_log_density, prior={"a": UNIFORM}, truth={"a": 0.5})
    assert model.compute_divergence(np.zeros((1, 1)))[0] == pytest.approx(1 / 8)


DISTRIBUTION_PAIRS = [
    (stats.Normal(), stats.norm()),
    (stats.Uniform(a=-1, b=3), stats.uniform(-1, 4)),
    (2 * stats.Normal() + 1, stats.norm(1, 2)),
    (stats.truncate(stats.Normal(), 0, 2), stats.truncnorm(0, 2)),
    (stats.make_distribution(stats.gamma)(a=3), stats.gamma(3)),
    (stats.Mixture([stats.Normal(), stats.Normal()]), stats.norm()),
]


@pytest.mark.parametrize(("variable", "frozen"), DISTRIBUTION_PAIRS)
def test_a_random_variable_is_a_prior(variable, frozen):
    prior = build_prior(variable, [0.5, 0.5])
    w = prior.draw_samples(np.random.default_rng(0), 500)
    assert stats.kstest(w.ravel(), frozen.cdf).pvalue > 1e-3
    assert np.ptp(prior.compute_log_density(w) - frozen.logpdf(w).sum(axis=0)) < 1e-9
    assert (prior.low[0, 0], prior.high[0, 0]) == frozen.support()


@pytest.mark.parametrize(
    ("variable", "frozen"), [*DISTRIBUTION_PAIRS, (stats.Binomial(n=4, p=0.3), stats.binom(4, 0.3))]
)
def test_a_random_variable_is_an_input_distribution(variable, frozen):
    model = build_regression(lambda x, a, b: a * x + b, inputs=variable)
    K = model.compute_divergence(np.array([[1.0], [0.0]]))[0]
    assert K == pytest.approx(frozen.moment(2) / 2, rel=1e-4)


@pytest.mark.parametrize("shape", [(2,), (3, 2)])
def test_a_multivariate_normal_is_a_prior(shape):
    frozen = stats.multivariate_normal([1, 0], COVARIANCE)
    prior = build_prior(frozen, np.zeros(shape))
    w = prior.draw_samples(np.random.default_rng(0), 20_000)
    np.testing.assert_allclose(np.cov(w[-2:]), COVARIANCE, atol=0.08)
    expected = frozen.logpdf(w.T.reshape(-1, 2)).reshape(20_000, -1).sum(axis=1)
    assert np.ptp(prior.compute_log_density(w) - expected) < 1e-9
    gradient = np.linalg.solve(COVARIANCE, frozen.mean[:, None] - w[:2])
    np.testing.assert_allclose(prior.compute_log_density_gradient(w)[:2], gradient, atol=1e-9)


@pytest.mark.parametrize(("power", "expected"), [(1, 0.8), (2, 2.84)])
def test_a_multivariate_normal_is_an_input_distribution(power, expected):
    """x₁ + x₂ ~ N(1, 0.6), whose second and fourth moments are 1.6 and 5.68."""
    inputs = stats.multivariate_normal([1, 0], COVARIANCE)
    model = build_regression(lambda x, a, b: a * x.sum(axis=-1) ** power + b, inputs=inputs)
    assert model.compute_divergence(np.array([[1.0], [0.0]]))[0] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("distribution", "message"),
    [
        (stats.dirichlet_multinomial([1, 1], 3), "cannot be sampled"),
        (stats.multinomial(1, [0.5, 0.5]), "cannot be sampled"),
        (stats.Binomial(n=3, p=0.5), "cannot be sampled"),
        (stats.poisson(1), "cannot be sampled"),
        (stats.multivariate_normal(cov=np.ones((2, 2)), allow_singular=True), "singular"),
        (stats.multivariate_normal(np.zeros(3)), "3 dimensions"),
    ],
)
def test_a_prior_without_a_density_on_the_parameter_is_refused(distribution, message):
    with pytest.raises(sltsim.SltsimError, match=message):
        build_prior(distribution, [0.5, 0.5])
