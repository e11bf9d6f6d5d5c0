"""``sltsim clean``: delete the cached tasks that no study uses."""

from pathlib import Path

from sltsim.cli.study_selection import build_plans
from sltsim.errors import InputError
from sltsim.results import store
from sltsim.results.files import read_json
from sltsim.results.output_directory import OutputDirectory, convert_write_errors
from sltsim.studies.cache.task_cache import FileTaskCache
from sltsim.studies.config.schema import Config


def clean_cache(config: Config | None, root: Path) -> str:
    """Delete the unused cache files of the output directory `root`, and return a message to print.

    The studies in `config` keep their files; if it is None, every study run in `root` does.
    """
    output_directory = OutputDirectory(root)
    if not output_directory.has_run():
        raise InputError(f"{root} contains no results; pass the output directory of a run as --out")
    with convert_write_errors(output_directory.root), output_directory.acquire_run_lock():
        if config:
            # Under `device: auto`, the run may have had a GPU although this machine has none.
            plans = build_plans(config, has_gpu=False) + build_plans(config, has_gpu=True)
            used_keys = {group.key for plan in plans for group in plan.task_groups}
        else:
            used_keys = _read_used_keys(output_directory)
        paths = FileTaskCache(output_directory.cache_directory).find_unused_files(used_keys)
        byte_count = sum(path.stat().st_size for path in paths)
        for path in paths:
            path.unlink()
    return f"Deleted the cached tasks of {len(paths)} models ({byte_count / 1e6:.1f} MB)."


def _read_used_keys(output_directory: OutputDirectory) -> set[str]:
    used_keys: set[str] = set()
    for path in output_directory.status_directory.glob("*.keys"):
        if not isinstance(keys := read_json(path), list):
            raise InputError(
                f"{path} is damaged, so the cache keys of its study are unknown; "
                "run that study again, or pass the studies to keep"
            )
        used_keys.update(keys)
    for path in output_directory.root.glob("cubes/*.zarr"):
        used_keys.update(store.read_attributes(path).get("blocks", []))
    return used_keys
