from functools import cache

import numpy as np
import pytest

from sltsim.methods.ladder import ReweightingEstimator
from sltsim.sampling.smc.tempered_run import run_tempered_smc
from tests.simulations import build_model


@pytest.fixture(scope="session")
def build_estimator():
    """A memoized function that runs tempered SMC on a built-in model, for n up to 10¹²."""

    @cache
    def run_family(family_name):
        model = build_model(family_name)
        states = run_tempered_smc(np.random.default_rng(0), model, 1e13, 0.5)
        return ReweightingEstimator(model, states, 0.5)

    return run_family
