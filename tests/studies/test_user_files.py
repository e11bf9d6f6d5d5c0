"""A model file's functions reach a process that cannot import the file."""

import pickle

import numpy as np
import pytest

from sltsim.studies.config.schema import Study
from sltsim.studies.model_source import open_model_source

MEMOIZED_FUNCTION = """
import functools

@functools.{decorator}
def compute_factorial(k):
    return k * compute_factorial(k - 1) if k else 1
"""
FACTORY = """
import sltsim
from scipy import stats

def build():
    return sltsim.Regression(
        lambda x, a: compute_factorial(3) * a, {"a": stats.norm()}, {"a": 0}, inputs=[0]
    )
"""


@pytest.mark.parametrize("decorator", ["cache", "lru_cache(maxsize=2, typed=True)"])
@pytest.mark.parametrize("is_in_sibling_module", [False, True])
def test_memoized_function_is_pickled_by_value(tmp_path, decorator, is_in_sibling_module):
    definition = MEMOIZED_FUNCTION.format(decorator=decorator)
    if is_in_sibling_module:
        (tmp_path / "factorials.py").write_text(definition)
        definition = "from factorials import compute_factorial"
    (tmp_path / "model.py").write_text(definition + FACTORY)
    with open_model_source(Study(model="model"), "model.py:build", tmp_path) as source:
        pickled_model = source.build_model({}).pickled_model
    K, _ = pickle.loads(pickled_model).compute_divergence(np.ones((1, 1)))
    assert K.item() == pytest.approx(6**2 / 2)
