import numpy as np
from scipy import stats

import sltsim


def network(depth=2):
    """Return the model y = w₁·tanh(w₂·tanh(… x)) + N(0, 1), with x uniform on [−1, 1]."""

    def mean(x, w):
        for layer in range(1, depth):
            x = np.tanh(w[..., layer] * x)
        return w[..., 0] * x

    return sltsim.Regression(mean, prior={"w": stats.uniform(-1, 2)}, truth={"w": np.zeros(depth)})
