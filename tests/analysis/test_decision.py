"""The verdict rule, on intervals that are given."""

import numpy as np
import pytest

from sltsim.analysis.estimation.invariants import Estimate
from sltsim.analysis.verdicts.decision import decide_verdict
from sltsim.numerics.fitting.curves import LimitFit


def create_estimate(low, high, quantity="lambda"):
    fit = LimitFit(np.array([low, high]), low, high, n=np.empty(0), fitted_values=np.empty(0))
    return Estimate(quantity, "paired", 1.0, fit)


@pytest.mark.parametrize(
    ("low", "high", "claim", "tolerance", "expected"),
    [
        (0.581, 0.590, 7 / 12, None, "confirmed"),
        (0.581, 0.590, 0.6, None, "inconclusive"),
        (0.581, 0.590, 0.625, None, "rejected"),
        (0.581, 0.590, 0.625, 0.05, "confirmed"),
        (0.581, 0.590, 0.6, 0.005, "rejected"),
        (0.96, 1.04, 1, None, "inconclusive"),
        (0.96, 1.04, 1, 0.05, "confirmed"),
        (16.937, 17.075, 17, None, "confirmed"),
        (55.35, 55.55, 55.5, None, "confirmed"),
        (55.35, 55.55, 55.28, None, "inconclusive"),
        (0, 0, 0, None, "confirmed"),
    ],
)
def test_verdict_on_lambda(low, high, claim, tolerance, expected):
    assert decide_verdict(create_estimate(low, high), claim, tolerance) == expected


def test_wide_interval_confirms_only_what_the_narrowest_one_does():
    wide, narrow = create_estimate(0.49, 0.545), create_estimate(0.497, 0.504).fit
    assert decide_verdict(wide, 0.5, narrowest_fit=narrow) == "confirmed"
    assert decide_verdict(wide, 0.53, narrowest_fit=narrow) == "inconclusive"


def test_no_neighbor_is_confirmed_if_the_narrowest_interval_covers_lambda():
    rng = np.random.default_rng(0)
    for _ in range(500):
        rlct = rng.uniform(0.1, 2.9)
        narrow = create_estimate(rlct - rng.exponential(0.02), rlct + rng.exponential(0.02))
        claim = rlct + rng.choice([-1, 1]) * rng.uniform(0.0301, 0.06)
        wide = create_estimate(claim - 0.04, claim + 0.04)
        assert decide_verdict(wide, claim, narrowest_fit=narrow.fit) != "confirmed"
        assert decide_verdict(narrow, rlct) != "rejected"


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [(1.03, 1.11, "confirmed"), (1.3, 1.4, "inconclusive"), (1.6, 2.4, "rejected")],
)
def test_verdict_on_multiplicity(low, high, expected):
    assert decide_verdict(create_estimate(low, high, "m"), 1) == expected
