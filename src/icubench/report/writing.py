"""Pages as static files: HTML, figures as SVG, tables as LaTeX and CSV. They load nothing from outside their folder."""

import re
import shutil
from dataclasses import asdict, replace
from importlib import metadata
from itertools import takewhile
from pathlib import Path
from typing import Any

import jinja2
import polars as pl
import vl_convert
from markupsafe import Markup, escape

from icubench.core.tables import write_csv
from icubench.report import charts, flow, latex, terms
from icubench.report.blocks import Figure, Flow, Page, Section, Table

ASSETS = Path(__file__).parent / "assets"
_MAX_NAME = 200


def file_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_.]+", "-", name).lower()


def _unused(name: str, taken: set[str]) -> str:
    """Users' names may run together, as the task a-b on c and the task a on b-c do, or be too long for a file."""
    name = file_name(name)[:_MAX_NAME]
    while name in taken:
        name += "_"
    taken.add(name)
    return name


def _tidied(table: Table, section: Section, synthetic: list[str]) -> Table:
    """Without the columns that say nothing, and with a caption. A caution travels with its table."""
    values = {name: {row[name] for row in table.rows} for name in table.rows[0]}
    alike = [name for name in table.filters if len(values[name]) == 1 and name != "Model"]
    kept = [name for name in values if name not in alike and any(values[name])]
    sentences = [table.caption or table.title or section.title]
    sentences += [f"{name}: {table.rows[0][name]}" for name in alike]
    if any(re.search(r"\d to -?[\d.]+\)$", text) for texts in values.values() for text in texts):
        sentences.append("Brackets hold 95% intervals")
    if synthetic:
        sentences.append(f"Synthetic data: {', '.join(synthetic)}")
    return replace(
        table,
        rows=[{name: row[name] for name in kept} for row in table.rows],
        filters=tuple(name for name in table.filters if name in kept),
        caption=" ".join(each if each.endswith("?") else f"{each}." for each in sentences),
    )


def _context(row: dict[str, str]) -> str:
    """The cells before the model's, which a phone shows above its name."""
    before = takewhile(lambda each: each[0] != "Model", row.items())
    return " · ".join(f"{name.lower()} {text}" if text.isdecimal() else text for name, text in before if text)


def _with_code(text: str) -> Markup:
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def as_svg(figure: Figure) -> str:
    # The caution is part of the picture, so that it travels with it into a paper or a slide.
    title = {"text": figure.title, "subtitle": ", ".join(figure.marks).upper()}
    spec = figure.chart.to_dict(validate=False) | {"title": title, "config": charts.THEME, "background": "white"}
    return vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])


class _Files:
    """Writes each block's own files."""

    def __init__(self, folder: Path, environment: jinja2.Environment, synthetic: list[str]) -> None:
        self._folder = folder
        self._environment = environment
        self._synthetic = synthetic
        self._taken: set[str] = set()
        self._drawn: dict[int, str] = {}  # a chart may stand on two pages
        self.tables: list[str] = []
        self.widths: dict[str, float] = {}

    def _table(self, table: Table, section: Section) -> Table:
        table = replace(_tidied(table, section, self._synthetic), name=_unused(table.name, self._taken))
        self.tables.append(table.name)
        (self._folder / "latex" / f"{table.name}.tex").write_text(latex.to_latex(table), encoding="utf-8")
        write_csv(self._folder / "csv" / f"{table.name}.csv", pl.DataFrame(table.rows))
        return table

    def _picture(self, block: Figure | Flow) -> Figure | Flow:
        drawn = id(block.chart if isinstance(block, Figure) else block)
        if drawn not in self._drawn:
            name = self._drawn[drawn] = _unused(block.name, self._taken)
            if isinstance(block, Figure):
                svg = as_svg(block)
            else:
                svg = self._environment.get_template("flow.svg").render(asdict(flow.draw(block)))
            self.widths[name] = float(re.findall(r'width="([\d.]+)"', svg)[0])
            (self._folder / "figures" / f"{name}.svg").write_text(svg, encoding="utf-8")
        return replace(block, name=self._drawn[drawn])

    def written(self, section: Section) -> Section:
        blocks: list[Any] = []
        for block in section.filled:
            if isinstance(block, Table):
                block = self._table(block, section)
            elif isinstance(block, Figure | Flow):
                block = self._picture(block)
            blocks.append(block)
        return replace(section, blocks=blocks)


def write_pages(pages: list[Page], title: str, footer: str, synthetic: list[str], folder: Path) -> None:
    """A section with nothing to show is left out, and so is a page without one, unless it is the first."""
    pages = pages[:1] + [page for page in pages[1:] if any(section.filled for section in page.sections)]
    taken: set[str] = set()
    addresses = {page.name: f"{_unused(page.name, taken)}.html" for page in pages}
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(ASSETS), autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    environment.filters |= {
        "file_name": file_name,
        "with_code": _with_code,
        "explained": terms.explained,
        "context": _context,
        "latex_parts": latex.parts,
        "kind": lambda block: type(block).__name__,
    }
    for name in ("figures", "latex"):
        (folder / name).mkdir(parents=True)
    for name in ("site.css", "tables.js"):
        shutil.copyfile(ASSETS / name, folder / name)
    files = _Files(folder, environment, synthetic)
    shared: dict[str, Any] = {
        "title": title,
        "footer": footer,
        "synthetic": synthetic,
        "version": metadata.version("icubench"),
    }
    shared |= {"pages": pages, "addresses": addresses, "widths": files.widths}
    for page in pages:
        sections = [files.written(section) for section in page.sections if section.filled]
        text = environment.get_template("page.html").render(
            shared, page=page, sections=sections, terms=terms.of_page(sections)
        )
        (folder / addresses[page.name]).write_text(text, encoding="utf-8")
    (folder / "tables.tex").write_text(latex.document(files.tables), encoding="utf-8")
