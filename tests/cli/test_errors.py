"""A command either recovers or exits with the cause."""

import os

import pytest

from tests.paths import ROOT
from tests.processes import SMALL_STUDY_KEYS, run_sltsim, run_snakemake, write_yaml


@pytest.mark.slow
def test_empty_status_files_are_rebuilt(tmp_path, results):
    for path in filter(lambda path: path.is_file(), results.glob("status/**/*")):
        path.write_bytes(b"")
    (line,) = run_sltsim(tmp_path, command="clean", expects_success=False).splitlines()
    assert "study.keys is damaged" in line
    run_sltsim(tmp_path, "study.yaml")
    assert "of 0 models" in run_sltsim(tmp_path, command="clean")


def test_run_ignores_the_snakemake_profile(tmp_path, results):
    (tmp_path / "profile").mkdir()
    write_yaml(tmp_path / "profile/config.yaml", executor="cluster-generic", jobs=1)
    (results / "report.html").unlink()
    run_sltsim(tmp_path, "study.yaml", environment={"SNAKEMAKE_PROFILE": str(tmp_path / "profile")})
    assert (results / "report.html").exists()


def test_unexpected_exception_is_one_line_with_the_cause(tmp_path):
    write_yaml(tmp_path / "study.yaml", **SMALL_STUDY_KEYS)
    write_yaml(tmp_path / "config.yaml", studies=["study.yaml"])
    (tmp_path / "sitecustomize.py").write_text(
        "import sys\n"
        "def raise_on_study(event, arguments):\n"
        "    if event == 'open' and str(arguments[0]).endswith('study.yaml'):\n"
        "        raise ZeroDivisionError('an injected failure')\n"
        "sys.addaudithook(raise_on_study)\n"
    )
    environment = {"PYTHONPATH": os.pathsep.join([str(tmp_path), str(ROOT)])}
    (line,) = run_sltsim(
        tmp_path, "study.yaml", expects_success=False, environment=environment
    ).splitlines()
    assert "ZeroDivisionError: an injected failure" in line
    output = run_snakemake(tmp_path, expects_success=False, environment=environment)
    assert output.splitlines()[-1] == line


def test_exit_call_in_a_model_file_is_reported(tmp_path):
    (tmp_path / "model.py").write_text("import sys\nsys.exit(3)\n")
    write_yaml(tmp_path / "study.yaml", model="model.py:build")
    assert "model.py" in run_sltsim(tmp_path, "study.yaml", expects_success=False)


def test_snakemake_reads_its_config_with_the_strict_parser(tmp_path):
    (tmp_path / "config.yaml").write_text("cluster: {kind: slurm, options: {memory: 2,500}}")
    line = run_snakemake(tmp_path, "-n", expects_success=False).splitlines()[-1]
    assert "config.yaml: line 1: cluster.options: '2,500' is ambiguous" in line
