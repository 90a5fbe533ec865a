"""Writes the static site: pages, figures as SVG, tables as LaTeX. It loads nothing from outside its folder."""

import re
import shutil
from dataclasses import asdict, replace
from importlib import metadata
from itertools import takewhile
from pathlib import Path

import jinja2
import vl_convert
from markupsafe import Markup, escape

from icubench.core.files import atomic
from icubench.report import charts, flow, latex, numbers_and_times, terms
from icubench.report.blocks import Figure, Flow, Section, Table
from icubench.report.inputs import Inputs
from icubench.report.pages import checklist, data, dos, leaderboard, llms, papers, performance, provenance, transfer
from icubench.specs.evaluation import PagesSpec

ASSETS = Path(__file__).parent / "assets"
_MAX_NAME = 200
PAGES = {
    "index": ("Leaderboard", leaderboard.sections),
    "performance": ("Performance", performance.sections),
    "outcomes": ("Numbers and times", numbers_and_times.sections),
    "transfer": ("Transfer", transfer.sections),
    "llms": ("LLMs", llms.sections),
    "dos": ("MIMIC-DOS", dos.sections),
    "data": ("Data", data.sections),
    "papers": ("Papers", papers.sections),
    "checklist": ("Checklist", checklist.sections),
    "provenance": ("Provenance", provenance.sections),
}


def _file_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_.]+", "-", name).lower()


def _with_own_files(section: Section, taken: set[str]) -> Section:
    """Users' names may run together, as the task a-b on c and the task a on b-c do, or be too long for a file."""
    blocks = []
    for block in section.blocks:
        if isinstance(block, Figure | Flow | Table):
            name = _file_name(block.name)[:_MAX_NAME]
            while name in taken:
                name += "_"
            taken.add(name)
            block = replace(block, name=name)
        blocks.append(block)
    return replace(section, blocks=blocks)


def _captioned(table: Table, section: Section, synthetic: list[str]) -> Table:
    """A caution travels with its table, as it does with a figure."""
    cells = {text for row in table.rows for text in row.values()}
    sentences = [(" for " if ": " in table.title else ": ").join(filter(None, [section.title, table.title]))]
    if any(re.search(r"\d to -?[\d.]+\)$", text) for text in cells):
        sentences.append("Brackets hold 95% intervals")
    if synthetic:
        sentences.append(f"Synthetic data: {', '.join(synthetic)}")
    return replace(table, caption=table.caption or " ".join(f"{each}." for each in sentences))


def _context(row: dict[str, str]) -> str:
    """The cells before the model's, which a phone shows above its name."""
    before = takewhile(lambda each: each[0] != "Model", row.items())
    return " · ".join(f"{name.lower()} {text}" if text.isdecimal() else text for name, text in before if text)


def _with_code(text: str) -> Markup:
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _svg(figure: Figure) -> str:
    # The caution is part of the picture, so that it travels with it into a paper or a slide.
    title = {"text": figure.title, "subtitle": ", ".join(figure.marks).upper()}
    spec = figure.chart.to_dict(validate=False) | {"title": title, "config": charts.THEME, "background": "white"}
    return vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])


def write_site(inputs: Inputs, title: str, folder: Path) -> None:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(ASSETS), autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    environment.filters |= {
        "file_name": _file_name,
        "with_code": _with_code,
        "explained": terms.explained,
        "context": _context,
        "kind": lambda block: type(block).__name__,
    }
    synthetic = [name for name in inputs.datasets if inputs.is_synthetic(name)]
    shared = {
        "title": title,
        "pages": {name: heading for name, (heading, _) in PAGES.items()},
        "synthetic": synthetic,
        "min_group": inputs.min_group,
        "version": metadata.version("icubench"),
    }
    with atomic(folder) as partial:
        for name in ("figures", "latex"):
            (partial / name).mkdir(parents=True)
        for name in ("site.css", "tables.js", "latex.js"):
            shutil.copyfile(ASSETS / name, partial / name)
        taken: set[str] = set()
        layouts = {}
        widths = {}
        for name, (_, build) in PAGES.items():
            sections = [_with_own_files(section, taken) for section in build(inputs)]
            for section, block in ((each, block) for each in sections for block in each.filled):
                if isinstance(block, Table):
                    table = _captioned(block, section, synthetic)
                    layouts[block.name] = latex.layout(table)
                    text = latex.to_latex(table, layouts[block.name])
                    (partial / "latex" / f"{block.name}.tex").write_text(text, encoding="utf-8")
                elif isinstance(block, Figure | Flow):
                    drawn = environment.get_template("flow.svg")
                    svg = _svg(block) if isinstance(block, Figure) else drawn.render(asdict(flow.draw(block)))
                    widths[block.name] = float(re.findall(r'width="([\d.]+)"', svg)[0])
                    (partial / "figures" / f"{block.name}.svg").write_text(svg, encoding="utf-8")
            own = {"sections": sections, "widths": widths, "layouts": layouts, "terms": terms.of_page(sections)}
            page = environment.get_template("page.html").render(shared | own, page=name)
            (partial / f"{name}.html").write_text(page, encoding="utf-8")
        (partial / "tables.tex").write_text(latex.document(list(layouts)), encoding="utf-8")


def write_report(spec: PagesSpec, tables: Path, index: Path) -> None:
    inputs = Inputs(tables, spec.cells, spec.datasets, spec.min_group, spec.seed, spec.umap)
    write_site(inputs, spec.title, index.parent)
