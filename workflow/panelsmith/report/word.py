"""The manuscript as a Word file: the methods, what each section found, and the blocks that are not folded."""

import io
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import docx
import numpy as np
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Mm, Pt, RGBColor
from docx.text.paragraph import Paragraph

from panelsmith.messages import listing
from panelsmith.report import words
from panelsmith.report.answer import Answer
from panelsmith.report.blocks import PRINTED_ROWS, Block, Bullets, Checklist, Equation, Flow, Prose, Section, Table
from panelsmith.report.lettering import printable, width_of
from panelsmith.report.manuscript import CHECKLISTS
from panelsmith.report.page import Report
from panelsmith.report.plots import Drawn
from panelsmith.report.templates import render_text
from panelsmith.report.topics.registry import MANUSCRIPT
from panelsmith.report.workbook import NO_DATE

WIDTH, TALLEST = Mm(170), Mm(205)
# At this size, the font that `width_of` measures is as wide as the cells' own at theirs.
_CELL_TEXT = 7
_DISPLAYS = ("Tables", "Figures", "Supplementary tables", "Reporting checklists")
_IMAGE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/image"
# Word draws this in place of the PNG, and can turn it into shapes and text.
_VECTOR = (
    '<a:extLst {}><a:ext uri="{{96DAC541-7B7A-43D3-8B79-37D633B846F1}}"><asvg:svgBlip r:embed="{}" '
    'xmlns:asvg="http://schemas.microsoft.com/office/drawing/2016/SVG/main"/></a:ext></a:extLst>'
)


def write_manuscript(path: Path, report: Report) -> None:
    """In a journal's order: the text, then its tables and figures, and then a supplement."""
    results, answer, parts = report
    methods, *closing = parts[MANUSCRIPT]
    sections = [*(each for title, part in parts.items() if title != MANUSCRIPT for each in part), *closing]
    checklists = [block for each in closing for block in each.blocks if isinstance(block, Checklist)]
    cited = {link.target for checklist in checklists for item in checklist.items for link in item.links}
    shown = [block for each in sections for block in _shown(each)]
    tables = [block for each in sections for block in each.blocks if isinstance(block, Table)]
    displays: dict[str, Sequence[Block]] = {
        "Table ": [block for block in shown if isinstance(block, Table | Flow)],
        "Figure ": [block for block in shown if isinstance(block, Drawn)],
        "Table S": [table for table in tables if table.name in cited and table not in shown],
    }
    numbers = {id(block): f"{kind}{n}" for kind, blocks in displays.items() for n, block in enumerate(blocks, 1)}
    writer = _Writer(_blank(results.study.name), numbers)
    writer.places |= {table.name: numbers[id(table)] for table in tables if id(table) in numbers}

    writer.heading(f"{results.study.name}. {answer.aim}", 0)
    if results.study.simulated:
        writer.say("They hold no finding about real patients.", "The data are simulated.")
    writer.summary(answer)
    writer.section(methods._replace(intro=""), 1)
    writer.heading("Results", 1)
    for each in sections:
        if not any(block in checklists for block in each.blocks):
            writer.section(each, 2)
    for title, blocks in zip(_DISPLAYS, (*displays.values(), checklists), strict=True):
        if blocks:
            writer.heading(title, 1).paragraph_format.page_break_before = True
        for block in blocks:
            writer.block(block)
    _save(writer.document, path)


def _shown(section: Section) -> list[Block]:
    """Of a folded section, only the plain prose."""
    if section.folded:
        return [block for block in section.blocks if isinstance(block, Prose) and not block.lead]
    return [block for block in section.blocks if not getattr(block, "folded", False)]


class _Writer:
    """`numbers` are those of the tables and figures, by `id`. `places` say where the page's names lie in this file."""

    def __init__(self, document: Document, numbers: Mapping[int, str]) -> None:
        self.document, self.numbers, self.places = document, numbers, {"answer": "Summary"}

    def heading(self, text: str, level: int) -> Paragraph:
        return self.say(text, style=f"Heading{level}" if level else "Title")

    def say(self, text: str, lead: str = "", style: str | None = None) -> Paragraph:
        paragraph = self.document.add_paragraph()
        if style:
            # By its id: a look-up by name reads through every style.
            paragraph._p.style = style
        if lead:
            paragraph.add_run(printable(f"{lead} ")).bold = True
        paragraph.add_run(printable(text if text.count("`") % 2 else text.replace("`", "")))
        return paragraph

    def summary(self, answer: Answer) -> None:
        self.heading("Summary", 1)
        self.say(answer.headline, f"{answer.title}.")
        if answer.panel:
            self.say(f"{listing(answer.panel, PRINTED_ROWS)}.", f"{answer.panel_caption}:")
        for reply in answer.replies:
            self.say(f"{reply.short} {reply.reason}", reply.question)
        if answer.cautions:
            self.heading("Cautions to address", 2)
            self.block(Bullets(answer.cautions))

    def section(self, section: Section, level: int) -> None:
        texts = [block for block in _shown(section) if id(block) not in self.numbers]
        numbers = [self.numbers[id(block)] for block in section.blocks if id(block) in self.numbers]
        if not (texts or numbers or section.finding):
            return
        self.heading(section.title, level)
        self.places[section.name] = section.title
        opening = " ".join(filter(None, [section.finding, "" if section.folded else section.intro]))
        said = [self.say(opening)] if opening else []
        for block in texts:
            self.block(block)
        if numbers:
            pointer = f"See {words.joined(sorted(numbers, key=lambda number: number.startswith('Figure')))}."
            if said and not texts:
                said[0].add_run(f" {pointer}")
            else:
                self.say(pointer)

    def block(self, block: Block) -> None:
        match block:
            case Prose():
                self.say(block.text, block.lead and f"{block.lead}.")
            case Bullets():
                for item in block.items:
                    self.say(item, style="ListBullet")
            case Equation():
                self.say(f"{block.left} = {' '.join(block.terms)}", f"{block.title}:")
                self.say(" ".join(block.remarks))
            case Table():
                self._table(block)
            case Drawn():
                self._figure(block)
            case Flow():
                boxes = [block.start, ("Left out", block.left_out or ("Nobody",)), *block.groups]
                rows = [(title, "; ".join(lines)) for title, lines in boxes]
                title = f"Flow of patients. {block.start.title}"
                self._grid(f"{self.numbers[id(block)]}.", title, ("Patients", "Of whom"), rows)
            case Checklist():
                self._checklist(block)
            case _:
                raise TypeError(f"The Word file has no form for {type(block).__name__}.")

    def _table(self, table: Table) -> None:
        rows = [[cell.text for cell in row.cells] for row in table.rows[:PRINTED_ROWS]]
        header, numeric = zip(*((column.label, column.numeric) for column in table.columns), strict=True)
        rest = f" These are {len(rows)} of the {table.total:,} rows in tables/{table.source}.tsv."
        legend = table.legend + (rest if table.total > len(rows) else "")
        self._grid(f"{self.numbers[id(table)]}.", table.title, header, rows, numeric, legend)

    def _checklist(self, checklist: Checklist) -> None:
        rows = []
        for item in checklist.items:
            where = "; ".join(self.places.get(link.target, f"report.html: {link.title}") for link in item.links)
            rows.append((item.number, item.text, item.who, where))
        header = ("Item", "What to report", "Who answers", "Where")
        self._grid(f"{checklist.title}.", checklist.citation, header, rows, legend=CHECKLISTS)

    def _grid(
        self,
        lead: str,
        title: str,
        header: Sequence[str],
        rows: Iterable[Sequence[str]],
        numeric: Sequence[bool] = (),
        legend: str = "",
    ) -> None:
        """From a template, since python-docx takes a millisecond for each cell."""
        self.say(title, lead, "Caption").paragraph_format.keep_with_next = True
        cells = [[printable(cell).replace("\N{EN SPACE}", " ") for cell in row] for row in (header, *rows)]
        widths = _widths(cells, numeric or [False] * len(header))
        xml = render_text("table.xml", rows=cells, widths=widths, numeric=list(numeric))
        self.say(legend.strip(), style="Legend")._p.addprevious(parse_xml(xml))

    def _figure(self, figure: Drawn) -> None:
        paragraph = self.document.add_paragraph()
        paragraph.alignment, paragraph.paragraph_format.keep_with_next = WD_ALIGN_PARAGRAPH.CENTER, True
        picture = paragraph.add_run().add_picture(io.BytesIO(figure.png), width=WIDTH)
        if picture.height > TALLEST:
            picture.width, picture.height = Pt(WIDTH.pt * TALLEST / picture.height), TALLEST
        number = self.numbers[id(figure)]
        name, part = PackURI(f"/word/media/{number.replace(' ', '')}.svg"), self.document.part
        vector = part.relate_to(Part(name, "image/svg+xml", figure.svg.encode(), part.package), _IMAGE)
        paragraph._p.xpath(".//a:blip")[0].append(parse_xml(_VECTOR.format(nsdecls("a", "r"), vector)))
        paragraph._p.xpath(".//wp:docPr")[0].set("descr", printable(figure.title))
        self.say(figure.legend, f"{number}. {figure.title.rstrip('.')}.", "Legend")


def _widths(rows: Sequence[Sequence[str]], numeric: Sequence[bool]) -> list[int]:
    """In twips. Each column has room for its longest word or estimate. The others share the rest."""

    def room(texts: Iterable[str], most: float) -> float:
        return 20 * (9 + min(width_of(max(texts, key=len, default=""), _CELL_TEXT), most))

    columns = list(zip(*rows, strict=True))
    unbroken = (
        [*" ".join(column).split(), *(column[1:] if n else ())] for column, n in zip(columns, numeric, strict=True)
    )
    least = np.array([room(texts, 80) for texts in unbroken])
    more = np.maximum(np.array([room(column[1:], 160) for column in columns]) - least, 1)
    widths = least + more * np.clip((WIDTH.twips - least.sum()) / more.sum(), 0, 1)
    return [int(width) for width in widths * WIDTH.twips / widths.sum()]


def _blank(title: str) -> Document:
    """A4, in black, with the styles that the tables use."""
    document = docx.Document()
    [page], styles, about = document.sections, document.styles, document.core_properties
    page.page_width, page.page_height = Mm(210), Mm(297)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Mm(20)
    page.footer.paragraphs[0].alignment = WD_ALIGN_PARAGRAPH.CENTER
    page.footer.paragraphs[0]._p.append(parse_xml(f'<w:fldSimple {nsdecls("w")} w:instr="PAGE"/>'))
    about.title, about.author, about.comments, about.created, about.modified = title, "", "", NO_DATE, NO_DATE
    # In the template's older mode, Word would not edit an SVG.
    document.settings.element.xpath(".//w:compatSetting[@w:name='compatibilityMode']")[0].set(qn("w:val"), "15")
    for name in "Legend", "Cell":
        styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Normal"]
    sizes = {"Normal": 11, "Title": 20, "Heading 1": 14, "Heading 2": 12, "Caption": 10, "Legend": 9, "Cell": 8}
    for name, size in sizes.items():
        styles[name].font.size, styles[name].font.color.rgb = Pt(size), RGBColor(0, 0, 0)
    styles["Normal"].font.name, styles["Caption"].font.bold = "Times New Roman", False
    styles["Caption"].paragraph_format.space_after = styles["Legend"].paragraph_format.space_before = Pt(4)
    styles["Legend"].paragraph_format.keep_together, styles["Legend"].paragraph_format.space_after = True, Pt(18)
    cell = styles["Cell"].paragraph_format
    cell.space_before, cell.space_after, cell.line_spacing = Pt(1.5), Pt(1.5), 1
    return document


def _save(document: Document, path: Path) -> None:
    """Without the time of day, which python-docx gives to each entry."""
    saved = io.BytesIO()
    document.save(saved)
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(path, "w") as target:
        for name in source.namelist():
            method = zipfile.ZIP_STORED if name.endswith(".png") else zipfile.ZIP_DEFLATED
            target.writestr(zipfile.ZipInfo(name), source.read(name), method)
