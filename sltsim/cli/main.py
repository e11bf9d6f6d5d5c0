"""Parse the command line, and import only the module of the requested command."""

import argparse
from pathlib import Path

from sltsim.cli.process import exit_on_error, reduce_garbage_collection
from sltsim.cli.select_parser import add_select_arguments
from sltsim.version import __version__
lazy from sltsim.cli.clean import clean_cache
lazy from sltsim.cli.dry_run import format_cost_table
lazy from sltsim.cli.init import copy_examples
lazy from sltsim.cli.rlct import report_rlct
lazy from sltsim.cli.run import run_studies
lazy from sltsim.cli.select import select_from_file
lazy from sltsim.cli.study_selection import select_studies


def _parse_core_count(text: str) -> int | None:
    if text == "all":
        return None
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a positive integer or 'all', got {text!r}")
    return int(text)


def build_parser() -> argparse.ArgumentParser:
    """Return the parser of the ``sltsim`` command and its subcommands."""
    parser = argparse.ArgumentParser(
        prog="sltsim", description="Measure λ, ν and m by simulation, and test claims about them."
    )
    parser.add_argument("--version", action="version", version=f"sltsim {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    run = commands.add_parser("run", help="run studies: cubes, verdicts, figures and a report")
    clean = commands.add_parser("clean", help="delete the cached tasks that no study uses")
    for command, default in ((run, "the default studies"), (clean, "every study run in DIR")):
        command.add_argument(
            "studies", nargs="*", type=Path, metavar="STUDY.yaml", help=f"default: {default}"
        )
        command.add_argument(
            "--out",
            type=Path,
            default=Path("results"),
            metavar="DIR",
            help="the output directory; default: results",
        )
        command.add_argument(
            "--config", type=Path, metavar="FILE", help="a config that lists studies and a cluster"
        )
    run.add_argument(
        "--dry-run", action="store_true", help="print task counts and core-hours; write nothing"
    )

    init = commands.add_parser("init", help="write example studies to edit")
    init.add_argument("directory", type=Path, metavar="DIR")

    rlct = commands.add_parser("rlct", help="print λ and m of a polynomial")
    rlct.add_argument(
        "expressions",
        nargs="+",
        metavar="EXPRESSION",
        help="K itself, as in '(x^2-y^3)^2'; or several generators, whose squares sum to K",
    )
    rlct.add_argument("--at", metavar="x=1,y=1", help="a local minimum of K, for the local λ and m")
    rlct.add_argument("--generators", action="store_true", help="square a single EXPRESSION too")
    rlct.add_argument("--seed", type=int, default=0, metavar="N", help="default: 0")
    rlct.add_argument("--json", action="store_true", help="print one JSON object")
    for command in (run, rlct):
        command.add_argument(
            "--cores", type=_parse_core_count, metavar="N", help="local cores to use; default: all"
        )

    add_select_arguments(commands.add_parser("select", help="compare models on a CSV file"))
    return parser


def main() -> None:
    """Run the command in ``sys.argv``."""
    arguments = build_parser().parse_args()
    reduce_garbage_collection()
    with exit_on_error():
        if arguments.command == "init":
            print(copy_examples(arguments.directory))
            return
        if arguments.command == "rlct":
            print(report_rlct(arguments))
            return
        if arguments.command == "select":
            select_from_file(arguments)
            return
        config = select_studies(arguments.studies, arguments.config)
        if arguments.command == "clean":
            has_selection = arguments.studies or arguments.config
            print(clean_cache(config if has_selection else None, arguments.out))
        elif arguments.dry_run:
            print(format_cost_table(config, arguments.out))
        else:
            run_studies(config, arguments.out, arguments.cores)
