"""Generate job scripts, which deliver the run's key and record why a job ended."""

import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dask_jobqueue.core import Job
from distributed import Security

from sltsim.execution import gpus
from sltsim.execution.cluster.constants import PYTHON_VERSION, WORKER_ENVIRONMENT
from sltsim.execution.cluster.devices import build_gpu_environment

_EXIT_MESSAGE = "job script exited with status"
_LOG_TAIL_LINE_COUNT = 4
_PYTHON_CHECK = (
    "import platform, sys; "
    'version = ".".join(platform.python_version_tuple()[:2]); '
    f'version == "{PYTHON_VERSION}" or sys.exit("%s on %s is Python %s, but this run has Python '
    f'{PYTHON_VERSION}" % (sys.executable, platform.node(), version))'
)


class JobFactory:
    """Creates the dask-jobqueue jobs of one run.

    Parameters
    ----------
    job_class : type
        The dask-jobqueue job class.
    job_options : mapping
        Its keyword arguments.
    security : distributed.Security
        The run's in-memory key and certificate.
    shared_key_directory : Path or None
        A private directory that the nodes can read. If None, each script contains the key.
    log_directory : Path
        Each job writes its log here, if its node can.
    gpu_count : int, default 0
        The number of workers in each job that have a GPU.
    """

    def __init__(
        self,
        job_class: type[Job],
        job_options: Mapping[str, Any],
        security: Security,
        shared_key_directory: Path | None,
        log_directory: Path,
        gpu_count: int = 0,
    ) -> None:
        self._job_class, self._job_options = job_class, job_options
        self._log_directory, self._gpu_count = log_directory, gpu_count
        tls_config = security.get_tls_config_for_role("worker")
        self._private_key = tls_config["key"]
        pem_files = {"cert.pem": tls_config["cert"], "key.pem": self._private_key}
        if shared_key_directory:
            for name, text in pem_files.items():
                (shared_key_directory / name).touch(mode=0o600)
                (shared_key_directory / name).write_text(text)
            self._key_commands = [f"SLTSIM_KEYS={shlex.quote(str(shared_key_directory))}"]
            self._cleanup_command = ":"
        else:
            # A here-document appears neither in a process's arguments nor in a shell trace.
            self._key_commands = ["SLTSIM_KEYS=$(mktemp -d) || exit"] + [
                f"(umask 077; cat > \"$SLTSIM_KEYS/{name}\") <<'END_OF_PEM'\n{text}END_OF_PEM"
                for name, text in pem_files.items()
            ]
            self._cleanup_command = 'rm -rf "$SLTSIM_KEYS"'

    def create_job(self, scheduler_address: str, name: str) -> Job:
        """Return a job whose workers are called `name`, or `name` with a suffix ``-<index>``."""
        log_directory = shlex.quote(str(self._log_directory))
        log_path = shlex.quote(str(self._get_log_path(name)))
        prologue = [
            f"if [ -w {log_directory} ]; then exec >> {log_path} 2>&1; fi",
            *self._key_commands,
            f"trap 'echo \"{_EXIT_MESSAGE} $?\"; {self._cleanup_command}' EXIT",
            *(f"export {variable}={value}" for variable, value in WORKER_ENVIRONMENT.items()),
            *self._job_options["job_script_prologue"],
            f"{self._job_options['python']} -c {shlex.quote(_PYTHON_CHECK)} || exit",
            *self._build_gpu_commands(name),
        ]
        key_files = Security(
            tls_ca_file='"$SLTSIM_KEYS/cert.pem"',
            tls_worker_cert='"$SLTSIM_KEYS/cert.pem"',
            tls_worker_key='"$SLTSIM_KEYS/key.pem"',
        )
        overrides = {"name": name, "security": key_files, "job_script_prologue": prologue}
        return self._job_class(scheduler_address, **{**self._job_options, **overrides})

    def has_exited(self, name: str) -> bool:
        """Return whether the log of job `name` shows that its script has exited."""
        return any(_EXIT_MESSAGE in line for line in self._read_log_tail(name))

    def describe_log(self, name: str) -> str:
        """Return the path and the last lines of the log of job `name`, for an error message."""
        if lines := self._read_log_tail(name):
            return f"its log {self._get_log_path(name)} ends with: {' | '.join(lines)}"
        return f"it wrote no log to {self._log_directory}, so see the queue's output for the job"

    def redact_key(self, message: str) -> str:
        """Return `message` on one line, without any line of the private key."""
        key_pattern = "|".join(map(re.escape, self._private_key.splitlines()))
        return " ".join(re.sub(rf"(({key_pattern})\s*)+", "[key] ", message).split())

    def _build_gpu_commands(self, name: str) -> list[str]:
        if not self._gpu_count:
            return []
        worker_names = [f"{name}-{index}" for index in range(self._gpu_count)]
        if self._job_options["processes"] == 1:
            worker_names = [name]
        environment = build_gpu_environment(worker_names)
        return [
            f"{self._job_options['python']} -m {gpus.__name__} {self._gpu_count} || exit",
            *(f"export {variable}={value}" for variable, value in environment.items()),
        ]

    def _get_log_path(self, name: str) -> Path:
        return self._log_directory / f"{name}.log"

    def _read_log_tail(self, name: str) -> list[str]:
        try:
            text = self._get_log_path(name).read_text(encoding="utf-8", errors="replace")
        except FileNotFoundError:
            return []
        return text.strip().splitlines()[-_LOG_TAIL_LINE_COUNT:]
