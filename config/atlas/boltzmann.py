"""A restricted Boltzmann machine with M visible units, one hidden unit and no biases."""

from itertools import product

import numpy as np
from scipy import stats

import sltsim


def build_machine(M=3):
    """The units are ±1, and the true distribution is uniform."""

    def compute_log_density(x, w):
        # cosh(w·x)/∏cosh(wᵢ) is the mean of ∏(1 ± xᵢ·tanh wᵢ), which does not overflow.
        terms = x * np.tanh(w)
        return np.log(((1 + terms).prod(axis=-1) + (1 - terms).prod(axis=-1)) / 2 ** (M + 1))

    support = list(product([-1, 1], repeat=M))
    prior, truth = {"w": stats.uniform(-1, 2)}, {"w": np.zeros(M)}
    return sltsim.Density(compute_log_density, prior=prior, truth=truth, support=support)
