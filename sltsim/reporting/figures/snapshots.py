"""The posterior densities or the observations of individual data sets."""

import math

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from sltsim.reporting.figures import style


def plot_posteriors(snapshots: xr.Dataset, title: str) -> Figure:
    """Plot one posterior density per data set, and mark the true parameter with a square."""
    panel_count = snapshots.sizes["snapshot"]
    column_count = min(panel_count, 4)
    figure, grid = style.create_figure(
        math.ceil(panel_count / column_count), column_count, (1.7, 1.5), sharex=True, sharey=True
    )
    extent = [
        edge
        for centers in snapshots["grid"].values
        for edge in (1.5 * centers[0] - centers[1] / 2, 1.5 * centers[-1] - centers[-2] / 2)
    ]
    true_parameter = snapshots["truth"].values
    for axes, density in zip(grid.flat, snapshots["posterior"].values, strict=False):
        axes.imshow(density.T, "gray_r", origin="lower", extent=extent, aspect="auto")
        axes.plot(*true_parameter, "s", color="white", markeredgecolor="k", markersize=5)
        axes.spines[:].set_visible(True)
    for axes in grid.flat[panel_count:]:
        axes.set_visible(False)
    x_label, y_label = snapshots["parameter"].values
    figure.supxlabel(x_label)
    figure.supylabel(y_label)
    figure.suptitle(title)
    return figure


def plot_observations(snapshots: xr.Dataset, title: str) -> Figure:
    """Plot the first two coordinates of the first data set's distinct observations."""
    figure, ((axes,),) = style.create_figure(1, 1, (3.8, 3.1))
    points = snapshots["observations"].values[0]
    points = points[np.isfinite(points[:, 0])]
    if points.shape[1] > 1:
        axes.plot(points[:, 0], points[:, 1], "o", color=style.get_color(0), markersize=2.5)
        axes.set(xlabel="x₁", ylabel="x₂")
    else:
        axes.hist(points[:, 0], "auto", color=style.get_color(0))
        axes.set(xlabel="x", ylabel="distinct observations")
    figure.suptitle(title)
    return figure
