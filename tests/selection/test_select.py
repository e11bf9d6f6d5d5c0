"""Selecting the number of mixture components for a user's data."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import gammaln
from sklearn.datasets import load_iris
from sklearn.decomposition import FactorAnalysis
from sklearn.mixture import GaussianMixture

import sltsim
from sltsim.selection.winners import mark_winners
from tests.paths import REFERENCE_DIRECTORY

EM_ONLY = {"criteria": ["bic", "sbic"]}
IRIS = load_iris().data


def test_one_poisson_component_matches_its_closed_forms():
    x = np.random.default_rng(0).poisson(4, 60)
    table = sltsim.select(x, "poisson", 1)
    row, shape, rate = table.loc[1], 1 + x.sum(), 1 / x.mean() + 60
    F = np.log(x.mean()) - gammaln(shape) + shape * np.log(rate) + gammaln(x + 1).sum()
    loo = -stats.nbinom.logpmf(x, shape - x, (rate - 1) / rate).mean()
    assert row["max_loglik"] == pytest.approx(stats.poisson.logpmf(x, x.mean()).sum())
    assert row["bic"] == row["sbic"] == pytest.approx(np.log(60) / 2 - row["max_loglik"])
    assert row["free_energy"] == pytest.approx(F, abs=0.3)
    assert list(row[["loo", "waic", "waic_vb"]]) == pytest.approx([loo] * 3, abs=0.25 / 60)
    assert table.attrs["scale"]["waic"].startswith("loss per observation")


@pytest.mark.parametrize(("column_count", "n"), [(1, 3000), (2, 80)])
def test_one_gaussian_component_matches_its_closed_form(column_count, n):
    x = np.random.default_rng(0).normal(1000, 30, (n, column_count))
    row = sltsim.select(x, "gaussian", [1], sigma=25).loc[1]
    max_loglik = stats.norm.logpdf(x, x.mean(axis=0), 25).sum()
    assert row["max_loglik"] == pytest.approx(max_loglik)
    F = column_count / 2 * np.log1p(n * x.var(axis=0).mean() / 25**2) - max_loglik
    assert row["free_energy"] == pytest.approx(F, abs=0.4)


def test_two_separated_components_are_selected():
    rng = np.random.default_rng(0)
    table = sltsim.select(
        pd.Series(rng.normal(rng.choice([0, 6], 300))), "gaussian", range(1, 4), effort=0.5
    )
    assert table["bic"].idxmin() == 2
    assert (table["sbic"] <= table["bic"] + 1e-6).all()
    assert table.loc[1, "waic"] - table.loc[2, "waic"] > 10 * table.loc[1, "waic_diff_se"] > 0


def test_log_likelihoods_match_published_values():
    earthquakes = pd.read_csv(REFERENCE_DIRECTORY / "earthquakes.csv")["count"]
    table = sltsim.select(earthquakes, "poisson", 4, **EM_ONLY)
    expected = [391.9189, 360.3690, 356.8489, 356.7337]
    assert list(-table["max_loglik"]) == pytest.approx(expected, abs=1e-4)
    deaths, days = pd.read_csv(REFERENCE_DIRECTORY / "death_notices.csv").to_numpy().T
    table = sltsim.select(deaths, "poisson", 2, counts=days, **EM_ONLY)
    assert list(table["max_loglik"]) == pytest.approx([-2001.398, -1989.946], abs=1e-3)
    fit = sltsim.fit_components(np.repeat(deaths, days), "poisson", 2)
    assert list(fit.parameters["value"]) == pytest.approx([0.6401, 2.663, 0.3599, 1.256], abs=2e-3)


@pytest.mark.parametrize("covariance", ["full", "diagonal", "tied", "spherical"])
def test_gaussian_fit_matches_scikit_learn(covariance):
    x = stats.zscore(IRIS) if covariance == "spherical" else IRIS
    peer = GaussianMixture(
        2,
        covariance_type=covariance.replace("diagonal", "diag"),
        tol=1e-9,
        reg_covar=0,
        random_state=0,
    ).fit(x)
    row = sltsim.select(x, "gaussian", [2], covariance=covariance, **EM_ONLY).loc[2]
    assert row["bic"] == pytest.approx(peer.bic(x) / 2)
    fit, order = (
        sltsim.fit_components(x, "gaussian", 2, covariance=covariance),
        np.argsort(-peer.weights_),
    )
    assert fit.max_loglik == row["max_loglik"]
    assert fit.probabilities.to_numpy() == pytest.approx(peer.predict_proba(x)[:, order], abs=1e-3)
    means = fit.parameters.query("parameter == 'mean'")["value"]
    assert list(means) == pytest.approx(peer.means_[order].ravel(), abs=1e-3)


def test_parameters_are_in_the_units_of_the_data():
    data = pd.DataFrame(IRIS[:, :2], columns=["a", "b"], index=range(1000, 1150))
    fit = sltsim.fit_components(data, "gaussian", 1)
    expected = [1, *data.mean(), *data.std(ddof=0), data["a"].corr(data["b"])]
    assert list(fit.parameters["value"]) == pytest.approx(expected)
    assert list(fit.probabilities.index) == list(data.index)


def test_factor_analysis_matches_scikit_learn_and_finds_the_rank():
    rng = np.random.default_rng(0)
    loadings = [[2, 2, 2, 1, 1, 1], [1, 0, -1, 1, -1, 1]]
    x = 3 * (rng.normal(size=(300, 2)) @ loadings + rng.normal(size=(300, 6)))
    table = sltsim.select(x, "factor_analysis", 6, **EM_ONLY)
    assert list(table.index) == [0, 1, 2, 3]
    assert table.loc[2, "best"] == "sbic, bic"
    peer = FactorAnalysis(2, tol=1e-7, svd_method="lapack").fit(x)
    assert table.loc[2, "max_loglik"] == pytest.approx(300 * peer.score(x), abs=1e-3)
    parameters = sltsim.fit_components(x, "factor_analysis", 2).parameters
    loadings = parameters.query("parameter == 'loading'")["value"].abs()
    assert list(loadings) == pytest.approx(np.abs(peer.components_).ravel(), abs=0.01)
    # Table 2 of Drton and Plummer (2017), plus 3 for the means.
    lam = [[3], [4.5, 6], [6, 7.25, 8.5], [7.5, 8.5, 9.5, 10.5]]
    expected = sltsim.sbic(table["max_loglik"], 300, [np.add(row, 3) for row in lam])
    assert list(-table["sbic"]) == pytest.approx(expected)


def test_binomial_mixture_has_the_likelihood_of_its_parameters():
    rng = np.random.default_rng(0)
    trials = rng.integers(10, 30, 200)
    x = rng.binomial(trials, rng.choice([0.2, 0.7], 200))
    fit = sltsim.fit_components(x, "binomial", 2, trials=trials)
    weights, p = fit.parameters["value"].to_numpy().reshape(2, 2).T
    expected = np.log(stats.binom.pmf(x[:, None], trials[:, None], p) @ weights).sum()
    assert fit.max_loglik == pytest.approx(expected)
    table = sltsim.select(x, "binomial", 3, trials=trials, **EM_ONLY)
    expected = sltsim.sbic(table["max_loglik"], 200, [[0.5], [0.75, 1.5], [1, 1.75, 2.5]])
    assert list(-table["sbic"]) == pytest.approx(expected)
    assert table.loc[2, "best"] == "sbic, bic"


def test_two_latent_classes_saturate_three_binary_items():
    rng = np.random.default_rng(0)
    answers = rng.random((500, 3)) < rng.choice([0.15, 0.8], (500, 1))
    data = pd.DataFrame(np.where(answers, "yes", "no"))
    counts = data.value_counts()
    row = sltsim.select(data, "latent_class", [2], **EM_ONLY).loc[2]
    assert row["max_loglik"] == pytest.approx(counts @ np.log(counts / 500))
    assert row["bic"] + row["max_loglik"] == pytest.approx(3.5 * np.log(500))


@pytest.mark.parametrize(
    ("family", "centers", "options"),
    [
        ("gaussian", [0, 10, 20, 30], {"sigma": 1}),
        ("gaussian", [0, 10, 20, 30], {"covariance": "tied"}),
        ("poisson", [1, 20, 80, 200], {}),
    ],
)
def test_small_clusters_are_found(family, centers, options):
    rng, sizes = np.random.default_rng(0), np.array([200, 20, 5, 5])
    means = np.repeat(centers, sizes)
    distribution = stats.poisson if family == "poisson" else stats.norm
    x = distribution(means).rvs(random_state=rng)
    density = stats.poisson.pmf if family == "poisson" else stats.norm.pdf
    true_loglik = np.log(density(x[:, None], centers) @ sizes / 230).sum()
    table = sltsim.select(x, family, 5, criteria=["bic", "waic_vb"], **options)
    assert table.loc[4, "max_loglik"] > true_loglik
    assert table["bic"].idxmin() == 4
    assert table.loc[4, "waic_vb"] == pytest.approx(-true_loglik / 230, abs=0.08)


def test_small_cluster_is_found_in_a_subsample():
    x = np.random.default_rng(0).normal(size=(10_000, 6))
    x[:5] += 20
    fit = sltsim.fit_components(x, "gaussian", 2, sigma=1)
    assert fit.probabilities[2].sum() == pytest.approx(5)


@settings(max_examples=6, deadline=None, derandomize=True, phases=[Phase.generate])
@given(
    model=st.sampled_from(["full", "diagonal", "tied", "spherical", "sigma", "factor_analysis"]),
    exponents=st.tuples(*[st.integers(-12, 12)] * 3),
    origins=st.tuples(*[st.floats(-1e4, 1e4)] * 3),
)
@pytest.mark.slow
def test_units_and_origins_change_no_choice(model, exponents, origins):
    rng = np.random.default_rng(0)
    x = rng.normal(4 * rng.integers(2, size=(25, 1)), 1, (25, 3))

    def compare(scale, origin):
        options = {"family": "gaussian", "covariance": model}
        if model in ("sigma", "factor_analysis"):
            options = (
                {"family": "gaussian", "sigma": scale} if model == "sigma" else {"family": model}
            )
        return sltsim.select((x + origin) * scale, components=2, effort=0.3, **options)

    scale = 10.0 ** np.array(exponents)
    table, expected = compare(scale, np.array(origins)), compare(np.ones(3), 0)
    assert list(table["best"]) == list(expected["best"])
    shift = 25 * np.log(scale).sum()
    for name in ("bic", "sbic", "free_energy", "wbic"):
        assert list(table[name] - shift) == pytest.approx(list(expected[name]), abs=1e-3)


def test_chance_cluster_is_not_fitted_and_a_small_component_is_reported():
    rng = np.random.default_rng(0)
    x = np.append(rng.normal(size=200), [0.3, 0.301, 0.302, 0.303, 9.0, 9.5, 10.0])
    table = sltsim.select(x, "gaussian", 2, **EM_ONLY)
    assert table.loc[2, "count_per_parameter"] == pytest.approx(1.5)
    assert table.loc[2, "best"] == "sbic (unreliable), bic"
    parameters = sltsim.fit_components(x, "gaussian", 3).parameters
    assert parameters.query("parameter == 'sd'")["value"].min() > 0.02


def test_components_do_not_collapse_onto_repeated_values():
    x = np.append(np.random.default_rng(0).normal(size=40), [5.0] * 4)
    parameters = sltsim.fit_components(x, "gaussian", 3).parameters
    assert parameters.query("parameter == 'sd'")["value"].min() > 1e-3
    table = sltsim.select([0, 1] * 5, "gaussian", 3, **EM_ONLY)
    assert list(table["max_loglik"]) == pytest.approx(
        [10 * stats.norm.logpdf(1) + 10 * np.log(2)] * 3, abs=0.01
    )


@pytest.mark.parametrize("options", [{"family": "poisson"}, {"family": "gaussian", "sigma": 1}])
@pytest.mark.parametrize("value", [0, 3])
def test_identical_observations_and_too_many_components_stay_finite(options, value):
    table = sltsim.select([value] * 3, components=[1, 4], effort=0.3, **options)
    assert np.isfinite(table.drop(columns="best").to_numpy()).all()


def test_seed_can_be_a_generator_or_none():
    def estimate(seed):
        return sltsim.select([1, 2, 4], "poisson", 1, criteria="waic_vb", seed=seed).loc[
            1, "waic_vb"
        ]

    assert (
        estimate(np.random.default_rng(1)) == estimate(np.random.default_rng(1)) != estimate(None)
    )


def test_largest_winner_is_reported():
    with pytest.warns(UserWarning, match="sbic, bic: K = 2 is the largest K tried"):
        sltsim.select([0, 1, 20, 21, 90, 91], "poisson", 2, **EM_ONLY)


def test_ties_and_failed_diagnostics_are_labeled():
    columns = {
        "waic_vb": [2, 1, 3],
        "pareto_k": [0, 0.2, 0.9],
        "free_energy": [5.0, 5.1, 9.0],
        "free_energy_mc_se": 0.1,
        "vb_free_energy": 10,
        "bic": [1, 1, 3],
    }
    table = pd.DataFrame(columns, index=[1, 2, 3])
    mark_winners(table, 12)
    tied = "free_energy (tie), bic (tie)"
    assert list(table["best"]) == [tied, f"waic_vb (unreliable), {tied}", ""]
    assert table.attrs["notes"] == ["waic_vb: unreliable, because pareto_k > 0.7 at K = 3"]
    table["vb_free_energy"] = 8
    mark_winners(table, 12)
    assert table.attrs["unreliable"]["free_energy"] == [3]


@pytest.mark.parametrize(
    ("data", "family", "options", "message"),
    [
        ([1, np.nan, 2], "gaussian", {}, r"data\[1\] is nan"),
        (pd.DataFrame({"a": [1, 2], "b": ["x", "y"]}), "gaussian", {}, r"data\['b'\] must be real"),
        (pd.DataFrame({"a": ["x", None]}), "latent_class", {}, r"data\['a'\]\[1\].*missing"),
        (pd.Series([1, -1], [7, 8], name="a"), "poisson", {}, "row 8, column 'a' is -1"),
        ([1, 2, -1], "poisson", {}, r"data\[2\] is -1"),
        ([[1, 2], [1, 0.5]], "poisson", {}, r"data\[1, 1\] is 0.5"),
        (np.ones((3, 2, 2)), "poisson", {}, "shape"),
        ([], "poisson", {}, "empty"),
        ([1], "poisson", {}, "n = 1"),
        ([1, 2], "gamma", {}, "family"),
        ([1, 2], "binomial", {}, "needs trials"),
        ([1, 5], "binomial", {"trials": 4}, "must not exceed trials"),
        ([1, 2], "poisson", {"components": [1, 0]}, r"components\[1\]"),
        ([1, 2], "poisson", {"components": 13}, "1 to 12"),
        ([1, 2], "poisson", {"covariance": "full"}, "does not apply"),
        ([1, 2], "poisson", {"counts": [1]}, "2 rows"),
        ([1, 2], "poisson", {"seed": "a"}, "seed"),
        ([1, 2], "poisson", {"effort": None}, "effort"),
        ([1, 2], "poisson", {"criteria": "aic"}, "criteria"),
        ([1, 2], "gaussian", {"sigma": [1, 2]}, "1 columns"),
        ([1, 2], "gaussian", {"sigma": 1, "covariance": "tied"}, "only one"),
        ([1, 2], "gaussian", {"covariance": "round"}, "full, diagonal"),
        ([[1, 3], [2, 3]], "gaussian", {}, "'x2' is constant"),
        ([[1, 3], [2, 5], [4, 9]], "gaussian", {}, "'x2' is a linear function"),
        (IRIS, "factor_analysis", {"components": [2]}, "0 to 1"),
    ],
)
def test_invalid_input_is_refused(data, family, options, message):
    with pytest.raises(sltsim.SltsimError, match=message):
        sltsim.select(data, family, **options)
