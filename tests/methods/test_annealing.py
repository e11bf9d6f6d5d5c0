"""The annealed estimator, which replaces reweighting at a large λ."""

import pytest

from tests import oracle
from tests.assertions import assert_agrees
from tests.simulations import simulate_grid_point


@pytest.mark.slow
def test_annealed_criteria_match_the_oracle():
    cube = simulate_grid_point("product", arguments={"d": 24, "g": 12}, n=1e6)
    assert cube["handed_over"] == 1
    assert cube["mixed"]
    expected = oracle.compute_product_values(24, 12, 1e6, 1)
    for name in ("excess_G", "excess_T", "E_betaV"):
        assert_agrees(cube, name, expected[name], max_se=0.005)
