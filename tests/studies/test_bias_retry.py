"""The bias diagnostic, and the rounds at a higher effort that it causes."""

import numpy as np
import pytest

import sltsim
from sltsim.execution.executor import SerialExecutor
from sltsim.execution.scheduler import TaskScheduler
from sltsim.numerics.trace_bias import TemperingRuns, diagnose_bias
from sltsim.studies.cache.task_cache import FileTaskCache
from sltsim.studies.config.schema import Study
from sltsim.studies.cube import assemble_cube
from sltsim.studies.planning import plan_study

T = 4.0 ** np.arange(-1, 34)


def create_runs(seed, variance_rate, bias=0.0, rlct=12.5):
    """Return runs whose Z is unbiased and log-normal, with a precise t·E[K]."""
    rng, step = np.random.default_rng(seed), np.log(4)
    noise = np.sqrt(variance_rate * step) * rng.standard_normal((16, len(T)))
    log_Z = np.cumsum(noise - (rlct + variance_rate / 2) * step, axis=1)
    return TemperingRuns(T, rlct + bias + 0.02 * rng.standard_normal(noise.shape), log_Z)


@pytest.mark.parametrize("rlct", [0.5, 12.5])
@pytest.mark.parametrize("variance_rate", [0.001, 0.065])
def test_sound_runs_pass(variance_rate, rlct):
    assert not any(diagnose_bias(create_runs(seed, variance_rate, 0, rlct)) for seed in range(200))


def test_biased_runs_fail():
    assert "slope" in diagnose_bias(create_runs(0, 0.02, bias=0.3))
    assert "variance" in diagnose_bias(create_runs(0, 1.0))


def test_retry_is_recorded_and_resumes_from_the_cache(tmp_path):
    study = Study(model="reduced_rank", n=[1e8], effort=0.004, precision=9)
    plan, cache = plan_study("retry", study, study.model, tmp_path), FileTaskCache(tmp_path)

    def complete_study():
        scheduler = TaskScheduler([plan], cache)
        scheduler.run_tasks(SerialExecutor(), is_transient=True)
        return scheduler.completed_task_count, assemble_cube(plan, cache)

    task_count, expected = complete_study()
    assert (task_count, expected["effort_used"].item()) == (8, 0.016)
    (path,) = tmp_path.glob("*.jsonl")
    path.write_bytes(b"\n".join(path.read_bytes().strip().split(b"\n\n")[:7][::-1]))
    task_count, resumed = complete_study()
    assert task_count == 1
    assert resumed.identical(expected)


def test_bias_makes_every_verdict_inconclusive():
    tree = sltsim.simulate("product", arguments={"d": 1}, n=[1e2, 1e4, 1e6, 1e9], effort=0.25)
    assert tree["effort_used"].item() == 0.25
    assert "confirmed" in set(sltsim.verify(tree)["verdict"])
    tree["ladders"]["t_E_K"].values[...] += 0.1
    table = sltsim.verify(tree)
    assert set(table["verdict"]) == {"inconclusive"}
    assert table["note"].str.contains("biased at effort 0.25").all()


@pytest.mark.parametrize(
    ("derivatives_traced", "deviation", "expected"),
    [(True, 0.02, (4, 8)), (True, 0.005, (1, 12)), (None, 0.02, (1, 12))],
)
def test_noisy_gradient_runs_are_enlarged(tmp_path, derivatives_traced, deviation, expected):
    study = Study(model="product", n=[1e19], method="rlct")
    (group,) = plan_study("noisy", study, "product", tmp_path).task_groups
    runs = {
        index: {
            "points": {group.points[0].key: {}},
            "trace": {
                "t_E_K": np.full(len(T), 2 + deviation * (-1) ** index),
                "log_Z": -(2 + deviation * (-1) ** index) * np.log(T),
                "derivatives_traced": derivatives_traced,
            },
        }
        for index in range(8)
    }
    current = group.find_current_round({"": runs})
    assert (current.effort, current.run_count) == expected


def test_particles_that_lose_a_crossing_do_not_reject_its_multiplicity():
    """The curve of m = 2 turns into that of m = 1, as it did for LDA with 64 particles."""
    tree = sltsim.simulate("product", arguments={"d": 1}, method="rlct", n=1e24, effort=0.2)
    runs, rng = tree["ladders"], np.random.default_rng(0)
    L = np.log1p(runs["t"].values)
    curve = 0.5 - np.exp(-((L / 32) ** 4)) / (L + 2)
    runs["t_E_K"].values[...] = curve + 0.003 * rng.standard_normal(runs["t_E_K"].shape)
    runs["log_Z"].values[...] = -np.cumsum(runs["t_E_K"].values, axis=1) * np.log(4)

    def get_verdict():
        table = sltsim.verify(tree, conjecture={"lambda": 0.5, "m": 2})
        return table.set_index("quantity").loc["m", "verdict"]

    assert get_verdict() == "rejected"
    tree["derivatives_traced"].values[...] = 1
    assert get_verdict() == "inconclusive"
