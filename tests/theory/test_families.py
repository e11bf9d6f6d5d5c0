"""The theoretical values of the built-in families, and the addition of a family."""

import sys

import pytest

from sltsim.theory.families import compute_family_invariants
from tests.paths import copy_package
from tests.processes import run_command

MODEL_SOURCE = """
from scipy import stats

from sltsim.models.definitions.regression import Regression

def build_power(k: int = 2):
    return Regression(lambda x, a: a**k * x, {"a": stats.norm()}, {"a": 0})
"""
THEORY_SOURCE = """
from fractions import Fraction

from sltsim.models.builtin.added_power import build_power
from sltsim.theory.invariants import Family, Invariants

FAMILY = Family(build_power, lambda k: Invariants(Fraction(1, 2 * k), 1), "K is a monomial")
"""
PROGRAM = """
import sltsim

tree = sltsim.simulate("added_power", arguments={"k": 3}, n=[10.0**i for i in range(4, 21, 2)])
print(sltsim.verify(tree).query("quantity == 'lambda'")[["theory", "verdict"]].to_csv(index=False))
"""


@pytest.mark.slow
def test_new_family_needs_one_model_file_and_one_theory_file(tmp_path):
    package = copy_package(tmp_path)
    (package / "models/builtin/added_power.py").write_text(MODEL_SOURCE)
    (package / "theory/families/added_power.py").write_text(THEORY_SOURCE)
    output = run_command(tmp_path, sys.executable, "-c", PROGRAM, environment={"PYTHONPATH": "."})
    assert f"{1 / 6},confirmed" in output
    assert "rejected" not in output


@pytest.mark.parametrize(
    ("name", "arguments", "rlct", "m"),
    [
        ("product", {"d": 6, "g": 2}, 1, 5),
        ("sines", {}, 2, 5),
        ("poisson_mixture", {"H": 4}, 5 / 4, 1),
        ("poisson_mixture", {"H": 3, "N": 2}, 2, 3),
        ("poisson_mixture", {"H": 2, "N": 3}, 2, 1),
        ("poisson_mixture", {"H": 4, "r": 2}, 2, 1),
        *(
            ("reduced_rank", {"M": 6, "N": 6, "r": 3, "H": H}, rlct, m)
            for H, rlct, m in [(3, 13.5, 1), (4, 15, 2), (5, 16, 1), (6, 17, 2)]
        ),
    ],
)
def test_rlct_matches_the_published_value(name, arguments, rlct, m):
    invariants = compute_family_invariants(name, arguments)
    assert (invariants.rlct, invariants.multiplicity) == (rlct, m)


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("poisson_mixture", {"H": 2}, [0.65706, 0.67297, 0.69311]),
        ("poisson_mixture", {"H": 3}, [0.69375, 0.70218, 0.71294]),
        ("linear_tanh", {}, [0.72630, 0.77837, 0.84576]),
        ("shifted_mixture", {}, [0.19375, 0.20218, 0.21294]),
    ],
)
def test_integral_for_nu(name, arguments, expected):
    nu = compute_family_invariants(name, arguments).nu
    assert [nu(beta) for beta in (0.5, 1, 2)] == pytest.approx(expected, abs=2e-5)
