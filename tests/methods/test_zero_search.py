"""Zeros of K that the particles lose, in models whose λ is known from their factors."""

import numpy as np
import pytest
from scipy import stats

import sltsim
from sltsim.methods.zero_search import diagnose_particles
from sltsim.models.measures.localized import localize_prior
from sltsim.models.measures.user_priors import build_prior
from sltsim.sampling.smc.tempered_run import run_tempered_smc

KEYS = {"n": [1e4, 1e8, 1e10, 1e12, 1e14], "effort": 0.25, "precision": 1}


def build_model(mean, **truth):
    return sltsim.Regression(mean, dict.fromkeys(truth, stats.norm()), truth)


def diagnose_model(model, max_t=1e14):
    rng = np.random.default_rng(0)
    return diagnose_particles(rng, model, run_tempered_smc(rng, model, max_t, 0.5), 0.5)


def get_verdicts(tree, rlct):
    table = sltsim.verify(tree, {"lambda": rlct}).query("quantity == 'lambda'")
    return table.set_index("source")


def test_zero_in_the_tail_gives_the_smallest_lambda():
    model = build_model(lambda x, a: a * (a - 7) ** 2 * x / 49, a=0)
    tree = sltsim.simulate(model, **KEYS)
    true_rows, false_rows = get_verdicts(tree, 1 / 4), get_verdicts(tree, 1 / 2)
    assert true_rows.loc["ladder", "verdict"] == "confirmed"
    assert false_rows.loc["ladder", "verdict"] == "rejected"
    for rows in (true_rows, false_rows):
        assert set(rows.drop("ladder")["verdict"]) == {"inconclusive"}
        assert rows["note"].str.contains(r"at a=(?:7\.0|6\.99)").all()


def test_lambda_of_zero_is_confirmed():
    tree = sltsim.simulate(build_model(lambda x, a: np.maximum(a, 0) * x, a=0), **KEYS)
    assert get_verdicts(tree, 0).loc["ladder", "verdict"] == "confirmed"


def test_truth_in_the_tail_is_found_and_the_particles_are_located():
    search = diagnose_model(build_model(lambda x, a: a * (a - 5) ** 2 * x / 25, a=5))
    assert search["competing_zero"]["w"] == [5]
    assert float(search["final_location"].removeprefix("a=")) == pytest.approx(0, abs=1e-4)


def test_singular_point_on_the_particles_own_component_is_found():
    search = diagnose_model(build_model(lambda x, a, b: b * ((a - 8) ** 2 + b**2) * x, a=0, b=0))
    assert search["competing_zero"]["w"] == pytest.approx([8, 0], abs=0.01)


def test_saturated_unit_is_no_competitor():
    model = build_model(lambda x, a, b, c: a * np.tanh(b * x + c), a=0, b=0, c=0)
    assert diagnose_model(model) == {}


def test_weak_parameter_is_named():
    model = build_model(lambda x, a, b: a + 1e-17 * b * x, a=0, b=0)
    assert diagnose_model(model) == {"weak_parameters": "b"}


@pytest.mark.parametrize(
    ("distribution", "center", "power"),
    [(stats.gamma(0.5), 0, 0.5), (stats.beta(1, 3), 1, 3), (stats.uniform(), 0, 1)],
)
def test_localized_prior_keeps_the_power_law_at_a_bound(distribution, center, power):
    prior, w = build_prior({"a": distribution}, {"a": center})
    draws = localize_prior(prior, w, 0.1).draw_samples(np.random.default_rng(0), 2000)[0]
    fractions = np.abs(draws - center) / (0.1 * prior.scale.item())
    assert stats.kstest(fractions, stats.powerlaw(power).cdf).pvalue > 1e-3
