"""The cost model that the methods share, fitted to the built-in families on one server core."""

import math

import numpy as np

from sltsim.methods.task import MIN_RUN_COUNT, Task
from sltsim.models.interfaces import Potential, StatisticalModel

DEFAULT_BATCH_SIZE = 8  # data sets per task, where each is sampled separately
JAX_BYTE_COUNT = 4e8
_SECONDS_PER_STEP = 2.5e-4
_SECONDS_PER_VALUE = 3e-9  # of f, at one node and one particle
_TEST_SAMPLE_SIZE = 1000


def count_data_sets(task: Task) -> int:
    replicates = task.settings.replicates
    return math.ceil(replicates / MIN_RUN_COUNT) if replicates else DEFAULT_BATCH_SIZE


def estimate_step_seconds(task: Task, point_count: float, particle_count: int) -> float:
    value_count = point_count * particle_count * task.settings.effort
    return _SECONDS_PER_STEP + _SECONDS_PER_VALUE * value_count


def estimate_step_count(model: Potential, n: float) -> float:
    """Return the number of MCMC steps in an SMC run up to t = n."""
    return math.log2(n) * (3 + 3 * min(model.prior.coordinate_count, 15))


def estimate_gradient_steps(model: Potential) -> tuple[float, float]:
    """Return the gradient kernel's steps per e-fold of t, and a step's seconds per particle."""
    d, residual_count = model.prior.coordinate_count, model.residual_count
    rank = min(d, residual_count)
    return 3 + 1.5 * math.sqrt(rank), 3e-5 + 6e-10 * rank**2 * (d + residual_count)


def estimate_distinct_count(model: StatisticalModel, n: float) -> float:
    sample = model.draw_observations(np.random.default_rng(0), _TEST_SAMPLE_SIZE)
    distinct_count = len(np.unique(sample, axis=0))
    return min(n, distinct_count) if distinct_count < _TEST_SAMPLE_SIZE / 2 else n


def estimate_raw_data_bytes(task: Task, observation_count: float) -> float:
    """Return the memory of a task that holds raw data sets and about 2,000 draws."""
    model = task.load_model()
    (node_count, width), d = model.quadrature.nodes.shape, model.prior.coordinate_count
    data_bytes = 32 * observation_count * (width + 1) * count_data_sets(task)
    return data_bytes + 2048 * task.settings.effort * 8 * (node_count + d) * (d + 8)
