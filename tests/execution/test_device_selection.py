"""Which tasks are planned for a GPU, and the errors of a run that has none."""

import os
import sys
from dataclasses import replace

import pytest
from distributed import Client, LocalCluster

import sltsim
from sltsim.cli.clean import clean_cache
from sltsim.cli.workflow import __main__ as job_module
from sltsim.cli.workflow.lifecycle import prepare_run, start_run
from sltsim.execution import gpus
from sltsim.execution.cluster import executor as executor_module
from sltsim.execution.cluster.devices import count_gpu_workers, has_cluster_gpu
from sltsim.execution.gpus import MissingGpuError, list_gpus
from sltsim.execution.scheduler import TaskScheduler
from sltsim.methods.costs import JAX_BYTE_COUNT
from sltsim.methods.runner import load_method
from sltsim.methods.task import Task
from sltsim.studies import batching, planning
from sltsim.studies.cache.task_cache import FileTaskCache, TaskCache, encode_result
from sltsim.studies.config.schema import ClusterConfig, Config
from tests.execution.gradient_study import write_gradient_study
from tests.execution.mock_gpus import list_jax_processes, set_gpu_count
from tests.processes import SMALL_STUDY_KEYS, run_sltsim


@pytest.mark.parametrize(
    ("selection", "expected"),
    [
        (None, ["0", "1", "2"]),
        ("2, 0", ["2", "0"]),
        ("1,7,0", ["1"]),
        ("GPU-8a,MIG-3f", ["GPU-8a", "MIG-3f"]),
    ],
)
def test_visible_devices_are_honored(mock_gpus, monkeypatch, selection, expected):
    if selection:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", selection)
    assert list_gpus() == expected
    assert count_gpu_workers(ClusterConfig()) == len(expected)
    assert count_gpu_workers(ClusterConfig(gpus=1)) == 1


@pytest.mark.parametrize(
    ("environment", "cluster", "message"),
    [
        ({"CUDA_VISIBLE_DEVICES": ""}, {}, "CUDA_VISIBLE_DEVICES='' lists no GPU"),
        ({"CUDA_VISIBLE_DEVICES": "-1"}, {}, "CUDA_VISIBLE_DEVICES='-1' lists no GPU"),
        ({"JAX_PLATFORMS": "cpu"}, {}, "JAX_PLATFORMS is 'cpu'"),
        ({}, {"gpus": 0}, "cluster.gpus is 0"),
        ({}, {"kind": "slurm"}, "the slurm jobs request none; add gpus: 1"),
        ({}, {"options": {"processes": False}}, "processes is false"),
    ],
)
def test_auto_selects_the_cpu_where_gpu_is_an_error(
    mock_gpus, monkeypatch, environment, cluster, message
):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    assert not has_cluster_gpu(ClusterConfig(**cluster))
    with pytest.raises(MissingGpuError, match=message):
        count_gpu_workers(ClusterConfig(**cluster))


def test_simulate_names_what_is_missing(mock_gpus, monkeypatch):
    with pytest.raises(MissingGpuError, match="gpus is 4 but nvidia-smi lists 3"):
        list_gpus(4)
    set_gpu_count(mock_gpus, 0)
    with pytest.raises(sltsim.SltsimError, match="nvidia-smi lists no GPU"):
        sltsim.simulate(**SMALL_STUDY_KEYS, device="gpu")
    monkeypatch.setattr(gpus, "entry_points", lambda group: [])
    with pytest.raises(sltsim.SltsimError, match=r"plugin is not installed.*sltsim\[cuda\]"):
        sltsim.simulate(**SMALL_STUDY_KEYS, device="gpu")


@pytest.mark.parametrize(
    ("device", "has_gpu", "expected"),
    [("auto", True, "gpu"), ("auto", False, "cpu"), ("cpu", True, "cpu"), ("gpu", False, "gpu")],
)
def test_only_large_models_are_planned_for_a_gpu(tmp_path, device, has_gpu, expected):
    keys = {"sweep": {"columns": [1, 3]}, "method": ["rlct", "direct"], "n": 100}
    path = write_gradient_study(tmp_path, device=device, **keys)
    groups = planning.plan_study_file(path, has_gpu=has_gpu).task_groups
    assert [group.settings.device for group in groups] == ["cpu", "cpu", expected, "cpu"]


def test_batch_stays_within_the_memory_limit(tmp_path, monkeypatch):
    plan = planning.plan_study_file(write_gradient_study(tmp_path, device="gpu"))
    (group,) = plan.task_groups
    assert TaskScheduler([plan], TaskCache()).queued_task_count == 1
    task = Task(group.settings, 0, group.points)
    run_bytes = load_method("rlct").estimate_cost(task).byte_count - JAX_BYTE_COUNT
    monkeypatch.setattr(batching, "MAX_TASK_BYTES", JAX_BYTE_COUNT + 3.5 * run_bytes)
    assert TaskScheduler([plan], TaskCache()).queued_task_count == 3  # 8 runs as 3 + 3 + 2
    retried_task = replace(task, settings=replace(task.settings, effort=1))
    assert batching.compute_batch_size(retried_task) == 1


def test_remote_job_and_clean_use_the_keys_of_the_parent(tmp_path, mock_gpus, monkeypatch):
    path, root = write_gradient_study(tmp_path), tmp_path / "results"
    config = Config(studies=[str(path)], results=str(root))
    request, _ = prepare_run(config, core_count=1)
    (gpu_key,) = request.cache_keys["study"]
    assert gpu_key != planning.plan_study_file(path).task_groups[0].key
    set_gpu_count(mock_gpus, 0)
    plans = []
    monkeypatch.setattr(
        job_module, "simulate_studies", lambda _, result, core_count: plans.extend(result[0])
    )
    with start_run(request):
        job_module.run_step(str(root), request.run_id, "simulate", "1")
    assert plans[0].task_groups[0].key == gpu_key
    cache = FileTaskCache(request.output_directory.cache_directory)
    cache.append_result(gpu_key, encode_result({"run_index": 0, "points": {}}))
    clean_cache(config, root)
    assert cache.read_results(gpu_key)


@pytest.mark.slow
def test_dry_run_needs_no_gpu_and_keeps_jax_on_the_cpu(tmp_path, mock_gpus):
    write_gradient_study(tmp_path, device="gpu")
    with (tmp_path / "model.py").open("a") as file:
        file.write("import jax.numpy as jnp\njnp.zeros(1)\n")
    set_gpu_count(mock_gpus, 0)
    assert "core-hours" in run_sltsim(tmp_path, "study.yaml", "--dry-run")
    assert list_jax_processes(mock_gpus) == [("cpu", None)]
    output = run_sltsim(tmp_path, "study.yaml", expects_success=False)
    assert output.splitlines() == [
        "sltsim: device: no usable GPU, because nvidia-smi lists no GPU; set device: cpu"
    ]


def test_scheduler_is_refused_until_it_has_a_gpu_worker(monkeypatch):
    options = {"processes": False, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(protocol="tcp://", **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        with pytest.raises(MissingGpuError, match="--resources GPU=1"):
            sltsim.simulate(**SMALL_STUDY_KEYS, client=client, device="gpu")
        with executor_module.DaskExecutor(client, requires_gpu=True) as executor:
            assert executor.count_free_slots("cpu") == 0
            monkeypatch.setattr(executor_module, "_GPU_JOIN_TIMEOUT_SECONDS", 0)
            with pytest.raises(MissingGpuError, match="--resources GPU=1"):
                list(executor.collect_outcomes())
        client.sync(cluster.workers[0].set_resources, GPU=1)
        assert sltsim.simulate(**SMALL_STUDY_KEYS, client=client, device="gpu")["on_gpu"] == 0


@pytest.mark.parametrize("is_terminal", [False, True])
def test_simulate_shows_the_running_estimate_on_a_terminal(capsys, monkeypatch, is_terminal):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    monkeypatch.setattr("sltsim.execution.scheduler._REDRAW_SECONDS", 0)
    environment = dict(os.environ)
    sltsim.simulate("product", method="rlct", n=1e8, effort=0.1, precision=0.5)
    assert ("product: t·E[K] = 0.4" in capsys.readouterr().err) == is_terminal
    assert os.environ == environment
