"""The criteria that need a posterior, against exact values."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp, softmax

import sltsim
from sltsim.selection.inference import compression
from sltsim.selection.inference.kernels import PosteriorKernels
from sltsim.selection.observations import parse_observations
from tests.selection.exact_evidence import build_cases, enumerate_free_energy

CASES = build_cases()


def assert_within_error(row, name, expected, max_error):
    assert row[f"{name}_mc_se"] < max_error
    assert row[name] == pytest.approx(expected, abs=4 * row[f"{name}_mc_se"])


@pytest.mark.parametrize("name", CASES)
def test_free_energy_matches_enumeration(name):
    x, options, compute_evidence = CASES[name]
    table = sltsim.select(x, components=2, alpha=0.7, **options)
    for K, row in table.iterrows():
        expected = enumerate_free_energy(compute_evidence, range(10), K, 0.7)
        assert_within_error(row, "free_energy", expected, 0.2)
        if K == 1:  # the variational posterior is exact
            assert row["vb_free_energy"] == pytest.approx(expected)
        assert row["vb_free_energy"] > expected - 1e-9


def test_predictive_criteria_and_wbic_match_a_weighted_prior_sample():
    x = np.array([0, 1, 1, 2, 2, 3, 5, 6, 7, 9, 9, 11])
    rng = np.random.default_rng(0)
    weights, rates = rng.dirichlet([1, 1], 200_000), rng.exponential(x.mean(), (200_000, 2))
    loglik = np.log([np.vecdot(stats.poisson.pmf(value, rates), weights) + 1e-300 for value in x])
    total = loglik.sum(axis=0)
    posterior = softmax(total)
    variance = (loglik - (loglik @ posterior)[:, None]) ** 2 @ posterior
    waic = np.mean(variance - np.log(np.exp(loglik) @ posterior))
    loo = np.mean(logsumexp(total - loglik, axis=1)) - logsumexp(total)

    row = sltsim.select(x, "poisson", [2]).loc[2]
    assert_within_error(row, "waic", waic, 0.01)
    assert_within_error(row, "waic_vb", waic, 0.01)
    assert_within_error(row, "loo", loo, 0.01)
    assert_within_error(row, "wbic", -softmax(total / np.log(12)) @ total, 0.1)


def test_factor_analysis_matches_a_weighted_prior_sample():
    rng = np.random.default_rng(0)
    x = stats.zscore(rng.normal(size=(6, 1)) + rng.normal(size=(6, 3)))
    table = sltsim.select(x, "factor_analysis", 1)
    C = (np.eye(6) + 2) / 6  # the means' prior variance is 2ψ, and E[1/ψ] = 6
    independent = -stats.multivariate_t.logpdf(x.T, shape=C, df=3).sum()
    assert table.loc[0, "vb_free_energy"] == pytest.approx(independent)
    assert_within_error(table.loc[0], "free_energy", independent, 0.1)

    z = rng.normal(size=(20_000, 6))  # given the factors, each column is multivariate t again
    C = C + z[:, :, None] * z[:, None] / 3
    squares = (x * np.linalg.solve(C, x)).sum(axis=1)
    log_t = stats.multivariate_t.logpdf(np.zeros(6), shape=np.eye(6), df=3) - 4.5 * np.log1p(
        squares / 3
    )
    evidence = log_t.sum(axis=1) - 1.5 * np.linalg.slogdet(C)[1]
    assert_within_error(table.loc[1], "free_energy", np.log(len(z)) - logsumexp(evidence), 0.2)


def test_dic_counts_the_parameters_of_a_regular_model():
    x = np.random.default_rng(0).normal(size=(2000, 2))
    row = sltsim.select(x, "gaussian", 1, criteria="dic_vb").loc[1]
    assert 2000 * row["dic_vb"] + row["max_loglik"] == pytest.approx(5, abs=0.05)


@pytest.mark.parametrize("name", [*CASES, "factor_analysis"])
def test_singular_step_leaves_the_prior_invariant(name):
    rng = np.random.default_rng(0)
    x, options, *_ = CASES.get(name) or (rng.normal(size=(10, 5)), {"family": name})
    family = parse_observations(x, alpha=2, **options).family
    no_data = 0 * family.draw_initial_statistics(rng, family.sample, 2, 1).repeat(3000, axis=0)
    kernels = PosteriorKernels(rng, compression.Compressions(family), no_data)
    start = chains = kernels.evaluate_moments(family.draw_moments(rng, no_data))
    with np.errstate(all="ignore"):
        for _ in range(20):
            chains = kernels.apply_singular_step(chains, 0)
    assert np.mean(chains.loglik != start.loglik) > 0.2
    for summarize in (lambda s: s.loglik, lambda s: np.abs(s.moments[:, 0, 0] - 0.5)):
        assert stats.ks_2samp(summarize(start).round(9), summarize(chains).round(9)).pvalue > 1e-3


@pytest.mark.parametrize("column_count", [1, 2])
def test_compression_keeps_the_moments(column_count):
    x = np.random.default_rng(0).exponential(size=(5000, column_count))
    compressions = compression.Compressions(parse_observations(x, "gaussian", sigma=1).family)
    first, *_, last = compressions
    assert len(first.counts) < 600
    assert len(last.counts) == 5000
    assert first.counts @ first.points**5 == pytest.approx(((x - x.mean(axis=0)) ** 5).sum(axis=0))


def test_inaccurate_compression_is_refined(monkeypatch):
    x = np.random.default_rng(0).normal(np.arange(300) % 2 * 3)
    rows = []
    for cell_count in (1000, 1):
        monkeypatch.setattr(compression, "_INITIAL_CELL_COUNT", cell_count)
        rows.append(sltsim.select(x, "gaussian", [2]).loc[2])
    exact, compressed = rows
    assert compressed["max_loglik"] == pytest.approx(exact["max_loglik"], abs=1e-4)
    assert compressed["dic_vb"] == pytest.approx(exact["dic_vb"], abs=0.1 / 300)
    for name in ("free_energy", "wbic", "waic"):
        error = np.hypot(*(row[f"{name}_mc_se"] for row in rows))
        assert compressed[name] == pytest.approx(exact[name], abs=4 * error)


def test_compression_does_not_hide_overlapping_components():
    rng = np.random.default_rng(0)
    centers = np.array([[0.36, -0.37], [1.81, 0.3]])
    x = rng.normal(centers[rng.integers(2, size=20_000)])
    true_loglik = logsumexp(stats.norm.logpdf(x[:, None], centers).sum(axis=2), axis=1, b=0.5).sum()
    assert sltsim.fit_components(x, "gaussian", 2).max_loglik > true_loglik
