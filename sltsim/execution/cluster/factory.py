"""Create the executor for a cluster config: local, batch, or an existing scheduler."""

import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import dask
from distributed import Client, Security

from sltsim.errors import RunError, SltsimError, format_error
from sltsim.execution.cluster.constants import (
    DASK_SETTINGS,
    SCHEDULER_TIMEOUT_SECONDS,
    SINGLE_THREAD_ENVIRONMENT,
)
from sltsim.execution.cluster.devices import count_gpu_workers
from sltsim.execution.cluster.executor import DaskExecutor, PollCallback
from sltsim.execution.cluster.local import PrivateLocalCluster
from sltsim.studies.config.schema import ClusterConfig
lazy from sltsim.execution.cluster.batch.jobs import open_batch_cluster


@contextmanager
def open_executor(
    cluster_config: ClusterConfig,
    core_count: int,
    private_state_directory: Path,
    *,
    requires_gpu: bool = False,
) -> Iterator[DaskExecutor]:
    """Start or connect to a Dask cluster, and on exit stop whatever was started.

    Parameters
    ----------
    cluster_config : ClusterConfig
        The `cluster` section of the config.
    core_count : int
        The default number of workers of a local cluster.
    private_state_directory : Path
        A batch cluster writes to its subdirectories ``keys`` and ``logs``.
    requires_gpu : bool, default False
        Whether the run needs a GPU worker. A local cluster has none otherwise.

    Yields
    ------
    DaskExecutor

    Raises
    ------
    SltsimError
        If an option is invalid, a GPU is missing, or the cluster cannot be started or reached.
    """
    gpu_count = count_gpu_workers(cluster_config) if requires_gpu else 0
    os.environ.update(SINGLE_THREAD_ENVIRONMENT)
    # Failures reach the user as exceptions, and the worker count through the progress bar.
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    location = cluster_config.address or cluster_config.scheduler_file
    with ExitStack() as stack:
        stack.enter_context(dask.config.set(DASK_SETTINGS))
        on_poll: PollCallback | None = None
        try:
            if location:
                client = _connect_to_scheduler(cluster_config)
            elif cluster_config.kind == "local":
                cluster = PrivateLocalCluster(cluster_config.options, core_count, gpu_count)
                stack.enter_context(cluster)
                client, on_poll = Client(cluster, set_as_default=False), cluster.check_workers
            else:
                batch_cluster, jobs = stack.enter_context(
                    open_batch_cluster(cluster_config, private_state_directory)
                )
                client, on_poll = Client(batch_cluster, set_as_default=False), jobs.update_jobs
        except SltsimError:
            raise
        except (OSError, RuntimeError, TypeError, ValueError) as error:
            action = (
                f"reach the scheduler at {location}"
                if location
                else f"start a {cluster_config.kind} cluster"
            )
            cause = format_error(error.__cause__ or error)
            raise RunError(f"cluster: cannot {action} ({cause})") from error
        stack.callback(_close_client, client)
        yield stack.enter_context(DaskExecutor(client, on_poll, requires_gpu=requires_gpu))


def _connect_to_scheduler(cluster_config: ClusterConfig) -> Client:
    if cluster_config.scheduler_file and not Path(cluster_config.scheduler_file).exists():
        raise FileNotFoundError("scheduler_file does not exist")
    security = None
    if tls := cluster_config.tls:
        security = Security(
            require_encryption=True,
            tls_ca_file=tls.ca_file,
            tls_client_cert=tls.cert,
            tls_client_key=tls.key,
        )
    return Client(
        cluster_config.address,
        scheduler_file=cluster_config.scheduler_file,
        security=security,
        timeout=SCHEDULER_TIMEOUT_SECONDS,
        set_as_default=False,
    )


def _close_client(client: Client) -> None:
    with suppress(OSError):  # the scheduler may be unreachable
        client.close(timeout=2)
