"""A source that is the user's function."""

import sys
from pathlib import Path

import pytest
from polars.testing import assert_frame_equal

from icubench.core.errors import InputError
from icubench.core.variables import BUNDLED
from icubench.plan.data import DataPlan
from icubench.run import fingerprint
from icubench.synthetic import layouts
from icubench.synthetic.patients import population
from tests.data.pipeline import run, run_tables
from tests.data.test_variables import write_files_of


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    Path("ward").mkdir()
    yield
    sys.modules.pop("my_source", None)
    fingerprint.forget()


def built_by(body, **settings):
    Path("my_source.py").write_text(f"import pandas as pd\nimport polars as pl\n\ndef read(path):\n    {body}\n")
    return run("my_source.read", "ward", Path("out"), **settings)


def test_the_manuals_source_gives_labels_and_an_edit_reruns_it():
    write_files_of("data.md")
    Path("config/sources/commas.yaml").write_text("extends: ward_files\nparams: {separator: ','}\n")
    for case in (1, 2):
        rows = [f"{case};{hour};70;0;80;{88.4 * (2 if (case, hour) >= (2, 20) else 1)}" for hour in range(30)]
        Path(f"ward/{case}.csv").write_text("\n".join(["Case;Hour;Age;Died;Pulse;Crea", *rows]))
    built = run("ward_files", "ward", Path("out"))
    assert built.onsets("aki") == {1: None, 2: 20}

    def key(source="ward_files"):
        fingerprint.forget()
        return DataPlan([built.dataset.model_copy(update={"source": source})]).extract("test").key

    assert key() != key("commas")
    before = DataPlan([built.dataset]).resample("test").key
    Path("my_source.py").write_text(Path("my_source.py").read_text().replace("88.4", "88.42"))
    fingerprint.forget()
    assert DataPlan([built.dataset]).resample("test").key != before


def test_a_datasets_own_stays_and_events_give_its_hourly_table_again():
    first = run_tables("mimic_iv", layouts.mimic_iv(population(12, 3)), Path("first"))
    first.stays.select("stay_id", "los_hours", "age", "sex", "died_icu").write_parquet("ward/stays.parquet")
    first.events().drop("hour", "replaced_minute").write_parquet("ward/events.parquet")
    pairs = (
        "[pl.read_parquet(path / f'{name}.parquet').filter(pl.col('stay_id') % 2 == n) for name in ('stays', 'events')]"
    )
    again = built_by(f"for n in (0, 1): stays, events = {pairs}; yield stays.to_pandas(), events", shards=3)
    charted = [name for name in BUNDLED if first.hourly[name].max()]
    assert_frame_equal(again.hourly.select(charted), first.hourly.select(charted))
    assert again.onsets("aki") == first.onsets("aki")


def test_each_row_is_used_or_counted_and_an_own_variable_is_read():
    Path("config/variables").mkdir(parents=True)
    Path("config/variables/cvp.yaml").write_text("label: CVP")
    rows = [("a", 5, "hr", 80), ("a", 5, "cvp", 9), ("a", 6, "hr", 900), ("b", 5, "hr", 80), ("a", None, "hr", 80)]
    events = f"pd.DataFrame({[*rows, ('a', 5, 'pulse', 80)]}, columns=['stay_id', 'minute', 'variable', 'value'])"
    built = built_by(f"return dict(stay_id=['a'], los_hours=[2]), {events}")
    assert [built.dropped(why) for why in ("out of range", "unknown stay", "no usable time", "not mapped")] == [1] * 4
    assert (built.values("hr"), built.variable("cvp").to_list()) == ({0: 80}, [9, None, None])


@pytest.mark.parametrize(
    ("stays", "events", "message"),
    [
        ("stay_id=[1]", "", "the stays lack these columns: los_hours"),
        ("stay_id=[1], los_hour=[1]", "", "Did you mean 'los_hours'"),
        ("stay_id=[1, 1], los_hours=[1, 2]", "", "there twice"),
        ("stay_id=[1], los_hours=[1], died_icu=['no']", "", "Make it true or false"),
        ("stay_id=['1'], los_hours=[1]", "", "a number in one table and text in the other"),
        ("stay_id=[1], los_hours=[1]", "known_minute=['noon']", "the events: 'known_minute' is of type String"),
    ],
)
def test_a_fault_in_the_tables_names_the_function(stays, events, message):
    with pytest.raises(InputError, match=f"my_source.read.*{message}"):
        built_by(f"return dict({stays}), dict(stay_id=[1], minute=[0], variable=['hr'], value=[80], {events})")
