"""A table as LaTeX: one tabular, which is scaled down if it is wider than the line.

`parts` escapes the cells and shapes the columns. The site's script joins the same parts for a reader's own view.
"""

import re
from collections.abc import Sequence
from typing import Any

from icubench.report.blocks import Table

PACKAGES = r"\usepackage{array,booktabs,graphicx}"
LONG_TEXT = 40  # characters, from which a column wraps
LONGEST_WORD = 20
LINES_ON_A_PAGE = 44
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
        **{"≈": r"$\approx$", "≥": r"$\geq$", "≤": r"$\leq$", "μ": r"$\mu$", "±": r"$\pm$", "τ": r"$\tau$"},
        **dict.fromkeys(map(chr, range(32)), " "),
    }
)


def _cell(text: str) -> str:
    def breakable(word: str) -> str:
        pieces = [word[at : at + LONGEST_WORD] for at in range(0, len(word), LONGEST_WORD)]
        return r"\allowbreak{}".join(piece.translate(_ESCAPES) for piece in pieces)

    return re.sub(r"(^|[ (])-(?=\d)", r"\1$-$", " ".join(map(breakable, text.split())))


def parts(table: Table) -> dict[str, Any]:
    label = "tab:" + re.sub(r"[^A-Za-z0-9.]+", "-", table.name)
    wraps = [any(len(row[name]) > LONG_TEXT for row in table.rows) for name in table.rows[0]]
    return {
        "opening": "\n".join(
            [
                f"% Needs {PACKAGES}",
                r"\begin{table}[htbp]\centering\footnotesize",
                rf"\caption{{{table.caption.translate(_ESCAPES)}}}\label{{{label}}}",
                r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{\begin{tabular}",
            ]
        ),
        "shapes": [r">{\raggedright\arraybackslash}p{7cm}" if each else "l" for each in wraps],
        "heads": list(map(_cell, table.rows[0])),
        "rows": [list(map(_cell, row.values())) for row in table.rows],
        "closing": "\\bottomrule\n\\end{tabular}}\n\\end{table}\n",
    }


def _pages(table: Table, columns: list[str]) -> list[list[int]]:
    """The shown rows, in parts that each fit a page, as a float must."""
    pages: list[list[int]] = [[]]
    lines = 0
    for at, row in enumerate(table.rows):
        if at in table.hidden_rows:
            continue
        own = 1 + max(len(row[name]) for name in columns) // (LONG_TEXT + 1)
        if pages[-1] and lines + own > LINES_ON_A_PAGE:
            pages.append([])
            lines = 0
        pages[-1].append(at)
        lines += own
    return pages


def to_latex(table: Table) -> str:
    made = parts(table)
    shown = {at: name for at, name in enumerate(table.rows[0]) if name not in table.hidden_columns}

    def line(cells: list[str]) -> str:
        return " & ".join(cells[at] for at in shown) + " \\\\\n"

    head = "{" + "".join(made["shapes"][at] for at in shown) + "}\n\\toprule\n" + line(made["heads"]) + "\\midrule\n"
    floats: list[str] = []
    for rows in _pages(table, list(shown.values())):
        opening = made["opening"]
        if floats:
            opening = "\\clearpage\n" + re.sub(
                r"\\caption.*", r"\\addtocounter{table}{-1}\\caption{Continued.}", opening
            )
        floats.append(opening + head + "".join(line(made["rows"][at]) for at in rows) + made["closing"])
    return "".join(floats)


def document(names: Sequence[str]) -> str:
    """One that takes in the tables of these names."""
    preamble = [r"\documentclass[a4paper]{article}", r"\usepackage[margin=25mm]{geometry}", PACKAGES]
    tables = [rf"\input{{latex/{name}.tex}}\clearpage" for name in names]
    return "\n".join([*preamble, r"\begin{document}", *tables, r"\end{document}", ""])
