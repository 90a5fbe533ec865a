"""The reader of raw tables, with blocks so small that every kind of row meets a block's edge."""

import csv
import gzip
import random
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.parquet
import pytest

from icubench.core.errors import InputError
from icubench.sources.layout import RawTable
from icubench.sources.readers import blocks

TABLE = RawTable(columns={"id": "int", "at": "time", "value": "number", "text": "text"})
ROW = {"id": 12, "at": datetime(2150, 1, 31, 14, 5), "value": 1.5, "text": "a"}
HEADER, LINE = b"id,at,value,text\n", b"12,2150-01-31 14:05:00,1.5,a\n"


@pytest.fixture(autouse=True)
def tiny_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 100)


def read(path, threads=1):
    return [row for rows in blocks.each_block(pa.Table.to_pylist, [path], TABLE, threads, "") for row in rows]


def written(tmp_path, content, name="t.csv"):
    (tmp_path / name).write_bytes(content)
    return tmp_path / name


@pytest.mark.parametrize("seed", range(12))
def test_whatever_the_csv_module_writes_is_read_back(tmp_path, seed):
    rng = random.Random(seed)

    def text():
        return "".join(rng.choices(['"', ",", "\n", "\r\n", "é", " ", "a", "\\", "NA"], k=rng.randrange(60)))

    rows = [ROW | {"id": rng.randrange(2**62), "value": rng.random(), "text": text() or None} for _ in range(80)]
    with gzip.open(tmp_path / "t.csv.gz", "wt", encoding="utf-8", newline="") as stream:
        options = {"lineterminator": rng.choice(["\n", "\r\n"]), "quoting": rng.choice([0, csv.QUOTE_ALL])}
        writer = csv.DictWriter(stream, rng.sample([*ROW, "unused"], 5), delimiter=",;\t|"[seed % 4], **options)
        writer.writeheader()
        writer.writerows(row | {"unused": text()} for row in rows)
    assert read(tmp_path / "t.csv.gz", threads=1 + seed % 3) == rows


@pytest.mark.parametrize(
    "line",
    [
        b"12.0,2150-01-31 14:05:00,1.5,a\n",
        b" 12 , 2150-01-31 14:05:00 , 1.5 ,a\n",
        b"1.2e1,2150/01/31 14:05,15e-1,a\n",
        b"12,2150-01-31T14:05:00Z,+1.5,a\n",
        b"12,2150-01-31 14:05:00.000000000+00:00,1.5,a\n\n\n",
        b"12,2150-01-31 14:05:00,1.5,a",
    ],
)
def test_other_programs_spellings_read_the_same(tmp_path, line):
    assert read(written(tmp_path, HEADER + LINE * 9 + line)) == [ROW] * 10


@pytest.mark.parametrize("rows", range(6))
def test_empty_lines_are_no_rows_even_where_they_fill_a_block(tmp_path, rows):
    assert read(written(tmp_path, HEADER + LINE * rows + b"\r\n" * 200)) == [ROW] * rows


def test_a_quote_inside_a_bare_field_is_text(tmp_path):
    content = HEADER + LINE * 9 + LINE.replace(b",a", b',5" tall') + LINE * 9
    assert read(written(tmp_path, content)) == [ROW] * 9 + [ROW | {"text": '5" tall'}] + [ROW] * 9


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"12.5,2150-01-31 14:05:00,1.5,secret", "id is not a whole number"),
        (b"1.23457E+17,2150-01-31 14:05:00,1.5,secret", "id is not a whole number"),
        (b"12,01/02/50 14:05,1.5,secret", "at is not a time"),
        (b"12,01-02-03,1.5,secret", "at is not a time"),
        (b"12,2150-01-31 14:05:00+02:00,1.5,secret", "at is not a time"),
        (b'12,2150-01-31 14:05:00,"1,5",secret', "value is not a number"),
        (b"12,2150-01-31 14:05:00,1,5,secret", "it has 5 fields and the header 4"),
        (b"12,secret", "it has 2 fields"),
        (b"12,2150-01-31 14:05:00,1.5,secret \xb5g", "it is not UTF-8"),
        (b'12,2150-01-31 14:05:00,1.5,"secret', "a quote is not closed"),
    ],
)
def test_a_bad_row_is_named_by_its_number_and_never_quoted(tmp_path, line, cause, threads):
    with pytest.raises(InputError, match=rf"t\.csv, row 42 below the header: {cause}") as raised:
        read(written(tmp_path, HEADER + LINE * 41 + line + b"\n" + LINE * 20), threads)
    assert "secret" not in str(raised.value).replace(str(tmp_path), "")


@pytest.mark.parametrize("block", [100, 1 << 20])
@pytest.mark.parametrize("second", [11, 900])
@pytest.mark.parametrize(
    "faults", [(b'1.5,"a', b'1.5,"a'), (b'1.5,"a', b'1.5,a"'), (b'"1.5,a', b'"1.5,a'), (b'1.5,"a', b'1.5,"')]
)
def test_two_open_quotes_do_not_hide_the_rows_between_them(tmp_path, monkeypatch, faults, second, block):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", block)
    lines = [LINE] * 1000
    lines[9], lines[second - 1] = (LINE.replace(b"1.5,a", fault) for fault in faults)
    with pytest.raises(InputError, match="row 10 below the header"):
        read(written(tmp_path, HEADER + b"".join(lines)))


@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
def test_an_optional_column_that_is_absent_is_empty(tmp_path, name):
    path = written(tmp_path, HEADER + LINE, name)
    if name == "t.parquet":
        pyarrow.parquet.write_table(pa.Table.from_pylist([ROW]), path)
    table = RawTable(columns={"stored": "time", **TABLE.columns}, optional=["stored"])
    assert blocks.read_table([path], table).to_pylist() == [ROW | {"stored": None}]


def test_a_damaged_gzip_file_is_refused_wherever_the_damage_is(tmp_path):
    whole = gzip.compress(HEADER + b"".join(b"%d" % (number * 7919) + LINE for number in range(300)))
    for place in range(12, len(whole), 41):
        flipped = whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :]
        for content in (whole[:place], flipped):
            with pytest.raises(InputError, match=r"t\.csv\.gz"):
                read(written(tmp_path, content, "t.csv.gz"))


def test_parquet_of_other_types_reads_the_same(tmp_path):
    at = pa.array([ROW["at"].replace(tzinfo=UTC)], pa.timestamp("ns", "UTC"))
    columns = {"TEXT": pa.array(["a"]).dictionary_encode(), "ID": [12.0], "At": at, "value": ["1.5"]}
    pyarrow.parquet.write_table(pa.table(columns), tmp_path / "t.parquet")
    assert read(tmp_path / "t.parquet") == [ROW]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"VALUE," + HEADER + b"2," + LINE, "several columns named value"),
        (b"Export of 3 May\n" + HEADER + LINE, "first line must name them"),
        ((HEADER + LINE).decode().encode("utf-16"), "not UTF-8"),
        ((HEADER + LINE).replace(b"\n", b"\r"), "LF or CRLF"),
        (HEADER + LINE * 99, "spreadsheet's last row"),
    ],
)
def test_a_file_that_another_program_has_changed_is_refused(tmp_path, monkeypatch, content, message):
    monkeypatch.setattr(blocks, "SPREADSHEET_ROWS", 100)
    with pytest.raises(InputError, match=message):
        read(written(tmp_path, content))
