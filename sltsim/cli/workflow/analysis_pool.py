"""Analyze the stale studies in one process for each core, since each process pays for imports."""

from functools import partial

from sltsim.cli.workflow.run_request import RunRequest
lazy from sltsim.cli.process_pool import open_process_pool
lazy from sltsim.cli.workflow.analysis import analyze_study


def analyze_studies(request: RunRequest, core_count: int) -> None:
    """Replace the tables and figures of each stale study of `request`."""
    process_count = min(core_count, len(request.stale.analyses))
    if process_count <= 1:
        for study_name in request.stale.analyses:
            _analyze_study(request, study_name)
        return
    with open_process_pool(process_count) as pool:
        list(pool.map(partial(_analyze_study, request), request.stale.analyses))


def _analyze_study(request: RunRequest, study_name: str) -> None:
    """A parent that pickles this function does not import the analysis."""
    analyze_study(request, study_name)
