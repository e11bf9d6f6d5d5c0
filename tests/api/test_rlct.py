"""`estimate_rlct`, its command and its study keys, against exact values."""

import json
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
import xarray as xr
from scipy import stats

import sltsim
from tests.polynomial_cases import PUBLISHED_CASES, apply_arrangement_rule, draw_case


def run_command(*arguments):
    command = [sys.executable, "-m", "sltsim", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_arrangement_rule_gives_published_values():
    assert apply_arrangement_rule([[1, 0], [0, 1], [1, 1]], [2, 2, 2]) == (Fraction(1, 3), 1)
    assert apply_arrangement_rule([[1, 0], [0, 1], [1, 1]], [4, 2, 2]) == (Fraction(1, 4), 2)
    assert apply_arrangement_rule([*np.eye(3), [1, 1, 1]], [2] * 4) == (Fraction(3, 8), 1)


@pytest.mark.parametrize(
    "case", [*PUBLISHED_CASES[9:12], draw_case(1), draw_case(2)], ids=lambda case: case.text[:30]
)
@pytest.mark.slow
def test_exact_values_are_identified(case):
    result = sltsim.estimate_rlct(case.text, prior=case.prior)
    assert (result.fraction, result.multiplicity) == (case.rlct, case.multiplicity)


@pytest.mark.slow
def test_oblique_crossing_is_unbiased():
    result = sltsim.estimate_rlct("(y + z)^4 * (x - 2y)^4")
    assert (result.fraction, result.multiplicity) == (Fraction(1, 4), 2)


def test_generators_are_squared():
    result = sltsim.estimate_rlct(["x + y", "y^2"])
    assert (result.fraction, result.multiplicity) == (Fraction(3, 4), 1)
    assert repr(result).startswith("λ = 3/4, m = 1\n")
    assert "generators" in repr(result)


def test_imprecise_curve_gives_no_fraction():
    result = sltsim.estimate_rlct("(x^2 - y^3)^2", precision=0.5, effort=0.15)
    assert result.fraction is None
    assert result.note


@pytest.mark.slow
def test_model_with_another_prior_and_a_point():
    prior = dict.fromkeys("ab", stats.norm())
    model = sltsim.Regression(lambda x, a, b: a**2 * b * x, prior, {"a": 0, "b": 0})
    wide = {"a": stats.uniform(-3, 6)}
    result = sltsim.estimate_rlct(model, {"a": 2, "b": 1e-4}, wide, precision=0.01)
    assert result.low < 1 / 2 < result.high < 0.6
    assert "moved by 0.0001" in result.note


def test_misspelled_family_is_not_a_polynomial():
    with pytest.raises(sltsim.SltsimError, match="did you mean reduced_rank"):
        sltsim.estimate_rlct("reduced_rnak")


@pytest.mark.slow
def test_command_prints_a_local_result():
    result = json.loads(run_command("rlct", "(x^2-y^3)^2", "--at", "x=1,y=1", "--json").stdout)
    assert (result["fraction"], result["multiplicity"]) == ("1/2", 1)


@pytest.mark.slow
def test_command_gives_the_same_numbers_as_one_process():
    result = json.loads(run_command("rlct", "x^2*y^2", "--cores", 2, "--json").stdout)
    expected = sltsim.estimate_rlct("x^2*y^2")
    assert (result["estimate"], result["se"]) == (expected.estimate, expected.se)


def test_command_names_the_cause_of_an_error():
    process = run_command("rlct", "x^2", "--at", "x=0,5")
    assert (process.returncode, process.stdout) == (1, "")
    assert "--at: expected each variable once" in process.stderr


@pytest.mark.slow
def test_study_sweeps_a_polynomial(tmp_path):
    study = tmp_path / "powers.yaml"
    study.write_text(
        "polynomial: x^2 + y^(2*k)\nsweep: {k: [1, 2]}\nn: 1e16\n"
        "conjecture: {lambda: 1/2 + 1/(2*k), m: 1}\n"
    )
    assert run_command("run", study, "--out", tmp_path / "out", "--cores", 1).returncode == 0
    table = sltsim.verify(xr.open_datatree(tmp_path / "out/cubes/powers.zarr"))
    assert table["verdict"].tolist() == ["confirmed"] * 4


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"polynomial": "x^2", "model": "tanh"}, "cannot be combined"),
        ({"polynomial": "x^2", "method": "ladder"}, "no likelihood"),
        ({"polynomial": "x^2", "sweep": {"k": [1]}}, "does not use the argument k"),
        ({"model": "tanh", "at": {"a": 0, "b": 0}, "method": "ladder"}, "requires method rlct"),
    ],
)
def test_invalid_keys_name_the_cause(keys, cause):
    with pytest.raises(sltsim.SltsimError, match=cause):
        sltsim.simulate(**keys)
