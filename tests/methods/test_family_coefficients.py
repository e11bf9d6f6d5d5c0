"""One small model of each family with size arguments, through the method `rlct`."""

import pytest

import sltsim


@pytest.mark.parametrize(
    ("name", "arguments", "rlct"),
    [
        ("deep_linear", {"widths": "1-2-1-1"}, 1 / 2),
        ("tanh_network", {"H": 2}, 2 / 3),
        ("vandermonde", {"H": 2, "Q": 1}, 3 / 4),
        ("attention", {"tokens": 2, "embedding": 1}, 1 / 2),
        ("nmf", {"M": 1, "N": 2, "H": 1, "r": 0}, 1 / 2),
        ("cp_tensor", {"shape": "1x1x2", "H": 1, "r": 1}, 1),  # any vector of length 2
        ("factor_analysis", {"p": 2, "k": 1, "r": 0}, 3 / 2),  # Σ₁₂ = L₁L₂, and two variances
        ("latent_forest", {"edges": "1-3,2-3"}, 3 / 2),
        ("lda", {"M": 2, "N": 2, "H": 2, "r": 1}, 1),
        ("latent_class", {"features": 2, "H": 2, "r": 1}, 3 / 2),
        ("multinomial_mixture", {"L": 2, "trials": 4}, 3 / 4),
        ("normal_mixture", {"H": 1}, 1),
        ("hidden_markov", {"H": 2, "length": 1}, 1 / 2),  # one Bernoulli probability
    ],
)
def test_family_gives_its_rlct(name, arguments, rlct):
    keys = {"method": "rlct", "n": 1e12, "effort": 0.25, "precision": 0.1}
    table = sltsim.verify(sltsim.simulate(name, arguments=arguments, **keys))
    row = table.query("quantity == 'lambda'").iloc[0]
    assert abs(row["estimate"] - rlct) < row["high"] - row["low"] < 0.25
