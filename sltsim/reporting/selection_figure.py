"""The figure of ``sltsim select``: the selected fit, and the criteria against K."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy import stats

from sltsim.numerics import Array
from sltsim.reporting.figures.style import (
    NEUTRAL_COLOR,
    create_figure,
    get_color,
    get_series_style,
    set_asinh_scale,
)

_GRID_SIZE, _MAX_BIN_COUNT, _MAX_SCATTER_POINT_COUNT = 400, 60, 5000


class FittedData(NamedTuple):
    """Observations, and the tables of `sltsim.fit_components` for them."""

    family: str
    data: pd.DataFrame
    counts: Array
    trials: Array | None
    parameters: pd.DataFrame
    probabilities: pd.DataFrame

    def get_values(self, parameter: str, column_index: int | None = None) -> Array:
        """Return a parameter's value in each component."""
        column = "" if column_index is None else self.data.columns[column_index]
        rows = self.parameters
        return rows["value"][
            (rows["parameter"] == parameter) & (rows["column"] == column)
        ].to_numpy()


def plot_selection(
    table: pd.DataFrame, criterion_groups: Mapping[str, Sequence[str]], fit: FittedData, title: str
) -> Figure:
    """Plot `fit`, and one panel for each group of the criteria in `table`, by its axis label."""
    figure, (panels,) = create_figure(1, 1 + len(criterion_groups), (3.8, 2.9))
    if fit.family in ("latent_class", "factor_analysis"):
        _draw_profiles(panels[0], fit)
    elif fit.data.shape[1] == 1:
        _draw_histogram(panels[0], fit)
    else:
        _draw_scatter(panels[0], fit)
    panels[0].set_title(title)
    for axes, (label, names) in zip(panels[1:], criterion_groups.items(), strict=True):
        _draw_criteria(axes, table, names)
        axes.set_ylabel(label)
    return figure


def _draw_criteria(axes: Axes, table: pd.DataFrame, names: Sequence[str]) -> None:
    for index, name in enumerate(names):
        is_unreliable = name in table.attrs["unreliable"]
        axes.errorbar(
            table.index + 0.04 * (index - (len(names) - 1) / 2),
            table[name] - table[name].min(),
            2 * table.get(f"{name}_mc_se", 0),
            label=name + " (unreliable)" * is_unreliable,
            linestyle=":" if is_unreliable else "-",
            **get_series_style(index),
        )
    set_asinh_scale(axes, 1)
    axes.set(
        xticks=table.index, xlabel="K", title="lower is better; bars are ±2 Monte Carlo errors"
    )
    axes.legend()


def _draw_histogram(axes: Axes, fit: FittedData) -> None:
    x = fit.data.iloc[:, 0].to_numpy()
    if fit.family == "gaussian":
        bin_count = min(round(3 * np.sqrt(fit.counts.sum())), _MAX_BIN_COUNT)
        edges = np.linspace(x.min(), x.max(), bin_count + 1)
        means, sds = fit.get_values("mean", 0), fit.get_values("sd", 0)
        peaks = means + sds * np.linspace(-3, 3, 25)[:, None]  # resolves a narrow component
        grid = np.union1d(np.linspace(x.min(), x.max(), _GRID_SIZE), peaks)
        densities = stats.norm.pdf(grid[:, None], means, sds)
    else:
        width = np.ptp(x) // _MAX_BIN_COUNT + 1
        edges = np.arange(x.min(), x.max() + 1 + width, width) - 0.5
        grid = np.unique(np.linspace(x.min(), x.max(), _GRID_SIZE).round())
        densities = _compute_masses(fit, grid[:, None])
    heights, *_ = axes.hist(x, edges.tolist(), weights=fit.counts, density=True, color="0.85")
    densities *= fit.get_values("weight")
    axes.plot(grid, densities.sum(axis=1), color=NEUTRAL_COLOR, linewidth=2.2)
    for k, density in enumerate(densities.T):
        axes.plot(grid, density, color=get_color(k), label=str(k + 1))
    axes.set_ylim(
        0, 1.1 * np.clip(densities.sum(axis=1).max(), np.max(heights), 2 * np.max(heights))
    )
    axes.set(xlabel=fit.data.columns[0], ylabel="density")
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=fit.family != "gaussian"))
    axes.legend(title="component")


def _compute_masses(fit: FittedData, grid: Array) -> Array:
    """Return each component's probabilities, averaged over the rows' numbers of trials."""
    if fit.trials is None:
        return stats.poisson.pmf(grid, fit.get_values("rate", 0))
    levels = np.linspace(0.005, 0.995, 100)
    trials = np.quantile(fit.trials, levels, weights=fit.counts, method="inverted_cdf")
    return stats.binom.pmf(grid, trials[:, None, None], fit.get_values("probability", 0)).mean(
        axis=0
    )


def _draw_scatter(axes: Axes, fit: FittedData) -> None:
    """Draw the first two columns, and each Gaussian component's contour at two deviations."""
    rows = np.flatnonzero(fit.counts)
    rows = rows[:: -(-len(rows) // _MAX_SCATTER_POINT_COUNT)]
    x, labels = fit.data.to_numpy()[rows, :2], fit.probabilities.to_numpy()[rows].argmax(axis=1)
    for k in range(fit.probabilities.shape[1]):
        axes.plot(
            *x[labels == k].T, linestyle="", alpha=0.6, label=str(k + 1), **get_series_style(k)
        )
    if fit.family == "gaussian":
        correlations = fit.get_values(f"correlation with {fit.data.columns[1]}", 0)
        angle = np.linspace(0, 2 * np.pi, 100)[:, None]
        phases = 0, np.arccos(correlations) if correlations.size else np.pi / 2
        contours = (
            fit.get_values("mean", j) + 2 * fit.get_values("sd", j) * np.cos(angle + phase)
            for j, phase in enumerate(phases)
        )
        axes.plot(*contours, color=NEUTRAL_COLOR)
    axes.set(xlabel=fit.data.columns[0], ylabel=fit.data.columns[1])
    axes.legend(title="component")


def _draw_profiles(axes: Axes, fit: FittedData) -> None:
    """Draw each class's probabilities, or each factor's standardized loadings."""
    rows = fit.parameters[fit.parameters["parameter"] != "weight"]
    if fit.family == "factor_analysis":
        rows = rows[rows["parameter"].isin(["loading", "noise sd"])]
        sd = (rows["value"] ** 2).groupby(rows["column"]).transform("sum") ** 0.5
        rows = rows.assign(value=rows["value"] / sd, label=rows["column"])
        axes.set_xlabel("fraction of the column's standard deviation")
    else:
        rows = rows.assign(label=rows["column"] + ": " + rows["parameter"])
        axes.set_xlabel("probability")
    for index, (k, part) in enumerate(rows.groupby("component", dropna=False)):
        label = "noise" if pd.isna(k) else str(k)
        axes.plot(part["value"], range(len(part)), label=label, **get_series_style(index))
        axes.set_yticks(range(len(part)), part["label"])
    axes.invert_yaxis()
    axes.legend()
