"""The hash of a user's model, which is part of its cache key."""

import os
import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

import sltsim
from sltsim.studies.config.schema import Study
from sltsim.studies.model_hash import hash_model
from sltsim.studies.model_source import open_model_source

MODEL_FILE = """
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import stats

import sltsim

PATH = Path(__file__).with_name("weight.txt")
WEIGHT = np.loadtxt(PATH)
PRIOR = {"a": stats.lognorm(1, -1), "b": stats.truncate(stats.Normal(), -1, 1)}


@dataclass
class Mean:
    weight: float
    names = {"a", "b", "c", "d"}

    def __call__(self, x, a, b):
        return a + self.weight * b * x if "a" in {"a", "c", "e"} else None


def load_weight():
    return float(PATH.read_text())


def build(mean):
    return sltsim.Regression(mean, PRIOR, {"a": 0, "b": 0}, inputs=stats.beta(2, 2))


def from_global():
    return build(lambda x, a, b: a + WEIGHT * b * x)


def from_instance():
    return build(Mean(float(WEIGHT)))


def from_call():
    return build(lambda x, a, b: a + load_weight() * b * x)
"""
FACTORY_NAMES = ["from_global", "from_instance", "from_call"]


def hash_factory(directory, name):
    with open_model_source(Study(model="model"), f"model.py:{name}", directory) as source:
        return source.build_model({}).model_hash


@pytest.fixture
def directory(tmp_path):
    (tmp_path / "model.py").write_text(MODEL_FILE)
    (tmp_path / "weight.txt").write_text("0")
    return tmp_path


@pytest.mark.parametrize("name", FACTORY_NAMES)
def test_a_weak_direction_in_a_data_file_changes_the_hash(directory, name):
    hashes = []
    for weight in ("0", "1e-4", "1e-9", "0"):
        (directory / "weight.txt").write_text(weight)
        hashes.append(hash_factory(directory, name))
    assert len(set(hashes)) == 3
    assert hashes[0] == hashes[-1]


def test_every_part_of_a_definition_changes_the_hash():
    def build_model(weight=0.0, cutoff=9.0, prior_scale=1, **options):
        return sltsim.Regression(
            lambda x, a, b: (a + weight * b * x) * (a < cutoff),  # no test point reaches `cutoff`
            {"a": stats.norm(), "b": stats.t(5, scale=prior_scale)},
            {"a": 0, "b": 0},
            **options,
        )

    changes = {"weight": 1e-9, "cutoff": 8.0, "prior_scale": 1 + 1e-9, "true_noise": 1 + 1e-9}
    models = [build_model(), *(build_model(**{key: value}) for key, value in changes.items())]
    assert len({hash_model(model, []) for model in models}) == len(models)


def test_the_hash_does_not_depend_on_earlier_calls():
    model = sltsim.Regression(lambda x, a: a * x, {"a": stats.Logistic()}, {"a": 0})
    expected = hash_model(model, [])
    assert np.isfinite(model.scaling_centers).all()
    assert hash_model(model, []) == expected


def test_the_hash_is_the_same_in_another_process(directory):
    code = (
        "import pathlib, sys; from tests.models.test_model_hash import *; "
        "print(*(hash_factory(pathlib.Path(sys.argv[1]), name) for name in FACTORY_NAMES))"
    )
    variables = {
        "PYTHONHASHSEED": "1",
        "OPENBLAS_NUM_THREADS": "2",
        "PYTHONPATH": os.pathsep.join(sys.path),
    }
    output = subprocess.check_output(
        [sys.executable, "-c", code, directory], env=os.environ | variables, text=True
    )
    assert output.split() == [hash_factory(directory, name) for name in FACTORY_NAMES]
