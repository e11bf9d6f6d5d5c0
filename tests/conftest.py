import os
import shutil
from functools import cache

for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):  # the tests already run in parallel
    os.environ.setdefault(name, "1")

import pytest  # noqa: E402
from hypothesis import settings  # noqa: E402

import sltsim  # noqa: E402
from tests.processes import SMALL_STUDY_KEYS, STUDY_KEYS, run_sltsim, write_yaml  # noqa: E402

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def simulate_builtin():
    """A memoized function that simulates a built-in model at β = 1 over its whole range of n."""
    return cache(lambda model, **arguments: sltsim.simulate(model, arguments=arguments))


@pytest.fixture(scope="session")
def expected_cube():
    """The cube of STUDY_KEYS, computed in this process without interruption."""
    return sltsim.simulate(**STUDY_KEYS)


@pytest.fixture
def study(tmp_path):
    """The path of a study file with STUDY_KEYS."""
    return write_yaml(tmp_path / "study.yaml", **STUDY_KEYS)


@pytest.fixture(scope="session")
def completed_run_template(tmp_path_factory):
    directory = tmp_path_factory.mktemp("completed_run")
    write_yaml(directory / "study.yaml", **SMALL_STUDY_KEYS)
    write_yaml(directory / "config.yaml", studies=["study.yaml"])
    run_sltsim(directory, "study.yaml", "--cores", "1")
    return directory


@pytest.fixture
def results(tmp_path, completed_run_template):
    """The output directory of a completed run; study.yaml and config.yaml are in tmp_path."""
    shutil.copytree(completed_run_template, tmp_path, dirs_exist_ok=True)
    return tmp_path / "results"
