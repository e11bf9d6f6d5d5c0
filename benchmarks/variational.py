"""CPU time of variational Bayes against scikit-learn's, and of WAIC-VB against exact WAIC."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import BayesianGaussianMixture

from benchmarks import measure_cpu_time, print_table
from sltsim.methods.direct import estimate_by_smc
from sltsim.methods.runner import raise_malloc_thresholds
from sltsim.methods.variational import estimate_by_variational_bayes
from sltsim.methods.variational.mean_field import fit_mean_field
from sltsim.models.builtin.gaussian_mixture import build_gaussian_mixture
from sltsim.models.data_sets import ObservedData

ITERATION_COUNT = 100


def compare_with_sklearn():
    model, rng = build_gaussian_mixture(K=4), np.random.default_rng(0)
    data = ObservedData.draw_batch(model, 200, 100, rng)
    # scikit-learn cannot fix the variance, so a strong prior keeps it near 1.
    baseline = BayesianGaussianMixture(
        n_components=4,
        covariance_type="spherical",
        weight_concentration_prior_type="dirichlet_distribution",
        weight_concentration_prior=1,
        mean_prior=[0, 0],
        mean_precision_prior=1,
        degrees_of_freedom_prior=1e6,
        covariance_prior=1e6,
        init_params="random_from_data",
        max_iter=ITERATION_COUNT,
        tol=0,
        random_state=0,
    )
    warnings.simplefilter("ignore", ConvergenceWarning)
    _, baseline_seconds = measure_cpu_time(lambda: [baseline.fit(points) for points in data.points])
    _, seconds = measure_cpu_time(
        fit_mean_field, rng, model, data, 1.0, 1, ITERATION_COUNT, -np.inf
    )
    return {
        "scikit-learn s": baseline_seconds,
        "sltsim s": seconds,
        "ratio": baseline_seconds / seconds,
    }


def compare_with_direct(K, data_set_count=6):
    model, rng = build_gaussian_mixture(K=K), np.random.default_rng(0)
    data = ObservedData.draw_batch(model, 200, data_set_count, rng)
    estimate_by_variational_bayes(rng, model, data[:1], 1.0, 1)  # imports are not timed
    _, smc_seconds = measure_cpu_time(
        estimate_by_smc, rng, model, data, 1.0, 1, includes_wbic=False
    )
    _, vb_seconds = measure_cpu_time(estimate_by_variational_bayes, rng, model, data, 1.0, 1)
    return {
        "K": K,
        "direct s": smc_seconds / data_set_count,
        "WAIC-VB s": vb_seconds / data_set_count,
        "ratio": smc_seconds / vb_seconds,
    }


if __name__ == "__main__":
    raise_malloc_thresholds()
    print_table(
        f"100 data sets, n = 200, K = 4, {ITERATION_COUNT} iterations", [compare_with_sklearn()]
    )
    print_table("One data set, n = 200", [compare_with_direct(K) for K in (3, 4, 6)])
