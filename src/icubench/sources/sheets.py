"""Tables as people save them (CSV in any dialect, Excel, Parquet), read as batches of text."""

import codecs
import csv
import gzip
import io
import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import polars as pl

from icubench.config.reading import nearest
from icubench.errors import InputError
from icubench.sources.shards import reading_parquet

_BATCH, _HEADER_ROWS, _SNIFF_BYTES = 200_000, 50, 1 << 20
_MAX_EXCEL_BYTES, _MAX_LINE = 200_000_000, 1 << 20
_EXCEL = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
_EMPTY = ["", "na", "n/a", "#n/a", "nan", "null", "none", "-", "\\n"]
Columns = dict[str, str]  # from our name for a column to the file's


def holds_typed_numbers(path: Path) -> bool:
    return path.suffix.lower() in (*_EXCEL, ".parquet")


def _plain(name: object) -> str:
    return " ".join(str(name or "").split()).strip('"').casefold()


def _header(path: Path, candidates: Iterable[Sequence[object]], columns: Columns) -> tuple[int, dict[str, int]]:
    """The first row that names every column, which skips any title above it, and each column's place."""
    wanted = {_plain(name) for name in columns.values()}
    best: list[str] = []
    for number, row in enumerate(candidates):
        names = [_plain(cell) for cell in row]
        if wanted <= set(names):
            if twice := [name for name in wanted if names.count(name) > 1]:
                raise InputError(f"{path} has two columns named '{twice[0]}'. Rename one.")
            return number, {ours: names.index(_plain(theirs)) for ours, theirs in columns.items()}
        best = max(best, names, key=lambda found: len(wanted & set(found)))
    missing = next(name for name in columns.values() if _plain(name) not in best)
    hint = nearest(missing, filter(None, best)) if best else f"None of its first {_HEADER_ROWS} rows is a header."
    raise InputError(f"{path} has no column '{missing}'. {hint} Correct the file or the mapping.")


def _bytes(path: Path) -> io.BufferedReader | gzip.GzipFile:
    return gzip.GzipFile(path) if path.suffix.lower() == ".gz" else path.open("rb")


def _encoding(path: Path) -> str:
    with _bytes(path) as stream:
        start = stream.read(_SNIFF_BYTES)
    try:
        if "\0" not in codecs.getincrementaldecoder("utf-8")().decode(start):
            return "utf-8-sig"
    except UnicodeDecodeError:
        pass
    from charset_normalizer import from_bytes

    # Mostly digits, such a file says too little to tell code pages apart: any other needs `encoding`.
    found = from_bytes(start, cp_isolation=["utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"], threshold=1).best()
    return found.encoding if found else "utf-8"


def _lines(path: Path, stream: io.TextIOWrapper) -> Iterator[str]:
    while line := stream.readline(_MAX_LINE):
        if len(line) == _MAX_LINE:
            raise InputError(f"{path} has a line of over {_MAX_LINE:,} characters. Check that it is a CSV file.")
        yield line.rstrip("\x1a")


def _csv(path: Path, columns: Columns, encoding: str | None) -> Iterator[pl.DataFrame]:
    encoding, line = encoding or _encoding(path), 0
    with io.TextIOWrapper(_bytes(path), encoding=encoding, newline="") as stream:
        top = [text.lstrip("\ufeff") for text in islice(_lines(path, stream), _HEADER_ROWS)]
        dialects = [(number, mark) for number in range(len(top)) for mark in ",;\t|"]
        split = [
            next(csv.reader([top[number]], delimiter=mark, skipinitialspace=True), []) for number, mark in dialects
        ]
        found, places = _header(path, split, columns)
        (start, delimiter), width = dialects[found], len(split[found])
        lines = (text for part in (top[start + 1 :], _lines(path, stream)) for text in part)
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        schema = {**dict.fromkeys(places, pl.String), "line": pl.Int64}
        while True:
            rows = []
            for row in islice(reader, _BATCH):
                first, line = line + start + 2, reader.line_num
                if len(row) > width and any(cell.strip() for cell in row[width:]):
                    raise InputError(
                        f"{path}, line {first} has more cells than the header. Put quotes around values that hold "
                        f"'{delimiter}', such as numbers with a decimal comma."
                    )
                if line + start + 1 > first and (len(row) < width or line + start - first > 100):
                    raise InputError(f"{path}, line {first} opens a quote that is not closed. Close or remove it.")
                row += [""] * (width - len(row))
                rows.append([*(row[place] for place in places.values()), first])
            if not rows:
                return
            yield pl.DataFrame(rows, schema=schema, orient="row")


def _excel(path: Path, columns: Columns, sheet: str | None) -> Iterator[pl.DataFrame]:
    import fastexcel

    if path.stat().st_size > _MAX_EXCEL_BYTES:
        raise InputError(f"{path} is over the limit of {_MAX_EXCEL_BYTES // 10**6} MB for Excel. Save it as CSV.")
    found, faults = {}, []
    try:
        book = fastexcel.read_excel(path)
        if sheet and sheet not in book.sheet_names:
            raise InputError(f"{path} has no sheet '{sheet}'. {nearest(sheet, book.sheet_names)}")
        for name in [sheet] if sheet else book.sheet_names:
            cells = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
            try:
                start, places = _header(path, cells.head(_HEADER_ROWS).rows(), columns)
            except InputError as fault:
                faults.append(fault)
                continue
            picked = {ours: pl.nth(place) for ours, place in places.items()}
            found[name] = cells.select(**picked, line=pl.int_range(pl.len()) + 1).slice(start + 1)
    except fastexcel.FastExcelError as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{path} cannot be read as a workbook: {cause}. Save it again, as .xlsx or CSV.") from None
    if not found:
        raise faults[0]
    if len(found) > 1:
        raise InputError(f"{path}: the sheets {', '.join(found)} all have the columns. Set 'sheet' in the mapping.")
    yield from found.values()


def _parquet(path: Path, columns: Columns) -> Iterator[pl.DataFrame]:
    with reading_parquet(path):
        table = pl.scan_parquet(path, glob=False, hive_partitioning=False)
        _, places = _header(path, [table.collect_schema().names()], columns)
        texts = table.select(**{ours: pl.nth(place).cast(pl.String) for ours, place in places.items()})
        for start in range(0, table.select(pl.len()).collect().item(), _BATCH):
            yield texts.slice(start, _BATCH).collect().with_columns(line=pl.int_range(pl.len()) + start + 1)


def batches(path: Path, columns: Columns, sheet: str | None, encoding: str | None) -> Iterator[pl.DataFrame]:
    """`columns` as trimmed text, null where empty, and each row's `line`. Empty rows and repeated headers go."""
    suffix = path.suffix.lower()
    if suffix in _EXCEL:
        parts = _excel(path, columns, sheet)
    else:
        parts = _parquet(path, columns) if suffix == ".parquet" else _csv(path, columns, encoding)
    texts = pl.col(*columns)
    try:
        for part in parts:
            part = part.with_columns(texts.str.strip_chars().str.replace(r'^="(.*)"$', "${1}"))
            part = part.with_columns(pl.col("^(name|value|age|height|weight)$").str.normalize("NFKC"))
            is_header = pl.all_horizontal(pl.col(o).str.to_lowercase() == t.lower() for o, t in columns.items())
            part = part.filter(~is_header.fill_null(False)).with_columns(
                # "Na" is sodium, so a variable's name is empty only if it really is.
                pl.when(~pl.col(name).str.to_lowercase().is_in([""] if name == "name" else _EMPTY)).then(name)
                for name in columns
            )
            yield part.filter(pl.any_horizontal(texts.is_not_null()))
    except UnicodeError as error:
        raise InputError(f"{path} is not in the expected encoding ({error}). Set 'encoding' in the mapping.") from None
    except (OSError, EOFError, zlib.error, csv.Error) as error:
        raise InputError(f"{path} is cut off or damaged: {error}. Export it again.") from None
