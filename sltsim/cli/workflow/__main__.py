"""Run a Snakemake job: ``python -m sltsim.cli.workflow DIR RUN_ID STEP [CORE_COUNT]``."""

import sys
from pathlib import Path

from sltsim.cli.process import exit_on_error, reduce_garbage_collection
from sltsim.errors import RunError
lazy from sltsim.cli.workflow.analysis import write_report
lazy from sltsim.cli.workflow.analysis_pool import analyze_studies
lazy from sltsim.cli.workflow.run_request import RunRequest
lazy from sltsim.cli.workflow.simulation import simulate_studies
lazy from sltsim.results.output_directory import OutputDirectory, convert_write_errors
lazy from sltsim.studies.config_plans import plan_studies


def run_step(root: str, run_id: str, step: str, core_count: str = "1") -> None:
    """Run `step` of the latest run in `root`, which must be `run_id`."""
    request = RunRequest.read_latest(OutputDirectory(root))
    if request.run_id != run_id:
        raise RunError(
            f"a later run has started in {root}, so this job of run {run_id} is obsolete"
        )
    with convert_write_errors(Path(root)):
        if step == "simulate":
            paths = [
                path
                for path in request.config.studies or []
                if Path(path).stem in request.stale.cubes
            ]
            config = request.config.model_copy(update={"studies": paths})
            planning_result = plan_studies(config, has_gpu=request.has_gpu)
            simulate_studies(request, planning_result, int(core_count))
        elif step == "analyze":
            analyze_studies(request, int(core_count))
        else:
            write_report(request)


if __name__ == "__main__":
    reduce_garbage_collection()
    with exit_on_error():
        run_step(*sys.argv[1:])
