"""Resolve the studies that a command's arguments select."""

import os
from pathlib import Path

from sltsim.errors import InputError
from sltsim.studies.config import bundled
from sltsim.studies.config.loading import read_config
from sltsim.studies.config.schema import Config
from sltsim.studies.config_plans import plan_studies
from sltsim.studies.planning import StudyPlan


def select_studies(study_paths: list[Path], config_path: Path | None) -> Config:
    """Read the config, and replace its studies with `study_paths` unless that is empty."""
    config = read_config(config_path or bundled.DEFAULT_CONFIG)
    if not study_paths:
        return config
    return config.model_copy(update={"studies": [os.path.abspath(path) for path in study_paths]})


def build_plans(config: Config, *, has_gpu: bool) -> list[StudyPlan]:
    """Return the plan of every study in `config`, or raise `InputError` if any is invalid."""
    plans, failures = plan_studies(config, has_gpu=has_gpu)
    if failures:
        raise InputError("; ".join(failures.values()))
    return plans
