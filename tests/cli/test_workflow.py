"""The workflow and the command line, from study files to the report."""

import shutil
from html.parser import HTMLParser

import pandas as pd
import pytest
import xarray as xr

import sltsim
from tests.paths import append_text, copy_package
from tests.processes import (
    BIN_DIRECTORY,
    SMALL_STUDY_KEYS,
    count_cached_tasks,
    count_computed_tasks,
    run_command,
    run_sltsim,
    run_snakemake,
    take_snapshot,
    write_yaml,
)

SPECIAL_NAME = "=<b>$x_{1}$ & 'co' 100%"
MODEL_SOURCE = """
import sltsim
from scipy import stats

def build_line():
    def mean(x, a):
        assert a.size != {failing_size}, "an injected failure"
        return {slope} * a * x

    return sltsim.Regression(mean, {{"a": stats.norm()}}, {{"a": 0}})
"""


class ReportParser(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.text, self.tags, self.sources = [], set(), []
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text.append(data)


def test_snakemake_builds_each_output_once_and_escapes_text(tmp_path):
    keys = {"model": "product", "n": [1e2, 1e4, 1e8, 1e12, 1e16, 1e20], "replicates": 320}
    write_yaml(tmp_path / f"{SPECIAL_NAME}.yaml", sweep={"d": [1]}, beta=[1, 2], **keys)
    write_yaml(tmp_path / "config.yaml", studies=[f"{SPECIAL_NAME}.yaml"])

    output, results = run_snakemake(tmp_path), tmp_path / "results"
    assert count_computed_tasks(output) == 16
    assert "confirmed" in output
    expected = sltsim.verify(sltsim.load(results)[SPECIAL_NAME])
    assert list(pd.read_csv(results / "verdicts.csv")) == list(expected)
    assert set(pd.read_csv(results / "verdicts.csv")["study"]) == {f"'{SPECIAL_NAME}"}
    assert r"\$x\_\{1\}\$ \& 'co' 100\%" in (results / "verdicts.tex").read_text()
    assert {path.suffix for path in results.glob("figures/*/losses.*")} == {".png", ".pdf"}
    page = ReportParser(results / "report.html")
    assert SPECIAL_NAME in page.text
    assert "b" not in page.tags
    assert all(source.startswith(("data:", "#")) for source in page.sources)

    snapshot = take_snapshot(results)
    assert "Computed" not in run_snakemake(tmp_path)
    run_snakemake(tmp_path, "--report", "snakemake.html")
    assert take_snapshot(results) == snapshot
    snakemake_report = (tmp_path / "snakemake.html").read_text("utf-8")
    assert "losses.png" in snakemake_report
    assert "verdicts.csv" in snakemake_report


def test_rerun_computes_only_new_tasks(tmp_path):
    keys = {"model": "product", "n": 100, "verdicts": False}
    study = write_yaml(tmp_path / "study.yaml", sweep={"d": [1]}, **keys)
    assert count_computed_tasks(run_sltsim(tmp_path, study)) == 2
    write_yaml(study, sweep={"d": [1, 2]}, **keys)
    assert run_sltsim(tmp_path, study, "--dry-run").splitlines()[1].split()[:4] == [
        "study",
        "2",
        "2",
        "2",
    ]
    assert count_computed_tasks(run_sltsim(tmp_path, study)) == 2
    write_yaml(study, sweep={"d": [2]}, precision=0.0012, conjecture={"lambda": 1}, **keys)
    added_count = 4 * count_computed_tasks(run_sltsim(tmp_path, study))  # runs in each task
    assert added_count == sltsim.load(tmp_path / "results")["study"]["ladder_count"].item() - 8 > 0
    assert "cached tasks of 1 models" in run_sltsim(tmp_path, command="clean")
    assert count_cached_tasks(tmp_path) == 8 + added_count


@pytest.mark.slow
def test_failed_study_keeps_its_cube_and_other_studies_finish(tmp_path):
    own = write_yaml(
        tmp_path / "own.yaml", model="model.py:build_line", n=100, replicates=32, verdicts=False
    )
    other = write_yaml(tmp_path / "other.yaml", model="tanh", n=100, replicates=32, verdicts=False)
    (tmp_path / "model.py").write_text(MODEL_SOURCE.format(slope=1, failing_size=-1))
    run_sltsim(tmp_path, own)
    previous_cube = xr.open_zarr(tmp_path / "results/cubes/own.zarr").load()

    (tmp_path / "model.py").write_text(MODEL_SOURCE.format(slope=2, failing_size=1024))
    output = run_sltsim(tmp_path, own, other, expects_success=False)
    assert "Study own failed: model model.py:build_line" in output
    assert "an injected failure" in output
    cubes = sltsim.load(tmp_path / "results")
    assert "an injected failure" in cubes["own"].attrs["out_of_date"]
    assert cubes["own"]["excess_F"].equals(previous_cube["excess_F"])
    assert "out_of_date" not in cubes["other"].attrs

    (tmp_path / "model.py").write_text(MODEL_SOURCE.format(slope=2, failing_size=-1))
    assert count_computed_tasks(run_sltsim(tmp_path, own, other)) == 16
    change = sltsim.load(tmp_path / "results")["own"]["excess_F"] - previous_cube["excess_F"]
    assert change.item() == pytest.approx(0.69, abs=0.1)  # log 2


def test_invalid_study_fails_before_any_task(tmp_path):
    (line,) = run_sltsim(
        tmp_path, write_yaml(tmp_path / "s.yaml", model="tanh", beta=0), expects_success=False
    ).splitlines()
    assert "s.yaml: beta:" in line
    assert not count_cached_tasks(tmp_path)


@pytest.mark.slow
def test_dry_runs_write_nothing(tmp_path, results):
    write_yaml(tmp_path / "study.yaml", **SMALL_STUDY_KEYS, seed=1)
    snapshot = take_snapshot(tmp_path)
    run_sltsim(tmp_path, "study.yaml", "--dry-run")
    run_sltsim(tmp_path, "study.yaml", "--dry-run", "--out", "new")
    assert take_snapshot(tmp_path) == snapshot
    assert "simulate" in run_snakemake(tmp_path, "-n", "--workflow-profile", "none")
    shutil.rmtree(tmp_path / ".snakemake")  # Snakemake creates it on every invocation
    assert take_snapshot(tmp_path) == snapshot


@pytest.mark.slow
def test_remote_executor_runs_every_step(tmp_path):
    write_yaml(tmp_path / "study.yaml", **SMALL_STUDY_KEYS)
    write_yaml(tmp_path / "config.yaml", studies=["study.yaml"])
    executor = ["--executor", "cluster-generic", "--cluster-generic-submit-cmd", "bash"]
    run_snakemake(tmp_path, *executor, "--jobs", "1", "--seconds-between-status-checks", "1")
    assert count_cached_tasks(tmp_path) == 16
    assert (tmp_path / "results/report.html").exists()


@pytest.mark.slow
def test_editing_any_package_file_rebuilds_the_report(tmp_path, results):
    site = tmp_path / "site"
    package = copy_package(site)
    report_path = results / "report.html"

    def append_and_run(pattern, text):
        append_text(next(package.rglob(pattern)), text)
        command = [BIN_DIRECTORY / "python", "-m", "sltsim", "run", "study.yaml"]
        output = run_command(tmp_path, *command, environment={"PYTHONPATH": str(site)})
        assert count_computed_tasks(output) == 0
        return report_path.stat().st_mtime_ns

    modification_time = append_and_run("report.html.jinja", "an edited template")
    assert "an edited template" in report_path.read_text("utf-8")
    assert append_and_run("sbic.py", "# an edit\n") > modification_time
