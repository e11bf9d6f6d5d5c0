"""``sltsim init``: write example studies."""

import os
import shutil
from pathlib import Path

from sltsim.errors import InputError
from sltsim.results.output_directory import convert_write_errors
from sltsim.studies.config import bundled


def copy_examples(directory: Path) -> str:
    """Copy the examples into `directory`, overwriting nothing, and return a message to print."""
    examples = sorted(filter(Path.is_file, (bundled.ROOT / "config/examples").iterdir()))
    for example in examples:
        if os.path.lexists(directory / example.name):
            raise InputError(f"{directory / example.name} already exists; use another directory")
    with convert_write_errors(directory):
        directory.mkdir(parents=True, exist_ok=True)
        for example in examples:
            shutil.copyfile(example, directory / example.name)
    return (
        f"Wrote examples in {directory}. From there: sltsim run --config config.yaml --out results"
    )
