"""The arguments of each subcommand. Each imports its own work, so that none pays for another's."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from panelsmith import __version__
from panelsmith.memory import spare_the_allocator
from panelsmith.messages import InputError, failure

READING_OPTIONS = {
    "format": "the layout of DATA, if not that of the training data",
    "id": "the column of ids, if not the training data's",
    "id_pattern": "a regular expression whose group takes the id out of a longer name",
    "sheet": "the worksheet of DATA",
    "encoding": "the encoding of DATA",
    "delimiter": "what separates the columns of DATA, such as ';' or tab",
    "decimal": "the decimal mark of DATA",
    "samples": "a table of covariates, joined on id; may be given more than once",
}
INIT_OPTIONS = ("format", "sheet", "encoding", "delimiter")


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else list(arguments)
    # All that follows `run` is for Snakemake, even --help.
    own = arguments[:1] if arguments[:1] == ["run"] else arguments
    options = _parser().parse_args(own, argparse.Namespace(for_snakemake=arguments[len(own) :]))
    spare_the_allocator()
    try:
        _dispatch(options)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has all that it wants.
        _close_output()
    except (InputError, OSError) as error:
        _close_output()
        sys.exit(failure(error))


def _close_output() -> None:
    """What cannot be written is dropped. Python would try it again at exit, and show its own error."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="panelsmith", description="Find and validate small biomarker panels.")
    parser.add_argument("--version", action="version", version=f"panelsmith {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)

    init = commands.add_parser("init", help="write a commented config.yaml, for your table or for the examples")
    init.add_argument("data", nargs="?", type=Path, metavar="DATA", help="the measurements, or a folder of spectra")
    init.add_argument("clinical", nargs="*", type=Path, metavar="CLINICAL", help="tables of clinical columns")
    for name in INIT_OPTIONS:
        init.add_argument(f"--{name}", help=f"{READING_OPTIONS[name].partition(', if')[0]}, where it is not recognised")
    check = commands.add_parser("check", help="check the config and data, and say what would be analysed")
    for command in (init, check):
        command.add_argument("--configfile", type=Path, default=Path("config.yaml"), help="default: config.yaml")

    commands.add_parser("run", help="run the workflow; further arguments go to Snakemake")

    predict = commands.add_parser("predict", help="score a file with frozen models")
    predict.add_argument("model", type=Path, metavar="MODEL", help="a model.json, or one of models/*.json")
    predict.add_argument("data", type=Path, metavar="DATA", help="the patients to score")
    predict.add_argument("-o", "--output", type=Path, help="a new TSV file, or earlier scores to replace")
    predict.add_argument("--same-units", action="store_true", help="score DATA even though its units are doubted")
    for name, meaning in READING_OPTIONS.items():
        predict.add_argument(
            f"--{name.replace('_', '-')}", help=meaning, action="append" if name == "samples" else "store"
        )

    commands.add_parser("schema", help="print the JSON schema of the config, for editors")
    return parser


def _dispatch(options: argparse.Namespace) -> None:
    match options.command:
        case "init":
            from panelsmith.cli.init import init

            given = {name: value for name in INIT_OPTIONS if (value := getattr(options, name)) is not None}
            init(options.configfile, options.data, options.clinical, given)
        case "check":
            from panelsmith.cli.check import check

            check(options.configfile)
        case "run":
            from panelsmith.cli.run import run

            run(options.for_snakemake)
        case "predict":
            from panelsmith.cli.predict import predict

            reading = {name: value for name in READING_OPTIONS if (value := getattr(options, name)) is not None}
            predict(options.model, options.data, reading | {"same_units": options.same_units}, options.output)
        case "schema":
            from panelsmith.cli.reference import json_schema

            print(json_schema(), end="")
