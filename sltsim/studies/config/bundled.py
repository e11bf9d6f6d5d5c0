"""Paths of the Snakefile and the default configs, in an installed package or a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[2]
ROOT = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent
SNAKEFILE = ROOT / "Snakefile"
PROFILE = ROOT / "profiles/default/config.yaml"
DEFAULT_CONFIG = ROOT / "config/config.yaml"
