"""The figure of a whole study: each model's curve, and the λ and ν of its summary row."""

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sltsim.analysis import BOUND_RELATIONS
from sltsim.analysis.estimation.model_results import ModelResults
from sltsim.analysis.study_trees import split_studies
from sltsim.analysis.summary import build_summary_table
from sltsim.reporting.figures import curves, style
from sltsim.results.store import format_arguments

_MAX_LABEL_COUNT = 36
_CHARACTER_WIDTH = 0.075  # inches
_THEORY_MARKER = {"marker": "_", "markersize": 14, "linestyle": ""}


def plot_results(tree: xr.DataTree, conjecture: Mapping[str, Any] | None = None) -> Figure:
    """Plot how each model's estimate converges, and its λ and ν beside the theory.

    Parameters
    ----------
    tree : xarray.DataTree
        One study from `sltsim.simulate`, or all studies from `sltsim.load`.
    conjecture : mapping, optional
        As in `verify`. It is drawn in place of the theory.

    Returns
    -------
    matplotlib.figure.Figure
        It displays as the last value of a notebook cell, and pyplot does not manage it. The
        panels show the curves with 95% bands, λ with its 95% interval and fraction, and ν if the
        method draws data sets.

    Raises
    ------
    SltsimError
        If `tree` or `conjecture` is invalid.

    Examples
    --------
    >>> import sltsim
    >>> figure = sltsim.plot_results(sltsim.simulate("product", method="rlct", n=1e4))
    >>> [axes.get_ylabel() for axes in figure.axes]
    ['t·E[K]', 'λ']
    """
    models = split_studies(tree)
    with style.use_style():
        figure = plot_summary(models, build_summary_table(models, conjecture))
        figure.draw_without_rendering()  # ticks take their style when they are first drawn
    return figure


def plot_summary(models: list[ModelResults], summary: pd.DataFrame) -> Figure:
    """Plot `models` and their rows from `build_summary_table`, with a color for each."""
    has_nu = summary["nu"].notna().any()
    labels = pd.Series([format_arguments(model.position) for model in models])
    if summary["study"].nunique() > 1 or not labels.any():
        labels = (summary["study"] + " " + labels).str.strip()
    width, label_width = (
        min(max(0.5 * len(models), 1.6), 6),
        _CHARACTER_WIDTH * labels.str.len().max(),
    )
    is_rotated = len(models) > 1 and len(models) * label_width > 0.8 * width
    widths, height = [4.2, *[width] * (1 + has_nu)], 2.6 + is_rotated * label_width
    panel_size = sum(widths) / len(widths), height
    figure, (row,) = style.create_figure(1, len(widths), panel_size, width_ratios=widths)
    row[1].sharey(row[0])
    curves.draw_convergence(row[0], models)

    for index, values in enumerate(summary.to_dict("records")):
        for axes, name in zip(row[1:], ("lambda", "nu"), strict=False):
            color = style.get_color(index)
            axes.vlines(index, values[f"{name}_low"], values[f"{name}_high"], color, zorder=3)
            axes.plot(index, values[name], "o", color=color, markersize=4.5, zorder=3)
        if values["fraction"] is not None and len(models) <= style.MAX_SERIES_COUNT:
            position = index, values["lambda_high"]
            options: dict[str, Any] = {"textcoords": "offset points", "ha": "center"}
            row[1].annotate(str(values["fraction"]), position, (0, 6), **options)

    legend_entries = {"fit": style.FIT_LINE} | _draw_claims(row[1], summary, "lambda")
    for name in BOUND_RELATIONS:
        legend_entries |= _draw_claims(row[1], summary, name)
    row[1].set_ylabel("λ")
    if has_nu:
        legend_entries |= _draw_claims(row[2], summary, "nu")
        betas = summary["beta"].dropna().unique()
        row[2].set_ylabel(f"ν at β = {betas[0]:g}" if len(betas) == 1 else "ν at the β nearest 1")
    step = math.ceil(len(labels) / _MAX_LABEL_COUNT)
    for axes in row[1:]:
        axes.set_xticks(range(0, len(labels), step), labels[::step], rotation=90 * is_rotated)
        axes.set_xlim(-0.6, len(labels) - 0.4)
    for axes in row:
        axes.margins(y=0.1)
    style.add_legend(figure, [], legend_entries)
    return figure


def _draw_claims(axes: Axes, summary: pd.DataFrame, quantity: str) -> dict[str, dict[str, Any]]:
    """Mark the hypothesized values of `quantity`, and return their legend entry if any exists."""
    if (values := summary.get(f"theory_{quantity}")) is None or values.isna().all():
        return {}
    label, marker = style.BOUND_MARKERS.get(quantity, ("theory", _THEORY_MARKER))
    axes.plot(range(len(values)), values, color=style.NEUTRAL_COLOR, **marker)
    return {label: marker}
