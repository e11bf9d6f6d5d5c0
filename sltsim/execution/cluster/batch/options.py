"""Validate the `options` of a batch cluster, and complete them with defaults."""

import difflib
import inspect
import math
import re
import shlex
import sys
from collections.abc import Mapping
from typing import Any

import dask
from dask.utils import parse_bytes
from dask_jobqueue.core import Job

from sltsim.errors import InputError
from sltsim.execution.cluster import tls_workaround
from sltsim.execution.cluster.batch.gpu_requests import build_gpu_request
from sltsim.execution.cluster.batch.systems import BATCH_SYSTEMS
from sltsim.execution.cluster.servers import PrivateWorker

_DEFAULT_BYTES_PER_CORE = 2_500_000_000  # the limit of 2 GB for a task, and the worker itself
_SECONDS_PER_UNIT = {"d": 86400, "h": 3600, "m": 60, "s": 1}
# Parameters of dask-jobqueue's cluster classes that its job classes do not have.
_CLUSTER_OPTIONS = {"scheduler_options", "shared_temp_directory", "silence_logs", "n_workers"}
_WALLTIME_DIRECTIVE = re.compile(r"(^|\s)(-t|--time|-W)(?![a-z-])|walltime|h_rt")


def get_option(kind: str, options: Mapping[str, Any], name: str) -> Any:
    """Return option `name` from `options`, or else from the user's dask-jobqueue config."""
    if options.get(name) is not None:
        return options[name]
    return dask.config.get(f"jobqueue.{options.get('config_name', kind)}.{name}", None)


def build_job_options(kind: str, options: Mapping[str, Any], gpu_count: int = 0) -> dict[str, Any]:
    """Return the keyword arguments of the dask-jobqueue job class for `kind`.

    Each job requests `gpu_count` GPUs.

    Raises
    ------
    InputError
        If an option does not exist for `kind`, or has an invalid value.
    """
    _validate_option_names(kind, options)
    core_count = _get_count(kind, options, "cores", default=max(1, gpu_count))
    process_count = _get_count(kind, options, "processes", default=core_count)
    if process_count > core_count:
        raise InputError(f"cluster.options: processes={process_count} exceeds cores={core_count}")
    if gpu_count > process_count:
        raise InputError(
            f"cluster.gpus: each of the {gpu_count} GPUs needs a worker, but a job has "
            f"{process_count}; raise options.cores or options.processes"
        )
    memory = get_option(kind, options, "memory") or f"{core_count * _DEFAULT_BYTES_PER_CORE}B"
    if not re.fullmatch(r"[\d.]+ ?([kmgt]i?b?|b)", str(memory), flags=re.IGNORECASE):
        raise InputError(f"cluster.options.memory: expected a size such as 40GB, got {memory!r}")
    job_options = {name: value for name, value in options.items() if name not in _CLUSTER_OPTIONS}
    job_options |= {
        "cores": core_count,
        "processes": process_count,
        "memory": memory,
        "protocol": "tls://",
        "python": get_option(kind, options, "python") or shlex.quote(sys.executable),
        "job_script_prologue": _get_list(kind, options, "job_script_prologue"),
        "worker_extra_args": _build_worker_arguments(kind, options),
    }
    job_options |= _build_resource_options(kind, options, core_count, parse_bytes(memory))
    if gpu_count:
        resource_spec = get_option(kind, options, "resource_spec")
        job_options |= build_gpu_request(kind, gpu_count, job_options, resource_spec)
    return job_options


def parse_walltime(kind: str, walltime: object) -> int | None:
    """Return `walltime` in seconds, or None if it is not a duration in the syntax of `kind`.

    Examples
    --------
    >>> parse_walltime("slurm", "02:30"), parse_walltime("lsf", "02:30")
    (150, 9000)
    """
    if not re.fullmatch(r"(\d+-)?\d+(:\d+)*", str(walltime)):
        return None
    fields = re.split("[-:]", str(walltime))
    formats = ("dh", "dhm", "dhms") if "-" in str(walltime) else BATCH_SYSTEMS[kind].walltime_units
    for units in formats:
        if len(units) == len(fields):
            pairs = zip(fields, units, strict=True)
            return sum(int(field) * _SECONDS_PER_UNIT[unit] for field, unit in pairs)
    return None


def _validate_option_names(kind: str, options: Mapping[str, Any]) -> None:
    valid_names = _CLUSTER_OPTIONS.union(
        inspect.signature(Job).parameters,
        inspect.signature(BATCH_SYSTEMS[kind].job_class).parameters,
    ) - {"scheduler", "base_class_kwargs"}
    for name in options:
        if name not in valid_names:
            matches = difflib.get_close_matches(name, valid_names, n=1, cutoff=0.7)
            hint = f"did you mean {matches[0]}?" if matches else "use job_extra_directives instead"
            raise InputError(f"cluster.options.{name}: kind {kind} has no such option; {hint}")


def _get_count(kind: str, options: Mapping[str, Any], name: str, default: int) -> int:
    value = get_option(kind, options, name)
    if value is None:
        return default
    if not re.fullmatch(r"[1-9]\d*", str(value)):  # values from Snakemake's --config are strings
        raise InputError(f"cluster.options.{name}: expected a positive integer, got {value!r}")
    return int(value)


def _get_list(kind: str, options: Mapping[str, Any], name: str) -> list[str]:
    value = get_option(kind, options, name) or []
    return [str(item) for item in value] if isinstance(value, list | tuple) else [str(value)]


def _build_worker_arguments(kind: str, options: Mapping[str, Any]) -> list[str]:
    arguments = {
        "--worker-class": f"{PrivateWorker.__module__}.{PrivateWorker.__name__}",
        "--preload-nanny": tls_workaround.__name__,
        # The queue limits the whole job. Dask would pause a worker at 80% of an equal share.
        "--memory-limit": "0",
    }
    walltime_seconds = parse_walltime(kind, get_option(kind, options, "walltime"))
    directives = _get_list(kind, options, "job_extra_directives")
    directives += _get_list(kind, options, "job_directives_skip")
    if walltime_seconds and not any(map(_WALLTIME_DIRECTIVE.search, directives)):
        # Workers retire before the queue kills them, which would count against their tasks.
        arguments["--lifetime"] = f"{walltime_seconds - min(walltime_seconds // 10, 300)}s"
    default_arguments = [word for pair in arguments.items() for word in pair]
    return default_arguments + _get_list(kind, options, "worker_extra_args")


def _build_resource_options(
    kind: str, options: Mapping[str, Any], core_count: int, memory_bytes: int
) -> dict[str, Any]:
    """Return the requests that dask-jobqueue omits, or writes in another system's syntax."""
    if kind == "htcondor":
        return {
            "disk": get_option(kind, options, "disk") or "1GB",
            "job_extra_directives": get_option(kind, options, "job_extra_directives") or {},
        }
    directives = _get_list(kind, options, "job_extra_directives")
    resource_spec = get_option(kind, options, "resource_spec")
    mebibytes = math.ceil(memory_bytes / 2**20)
    if kind in ("pbs", "moab") and not resource_spec:
        resource_spec = {
            "pbs": f"select=1:ncpus={core_count}:mem={mebibytes}MB",
            "moab": f"nodes=1:ppn={core_count},mem={mebibytes}mb",
        }[kind]
        return {"job_extra_directives": directives, "resource_spec": resource_spec}
    if kind == "sge":
        user_words = " ".join([*directives, resource_spec or ""]).split()
        if "-S" not in user_words:  # by default, SGE ignores the shebang
            directives.append("-S /bin/bash")
        if core_count > 1 and "-pe" not in user_words:
            directives.append(f"-pe smp {core_count}")
        if not any(re.search(r"mem\w*=", word) for word in user_words):
            directives.append(f"-l mem_free={math.ceil(mebibytes / core_count)}M")  # per slot
    return {"job_extra_directives": directives}
