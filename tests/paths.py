"""Locations in the checkout."""

import shutil
from pathlib import Path

ROOT = Path(__file__).parents[1]
REFERENCE_DIRECTORY = ROOT / "tests/reference"


def copy_package(directory):
    """Copy sltsim into `directory`, for use as PYTHONPATH, and return the path of the copy."""
    package = shutil.copytree(ROOT / "sltsim", directory / "sltsim")
    for name in ("config", "profiles", "workflow", "Snakefile"):
        (directory / name).symlink_to(ROOT / name)
    return package


def append_text(path, text):
    path.write_text(path.read_text("utf-8") + text, "utf-8")
