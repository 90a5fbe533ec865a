"""`icubench pack`, `combine` and `score`: the arguments of the commands by which a model travels."""

import argparse
import sys
from pathlib import Path

from icubench.commands.printed import Snakemake
from icubench.config.sources import MAPPED
from icubench.plan.plan import Plan


def add_pack_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", help="the name of its file in config/models/")
    parser.add_argument("--task", required=True)
    parser.add_argument("--dataset", required=True, help="that it was trained on, or a pool such as a+b")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE")
    parser.add_argument("--method", choices=["recalibrated", "adapted"], help="of a model from elsewhere")
    parser.add_argument("--allow-restricted", action="store_true", help="pack it though its data are restricted")


def add_combine_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("summaries", type=Path, nargs="+", metavar="SUMMARY", help="each site's summary.json")
    parser.add_argument("--out", type=Path, default="combined", metavar="FOLDER")


def add_score_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("pack", type=Path)
    parser.add_argument("export", type=Path, help="a folder with a mapping.yaml, or in one of the standards")
    parser.add_argument("--at", required=True, metavar="TIME", help="such as '2026-12-01 08:00', on the export's clock")
    parser.add_argument("--out", type=Path, default="risks.csv", metavar="FILE")
    parser.add_argument("--source", choices=MAPPED, default="table")
    parser.add_argument("--mapping", help="a file, or a name in config/mappings/")


def pack(plan: Plan, arguments: argparse.Namespace, snakemake: Snakemake) -> None:
    from icubench.external import packing

    choice = packing.Choice(arguments.model, arguments.task, arguments.dataset, arguments.method)
    print(packing.pack(plan, choice, arguments.out, arguments.allow_restricted, snakemake.building))


def combine(arguments: argparse.Namespace) -> None:
    from icubench.external import combining

    print(combining.combine(arguments.summaries, arguments.out))


def score(arguments: argparse.Namespace) -> None:
    from icubench.config.packs import NOTICE
    from icubench.core.tables import write_csv
    from icubench.external.scoring import load_model

    rows = load_model(arguments.pack).score(arguments.export, arguments.at, arguments.source, arguments.mapping)
    write_csv(arguments.out, rows)
    stays = rows["stay_id"].n_unique()
    usual = rows.filter(status="ok")["stay_id"].n_unique()
    print(f"{stays:,} stays are open at {arguments.at}, and {usual:,} have the status ok. See {arguments.out}.")
    print(NOTICE, file=sys.stderr)
