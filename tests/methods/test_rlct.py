"""The method `rlct`, alone and in a list of methods."""

import pytest

import sltsim
from sltsim.errors import InputError
from sltsim.results.variables import ESTIMATES


def test_rlct_confirms_lambda_and_m_without_data_sets():
    tree = sltsim.simulate("product", arguments={"d": 2}, method="rlct")
    rows = sltsim.verify(tree)[["quantity", "source", "theory", "verdict"]].values.tolist()
    assert rows == [["lambda", "ladder", 0.5, "confirmed"], ["m", "ladder", 2, "confirmed"]]
    assert 8 <= tree["ladder_count"] <= 32
    assert tree["precision_met"]
    assert (tree["replicates"] == 0).all()
    assert ESTIMATES.keys().isdisjoint([*tree.data_vars, *tree["ladders"].data_vars])


def test_rlct_shares_a_cube_with_ladder():
    methods = ["rlct", "ladder"]
    tree = sltsim.simulate("product", arguments={"d": 1}, method=methods, n=[1e4, 1e8, 1e12, 1e16])
    is_estimated = tree["excess_G"].notnull()
    assert is_estimated.sel({"method": "ladder"}).all()
    assert not is_estimated.sel({"method": "rlct"}).any()
    table = sltsim.verify(tree)
    is_rlct = table["arguments"].str.contains("rlct")
    assert table[is_rlct]["quantity"].tolist() == ["lambda", "m"]
    assert "nu" in set(table[~is_rlct]["quantity"])
    assert table.query("source == 'ladder'")["verdict"].tolist() == ["confirmed"] * 4


def test_rlct_refuses_replicates():
    with pytest.raises(InputError, match="rlct draws no data sets"):
        sltsim.simulate("product", method="rlct", replicates=16)
