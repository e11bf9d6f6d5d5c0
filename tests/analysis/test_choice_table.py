"""The table of the candidates that each criterion selects."""

import pytest

import sltsim
from sltsim.analysis.estimation.model_results import split_by_model
from sltsim.analysis.tables import build_tables


def test_choices_are_counted_on_shared_data():
    keys = {"sweep": {"H": [1, 2, 3]}, "arguments": {"r": 2, "underfit": True}, "n": 200}
    tree = sltsim.simulate("poisson_mixture", method="variational", replicates=16, **keys)
    frequencies = build_tables(split_by_model(tree))["choices"].pivot(
        index="criterion", columns="H", values="frequency"
    )
    assert frequencies.sum(axis=1).tolist() == pytest.approx([1] * len(frequencies))
    assert (frequencies[1] == 0).all()
    assert frequencies.loc["BIC", 2] > 0.8
