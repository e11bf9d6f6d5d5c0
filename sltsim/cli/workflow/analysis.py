"""The ``analyze`` and ``report`` steps, which read cubes and never simulate."""

import pandas as pd

from sltsim.analysis import summary
from sltsim.analysis.estimation.model_results import split_by_model
from sltsim.analysis.tables import build_tables
from sltsim.analysis.verdicts.table import COLUMNS, build_verdict_table
from sltsim.cli.workflow.run_request import RunRequest
from sltsim.reporting import export, latex, report
from sltsim.reporting.figures.study import save_overview_figure, save_study_figures
from sltsim.results import store
from sltsim.results.output_directory import OutputDirectory


def analyze_study(request: RunRequest, study_name: str) -> None:
    """Replace the tables and figures of `study_name`. A failed study keeps its previous ones."""
    directory = request.output_directory
    if study_name in directory.read_failures():
        return
    models = split_by_model(store.open_cube(directory.get_cube_path(study_name)))
    study_tables = {"verdicts": build_verdict_table(models)} | build_tables(models)
    manifest = directory.read_study_manifest(study_name)
    with manifest.replace_files(request.get_analysis_key(study_name)) as staging_root:
        staging = OutputDirectory(staging_root)
        figure_directory = staging.get_figure_directory(study_name)
        table_directory = staging.get_table_directory(study_name)
        figure_directory.mkdir(parents=True)
        table_directory.mkdir(parents=True)
        save_study_figures(models, study_tables, figure_directory)
        for title, table in study_tables.items():
            export.write_csv(table, table_directory / f"{title}.csv")


def write_report(request: RunRequest) -> None:
    """Replace the report, the overview figure and the tables of all verdicts."""
    directory = request.output_directory
    failures = directory.read_failures()
    sections = [
        _read_section(directory, name) for name in request.study_names if name not in failures
    ]
    summary_table = _concatenate_tables(sections, "summary", summary.COLUMNS)
    verdicts = _concatenate_tables(sections, "verdicts", COLUMNS)
    manifest = directory.read_report_manifest()
    with manifest.replace_files(request.get_report_key(failures)) as staging_root:
        export.write_csv(verdicts, staging_root / "verdicts.csv")
        latex.write_tex(summary_table, verdicts, staging_root / "verdicts.tex")
        overview_path = save_overview_figure(verdicts, staging_root)
        report.write_report(
            summary_table, verdicts, overview_path, sections, failures, staging_root / "report.html"
        )


def _concatenate_tables(
    sections: list[report.ReportSection], title: str, columns: list[str]
) -> pd.DataFrame:
    parts = [section.tables[title] for section in sections if len(section.tables.get(title, []))]
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=columns)


def _read_section(directory: OutputDirectory, study_name: str) -> report.ReportSection:
    manifest = directory.read_study_manifest(study_name)
    return report.ReportSection(
        study_name,
        store.read_attributes(directory.get_cube_path(study_name)),
        {path.stem: export.read_csv(path) for path in manifest.list_paths(".csv")},
        manifest.list_paths(".png"),
    )
