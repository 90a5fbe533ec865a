"""Seeded properties of the reader of hospital exports."""

import csv
import random
from contextlib import suppress
from datetime import datetime, timedelta

import pytest
import yaml

from icubench.config.datasets import DatasetSpec
from icubench.core.errors import InputError
from icubench.sources.shards import Budget, shards_of
from icubench.sources.staging import extract

START = datetime(2024, 3, 10)
STAYS = b"id,in,out,age\n7,2024-03-10 00:00,2024-03-20 10:00,61\n"
EVENTS = b"id,time,what,value,unit\n7,2024-03-10 08:30,BE,-1.5,mmol/L\n7,13.3.24 9:00 pm,BE,<2,mEq/L\n"
MAPPING = {
    "stays": {"file": "stays.csv", "stay_id": "id", "admission": "in", "discharge": "out", "age": "age"},
    "events": {"file": "events.csv", "stay_id": "id", "time": "time", "variable": "what", "value": "value"},
    "variables": {"be": {"name": "BE", "unit": "mmol/L"}},
}
DATES = ["%Y-%m-%d %H:%M", "%d.%m.%Y %H:%M:%S", "%m/%d/%y %I:%M %p", "%d-%b-%Y %H.%M", "%A, %B %d, %Y %I:%M%p"]
DAMAGE = [*(text.encode() for text in ',;"\n\r\0:.-+T٣é'), b"\xff", b"\xff\xfe", b"9" * 30, b"1e999", b"+99:99", b""]


def staged(folder):
    (folder / "mapping.yaml").write_text(yaml.safe_dump(MAPPING))
    extract(DatasetSpec(name="d", source="table", path=str(folder)), folder / "out", Budget(1))
    return shards_of(folder / "out")[0].read("events")


@pytest.mark.parametrize("seed", range(10))
def test_any_dialect_gives_back_the_times_and_values_that_were_written(tmp_path, seed, monkeypatch):
    monkeypatch.setattr("icubench.sources.readers.delimited._BLOCK", 700)  # so that blocks end inside quoted cells
    chance = random.Random(seed)
    form, decimal = DATES[seed % len(DATES)], chance.choice(".,")
    truth = [(START + timedelta(minutes=chance.randrange(14_400)), chance.randint(-900, 900) / 4) for _ in range(60)]
    (tmp_path / "stays.csv").write_bytes(STAYS)
    with (tmp_path / "events.csv").open("w", newline="", encoding=chance.choice(["utf-8", "utf-16", "cp1252"])) as out:
        columns = chance.sample(["id", "time", "what", "value", "note"], 5)
        quoting = chance.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
        writer = csv.DictWriter(out, columns, delimiter=chance.choice(",;\t|"), quoting=quoting)
        writer.writeheader()
        for time, value in truth:
            cells = {"time": time.strftime(form), "value": str(value).replace(".", decimal)}
            writer.writerow(cells | {"id": 7, "what": "BE", "note": "".join(chance.choices('aü ,;"\n', k=5))})
    read = [(START + timedelta(minutes=at), value) for at, value in staged(tmp_path).select("minute", "value").rows()]
    assert sorted(read) == sorted(truth)


@pytest.mark.parametrize("seed", range(4))
def test_a_damaged_file_is_read_or_refused_but_never_crashes(tmp_path, seed):
    chance = random.Random(seed)
    for _ in range(10):
        files = {"stays.csv": STAYS, "events.csv": EVENTS}
        name = chance.choice(list(files))
        at = chance.randrange(files[name].index(b"\n"), len(files[name]))
        files[name] = files[name][:at] + chance.choice(DAMAGE) + files[name][at + chance.randrange(4) :]
        for name, content in files.items():
            (tmp_path / name).write_bytes(content)
        with suppress(InputError):
            staged(tmp_path)
