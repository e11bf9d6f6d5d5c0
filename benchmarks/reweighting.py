"""Reweighting time, against its lower bound: two matrix products and one exponential per weight."""

from timeit import repeat
from unittest.mock import patch

import numpy as np

from benchmarks import print_table
from sltsim.estimators import reweighting
from sltsim.methods.ladder import DATA_SET_COUNT, ReweightingEstimator
from sltsim.methods.runner import raise_malloc_thresholds
from sltsim.models.data_sets import MultinomialData
from sltsim.sampling.smc.tempered_run import run_tempered_smc
from sltsim.theory.families import load_family

MODELS = [("tanh", {}), ("poisson_mixture", {"H": 3}), ("sines", {})]


def measure_min_seconds(function):
    return min(repeat(function, number=3, repeat=7)) / 3


def measure_grid_point(rng, estimator, n):
    delta = MultinomialData.draw_batch(estimator.model, n, DATA_SET_COUNT, rng).centered_counts

    def estimate_criteria():
        return estimator.build_sampler(n, 1).estimate_criteria(delta)

    original = reweighting.compute_weighted_sums
    with patch.object(reweighting, original.__name__, wraps=original) as spy:
        estimate_criteria()
    tilt, design, table = spy.call_args.args
    log_weights = np.clip(tilt @ design, -60, 0)
    lower_bound = measure_min_seconds(lambda: (tilt @ design, np.exp(log_weights) @ table.T))
    seconds = measure_min_seconds(estimate_criteria)
    return {"µs per data set": 1e6 * seconds / DATA_SET_COUNT, "ratio": seconds / lower_bound}


def measure_model(name, arguments):
    model, rng = load_family(name).build_model(**arguments), np.random.default_rng(0)
    estimator = ReweightingEstimator(model, run_tempered_smc(rng, model, 1e21, 1), 1)
    for n in (1e3, 1e20):
        yield {"model": f"{name} {arguments or ''}", "n": n} | measure_grid_point(rng, estimator, n)


if __name__ == "__main__":
    raise_malloc_thresholds()
    print_table(__doc__, [row for model in MODELS for row in measure_model(*model)])
