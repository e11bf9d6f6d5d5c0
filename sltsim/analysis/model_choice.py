"""Which candidate mixture each criterion selects, on shared data sets."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np

from sltsim.analysis.estimation.model_results import ModelResults, group_models, sort_models
from sltsim.numerics import Array
from sltsim.numerics.fitting.uncertainty import compute_standard_error
from sltsim.theory.sbic import compute_mixture_penalties

_CANDIDATE_ARGUMENTS = ("K", "H", "sigma")  # these do not change the true distribution


def find_candidate_argument(model: ModelResults) -> str | None:
    """Return the swept argument that indexes the candidates, or None if there is none."""
    if not model.has_variable("max_loglik"):
        return None
    swept = (name for name in _CANDIDATE_ARGUMENTS if name in model.position)
    return next((name for name in swept if model.tree.sizes[name] > 1), None)


def group_candidates(models: list[ModelResults]) -> Iterator[tuple[str, list[ModelResults]]]:
    """Yield the candidate argument and each group of one study's models that share data sets."""
    candidates = [model for model in models if find_candidate_argument(model)]
    if candidates and (argument := find_candidate_argument(candidates[0])):
        for group in group_models(candidates, argument).values():
            yield argument, group


def build_choice_rows(models: list[ModelResults]) -> Iterator[dict[str, Any]]:
    """Yield a row for each candidate, grid point and criterion.

    `score difference` is the mean score minus the smallest mean score, in nats. `frequency` is
    the fraction of data sets on which the candidate is selected, with ties split equally.
    """
    for argument, unsorted_group in group_candidates(models):
        group = sort_models(unsorted_group, argument)
        grid = product(enumerate(group[0].betas), enumerate(group[0].n))
        for (beta_index, beta), (n_index, n) in grid:
            for criterion, scores in _compute_scores(group, argument, beta_index, n_index).items():
                differences = scores - scores[scores.mean(axis=1).argmin()]
                is_selected = scores == scores.min(axis=0)
                selections = is_selected / is_selected.sum(axis=0)
                for model, difference, selected in zip(group, differences, selections, strict=True):
                    yield {
                        "arguments": model.format_label(argument),
                        "beta": beta,
                        "n": n,
                        "criterion": criterion,
                        argument: model.position[argument],
                        "score difference": difference.mean(),
                        "score difference se": compute_standard_error(difference),
                        "frequency": selected.mean(),
                        "frequency se": compute_standard_error(selected),
                    }


def _compute_scores(
    group: list[ModelResults], argument: str, beta_index: int, n_index: int
) -> dict[str, Array]:
    """Return whole-sample scores of shape (candidate_count, data_set_count); lower is better."""
    replicates = [model.load_group("replicate_values") for model in group]
    n, beta = group[0].n[n_index], group[0].betas[beta_index]

    def stack_variable(name: str) -> Array:
        return np.array([dataset[name].values[beta_index, n_index] for dataset in replicates])

    S_n = stack_variable("S_n")
    names = [name for name in ("G", "WAIC", "LOO", "DIC") if name in replicates[0]]
    scores = {name: n * stack_variable(name) for name in names}
    scores["free energy"] = stack_variable("excess_F") + beta * n * S_n
    if "excess_WBIC" in replicates[0]:
        scores["WBIC"] = stack_variable("excess_WBIC") + n * S_n
    log_likelihoods = np.maximum.accumulate(stack_variable("max_loglik") - n * S_n)
    is_nested = [model.position[argument] for model in group] == list(range(1, len(group) + 1))
    if is_nested and np.isfinite(log_likelihoods).all():  # they need raw observations
        dimension, alpha = int(group[0].cube["parameters"]), group[0].arguments.get("alpha", 1)
        criteria = [
            compute_mixture_penalties(column, n, dimension, alpha) for column in log_likelihoods.T
        ]
        scores["BIC"], scores["sBIC"] = np.transpose(criteria, (1, 2, 0))
    return {name: values for name, values in scores.items() if np.isfinite(values).all()}
