"""Runs of a gradient-kernel study on real workers, whose GPUs are mocks."""

import numpy as np
import pytest

import sltsim
from tests.execution.gradient_study import STUDY_KEYS, write_gradient_study
from tests.execution.mock_gpus import list_jax_processes, set_gpu_count
from tests.processes import (
    SMALL_STUDY_KEYS,
    assert_same_cube,
    count_computed_tasks,
    run_sltsim,
    run_until_failure,
    write_yaml,
)


@pytest.fixture(scope="module")
def cpu_cube(tmp_path_factory):
    model_path = write_gradient_study(tmp_path_factory.mktemp("study")).with_name("model.py")
    return sltsim.simulate(f"{model_path}:build_model", device="cpu", **STUDY_KEYS)


@pytest.mark.slow
def test_cpu_workers_reproduce_the_cube_and_stay_off_the_gpu(tmp_path, mock_gpus, cpu_cube):
    write_gradient_study(tmp_path, device="cpu")
    run_sltsim(tmp_path, "study.yaml", "--cores", "2")
    assert_same_cube(tmp_path, cpu_cube)
    assert set(list_jax_processes(mock_gpus)) == {("cpu", None)}
    assert list(tmp_path.glob("results/**/tempering.png"))
    assert (tmp_path / "results/report.html").exists()


def test_gpu_worker_samples_distinct_runs_in_one_task(tmp_path, mock_gpus, cpu_cube):
    write_gradient_study(tmp_path, verdicts=False)
    environment = {"CUDA_VISIBLE_DEVICES": "2"}
    output = run_sltsim(tmp_path, "study.yaml", "--cores", "2", environment=environment)
    cube = sltsim.load(tmp_path / "results")["study"]
    assert list_jax_processes(mock_gpus) == [("cuda,cpu", "2")]
    assert (count_computed_tasks(output), cube["ladder_count"], cube["on_gpu"]) == (1, 8, 1)
    for name, first_t, max_se in (("t_E_K", 1e3, 0.1), ("log_Z", 2e5, 0.7)):
        batched, separate = (
            tree["ladders"][name].sel(t=slice(first_t, None)).mean("t").values.ravel()
            for tree in (cube, cpu_cube)
        )
        assert len(np.unique(batched)) == 8
        se = np.sqrt((batched.var(ddof=1) + separate.var(ddof=1)) / 8)
        assert abs(batched.mean() - separate.mean()) < 4 * se < 4 * max_se


def write_slurm_config(directory, **options):
    write_yaml(directory / "study.yaml", device="gpu", **SMALL_STUDY_KEYS)
    cluster = {"kind": "slurm", "gpus": 2, "options": {"interface": "lo", **options}}
    write_yaml(directory / "config.yaml", studies="study.yaml", cluster=cluster)


@pytest.mark.slow
def test_each_worker_of_a_job_gets_one_of_its_gpus(tmp_path, mock_gpus, mock_queue):
    (tmp_path / "probe.py").write_text(
        "import os\n"
        "def dask_setup(worker):\n"
        "    with open('devices', 'a') as file:\n"
        "        print(os.environ['CUDA_VISIBLE_DEVICES'], worker.state.total_resources, file=file)"
    )
    write_slurm_config(
        tmp_path,
        job_script_prologue="export CUDA_VISIBLE_DEVICES=2,1",  # as Slurm does
        worker_extra_args=["--preload", "probe.py"],
    )
    mock_queue.install_running_slurm()
    run_sltsim(tmp_path, "--config", "config.yaml")
    lines = (tmp_path / "devices").read_text().splitlines()
    assert sorted(lines) == ["1 {'GPU': 1}", "2 {'GPU': 1}"]
    assert sltsim.load(tmp_path / "results")["study"]["on_gpu"] == 0  # the model is small


@pytest.mark.slow
def test_job_on_a_node_without_gpus_names_the_cause(tmp_path, mock_gpus, mock_queue):
    set_gpu_count(mock_gpus, 0)
    write_slurm_config(tmp_path)
    mock_queue.install_running_slurm()
    assert "nvidia-smi lists no GPU" in run_until_failure(tmp_path)
