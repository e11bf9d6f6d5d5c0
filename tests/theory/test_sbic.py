"""The singular BIC, against its defining equation and the R package sBIC."""

import json

import numpy as np
import pytest

import sltsim
from sltsim.theory.families import compute_family_invariants
from tests.paths import REFERENCE_DIRECTORY

CASES = json.loads((REFERENCE_DIRECTORY / "sbic.json").read_text())


def test_sbic_is_bic_for_regular_models_and_solves_its_equation():
    loglik, lam = np.array([-9.0, -5, -4.5]), np.array([[1, 0, 0], [1.2, 2, 0], [1.4, 2.2, 3]])
    regular = np.tile(lam.diagonal()[:, None], 3)
    assert sltsim.sbic(loglik, 50, regular) == pytest.approx(loglik - lam.diagonal() * np.log(50))
    prior = np.array([0.5, 0.3, 0.2])
    L, pairs = np.exp(sltsim.sbic(loglik, 50, lam, prior=prior)), np.exp(loglik)[:, None] / 50**lam
    assert L == pytest.approx(np.tril(pairs) @ (prior * L) / np.cumsum(prior * L), rel=1e-9, abs=0)


def compute_rlct_bounds(model_count, dimension, phi):
    """Return the λ that the R package uses for mixtures."""
    i, j = np.arange(1, model_count + 1)[:, None], np.arange(1, model_count + 1)
    return np.minimum(j * dimension + j - 1 + phi * (i - j), dimension * i + j - 1) / 2


def test_mixture_scores_match_the_r_package():
    galaxies, binomial = CASES["galaxies_gaussian_mixture"], CASES["binomial_mixture"]
    scores = sltsim.sbic(galaxies["loglik"], 82, compute_rlct_bounds(10, 2, 1))
    assert scores == pytest.approx(galaxies["sbic"], abs=2e-4)
    loglik = binomial["bic_minus_max"] + (np.arange(1, 8) - 0.5) * np.log(100)
    for phi in (1, 0.5):
        scores = sltsim.sbic(loglik, 100, compute_rlct_bounds(7, 1, phi))
        expected = binomial[f"sbic_minus_max_phi_{phi}"]
        assert scores - scores.max() == pytest.approx(expected, abs=1e-5)


def test_reduced_rank_scores_match_the_r_package_after_a_shift_of_one_rank():
    case = CASES["reduced_rank_regression"]

    def compute_scores(min_rank):
        lam, m = np.zeros((2, 11, 11))
        for i, j in zip(*np.tril_indices(11), strict=True):
            arguments = {"M": 15, "N": 10, "H": int(i + min_rank), "r": int(j + min_rank)}
            invariants = compute_family_invariants("reduced_rank", arguments)
            lam[i, j], m[i, j] = invariants.rlct, invariants.multiplicity
        return sltsim.sbic(case["loglik"], 100, lam, m)

    assert compute_scores(1) == pytest.approx([*case["sbic"][:9], -704.611, -716.718], abs=1e-3)
    assert compute_scores(0).argmax() == 4


def test_rows_can_end_at_the_diagonal():
    expected = sltsim.sbic([-9, -7], 50, [[0.5, np.nan], [0.75, 1.5]], [[1, 0], [2, 1]])
    assert sltsim.sbic([-9, -7], 50, [[0.5], [0.75, 1.5]], [[1], [2, 1]]) == pytest.approx(expected)


@pytest.mark.parametrize(
    "arguments",
    [
        {"m": [1, 1, 1]},
        {"m": "one"},
        {"lam": [[1], [1]]},
        {"lam": 1},
        {"prior": [1, 2, 3]},
        {"n": None},
    ],
)
def test_invalid_argument_is_named(arguments):
    with pytest.raises(sltsim.SltsimError, match=f"^{next(iter(arguments))} "):
        sltsim.sbic(**{"loglik": [-9, -7], "n": 50, "lam": np.eye(2)} | arguments)
