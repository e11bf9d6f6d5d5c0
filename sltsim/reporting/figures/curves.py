"""Curves in n, with their fits and hypothesized limits."""

from contextlib import suppress
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sltsim.analysis.estimation.diagnostics import select_traces
from sltsim.analysis.estimation.model_results import ModelResults
from sltsim.analysis.quoted_estimates import select_quoted_beta
from sltsim.analysis.verdicts.hypotheses import Hypotheses
from sltsim.numerics.fitting.curves import FitError
from sltsim.reporting.figures import style

LOSS_LABELS = {"excess_G": "n(E[Gₙ] − S)", "excess_T": "n E[Tₙ − Sₙ]", "E_betaV": "E[βVₙ]"}
_HOLLOW_MARKER = {"marker": "o", "markerfacecolor": "white", "linestyle": ""}


def plot_losses(models: list[ModelResults]) -> Figure:
    """Plot the losses and the functional variance, with a row per model and a series per β."""
    figure, grid = style.create_figure(len(models), 3, (3.1, 2.1 if len(models) > 1 else 2.6))
    for model, row in zip(models, grid, strict=True):
        hypotheses, n = Hypotheses(model), np.array(model.n)
        row[0].set_title(model.label, loc="left")
        for axes, (name, label) in zip(row, LOSS_LABELS.items(), strict=True):
            axes.set_ylabel(label)
            style.format_log_n_axis(axes)
            for index, beta in enumerate(model.betas):
                color, values = style.get_color(index), model.runs[name].values[index].T
                is_gaussian = model.cube["gaussian_counts"].values[index]
                style.draw_confidence_band(axes, n, values, index, is_gaussian)
                axes.axhline(hypotheses.compute_limit(name, beta), color=color, **style.THEORY_LINE)
                with suppress(FitError):
                    fit = model.fit_variable(name, beta)
                    axes.plot(np.log10(fit.n), fit.fitted_values, color=color, **style.FIT_LINE)
    style.add_legend(
        figure,
        [f"β = {beta:g}" for beta in models[0].betas],
        {"fit": style.FIT_LINE, "theory": style.THEORY_LINE, "Gaussian counts": _HOLLOW_MARKER},
    )
    return figure


def plot_tempering_curves(models: list[ModelResults]) -> Figure:
    """Plot t·E[K] and its fit, for models that have no data sets."""
    figure, ((axes,),) = style.create_figure(1, 1, (5.6, 3.2))
    draw_convergence(axes, models)
    lines = {"fit": style.FIT_LINE}
    for index, model in enumerate(models):
        if np.isfinite(rlct := Hypotheses(model).rlct):
            axes.axhline(rlct, color=style.get_color(index), **style.THEORY_LINE)
            lines["theory"] = style.THEORY_LINE
    style.add_legend(figure, [model.label for model in models], lines, show_markers=False)
    return figure


def draw_convergence(axes: Axes, models: list[ModelResults]) -> None:
    """Draw and fit the curve behind each model's quoted λ: t·E[K], or else λ̂(n)."""
    style.format_log_n_axis(axes)
    names = {("t", "t·E[K]") if model.has_tempering_trace else ("n", "λ̂(n)") for model in models}
    x_names, y_names = zip(*sorted(names), strict=True)
    axes.set(xlabel=" or ".join(x_names), ylabel=" or ".join(y_names))
    for index, model in enumerate(models):
        if model.has_tempering_trace:
            traces = select_traces(model)
            build_curve, fit_curve = traces.build_tempering_curve, traces.fit_tempering_trace
        else:
            variable = "lambda_n", select_quoted_beta(model)
            build_curve = partial(model.build_curve, *variable)
            fit_curve = partial(model.fit_variable, *variable)
        with suppress(FitError):
            curve = build_curve()
            style.draw_confidence_band(axes, curve.n, curve.values, index)
            fit, color = fit_curve(), style.get_color(index)
            axes.plot(np.log10(fit.n), fit.fitted_values, color=color, **style.FIT_LINE)


def plot_estimators(models: list[ModelResults]) -> Figure:
    """Plot four estimators of λ, WAIC − G and LOO − G, at the β closest to 1."""
    figure, grid = style.create_figure(2, 3)
    beta = select_quoted_beta(models[0])
    for index, model in enumerate(models):
        rlct = Hypotheses(model).rlct
        panels = {
            f"λ̂(n) at β = {beta:g}": (rlct, partial(model.build_curve, "lambda_n", beta)),
            "t·E[K] in tempered SMC, at t = n": (rlct, partial(model.build_tempering_curve)),
            "slope of E[Fₙ] in log n": (rlct, partial(model.build_free_energy_curve, beta)),
            "E[WBIC − nSₙ] / log n": (rlct, partial(model.build_wbic_curve)),
            "n E[WAIC − Gₙ]": (0, partial(model.build_curve, "excess_WAIC", beta, "excess_G")),
            "n E[LOO − Gₙ]": (0, partial(model.build_curve, "excess_LOO", beta, "excess_G")),
        }
        for axes, (label, (expected, build_curve)) in zip(grid.flat, panels.items(), strict=True):
            axes.set_ylabel(label)
            style.format_log_n_axis(axes)
            axes.axhline(expected, color=style.NEUTRAL_COLOR, **style.THEORY_LINE)
            with suppress(FitError, KeyError):  # some methods have no tempering trace or no WBIC
                curve = build_curve()
                style.draw_confidence_band(axes, curve.n, curve.values, index)
    labels = [model.label for model in models]
    style.add_legend(figure, labels, {"theory": style.THEORY_LINE}, show_markers=False)
    return figure
