"""Cubes against values computed without a sampler."""

import numpy as np
import pandas as pd
import pytest

import sltsim
from tests import oracle
from tests.assertions import assert_agrees, assert_matches_oracle
from tests.paths import REFERENCE_DIRECTORY
from tests.simulations import simulate_grid_point


def test_oracle_gives_the_closed_form_of_a_regular_model():
    values = oracle.compute_product_values(1, 1, 1e3, 1)
    assert values["excess_G"] == pytest.approx(1e3 * np.log1p(1e-3) / 2, abs=1e-6)
    assert oracle.compute_product_values(2, 2, 1e20, 2)["excess_T"] == pytest.approx(-1, abs=1e-6)


def test_oracle_gives_the_reference_values():
    table = pd.read_csv(REFERENCE_DIRECTORY / "exact.csv").query("model == 'product'")
    for row in table.itertuples():
        values = oracle.compute_product_values(row.d, row.g, row.n, row.beta)
        for name in oracle.NAMES:
            assert values[name] == pytest.approx(getattr(row, name), abs=3e-5)


@pytest.mark.parametrize(("d", "g"), [(1, 1), (3, 1), (5, 2)])
def test_product_matches_the_oracle(d, g):
    keys = {"n": [1e2, 1e6, 1e12, 1e30], "beta": [1, 2]}
    assert_matches_oracle(sltsim.simulate("product", arguments={"d": d, "g": g}, **keys), d, g)


@pytest.mark.parametrize("n", [30, 1e8])
def test_direct_matches_the_oracle_on_observed_and_multinomial_data(n):
    assert_matches_oracle(
        sltsim.simulate("product", n=n, beta=2, method="direct"), 2, 1, max_se=0.12
    )


def test_naive_bayes_matches_the_reference():
    cube = sltsim.simulate("naive_bayes", n=[1e2, 1e3]).sel(beta=1)
    for row in (
        pd.read_csv(REFERENCE_DIRECTORY / "exact.csv").query("model == 'naive_bayes'").itertuples()
    ):
        for name in oracle.NAMES:
            assert_agrees(cube.sel(n=row.n), name, getattr(row, name))


def test_multinomial_data_matches_brute_force_on_raw_data():
    for row in pd.read_csv(REFERENCE_DIRECTORY / "brute_force.csv").to_dict("records"):
        cube = simulate_grid_point(row["model"], n=row["n"])
        for name in ("excess_G", "E_betaV", "excess_F", "lambda_n"):
            assert_agrees(cube, name, row[name], row[f"{name}_se"])


def test_G_is_the_increment_of_the_free_energy():
    cube = sltsim.simulate("naive_bayes", n=[20, 21], precision=0.002)["ladders"].sel(beta=1)
    increment = cube["excess_F"].sel(n=21) - cube["excess_F"].sel(n=20)
    difference = (increment - cube["excess_G"].sel(n=20) / 20).values
    se = difference.std(ddof=1) / np.sqrt(len(difference))
    assert abs(difference.mean()) < 4 * se < float(increment.mean())


def test_misspecified_variance_changes_nu_and_not_lambda():
    cube = simulate_grid_point("normal_mean", arguments={"sigma": 2}, n=1e10)
    assert_agrees(cube, "lambda_n", 1 / 2)
    assert_agrees(cube, "nu_n", 1 / 8)


@pytest.mark.slow
def test_gaussian_counts_match_multinomial_counts():
    cube = sltsim.simulate("normal", n=[1e15, 2e15]).sel(beta=1)
    assert cube["gaussian_counts"].values.tolist() == [False, True]
    for name in ("excess_G", "excess_T", "E_betaV"):
        exact, gaussian = cube.isel(n=0), cube.isel(n=1)
        assert_agrees(gaussian, name, float(exact[name]), float(exact[f"{name}_se"]))


def test_standard_deviation_over_data_sets_is_that_of_half_a_chi_squared():
    cube = simulate_grid_point("product", arguments={"d": 1}, n=1e6, replicates=3072)
    assert_agrees(cube, "excess_G_sd", np.sqrt(0.5), max_se=0.02)


@pytest.mark.slow
def test_large_regular_model_is_annealed_for_every_replicate():
    cube = simulate_grid_point("product", arguments={"d": 12, "g": 12}, n=1e8, replicates=32)
    assert cube["handed_over"] == 1
    assert cube["replicates"] == 32
    assert_agrees(cube, "lambda_n", 6, max_se=0.03)
