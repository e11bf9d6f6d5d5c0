"""CPU time against NumPyro's NUTS, on one core, for the same accuracy.

With `--cells-only`, it prints only the first table.
"""

import os
import sys

import numpy as np

import sltsim
from benchmarks import measure_cpu_time, nuts, print_table
from sltsim.methods.direct import estimate_by_smc
from sltsim.models.data_sets import ObservedData
from sltsim.results.store import format_arguments
from sltsim.theory.families import load_family

CASES = [
    ("tanh", {}, nuts.Tanh(), [100, 1000]),
    ("poisson_mixture", {"H": 2}, nuts.Poisson(2), [100, 10_000, 1_000_000]),
    ("poisson_mixture", {"H": 3}, nuts.Poisson(3), [1_000_000]),
]
BETAS = [0.5, 1.0, 2.0]


def format_label(model, arguments):
    return f"{model} {format_arguments(arguments)}"


def compare_grid_point(model, arguments, baseline, sizes):
    """Both times are scaled by (se/0.01)². `unscaled ratio` never scales sltsim's time down."""
    rng = np.random.default_rng(0)
    (G, _, _), nuts_seconds = nuts.run_nuts(baseline, *baseline.draw_data_sets(sizes[-1], 60, rng))
    keys = {"arguments": arguments, "n": sizes[-1]}
    runs = [measure_cpu_time(sltsim.simulate, model, seed=seed, **keys) for seed in range(6)]
    seconds = np.mean([seconds for _, seconds in runs])
    sltsim_G, sd, se = (
        np.array([tree[f"excess_G{suffix}"].item() for tree, _ in runs])
        for suffix in ("", "_sd", "_se")
    )
    # 60 data sets cannot estimate a heavy-tailed variance, so use sltsim's estimate.
    nuts_cost = nuts_seconds * np.mean(sd**2) / 0.01**2
    sltsim_cost = seconds * np.mean(se**2) / 0.01**2
    return {
        "model": f"{format_label(model, arguments)} n={sizes[-1]:g}",
        "NUTS G": f"{G.mean():.2f} ± {G.std(ddof=1) / np.sqrt(len(G)):.2f}",
        "sltsim G": f"{sltsim_G.mean():.3f} ± {np.sqrt(np.mean(se**2) / len(se)):.3f}",
        "NUTS s/set": nuts_seconds,
        "NUTS s": nuts_cost,
        "sltsim run s": seconds,
        "sltsim se": np.sqrt(np.mean(se**2)),
        "ratio": nuts_cost / sltsim_cost,
        "unscaled ratio": nuts_cost / max(seconds, sltsim_cost),
    }


def compare_sweep(model, arguments, baseline, sizes):
    rng, nuts_cost = np.random.default_rng(0), 0.0
    beta = np.repeat(BETAS, 20)
    for n in sizes:
        (G, T, V), nuts_seconds = nuts.run_nuts(
            baseline, *baseline.draw_data_sets(n, len(beta), rng), beta
        )
        variances = (beta * (G + T + V) / 2).reshape(len(BETAS), -1).var(axis=1, ddof=1)
        nuts_cost += nuts_seconds * variances.sum() / 0.005**2
    tree, seconds = measure_cpu_time(
        sltsim.simulate, model, arguments=arguments, n=sizes, beta=BETAS
    )
    sltsim_cost = seconds * float(tree["lambda_n_se"].max() / 0.005) ** 2
    row = {
        "model": format_label(model, arguments),
        "n": sizes,
        "NUTS s": nuts_cost,
        "sltsim run s": seconds,
    }
    return row | {
        "ratio": nuts_cost / sltsim_cost,
        "unscaled ratio": nuts_cost / max(seconds, sltsim_cost),
    }


def compare_data_set(model, arguments, baseline, sizes, data_set_count=4, repeat_count=10):
    """The cost is CPU time × mean squared error, with a run at effort 16 as the reference."""
    rng, n = np.random.default_rng(0), sizes[-1]
    built_model, (points, counts) = (
        load_family(model).build_model(**arguments),
        baseline.draw_data_sets(n, data_set_count, rng),
    )
    data, indices = ObservedData(n, points, counts), np.arange(data_set_count).repeat(repeat_count)

    def estimate_waic(data, effort):
        return estimate_by_smc(rng, built_model, data, 1.0, effort, includes_wbic=False)[
            "excess_WAIC"
        ]

    exact = estimate_waic(data, 16)[indices]
    (_, T, V), nuts_seconds = nuts.run_nuts(baseline, points[indices], counts[indices])
    estimates, seconds = measure_cpu_time(
        lambda: np.concatenate([estimate_waic(data[i : i + 1], 1) for i in indices])
    )
    nuts_cost, sltsim_cost = np.mean((T + V - exact) ** 2), np.mean((estimates - exact) ** 2)
    return {
        "model": format_label(model, arguments),
        "NUTS s": nuts_seconds,
        "NUTS error": np.sqrt(nuts_cost),
        "sltsim s": seconds / len(indices),
        "sltsim error": np.sqrt(sltsim_cost),
        "ratio": nuts_seconds * nuts_cost / (seconds / len(indices) * sltsim_cost),
    }


if __name__ == "__main__":
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    sltsim.simulate("tanh", n=10)  # imports are not timed, and neither is NumPyro's compilation
    print_table(
        "excess_G to a standard error of 0.01", [compare_grid_point(*case) for case in CASES]
    )
    if "--cells-only" in sys.argv:
        sys.exit()
    print_table(
        "λ̂ to 0.005 at every grid point, at β = ½, 1, 2",
        [compare_sweep(*case) for case in CASES[:2]],
    )
    print_table("n·WAIC of one data set, by `direct`", [compare_data_set(*case) for case in CASES])
