"""The criteria of a user's own draws."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from arviz_stats.base import array_stats
from scipy import stats
from scipy.special import logsumexp

import sltsim


def compute_criteria(*arguments, **keys):
    return sltsim.criteria(*arguments, **keys)["value"].to_dict()


@pytest.mark.parametrize("seed", range(8))
def test_criteria_follow_their_definitions_for_equivalent_draws(seed):
    rng = np.random.default_rng(seed)
    loglik, weights = rng.normal(-2, 3 * rng.random(), (40, 7)), rng.dirichlet(np.ones(40))
    beta = rng.choice([0.3, 1, 2])

    def compute_log_mean(power):
        return logsumexp(power * loglik, b=weights[:, None], axis=0)

    T, V = -compute_log_mean(1).mean(), (weights @ (loglik - weights @ loglik) ** 2).sum()
    LOO = (compute_log_mean(-beta) - compute_log_mean(1 - beta)).mean()
    expected = pytest.approx({"T": T, "V": V, "WAIC": T + beta * V / 7, "LOO": LOO})
    order = rng.permutation(40)
    assert compute_criteria(loglik, beta, weights) == expected
    assert compute_criteria(loglik[order], beta, weights[order]) == expected
    assert compute_criteria(np.tile(loglik, (3, 1)), beta, np.tile(weights, 3)) == expected
    assert compute_criteria(loglik, beta, 1e200 * weights) == expected


def test_chains_are_pooled():
    values = compute_criteria([[[-1], [-1]], [[-3], [-3]]])
    assert (values["T"], values["V"]) == pytest.approx((1.5662, 1), abs=1e-4)


def test_small_likelihoods_do_not_underflow():
    values = compute_criteria([[-1000], [-1002]])
    assert (values["T"], values["LOO"]) == pytest.approx((1000.5662, 1001.4338), abs=1e-4)
    assert compute_criteria([[0], [-2000]])["LOO"] == pytest.approx(2000 - np.log(2))


def test_scale_is_stated():
    assert "loss per observation" in sltsim.criteria([[-1, -2], [-2, -1]]).loc["WAIC", "scale"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([-1, -2],), r"shape \(draws, observations\)"),
        (([[-1, np.nan]],), r"loglik\[0, 1\] is nan"),
        ((np.ma.masked_equal([[1, 2]], 2),), r"loglik\[0, 1\]"),
        (([[-1], [-np.inf]],), r"loglik\[1, 0\] is -inf"),
        ((xr.DataArray(np.ones((2, 3)), dims=["chain", "draw"]),), "observations"),
        ((xr.Dataset({"a": 1, "b": 2}),), r"\['a', 'b'\]"),
        ((xr.DataTree.from_dict({"posterior": xr.Dataset({"a": 1})}),), "log_likelihood"),
        (([[-1], [-1, -2]],), "rows of one length"),
        (([[-1], [-2]], 0), "beta"),
        (([[-1], [-2]], 1, [1, -1]), r"weights\[1\]"),
        (([[-1], [-2]], 1, [1]), "shape"),
    ],
)
def test_invalid_draws_are_refused(arguments, message):
    with pytest.raises(sltsim.SltsimError, match=message):
        sltsim.criteria(*arguments)


def test_loo_and_waic_match_arviz():
    rng = np.random.default_rng(0)
    x = rng.normal(size=32)
    loglik = stats.norm.logpdf(x, rng.normal(x.mean(), 32**-0.5, (4000, 1)))
    log_weights, _ = array_stats.psislw(loglik.T, axis=-1)
    losses = -logsumexp(log_weights + loglik.T, axis=1)
    table = sltsim.criteria(loglik)
    # Pareto smoothing and WAIC's approximation each change the loss by much less than V/n = 0.02.
    for name in ("LOO", "WAIC"):
        assert table.loc[name, "value"] == pytest.approx(losses.mean(), abs=2e-4)
        assert table.loc[name, "se"] == pytest.approx(stats.sem(losses), rel=2e-3)
    assert table.loc["V", "se"] == pytest.approx(32 * stats.sem(loglik.var(axis=0)))


def test_named_dimensions_can_have_any_order():
    loglik = np.random.default_rng(0).normal(-2, 0.1, (2, 30, 3, 4))
    expected = sltsim.criteria(loglik.reshape(2, 30, 12))
    array = xr.DataArray(loglik, dims=["chain", "draw", "school", "pupil"])
    inputs = [array.transpose(*order) for order in permutations(array.dims)]
    inputs += [
        array.stack(obs=["school", "pupil"], sample=["chain", "draw"]),
        array.stack(s=["chain", "draw"]),
        array.rename(pupil="sample"),
        array.to_dataset(name="y"),
        xr.DataTree.from_dict(
            dict.fromkeys(["posterior", "log_likelihood"], array.to_dataset(name="y"))
        ),
        xr.DataArray(loglik.reshape(2, 30, 12)),
    ]
    columns = ["value", "se", "mc_se"]
    for named in inputs:
        pd.testing.assert_frame_equal(sltsim.criteria(named)[columns], expected[columns])
    weights = np.random.default_rng(1).random((2, 30))
    named_weights = xr.DataArray(weights.T, dims=["draw", "chain"])
    expected = pytest.approx(compute_criteria(loglik.reshape(2, 30, 12), 1, weights))
    assert compute_criteria(array.T, 1, named_weights) == expected
    assert compute_criteria(array.T, 1, weights.T) == expected


def test_an_outlier_has_a_large_pareto_k():
    rng = np.random.default_rng(0)
    x = np.append(rng.normal(size=9), 25)
    table = sltsim.criteria(stats.norm.logpdf(x, rng.normal(x.mean(), 10**-0.5, (4000, 1))))
    assert np.argmax(table.attrs["pareto_k"]) == 9
    assert "unreliable" in table.loc["LOO", "note"]
    assert len(pd.concat([table, table.copy()])) == 8


def test_a_large_stand_in_for_minus_infinity_does_not_cancel():
    loglik = np.random.default_rng(0).normal(-2, 0.1, (1000, 3))
    loglik[7] = -1e300
    table = sltsim.criteria(loglik)
    assert table.loc["T", "value"] == pytest.approx(np.log(1000) - logsumexp(loglik, axis=0).mean())
    assert "unreliable" in table.loc["WAIC", "note"]


def test_a_draw_of_weight_zero_is_ignored():
    x, rates = np.array([2, 3, 5]), np.linspace(0, 30, 601)
    loglik = stats.poisson.logpmf(x, rates[:, None])
    values = compute_criteria(loglik, weights=np.exp(loglik.sum(axis=1)))
    assert values["T"] == pytest.approx(-stats.nbinom.logpmf(x, 11, 3 / 4).mean())
    assert values["LOO"] == pytest.approx(-stats.nbinom.logpmf(x, 11 - x, 2 / 3).mean())


def test_wbic_and_lambda_of_a_normal_mean():
    rng = np.random.default_rng(0)
    x, beta = rng.normal(size=50), 1 / np.log(50)
    loglik = stats.norm.logpdf(x, rng.normal(x.mean(), (50 * beta) ** -0.5, (8000, 1)))
    table = sltsim.criteria(loglik, round(beta, 3))
    expected = {"WBIC": 0.5 / beta - stats.norm.logpdf(x, x.mean()).sum(), "lambda": 0.5}
    for name, value in expected.items():
        assert table.loc[name, "mc_se"] < 0.05
        assert table.loc[name, "value"] == pytest.approx(value, abs=4 * table.loc[name, "mc_se"])


def test_monte_carlo_errors_match_the_spread_of_replicates():
    rng = np.random.default_rng(0)
    x = rng.normal(size=6)
    means = rng.normal(x.mean(), 0.15, (60, 320, 1))
    tables = [sltsim.criteria(stats.norm.logpdf(x, draws)) for draws in means]
    spread = np.std([table["value"] for table in tables], axis=0)
    assert np.mean([table["mc_se"] for table in tables], axis=0) == pytest.approx(spread, rel=0.3)
