"""A PDF gives the text that its pages show."""

from io import BytesIO

import pytest
from PIL import Image, ImageDraw
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfdoc
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.pdfmetrics import registerFont, stringWidth
from reportlab.pdfgen.canvas import Canvas

from rag_dialog.knowledge.readers import read_sections

LEFT = 72 + stringWidth("The rent is ", "Helvetica", 12)
WIDTH = stringWidth("4,750", "Helvetica", 12)
BOX = (LEFT, 697, WIDTH, 13)
CORNERS = (LEFT, 697, LEFT + WIDTH, 710)
WHOLE, BLACKED, BLANKED = (f"The rent is {x}a year." for x in ("4,750 ", "███ ", ""))


def sentence(canvas, mode=0):
    canvas.drawString(72, 700, WHOLE, mode=mode)


def box(canvas, colour="black", alpha=1, place=BOX):
    canvas.saveState()
    canvas.setFillColor(colour, alpha)
    canvas.rect(*place, stroke=0, fill=1)
    canvas.restoreState()


def picture(canvas, colour, place=BOX):
    canvas.drawImage(ImageReader(Image.new("RGBA", (8, 8), colour)), *place, mask="auto")


def note(canvas, kind, **entries):
    values = {"Rect": CORNERS} | entries
    arrays = {name: pdfdoc.PDFArray(list(value)) for name, value in values.items()}
    canvas._addAnnotation(pdfdoc.PDFDictionary({"Subtype": pdfdoc.PDFName(kind), **arrays}))


def in_a_form(canvas):
    canvas.beginForm("bar")
    box(canvas, place=(0, 0, WIDTH / 2, 6.5))
    canvas.endForm()
    canvas.transform(2, 0, 0, 2, *BOX[:2])
    canvas.doForm("bar")


def marker_pen(canvas):
    canvas.setLineWidth(12)
    canvas.line(LEFT, 704, LEFT + WIDTH, 704)


def highlighter(canvas):
    canvas.setBlendMode("Multiply")
    box(canvas, "yellow")


def read(*steps, **options):
    canvas = Canvas(BytesIO(), **options)
    for step in steps:
        step(canvas)
    return "\n".join(section.text for section in read_sections(canvas.getpdfdata(), "a.pdf"))


@pytest.mark.parametrize(
    ("over", "shown"),
    [
        (box, BLACKED),
        (in_a_form, BLACKED),
        (marker_pen, BLACKED),
        (lambda c: picture(c, "black"), BLACKED),
        (lambda c: note(c, "Redact"), BLACKED),
        (lambda c: note(c, "Square", IC=(0, 0, 0)), BLACKED),
        (lambda c: box(c, "white"), BLANKED),
        (lambda c: box(c, "red"), BLANKED),
        (lambda c: c.line(LEFT, 703.5, LEFT + WIDTH, 703.5), BLANKED),
        (lambda c: note(c, "StrikeOut"), BLANKED),
        (lambda c: box(c, "white", place=(LEFT + 10, 697, 20, 13)), "The rent is 4,███ a year."),
        (lambda c: (c.setLineWidth(1.6), c.line(LEFT, 704, LEFT + WIDTH, 704)), BLANKED),
        (lambda c: note(c, "Text"), WHOLE),
        (highlighter, WHOLE),
        (lambda c: box(c, "black", alpha=0.3), WHOLE),
        (lambda c: picture(c, (0, 0, 0, 0)), WHOLE),
        (lambda c: c.rect(*BOX), WHOLE),
        (lambda c: c.line(LEFT, 698.5, LEFT + WIDTH, 698.5), WHOLE),
        (lambda c: c.line(20, 703.5, 500, 703.5), WHOLE),
        (lambda c: note(c, "Highlight", C=(1, 1, 0)), WHOLE),
        (lambda c: note(c, "Square", C=(1, 0, 0)), WHOLE),
    ],
)
def test_what_is_laid_over_text_hides_it_if_it_is_opaque_or_strikes_it(over, shown):
    assert read(sentence, over) == shown


@pytest.mark.parametrize(("colour", "shown"), [("black", BLACKED), ("silver", WHOLE)])
def test_a_ground_hides_text_of_its_own_colour(colour, shown):
    assert read(lambda c: box(c, colour), sentence) == shown


def test_a_label_on_a_box_is_read_and_what_it_covers_is_not():
    def label(canvas):
        canvas.setFillColor("white")
        canvas.drawString(LEFT, 700, "n/a")

    text = read(sentence, box, label)
    assert "n/a" in text and not set(text) & set("4750")


def test_a_box_is_found_on_a_turned_and_cropped_page():
    turned = {"pagesize": (842, 842), "cropBox": (40, 300, 500, 800)}
    assert read(lambda c: c.setPageRotation(90), sentence, box, **turned) == BLACKED


def test_a_box_is_found_over_a_font_that_is_not_embedded():
    registerFont(UnicodeCIDFont("STSong-Light"))
    steps = (
        lambda c: c.drawString(72, 700, "租金四千元。"),
        lambda c: box(c, place=(96, 696, 24, 15)),
    )
    assert read(*steps, initialFontName="STSong-Light") == "租金███元。"


def clip(canvas):
    path = canvas.beginPath()
    path.rect(0, 0, 10, 10)
    canvas.clipPath(path, stroke=0)


@pytest.mark.parametrize(
    "hide",
    [
        lambda c: c.setFillColor("white"),
        lambda c: c.setFillAlpha(0),
        lambda c: c.addLiteral("3 Tr"),
        lambda c: c.setFontSize(0.5),
        lambda c: c.translate(-400, 0),
        clip,
    ],
)
def test_invisible_text_is_left_out(hide):
    assert read(sentence, hide, lambda c: c.drawString(72, 600, "Offer less.")) == WHOLE


def test_text_that_is_clipped_away_is_left_out_where_other_text_shows():
    assert read(sentence, clip, lambda c: c.drawString(72, 701, "Offer less.")) == WHOLE


def scan(canvas, bar=False):
    image = Image.new("L", (595, 842), 245)
    pen = ImageDraw.Draw(image)
    pen.text((72, 131), WHOLE, fill=0)
    if bar:
        pen.rectangle((LEFT - 3, 130, LEFT + WIDTH + 3, 146), fill=0)
    canvas.drawImage(ImageReader(image), 0, 0, 595, 842)


def layer(canvas):
    sentence(canvas, mode=3)


@pytest.mark.parametrize(
    ("steps", "shown"),
    [
        ((scan, layer), WHOLE),
        ((sentence, scan), WHOLE),
        ((scan, layer, box), BLACKED),
        ((lambda c: scan(c, bar=True), layer), BLACKED),
    ],
)
def test_the_ocr_layer_of_a_scan_is_read_but_for_what_is_blacked_out(steps, shown):
    assert read(*steps) == shown


def test_a_bookmark_does_not_give_away_what_is_covered():
    def rest(canvas):
        canvas.drawString(72, 600, "Terms")
        canvas.drawString(72, 580, "Pay in May.")
        for title in (WHOLE, "Terms"):
            canvas.bookmarkPage(title)
            canvas.addOutlineEntry(title, title)

    assert read(sentence, box, rest) == f"{BLACKED}\nPay in May."


@pytest.mark.parametrize(("font", "shown"), [("Symbol", "µ"), ("Helvetica", "□")])
def test_a_private_code_is_read_by_its_font_and_never_dropped_from_a_value(font, shown):
    cmap = "1 begincodespacerange <00> <FF> endcodespacerange 1 beginbfchar <6D> <F06D> endbfchar"
    page = "BT /A 12 Tf 72 700 Td (Take 5 ) Tj /B 12 Tf (m) Tj /A 12 Tf (g daily.) Tj ET"
    plain = "/Type/Font/Subtype/Type1/BaseFont"
    fonts = f"/A <<{plain}/Helvetica>> /B <<{plain}/{font}/ToUnicode 5 0 R>>"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R/Contents 4 0 R/Resources<</Font<<{fonts}>>>>>>",
        *(f"<</Length {len(each)}>>stream\n{each}\nendstream" for each in (page, cmap)),
    ]
    body = "".join(f"{n} 0 obj {each} endobj\n" for n, each in enumerate(objects, start=1))
    [section] = read_sections(f"%PDF-1.4\n{body}trailer <</Root 1 0 R>>".encode(), "a.pdf")
    assert section.text == f"Take 5 {shown}g daily."


@pytest.mark.parametrize("over", [box, lambda c: box(c, "white"), lambda c: note(c, "Redact")])
def test_a_link_does_not_give_away_what_is_covered(over):
    def linked(canvas):
        canvas.linkURL("https://example.org/rent", (LEFT, 697, LEFT + WIDTH, 710))

    assert "example.org" not in read(sentence, linked, over)


@pytest.mark.parametrize(
    ("kind", "entries", "shown"),
    [("Redact", {}, False), ("Square", {"IC": (0, 0, 0)}, False), ("Square", {}, True)],
)
def test_a_form_does_not_give_away_what_is_covered(kind, entries, shown):
    def field(canvas):
        canvas.drawString(72, 740, "Rent")
        canvas.acroForm.textfield(value="950", x=LEFT, y=697, width=WIDTH, height=13, fontSize=9)

    assert ("950" in read(field, lambda c: note(c, kind, **entries))) == shown
