"""Reads each visible sheet of a workbook, whose format is told by its bytes and not its name."""

import logging
import re
from collections import defaultdict
from zipfile import ZipFile

from rag_dialog.errors import RagDialogError
from rag_dialog.knowledge.archives import office_package
from rag_dialog.knowledge.readers import delimited
from rag_dialog.knowledge.readers.common import Ids, text_of, warn
from rag_dialog.knowledge.readers.faq import Faq
from rag_dialog.knowledge.readers.faq_sheets import take_faq
from rag_dialog.knowledge.readers.grid import Sheet, visible_lines
from rag_dialog.knowledge.readers.ods import read_ods
from rag_dialog.knowledge.readers.sheet_exports import (
    SPREADSHEET_ML,
    read_html_tables,
    read_spreadsheet_ml,
)
from rag_dialog.knowledge.readers.sheets import sheet_sections
from rag_dialog.knowledge.readers.xls import read_xls
from rag_dialog.knowledge.readers.xlsx import read_xlsx
from rag_dialog.knowledge.sections import Section

logger = logging.getLogger(__name__)

_BINARY = re.compile(rb"\xd0\xcf\x11\xe0|\x09[\x00\x02\x04\x08][\x04-\x10]\x00")


def read(content: bytes, document: str, encoding: str | None) -> list[Section]:
    suffix = document[document.rfind(".") :].lower()
    if content.startswith(b"PK"):
        package = office_package(content, suffix)
        is_ods = "content.xml" in ZipFile(package).namelist()
        return _sections(read_ods(package) if is_ods else read_xlsx(package), document)
    if _BINARY.match(content):
        return _sections(read_xls(content, encoding), document)
    text = text_of(content, encoding)
    if re.search(rf"<(?:\w+:)?Workbook\b[^>]*{SPREADSHEET_ML}", text[:4096]):
        return _sections(read_spreadsheet_ml(text), document)
    if text.lstrip().startswith("<") and re.search("(?i)<(?:table|frameset)", text):
        return _sections(read_html_tables(text), document)
    if text.lstrip().startswith(("<", "MIME-Version")) or not re.search("[\t,;].*\n.", text[:4096]):
        raise RagDialogError(f"it is damaged or is not a {suffix} file; save it again as {suffix}")
    return delimited.read(content, document, encoding)


def _sections(sheets: list[Sheet], document: str) -> list[Section]:
    faq, ids = Faq(document), Ids(document)
    shown = [sheet for sheet in sheets if not sheet.hidden]
    visible = list(map(visible_lines, shown))
    rest = [take_faq(sheet, lines, faq) for sheet, lines in zip(shown, visible, strict=True)]
    warn(logger, document, "left out hidden sheets", [each.name for each in sheets if each.hidden])
    losses: defaultdict[str, list[str]] = defaultdict(list)
    for sheet in shown:
        for loss, places in sheet.losses.items():
            losses[loss] += places
    for loss, places in losses.items():
        warn(logger, document, loss, list(dict.fromkeys(places)))
    sections = faq.sections(ids, alone=not any(rest))
    for sheet, lines in zip(shown, rest, strict=True):
        sections += sheet_sections(sheet, lines, document, ids)
    if not sections and not any(visible):
        raise RagDialogError("its visible sheets hold no text; add some or remove it")
    return sections
