"""The cubes that studies produce."""

import xarray as xr

import sltsim
from sltsim.analysis.estimation.model_results import split_by_model
from sltsim.analysis.tables import build_tables
from sltsim.results import store
from sltsim.results.variables import ESTIMATES
from tests.assertions import assert_runs_differ


def test_stored_cube_opens_in_plain_xarray(tmp_path):
    tree = sltsim.simulate(
        "product", sweep={"d": [1, 2], "g": [1, 2]}, n=[100, 1e23], replicates=20, effort=0.25
    )
    store.write_cube(tree, store.get_cube_path(tmp_path, "small"))
    cube = xr.open_zarr(tmp_path / "cubes/small.zarr")
    assert cube["excess_G"].dims == ("d", "g", "beta", "n")
    assert cube["excess_G"].sel(d=1, g=2).isnull().all()
    assert (cube["replicates"].sel(d=2, n=1e23) == 20).all()
    assert all(f"{name}_se" in cube for name in ESTIMATES if name in cube)
    assert all(variable.attrs["long_name"] for variable in cube.values())
    xr.testing.assert_equal(sltsim.load(tmp_path)["small"].copy(), tree)
    replicate_mean = tree["replicate_values"]["excess_G"].mean("replicate")
    xr.testing.assert_allclose(replicate_mean, tree["excess_G"])


def test_variable_of_only_some_grid_points_is_nan_at_the_others():
    keys = {"sweep": {"H": [1, 2]}, "method": "direct", "replicates": 2, "effort": 0.1}
    tree = sltsim.simulate("poisson_mixture", n=[100, 1e5], **keys)
    for group in (tree, tree["ladders"], tree["replicate_values"]):
        assert group["max_loglik"].sel(n=100).notnull().all()
        assert group["max_loglik"].sel(n=1e5).isnull().all()
        assert group["excess_G"].notnull().all()
    choices = build_tables(split_by_model(tree))["choices"]
    assert set(choices.query("criterion == 'sBIC'")["n"]) == {100}
    assert set(choices.query("criterion == 'WAIC'")["n"]) == {100, 1e5}


def test_runs_have_distinct_seeds():
    assert_runs_differ(sltsim.simulate("tanh", n=100))


def test_grid_point_does_not_depend_on_the_rest_of_its_study():
    single = sltsim.simulate("tanh", n=100, replicates=32)
    grid = sltsim.simulate(
        "tanh", n=[100, 1e5], beta=[1, 2], replicates=32, conjecture={"lambda": 3}
    )
    xr.testing.assert_equal(single.to_dataset(), grid.to_dataset().sel(n=[100], beta=[1]))


def test_requested_precision_is_reached():
    cube = sltsim.simulate("tanh", n=100, precision=0.0012)
    assert cube["ladder_count"] > 16
    assert cube["excess_G_se"] <= 0.0012
