"""Single-precision reweighting, against the definitions of the criteria in double precision."""

import numpy as np
import pytest
from scipy.special import logsumexp, softmax

from sltsim.estimators.calibration_weights import compute_calibration_weights
from sltsim.models.data_sets import MultinomialData


def compute_reference_criteria(model, states, data, beta, particle_slice):
    """Return βV, n(G − S) and n(T − Sₙ) of each data set, from a slice of each state."""
    w = np.hstack([state.particles.w[:, particle_slice] for state in states])
    prior_weights = np.hstack([compute_calibration_weights(s)[particle_slice] for s in states])
    K, _, f = model.compute_divergence_and_log_ratio(w)
    n, q, delta = data.n, model.quadrature.weights, data.centered_counts
    log_proposal = logsumexp([-state.t * K - state.log_Z[0] for state in states], axis=0)
    weights = softmax(-beta * (delta @ f + n * K) - log_proposal + np.log(prior_weights), axis=1)
    mean_f, mean_K, counts = weights @ f.T, weights @ K, n * q + delta
    centered = f - mean_f[..., None]
    variance = np.einsum("rm,rjm->rj", weights, centered**2)
    cgf = np.log1p(np.einsum("rm,rjm->rj", weights, np.expm1(-centered)))
    G = n * (mean_K - cgf @ q)
    return np.array([beta * np.vecdot(counts, variance), G, G + np.vecdot(delta, mean_f - cgf)])


@pytest.mark.parametrize("family_name", ["tanh", "naive_bayes", "poisson_mixture", "normal"])
@pytest.mark.parametrize(("n", "beta"), [(10, 1), (1e4, 0.5), (1e12, 2)])
def test_criteria_match_double_precision(build_estimator, family_name, n, beta):
    estimator = build_estimator(family_name)
    sampler = estimator.build_sampler(n, beta)
    data = MultinomialData.draw_batch(estimator.model, n, 20, np.random.default_rng(1))
    half = len(sampler.states[0].particles.energy) // 2
    full, first_half, second_half = (
        compute_reference_criteria(estimator.model, sampler.states, data, beta, particle_slice)
        for particle_slice in (slice(None), slice(half), slice(half, None))
    )
    betaV, G, T = 2 * full - (first_half + second_half) / 2
    values = sampler.estimate_criteria(data.centered_counts)
    assert values["E_betaV"] - values["correction"] == pytest.approx(full[0], abs=1e-4)
    assert values["E_betaV"] == pytest.approx(betaV, abs=1e-4)
    assert values["excess_G"] == pytest.approx(np.maximum(G, 0), abs=1e-4)
    assert values["excess_T"] == pytest.approx(T, abs=1e-4)
