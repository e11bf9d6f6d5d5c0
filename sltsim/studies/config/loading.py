"""Load a config and resolve the paths in it."""

import os
from pathlib import Path
from typing import Any

from sltsim.errors import InputError
from sltsim.studies.config.bundled import DEFAULT_CONFIG
from sltsim.studies.config.schema import Config
from sltsim.studies.config.validation import add_error_context, validate_mapping
from sltsim.studies.config.yaml_file import read_yaml


def read_config(path: Path = DEFAULT_CONFIG, overrides: dict[str, Any] | None = None) -> Config:
    """Read and resolve the config file at `path`; `overrides` replaces top-level keys."""
    with add_error_context(path):
        mapping = read_yaml(path)
        if path == DEFAULT_CONFIG and not (isinstance(mapping, dict) and mapping.get("studies")):
            raise InputError("studies: the default config must list at least one study")
    return resolve_config(mapping | overrides if overrides else mapping, path)


def resolve_config(mapping: Any, path: Path) -> Config:
    """Validate a parsed config and make its input paths absolute.

    Parameters
    ----------
    mapping : Any
        The parsed document.
    path : Path
        The config file. Study, scheduler and TLS files are relative to its directory.

    Returns
    -------
    Config
        The config, with the default studies if it lists none.
    """

    def resolve_path(relative_path: str | None) -> str | None:
        return relative_path and os.path.abspath(path.parent / Path(relative_path).expanduser())

    with add_error_context(path):
        config = validate_mapping(Config, mapping or {})
    fields = config.model_dump()
    fields["studies"] = list(map(resolve_path, config.studies or read_config().studies or []))
    cluster = fields["cluster"]
    cluster["scheduler_file"] = resolve_path(cluster["scheduler_file"])
    if cluster["tls"]:
        cluster["tls"] = {key: resolve_path(file) for key, file in cluster["tls"].items()}
    return Config.model_validate(fields)


def list_study_names(config: Config) -> list[str]:
    """Return the distinct file stems of the studies in `config`, in order."""
    return list(dict.fromkeys(Path(path).stem for path in config.studies or []))
