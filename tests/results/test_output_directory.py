"""sltsim replaces or deletes only the files that it wrote, and only on success."""

import shutil

import pytest

import sltsim
from tests.processes import (
    BIN_DIRECTORY,
    SMALL_STUDY_KEYS,
    assert_files_unchanged,
    run_command,
    run_sltsim,
    run_snakemake,
    take_snapshot,
    write_files,
    write_yaml,
)


def test_conflicting_files_are_named_before_any_write(tmp_path):
    names = [
        "report.html",
        "verdicts.csv",
        "overview.png",
        "tables/study/verdicts.csv",
        "figures/study/losses.pdf",
        "status/request",
    ]
    write_files(tmp_path, [*names, "cubes/study.zarr/data.txt"])
    write_yaml(tmp_path / "study.yaml", **SMALL_STUDY_KEYS)
    snapshot = take_snapshot(tmp_path)
    (line,) = run_sltsim(tmp_path, "study.yaml", "--out", ".", expects_success=False).splitlines()
    assert all(name in line for name in [*names, "cubes/study.zarr"])
    assert take_snapshot(tmp_path) == snapshot


def test_edited_output_is_not_overwritten(tmp_path, results):
    with (results / "verdicts.csv").open("a") as file:
        file.write("the user's annotation\n")
    write_yaml(tmp_path / "study.yaml", **SMALL_STUDY_KEYS, conjecture={"lambda": 1})
    snapshot = take_snapshot(results)
    assert "verdicts.csv" in run_sltsim(tmp_path, "study.yaml", expects_success=False)
    assert take_snapshot(results) == snapshot


@pytest.mark.slow
def test_added_files_survive_snakemake(tmp_path, results):
    names = ["figures/study/sketch.svg", "figures/study/photo.png", "tables/study/data.csv"]
    contents = write_files(results, [*names, "cubes/study.zarr/notes.txt"])
    write_yaml(tmp_path / "study.yaml", **SMALL_STUDY_KEYS, conjecture={"lambda": 1})
    assert "Computed 0 tasks" in run_snakemake(tmp_path)
    assert_files_unchanged(contents)


def test_clean_deletes_only_cache_files(tmp_path, results):
    (cache_path,) = results.glob("blocks/*")
    contents = write_files(results, ["blocks/data.jsonl", f"blocks/{'a' * 24}.jsonl"])
    backup_path = shutil.copy(cache_path, results / "blocks/backup.jsonl")
    write_yaml(tmp_path / "study.yaml", **SMALL_STUDY_KEYS, seed=1)
    run_sltsim(tmp_path, "study.yaml", command="clean")
    assert set(results.glob("blocks/*")) == {*contents, backup_path}


@pytest.mark.slow
def test_path_is_not_parsed_as_a_url(tmp_path, results):
    contents = write_files(tmp_path, ["run/notes.txt"])
    shutil.rmtree(results / "cubes")
    output_directory = results.rename(tmp_path / "run#2?a;b%20{c}")
    run_sltsim(tmp_path, "study.yaml", "--out", output_directory)
    assert_files_unchanged(contents)
    assert sltsim.load(output_directory)["study"]["excess_G"].notnull().all()


def test_failed_write_keeps_the_previous_report(tmp_path, results):
    (results / "verdicts.tex").unlink()
    contents = {
        path: path.read_text() for path in [results / "report.html", results / "verdicts.csv"]
    }
    limit_kib = ((results / "report.html").stat().st_size - 1) // 1024
    limited = ["bash", "-c", f'ulimit -f {limit_kib}; exec "$@"', "-", BIN_DIRECTORY / "sltsim"]
    assert "File too large" in run_command(
        tmp_path, *limited, "run", "study.yaml", expects_success=False
    )
    assert_files_unchanged(contents)
