"""The rank check under a prior so wide that a unit saturates at every test point."""

import numpy as np
import pytest
from scipy import stats

import sltsim


@pytest.mark.parametrize("inputs", [None, stats.norm()])
@pytest.mark.parametrize("scale", [1e3, 1e6])
def test_saturated_unit_is_accepted(scale, inputs):
    prior = dict.fromkeys("ab", stats.uniform(-scale, 2 * scale))
    model = sltsim.Regression(lambda x, a, b: a * np.tanh(b * x), prior, {"a": 0, "b": 0}, inputs)
    assert model.largest_n >= 1e16


def test_too_few_nodes_are_refused():
    # The two nodes are symmetric and the mean is odd, so they resolve one direction.
    prior = {"a": stats.norm(0, 1e6), "b": stats.norm(0, 1e6)}
    with pytest.raises(sltsim.SltsimError, match="resolve 1 of 2 directions"):
        sltsim.Regression(lambda x, a, b: a * x + b * x**3, prior, {"a": 1, "b": 2}, nodes=2)
