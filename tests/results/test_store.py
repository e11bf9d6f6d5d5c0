"""Damage to a cube is detected, named and repaired."""

import os
from pathlib import Path

import pytest
import xarray as xr

import sltsim
from sltsim.results import store
from tests.processes import count_computed_tasks, run_sltsim


def truncate_file(path):
    os.truncate(path, path.stat().st_size // 2)


def flip_last_bit(path):
    content = path.read_bytes()
    path.write_bytes(content[:-1] + bytes([content[-1] ^ 1]))


@pytest.mark.parametrize("damage_file", [Path.unlink, truncate_file, flip_last_bit])
@pytest.mark.parametrize("name", ["excess_G/0.0", "ladders/excess_G/0.0.0", ".zmetadata"])
def test_load_names_the_damaged_file(results, name, damage_file):
    damage_file(results / "cubes/study.zarr" / name)
    with pytest.raises(sltsim.SltsimError, match=f"study.zarr is damaged: {name}"):
        sltsim.load(results)


@pytest.mark.slow
def test_damaged_cube_is_rebuilt_from_the_cache(tmp_path, results):
    cube_path = results / "cubes/study.zarr"
    expected = xr.open_zarr(cube_path).load()
    (cube_path / "excess_G/0.0").unlink()
    truncate_file(cube_path / "excess_T/0.0")
    assert count_computed_tasks(run_sltsim(tmp_path, "study.yaml")) == 0
    xr.testing.assert_identical(xr.open_zarr(cube_path), expected)


def test_cube_of_a_later_format_is_refused(tmp_path):
    tree = xr.DataTree(xr.Dataset(attrs={"format_version": store.FORMAT_VERSION + 1}))
    store.write_cube(tree, store.get_cube_path(tmp_path, "later"))
    with pytest.raises(sltsim.SltsimError, match="upgrade sltsim"):
        sltsim.load(tmp_path)
