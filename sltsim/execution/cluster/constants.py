"""Settings that local clusters, batch clusters and the executor share."""

import sys

PYTHON_VERSION = f"{sys.version_info.major}.{sys.version_info.minor}"
SCHEDULER_TIMEOUT_SECONDS = 12
RESTART_TIMEOUT_SECONDS = 120  # for a worker process that has exited
RESUME_HINT = "finished tasks are cached, and the same command resumes"

# Snakemake sets the first three to the rule's thread count, so that each worker would use every
# core. The last is the size of XLA's thread pools.
SINGLE_THREAD_ENVIRONMENT = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "PJRT_NPROC"), "1"
)
WORKER_ENVIRONMENT = SINGLE_THREAD_ENVIRONMENT | {
    # With Dask's threshold, glibc returns each temporary array to the kernel and tasks take twice
    # as long.
    "MALLOC_TRIM_THRESHOLD_": "67108864",
    "MALLOC_MMAP_THRESHOLD_": "33554432",
    "PYTHONHASHSEED": "0",
}
DASK_SETTINGS = {
    "distributed.nanny.pre-spawn-environ": WORKER_ENVIRONMENT,
    "distributed.worker.multiprocessing-method": "spawn",  # JAX deadlocks after a fork
    "distributed.scheduler.allowed-failures": 10,  # preemption also counts as a task's failure
    "distributed.worker.profile.enabled": False,
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.admin.low-level-log-length": 10,
    "distributed.diagnostics.computations.max-history": 0,
    "distributed.diagnostics.computations.nframes": 0,
    "distributed.comm.timeouts.connect": f"{SCHEDULER_TIMEOUT_SECONDS}s",
}
