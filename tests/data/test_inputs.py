"""Raw files in every accepted form, faulty ones, the planner's verdicts and the demo download."""

import gzip
import hashlib
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from icubench.config.datasets import DatasetSpec
from icubench.config.reading import validate
from icubench.config.tasks import TaskSpec
from icubench.core.errors import InputError
from icubench.plan.tasks import TaskPlan
from icubench.sources.check import check
from icubench.sources.download import download
from icubench.synthetic.layouts import generate
from tests.data.pipeline import run

TASKS = {kind: TaskSpec(kind=kind) for kind in ("mortality", "aki", "sepsis", "dos")}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("original") / "raw"
    generate("mimic_iv", 12, 0, folder)
    return folder


@pytest.fixture
def raw(original, tmp_path):
    return shutil.copytree(original, tmp_path / "raw")


def spec(folder, source="mimic_iv", **settings):
    return DatasetSpec(name="d", source=source, path=str(folder), **settings)


def edit(path, change):
    path.write_bytes(gzip.compress(change(gzip.decompress(path.read_bytes()))))


def test_formats_case_and_column_order_do_not_matter(original, raw, tmp_path):
    for number, path in enumerate(sorted(raw.rglob("*.csv.gz"))):
        table = pl.read_csv(path, try_parse_dates=True, infer_schema_length=None).with_columns(note=pl.lit('a "b",\nc'))
        table = table.select(reversed(table.columns)).rename(str.upper)
        path.unlink()
        stem = path.with_name(path.name.removesuffix(".csv.gz").upper())
        if number % 2:
            table.write_parquet(f"{stem}.parquet")
        else:
            table.write_csv(f"{stem}.CSV", include_bom=True, line_terminator="\r\n", quote_style="non_numeric")
    assert_frame_equal(run("mimic_iv", raw, tmp_path / "a").hourly, run("mimic_iv", original, tmp_path / "b").hourly)


def test_hirid_reads_parquet_parts(tmp_path):
    generate("hirid", 10, 0, tmp_path / "raw")
    from_csv = run("hirid", tmp_path / "raw", tmp_path / "a").hourly
    for path in list((tmp_path / "raw").glob("*/csv/*.csv")):
        target = path.parents[1] / "parquet" / f"{path.stem}.parquet"
        pl.read_csv(path, try_parse_dates=True).write_parquet(target, mkdir=True)
        path.unlink()
    pl.DataFrame({"patientid": [1], "part": [0]}).write_parquet(tmp_path / "raw/pharma_records/pharma_index.parquet")
    assert_frame_equal(run("hirid", tmp_path / "raw", tmp_path / "b").hourly, from_csv)


def test_the_planner_names_a_wrong_folder_or_missing_table(raw):
    with pytest.raises(InputError, match="nowhere does not exist"):
        TaskPlan([spec(raw / "nowhere")], TASKS, 0)
    with pytest.raises(InputError, match="does not hold eICU"):
        TaskPlan([spec(raw, "eicu")], TASKS, 0)
    with pytest.raises(InputError, match="no cohort mine"):
        TaskPlan([spec(raw, "yaib", cohort="mine")], TASKS, 0)
    (raw / "hosp/labevents.csv.gz").unlink()
    with pytest.raises(InputError, match="lacks these MIMIC-IV tables: labevents"):
        TaskPlan([spec(raw)], TASKS, 0)


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("hosp/labevents", lambda text: text.replace(b"valuenum", b"other", 1), "lacks these columns: valuenum"),
        (
            "icu/outputevents",
            lambda text: text + b"1,2,yesterday,3,4\n",
            r"events.csv.gz, row \d+ .* charttime",
        ),
        ("icu/icustays", lambda text: text + text.splitlines(True)[1], "stay_id 90000000 has several rows"),
        ("icu/icustays", lambda text: text.splitlines(True)[0], "holds no stays"),
        ("icu/chartevents", lambda text: b"", "chartevents.csv.gz lacks these columns"),
    ],
)
def test_a_faulty_table_is_named_and_leaves_no_output(raw, tmp_path, file, change, message):
    edit(raw / f"{file}.csv.gz", change)
    with pytest.raises(InputError, match=message):
        run("mimic_iv", raw, tmp_path / "out")
    assert not list((tmp_path / "out").iterdir())


@pytest.mark.parametrize("kept", [20, 9000, -4])
def test_a_cut_off_gzip_file_is_named(raw, tmp_path, kept):
    path = raw / "icu/chartevents.csv.gz"
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(InputError, match=r"chartevents\.csv\.gz .* again"):
        run("mimic_iv", raw, tmp_path / "out")


def test_check_reports_version_absent_items_and_every_fault(raw, capsys):
    edit(raw / "icu/d_items.csv.gz", lambda text: text.replace(b"220045", b"1"))
    assert check([spec(raw), DatasetSpec(name="later", source="eicu", demo=True)])
    report = capsys.readouterr().out
    assert all(words in report for words in ("MIMIC-IV synthetic (12 stays)", "220045 (hr)", "will be downloaded"))
    (raw / "icu/inputevents.csv.gz").unlink()
    edit(raw / "hosp/patients.csv.gz", lambda text: text.replace(b"gender", b"sex", 1))
    assert not check([spec(raw)])
    report = capsys.readouterr().out
    assert "tables: inputevents" in report and "columns: gender" in report


def test_keys_follow_content_and_settings_but_not_file_times(raw):
    def keys(tasks=TASKS, **settings):
        plan = TaskPlan([spec(raw, **settings)], tasks, 0)
        return {"data": plan.resample("d").key} | {task: plan.cohort("d", task).key for task in tasks}

    def changed(other):
        return {name for name in before if before[name] != other[name]}

    before = keys()
    (raw / "icu/chartevents.csv.gz").touch()
    assert not changed(keys())
    assert changed(keys(TASKS | {"aki": TaskSpec(kind="aki", horizon_hours=12)})) == {"aki"}
    assert changed(keys(protocol="yaib")) == set(before)
    edit(raw / "icu/chartevents.csv.gz", lambda text: text + text.splitlines(True)[-1])
    assert changed(keys()) == set(before)


def test_settings_imply_access_and_protocol_and_refuse_contradictions():
    assert DatasetSpec(name="d", source="eicu", synthetic={}).access == "synthetic"
    assert DatasetSpec(name="d", source="eicu", demo=True).access == "open"
    assert (spec("x").access, spec("x", "yaib", cohort="c").protocol) == ("restricted", "yaib")
    for settings, message in (
        ({"source": "eicu"}, "exactly one of"),
        ({"source": "hirid", "demo": True}, "have a demo"),
        ({"source": "yaib", "path": "x", "cohort": "c", "protocol": "prospective"}, "always yaib"),
    ):
        with pytest.raises(InputError, match=message):
            validate(DatasetSpec, {"name": "d"} | settings, "config.yaml")
    plan = TaskPlan(
        [DatasetSpec(name="d", source="hirid", synthetic={})],
        TASKS | {"late": TaskSpec(kind="mortality", death="hospital")},
        0,
    )
    assert {task for task in plan.tasks if plan.why_not("d", task)} == {"dos", "late"}


@pytest.fixture
def mirror(raw):
    sums = [f"{hashlib.sha256(path.read_bytes()).hexdigest()} {path.relative_to(raw)}" for path in raw.rglob("*.gz")]
    (raw / "SHA256SUMS.txt").write_text("\n".join([*sorted(sums), f"{'0' * 64} ../icustays.csv.gz"]))
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=raw)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/", asked
        server.shutdown()


def test_a_download_checks_sums_and_carries_on_after_a_failure(raw, mirror, tmp_path):
    (url, asked), path, target = mirror, raw / "icu/outputevents.csv.gz", tmp_path / "demo"
    whole = path.read_bytes()
    path.write_bytes(whole[:-1])
    with pytest.raises(InputError, match=r"outputevents.csv.gz could not be downloaded: its checksum differs"):
        download("mimic_iv", url, target)
    assert not target.exists()
    path.write_bytes(whole)
    download("mimic_iv", url, target)
    assert (target / "icu/outputevents.csv.gz").read_bytes() == whole
    assert sorted(set(asked), key=asked.count)[-2:] == ["/SHA256SUMS.txt", "/icu/outputevents.csv.gz"]
    assert not any(".." in request for request in asked)
    assert run("mimic_iv", target, tmp_path / "out").stays.height == 12
