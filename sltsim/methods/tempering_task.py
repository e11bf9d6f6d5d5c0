"""The part of a task that needs no data: its tempered runs, their traces, and the zero search."""

import math
from collections.abc import Callable

import numpy as np

from sltsim.estimators.criteria import compute_wbic_beta
from sltsim.estimators.reweighting import compute_max_proposal_t
from sltsim.methods import costs
from sltsim.methods.task import PointResult, Task, TaskCost, TaskResult, TemperingTrace
from sltsim.methods.zero_search import search_lost_zeros
from sltsim.models.interfaces import Potential, StatisticalModel
from sltsim.models.quadrature_check import estimate_unresolved_fractions
from sltsim.sampling.smc.kernel_selection import uses_gradient_kernel
from sltsim.sampling.smc.tempered_run import (
    TEMPERING_SCHEDULE,
    run_tempered_smc,
    select_particle_count,
)
from sltsim.sampling.smc.tempering import SMCState


def compute_max_t(n: float, beta: float) -> float:
    """Return the largest t that a grid point needs."""
    return compute_max_proposal_t(n, max(beta, compute_wbic_beta(n)))


def run_tempering_task(
    task: Task, estimate_points: Callable[[Task, list[SMCState]], dict[str, PointResult]]
) -> list[TaskResult]:
    """Sample all the runs of `task` as one batch, and apply `estimate_points` to each."""
    model, max_t = task.load_potential(), max(compute_max_t(*point) for point in task.points)
    rng, results = task.create_sampler_rng(), []
    batch = run_tempered_smc(rng, model, max_t, task.settings.effort, task.run_count)
    for index, run in enumerate(task.split_runs()):
        states = [state.select_set(index) for state in batch]
        result = TaskResult(run_index=run.run_index, points={}, trace=_build_trace(model, states))
        if not task.center:
            result["points"] = estimate_points(run, states)
            result["zero_searches"] = search_lost_zeros(run, states)
        results.append(result)
    return results


def estimate_tempering_cost(task: Task) -> TaskCost:
    """Return the cost of one run."""
    model, n = task.load_potential(), max(task.points).n
    d, node_count = model.prior.coordinate_count, model.residual_count
    if isinstance(model, StatisticalModel):
        node_count = len(model.quadrature.weights)
    count = select_particle_count(model, task.settings.effort)
    byte_count = count * (8 * (math.log2(n) + 4) * (d + 22) + 400 * node_count)
    if uses_gradient_kernel(model):
        step_count, step_seconds = costs.estimate_gradient_steps(model)
        seconds = (
            math.log(n)
            * step_count
            * step_seconds
            * count
            * math.sqrt(min(task.settings.effort, 1))
        )
        return TaskCost(byte_count + costs.JAX_BYTE_COUNT, seconds)
    step_seconds = costs.estimate_step_seconds(task, node_count, select_particle_count(model, 1))
    return TaskCost(byte_count, costs.estimate_step_count(model, n) * step_seconds)


def _build_trace(model: Potential, states: list[SMCState]) -> TemperingTrace:
    """Keep the scheduled states, which all runs have in common."""
    prior_K = states[0].particles.energy
    scheduled = [state for state in states if state.t in TEMPERING_SCHEDULE]
    is_traced = None
    if uses_gradient_kernel(model):
        from sltsim.models.derivatives.jax_potential import build_jax_potential  # imports JAX

        is_traced = build_jax_potential(model.widest_model, includes_log_ratio=False).is_traced
    return TemperingTrace(
        t_E_K=[float(state.t * state.mean_energy[0]) for state in scheduled],
        log_Z=[float(state.log_Z[0]) for state in scheduled],
        level_memory=[float(state.autocorrelation[0]) for state in scheduled],
        level_ess=[float(state.ess[0]) for state in scheduled],
        level_unresolved=estimate_unresolved_fractions(
            model, [state.particles.w for state in scheduled], [state.t for state in scheduled]
        ),
        prior_K=float(prior_K[np.isfinite(prior_K)].max()),
        derivatives_traced=is_traced,
    )
