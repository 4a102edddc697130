"""The manuscript as a Word file: the methods, what each section found, and the blocks that are not folded."""

import io
import zipfile
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Mm, Pt, RGBColor
from docx.text.paragraph import Paragraph

from panelsmith.report import words
from panelsmith.report.blocks import PRINTED_ROWS, Block, Bullets, Checklist, Equation, Flow, Prose, Section, Table
from panelsmith.report.lettering import printable
from panelsmith.report.page import Report
from panelsmith.report.plots import Drawn
from panelsmith.report.templates import render_text
from panelsmith.report.topics.registry import MANUSCRIPT
from panelsmith.report.workbook import NO_DATE

WIDTH, TALLEST = Mm(170), Mm(205)
_IMAGE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/image"
# Word draws this in place of the PNG, and can turn it into shapes and text.
_VECTOR = (
    '<a:extLst {}><a:ext uri="{{96DAC541-7B7A-43D3-8B79-37D633B846F1}}"><asvg:svgBlip r:embed="{}" '
    'xmlns:asvg="http://schemas.microsoft.com/office/drawing/2016/SVG/main"/></a:ext></a:extLst>'
)


def write_manuscript(path: Path, report: Report) -> None:
    results, answer, parts = report
    methods, *closing = parts[MANUSCRIPT]
    found = [each for title, part in parts.items() if title != MANUSCRIPT for each in part]
    writer = _Writer(_blank(results.study.name), [*found, *closing])
    document = writer.document
    document.add_heading(printable(f"{results.study.name}. {answer.aim}"), 0)
    if results.study.simulated:
        writer.say("They hold no finding about real patients.", "The data are simulated.")
    document.add_heading("Summary", 1)
    writer.say(answer.headline, f"{answer.title}.")
    for reply in answer.replies:
        writer.say(f"{reply.short} {reply.reason}", reply.question)
    if answer.cautions:
        document.add_heading("Cautions to address", 2)
        writer.block(Bullets(answer.cautions))
    document.add_heading(methods.title, 1)
    for block in methods.blocks:
        writer.block(block)
    document.add_heading("Results", 1)
    for each in found:
        writer.section(each, 2)
    for each in closing:
        writer.section(each, 1)
    _save(document, path)


def _shown(section: Section) -> list[Block]:
    return [] if section.folded else [block for block in section.blocks if not getattr(block, "folded", False)]


class _Writer:
    def __init__(self, document: Document, sections: Sequence[Section]) -> None:
        self.document = document
        self.numbers: dict[int, str] = {}
        # Where a checklist finds the page's sections and tables in this file.
        self.places = {"answer": "Summary", "methods": "Methods"}
        counts: Counter[str] = Counter()
        for each in sections:
            if each.finding or _shown(each):
                self.places[each.name] = each.title
            for block in _shown(each):
                if isinstance(block, Table | Drawn | Flow):
                    counts[kind := "Figure" if isinstance(block, Drawn) else "Table"] += 1
                    self.numbers[id(block)] = f"{kind} {counts[kind]}"
                if isinstance(block, Table):
                    self.places.setdefault(block.name, self.numbers[id(block)])

    def say(self, text: str, lead: str = "", style: str | None = None) -> Paragraph:
        paragraph = self.document.add_paragraph()
        if style:
            # By its id: a look-up by name reads through every style.
            paragraph._p.style = style
        if lead:
            paragraph.add_run(printable(f"{lead} ")).bold = True
        paragraph.add_run(printable(text if text.count("`") % 2 else text.replace("`", "")))
        return paragraph

    def section(self, section: Section, level: int) -> None:
        blocks = _shown(section)
        if not (blocks or section.finding):
            return
        self.document.add_heading(printable(section.title), level)
        numbers = [self.numbers[id(block)] for block in blocks if id(block) in self.numbers]
        pointer = f"See {words.joined(numbers)}." if numbers else ""
        if text := " ".join(filter(None, [section.finding or section.intro, pointer])):
            self.say(text)
        for block in blocks:
            self.block(block)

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
                self._grid(f"{self.numbers[id(block)]}.", "Flow of patients", ("Patients", "Of whom"), rows)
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
        rows = [
            (
                item.number,
                item.text,
                item.who,
                "; ".join(self.places.get(link.target, f"report.html: {link.title}") for link in item.links),
            )
            for item in checklist.items
        ]
        self._grid(f"{checklist.title}.", checklist.citation, ("Item", "What to report", "Who answers", "Where"), rows)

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
        cells = [[printable(cell) for cell in row] for row in (header, *rows)]
        # A column's width is in letters. It never breaks a word or an estimate, and a long text wraps.
        wanted = [
            max(
                *(min(len(word), 20) for word in " ".join(column).split() or [""]),
                min(max(map(len, column[1:]), default=0), 45),
            )
            + 3
            for column in zip(*cells, strict=True)
        ]
        widths = [WIDTH.twips * each // sum(wanted) for each in wanted]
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


def _blank(title: str) -> Document:
    """A4, in black, with the styles that the tables use."""
    document = docx.Document()
    [page], styles, about = document.sections, document.styles, document.core_properties
    page.page_width, page.page_height = Mm(210), Mm(297)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Mm(20)
    page.footer.paragraphs[0].alignment = WD_ALIGN_PARAGRAPH.CENTER
    page.footer.paragraphs[0]._p.append(parse_xml(f'<w:fldSimple {nsdecls("w")} w:instr="PAGE"/>'))
    about.title, about.author, about.comments, about.created, about.modified = title, "", "", NO_DATE, NO_DATE
    for name in "Legend", "Cell":
        styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Normal"]
    sizes = {"Normal": 11, "Title": 20, "Heading 1": 14, "Heading 2": 12, "Caption": 10, "Legend": 9, "Cell": 8}
    for name, size in sizes.items():
        styles[name].font.size, styles[name].font.color.rgb = Pt(size), RGBColor(0, 0, 0)
    styles["Normal"].font.name, styles["Caption"].font.bold = "Times New Roman", False
    styles["Caption"].paragraph_format.space_after = styles["Legend"].paragraph_format.space_before = Pt(4)
    styles["Legend"].paragraph_format.keep_together = True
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
