"""Finds what a PDF page has besides its text: rules, links, pictures and what is typed on it."""

import ctypes
from collections.abc import Callable, Iterator
from typing import Any

import pypdfium2
from pypdfium2 import raw

from rag_dialog.knowledge.readers.glyphs import REDACTED
from rag_dialog.knowledge.readers.pdf_canvas import Canvas
from rag_dialog.knowledge.readers.pdf_hidden import annotations

Box = tuple[float, float, float, float]
"""Left, bottom, right and top, in the page's points."""

_MOST_SEGMENTS = 5000
_THICKEST_RULE = 3
_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_TICKED = raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON
_TYPED = raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX


def find_rules(canvas: Canvas) -> Iterator[Box]:
    """Straight strokes and thin boxes, and the edges of shaded boxes. Each has no thickness."""
    filled, stroked = ctypes.c_int(), ctypes.c_int()
    for drawn in (each for each in canvas.objects if each.kind == raw.FPDF_PAGEOBJ_PATH):
        raw.FPDFPath_GetDrawMode(drawn.handle, filled, stroked)
        outlined = stroked.value and _shows(raw.FPDFPageObj_GetStrokeColor, drawn.handle)
        if not outlined and not (
            filled.value and _shows(raw.FPDFPageObj_GetFillColor, drawn.handle)
        ):
            continue
        for points in _figures(drawn.handle, drawn.matrix):
            xs, ys = zip(*points, strict=True)
            left, bottom, right, top = min(xs), min(ys), max(xs), max(ys)
            if top - bottom < _THICKEST_RULE:
                yield left, (top + bottom) / 2, right, (top + bottom) / 2
            elif right - left < _THICKEST_RULE:
                yield (left + right) / 2, bottom, (left + right) / 2, top
            elif outlined:
                for (x0, y0), (x1, y1) in zip(points, points[1:], strict=False):  # noqa: RUF007
                    if min(abs(x1 - x0), abs(y1 - y0)) < 1:
                        yield min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)
            elif len(points) < 7:
                yield from ((left, y, right, y) for y in (bottom, top))


def find_pictures(canvas: Canvas) -> list[Box]:
    return [each.box for each in canvas.objects if each.kind == raw.FPDF_PAGEOBJ_IMAGE]


def find_links(pdf: Any, page: Any) -> Iterator[tuple[Box, str]]:
    """Those that lead out of the document."""
    position, handle, box = ctypes.c_int(), raw.FPDF_LINK(), raw.FS_RECTF()
    while raw.FPDFLink_Enumerate(page, position, ctypes.byref(handle)):
        target = ctypes.create_string_buffer(2000)
        action = raw.FPDFLink_GetAction(handle)
        if action and raw.FPDFAction_GetURIPath(pdf, action, target, len(target)):
            raw.FPDFLink_GetAnnotRect(handle, box)
            yield (box.left, box.bottom, box.right, box.top), target.value.decode(errors="replace")


def find_typed(pdf: Any, page: Any) -> Iterator[tuple[Box, str]]:
    """What has been filled into a form, or typed onto the page."""
    box, form, covers = raw.FS_RECTF(), pdf.formenv, list(find_covers(page))
    for number in range(raw.FPDFPage_GetAnnotCount(page)):
        note, text = raw.FPDFPage_GetAnnot(page, number), ""
        kind = raw.FPDFAnnot_GetSubtype(note)
        field = raw.FPDFAnnot_GetFormFieldType(form, note) if form else None
        if kind == raw.FPDF_ANNOT_FREETEXT:
            text = _string(raw.FPDFAnnot_GetStringValue, note, b"Contents")
        elif field in _TICKED:
            text = "☑" if raw.FPDFAnnot_IsChecked(form, note) else "☐"
        elif field in _TYPED:
            secret = raw.FPDFAnnot_GetFormFieldFlags(form, note) & raw.FPDF_FORMFLAG_TEXT_PASSWORD
            text = "" if secret else _string(raw.FPDFAnnot_GetFormFieldValue, form, note)
        shown = not raw.FPDFAnnot_GetFlags(note) & _UNSEEN and raw.FPDFAnnot_GetRect(note, box)
        raw.FPDFPage_CloseAnnot(note)
        place, middle = (box.left, box.bottom, box.right, box.top), (box.bottom + box.top) / 2
        if shown and text.strip():
            covered = any(
                a < box.right and box.left < c and b < middle < d for a, b, c, d in covers
            )
            yield place, REDACTED if covered else " ".join(text.split())


def find_covers(page: Any) -> Iterator[Box]:
    """What is marked for redaction or struck out, or lies under an opaque annotation's box."""
    opacity = ctypes.c_float()
    for number, (kind, boxes) in enumerate(annotations(page)):
        note = raw.FPDFPage_GetAnnot(page, number)
        clear = raw.FPDFAnnot_GetNumberValue(note, b"CA", opacity) and opacity.value < 0.95
        filled = kind == raw.FPDF_ANNOT_SQUARE and raw.FPDFAnnot_HasKey(note, b"IC") and not clear
        raw.FPDFPage_CloseAnnot(note)
        if filled or kind in (raw.FPDF_ANNOT_REDACT, raw.FPDF_ANNOT_STRIKEOUT):
            yield from (tuple(box.tolist()) for box in boxes)


def _string(get: Callable[..., int], *arguments: object) -> str:
    buffer = (raw.FPDF_WCHAR * (get(*arguments, None, 0) // 2))()
    get(*arguments, buffer, ctypes.sizeof(buffer))
    return bytes(buffer).decode("utf-16-le", "replace").rstrip("\0")


def _shows(get_colour: Callable[..., int], handle: Any) -> bool:
    *colour, alpha = parts = [ctypes.c_uint() for _ in range(4)]
    return not get_colour(handle, *parts) or (
        alpha.value > 0 and min(c.value for c in colour) < 252
    )


def _figures(handle: Any, outer: Any) -> Iterator[list[tuple[float, float]]]:
    """The corners of each part of a path. Letters that are drawn as curves have none."""
    own, x, y = raw.FS_MATRIX(), ctypes.c_float(), ctypes.c_float()
    raw.FPDFPageObj_GetMatrix(handle, own)
    matrix, points = pypdfium2.PdfMatrix.from_raw(own).multiply(outer), list[tuple[float, float]]()
    for at in range(min(raw.FPDFPath_CountSegments(handle), _MOST_SEGMENTS)):
        segment = raw.FPDFPath_GetPathSegment(handle, at)
        kind = raw.FPDFPathSegment_GetType(segment)
        if kind != raw.FPDF_SEGMENT_LINETO:
            if len(points) > 1:
                yield points
            points = []
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        points.append(matrix.on_point(x.value, y.value))
    if len(points) > 1:
        yield points
