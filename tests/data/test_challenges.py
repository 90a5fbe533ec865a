"""The two challenges' sources: their forms and traps, faulty files, and downloads from a mirror on this machine."""

import hashlib
import tarfile
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest

from icubench.config.reading import load_named
from icubench.config.sources import load_source
from icubench.config.tasks import TaskSpec
from icubench.core.errors import InputError
from icubench.sources.challenges import challenge_2012, challenge_2019
from icubench.sources.download import download
from tests.data.challenge_records import write_2012, write_2019, write_psv, write_set
from tests.data.pipeline import run
from tests.data.test_inputs import mirror  # noqa: F401


def samples_of(built, task):
    settings = load_named(TaskSpec, "tasks", task, "").model_dump(exclude_unset=True, exclude={"published"})
    return built.samples(**settings | {"split": {"kind": "folds", "k": 2}})


@pytest.fixture
def raw(tmp_path):
    (tmp_path / "raw").mkdir()
    return tmp_path / "raw"


def test_every_row_of_every_record_is_a_sample_with_its_own_label(raw, tmp_path):
    write_2019(raw, stays=6)
    write_psv(raw / "training_setB/p100007.psv", [{"ICULOS": hour, "SepsisLabel": 1, "Age": 15} for hour in (5, 6)])
    write_psv(raw / "training_setB/p100008.psv", [{"ICULOS": hour} for hour in range(1, 337)])
    given = pl.concat(
        pl.read_csv(path, separator="|").select(stay_id=int(path.stem[1:]), hour=pl.col("ICULOS") - 1, y="SepsisLabel")
        for path in raw.rglob("*.psv")
    )
    built = run("challenge_2019", raw, tmp_path / "out", max_hours=load_source("challenge_2019").max_hours)
    samples = samples_of(built, "sepsis_2019")
    assert sorted(samples.select("stay_id", "hour", "label").rows()) == sorted(given.rows())
    assert dict(built.stays.group_by("hospital").len().rows()) == {"A": 6, "B": 8}
    turns = given.filter(stay_id=1, y=1)["hour"].min()
    assert built.onsets("sepsis")[1] == turns + 6
    assert 100007 not in built.onsets("sepsis")


def test_the_hospitals_codes_and_units_become_ours(raw, tmp_path):
    rows = [{"FiO2": 0.4, "Calcium": 1.1}, {"FiO2": 4000, "Calcium": 8.4}, {"FiO2": -50, "EtCO2": 33}]
    write_psv(
        raw / "training/training_setB/p100001.psv", [row | {"ICULOS": at, "Age": 100} for at, row in enumerate(rows, 1)]
    )
    built = run("challenge_2019", raw, tmp_path / "out")
    found = [built.values(name) for name in ("fio2", "cai", "ca", "etco2")]
    assert found == [{0: 40}, {0: 1.1}, {1: 8.4}, {2: 33}]
    assert built.stays["age"].to_list() == [90] and built.dropped("out of range") == 2


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda text: text[:-30], "p000002.psv is cut off at line"),
        (lambda text: "", "p000002.psv is no file of this challenge"),
        (lambda text: "<html>Not found</html>\n", "p000002.psv is no file of this challenge"),
        (lambda text: text.replace("|NaN|", "|", 1), "p000002.psv, line 2 does not have the header's 41 fields"),
        (lambda text: text.replace("|NaN|", "|low|", 1), "p000002.psv, line 2: O2Sat is not a number"),
        (lambda text: text + text.splitlines(keepends=True)[-1], "ICULOS does not follow the line before"),
    ],
)
def test_a_cut_or_foreign_record_is_named(raw, damage, said):
    path = write_2019(raw, stays=3) / "training_setA/p000002.psv"
    path.write_text(damage(path.read_text()))
    with pytest.raises(InputError, match=said):
        list(challenge_2019.read(raw))


def test_missing_and_stray_files_are_named(raw, caplog):
    (write_2019(raw, stays=3) / "training_setA/p000002.psv").rename(raw / "training_setA/p000002 (1).psv")
    list(challenge_2019.read(raw, ["A"]))
    assert "lacks p000002.psv" in caplog.text and "are not read: p000002 (1).psv" in caplog.text
    with pytest.raises(InputError, match="no folder set-a"):
        list(challenge_2012.read(raw))


def test_records_saved_on_windows_read_the_same(raw):
    clean = list(challenge_2019.read(write_2019(raw, stays=2)))
    for path in raw.rglob("*.psv"):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    for ours, theirs in zip(challenge_2019.read(raw), clean, strict=True):
        assert ours[0].equals(theirs[0]) and ours[1].equals(theirs[1])


def test_2012_has_a_sample_for_every_record_and_sees_its_last_reading(raw, tmp_path):
    lines = ["00:07,NISysABP,101", "01:00,Temp,-1", "02:00,,3", "03:00,GCS,7", "04:00,FiO2,0.5", "48:00,HR,133"]
    built = run("challenge_2012", write_set(raw, "c", {1: (1, lines), 2: (0, [])}), tmp_path / "out")
    assert samples_of(built, "mortality_2012").select("stay_id", "hour", "label").sort("stay_id").rows() == [
        (1, 48, 1),
        (2, 48, 0),
    ]
    found = [built.values(name, 1) for name in ("hr", "sbp_cuff", "sbp", "temp", "gcs", "fio2")]
    assert found == [{48: 133}, {0: 101}, {0: 101}, {}, {3: 7}, {4: 50}]
    assert built.table("quality.csv").filter(~pl.col("reason").str.starts_with("kept"))["rows"].to_list() == [1]
    assert not {"Survival", "Length_of_stay"} & set(built.stays.columns)
    assert built.stays["los_hours"].to_list() == [48, 48]


def test_2012_names_a_record_without_an_outcome_and_an_outcome_without_a_record(raw):
    write_set(raw, "a", {1: (1, []), 2: (0, [])})
    (raw / "set-a/2.txt").rename(raw / "kept.txt")
    with pytest.raises(InputError, match=r"lacks 2\.txt"):
        list(challenge_2012.read(raw))
    write_set(raw, "a", {2: (0, [])})
    with pytest.raises(InputError, match=r"no line for 1\.txt"):
        list(challenge_2012.read(raw))


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def test_2019_downloads_only_what_is_missing_and_checks_the_whole(raw, mirror, tmp_path, monkeypatch):  # noqa: F811
    (url, asked), demo, target = mirror, load_source("challenge_2019").demo, tmp_path / "demo"
    paths = sorted(write_2019(raw / "training", stays=4).glob("training_setB/*"))
    listing = "".join(f"{sha256(path.read_bytes())}  {path.name}\n" for path in paths)
    few = replace(challenge_2019.HOSPITALS["B"], ids=range(100_001, 100_005), checksum=sha256(listing.encode()))
    monkeypatch.setitem(challenge_2019.HOSPITALS, "B", few)
    whole = paths[-1].read_bytes()
    paths[-1].write_bytes(whole[:-9])
    with pytest.raises(InputError, match=r"p100004\.psv could not be downloaded: it is cut off"):
        download("challenge_2019", url, target, demo, ["B"])
    assert not target.exists()
    paths[-1].write_bytes(whole)
    asked.clear()
    download("challenge_2019", url, target, demo, ["B"])
    assert [Path(each).name for each in asked] == ["p100004.psv"]
    assert [path.read_bytes() for path in sorted(target.glob("*/*"))] == [path.read_bytes() for path in paths]
    paths[0].write_bytes(paths[1].read_bytes())
    with pytest.raises(InputError, match="differ from the published ones"):
        download("challenge_2019", url, tmp_path / "again", demo, ["B"])


def test_2012_downloads_the_sets_asked_for_by_their_checksums(raw, mirror, tmp_path, monkeypatch):  # noqa: F811
    (url, asked), demo = mirror, load_source("challenge_2012").demo
    with tarfile.open(write_2012(raw, stays=3) / "set-a.tar.gz", "w:gz") as packed:
        packed.add(raw / "set-a", "set-a")
    monkeypatch.setitem(challenge_2012.CHECKSUMS, "Outcomes-a.txt", sha256((raw / "Outcomes-a.txt").read_bytes()))
    with pytest.raises(InputError, match=r"set-a\.tar\.gz could not be downloaded: its checksum differs"):
        download("challenge_2012", url, tmp_path / "demo", demo, ["a"])
    monkeypatch.setitem(challenge_2012.CHECKSUMS, "set-a.tar.gz", sha256((raw / "set-a.tar.gz").read_bytes()))
    download("challenge_2012", url, tmp_path / "demo", demo, ["a"])
    assert sum(len(stays) for stays, _ in challenge_2012.read(tmp_path / "demo")) == 3
    assert {Path(each).name for each in asked} == {"Outcomes-a.txt", "set-a.tar.gz"}
