"""Reads a PDF into sections that know their pages."""

import logging
import threading
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any

import pypdfium2
from pypdfium2 import raw

from rag_dialog.errors import RagDialogError
from rag_dialog.knowledge.readers import ocr
from rag_dialog.knowledge.readers.common import warn
from rag_dialog.knowledge.readers.layout.blocks import read_pages
from rag_dialog.knowledge.readers.layout.headings import Bookmark
from rag_dialog.knowledge.readers.layout.page import Page, Rule
from rag_dialog.knowledge.readers.outline import build_sections
from rag_dialog.knowledge.readers.pdf_characters import LOOK_ALIKES
from rag_dialog.knowledge.readers.pdf_pages import Extracted, extract
from rag_dialog.knowledge.sections import Section

logger = logging.getLogger(__name__)

MOST_PAGES = 10_000

_PDFIUM = threading.Lock()  # it is not thread-safe, even for separate documents
_LEAST_PICTURED = 40  # characters. Fewer are a drawing's labels


def read(content: bytes, document: str, encoding: str | None) -> list[Section]:
    with _PDFIUM, closing(_open(content)) as pdf:
        found = {number: _extracted(pdf, number) for number in range(1, len(pdf) + 1)}
        extracted = {number: each for number, each in found.items() if each}
        bookmarks = list(_bookmarks(pdf, extracted))
        scans = [number for number, each in extracted.items() if each.scanned]
        pictured = [n for n, each in extracted.items() if each.unread and not each.scanned]
        pages = {number: each.page for number, each in extracted.items()}
        if ocr.is_available():
            pages |= {number: _with_ocr(pdf, extracted[number]) for number in scans + pictured}
    blocks = read_pages([pages.get(n, Page(n, 1, 1)) for n in found], bookmarks, document)
    bare = [number for number in scans if not pages[number].lines]
    stamps = {line.text for page in pages.values() for line in page.lines}  # a scanner's, say
    if scans and len(stamps) <= (len(scans) > 1) and not ocr.is_available():
        raise ocr.OcrMissingError("a scan")
    if not blocks:
        raise RagDialogError("it has no text that can be read; export or scan it again")
    if ocr.is_available():
        warn(logger, document, "found no text that can be read on pages", bare)
    else:
        warn(logger, document, f"left out scanned pages, which need {ocr.EXTRA}", scans)
        warn(
            logger, document, f"left out pictures, whose text needs {ocr.EXTRA}, on pages", pictured
        )
    warn(logger, document, "left out damaged pages", sorted(found.keys() - extracted.keys()))
    return build_sections(blocks, document)


def _open(content: bytes) -> Any:
    try:
        pdf = pypdfium2.PdfDocument(content)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise RagDialogError(
                "it is protected by a password; save a copy without one"
            ) from error
        raise RagDialogError("it is damaged or is not a PDF; export it again") from error
    fault = f"it has over the limit of {MOST_PAGES:,} pages; split it" * (len(pdf) > MOST_PAGES)
    if pdf.get_formtype() == raw.FORMTYPE_XFA_FULL:
        fault = "it is a form that only Adobe Reader shows; print it to a PDF there"
    if fault:
        pdf.close()
        raise RagDialogError(fault)
    if pdf.get_formtype() == raw.FORMTYPE_ACRO_FORM:
        pdf.init_forms()
    return pdf


def _extracted(pdf: Any, number: int) -> Extracted | None:
    try:
        return extract(pdf, number)
    except pypdfium2.PdfiumError:
        return None


def _with_ocr(pdf: Any, extracted: Extracted) -> Page:
    """It reads the page as it is shown, so nothing that is covered comes back."""
    own, angle = extracted.page, extracted.angle
    scale = min(ocr.PIXELS_A_POINT, ocr.LONGEST_SIDE / max(own.width, own.height))
    with closing(pdf[own.number - 1]) as page:
        page.set_rotation(angle)
        with closing(page.render(scale, may_draw_forms=False)) as bitmap:
            pixels = bitmap.to_numpy()[..., :3].copy()
    # A mark for redaction only outlines its text. Text over a picture is not read twice.
    known = [(e.left, e.top - 1, e.right, e.bottom + 0.2 * e.size) for e in own.lines]
    for box in extracted.covers + ([] if extracted.scanned else known):
        left, top, right, bottom = (max(round(edge * scale), 0) for edge in box)
        pixels[top:bottom, left:right] = 255
    if extracted.scanned:
        seen = ocr.read_page(pixels, own.number, scale)
        return (
            seen
            if sum(len(e.text) for e in seen.lines) > sum(len(e.text) for e in own.lines)
            else own
        )
    for box in extracted.unread:
        left, top, right, bottom = (max(round(edge * scale), 0) for edge in box)
        seen = ocr.read_page(pixels[top:bottom, left:right], own.number, scale, upright=True)
        if sum(len(line.text) for line in seen.lines) >= _LEAST_PICTURED:
            own = _inset(own, seen, left / scale, top / scale)
    return own


def _inset(page: Page, picture: Page, x: float, y: float) -> Page:
    """A picture's text is never larger than the page's, lest it pass for a heading."""
    before = max((line.order for line in page.lines if line.baseline < y), default=-1)
    sizes = sorted(line.size for line in page.lines) or [10]
    later = [
        replace(e, order=e.order + len(picture.lines) * (e.order > before)) for e in page.lines
    ]
    lines = [
        replace(
            line,
            left=line.left + x,
            right=line.right + x,
            baseline=line.baseline + y,
            size=min(line.size, sizes[len(sizes) // 2]),
            order=before + 1 + line.order,
        )
        for line in picture.lines
    ]
    across = [Rule(r.at + y, r.start + x, r.end + x) for r in picture.across]
    down = [Rule(r.at + x, r.start + y, r.end + y) for r in picture.down]
    return replace(page, lines=later + lines, across=page.across + across, down=page.down + down)


def _bookmarks(pdf: Any, pages: dict[int, Extracted]) -> Iterator[Bookmark]:
    for bookmark in pdf.get_toc():
        target = bookmark.get_dest()
        index = target.get_index() if target else None
        if index is None or (page := pages.get(index + 1)) is None:
            continue
        try:
            title = bookmark.get_title().translate(LOOK_ALIKES).strip()
        except UnicodeError:
            continue
        if (squeezed := "".join(title.split())) in page.written and squeezed not in page.shown:
            continue  # it would give away what is covered
        mode, place = target.get_view()
        height = place[1] if mode == raw.PDFDEST_VIEW_XYZ and len(place) > 1 else None
        yield Bookmark(
            title, bookmark.level + 1, index + 1, page.page.height - height if height else 0
        )
