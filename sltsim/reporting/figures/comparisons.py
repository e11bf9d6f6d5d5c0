"""Comparisons of models on shared data sets."""

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from sltsim.analysis.estimation.model_results import ModelResults, group_models, sort_models
from sltsim.analysis.model_choice import group_candidates
from sltsim.reporting.figures import style

_PREDICTIVE_CRITERIA = ("G", "WAIC", "DIC", "LOO")
_ERROR_BAR = {"marker": "|", "markersize": 9, "linestyle": ""}
_CHOICE_LABELS = {
    "score difference": "score minus the best, in nats",
    "frequency": "selection frequency",
}


def plot_criteria(models: list[ModelResults], argument: str) -> Figure:
    """Plot each criterion and its excess loss against `argument`, at the largest n."""
    series = group_models(sort_models(models, argument), argument)
    replicates = {
        model: model.load_group("replicate_values").isel(beta=0, n=-1) for model in models
    }
    names = [name for name in _PREDICTIVE_CRITERIA if name in replicates[models[0]]][:3]
    # A cube's excess loss is relative to the model's own optimum, which favors an underfitted
    # model. The figure uses the optimum of the best candidate instead.
    baselines: dict[ModelResults, ModelResults] = {}
    for _, group in group_candidates(models):
        baselines |= dict.fromkeys(group, min(group, key=lambda model: float(model.cube["S"])))

    def compute_excess(model: ModelResults, name: str) -> xr.DataArray:
        baseline = baselines.get(model, model)
        if name == "G":
            difference = model.cube["S"] - baseline.cube["S"]
        else:
            difference = replicates[model]["S_n"] - replicates[baseline]["S_n"]
        return replicates[model][f"excess_{name}"] + model.n[-1] * difference

    is_integer = all(model.position[argument] % 1 == 0 for model in models)
    figure, grid = style.create_figure(2, len(names), sharex=True, sharey="row")
    for (top, bottom), name in zip(grid.T, names, strict=True):
        label = f"{name}-VB" if name != "G" and models[0].has_variable("bound") else name
        top.set_ylabel(label)
        bottom.xaxis.set_major_locator(MaxNLocator(6, integer=is_integer, steps=[1, 2, 5, 10]))
        bottom.set(xlabel=argument, ylabel=f"n({label} − {'S' if name == 'G' else 'Sₙ'})")
        style.set_asinh_scale(bottom, 1)
        for index, group in enumerate(series.values()):
            x = [model.position[argument] for model in group]
            losses = np.array([replicates[model][name] for model in group])
            excesses = np.array([compute_excess(model, name) for model in group])
            for axes, values in ((top, losses), (bottom, excesses)):
                mean, sd = values.mean(axis=1), values.std(axis=1, ddof=1)
                axes.errorbar(x, mean, sd, capsize=2, **style.get_series_style(index))
    style.add_legend(figure, list(series), {"one standard deviation over data sets": _ERROR_BAR})
    return figure


def plot_choices(choices: pd.DataFrame, argument: str) -> Figure:
    """Plot each candidate's score difference and selection frequency, with a row for each n."""
    sample_sizes = choices["n"].unique()[-4:]
    height = 2.4 if len(sample_sizes) > 1 else 3
    figure, grid = style.create_figure(len(sample_sizes), 2, (3.9, height))
    names = list(choices["criterion"].unique())
    for n, row in zip(sample_sizes, grid, strict=True):
        row[0].set_title(f"n = {n:g}", loc="left")
        style.set_asinh_scale(row[0], 1)
        for axes, (column, label) in zip(row, _CHOICE_LABELS.items(), strict=True):
            axes.set(xlabel=argument, ylabel=label, xticks=choices[argument].unique())
            for index, name in enumerate(names):
                rows = choices[(choices["n"] == n) & (choices["criterion"] == name)]
                margin = 2 * rows[f"{column} se"]
                axes.errorbar(rows[argument], rows[column], margin, **style.get_series_style(index))
    style.add_legend(figure, names)
    return figure


def plot_score_differences(
    choices: pd.DataFrame, argument: str, x_label: str, x_by_label: dict[str, float]
) -> Figure:
    """Plot the difference in mean score between the two values of `argument`.

    `x_by_label` maps each value of the column `arguments` to its x coordinate.
    """
    figure, ((axes,),) = style.create_figure(1, 1, (5.2, 3.2))
    candidates = choices[argument].unique()
    names = [name for name in _PREDICTIVE_CRITERIA if name in set(choices["criterion"])]
    for index, name in enumerate(names):
        rows = choices[(choices["criterion"] == name) & (choices["n"] == choices["n"].max())]
        first, second = (
            rows[rows[argument] == candidate].set_index("arguments") for candidate in candidates
        )
        axes.errorbar(
            first.index.map(x_by_label),
            second["score difference"] - first["score difference"],
            2 * np.maximum(first["score difference se"], second["score difference se"]),
            **style.get_series_style(index),
        )
    axes.axhline(0, color=style.NEUTRAL_COLOR, linewidth=0.6)
    style.set_asinh_scale(axes, 0.1)
    y_label = f"score of {argument} = {candidates[1]:g} minus {argument} = {candidates[0]:g}"
    axes.set(xlabel=x_label, ylabel=f"{y_label}, in nats")
    style.add_legend(figure, names)
    return figure
