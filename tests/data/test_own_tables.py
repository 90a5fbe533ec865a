"""A user's `tables` are read as an export is, and their SQL has limits."""

from datetime import datetime
from pathlib import Path

import polars as pl
import pytest
import yaml

from icubench.config.tables import OwnTable
from icubench.core import sql
from icubench.core.errors import InputError
from icubench.plan.plan import load_plan
from icubench.sources.readers.user_tables import read_tables
from tests.data.pipeline import exported

LISTED = "stay_id in (select stay_id from consented)"


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def five(tmp_path_factory):
    return exported(tmp_path_factory.mktemp("five"), stays=[{"stay_id": 1000 + stay} for stay in range(5)])


def kept(built, text, where=LISTED, encoding="utf-8"):
    Path("ids.csv").write_text(text, encoding)
    return built.samples("mortality", where=where, tables={"consented": "ids.csv"})["stay_id"].to_list()


def column(text, encoding="utf-8", **keys):
    Path("t.csv").write_text(text, encoding)
    return read_tables({"t": OwnTable(file="t.csv", **keys)}, ["select x from t"])["t"]["x"].to_list()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "Consented\nstay_id\n1001\n1003\n",
        "Einverständnis, Stand März\n\nstay_id,signed\n1001,yes\n1003,yes\n",
        "sep=;\nstay_id;signed\n1001;yes\n1003;yes\n",
        "Stay ID\n1001.0\n\n1003.0\n",
    ],
)
def test_a_consent_list_keeps_its_stays_alone(five, text, encoding):
    assert kept(five, text, encoding=encoding) == [1001, 1003]


@pytest.mark.parametrize(
    ("text", "where", "message"),
    [
        ("1001\n1003\n", LISTED, "has no header"),
        ("patient_id\n1001\n", LISTED, "a subquery uses stay_id, which its own table lacks"),
        ("patient_id\n1001\n", "exists (from consented where stay_id = stays.stay_id)", "a subquery uses stay_id"),
        ("patient_id\n1001\n", "stay_id in (with c as (from consented) select stay_id from c)", "a subquery uses"),
        ('stay_id\n"1,001"\n', LISTED, "line 2.*spells that id another way"),
        ("stay_id\n1001\nTotal\n", f"not {LISTED}", "line 3: 'stay_id' holds 'Total'"),
    ],
)
def test_a_list_that_would_keep_the_wrong_stays_is_refused(five, text, where, message):
    with pytest.raises(InputError, match=message):
        kept(five, text, where)


def test_a_subquery_may_still_use_the_outer_table(five):
    where = "exists (select 1 from consented as c where c.stay_id = stays.stay_id and oldest > age)"
    assert kept(five, "stay_id,oldest\n1001,70\n1002,50\n", where) == [1001]
    assert kept(five, "Stay ID\n1002\n", 'stay_id in (select "Stay ID" from consented)') == [1002]


def test_a_function_reads_a_table_whose_columns_no_sql_names():
    Path("t.csv").write_text("Weights\ndrug;factor\ndopamine;0,01\n")
    assert read_tables({"t": OwnTable(file="t.csv")}, [])["t"].to_dicts() == [{"drug": "dopamine", "factor": 0.01}]


def test_pairing_all_rows_with_a_few_is_allowed():
    pl.DataFrame({"n": range(100_000)}).write_parquet("t.parquet")
    query = "select count(*) from (from t union all from t), (select avg(n) from t group by n % 2), range(3)"
    with sql.Session({"t": sql.of_files(Path("t.parquet"))}) as session:
        assert session.frame(query, "mine.yaml").item() == 200_000 * 2 * 3


def test_values_are_read_as_in_an_export():
    assert column("stay_id,x\n" + "1,4\n" * 30_000 + "1,4.4\n")[-2:] == [4, 4.4]
    assert column("stay_id;x;note\n1;4,5;Müller\n2;NA;é\n", "cp1252") == [4.5, None]
    assert column("stay_id,x\n1,4.5\n2,#DIV/0!\n") == [4.5, None]
    assert column("stay_id,x\n") == []
    assert column("stay_id,x\n1,45371.375\n", time_format="excel") == [datetime(2024, 3, 20, 9)]
    assert column("stay_id,x\n1,4.5\n", time_format="excel") == [4.5]
    assert column("stay_id,x\n1,0389\n2,4019\n") == ["0389", "4019"]
    assert column("stay_id,x\n1,03/04/2024 10:00\n2,03/13/2024 10:00\n")[0] == datetime(2024, 3, 4, 10)
    with pytest.raises(InputError, match=r"line 2.*is ambiguous.*beside 'file'"):
        column("stay_id,x\n1,03/04/2024\n2,03/12/2024\n")
    assert column("stay_id,x\n1,03/04/2024\n", dates="month_first") == [datetime(2024, 3, 4)]
    with pytest.raises(InputError, match="line 3 has more cells than the header"):
        column("stay_id,x\n1,4\n2,4,5\n")


@pytest.mark.parametrize("owner", ["task", "variable"])
def test_a_table_belongs_to_a_named_dataset(owner):
    def plan(path, **keys):
        task = {"extends": "aki", "where": LISTED, "tables": {"consented": path}}
        variable = {"label": "", "sql": "select stay_id, 0 as minute, 1 as value from t", "tables": {"t": path}}
        Path(f"config/{owner}s").mkdir(parents=True, exist_ok=True)
        Path(f"config/{owner}s/mine.yaml").write_text(yaml.safe_dump((task if owner == "task" else variable) | keys))
        datasets = [{"name": name, "source": "eicu", "synthetic": {"seed": seed}} for seed, name in enumerate("ab")]
        made = load_plan(
            overrides={"datasets": datasets, "tasks": ["mine" if owner == "task" else "aki"], "models": []}
        )
        if owner == "task":
            return {
                dataset: made.data.cohort(dataset, "mine").spec.task.tables["consented"].file
                for dataset, _ in made.cells
            }
        specs = {dataset: made.data.variable(dataset, "mine").spec for dataset in "ab"}
        return {dataset: spec.variable.tables["t"].file for dataset, spec in specs.items() if not spec.lacking}

    def elsewhere(name):
        Path(name).mkdir()
        for dataset in "ab":
            Path(name, f"{dataset}.csv").write_text("stay_id\n1001\n")
        return pytest.MonkeyPatch.context()

    for name, path, keys, expected in (
        ("shared", "a.csv", {}, None),
        ("named", "a.csv", {"datasets": ["a"]}, {"a": "a.csv"}),
        ("each", "{dataset}.csv", {}, {"a": "a.csv", "b": "b.csv"}),
    ):
        with elsewhere(name) as patch:
            patch.chdir(name)
            if expected:
                assert plan(path, **keys) == expected
            else:
                with pytest.raises(InputError, match=r"ids may collide.*datasets: \[a\]"):
                    plan(path, **keys)


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("select a.n from t as a join t as b on a.n % 2 = b.n % 2", "limit of 1,200,000 rows"),
        ("select count(distinct a.n * 100000 + b.n) from t as a join t as b on a.n % 2 = b.n % 2", "more memory than"),
        ("select a.n, min(b.n) from t as a, t as b group by all", "pairs every row"),
    ],
)
def test_a_join_without_its_condition_meets_a_limit(monkeypatch, query, message):
    monkeypatch.setattr(sql, "_LEAST_BYTES", 50 * 10**6)
    pl.DataFrame({"n": range(100_000)}).write_parquet("t.parquet")
    with sql.Session({"t": sql.of_files(Path("t.parquet"))}) as session, pytest.raises(InputError, match=message):
        session.frame(query, "mine.yaml")
