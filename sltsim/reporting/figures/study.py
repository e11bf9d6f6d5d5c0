"""Select the figures that apply to a study, and save them."""

from collections.abc import Iterator
from itertools import batched, chain
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from sltsim.analysis.estimation.model_results import ModelResults
from sltsim.analysis.model_choice import find_candidate_argument
from sltsim.reporting.figures import comparisons, curves, invariants, results, snapshots, style

type NamedFigures = Iterator[tuple[str, Figure]]

_ROWS_PER_PAGE = 4
_MAX_MODEL_COUNT = 48  # for per-model figures only; the cube and the verdicts have every model


def save_study_figures(
    models: list[ModelResults], tables: dict[str, pd.DataFrame], output_directory: Path
) -> None:
    """Write a study's figures as PNG and PDF.

    Parameters
    ----------
    models : list of ModelResults
        The study, from `split_by_model`.
    tables : dict of DataFrame
        The result of `build_tables`, and the verdict table under the key `verdicts`.
    output_directory : Path
        An existing directory.
    """
    with style.use_style():
        for name, figure in chain(
            _plot_asymptotics(models, tables),
            _plot_comparisons(models, tables),
            _plot_snapshots(models),
        ):
            style.save_figure(figure, output_directory / name)


def save_overview_figure(verdicts: pd.DataFrame, output_directory: Path) -> Path | None:
    """Write the overview and return its PNG's path, or None if no estimate has a hypothesis."""
    equalities = verdicts[verdicts["quantity"].isin(["lambda", "nu", "m"])]
    if (study_names := equalities.dropna(subset=["theory", "estimate"])["study"]).empty:
        return None
    with style.use_style():
        figure = invariants.plot_overview(verdicts[verdicts["study"].isin(study_names)])
        style.save_figure(figure, output_directory / "overview")
    return output_directory / "overview.png"


def _plot_asymptotics(models: list[ModelResults], tables: dict[str, pd.DataFrame]) -> NamedFigures:
    if (verdicts := tables["verdicts"]).empty:
        return
    if swept := _list_swept_arguments(models):
        argument = "g" if "g" in swept else swept[0]
        yield "invariants", invariants.plot_invariants_by_argument(models, argument, verdicts)
    elif len(models) > 1:
        yield "invariants", results.plot_summary(models, tables["summary"])
    for suffix, page in _paginate_models(
        [m for m in models if not m.has_data_sets], style.MAX_SERIES_COUNT
    ):
        yield f"tempering{suffix}", curves.plot_tempering_curves(page)
    models = [model for model in models if model.has_data_sets]
    for suffix, page in _paginate_models(models, _ROWS_PER_PAGE):
        yield f"losses{suffix}", curves.plot_losses(page)
    for suffix, page in _paginate_models(models, style.MAX_SERIES_COUNT):
        yield f"laws{suffix}", curves.plot_estimators(page)
        if len(page[0].betas) > 1:
            yield f"temperature{suffix}", invariants.plot_limits_by_beta(page)


def _plot_comparisons(models: list[ModelResults], tables: dict[str, pd.DataFrame]) -> NamedFigures:
    swept = _list_swept_arguments(models)
    if "criteria" in tables and swept:
        yield "criteria", comparisons.plot_criteria(models, swept[0])
    if "choices" not in tables:
        return
    choices, argument = tables["choices"], str(find_candidate_argument(models[0]))
    choices = choices[choices["beta"] == models[0].betas[0]]
    others = [name for name in swept if name != argument]
    if choices["arguments"].nunique() == 1:
        yield "choices", comparisons.plot_choices(choices, argument)
    elif len(others) == 1 and choices[argument].nunique() == 2:
        x_by_label = {model.format_label(argument): model.position[others[0]] for model in models}
        figure = comparisons.plot_score_differences(choices, argument, others[0], x_by_label)
        yield "switches", figure


def _plot_snapshots(models: list[ModelResults]) -> NamedFigures:
    if "snapshots" not in models[0].tree.children:
        return
    for suffix, (model,) in _paginate_models(models, 1):
        group = model.load_group("snapshots").isel(beta=0)
        for n in model.n:
            dataset, title = group.sel(n=n), f"n = {n:g}"
            if "posterior" in dataset and dataset["posterior"].notnull().all():
                figure = snapshots.plot_posteriors(dataset, f"{title}  {model.label}")
                yield f"posteriors{suffix}_n{n:g}", figure
            elif model is models[0]:
                yield f"sample_n{n:g}", snapshots.plot_observations(dataset, title)


def _list_swept_arguments(models: list[ModelResults]) -> list[str]:
    """Return the numeric arguments that vary, in decreasing order of their number of values."""
    values = {name: {model.position[name] for model in models} for name in models[0].position}
    numeric = [name for name in values if not isinstance(min(values[name]), str)]
    varying = [name for name in numeric if len(values[name]) > 1]
    return sorted(varying, key=lambda name: -len(values[name]))


def _paginate_models(
    models: list[ModelResults], page_size: int
) -> Iterator[tuple[str, list[ModelResults]]]:
    """Yield a file name suffix and the models of each page."""
    for number, page in enumerate(batched(models[:_MAX_MODEL_COUNT], page_size, strict=False), 1):
        yield f"_{number:02}" if len(models) > page_size else "", list(page)
