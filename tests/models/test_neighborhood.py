"""The box about a local minimum: polishing, refusals, and the exclusion of singular points."""

import numpy as np
import pytest
from scipy import stats

import sltsim
from sltsim.errors import InputError
from sltsim.methods.zero_search import diagnose_particles
from sltsim.models.interfaces import Neighborhood
from sltsim.models.neighborhood import localize_at_point
from sltsim.models.polynomials.potential import build_polynomial_potential
from sltsim.models.zeros import localize_model
from sltsim.sampling.smc.tempered_run import run_tempered_smc


def localize_polynomial(text, **at):
    return build_polynomial_potential(text, {}, at=at)


@pytest.mark.parametrize("distance", [0.1, 1e-2, 1e-3])
@pytest.mark.parametrize("text", ["x^2*y^2", "y^2*x^4", "x^2*y^2*z^2", "z^2 + x^2*y^2*w^2"])
def test_box_excludes_a_more_singular_point(text, distance):
    at = {name: distance * (name == "x") for name in "wxyz" if name in text}
    model = localize_polynomial(text, **at)
    assert 0 < model.prior.low[model.prior.rows["x"]].item() < distance


def test_point_near_a_zero_is_polished():
    model = localize_polynomial("(x^2 + y^2 - 1)^2", x=0.707, y=0.707)
    np.testing.assert_allclose(model.optimal_w, np.sqrt(0.5), rtol=1e-9)
    assert model.neighborhood.polish_distance == pytest.approx(1 - 0.707 * np.sqrt(2))


@pytest.mark.parametrize(("x", "minimum"), [(1, 3), (1.001, 3)])
def test_positive_minimum_is_subtracted(x, minimum):
    model = localize_polynomial("x^3 - 3x + 5", x=x)
    assert model.neighborhood.minimum == pytest.approx(minimum)
    assert model.optimal_w.item() == pytest.approx(1, abs=1e-7)
    assert model.compute_divergence(model.optimal_w)[0].item() == 0


@pytest.mark.parametrize(
    ("text", "at", "cause"),
    [
        ("x^2", {"x": 0.5}, "not a local minimum"),
        ("(x^2 - 1)^2", {"x": 0}, "not a local minimum"),
        ("(x*y - 1)^2", {"x": 0, "y": 0}, "not a local minimum"),
        ("x^3", {"x": 0}, "not a local minimum"),
        ("x^2*y^2", {"x": 0}, "a value for each of x, y"),
        ("x^2", {"x": [0, 1]}, "shape"),
        ("x^2", {"x": "zero"}, "must be a number"),
        ("x^2", {"x": np.nan}, "finite"),
    ],
)
def test_invalid_point_names_the_cause(text, at, cause):
    with pytest.raises(InputError, match=cause):
        localize_polynomial(text, **at)


def test_regression_is_localized_at_a_positive_minimum():
    # K = (a³ − a + 1/2)²/6 has a local minimum at a = 1/√3.
    model = sltsim.Regression(
        lambda x, a: (a**3 - a) * x, {"a": stats.norm()}, {"a": -1.1914878839531187}
    )
    local = localize_at_point(model, {"a": 0.57})
    assert local.optimal_w.item() == pytest.approx(3**-0.5, abs=1e-6)
    assert local.neighborhood.minimum == pytest.approx((0.5 - 2 / 3**1.5) ** 2 / 6)


@pytest.mark.parametrize(("x", "expected"), [(0.05, True), (0.5, False), (0, False)])
def test_pilot_run_detects_a_box_that_is_too_large(x, expected):
    model = build_polynomial_potential("x^4*y^2", {})
    model.optimal_w = np.array([[x], [0.0]])
    local, rng = localize_model(model, model.optimal_w), np.random.default_rng(0)
    local.neighborhood = Neighborhood(0.25, 0, 0)
    search = diagnose_particles(rng, local, run_tempered_smc(rng, local, 1e20, 1), 1)
    assert search.get("depends_on_radius", False) == expected
