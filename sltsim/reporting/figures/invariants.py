"""Fitted limits and their hypothesized values: by β, by a swept argument, and for all studies."""

from contextlib import suppress

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from sltsim.analysis.estimation.model_results import ModelResults, group_models, sort_models
from sltsim.analysis.verdicts.hypotheses import Hypotheses
from sltsim.numerics import Array
from sltsim.numerics.fitting.curves import FitError
from sltsim.reporting.figures import style
from sltsim.reporting.figures.curves import LOSS_LABELS

_SYMBOLS = {"lambda": "λ", "nu": "ν", "m": "m"}
_INTERVAL_COLUMNS = ["estimate", "low", "high"]
_REGULAR_LINE = {"linestyle": "-.", "linewidth": 0.8, "alpha": 0.7}
_SERIES_OFFSET = 0.012  # as a fraction of the x range, so that series do not overlap


def plot_limits_by_beta(models: list[ModelResults]) -> Figure:
    """Plot the limits of the losses against 1/β, and ν against β."""
    figure, (row,) = style.create_figure(1, 3, (3.1, 2.8))
    labels = {name: f"limit of {LOSS_LABELS[name]}" for name in ("excess_G", "excess_T")}
    for axes, (name, label) in zip(row, (labels | {"nu_n": "ν"}).items(), strict=True):
        x = np.array(models[0].betas) ** (1 if name == "nu_n" else -1)
        axes.set(xlabel="β" if name == "nu_n" else "1/β", ylabel=label)
        for index, model in enumerate(models):
            hypotheses, intervals = Hypotheses(model), np.full((len(x), 3), np.nan)
            for beta_index, beta in enumerate(model.betas):
                with suppress(FitError):
                    fit = model.fit_variable(name, beta)
                    intervals[beta_index] = fit.estimate, fit.low, fit.high
            expected = [hypotheses.compute_limit(name, beta) for beta in model.betas]
            axes.plot(x, expected, color=style.get_color(index), **style.THEORY_LINE)
            _draw_intervals(axes, x + _compute_offset(x, index, len(models)), intervals, index)
    style.add_legend(figure, [model.label for model in models], {"theory": style.THEORY_LINE})
    return figure


def plot_invariants_by_argument(
    models: list[ModelResults], argument: str, verdicts: pd.DataFrame
) -> Figure:
    """Plot λ and ν against `argument`, with a series for each value of the other arguments.

    Without data sets there is no ν, so m takes its panel.
    """
    quantities = "lambda", "nu" if any(model.has_data_sets for model in models) else "m"
    figure, (row,) = style.create_figure(1, 2, (3.9, 3.1))
    row[1].sharex(row[0])  # either panel may lack an estimate at the ends
    series = group_models(sort_models(models, argument), argument)
    # A product model with g blocks has λ = g/2, so that is the natural x axis.
    is_block_count = argument == "g" and models[0].tree.attrs["model"] == "product"
    x_label, x_scale = ("g/2", 0.5) if is_block_count else (argument, 1.0)
    shows_regular_rlct = not is_block_count and len(series) == 1
    ticks = np.unique([model.position[argument] * x_scale for model in models])
    has_theory = verdicts[verdicts["quantity"].isin(quantities)]["theory"].notna().any()
    extra_entries = {"theory": style.THEORY_LINE} if has_theory else {}
    for axes, quantity in zip(row, quantities, strict=True):
        rows, source_label = _select_narrowest_source(verdicts, quantity)
        axes.set(xlabel=x_label, ylabel=f"{_SYMBOLS[quantity]}{source_label}")
        if len(ticks) <= 8:
            axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
        for index, group in enumerate(series.values()):
            x = np.array([model.position[argument] * x_scale for model in group])
            group_rows = rows.set_index("arguments").reindex([model.label for model in group])
            color = style.NEUTRAL_COLOR if is_block_count else style.get_color(index)
            axes.plot(x, group_rows["theory"], color=color, **style.THEORY_LINE)
            intervals = group_rows[_INTERVAL_COLUMNS].to_numpy(float)
            _draw_intervals(axes, x + _compute_offset(ticks, index, len(series)), intervals, index)
            for name, (label, marker) in style.BOUND_MARKERS.items():
                bounds = (
                    verdicts[verdicts["quantity"] == name].groupby("arguments")["theory"].first()
                )
                if quantity == "lambda" and len(bounds):
                    axes.plot(x, bounds.reindex(group_rows.index), color=color, **marker)
                    extra_entries[label] = marker
            if shows_regular_rlct and quantity == "lambda":
                regular_rlcts = [model.cube["parameters"] / 2 for model in group]
                axes.plot(x, regular_rlcts, color=style.NEUTRAL_COLOR, **_REGULAR_LINE)
    if shows_regular_rlct:
        extra_entries["d/2, as if regular"] = _REGULAR_LINE
    style.add_legend(figure, list(series), extra_entries)
    return figure


def plot_overview(verdicts: pd.DataFrame) -> Figure:
    """Plot every model's estimates of λ, ν and m against their hypothesized values."""
    has_nu = (verdicts["quantity"] == "nu").any()
    symbols = {key: value for key, value in _SYMBOLS.items() if key != "nu" or has_nu}
    figure, (row,) = style.create_figure(1, len(symbols), (3.0, 2.8))
    families = list(verdicts["model"].unique())
    for axes, (quantity, symbol) in zip(row, symbols.items(), strict=True):
        axes.set(xlabel=f"{symbol} in theory", ylabel=f"{symbol} measured")
        for _, study in verdicts.groupby("study"):
            rows, _ = _select_narrowest_source(study, quantity)
            x, intervals = rows["theory"].to_numpy(float), rows[_INTERVAL_COLUMNS].to_numpy(float)
            _draw_intervals(axes, x, intervals, families.index(study["model"].iloc[0]))
        axes.axline((1, 1), slope=1, color=style.NEUTRAL_COLOR, **style.THEORY_LINE)
        axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    style.add_legend(figure, families)
    return figure


def _select_narrowest_source(verdicts: pd.DataFrame, quantity: str) -> tuple[pd.DataFrame, str]:
    """Return the rows and label of the source with the narrowest intervals, at β closest to 1."""
    rows = verdicts[verdicts["quantity"] == quantity]
    if rows.empty:
        return rows, ""
    distances = np.abs(np.log(rows["beta"].astype(float)))
    closest_beta = rows["beta"].get(distances.fillna(np.inf).idxmin())
    rows = rows[distances.isna() | (rows["beta"] == closest_beta)]
    source = (rows["high"] - rows["low"]).fillna(np.inf).groupby(rows["source"]).median().idxmin()
    rows = rows[rows["source"] == source]
    beta = rows["beta"].iloc[0]
    return rows, f" (source {source}{'' if np.isnan(beta) else f', β = {beta:g}'})"


def _compute_offset(x: Array, series_index: int, series_count: int) -> float:
    centered_index = series_index - (series_count - 1) / 2
    return float(centered_index * _SERIES_OFFSET * np.ptp(x) * min(1, 6 / series_count))


def _draw_intervals(axes: Axes, x: Array, intervals: Array, series_index: int) -> None:
    estimate, low, high = intervals.T
    axes.vlines(x, low, high, color=style.get_color(series_index))
    axes.plot(x, estimate, linestyle="", markersize=4.5, **style.get_series_style(series_index))
