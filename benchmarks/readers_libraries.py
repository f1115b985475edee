"""Our readers and other libraries, each with the settings that keep the most.

A document is read as Markdown, and a workbook as the texts of its cells.
"""

import re
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import cache
from importlib import import_module
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

from benchmarks import pdfs
from rag_dialog.knowledge.readers import cells
from rag_dialog.knowledge.readers.ods import read_ods
from rag_dialog.knowledge.readers.xls import read_xls
from rag_dialog.knowledge.readers.xlsx import read_xlsx

_MENUS = ["nav", *(f"[role={each}]" for each in ("navigation", "search", "banner", "contentinfo"))]


class Reader(NamedTuple):
    packages: str
    suffixes: str
    read: Callable[[Path], str | list[str]]


def ours(file: Path) -> str:
    return pdfs.ours(file.read_bytes(), file.name)


def anydoc(file: Path) -> str:
    return str(import_module("anydoc").to_markdown(str(file)))


def docling(file: Path) -> str:
    """Its backends for these formats need none of its models."""
    kind, module, backend = {
        ".docx": ("docx", "msword", "MsWord"),
        ".pptx": ("pptx", "mspowerpoint", "MsPowerpoint"),
        ".html": ("html", "html", "HTML"),
        ".epub": ("epub", "epub", "Epub"),
    }[file.suffix]
    backend = getattr(
        import_module(f"docling.backend.{module}_backend"), f"{backend}DocumentBackend"
    )
    source = import_module("docling.datamodel.document").InputDocument(
        file, import_module("docling.datamodel.base_models").InputFormat(kind), backend
    )
    layer = import_module("docling_core.types.doc").ContentLayer
    with patch("shutil.which", return_value=None):  # it would start LibreOffice to draw shapes
        document = source._backend.convert()
    return str(
        document.export_to_markdown(
            included_content_layers={layer.BODY, layer.NOTES},
            image_placeholder="",
            traverse_pictures=True,
        )
    )


def docx2python(file: Path) -> str:
    with import_module("docx2python").docx2python(file) as document:
        tables = document.body + document.footnotes + document.endnotes
    rows = (["\n".join(cell) for cell in row] for table in tables for row in table)
    return "\n".join(row[0] if len(row) == 1 else _row(row) for row in rows)


def html_to_markdown(file: Path) -> str:
    return _converted(file.read_text("utf-8", "replace"))


def kreuzberg(file: Path) -> str:
    library = import_module("kreuzberg")
    config = library.ExtractionConfig(output_format="markdown", use_cache=False)
    return str(library.extract_file_sync(str(file), config=config).content)


def mammoth(file: Path) -> str:
    """Its own Markdown is deprecated, and has no tables."""
    library = import_module("mammoth")
    no_pictures = library.images.img_element(lambda _: {})
    page = library.convert_to_html(BytesIO(file.read_bytes()), convert_image=no_pictures)
    return _converted(page.value)


def markitdown(file: Path) -> str:
    return str(_made("markitdown", "MarkItDown").convert_local(file).markdown)


def office_oxide(file: Path) -> str:
    return str(import_module("office_oxide").Document.open(file).to_markdown())


def python_pptx(file: Path) -> str:
    def lines(shapes: Any) -> Iterator[str]:
        for shape in shapes:
            yield from lines(getattr(shape, "shapes", ()))
            if shape.has_text_frame:
                yield shape.text_frame.text
            if getattr(shape, "has_table", False):
                yield from (_row([cell.text for cell in row.cells]) for row in shape.table.rows)

    slides = import_module("pptx").Presentation(str(file)).slides
    shown = [slide for slide in slides if slide.element.get("show") not in ("0", "false")]
    notes = [slide.notes_slide for slide in shown if slide.has_notes_slide]
    return "\n".join(line for page in shown + notes for line in lines(page.shapes))


def trafilatura(file: Path) -> str:
    options = {"output_format": "markdown", "favor_recall": True, "include_links": True}
    return import_module("trafilatura").extract(file.read_bytes(), **options) or ""


def undoc(file: Path) -> str:
    return str(import_module("undoc").parse_file(str(file)).to_markdown(include_images=False))


def our_cells(file: Path) -> list[str]:
    """The layer that a library could replace: cells, before tables are sought among them."""
    content = file.read_bytes()
    zipped = read_ods if file.suffix == ".ods" else read_xlsx
    sheets = zipped(BytesIO(content)) if content.startswith(b"PK") else read_xls(content, None)
    return [cell.text for sheet in sheets for row in sheet.rows.values() for cell in row.values()]


def calamine(file: Path) -> list[str]:
    book = import_module("python_calamine").CalamineWorkbook.from_path(file)
    sheets = (book.get_sheet_by_name(name).to_python() for name in book.sheet_names)
    return [str(value) for sheet in sheets for row in sheet for value in row]


def odfdo(file: Path) -> list[str]:
    found = import_module("odfdo").Document(file).body.get_elements("//table:table-cell[text:p]")
    return ["\n".join(p.inner_text for p in cell.get_elements("text:p")) for cell in found]


def openpyxl(file: Path) -> list[str]:
    book = import_module("openpyxl").load_workbook(file, read_only=True, data_only=True)
    rows = (row for sheet in book.worksheets for row in sheet.values)
    return [str(value) for row in rows for value in row if value is not None]


def ssf(file: Path) -> list[str]:
    """Our cells, with its number formats for ours."""

    def show(number: float, code: str, epoch: datetime) -> str:
        return str(_made("ssf", "SSF", date1904=epoch.year == 1904).format(code, number))

    return _formatted(file, show)


def xlfmt(file: Path) -> list[str]:
    """Our cells, with its number formats for ours."""

    def show(number: float, code: str, epoch: datetime) -> str:
        return str(import_module("xlfmt").format_value(number, code, date1904=epoch.year == 1904))

    return _formatted(file, show)


def _formatted(file: Path, show: Callable[[float, str, datetime], str]) -> list[str]:
    cells.number_cell.cache_clear()
    try:
        with patch.object(cells, "show_number", show):
            return our_cells(file)
    finally:
        cells.number_cell.cache_clear()


def _in_tables(read: Callable[[Path], str]) -> Callable[[Path], list[str]]:
    def texts(file: Path) -> list[str]:
        found = re.split(r"(?<!\\)\||\n", read(file))
        return [re.sub(r"</?br ?/?>|~~|\[(?=[^]]*\]\()|\]\([^()]*\)", "", each) for each in found]

    return texts


def _converted(page: str) -> str:
    library = import_module("html_to_markdown")
    options = library.ConversionOptions(exclude_selectors=_MENUS, extract_metadata=False)
    return str(library.convert(page, options).content)


def _row(texts: list[str]) -> str:
    return f"| {' | '.join(' '.join(text.replace('|', ' ').split()) for text in texts)} |"


@cache
def _made(module: str, name: str, **options: bool) -> Any:
    return getattr(import_module(module), name)(**options)


DOCUMENTS = {
    "ours": Reader("", "docx pptx html epub", ours),
    "anydoc": Reader("firecrawl-anydoc", "docx pptx epub", anydoc),
    "docling": Reader("docling-slim python-docx python-pptx", "docx pptx html epub", docling),
    "docx2python": Reader("docx2python", "docx", docx2python),
    "html-to-markdown": Reader("html-to-markdown", "html", html_to_markdown),
    "kreuzberg": Reader("kreuzberg", "docx pptx html epub", kreuzberg),
    "mammoth": Reader("mammoth html-to-markdown", "docx", mammoth),
    "markitdown": Reader("markitdown mammoth python-pptx", "docx pptx html epub", markitdown),
    "office-oxide": Reader("office-oxide", "docx pptx", office_oxide),
    "python-pptx": Reader("python-pptx", "pptx", python_pptx),
    "trafilatura": Reader("trafilatura", "html", trafilatura),
    "undoc": Reader("undoc", "docx pptx", undoc),
}
WORKBOOKS = {
    "ours": Reader("", "xlsx xls ods", our_cells),
    "anydoc": Reader("firecrawl-anydoc", "xlsx xls ods", _in_tables(anydoc)),
    "calamine": Reader("python-calamine", "xlsx xls ods", calamine),
    "kreuzberg": Reader("kreuzberg", "xlsx xls ods", _in_tables(kreuzberg)),
    "odfdo": Reader("odfdo", "ods", odfdo),
    "office-oxide": Reader("office-oxide", "xlsx xls", _in_tables(office_oxide)),
    "openpyxl": Reader("openpyxl", "xlsx", openpyxl),
    "ssf": Reader("ssf", "xlsx xls", ssf),
    "xlfmt": Reader("xlfmt", "xlsx xls", xlfmt),
}
