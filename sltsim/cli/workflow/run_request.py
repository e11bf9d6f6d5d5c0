"""The description of a run that its steps share, across processes and machines."""

from typing import Self

from pydantic import BaseModel, ValidationError

from sltsim.errors import RunError
from sltsim.results.files import read_json, write_json
from sltsim.results.output_directory import OutputDirectory
from sltsim.studies.config.schema import Config


class StaleOutputs(BaseModel):
    """The studies whose cube, or whose tables and figures, must be rebuilt; and the report."""

    cubes: list[str]
    analyses: list[str]
    report: bool


class RunRequest(BaseModel):
    """What a run was asked for, and which outputs it must rebuild.

    Attributes
    ----------
    run_id : str
        A random identifier, which distinguishes this run's jobs from those of an earlier run.
    config : Config
        The config, with absolute paths.
    core_count : int
        The number of local cores to use.
    has_gpu : bool
        Whether ``device: auto`` selects the GPU. A remote job must plan as its parent did.
    study_names : list of str
        Every study of the run, in the order of the report.
    fingerprints, cache_keys : dict
        The cube's fingerprint and the cache keys of each study that could be planned.
    package_hash : str
        The hash of all files of the package.
    stale : StaleOutputs
        The outputs to rebuild.
    """

    run_id: str
    config: Config
    core_count: int
    has_gpu: bool
    study_names: list[str]
    fingerprints: dict[str, str]
    cache_keys: dict[str, list[str]]
    package_hash: str
    stale: StaleOutputs = StaleOutputs(cubes=[], analyses=[], report=False)

    @property
    def output_directory(self) -> OutputDirectory:
        """The directory that the run writes to."""
        return OutputDirectory(self.config.results)

    def get_analysis_key(self, study_name: str) -> str:
        """Return the manifest key of the study's tables and figures."""
        return f"{self.package_hash} {self.fingerprints[study_name]}"

    def get_report_key(self, failures: dict[str, str]) -> str:
        """Return the manifest key of the report, given the error of each failed study."""
        studies = [
            (name, failures.get(name) or self.fingerprints[name]) for name in self.study_names
        ]
        return f"{self.package_hash} {studies}"

    def save(self) -> None:
        """Write the request to the output directory."""
        write_json(self.output_directory.request_path, self.model_dump(mode="json"))

    @classmethod
    def read_latest(cls, output_directory: OutputDirectory) -> Self:
        """Return the request of the latest run in `output_directory`."""
        try:
            return cls.model_validate(read_json(output_directory.request_path))
        except ValidationError:
            raise RunError(
                f"{output_directory.request_path} is missing or damaged; every job must have "
                "access to the output directory, and Snakemake must run without --no-hooks"
            ) from None
