"""``sltsim select``: compare models on the data in a CSV file."""

from argparse import Namespace
from pathlib import Path

import numpy as np
import pandas as pd

from sltsim.methods.runner import raise_malloc_thresholds
from sltsim.reporting.export import write_csv
from sltsim.reporting.figures.style import save_figure, use_style
from sltsim.reporting.selection_figure import FittedData, plot_selection
from sltsim.reporting.selection_text import format_criteria, format_parameters
from sltsim.results.manifest import ForeignFileError, Manifest
from sltsim.results.output_directory import convert_write_errors
from sltsim.selection.csv_input.reader import read_observations
from sltsim.selection.fits import describe_fit
from sltsim.selection.observations import parse_family_name, parse_observations
from sltsim.selection.select import compare_models
from sltsim.selection.winners import CRITERIA, EVIDENCE_CRITERIA, PREDICTIVE_CRITERIA

_MANIFEST_NAME = ".sltsim-select.json"
_OUTPUT_NAMES = "selection.csv parameters.csv probabilities.csv selection.png selection.pdf".split()


def select_from_file(arguments: Namespace) -> None:
    """Print the comparison and the selected fit, and write them to `arguments.out`."""
    family, output_directory = parse_family_name(arguments.family), arguments.out
    manifest = Manifest(output_directory, output_directory / _MANIFEST_NAME)
    if conflicts := manifest.find_conflicts(_OUTPUT_NAMES):
        raise ForeignFileError(conflicts)
    data, counts, trials, notes = _read_input(arguments, family)
    observations = parse_observations(
        data,
        family,
        counts,
        arguments.alpha,
        covariance=arguments.covariance,
        sigma=arguments.sigma,
        trials=trials,
    )
    raise_malloc_thresholds()
    names = arguments.criteria or CRITERIA
    table, fits = compare_models(
        observations.family, arguments.components, names, arguments.effort, arguments.seed
    )

    # The criteria that need no sampler come first, because they have no diagnostic that can fail.
    preference = "bic", "sbic", *EVIDENCE_CRITERIA, *PREDICTIVE_CRITERIA
    name = min(table.columns.intersection(CRITERIA), key=preference.index)
    size = int(table[name].idxmin())
    _, parameters, probabilities = describe_fit(observations, fits[size])
    title = f"K = {size}, selected by {name}" + " (unreliable)" * (
        name in table.attrs["unreliable"]
    )
    n = observations.family.sample.n
    print(f"{family}, n = {n:,.0f}, columns {', '.join(map(repr, data.columns))}")
    print(format_criteria(_scale_to_sample(table, n), table.columns.intersection(CRITERIA)))
    print(f"\n{title}:\n{format_parameters(parameters)}\n")
    for note in notes + table.attrs["notes"]:
        print(f"Note: {note}")

    fit = FittedData(family, data, counts, trials, parameters, probabilities)
    with convert_write_errors(output_directory), manifest.replace_files("") as directory:
        _write_outputs(directory, table, fit, title)
    print(f"Wrote {', '.join(manifest.checksums)} in {output_directory}")


def _read_input(
    arguments: Namespace, family: str
) -> tuple[pd.DataFrame, np.ndarray, np.ndarray | None, list[str]]:
    """Return the data, each row's count and number of trials, and notes on the file."""
    trials, counts = arguments.trials, arguments.counts
    auxiliary_columns = [name for name in (counts, trials) if isinstance(name, str)]
    data, auxiliary, notes = read_observations(
        arguments.file,
        arguments.columns,
        auxiliary_columns,
        arguments.decimal,
        is_categorical=family == "latent_class",
    )

    def get_values(source: str | int) -> np.ndarray:
        return (
            auxiliary[source].to_numpy() if isinstance(source, str) else np.full(len(data), source)
        )

    return data, get_values(counts or 1), None if trials is None else get_values(trials), notes


def _scale_to_sample(table: pd.DataFrame, n: float) -> pd.DataFrame:
    """Multiply the losses per observation, and their errors, by `n`."""
    names = [name for name in table if name.removesuffix("_mc_se") in PREDICTIVE_CRITERIA]
    return table.assign(**{name: n * table[name] for name in names})


def _write_outputs(directory: Path, table: pd.DataFrame, fit: FittedData, title: str) -> None:
    write_csv(table.reset_index(), directory / "selection.csv")
    write_csv(fit.parameters, directory / "parameters.csv")
    if fit.probabilities.shape[1]:
        rows = fit.probabilities.add_prefix("p").assign(component=fit.probabilities.idxmax(axis=1))
        write_csv(rows.reset_index(), directory / "probabilities.csv")
    groups = {
        label: names
        for label, group in (
            ("free energy above the minimum, in nats", EVIDENCE_CRITERIA),
            ("n × loss above the minimum, in nats", PREDICTIVE_CRITERIA),
        )
        if (names := [name for name in group if name in table])
    }
    with use_style():
        figure = plot_selection(_scale_to_sample(table, fit.counts.sum()), groups, fit, title)
        save_figure(figure, directory / "selection")
