"""Scans and pictures, read by the real models."""

from io import BytesIO
from pathlib import Path

import pytest
from PIL import Image, ImageDraw, ImageFont
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfdoc
from reportlab.pdfgen.canvas import Canvas

from rag_dialog.errors import RagDialogError
from rag_dialog.knowledge.readers import ocr, read_sections
from rag_dialog.knowledge.readers.common import noting_losses
from tests.conftest import skip_outside_ci

CHINESE_FONT = Path("/usr/share/fonts/truetype/wqy/wqy-microhei.ttc")
NOTICE = ["The lift is out of order until 14 June, so", "please use the stairs by the car park."]


def picture(lines=NOTICE, font=None, mode="RGB", paper="white"):
    image = Image.new(mode, (700, 260), paper)
    for row, line in enumerate(lines):
        ImageDraw.Draw(image).text(
            (50, 90 + 38 * row), line, "black", font or ImageFont.load_default(28)
        )
    return image


def saved(image, kind="PNG", **options):
    image.save(stream := BytesIO(), kind, **options)
    return stream.getvalue()


def mixed():
    canvas = Canvas(BytesIO())
    canvas.drawString(72, 700, "Post is left with the porter.")
    canvas.showPage()
    canvas.drawImage(ImageReader(picture()), 40, 500, 500, 186)
    return canvas.getpdfdata()


def text_of(content, name):
    return " ".join(" ".join(section.text for section in read_sections(content, name)).split())


@pytest.mark.parametrize("angle", [0, 3, 90, 178])
def test_a_picture_is_read_whichever_way_up_it_is(angle):
    turned = picture().rotate(angle, Image.Resampling.BICUBIC, expand=True, fillcolor="white")
    assert text_of(saved(turned, "JPEG"), "a.jpg") == " ".join(NOTICE)


def test_black_text_on_a_clear_ground_is_read():
    assert text_of(saved(picture(mode="RGBA", paper=(0, 0, 0, 0))), "a.png") == " ".join(NOTICE)


def test_chinese_is_read():
    if not CHINESE_FONT.exists():
        skip_outside_ci("The font fonts-wqy-microhei is not installed.")
    image = picture(["电梯检修期间请走东侧楼梯。"], ImageFont.truetype(CHINESE_FONT, 30))
    assert text_of(saved(image, "PDF"), "a.pdf") == "电梯检修期间请走东侧楼梯。"


@pytest.mark.parametrize("ruled", [True, False])
def test_a_pictured_table_keeps_its_gaps(ruled):
    rows = [
        ["Room", "Single", "Double"],
        ["Garden", "", "95"],
        ["Attic", "40", ""],
        ["Loft", "55", "80"],
    ]
    image = Image.new("RGB", (700, 320), "white")
    pen = ImageDraw.Draw(image)
    for r, row in enumerate(rows):
        for c, cell in enumerate(row):
            x, y = 40 + 200 * c, 40 + 56 * r
            pen.rectangle(
                (x, y, x + 200, y + 56), outline="black" if ruled else None, width=ruled * 2
            )
            pen.text((x + 14, y + 12), cell, "black", ImageFont.load_default(26))
    [section] = read_sections(saved(image), "a.png")
    assert section.text.split("\n")[2:] == [f"| {' | '.join(row)} |" for row in rows[1:]]


def test_each_page_of_a_tiff_file_is_read():
    content = saved(picture(["Open on Monday."]), "TIFF", save_all=True, append_images=[picture()])
    last = read_sections(content, "a.tif")[-1]
    assert "14 June" in last.text and last.pages[-1] == 2


def test_a_scanned_page_is_read_among_typed_ones():
    assert text_of(mixed(), "a.pdf") == " ".join(["Post is left with the porter.", *NOTICE])


def test_a_picture_with_no_text_gives_nothing():
    assert read_sections(saved(picture([])), "a.png") == []


def test_without_the_extra_what_is_left_out_is_named(monkeypatch):
    monkeypatch.setattr(ocr, "is_available", lambda: False)
    for name, kind in (("a.png", "PNG"), ("a.pdf", "PDF")):
        with pytest.raises(RagDialogError, match=r"pip install .*\[ocr\]"):
            read_sections(saved(picture(), kind), name)
    with noting_losses() as losses:
        assert text_of(mixed(), "a.pdf") == "Post is left with the porter."
    assert losses == [f"left out scanned pages, which need {ocr.EXTRA}: 2"]


def test_text_over_a_picture_is_read_once():
    canvas = Canvas(BytesIO())
    canvas.drawImage(ImageReader(picture()), 40, 500, 500, 186)
    canvas.drawString(72, 660, "Ground floor")
    for y in (460, 445, 430, 415):
        canvas.drawString(72, y, "Post is left with the porter until noon.")
    text = text_of(canvas.getpdfdata(), "a.pdf")
    assert text.count("Ground floor") == 1 and NOTICE[0] in text


def test_what_is_marked_for_redaction_on_a_scan_is_not_read():
    canvas = Canvas(BytesIO(), pagesize=(700, 260))
    canvas.drawImage(ImageReader(picture()), 0, 0, 700, 260)
    mark = {"Subtype": pdfdoc.PDFName("Redact"), "Rect": pdfdoc.PDFArray([40, 136, 660, 175])}
    canvas._addAnnotation(pdfdoc.PDFDictionary(mark))
    assert text_of(canvas.getpdfdata(), "a.pdf") == NOTICE[1]
