"""The interface that the Snakefile uses.

Snakemake deletes a rule's outputs before a job and after a failure. The rules therefore declare
only marker files, outside the output directory. Their names contain the run's identifier, so the
jobs of stale outputs always run, and nothing has to be deleted while the Snakefile is parsed.
"""

import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from snakemake.utils import update_config

from sltsim.cli.process import print_error
from sltsim.cli.workflow.lifecycle import finish_run, prepare_run, start_run
from sltsim.cli.workflow.run_request import RunRequest
from sltsim.results.output_directory import OutputDirectory, encode_study_name
from sltsim.studies.config.bundled import DEFAULT_CONFIG
from sltsim.studies.config.loading import read_config, resolve_config
from sltsim.studies.config.schema import Config
from sltsim.studies.config.validation import add_error_context
from sltsim.studies.config.yaml_file import read_yaml


class SnakemakeRun:
    """One run of the Snakefile.

    Parameters
    ----------
    workflow : snakemake.workflow.Workflow
        The Snakefile's global ``workflow``.
    """

    def __init__(self, workflow: Any) -> None:
        with _abort_on_error():
            config = _read_config_files(workflow.config_settings)
            if workflow.is_main_process:
                core_count = workflow.resource_settings.cores or 1
                is_dry_run = workflow.output_settings.dryrun
                self.request, _ = prepare_run(config, core_count, is_dry_run=is_dry_run)
            else:  # a remote job parses the Snakefile again, while its parent holds the lock
                self.request = RunRequest.read_latest(OutputDirectory(config.results))

    def get_marker(self, step: str) -> str:
        """Return the path of the marker file that a job of `step` creates."""
        return f".snakemake/sltsim/{self.request.run_id}.{step}"

    def list_markers(self, step: str) -> list[str]:
        """Return the marker file of the job of `step` in a list, if this run needs that job."""
        stale = self.request.stale
        stale_outputs = {"simulate": stale.cubes, "analyze": stale.analyses, "report": stale.report}
        return [self.get_marker(step)] if stale_outputs[step] else []

    def format_command(self, step: str) -> str:
        """Return the shell command that runs `step`."""
        arguments = [self.request.config.results, self.request.run_id, step]
        return shlex.join([sys.executable, "-P", "-m", "sltsim.cli.workflow", *arguments])

    def list_current_figures(self) -> list[tuple[str, Path]]:
        """Return the encoded study name and the path of each PNG figure that is up to date."""
        directory = self.request.output_directory
        return [
            (encode_study_name(name), path)
            for name in self.request.study_names
            if name not in self.request.stale.analyses
            for path in _exclude_wildcards(directory.read_study_manifest(name).list_paths(".png"))
        ]

    def list_current_verdicts(self) -> list[Path]:
        """Return the path of ``verdicts.csv`` in a list, or an empty list if it is stale."""
        path = self.request.output_directory.root / "verdicts.csv"
        return [] if self.request.stale.report else _exclude_wildcards([path])

    def start(self) -> None:
        """Lock the output directory until the process ends, and record the request."""
        with _abort_on_error():
            self._lock = start_run(self.request)

    def finish(self) -> None:
        """Print the summary, and exit with status 1 if any study failed."""
        with _abort_on_error():
            finish_run(self.request)


def _read_config_files(settings: Any) -> Config:
    """Merge ``--configfile`` and ``--config`` as Snakemake does, but with sltsim's YAML parser.

    Snakemake's own parser accepts duplicate keys, and reads ``walltime: 1:30:00`` as an integer.
    """
    if not settings.configfiles:
        return read_config(DEFAULT_CONFIG, dict(settings.config))
    mapping: dict[str, Any] = {}
    for path in settings.configfiles:
        with add_error_context(path):
            update_config(mapping, read_yaml(path))
    update_config(mapping, settings.config)
    return resolve_config(mapping, settings.configfiles[-1])


def _exclude_wildcards(paths: list[Path]) -> list[Path]:
    """Snakemake would parse braces in the output directory's name as a wildcard."""
    return [path for path in paths if "{" not in str(path)]


@contextmanager
def _abort_on_error() -> Iterator[None]:
    """Snakemake would wrap any exception, even SystemExit, in a traceback of the Snakefile."""
    try:
        yield
    except BaseException as error:
        os._exit(print_error(error))
