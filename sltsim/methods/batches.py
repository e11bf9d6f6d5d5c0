"""The task loop of the methods that sample each data set's posterior separately."""

from collections.abc import Callable

import numpy as np

from sltsim.estimators.criteria import Values
from sltsim.estimators.snapshot import take_snapshot
from sltsim.methods.costs import DEFAULT_BATCH_SIZE
from sltsim.methods.point_results import summarize_data_sets
from sltsim.methods.task import Task, TaskResult
from sltsim.models.data_sets import MultinomialData, ObservedData
from sltsim.models.mixtures.base import Mixture


def run_batch_task(task: Task, estimate: Callable[..., Values], max_raw_n: float) -> TaskResult:
    """Call estimate(rng, model, data, beta, effort), on raw observations up to `max_raw_n`."""
    settings, model, results = task.settings, task.load_model(), {}
    for point in task.points:
        (n, beta), batch_size = point, task.count_replicates() or DEFAULT_BATCH_SIZE
        data_type = ObservedData if n <= max_raw_n else MultinomialData
        data = data_type.draw_batch(model, n, batch_size, task.create_data_rng(n))
        values = estimate(task.create_sampler_rng(*point), model, data, beta, settings.effort)
        if isinstance(model, Mixture) and isinstance(data, ObservedData) and settings.replicates:
            tables = (data.get_frequency_table(model, i) for i in range(len(data)))
            values["max_loglik"] = np.array(
                [model.maximize_log_likelihood_ratio(*t) for t in tables]
            )
        result = results[point.key] = summarize_data_sets(task, data, beta, values)
        if task.run_index < settings.snapshots:
            result["snapshot"] = take_snapshot(model, *data.get_frequency_table(model, 0), beta)
    return TaskResult(run_index=task.run_index, points=results)
