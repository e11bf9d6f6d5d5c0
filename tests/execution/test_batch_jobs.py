"""The job scripts of each batch system, and the replacement of jobs, against mock commands."""

import re
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
from dask.utils import parse_bytes
from ruamel.yaml import YAML

from sltsim.errors import InputError, RunError
from sltsim.execution.cluster.batch import jobs as jobs_module
from sltsim.execution.cluster.batch.options import build_job_options, parse_walltime
from sltsim.studies.config.schema import ClusterConfig
from tests.execution.mock_queue import COMMANDS

pytestmark = pytest.mark.filterwarnings("ignore:OAR Job memory")

# Four cores and 10 GB, which is 9,537 MiB.
EXPECTED_DIRECTIVES = {
    "slurm": ["#SBATCH --cpus-per-task=4", "#SBATCH --mem=10G", "#SBATCH -t 00:30:00"],
    "pbs": ["#PBS -l select=1:ncpus=4:mem=9537MB", "#PBS -l walltime=00:30:00"],
    "sge": ["#$ -pe smp 4", "#$ -l mem_free=2385M", "#$ -S /bin/bash", "#$ -l h_rt=00:30:00"],
    "lsf": ["#BSUB -n 4", "#BSUB -M 10000000", "#BSUB -W 00:30"],
    "moab": ["#PBS -l nodes=1:ppn=4,mem=9537mb", "#PBS -l walltime=00:30:00"],
    "oar": ["-l /nodes=1/core=4,walltime=00:30:00"],
    "htcondor": ["Cores = 4", "Memory = 10000000000", "Disk = 1000000000"],
}
# Job 71 is pending. Job 72 has ended or is held, where the command lists such jobs.
QUEUE_LISTS = {
    "slurm": "71",
    "pbs": "71.server me batch dask-worker -- 1 4 -- 00:30 Q --\n72.server me batch x 1 00:30 C --",
    "sge": "job-ID prior name\n   71 0.5 dask-worker me qw 01/01\n   72 0.5 x me Eqw 01/01",
    "lsf": "JOBID USER STAT\n71 me PEND normal",
    "moab": "JOBID USERNAME STATE\nMoab.71 me Idle 4",
    "oar": "Job id S User\n71 W me 0:00:00",
    "htcondor": "71.0 1\n72.0 5",
}


@contextmanager
def open_jobs(directory, kind, gpus=None, **options):
    config = ClusterConfig(kind=kind, gpus=gpus, options={"interface": "lo"} | options)
    with jobs_module.open_batch_cluster(config, directory / "state dir") as (_, jobs):
        yield jobs


@pytest.fixture
def clock(monkeypatch):
    """A clock for `BatchJobs` that advances only when a test changes its `seconds`."""
    clock = SimpleNamespace(seconds=time.monotonic(), monotonic=lambda: clock.seconds)
    monkeypatch.setattr(jobs_module, "time", clock)
    return clock


def update_for_minutes(jobs, clock, minute_count, worker_names=(), result_count=0):
    for _ in range(minute_count):
        clock.seconds += 61
        jobs.update_jobs(set(worker_names), result_count)


def get_job_name(mock_queue):
    return re.search(r"--name (\S+)", mock_queue.read_file("script"))[1]


@pytest.mark.parametrize("kind", COMMANDS)
def test_job_script_requests_resources_and_keeps_the_key_private(tmp_path, mock_queue, kind):
    mock_queue.install_commands(kind)
    with open_jobs(tmp_path, kind, cores=4):
        script = mock_queue.read_file("script")
        key_modes = [path.stat().st_mode & 0o777 for path in tmp_path.glob("*/keys/*/key.pem")]
    for expected in [*EXPECTED_DIRECTIVES[kind], "--nthreads 1", "--nworkers 4", "tls://127."]:
        assert expected in script
    assert re.findall(r"--memory-limit (\S+)", script)[-1] == "0"
    assert ("--lifetime 1620s" in script) == (kind != "htcondor")
    assert not re.search(r"PRIVATE KEY|[A-Za-z0-9+/]{64}", mock_queue.read_file("arguments"))
    assert ("PRIVATE KEY" in script) == (kind in ("slurm", "pbs"))
    assert key_modes == ([] if kind in ("slurm", "pbs") else [0o600])
    assert mock_queue.read_file("cancelled").startswith("71")
    assert not list(tmp_path.glob("*/keys/*"))
    assert "export PJRT_NPROC=1" in script
    assert "SLTSIM_GPU_WORKERS" not in script
    if kind != "htcondor":
        subprocess.run(["bash", "-n"], input=script, text=True, check=True)


@pytest.mark.parametrize(
    ("kind", "options", "expected"),
    [
        ("slurm", {"job_extra_directives": ["--partition=gpu"]}, "#SBATCH --gres=gpu:2\n"),
        ("slurm", {"job_extra_directives": ["--gres=gpu:a100:2"]}, "#SBATCH --gres=gpu:a100:2\n"),
        ("pbs", {}, "#PBS -l select=1:ncpus=2:mem=4769MB:ngpus=2\n"),
        ("lsf", {}, '#BSUB -gpu "num=2"\n'),
        ("moab", {}, "#PBS -l nodes=1:ppn=2:gpus=2,mem=4769mb\n"),
        ("htcondor", {}, "request_gpus = 2\n"),
        ("sge", {"resource_spec": "gpu=2"}, "#$ -l gpu=2\n"),
    ],
)
def test_job_script_requests_gpus_once(tmp_path, mock_queue, kind, options, expected):
    mock_queue.install_commands(kind)
    with open_jobs(tmp_path, kind, gpus=2, **options):
        script, name = mock_queue.read_file("script"), get_job_name(mock_queue)
    assert expected in script
    assert len(re.findall(r'gpus? ?[=:"]', script)) == 1
    assert f"SLTSIM_GPU_WORKERS={name}-0,{name}-1" in script


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("sge", {}, "no standard request"),
        ("oar", {}, "no standard request"),
        ("slurm", {"job_extra_directives": "--gres=tmp:10G"}, "no gpu entry"),
        ("pbs", {"resource_spec": "nodes=1:ppn=2"}, "resource_spec requests no GPU"),
        ("slurm", {"cores": 1}, "each of the 2 GPUs needs a worker"),
    ],
)
def test_impossible_gpu_request_is_named(kind, options, message):
    with pytest.raises(InputError, match=message):
        build_job_options(kind, options, gpu_count=2)


@pytest.mark.parametrize("kind", COMMANDS)
def test_refusal_reports_the_standard_error(tmp_path, mock_queue, kind):
    mock_queue.install_commands(kind, on_submit="echo over quota >&2; exit 1")
    with pytest.raises(RunError, match="status 1: over quota"), open_jobs(tmp_path, kind):
        pass


@pytest.mark.parametrize("kind", COMMANDS)
def test_pending_job_is_kept_and_a_job_without_a_log_is_reported(tmp_path, mock_queue, clock, kind):
    mock_queue.install_commands(kind, on_list=f"echo '{QUEUE_LISTS[kind]}'")
    with open_jobs(tmp_path, kind) as jobs:
        update_for_minutes(jobs, clock, 12)
        assert mock_queue.count_submissions() == 1
        ended_lines = [line for line in QUEUE_LISTS[kind].splitlines() if "71" not in line]
        ended_list = "\n".join(ended_lines).replace("72", "71")
        mock_queue.install_commands(kind, on_list=f"echo '{ended_list}'")
        with pytest.raises(RunError, match=r"job 71\S* ended before its worker connected"):
            update_for_minutes(jobs, clock, 8)
    assert mock_queue.count_submissions() == 3


def test_failing_list_command_ends_the_run_only_without_workers(tmp_path, mock_queue, clock):
    mock_queue.install_commands("slurm", on_list="echo controller is down >&2; exit 1")
    with open_jobs(tmp_path, "slurm") as jobs:
        update_for_minutes(jobs, clock, 12, worker_names=["other"])
        with pytest.raises(RunError, match="controller is down"):
            update_for_minutes(jobs, clock, 12)


def test_failing_jobs_do_not_end_a_run_that_has_workers(tmp_path, mock_queue, clock):
    mock_queue.install_commands("slurm")
    with open_jobs(tmp_path, "slurm") as jobs:
        update_for_minutes(jobs, clock, 8, worker_names=["other"])
    assert mock_queue.count_submissions() == 3


def test_jobs_are_replaced_only_while_tasks_finish(tmp_path, mock_queue, clock):
    def run_job(result_count_before, result_count_after):
        update_for_minutes(jobs, clock, 1, [f"{get_job_name(mock_queue)}-1"], result_count_before)
        update_for_minutes(jobs, clock, 1, [], result_count_after)

    mock_queue.install_commands("slurm")
    with open_jobs(tmp_path, "slurm", cores=2) as jobs:
        for result_count in range(5):
            run_job(result_count, result_count + 1)
        run_job(5, 5)
        run_job(5, 5)
        with pytest.raises(RunError, match="ended before any task finished"):
            run_job(5, 5)


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("htcondor", {"queue": "short"}, "queue: kind htcondor has no such option"),
        ("slurm", {"wall_time": "10"}, "did you mean walltime"),
        ("slurm", {"cores": 1.5}, "cores: expected a positive integer"),
        ("slurm", {"cores": 2, "processes": 4}, "processes=4 exceeds cores=2"),
        ("slurm", {"memory": 32}, "memory: expected a size"),
        ("slurm", {"security": False}, "always use TLS"),
        ("slurm", {"protocol": "tcp://"}, "always use TLS"),
    ],
)
def test_invalid_option_is_named(tmp_path, mock_queue, kind, options, message):
    mock_queue.install_commands(kind)
    with pytest.raises(InputError, match=message), open_jobs(tmp_path, kind, **options):
        pass


def test_user_directives_override_the_defaults():
    directives = ["-pe openmp 4", "-l h_vmem=3G", "-l h_rt=9:00:00", "-S /bin/sh"]
    options = build_job_options("sge", {"cores": 4, "job_extra_directives": directives})
    assert options["job_extra_directives"] == directives
    assert "--lifetime" not in options["worker_extra_args"]


@pytest.mark.parametrize(
    ("kind", "walltime", "expected_seconds"),
    [
        ("slurm", 90, 5400),
        ("slurm", "1-12", 129600),
        ("slurm", "1-00:00:30", 86430),
        ("slurm", "UNLIMITED", None),
        ("pbs", "90", 90),
        ("lsf", "02:30", 9000),
        ("oar", "2", 7200),
    ],
)
def test_walltime_follows_the_syntax_of_its_system(kind, walltime, expected_seconds):
    assert parse_walltime(kind, walltime) == expected_seconds


def test_example_config_has_memory_for_the_largest_task():
    config = YAML(typ="safe").load(Path(__file__).parents[2] / "config/hpc.yaml")
    options = config["cluster"]["options"]
    assert parse_bytes(options["memory"]) / options["cores"] >= 2.5e9
