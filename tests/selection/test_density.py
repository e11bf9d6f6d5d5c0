"""A user's own density, fitted to observed data."""

import numpy as np
import pytest
from scipy import stats

import sltsim


def compute_normal_log_density(x, mean):
    return -((x - mean) ** 2 + np.log(2 * np.pi)) / 2


def assert_within_error(row, expected, max_error):
    assert row["mc_se"] < max_error
    assert row["value"] == pytest.approx(expected, abs=4 * row["mc_se"])
    assert not row["note"]


def test_normal_mean_matches_its_closed_forms():
    x = np.random.default_rng(0).normal(1, 1, 30)
    model = sltsim.Density(
        compute_normal_log_density, prior={"mean": stats.norm()}, truth={"mean": 0}
    )
    table, draws = sltsim.fit_density(model, x)
    free_energy = -stats.multivariate_normal.logpdf(x, cov=np.eye(30) + 1)
    assert_within_error(table.loc["free_energy"], free_energy, 0.05)
    loo = -stats.norm.logpdf(x, (x.sum() - x) / 30, np.sqrt(31 / 30)).mean()
    assert_within_error(table.loc["LOO"], loo, 0.003)
    precision = 1 + 30 / np.log(30)
    wbic = 15 / precision - stats.norm.logpdf(x, x.mean() * (1 - 1 / precision)).sum()
    assert_within_error(table.loc["WBIC"], wbic, 0.1)
    assert draws["mean"].mean() == pytest.approx(x.sum() / 31, abs=0.02)


def test_vector_parameter_takes_its_shape_from_the_prior():
    x = np.random.default_rng(0).normal(size=(10, 2))
    table, draws = sltsim.fit_density(
        lambda x, mean: compute_normal_log_density(x, mean).sum(axis=-1),
        x,
        prior={"mean": stats.norm(np.zeros(2))},
    )
    expected = -stats.multivariate_normal.logpdf(x.T, cov=np.eye(10) + 1).sum()
    assert_within_error(table.loc["free_energy"], expected, 0.06)
    assert draws["mean"].shape == (8, 512, 2)


def test_support_can_depend_on_the_parameter():
    table, _ = sltsim.fit_density(
        lambda x, width: np.where(x < width, -np.log(width), -np.inf),
        [0.5, 1.9, 2.0],
        prior={"width": stats.uniform(1, 3)},
    )
    assert_within_error(table.loc["free_energy"], -np.log((2**-2 - 4**-2) / 6), 0.05)


@pytest.mark.parametrize(
    ("data", "prior", "message"),
    [
        ([1, 2], None, "its prior"),
        ([1, np.nan], {"mean": stats.norm()}, r"data\[1\]"),
        ([1], {"mean": stats.norm()}, "n ≥ 2"),
        ([1, 2], {"mu": stats.norm()}, "log_density raised"),
    ],
)
def test_invalid_input_is_refused(data, prior, message):
    with pytest.raises(sltsim.SltsimError, match=message):
        sltsim.fit_density(compute_normal_log_density, data, prior=prior)
