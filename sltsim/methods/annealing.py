"""The criteria where reweighting fails, as it does for λ above about 4: MCMC on each data set.

Each data set gets two independent groups of particles from the data-free run.
"""

import math
from collections.abc import Sequence

import numpy as np

from sltsim.estimators.criteria import Values, compute_wbic_beta, concatenate_values
from sltsim.estimators.two_groups import estimate_two_group_criteria
from sltsim.methods.point_results import MAX_ANNEALED_DATA_SET_COUNT
from sltsim.models.data_sets import MultinomialData
from sltsim.models.interfaces import StatisticalModel
from sltsim.models.structure import MatrixFactors, ProductBlocks
from sltsim.numerics import Array
from sltsim.numerics.stable import log_sum_exp
from sltsim.sampling.energies import MultinomialEnergy
from sltsim.sampling.particles import Particles
from sltsim.sampling.smc.kernel_selection import uses_gradient_kernel
from sltsim.sampling.smc.posterior_run import anneal_data_term
from sltsim.sampling.smc.tempering import SMCState

_GROUP_SIZE, _DRAW_COUNT, _WBIC_DRAW_COUNT = 4, 15, 2
_MAX_BATCH_PARTICLE_COUNT, _MAX_BATCH_VALUE_COUNT = 1024, 400_000


def can_anneal(model: StatisticalModel) -> bool:
    """Return whether short chains suffice. With the coordinate kernels they overestimate V."""
    return _has_exact_kernel(model) or uses_gradient_kernel(model)


def count_sampled_data_sets(model: StatisticalModel) -> int:
    """Return the default number in a run, where reweighting fails."""
    if _has_exact_kernel(model):
        return MAX_ANNEALED_DATA_SET_COUNT
    return 8 if can_anneal(model) else 1


def _has_exact_kernel(model: StatisticalModel) -> bool:
    """Return whether one cheap step gives a nearly independent draw."""
    return isinstance(model.structure, ProductBlocks | MatrixFactors)


def select_nearest_state(states: Sequence[SMCState], t: float) -> SMCState:
    return min(states[1:], key=lambda state: abs(math.log(state.t / t)))


def estimate_by_annealing(
    rng: np.random.Generator,
    model: StatisticalModel,
    data: MultinomialData,
    beta: float,
    effort: float,
    states: Sequence[SMCState],
) -> Values:
    """Return every criterion for each data set."""
    q, n = model.quadrature.weights, data.n
    particle_count = min(_MAX_BATCH_PARTICLE_COUNT, _MAX_BATCH_VALUE_COUNT // len(q))
    batch_size = max(1, particle_count // (2 * _GROUP_SIZE))

    def sample_batch(
        batch: MultinomialData, beta: float, draw_count: int
    ) -> tuple[Array, list[Particles], Array]:
        energy_function = MultinomialEnergy(model, batch[np.arange(len(batch)).repeat(2)])
        start = select_nearest_state(states, n * beta)
        log_Z, draws = anneal_data_term(
            rng, energy_function, start, n * beta, beta, _GROUP_SIZE, draw_count, effort
        )
        energy = np.mean([particles.energy for particles in draws], axis=0)
        return log_Z.reshape(-1, 2), draws, n * energy.reshape(len(batch), -1).mean(axis=1)

    parts = []
    for first in range(0, len(data), batch_size):
        batch = data[first : first + batch_size]
        log_Z, draws, L = sample_batch(batch, beta, max(3, round(_DRAW_COUNT * math.sqrt(effort))))
        K, _, f = zip(*(model.compute_divergence_and_log_ratio(p.w) for p in draws), strict=True)
        by_chain = np.reshape(f, (len(draws), len(q), len(batch), 2, _GROUP_SIZE))
        mean_K = np.mean(K, axis=0).reshape(len(batch), -1).mean(axis=1)
        values = estimate_two_group_criteria(
            by_chain.transpose(2, 1, 0, 3, 4), mean_K, L, q, n, batch.centered_counts, beta
        )
        # A jackknife over the groups removes the leading bias of a logarithm of a mean.
        values["excess_F"] = log_Z.mean(axis=1) - 2 * (log_sum_exp(log_Z) - math.log(2))
        values["excess_WBIC"] = sample_batch(batch, compute_wbic_beta(n), _WBIC_DRAW_COUNT)[2]
        parts.append(values)
    return concatenate_values(parts)
