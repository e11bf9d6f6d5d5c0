"""``sltsim run``: run the workflow's steps directly, without starting Snakemake."""

import os
from pathlib import Path

from sltsim.cli.workflow.analysis_pool import analyze_studies
from sltsim.cli.workflow.lifecycle import finish_run, prepare_run, start_run
from sltsim.results.output_directory import convert_write_errors
from sltsim.studies.config.schema import Config
lazy from sltsim.cli.workflow.analysis import write_report
lazy from sltsim.cli.workflow.simulation import simulate_studies


def run_studies(config: Config, root: Path, core_count: int | None) -> None:
    """Bring the output directory `root` up to date with the studies in `config`.

    `core_count` is the number of local cores to use, or None for all of them.
    """
    config = config.model_copy(update={"results": str(root)})
    request, plans = prepare_run(config, core_count or os.process_cpu_count() or 1)
    with start_run(request), convert_write_errors(request.output_directory.root):
        if request.stale.cubes:
            simulate_studies(request, plans, request.core_count)
        analyze_studies(request, request.core_count)
        if request.stale.report:
            write_report(request)
        finish_run(request)
