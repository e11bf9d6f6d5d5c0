"""Rules for models with kinks and jumps, and the check of a rule at the particles."""

import math

import numpy as np
import pytest
from scipy import stats

import sltsim
from sltsim.models.builtin.poisson_mixture import build_poisson_mixture
from sltsim.models.builtin.thesis_examples import build_sines
from sltsim.models.definitions.rules.breakpoints import Domain, find_breakpoints
from sltsim.models.quadrature_check import estimate_unresolved_fractions, find_largest_resolved_t
from sltsim.sampling.smc.tempered_run import TEMPERING_SCHEDULE, run_tempered_smc

UNIFORM, NORMAL = stats.uniform(-1, 2), stats.norm()


def build_regression(mean, truth, **options):
    return sltsim.Regression(mean, dict.fromkeys(truth, UNIFORM), truth, **options)


def build_relu():
    return build_regression(lambda x, a, b: a * np.maximum(x - b, 0), {"a": 0, "b": 0})


def build_step(**options):
    return build_regression(lambda x, b: 1.0 * (x > b), {"b": 0.3}, **options)


def build_laplace():
    return sltsim.Density(
        lambda x, b: -abs(x - b) - np.log(2), prior={"b": NORMAL}, truth={"b": 0.3}
    )


def build_change_point():
    return sltsim.Density(
        lambda x, b: np.log(np.where(x < b, 2, 1) / (1 + b)),
        interval=(0, 1),
        prior={"b": stats.uniform()},
        truth={"b": 0.3},
    )


def build_relu_of_two_inputs():
    """Its unit is inactive on every node long before it is inactive on the whole square."""
    return build_regression(
        lambda x, a, b: a * np.maximum(x.sum(axis=-1) - 2 * b, 0),
        {"a": 0, "b": 0},
        inputs=[UNIFORM, UNIFORM],
    )


def check_tempered_run(model, max_t):
    states = run_tempered_smc(np.random.default_rng(0), model, max_t, 0.25)
    states = [state for state in states if state.t in TEMPERING_SCHEDULE]
    ts = [state.t for state in states]
    return states, estimate_unresolved_fractions(model, [s.particles.w for s in states], ts)


@pytest.mark.parametrize("seed", range(5))
def test_kinks_and_jumps_are_located(seed):
    kink, jump, quadratic = np.random.default_rng(seed).uniform(0, 0.5, 3) + np.array(
        [-0.9, -0.3, 0.3]
    )

    def compute_values(x):
        return np.sin(5 * x) + abs(x - kink) + 0.1 * (x > jump) + np.maximum(x - quadratic, 0) ** 2

    found = sorted(find_breakpoints(compute_values, Domain(-1, 1, 0, 2)))
    assert [point.is_jump for point in found] == [False, True, False]
    assert (abs(np.array(found)[:, 0] - [kink, jump, quadratic]) < [1e-11, 1e-15, 1e-5]).all()


@pytest.mark.parametrize(
    "function",
    [lambda x: np.tanh(300 * x), lambda x: np.sqrt(1 + x), lambda x: np.exp(x).astype(np.float32)],
)
def test_steep_or_rounded_functions_have_no_breakpoint(function):
    assert find_breakpoints(function, Domain(-1, 1, 0, 2)) == []


@pytest.mark.parametrize(
    ("build_model", "compute_point", "compute_K", "min_distance", "rtol"),
    [
        (build_relu, lambda d: [1 + 0 * d, 1 - d], lambda d: d**3 / 12, 1e-5, 0.04),
        (build_step, lambda d: [0.3 + d], lambda d: d / 4, 1e-12, 0.5),
        (lambda: build_step(inputs=NORMAL), lambda d: [0.3 - d], lambda d: d * 0.19, 1e-12, 0.5),
        (build_laplace, lambda d: [0.3 + d], lambda d: np.expm1(-d) + d, 1e-8, 0.01),
        (build_change_point, lambda d: [0.3 + d], lambda d: d * (1 - np.log(2)) / 1.3, 1e-12, 0.5),
    ],
)
def test_K_has_one_relative_accuracy_at_every_distance(
    build_model, compute_point, compute_K, min_distance, rtol
):
    model, distances = build_model(), np.geomspace(min_distance, 0.01, 400)
    ratios = model.compute_divergence(np.array(compute_point(distances)))[0] / compute_K(distances)
    np.testing.assert_allclose(ratios, 1, rtol=rtol)
    assert ratios.mean() == pytest.approx(1, abs=rtol / 10)
    assert len(model.quadrature.weights) < 500


def build_relu_network():
    return build_regression(
        lambda x, a, b: (a * np.maximum(x[..., None] - b, 0)).sum(axis=-1),
        dict.fromkeys("ab", np.zeros(2)),
    )


@pytest.mark.parametrize(
    ("build_model", "rlct", "largest_n"),
    [(build_relu, 1 / 3, 1e16), (build_relu_network, 2 / 3, 1e16), (build_step, 1, 1e12)],
)
def test_a_nonsmooth_model_has_its_learning_coefficient(build_model, rlct, largest_n):
    model = build_model()
    assert model.largest_n == largest_n
    states, fractions = check_tempered_run(model, largest_n)
    values = [state.t * state.mean_energy for state in states if state.t > 1e6]
    assert abs(np.mean(values) - rlct) < 4 * stats.sem(values) < 0.1
    assert np.mean(fractions) < 0.01


def test_a_fixed_kink_does_not_limit_n():
    model = build_regression(lambda x, a: a * np.maximum(x - 0.99, 0), {"a": 0})
    assert model.largest_n == 1e30
    assert model.compute_divergence(np.ones((1, 1)))[0] == pytest.approx(1e-6 / 12, rel=1e-3)


@pytest.mark.parametrize("build_model", [build_sines, lambda: build_poisson_mixture(H=3)])
def test_a_smooth_model_passes_the_check(build_model):
    model = build_model()
    assert model.check_rules
    assert np.mean(check_tempered_run(model, 1e12)[1]) < 0.01


def test_the_limit_is_the_onset_of_the_first_failure():
    ts = 10.0 ** np.arange(0, 16, 2)
    assert find_largest_resolved_t(ts, np.array([0.3, 0, 0, 0, 0.03, 0.2, 0, 0.9])) == 1e6
    assert find_largest_resolved_t(ts, np.array([0.3, 0.1, 0, 0, 0.03, 0, 0, 0])) == math.inf
    assert find_largest_resolved_t(ts, np.linspace(0, 0.056, 8)) == 1e10
    assert find_largest_resolved_t(ts, np.ones(8)) == 0


@pytest.mark.parametrize("method", ["ladder", "direct"])
def test_an_unresolved_curve_is_inconclusive(method):
    """λ = ¼, since K ∝ a²(1 − b)⁴, but the rule's λ is 0."""
    tree = sltsim.simulate(
        build_relu_of_two_inputs,
        n=[1e5, 1e6, 1e8, 1e10],
        method=method,
        replicates=2,
        effort=0.1,
        conjecture={"lambda": "1/4"},
    )
    table = sltsim.verify(tree)
    assert tree["quadrature_limit"] < 1e8
    assert set(table["verdict"]) == {"inconclusive"}
    assert table["note"].str.contains("quadrature rule does not resolve K").all()


def test_estimators_that_expand_in_f_are_not_applied_to_a_jump():
    """With this noise, the source `paired` converges to 0.79 although λ = 1."""
    tree = sltsim.simulate(build_step(noise=0.4), n=[1e4, 1e6, 1e8, 1e10], replicates=2, effort=0.1)
    row = (
        sltsim.verify(tree, {"lambda": 1}).set_index(["quantity", "source"]).loc["lambda", "paired"]
    )
    assert row["verdict"] == "inconclusive"
    assert "jump in x" in row["note"]


def compute_cubic(x, a):
    return (a * x[..., None] ** np.arange(4)).sum(axis=-1)


def build_polynomial_density(degree, **options):
    """The density 1 + Σ aₖ·cos(kπx) on [0, 1]."""
    return sltsim.Density(
        lambda x, a: np.log1p(
            (a * np.cos(np.pi * x[..., None] * np.arange(1, degree + 1))).sum(-1)
        ),
        interval=(0, 1),
        prior={"a": stats.uniform(-1 / degree, 2 / degree)},
        truth={"a": np.zeros(degree)},
        **options,
    )


@pytest.mark.parametrize(
    "build_model",
    [
        lambda: build_regression(compute_cubic, {"a": np.zeros(4)}, nodes=2, largest_n=1e20),
        lambda: sltsim.Regression(compute_cubic, {"a": stats.norm(np.zeros(4))}, np.sin, nodes=2),
        lambda: build_polynomial_density(30),
        lambda: build_polynomial_density(4, nodes=3, largest_n=1e20),
    ],
)
def test_a_rule_of_insufficient_rank_is_refused(build_model):
    with pytest.raises(sltsim.SltsimError, match="too few atoms"):
        build_model()


@pytest.mark.parametrize(
    ("input_count", "width", "is_simplex"),
    [(2, 5, False), (2, 6, True), (3, 3, False), (3, 5, True), (4, 1, True), (12, 5, True)],
)
def test_a_large_model_linear_in_x_gets_the_simplex(input_count, width, is_simplex):
    """Large means more than 24 parameters, or more than 3 inputs."""
    model = sltsim.Regression(
        lambda x, A, B, c: (B @ A @ x[..., None])[..., 0] + c[..., None],
        dict.fromkeys("ABc", NORMAL),
        {"A": np.zeros((width, input_count)), "B": np.zeros((input_count, width)), "c": 0},
        inputs=[NORMAL] * input_count,
    )
    assert (len(model.input_rule.weights) == input_count + 1) == is_simplex
    w = model.prior.draw_test_points(1)
    A, B, c = (value[..., 0] for value in model.prior.unpack_values(w).values())
    expected = (((B @ A) ** 2).sum() + input_count * c**2) / 2
    assert model.compute_divergence(w)[0] == pytest.approx(expected)


def test_a_linear_model_of_a_nonlinear_truth_finds_its_optimum():
    model = sltsim.Regression(
        lambda x, a: (a * x).sum(axis=-1),
        {"a": stats.norm(np.zeros(2))},
        lambda x: x[..., 0] ** 3,
        inputs=[UNIFORM, UNIFORM],
    )
    np.testing.assert_allclose(model.optimal_w[:, 0], [3 / 5, 0], atol=1e-6)


def test_a_wide_tanh_network_has_a_node_for_each_odd_term():
    model = sltsim.Regression(
        lambda x, a, b: (a * np.tanh(b * x[..., None])).sum(axis=-1),
        dict.fromkeys("ab", NORMAL),
        dict.fromkeys("ab", np.zeros(8)),
    )
    assert (model.input_rule.nodes > 0).sum() == 16
