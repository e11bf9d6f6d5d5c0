"""The package works when it is installed outside the checkout."""

import shutil

import pytest

from tests.paths import ROOT
from tests.processes import (
    BIN_DIRECTORY,
    SMALL_STUDY_KEYS,
    count_cached_tasks,
    run_command,
    write_yaml,
)

pytestmark = pytest.mark.skipif(not shutil.which("uv"), reason="requires uv")


def build_wheel(directory):
    run_command(
        directory, "uv", "build", "-q", "--wheel", "-p", BIN_DIRECTORY / "python", "-o", ".", ROOT
    )
    return next(directory.glob("*.whl"))


def get_git_url(directory):
    if not (ROOT / ".git").exists():
        pytest.skip("requires a git checkout")
    commit = run_command(ROOT, "git", "rev-parse", "HEAD").strip()
    return f"git+{ROOT.as_uri()}@{commit}"


@pytest.mark.parametrize("get_requirement", [build_wheel, get_git_url])
@pytest.mark.slow
def test_installed_package_runs_a_study(tmp_path, get_requirement):
    site = tmp_path / "site"
    install = [
        "uv",
        "pip",
        "install",
        "-q",
        "--no-deps",
        "-p",
        BIN_DIRECTORY / "python",
        "--target",
        site,
    ]
    run_command(tmp_path, *install, get_requirement(tmp_path))

    def run_installed(*arguments):
        environment = {"PYTHONPATH": str(site)}
        return run_command(tmp_path, BIN_DIRECTORY / "python", *arguments, environment=environment)

    assert str(site) in run_installed("-c", "import sltsim; print(sltsim.__file__)")
    write_yaml(tmp_path / "study.yaml", **SMALL_STUDY_KEYS)
    run_installed("-m", "sltsim", "run", "study.yaml", "--cores", "1")
    assert count_cached_tasks(tmp_path) == 16
    assert (tmp_path / "results/report.html").exists()

    run_installed("-m", "sltsim", "init", "examples")
    output = run_installed("-m", "sltsim", "run", "--dry-run", "--config", "examples/config.yaml")
    assert "my_model" in output
    for name in ("Snakefile", "profiles/default/config.yaml", "config/studies/tanh.yaml"):
        assert (site / "sltsim/data" / name).exists()
