"""`Loss`, `Classification` and `Gaussian`: K, f, rounding error, derivatives and invalid input."""

import copy
import itertools

import cloudpickle
import jax
import numpy as np
import pytest
from scipy import integrate, special, stats

import sltsim
from sltsim.errors import ModelError
from sltsim.models.definitions.rules.normal_rules import build_fourth_moment_rule
from sltsim.models.derivatives.jax_potential import build_jax_potential
from sltsim.models.interfaces import StatisticalModel
from sltsim.studies.model_hash import hash_model

NORMAL, UNIFORM = stats.norm(), stats.uniform(-1, 2)
PLANE = {"x": UNIFORM, "y": UNIFORM}


def build_residual_loss(target=1.0):
    return sltsim.Loss(
        residuals=lambda A, B: B @ A - np.diag([target, 0]),
        prior={"A": NORMAL, "B": NORMAL},
        truth={"A": np.diag([1, 0]), "B": np.diag([target, 0])},
    )


def build_scalar_loss(target=1.0):
    return sltsim.Loss(lambda x, y: (x**2 - target * y**3) ** 2, prior=PLANE)


def compute_logits(x, a, b):
    return a * np.tanh(b * x)[..., None]


def build_classification(target=1.0):
    truth = {"a": [target, -0.5, 0], "b": 0.8}
    return sltsim.Classification(compute_logits, {"a": NORMAL, "b": NORMAL}, truth)


def compute_covariance(L, psi):
    return L @ L.mT + psi[..., None] * np.eye(5)


def build_gaussian(target=1.0):
    return sltsim.Gaussian(
        mean=lambda mu: mu,
        covariance=compute_covariance,
        prior={"mu": NORMAL, "L": NORMAL, "psi": stats.gamma(3)},
        truth={"mu": np.full(5, target), "L": np.linspace(-1, 1, 5)[:, None], "psi": np.ones(5)},
    )


STATISTICAL_BUILDERS = [build_residual_loss, build_classification, build_gaussian]
BUILDERS = [build_scalar_loss, *STATISTICAL_BUILDERS]


def unpack_particles(model, w):
    values = model.prior.unpack_values(w)
    return [{name: value[..., i] for name, value in values.items()} for i in range(w.shape[1])]


def test_only_residuals_define_a_likelihood():
    models = build_residual_loss(), build_scalar_loss()
    assert all(isinstance(model, sltsim.Loss) for model in models)
    assert [isinstance(model, StatisticalModel) for model in models] == [True, False]


def test_list_of_residuals_is_concatenated():
    model = sltsim.Loss(
        residuals=lambda x, v: [x * v[..., 0], v**2],
        prior={"x": NORMAL, "v": stats.norm(np.zeros(2))},
    )
    assert model.compute_residuals(np.array([[2.0], [3], [4]])).ravel().tolist() == [6, 9, 16]


def test_gaussian_matches_the_textbook_formulas():
    model = build_gaussian()
    w = model.prior.draw_test_points(5)
    true, *others = (
        stats.multivariate_normal(v["mu"], compute_covariance(v["L"], v["psi"]))
        for v in unpack_particles(model, np.hstack([model.optimal_w, w]))
    )
    z = model.draw_observations(np.random.default_rng(0), 7)
    x = true.mean + z @ np.linalg.cholesky(true.cov).T
    expected_f = np.transpose([true.logpdf(x) - other.logpdf(x) for other in others])
    expected_K = [
        np.trace(np.linalg.solve(other.cov, true.cov)) / 2
        - other.logpdf(true.mean)
        - true.entropy()
        for other in others
    ]
    assert model.compute_log_ratio(w, z) == pytest.approx(expected_f)
    assert model.compute_divergence(w)[0] == pytest.approx(expected_K)
    assert model.entropy == pytest.approx(true.entropy())


def test_classification_matches_an_adaptive_integral():
    model = build_classification()
    w = model.optimal_w + 0.3 * model.prior.draw_test_points(3)
    true, *others = unpack_particles(model, np.hstack([model.optimal_w, w]))

    def compute_integrand(x):
        q, *p = (special.softmax(compute_logits(np.array(x), **v)) for v in (true, *others))
        return special.rel_entr(q, p).sum(axis=1) / 2

    expected = integrate.quad_vec(compute_integrand, -1, 1)[0]
    assert model.compute_divergence(w)[0] == pytest.approx(expected, rel=1e-4)


def test_single_logit_is_logistic_regression():
    model = sltsim.Classification(lambda x, a: a * x, {"a": NORMAL}, {"a": 1}, inputs=[2])
    q, p = special.expit([2, -2]), special.expit([6, -6])
    assert model.compute_divergence(np.array([[3.0]]))[0] == pytest.approx(stats.entropy(q, p))
    y = model.draw_observations(np.random.default_rng(0), 10_000)[:, 1]
    assert y.mean() == pytest.approx(q[0], abs=0.013)


@pytest.mark.parametrize("build", STATISTICAL_BUILDERS)
def test_K_is_quadratic_down_to_the_largest_n(build):
    model = build()
    offsets = model.prior.draw_test_points(6) - model.optimal_w
    curvatures = [
        model.compute_divergence(model.optimal_w + h * offsets)[0] / h**2
        for h in np.logspace(-5, -12, 8)
    ]
    assert model.largest_n >= 1e24
    assert np.array(curvatures) / curvatures[0] == pytest.approx(1, abs=2e-3)


def test_common_shift_of_the_logits_leaves_K_accurate():
    model = sltsim.Classification(lambda x, a: a, {"a": NORMAL}, {"a": np.zeros(3)}, inputs=[0])
    h = np.logspace(-5, -12, 29)
    K = model.compute_divergence(1.7 + np.outer([1, 0, -1], h))[0]
    assert K / h**2 == pytest.approx(1 / 3, rel=2e-3)


@pytest.mark.parametrize("build", STATISTICAL_BUILDERS)
def test_atoms_and_observations_have_the_moments_of_f(build):
    model = build()
    w = model.optimal_w + 0.1 * (model.prior.draw_test_points(3) - model.optimal_w)
    K, _, f = model.compute_divergence_and_log_ratio(w)
    nodes, q = model.quadrature
    sample = model.compute_log_ratio(w, model.draw_observations(np.random.default_rng(0), 40_000))
    assert f == pytest.approx(model.compute_log_ratio(w, nodes.copy()))
    assert q @ f == pytest.approx(K)
    assert (np.abs(sample.mean(axis=0) - K) < 4 * sample.std(axis=0) / 200).all()
    assert q @ (f - K) ** 2 == pytest.approx(sample.var(axis=0), rel=0.06)


@pytest.mark.parametrize("p", [3, 4, 7, 12])
def test_normal_rule_is_exact_to_degree_four(p):
    (z, q), _ = build_fourth_moment_rule(p)
    for degree in range(1, 5):
        for indices in itertools.combinations_with_replacement(range(p), degree):
            expected = np.prod(np.array([1, 0, 1, 0, 3])[np.bincount(indices)])
            assert abs(q @ z[:, indices].prod(axis=1) - expected) < 1e-12


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"function": lambda x, y: (x * y) ** 2}, [1e30]),
        ({"function": lambda x, y: (x - y**2 - 0.3) ** 2}, [1e26, 1e28]),
        ({"function": lambda x, y: x * x - 2 * x * y + y * y}, [1e12, 1e14]),
        ({"function": lambda x, y: 2 - np.cos(x) - np.cos(y)}, [1e12, 1e14]),
        ({"residuals": lambda x, y: (1 + x * x + y * y) - 1}, [1e26, 1e28]),
        ({"function": lambda x, y: x**2 + y**2 + 1e-19}, [1e14, 1e16]),
    ],
)
def test_largest_n_follows_the_rounding_error(keys, expected):
    assert sltsim.Loss(**keys, prior=PLANE).largest_n in expected


@pytest.mark.parametrize("truth", [None, {"x": 0.333333, "y": 0.666667}])
@pytest.mark.parametrize(
    "keys",
    [
        {"residuals": lambda x, y: [3 * x - 1, y - 6 * x**2]},
        {"function": lambda x, y: (3 * x - 1) ** 2 + (y - 6 * x**2) ** 2},
    ],
)
def test_zero_is_found_or_polished(keys, truth):
    model = sltsim.Loss(**keys, prior=PLANE, truth=truth)
    assert model.optimal_w.ravel() == pytest.approx([1 / 3, 2 / 3], abs=1e-13)
    assert model.largest_n >= 1e24


def test_misspecified_gaussian_is_relative_to_the_optimum():
    truth = stats.multivariate_normal([1, 0], [[2, 1], [1, 3]])
    model = sltsim.Gaussian(
        covariance=lambda v: v[..., None, None] * np.eye(2),
        prior={"v": stats.gamma(3)},
        truth=truth,
    )
    assert model.optimal_w.item() == pytest.approx(3)  # E|x|²/2
    assert model.compute_divergence(np.array([[6.0]]))[0] == pytest.approx(np.log(2) - 0.5)
    assert model.entropy == pytest.approx(1 + np.log(6 * np.pi))


def test_misspecified_classification_is_relative_to_the_optimum():
    model = sltsim.Classification(lambda x, a: a, {"a": NORMAL}, lambda x: x, inputs=[0, 2])
    q = special.expit([0, 2]).mean()
    assert model.optimal_w.item() == pytest.approx(special.logit(q))
    expected = stats.entropy([q, 1 - q], [0.5, 0.5])
    assert model.compute_divergence(np.zeros((1, 1)))[0] == pytest.approx(expected)


def test_indefinite_covariance_has_likelihood_zero():
    model = sltsim.Gaussian(
        covariance=lambda c: np.eye(2) + c[..., None, None] * (1 - np.eye(2)),
        prior={"c": NORMAL},
        truth={"c": 0},
    )
    K = model.compute_divergence(np.array([[0.5, 1.5]]))[0]
    assert K == pytest.approx([1 / 3 + np.log(0.75) / 2, np.inf])


@pytest.mark.parametrize("build", STATISTICAL_BUILDERS)
def test_class_is_traced(build):
    assert build_jax_potential(build(), includes_log_ratio=True).is_traced


@pytest.mark.parametrize(("convert", "is_traced"), [(lambda x: x, True), (np.asarray, False)])
def test_hessian_of_a_loss_without_residuals(convert, is_traced):
    model = sltsim.Loss(lambda x, y: convert(x * y) ** 2, prior=PLANE)
    potential = build_jax_potential(model)
    with jax.enable_x64():
        hessian = jax.hessian(lambda w: potential.evaluate(w)[0])(np.array([0.5, 0.25]))
    assert potential.is_traced == is_traced
    assert np.asarray(hessian) == pytest.approx(np.array([[1, 4], [4, 4]]) / 8, rel=1e-5)


@pytest.mark.parametrize("build", BUILDERS)
def test_hash_and_copies_follow_the_definition(build):
    model = build()
    assert hash_model(model, []) == hash_model(build(), []) != hash_model(build(0.5), [])
    w = model.prior.draw_test_points()
    for duplicate in (copy.copy(model), cloudpickle.loads(cloudpickle.dumps(model))):
        assert (duplicate.compute_divergence(w)[0] == model.compute_divergence(w)[0]).all()


def test_repr_names_the_parameters():
    assert repr(build_gaussian()).startswith(
        "<Gaussian: mu[5], L[5×1], psi[5]; dimension 15; 5 variables; largest_n 1e+2"
    )
    model = sltsim.Regression(lambda x, a: a * x, {"a": NORMAL}, {"a": 0}, nodes=2)
    assert repr(model) == "<Regression: a; dimension 1; 1 output; 10 atoms; largest_n 1e+30>"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, "either function or residuals"),
        ({"function": "x^2"}, "either function or residuals"),
        ({"function": lambda x, y: x * y}, "must not be negative"),
        ({"function": lambda x, y: (x - 0.3) ** 2 + y**2 - 1e-7}, "must not be negative"),
        ({"function": lambda x, y: x**2 + y**2 + 1e-9}, "no zero .* is 1e-09"),
        ({"function": lambda x, y: (x - 2) ** 2 + y**2}, "no zero .* is 1,"),
        ({"residuals": lambda x, y: [x - y, x - y - 1]}, "no zero .* is 0.25,"),
        ({"function": lambda x, y: 0 * x}, "0 throughout"),
        ({"function": lambda x, y: np.sqrt(x) + y**2}, "NaN or infinity at x=-"),
        ({"function": lambda x, y: np.sum(x**2 + y**2)}, "separate value for each"),
        ({"function": lambda x, y: np.stack([x, y], -1) ** 2}, "must return one number"),
        ({"function": lambda x: x**2}, "names y, which is not an argument"),
        ({"function": lambda x, y, z: x**2}, "raised TypeError.*'z'"),
        ({"residuals": lambda x, y: np.array([x, y])}, r"shape \(2, 37\) for 37 particles"),
        ({"residuals": lambda x, y: x + 1j * y}, "complex"),
        ({"residuals": lambda x, y: x * y, "truth": {"x": 1, "y": 1}}, "0.5 at the truth"),
        ({"residuals": lambda x, y: x * y, "truth": [0, 0]}, "truth must be a dict"),
        ({"residuals": lambda x, y: x * y, "largest_n": -1}, "largest_n must be"),
    ],
)
def test_invalid_loss_is_rejected(keys, message):
    with pytest.raises(ModelError, match=message):
        sltsim.Loss(**keys, prior=PLANE)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"covariance": lambda v: v[..., None] * v[..., None, :]}, "not positive definite"),
        ({"covariance": lambda v: -v[..., None] * np.eye(2)}, "least eigenvalue is -1"),
        ({"covariance": lambda v: v}, r"must have shapes \(p,\) and \(p, p\)"),
        ({"mean": lambda v: v, "covariance": np.eye(3)}, r"mean has shape \(2,\)"),
        ({"covariance": lambda v: v[..., None] * np.tri(2)}, "not symmetric"),
        ({"covariance": lambda v: np.diag(v)}, "must broadcast"),
        ({"mean": [0, 0]}, "names v, which is not an argument of mean or covariance"),
    ],
)
def test_invalid_gaussian_is_rejected(keys, message):
    with pytest.raises(ModelError, match=message):
        sltsim.Gaussian(**keys, prior={"v": stats.gamma(3)}, truth={"v": np.ones(2)})


@pytest.mark.parametrize(
    ("logits", "truth", "message"),
    [
        (lambda x, a: np.log(a * x), {"a": 1}, "NaN or infinity"),
        (lambda x, a: np.array([a * x, -a * x]), {"a": 1}, "separate value for each"),
        (lambda x, a: a * x, lambda x: np.ones((4, 3)), "truth raised"),
    ],
)
def test_invalid_classification_is_rejected(logits, truth, message):
    with pytest.raises(ModelError, match=message):
        sltsim.Classification(logits, {"a": NORMAL}, truth)
