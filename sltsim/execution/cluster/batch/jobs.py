"""Keep a fixed number of jobs in a batch queue, and end the run if they cannot do work."""

import logging
import math
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from os.path import expandvars
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

from dask_jobqueue.core import Job
from distributed import SpecCluster

from sltsim.errors import RunError
from sltsim.execution.cluster.batch.options import build_job_options, get_option
from sltsim.execution.cluster.batch.script import JobFactory
from sltsim.execution.cluster.batch.systems import (
    BATCH_SYSTEMS,
    BatchSystem,
    cancel_jobs,
    list_active_jobs,
    submit_job,
)
from sltsim.execution.cluster.constants import RESUME_HINT
from sltsim.execution.cluster.servers import PrivateScheduler, create_security
from sltsim.studies.config.schema import ClusterConfig

MAX_ATTEMPT_COUNT = 3
RESTART_TIMEOUT_SECONDS = 60  # for a nanny to restart a worker in a job that is still active
QUEUE_TIMEOUT_SECONDS = 600  # for a list command that fails while no worker is connected
MIN_QUERY_INTERVAL_SECONDS, MAX_QUERY_INTERVAL_SECONDS = 2, 30


@dataclass
class _SubmittedJob:
    job: Job
    job_id: str
    attempt_number: int
    submit_time: float
    was_listed: bool = False
    has_left_queue: bool = False
    last_worker_time: float | None = None
    result_count_at_join: int | None = None


class BatchJobs:
    """The jobs of one run. A job that ends is replaced.

    Parameters
    ----------
    system : BatchSystem
        The batch system.
    factory : JobFactory
        Creates the jobs.
    scheduler_address : str
        The address that workers connect to.
    script_directory : Path
        A private directory for the job scripts.
    """

    def __init__(
        self,
        system: BatchSystem,
        factory: JobFactory,
        scheduler_address: str,
        script_directory: Path,
    ) -> None:
        self._system, self._factory = system, factory
        self._scheduler_address, self._script_directory = scheduler_address, script_directory
        run_id = uuid4().hex[:8]
        self._job_names = (f"sltsim-{run_id}-{index}" for index in count())
        self._jobs: list[_SubmittedJob] = []
        self._last_query_time = -math.inf
        self._last_contact_time = time.monotonic()  # with the queue or with a worker

    def add_job(self, attempt_number: int = 1) -> None:
        """Submit one job, or raise `RunError` with the queue's reason for refusing it."""
        job = self._factory.create_job(self._scheduler_address, next(self._job_names))
        try:
            job_id = submit_job(job, self._script_directory / f"{job.name}.sh")
        except RunError as error:
            raise self._create_error(f"cannot submit a job ({str(error).strip()})") from None
        self._jobs.append(_SubmittedJob(job, job_id, attempt_number, time.monotonic()))

    def update_jobs(self, worker_names: set[str], result_count: int) -> None:
        """Replace the jobs that have ended.

        Parameters
        ----------
        worker_names : set of str
            The names of the connected workers.
        result_count : int
            The number of task results that the run has received.

        Raises
        ------
        RunError
            If a replacement is refused; or if no worker is connected, and either the queue cannot
            be queried or `MAX_ATTEMPT_COUNT` successive jobs ended without progress.
        """
        now = time.monotonic()
        if worker_names:
            self._last_contact_time = now
        connected_names = worker_names | {name.rpartition("-")[0] for name in worker_names}
        disconnected_jobs = []
        for submitted in self._jobs:
            if submitted.job.name not in connected_names:
                disconnected_jobs.append(submitted)
                continue
            submitted.last_worker_time = now
            if submitted.result_count_at_join is None:
                submitted.result_count_at_join = result_count
        if disconnected_jobs:
            self._query_queue(disconnected_jobs)
        for submitted in filter(self._has_ended, disconnected_jobs):
            if submitted.result_count_at_join not in (None, result_count):
                self._replace_job(submitted, attempt_number=1)
            elif submitted.attempt_number < MAX_ATTEMPT_COUNT:
                self._replace_job(submitted, submitted.attempt_number + 1)
            elif not worker_names:  # one faulty node must not end a run that has other workers
                raise self._create_error(self._describe_failure(submitted))

    def cancel_all_jobs(self) -> None:
        """Cancel every pending or running job of this run."""
        self._cancel_jobs(self._jobs)

    def _query_queue(self, jobs: list[_SubmittedJob]) -> None:
        """Mark those of `jobs` that have left the queue. Queries become rarer as jobs wait."""
        now = time.monotonic()
        last_change_time = max(job.last_worker_time or job.submit_time for job in jobs)
        interval = max(MIN_QUERY_INTERVAL_SECONDS, (now - last_change_time) / 2)
        if now - self._last_query_time < min(interval, MAX_QUERY_INTERVAL_SECONDS):
            return
        try:
            active_ids = list_active_jobs(self._system, jobs[0].job)
        except RunError as error:
            if now - self._last_contact_time > QUEUE_TIMEOUT_SECONDS:
                raise self._create_error(
                    f"no worker has connected and the queue could not be queried for "
                    f"{QUEUE_TIMEOUT_SECONDS} s ({str(error).strip()})"
                ) from None
            return
        finally:
            self._last_query_time = time.monotonic()
        self._last_contact_time = now
        for submitted in jobs:
            is_listed = submitted.job_id in active_ids
            submitted.was_listed |= is_listed
            submitted.has_left_queue = not is_listed and (
                submitted.was_listed
                or submitted.last_worker_time is not None
                or now - submitted.submit_time > self._system.listing_delay_seconds
            )

    def _has_ended(self, submitted: _SubmittedJob) -> bool:
        if submitted.has_left_queue or self._factory.has_exited(submitted.job.name):
            return True
        last_time = submitted.last_worker_time
        return last_time is not None and time.monotonic() - last_time > RESTART_TIMEOUT_SECONDS

    def _replace_job(self, submitted: _SubmittedJob, attempt_number: int) -> None:
        self._cancel_jobs([submitted])  # it may be held, requeued or unresponsive
        self._jobs.remove(submitted)
        self.add_job(attempt_number)

    def _cancel_jobs(self, jobs: list[_SubmittedJob]) -> None:
        if jobs:
            with suppress(RunError):  # workers also exit when their scheduler is unreachable
                cancel_jobs(jobs[0].job, [submitted.job_id for submitted in jobs])

    def _describe_failure(self, submitted: _SubmittedJob) -> str:
        event = (
            "its worker connected"
            if submitted.last_worker_time is None
            else "any task finished (check walltime and memory)"
        )
        return (
            f"job {submitted.job_id} ended before {event}, on attempt {submitted.attempt_number} "
            f"of {MAX_ATTEMPT_COUNT}; {self._factory.describe_log(submitted.job.name)}"
        )

    def _create_error(self, message: str) -> RunError:
        return RunError(f"cluster: {self._factory.redact_key(message)}; {RESUME_HINT}")


@contextmanager
def open_batch_cluster(
    cluster_config: ClusterConfig, private_state_directory: Path
) -> Iterator[tuple[SpecCluster, BatchJobs]]:
    """Start a scheduler and submit jobs. On exit, cancel the jobs and delete the key.

    Parameters
    ----------
    cluster_config : ClusterConfig
        The `cluster` section of the config, whose `kind` is a batch system.
    private_state_directory : Path
        The default parent of the directories ``keys`` and ``logs``.

    Yields
    ------
    cluster : distributed.SpecCluster
        The scheduler, for a client to connect to.
    jobs : BatchJobs
        The caller must call its `update_jobs` periodically.
    """
    kind, options = cluster_config.kind, cluster_config.options
    system = BATCH_SYSTEMS[kind]
    gpu_count = cluster_config.gpus or 0
    job_options = build_job_options(kind, options, gpu_count)
    security = create_security(options)

    scheduler_options = dict(get_option(kind, options, "scheduler_options") or {})
    if "host" not in scheduler_options:
        scheduler_options.setdefault("interface", get_option(kind, options, "interface"))
    scheduler_options |= {"protocol": "tls://", "security": security}

    shared_directory = get_option(kind, options, "shared_temp_directory")
    key_root = _create_directory(shared_directory, default=private_state_directory / "keys")
    log_directory = _create_directory(
        get_option(kind, options, "log_directory"), default=private_state_directory / "logs"
    )
    with ExitStack() as stack:
        key_directory = Path(stack.enter_context(TemporaryDirectory(dir=key_root)))
        embeds_key = system.has_private_scripts and not shared_directory
        factory = JobFactory(
            system.job_class,
            job_options,
            security,
            None if embeds_key else key_directory,
            log_directory,
            gpu_count,
        )
        cluster = SpecCluster(
            scheduler={"cls": PrivateScheduler, "options": scheduler_options},
            security=security,
            silence_logs=options.get("silence_logs", logging.CRITICAL),
        )
        stack.enter_context(cluster)
        address = cluster.scheduler.contact_address or cluster.scheduler.address
        jobs = BatchJobs(system, factory, address, key_directory)
        stack.callback(jobs.cancel_all_jobs)
        for _ in range(cluster_config.jobs):
            jobs.add_job()
        yield cluster, jobs


def _create_directory(configured_path: str | None, default: Path) -> Path:
    path = Path(expandvars(configured_path)).expanduser() if configured_path else default
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path.resolve()
