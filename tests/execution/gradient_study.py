"""The cheapest user's study that runs on the gradient kernel."""

from tests.processes import write_yaml

# The product of a 2×3 and a 3×3 matrix has 15 parameters; with `columns=1` it has 9.
MODEL_SOURCE = """
import numpy as np
from scipy import stats

import sltsim

def build_model(columns=3):
    def mean(x, A, B):
        return np.einsum("...i,...ij->...j", x, A @ B)

    return sltsim.Regression(
        mean,
        prior={"A": stats.norm(), "B": stats.norm()},
        truth={"A": np.zeros((2, 3)), "B": np.zeros((3, columns))},
        inputs=[[1, 0], [0, 1]],
    )
"""
STUDY_KEYS = {"method": "rlct", "n": 1e6, "effort": 0.25, "precision": 0.5}


def write_gradient_study(directory, **keys):
    (directory / "model.py").write_text(MODEL_SOURCE)
    return write_yaml(directory / "study.yaml", model="model.py:build_model", **STUDY_KEYS | keys)
