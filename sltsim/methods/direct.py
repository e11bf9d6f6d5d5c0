"""The method `direct`: an SMC run on each data set's own likelihood."""

from collections.abc import Sequence

import numpy as np

from sltsim.estimators.criteria import Values, compute_wbic_beta, stack_rows
from sltsim.estimators.single_posterior import estimate_criteria
from sltsim.methods import costs
from sltsim.methods.batches import run_batch_task
from sltsim.methods.point_results import DataSetMethod
from sltsim.methods.task import Task, TaskCost, TaskResult
from sltsim.methods.zero_search import search_lost_zeros
from sltsim.models.data_sets import DataSets
from sltsim.models.interfaces import StatisticalModel
from sltsim.models.quadrature_check import estimate_unresolved_fractions
from sltsim.sampling.energies import build_data_energy
from sltsim.sampling.smc.posterior_run import sample_posteriors, select_initial_state
from sltsim.sampling.smc.tempering import SMCState, scale_particle_count

MAX_RAW_N = 1e4  # beyond this, data sets are counts on the quadrature nodes
_PARTICLE_COUNT = 768
_WARM_START_PARTICLE_COUNT = 128
_BATCH_VALUE_COUNT = 100_000
_MAX_BATCH_SIZE = 8


def estimate_by_smc(
    rng: np.random.Generator,
    model: StatisticalModel,
    data: DataSets,
    beta: float,
    effort: float,
    tempered_states: Sequence[SMCState] = (),
    *,
    includes_wbic: bool = True,
) -> Values:
    """Return every criterion for each data set. `tempered_states` gives a warm start."""
    n = data.n
    target_ts = [n * beta, n * compute_wbic_beta(n)] if includes_wbic else [n * beta]
    start = select_initial_state(tempered_states, n, min(target_ts)) if tempered_states else None
    default_count = _WARM_START_PARTICLE_COUNT if tempered_states else _PARTICLE_COUNT
    count = scale_particle_count(default_count, effort)
    point_count = len(data.get_frequency_table(model, 0)[1])
    batch_size = np.clip(_BATCH_VALUE_COUNT // (default_count * point_count), 1, _MAX_BATCH_SIZE)
    rows, weights = [], np.full(count, 1 / count)
    for first in range(0, len(data), batch_size):
        batch = data[first : first + batch_size]
        energy_function = build_data_energy(model, batch)
        states = sample_posteriors(rng, energy_function, target_ts, count, effort, start)
        state = states[n * beta]
        losses = [n * states[t].particles.energy.reshape(-1, count).mean(axis=1) for t in target_ts]
        for i, w in enumerate(np.hsplit(state.particles.w, len(batch))):
            ess = state.ess[i]
            bessel_factor = 1 / (1 - 1 / max(ess, count / 4))
            table = batch.get_frequency_table(model, i)
            row = estimate_criteria(model, *table, losses[0][i], w, weights, beta, bessel_factor)
            row |= {"excess_F": -state.log_Z[i], "memory": state.autocorrelation[i]}
            row["ess"] = row["particle_ess"] = ess
            row["correction"] = row["E_betaV"] * (1 - 1 / bessel_factor)
            if includes_wbic:
                row["excess_WBIC"] = losses[1][i]
            if not tempered_states:  # otherwise the data-free run has checked the quadrature
                [row["unresolved"]] = estimate_unresolved_fractions(model, [w], [n * beta])
            rows.append(row)
    return stack_rows(rows)


class DirectMethod(DataSetMethod):
    def get_n_limits(self, model: StatisticalModel) -> tuple[float, float]:
        return model.largest_n, model.largest_n

    def estimate_cost(self, task: Task) -> TaskCost:
        model, seconds = task.load_model(), 0.0
        for n, _ in task.points:
            point_count: float = len(model.quadrature.weights)
            if n <= MAX_RAW_N:  # most steps evaluate a surrogate on a few of the points
                distinct_count = costs.estimate_distinct_count(model, n)
                point_count = min(distinct_count, 100 + distinct_count / 20)
            step_count = costs.estimate_step_count(model, n) * model.prior.coordinate_count / 3
            seconds += step_count * costs.estimate_step_seconds(task, point_count, _PARTICLE_COUNT)
        byte_count = costs.estimate_raw_data_bytes(task, min(max(task.points).n, MAX_RAW_N))
        return TaskCost(byte_count, seconds * costs.count_data_sets(task))

    def run_task(self, task: Task) -> list[TaskResult]:
        result = run_batch_task(task, estimate_by_smc, MAX_RAW_N)
        result["zero_searches"] = search_lost_zeros(task)
        return [result]


METHOD = DirectMethod()
