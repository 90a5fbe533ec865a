"""A table as LaTeX for the booktabs package."""

from icubench.report.blocks import Table

_ESCAPES = str.maketrans(
    {
        **{character: "\\" + character for character in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # At the start of a row these would be read as options of the line break before it.
        "[": "{[}",
        "*": "{*}",
        "·": r"\textperiodcentered{}",
        "≈": r"$\approx$",
        "\n": " ",
        "\r": " ",
    }
)


def to_latex(table: Table) -> str:
    header = list(table.rows[0])
    lines = [
        " & ".join(cell.translate(_ESCAPES) for cell in row) + r" \\"
        for row in (header, *(row.values() for row in table.rows))
    ]
    opening = rf"\begin{{tabular}}{{{'l' * len(header)}}}"
    return "\n".join([opening, r"\toprule", lines[0], r"\midrule", *lines[1:], r"\bottomrule", r"\end{tabular}", ""])
