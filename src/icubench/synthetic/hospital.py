"""Invented stays as a hospital's export. `python -m icubench.synthetic.hospital FOLDER` remakes the shipped example."""

import gzip
import sys
from datetime import datetime
from pathlib import Path

import polars as pl

from icubench.synthetic.patients import Population, population

EXAMPLE = {"stays": 150, "seed": 1000}
# variable: the hospital's name, its unit, and our unit's worth in it
PARAMETERS = {
    "hr": ("Pulse", "/min", 1.0),
    "map": ("MAP", "mmHg", 1.0),
    "resp": ("Breaths", "/min", 1.0),
    "temp": ("Temp", "°C", 1.0),
    "crea": ("Creatinine", "µmol/L", 88.4),
    "bun": ("Urea", "mmol/L", 1 / 2.8),
    "lact": ("Lactate", "mmol/L", 1.0),
    "plt": ("Platelets", "10^9/L", 1.0),
    "wbc": ("Leukocytes", "10^9/L", 1.0),
    "urine": ("Urine", None, 1.0),
    "norepi": ("Noradrenaline", "µg/kg/min", 1.0),
    "abx": ("Ceftriaxone", "g", 2.0),
}


def export(people: Population) -> tuple[pl.DataFrame, pl.DataFrame]:
    admitted = pl.lit(datetime(2014, 1, 1)) + pl.duration(days="day", hours=pl.col("stay") % 24)
    stays = people.stays.with_columns(Case=pl.format("SYN{}", pl.col("stay") + 1000), Admitted=admitted)
    rows = [(name, *parameter) for name, parameter in PARAMETERS.items()]
    parameters = pl.DataFrame(rows, schema=["variable", "Parameter", "Unit", "factor"], orient="row")
    events = people.events.join(parameters, on="variable").join(stays, on="stay")
    events = events.sort("stay", "minute", "variable").select(
        "Case",
        (pl.col("Admitted") + pl.duration(minutes="minute")).alias("Time"),
        "Parameter",
        (pl.col("value") * pl.col("factor")).round(2).alias("Value"),
        "Unit",
    )
    return stays.select(
        "Case",
        pl.format("P{}", "patient").alias("Patient"),
        "Admitted",
        (pl.col("Admitted") + pl.duration(minutes="minutes")).alias("Discharged"),
        *(pl.col(name).alias(name.title()) for name in ("age", "sex", "height", "weight")),
        pl.when("died").then(pl.lit("yes")).otherwise(pl.lit("no")).alias("Died"),
    ), events


def write_example(folder: Path) -> None:
    stays, events = (
        table.write_csv(separator=";", decimal_comma=True, datetime_format="%d.%m.%Y %H:%M").encode()
        for table in export(population(**EXAMPLE))
    )
    (folder / "stays.csv").write_bytes(stays)
    (folder / "events.csv.gz").write_bytes(gzip.compress(events, mtime=0))


if __name__ == "__main__":
    write_example(Path(sys.argv[1]))
