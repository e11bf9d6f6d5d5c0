"""The beginning and the end of a run: find the stale outputs, lock the directory, summarize."""

import hashlib
import secrets
import sys
from pathlib import Path

from sltsim.cli.workflow.run_request import RunRequest, StaleOutputs
from sltsim.errors import InputError, RunError
from sltsim.execution.cluster.devices import has_cluster_gpu
from sltsim.reporting.summary import format_summary
from sltsim.results import store
from sltsim.results.files import hash_file, write_json
from sltsim.results.locking import HeldLock
from sltsim.results.output_directory import OutputDirectory, convert_write_errors
from sltsim.studies.cache.keys import PACKAGE_DIRECTORY
from sltsim.studies.config.loading import list_study_names
from sltsim.studies.config.schema import Config
from sltsim.studies.config_plans import plan_studies
from sltsim.studies.planning import StudyPlan

type PlanningResult = tuple[list[StudyPlan], dict[str, str]]  # plans, and errors by study name


def prepare_run(
    config: Config, core_count: int, *, is_dry_run: bool = False
) -> tuple[RunRequest, PlanningResult]:
    """Validate the studies and the output directory of `config`, and find the stale outputs.

    Nothing is written, unless no study can be planned and `is_dry_run` is false: existing cubes
    are then marked ``out_of_date`` before the error is raised.
    """
    output_directory = OutputDirectory(config.results)
    has_gpu = has_cluster_gpu(config.cluster)
    plans, failures = plan_studies(config, has_gpu=has_gpu)
    if not plans:
        if output_directory.has_run() and not is_dry_run:
            with convert_write_errors(output_directory.root), output_directory.acquire_run_lock():
                for name, reason in failures.items():
                    store.mark_out_of_date(output_directory.get_cube_path(name), reason)
        raise InputError("; ".join(failures.values()))
    request = RunRequest(
        run_id=secrets.token_hex(4),
        config=config.model_copy(update={"results": str(output_directory.root)}),
        core_count=core_count,
        has_gpu=has_gpu,
        study_names=list_study_names(config),
        fingerprints={plan.name: plan.fingerprint for plan in plans},
        cache_keys={plan.name: [group.key for group in plan.task_groups] for plan in plans},
        package_hash=hash_package(),
    )
    output_directory.check_conflicts(request.study_names)
    request.stale = _find_stale_outputs(request)
    if not request.stale.cubes:
        print(f"The cubes in {output_directory.root} are up to date.", file=sys.stderr)
    return request, (plans, failures)


def hash_package() -> str:
    """Return a hash of the name and content of every file of the package, except bytecode."""
    package_hash = hashlib.sha256()
    for path in sorted(filter(Path.is_file, PACKAGE_DIRECTORY.rglob("*"))):
        relative_path = path.relative_to(PACKAGE_DIRECTORY)
        if "__pycache__" not in relative_path.parts:
            package_hash.update(f"{relative_path} {hash_file(path)}\n".encode())
    return package_hash.hexdigest()


def _find_stale_outputs(request: RunRequest) -> StaleOutputs:
    directory = request.output_directory
    cubes = [
        name
        for name in request.study_names
        if name not in request.fingerprints
        or not store.is_current(directory.get_cube_path(name), request.fingerprints[name])
    ]
    analyses = [
        name
        for name in request.study_names
        if name in cubes
        or not directory.read_study_manifest(name).is_current(request.get_analysis_key(name))
    ]
    is_report_current = not analyses and directory.read_report_manifest().is_current(
        request.get_report_key({})
    )
    return StaleOutputs(cubes=cubes, analyses=analyses, report=not is_report_current)


def start_run(request: RunRequest) -> HeldLock:
    """Lock the output directory and record `request` in it. Return the lock, to be held."""
    directory = request.output_directory
    with convert_write_errors(directory.root):
        lock = directory.acquire_run_lock()
        if _find_stale_outputs(request) != request.stale:
            raise RunError(f"another run changed {directory.root} during start-up; run again")
        # Saved before any cube is written, so that signatures apply only to earlier runs' files.
        directory.read_report_manifest().save()
        for name in request.study_names:
            directory.read_study_manifest(name).save()
            store.recover_cube(directory.get_cube_path(name))
        for name, keys in request.cache_keys.items():
            write_json(directory.get_cache_keys_path(name), keys)
        write_json(directory.failures_path, {})
        request.save()
    return lock


def finish_run(request: RunRequest) -> None:
    """Print the verdict counts, and raise `RunError` if any study failed."""
    failures = request.output_directory.read_failures()
    completed_names = [name for name in request.study_names if name not in failures]
    print(format_summary(request.output_directory, completed_names), flush=True)
    if failures:
        raise RunError(
            "\n".join(f"Study {name} failed: {error}" for name, error in failures.items())
        )
