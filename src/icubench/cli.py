"""The `icubench` command: what is not a build step."""

import argparse
import os
import sys
from dataclasses import replace
from importlib import metadata
from pathlib import Path

from icubench.commands import external, named, sql, study
from icubench.commands.init import init
from icubench.commands.printed import Snakemake
from icubench.config.config import read_assignments
from icubench.core import paths
from icubench.core.errors import InputError
from icubench.plan.plan import Plan, load_plan


def _print_plan(plan: Plan, snakemake: Snakemake) -> None:
    from icubench.commands.estimate import print_estimate

    for note in plan.notes:
        print(note)
    print(f"{len(plan.cells)} cohorts, {len(plan.fitted.fits)} fitted models, {len(plan.llm.entries)} LLM runs.")
    print_estimate(plan, snakemake)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("icubench", description="Build results with `snakemake`; these are its helpers.")
    parser.add_argument("--version", action="version", version=f"icubench {metadata.version('icubench')}")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("init", help="start a working directory").add_argument(
        "folder", type=Path, nargs="?", default="."
    )
    commands.add_parser("list", help="name the bundled files and yours").add_argument(
        "folder", choices=named.FOLDERS, nargs="?"
    )
    copy = commands.add_parser("copy", help="copy a bundled file into config/, to start from it")
    copy.add_argument("name", help="such as aki, or tasks/aki")
    copy.add_argument("new_name", nargs="?", help="without it, the copy takes the bundled file's place")
    draft = commands.add_parser("map", help="read a hospital's export and draft its mapping.yaml")
    draft.add_argument("folder", type=Path)
    draft.add_argument("--out", type=Path, metavar="FILE", help="in place of mapping.yaml in the folder")
    draft.add_argument("--rest", action="store_true", help="make each numeric name that it leaves unmapped a variable")
    sql.add_arguments(commands.add_parser("sql", help="query the data and the results with DuckDB's SQL"))
    external.add_combine_arguments(commands.add_parser("combine", help="pool several sites' summaries of one pack"))
    external.add_score_arguments(commands.add_parser("score", help="give each open stay of an export its risk"))
    for name, purpose in {
        "check": "report each dataset's version and what it lacks, before any long job",
        "plan": "count the LLM calls, tokens and cost that are not cached, without calling a model",
        "study": "serve the blinded clinician study",
        "pack": "write a fitted model as one file that another hospital can run",
    }.items():
        command = commands.add_parser(name, help=purpose)
        command.add_argument("--configfile", "--configfiles", type=Path, nargs="+", default=[], metavar="FILE")
        command.add_argument("--config", "-C", nargs="+", default=[], metavar="KEY=VALUE", help="as for snakemake")
        command.add_argument(
            "--directory", "-d", type=Path, default=".", help="the working directory, as for snakemake"
        )
        if name == "study":
            study.add_arguments(command)
        if name == "pack":
            external.add_pack_arguments(command)
    return parser


def _run(arguments: argparse.Namespace) -> None:
    if arguments.command == "init":
        return init(arguments.folder)
    if arguments.command == "list":
        return print(named.listing(arguments.folder))
    if arguments.command == "copy":
        return print("\n".join(f"wrote {path}" for path in named.copy(arguments.name, arguments.new_name)))
    if arguments.command == "map" and arguments.rest:
        from icubench.commands.rest import map_the_rest

        return print(map_the_rest(arguments.folder, arguments.out))
    if arguments.command == "map":
        from icubench.commands.draft import write_draft

        return print(write_draft(arguments.folder, arguments.out))
    if arguments.command == "sql":
        return sql.main(arguments)
    if arguments.command == "combine":
        return external.combine(arguments)
    if arguments.command == "score":
        return external.score(arguments)
    configfiles = [path.absolute() for path in arguments.configfile]
    options = ("--configfile", *map(str, configfiles)) if configfiles else ()
    options += ("--config", *arguments.config) if arguments.config else ()
    snakemake = Snakemake(None if arguments.directory == Path() else arguments.directory.absolute(), options)
    if arguments.command == "pack":
        arguments.out = arguments.out.absolute()
        last_run = (arguments.directory / paths.LAST_CONFIG).absolute()
        if not options and last_run.exists():
            configfiles = [last_run]
            snakemake = replace(snakemake, options=("--configfile", paths.LAST_CONFIG))
    os.chdir(arguments.directory)
    overrides = read_assignments(arguments.config)
    if arguments.command == "check":
        from icubench.commands.check import check_all

        return check_all(configfiles, overrides)
    plan = load_plan(configfiles, overrides)
    if arguments.command == "pack":
        return external.pack(plan, arguments, snakemake)
    return _print_plan(plan, snakemake) if arguments.command == "plan" else study.main(plan, arguments, snakemake)


def main() -> None:
    try:
        _run(_parser().parse_args())
    except InputError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(f"error: {error.filename or 'icubench'}: {error.strerror}. Check the path and its permissions.")
