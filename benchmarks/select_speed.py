"""CPU time of `select`: `python -m benchmarks.select_speed [peer] [growth] [fixed_sigma]`.

`fixed_sigma` uses only the public interface, so it also runs on an earlier release.
"""

import sys
import warnings
from functools import partial

import numpy as np

import sltsim
from benchmarks import measure_cpu_time, print_table

START_COUNT, MAX_ITERATION_COUNT = 10, 1000
SIZES = 2000, 20_000, 200_000


def draw_clusters(n, column_count, K, spacing=4):
    rng = np.random.default_rng(0)
    centers = rng.normal(0, spacing / column_count**0.5, (K, column_count))
    return rng.normal(centers[rng.integers(K, size=n)])


def fit_starts(x, K, method, tolerance):
    """Fit all rows, with no compression, and return the best log-likelihood or lower bound."""
    from sltsim.selection.inference import optimization
    from sltsim.selection.observations import parse_observations

    family = parse_observations(x, "gaussian").family
    starts = family.draw_initial_statistics(np.random.default_rng(0), family.sample, K, START_COUNT)
    step = optimization.apply_em_step if method == "EM" else optimization.apply_variational_step
    apply_step = partial(step, family, family.sample)
    optima = optimization.find_optima(apply_step, starts, tolerance * len(x), MAX_ITERATION_COUNT)
    return optima.objectives[0] + family.log_base


def compare_with_sklearn(n, column_count, K, method, tolerance):
    from sklearn.mixture import BayesianGaussianMixture, GaussianMixture

    x = draw_clusters(n, column_count, K)
    options = {"n_init": START_COUNT, "max_iter": MAX_ITERATION_COUNT, "random_state": 0}
    peer = GaussianMixture(K, tol=tolerance, **options)
    if method == "VB":  # its tolerance applies to the whole sample, and that of EM to one row
        options |= {"weight_concentration_prior_type": "dirichlet_distribution"}
        peer = BayesianGaussianMixture(
            n_components=K, tol=tolerance * n, weight_concentration_prior=1, **options
        )
    _, peer_seconds = measure_cpu_time(peer.fit, x)
    objective, seconds = measure_cpu_time(fit_starts, x, K, method, tolerance)
    return {
        "method": method,
        "n": n,
        "columns": column_count,
        "K": K,
        "tolerance": tolerance,
        "scikit-learn s": peer_seconds,
        "sltsim s": seconds,
        "ratio": peer_seconds / seconds,
        "loglik gain": objective - n * peer.score(x) if method == "EM" else np.nan,
    }


def measure_peer():
    compare_with_sklearn(100, 2, 2, "EM", 1e-3)  # imports are not timed
    rows = [
        compare_with_sklearn(*shape, method, tolerance)
        for method in ("EM", "VB")
        for shape in ((300, 2, 3), (20_000, 2, 4), (5000, 10, 4))
        for tolerance in (1e-3, 1e-6)
    ]
    print_table(f"{START_COUNT} starts, full covariances", rows)


def measure_sizes(column_count, K, sizes, **options):
    row = {"columns": column_count, "largest K": K, "criteria": options.get("criteria", "all")}
    for n in sizes:
        x = draw_clusters(n, column_count, 3, spacing=10)
        row[f"n = {n}"] = measure_cpu_time(sltsim.select, x, "gaussian", K, **options)[1]
    return row


def measure_growth():
    rows = [
        measure_sizes(1, 4, SIZES),
        measure_sizes(2, 3, SIZES[:2]),
        measure_sizes(8, 3, SIZES, criteria="bic"),
    ]
    print_table("Seconds on three clusters, with full covariances", rows)


def measure_fixed_sigma():
    rng = np.random.default_rng(0)
    x = rng.normal(rng.choice([0, 4], 20_000))
    table, seconds = measure_cpu_time(sltsim.select, x, "gaussian", 4, sigma=1)
    columns = {"max_loglik": table["max_loglik"]}
    for name, scale in {"waic": len(x), "loo": len(x), "free_energy": 1, "wbic": 1}.items():
        columns |= {name: scale * table[name], f"{name} se": scale * table[f"{name}_mc_se"]}
    rows = [{key: f"{values[K]:.2f}" for key, values in columns.items()} for K in table.index]
    print_table(f"20,000 values, sigma = 1, K = 1…4: {seconds:.1f} s", rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    sltsim.select([1, 2], "poisson", 1)  # imports are not timed
    parts = {"peer": measure_peer, "growth": measure_growth, "fixed_sigma": measure_fixed_sigma}
    for name in sys.argv[1:] or parts:
        parts[name]()
