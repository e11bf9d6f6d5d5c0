"""An output directory of release 0.1.0 remains usable.

The archive contains tanh.yaml and the output of `sltsim run tanh.yaml` at commit 821d9c6, without
.snakemake/ and with the study's path in status/request made relative.
"""

import os
import shutil
from pathlib import Path

import pandas as pd
import pytest
import xarray as xr

import sltsim
from tests.processes import assert_files_unchanged, run_sltsim, write_files, write_yaml


@pytest.fixture
def results(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("release_0_1_0.tar.xz"), tmp_path)
    return tmp_path / "results"


def test_cube_opens_whole_and_gives_verdicts(results):
    tree, cube_path = sltsim.load(results)["tanh"], results / "cubes/tanh.zarr"
    assert set(tree.children) == {"ladders"}
    for node, path in ((tree, cube_path), (tree["ladders"], cube_path / "ladders")):
        assert set(node.variables) == {
            "beta",
            "n",
            *(file.parent.name for file in path.glob("*/.zarray")),
        }
    xr.testing.assert_identical(tree.to_dataset(), xr.open_zarr(cube_path))
    assert tree["excess_G"].notnull().all()

    verdicts = sltsim.verify(tree).query("source == 'paired' and quantity in ('lambda', 'nu')")
    assert list(verdicts["verdict"]) == ["confirmed", "confirmed"]
    assert list(verdicts["estimate"]) == pytest.approx([0.5, 0.5], abs=0.03)


def test_cube_gives_a_summary_and_a_figure(results):
    tree = sltsim.load(results)
    (row,) = sltsim.summarize_results(tree).to_dict("records")
    assert (row["study"], row["fraction"], row["m"], row["verdict"]) == (
        "tanh",
        0.5,
        2,
        "confirmed",
    )
    assert len(sltsim.plot_results(tree).axes) == 3
    assert sltsim.find_formula(tree).empty


@pytest.mark.parametrize("damage_file", [Path.unlink, lambda path: os.truncate(path, 20)])
def test_damage_is_reported_without_checksums(results, damage_file):
    damage_file(results / "cubes/tanh.zarr/excess_G/0.0")
    with pytest.raises(sltsim.SltsimError, match=r"tanh\.zarr is damaged"):
        sltsim.load(results)


def test_rerun_replaces_old_outputs_and_keeps_added_files(tmp_path, results):
    names = ["figures/tanh/sketch.svg", "tables/tanh/data.csv", "cubes/tanh.zarr/notes.txt"]
    contents = write_files(results, names)
    write_yaml(tmp_path / "tanh.yaml", model="tanh", n=100, replicates=32, verdicts=False)
    run_sltsim(tmp_path, "tanh.yaml", "--cores", "1")
    assert_files_unchanged(contents)
    assert list(sltsim.load(results)["tanh"]["n"]) == [100]
    assert pd.read_csv(results / "verdicts.csv").empty
    assert not [*results.glob("figures/tanh/losses.*"), *results.glob("overview.*")]
