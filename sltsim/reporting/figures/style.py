"""The colors, axes, legends and file formats that all figures share."""

import io
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator

from sltsim.analysis import QUANTITY_NAMES
from sltsim.numerics import Array
from sltsim.numerics.fitting.uncertainty import compute_critical_value, compute_standard_error

# Okabe and Ito's palette, then Paul Tol's. Both are safe for color-blind readers.
_COLORS = (
    "#0072B2 #D55E00 #009E73 #CC79A7 #E69F00 #56B4E9 "
    "#332288 #882255 #999933 #44AA99 #555555 #000000"
).split()
_MARKERS = "osD^vP<>Xph*"
MAX_SERIES_COUNT = len(_COLORS)
NEUTRAL_COLOR = "0.2"
THEORY_LINE: dict[str, Any] = {"linestyle": ":", "linewidth": 1.3}
FIT_LINE: dict[str, Any] = {"linestyle": "--", "linewidth": 1.0}
BOUND_MARKERS: dict[str, tuple[str, dict[str, Any]]] = {  # each points to the allowed side
    name: (
        QUANTITY_NAMES[name],
        {"marker": marker, "markersize": 7, "linestyle": "", "fillstyle": "none"},
    )
    for name, marker in (("lambda_min", "^"), ("lambda_max", "v"))
}
_SUPERSCRIPTS = str.maketrans("0123456789-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻")
_RC_PARAMS: Any = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
    "lines.linewidth": 1.1,
    "lines.markersize": 3.5,
    "pdf.fonttype": 42,  # journals reject Type 3 fonts
    "text.parse_math": False,  # a $ in a user's text is literal
    "text.usetex": False,
}


class _DisplayableFigure(Figure):
    """IPython displays a plain `Figure` only after pyplot has activated its inline backend."""

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png")
        return buffer.getvalue()


def use_style() -> AbstractContextManager[None]:
    """Return a context manager that applies the project's Matplotlib settings."""
    return mpl.rc_context(_RC_PARAMS)


def get_color(series_index: int) -> str:
    """Return the color of a series."""
    return _COLORS[series_index % MAX_SERIES_COUNT]


def get_series_style(series_index: int) -> dict[str, Any]:
    """Return the color and marker of a series, as Matplotlib keyword arguments."""
    return {"color": get_color(series_index), "marker": _MARKERS[series_index % MAX_SERIES_COUNT]}


def create_figure(
    row_count: int, column_count: int, panel_size: tuple[float, float] = (3.1, 2.4), **options: Any
) -> tuple[Figure, Any]:
    """Return a figure and its axes, an array of shape (row_count, column_count).

    `panel_size` is (width, height) in inches, and `options` are passed to `Figure.subplots`.
    """
    width, height = panel_size
    size = width * column_count + 0.3, height * row_count + 0.8
    figure = _DisplayableFigure(size, layout="constrained")
    return figure, figure.subplots(row_count, column_count, squeeze=False, **options)


def format_log_n_axis(axes: Axes) -> None:
    """Label an x axis whose data are log₁₀ n with powers of ten."""
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(
        FuncFormatter(lambda x, _: "10" + f"{x:g}".translate(_SUPERSCRIPTS))
    )
    axes.set_xlabel("n")


def set_asinh_scale(axes: Axes, linear_width: float) -> None:
    """Make the y axis linear within ±`linear_width` and logarithmic outside it."""
    ticks = np.outer(10.0 ** np.arange(8), [1, 2, 5]).ravel() * linear_width
    axes.set_yscale("asinh", linear_width=linear_width)
    axes.yaxis.set_major_locator(FixedLocator([*-ticks[::-1], 0, *ticks]))
    axes.yaxis.set_major_formatter("{x:g}")
    axes.minorticks_off()


def draw_confidence_band(
    axes: Axes, n: Array, values: Array, series_index: int, is_hollow: Array | None = None
) -> None:
    """Draw the mean over runs against log₁₀ n, with its 95% interval.

    Parameters
    ----------
    axes : Axes
        The panel.
    n : ndarray of shape (point_count,)
        Sample sizes.
    values : ndarray of shape (run_count, point_count)
        The quantity in each independent run.
    series_index : int
        Selects the color and marker.
    is_hollow : ndarray of shape (point_count,), optional
        If given, draw markers instead of a line, unfilled where it is true.
    """
    x, mean, color = np.log10(n), values.mean(axis=0), get_color(series_index)
    margin = compute_critical_value(len(values)) * compute_standard_error(values.T)
    axes.fill_between(x, mean - margin, mean + margin, color=color, alpha=0.22, linewidth=0)
    if is_hollow is None:
        axes.plot(x, mean, color=color)
        return
    markers: dict[str, Any] = get_series_style(series_index) | {"linestyle": ""}
    axes.plot(x[~is_hollow], mean[~is_hollow], **markers)
    axes.plot(x[is_hollow], mean[is_hollow], markerfacecolor="white", **markers)


def add_legend(
    figure: Figure,
    series_labels: Sequence[str],
    extra_entries: Mapping[str, dict[str, Any]] | None = None,
    *,
    show_markers: bool = True,
) -> None:
    """Add a legend below the panels. `extra_entries` maps labels to `Line2D` properties."""
    entries = {
        label: get_series_style(index) if show_markers else {"color": get_color(index)}
        for index, label in enumerate(series_labels)
        if label
    }
    for label, properties in (extra_entries or {}).items():
        entries[label] = {"color": NEUTRAL_COLOR} | properties
    handles = [Line2D([], [], **properties) for properties in entries.values()]
    column_count = int(figure.get_figwidth() * 11 / (max(map(len, entries), default=0) + 7))
    figure.legend(handles, list(entries), loc="outside lower center", ncols=max(column_count, 1))


def save_figure(figure: Figure, base_path: Path) -> None:
    """Write `figure` to `base_path` with the suffixes .png and .pdf appended."""
    figure.set_dpi(150)
    FigureCanvasAgg(figure)
    if engine := figure.get_layout_engine():  # `savefig` would draw twice for each layout
        engine.execute(figure)
    figure.set_layout_engine(None)
    figure.savefig(f"{base_path}.png", dpi="figure", pil_kwargs={"compress_level": 3})
    figure.savefig(f"{base_path}.pdf", metadata={"CreationDate": None})
