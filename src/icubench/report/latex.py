"""A table as LaTeX that fits the line: columns that do not go into one table continue in the next.

`layout` measures and escapes. `to_latex` assembles the file, and assets/latex.js does the same for a reader's view.
"""

import re
from collections.abc import Sequence
from typing import Any

from icubench.report.blocks import Table

PACKAGES = r"\usepackage{array,booktabs,longtable}"
# In points. Cells take their ease on A4 with margins of 25 mm, and no word is wider than its column in a plain article.
USUAL_LINE = 455
NARROW_LINE = 345
PADDING = 6
LONGEST_WORD = 14
WIDEST_KEY = 0.19
WIDEST_TEXT = 0.3
_KEYS = {"task", "dataset", "test set", "model", "method", "group", "variable", "split", "item", "trained on"}
_INTERVAL = re.compile(r"(-?[\d.,]+) (\(\S+ to \S+\))")
_ESCAPES = str.maketrans(
    {
        **{character: "\\" + character for character in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        # At the start of a row these would be read as options of the line break before it.
        "[": "{[}",
        "*": "{*}",
        "·": r"\textperiodcentered{}",
        **{"≈": r"$\approx$", "≥": r"$\geq$", "≤": r"$\leq$", "μ": r"$\mu$"},
        **dict.fromkeys(map(chr, range(32)), " "),
    }
)


def _points(text: str) -> float:
    """A little more than it takes in Computer Modern at 8 pt."""
    return sum(3.3 if each in " .,:;()il" else 7.3 if each.isupper() or each in "mw%&@#≈<>+=" else 4.6 for each in text)


def _pieces(word: str) -> list[str]:
    """Between these a long word may break."""
    if len(word) <= LONGEST_WORD:
        return [word]
    return re.findall(rf"[^_/.+-]{{1,{LONGEST_WORD}}}[_/.+-]?|.", word)


def _lines(text: str) -> Sequence[str]:
    return found.groups() if (found := _INTERVAL.fullmatch(text)) else [text]


def _cell(text: str) -> str:
    def word(whole: str) -> str:
        return r"\allowbreak{}".join(piece.translate(_ESCAPES) for piece in _pieces(whole))

    cell = r"\newline ".join(" ".join(map(word, line.split())) for line in _lines(text))
    return re.sub(r"(^|[ (])-(?=\d)", r"\1$-$", cell)


def _column(table: Table, name: str) -> dict[str, Any]:
    texts = {row[name] for row in table.rows}
    words = {piece for text in (name, *texts) for word in text.split() for piece in _pieces(word)}
    least = (max(map(_points, words), default=0) + PADDING) / NARROW_LINE
    whole = (
        max(_points(line) for text in (name[: len(name) // 3], *texts) for line in _lines(text)) + PADDING
    ) / USUAL_LINE
    is_key = name.lower() in _KEYS or (
        name == next(iter(table.rows[0])) and not _KEYS & set(map(str.lower, table.rows[0]))
    )
    width = max(least, min(whole, WIDEST_KEY if is_key else WIDEST_TEXT))
    return {
        "head": _cell(name),
        "width": round(1000 * width),  # in thousandths of the line, so that both writers add up alike
        "wants": round(1000 * max(width, min(whole, 1))),
        "is_key": is_key,
        "is_filter": name in table.filters,
    }


def layout(table: Table) -> dict[str, Any]:
    columns = [_column(table, name) for name in table.rows[0]]
    return {
        "opening": f"% Needs {PACKAGES}",
        "caption": table.caption.translate(_ESCAPES),
        "label": "tab:" + re.sub(r"[^A-Za-z0-9.]+", "-", table.name),
        "columns": columns,
        "rows": [list(map(_cell, row.values())) for row in table.rows],
        # More rows than this may not fit one page, which a float must.
        "floats_up_to": 48 // max(2, *(-(-each["wants"] // each["width"]) + 1 for each in columns)),
    }


def _panels(columns: list[dict[str, Any]], shown: list[int]) -> list[list[int]]:
    """Each repeats the columns that name a row."""
    keys = [at for at in shown if columns[at]["is_key"]]
    panels = [keys[:]]
    for at in (at for at in shown if at not in keys):
        if len(panels[-1]) > len(keys) and sum(columns[each]["width"] for each in (*panels[-1], at)) > 1000:
            panels.append(keys[:])
        panels[-1].append(at)
    return [sorted(panel) for panel in panels]


def _widths(columns: list[dict[str, Any]]) -> list[int]:
    """What is left of the line goes to the columns that wrap."""
    total = sum(each["width"] for each in columns)
    lacking = sum(each["wants"] - each["width"] for each in columns)
    spare = min(max(1000 - total, 0), lacking)
    grown = (each["width"] + (each["wants"] - each["width"]) * spare // max(lacking, 1) for each in columns)
    return [width * 999 // max(total, 999) for width in grown]


def to_latex(table: Table, laid: dict[str, Any] | None = None) -> str:
    """Empty columns are left out, and a filter's column that holds one value goes into the caption."""
    laid = laid or layout(table)
    columns = laid["columns"]
    rows = [row for at, row in enumerate(laid["rows"]) if at not in table.hidden_rows]
    values = [{row[at] for row in rows} for at in range(len(columns))]
    fixed = [at for at, each in enumerate(columns) if each["is_filter"] and len(values[at]) == 1 and rows[0][at]]
    caption = laid["caption"] + "".join(f" {columns[at]['head']}: {rows[0][at]}." for at in fixed)
    panels = _panels(columns, [at for at in range(len(columns)) if at not in fixed and any(values[at])])
    lines = [laid["opening"]]
    for number, panel in enumerate(panels, 1):
        widths = _widths([columns[at] for at in panel])
        shape = "".join(
            rf">{{\raggedright\arraybackslash}}p{{\dimexpr {each / 1000:.3f}\linewidth-6pt}}" for each in widths
        )
        part = f" Part {number} of {len(panels)}." if len(panels) > 1 else ""
        label = f"{laid['label']}-{number}" if number > 1 else laid["label"]
        title = rf"\caption{{{caption}{part}}}\label{{{label}}}"
        head = [r"\toprule", " & ".join(columns[at]["head"] for at in panel) + r" \\", r"\midrule"]
        body = [*(" & ".join(row[at] for at in panel) + r" \\" for row in rows), r"\bottomrule"]
        small = r"\footnotesize\setlength{\tabcolsep}{3pt}"
        if len(panels) == 1 and len(rows) <= laid["floats_up_to"]:
            lines += [r"\begin{table}[htbp]\centering", title, small, rf"\begin{{tabular}}{{{shape}}}", *head, *body]
            lines += [r"\end{tabular}", r"\end{table}"]
        else:
            lines += ["{" + small, rf"\begin{{longtable}}{{{shape}}}", title + r"\\", *head, r"\endfirsthead", *head]
            lines += [r"\endhead", *body, r"\end{longtable}}"]
    return "\n".join([*lines, ""])


def document(names: Sequence[str]) -> str:
    """One that takes in the tables of these names."""
    preamble = [r"\documentclass[a4paper]{article}", r"\usepackage[margin=25mm]{geometry}", PACKAGES]
    tables = [rf"\input{{latex/{name}.tex}}\clearpage" for name in names]
    return "\n".join([*preamble, r"\begin{document}", *tables, r"\end{document}", ""])
