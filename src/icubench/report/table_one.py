"""Table 1 of a paper: a task's stays, by outcome and by split."""

from dataclasses import dataclass

import polars as pl

from icubench.report.disclosure import Disclosure
from icubench.report.inputs import Inputs
from icubench.specs.cohort import CohortSpec

SPLITS = {"train": "Training", "val": "Validation", "test": "Test"}
QUARTILES = {"age": "Age", "los_hours": "Hours in the ICU"}
CATEGORIES = {"race": "Race", "admission_type": "Admission", "unit": "Unit"}
MOST_VALUES = 5
MOST_FOLDS = 5
WITH = "With the outcome"
WITHOUT = "Without"
DIED = "Died in the ICU"
COARSE_SHARES_FROM = 1000  # stays, of which a whole percent tells no more than a rounded count does


@dataclass(frozen=True)
class _Count:
    stays: int
    patients: int

    @classmethod
    def of(cls, stays: pl.DataFrame) -> "_Count":
        return cls(len(stays), stays["patient_id"].n_unique())


def _groups(inputs: Inputs, cell: CohortSpec) -> dict[str, pl.DataFrame]:
    folder = inputs.data_folder(cell.dataset)
    stays = pl.read_parquet(folder / "stays.parquet", glob=False)
    samples = pl.scan_parquet(folder / cell.task / "samples.parquet", glob=False)

    def of(rows: pl.LazyFrame) -> pl.DataFrame:
        summed = rows.group_by("stay_id").agg(outcome=pl.col("label").max() == 1, samples=pl.len())
        return summed.collect().join(stays, on="stay_id")

    every = of(samples)
    groups = {"All": every, WITH: every.filter("outcome"), WITHOUT: every.filter(~pl.col("outcome"))}
    if cell.type == "number":  # which has no classes
        groups = {"All": every.drop("outcome")}
    if "fold" in samples.collect_schema():
        folds = samples.select(pl.col("fold").unique().sort()).collect()["fold"]
        if len(folds) > MOST_FOLDS:
            return groups
        return groups | {f"Fold {fold}": of(samples.filter(fold=fold)) for fold in folds}
    return groups | {title: of(samples.filter(split=name)) for name, title in SPLITS.items()}


def _characteristics(stays: pl.DataFrame, min_group: int) -> list[dict[str, pl.Expr]]:
    """Each with its rows. Of a category only the commonest values are named, as a rare one may identify."""
    known = [name for name in stays.columns if stays[name].count()]
    found = [{WITH: pl.col("outcome")}] if "outcome" in stays.columns else []
    if "sex" in known:
        found.append({"Female": pl.col("sex") == "Female"})
    if "died_icu" in known:
        found.append({DIED: pl.col("died_icu")})
    for name in (name for name in CATEGORIES if name in known):
        sizes = stays.drop_nulls(name).group_by(name).agg(size=pl.col("patient_id").n_unique())
        common = sizes.filter(pl.col("size") >= min_group).sort("size", name, descending=[True, False])
        if len(common):
            found.append({f"{CATEGORIES[name]}: {each}": pl.col(name) == each for each in common[name][:MOST_VALUES]})
    return found


def _parts(rows: dict[str, pl.Expr], groups: dict[str, pl.DataFrame]) -> list[_Count]:
    """Those into which a characteristic divides the columns, with the rest that its rows leave."""
    rules = [*rows.values(), ~pl.any_horizontal(rows.values()).fill_null(False)]
    divided = [group for name, group in groups.items() if not (WITH in rows and name in (WITH, WITHOUT))]
    return [_Count.of(group.filter(rule)) for group in divided for rule in rules]


def _cell(
    title: str, rule: pl.Expr, column: str, groups: dict[str, pl.DataFrame], rules: Disclosure, dataset: str
) -> str:
    own = _Count.of(groups[column].filter(rule))
    among = [_Count.of(groups[column])] if title in (WITH, DIED) else []
    if column in (WITH, WITHOUT):
        among.append(_Count.of(groups["All"].filter(rule)))
    if any(rules.tells_outcomes(own.patients, each.patients, dataset) for each in among):
        return "withheld"
    return rules.count(own.stays, dataset, own.patients)


def table_one(inputs: Inputs, cell: CohortSpec) -> list[dict[str, str]]:
    groups = _groups(inputs, cell)
    dataset = cell.dataset
    characteristics = _characteristics(groups["All"], inputs.min_group)
    parts = [_parts(rows, groups) for rows in characteristics]
    sizes = [_Count.of(group) for group in groups.values()]
    counts = [count for each in (sizes, *parts) for part in each for count in (part.stays, part.patients)]
    rules = inputs.disclosure.beside(counts, dataset)

    def is_any_small(counted: list[_Count]) -> bool:
        return any(0 < each.patients < inputs.min_group for each in counted)

    def is_any_empty(counted: list[_Count]) -> bool:
        return dataset in rules.restricted and any(not each.patients for each in counted)

    columns = {}
    for (name, group), size in zip(groups.items(), sizes, strict=True):
        column = {"Stays": _cell("Stays", pl.lit(True), name, groups, rules, dataset)}
        is_shown = size.patients >= inputs.min_group and column["Stays"] != "withheld"
        column["Patients"] = "withheld" if column["Stays"] == "withheld" else rules.count(size.patients, dataset)
        column["Samples"] = rules.count(int(group["samples"].sum()), dataset, size.patients if is_shown else 0)
        if "hospital" in group.columns and groups["All"]["hospital"].count():
            column["Hospitals"] = str(group["hospital"].drop_nulls().n_unique())
        for source, title in QUARTILES.items():
            column[f"{title}, median [IQR]"] = quartiles(group[source], inputs.min_group)
        for rows, own_parts in zip(characteristics, parts, strict=True):
            # True shares tell the exact counts of a column, from which a hidden one could be worked out.
            has_shares = size.stays >= COARSE_SHARES_FROM or not is_any_small([*sizes, *own_parts])
            for title, rule in rows.items():
                column[title] = _cell(title, rule, name, groups, rules, dataset)
                sides = [_Count.of(group.filter(each)) for each in (rule, ~rule.fill_null(False))]
                if (
                    is_shown
                    and has_shares
                    and column[title] != "withheld"
                    and not (is_any_small(sides) or is_any_empty(sides))
                ):
                    column[title] += f" ({sides[0].stays / size.stays:.0%})"
        counted = ("Stays", "Patients", "Samples")
        columns[name] = {title: text if is_shown or title in counted else "" for title, text in column.items()}
    if WITH in columns:
        columns[WITH][WITH] = columns[WITHOUT][WITH] = ""
    return [{"Characteristic": title} | {name: own[title] for name, own in columns.items()} for title in columns["All"]]


def quartiles(values: pl.Series, min_group: int) -> str:
    if values.count() < min_group:
        return ""
    return "{:.0f} [{:.0f}, {:.0f}]".format(*(values.quantile(at, "linear") for at in (0.5, 0.25, 0.75)))
