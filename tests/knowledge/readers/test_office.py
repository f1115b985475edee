"""Slides, and what Word and PowerPoint files hold beside their text."""

import random
from io import BytesIO

import docx
import pytest

from rag_dialog import RagDialogError
from rag_dialog.knowledge.readers import ocr, pictures, read_sections
from rag_dialog.knowledge.readers.common import noting_losses
from rag_dialog.knowledge.readers.outline import Block

BASE = "http://schemas.openxmlformats.org/"
SPACES = {
    "w": "wordprocessingml/2006/main",
    "p": "presentationml/2006/main",
    "a": "drawingml/2006/main",
    "c": "drawingml/2006/chart",
    "d": "drawingml/2006/diagram",
    "wp": "drawingml/2006/wordprocessingDrawing",
    "r": "officeDocument/2006/relationships",
}


def xml(tag, inside, more=""):
    spaces = " ".join(f'xmlns:{name}="{BASE}{path}"' for name, path in SPACES.items())
    return f"<{tag} {spaces} {more}>{inside}</{tag}>"


def relations(**targets):
    """Each has its kind for its id."""
    lines = (
        f'<Relationship Id="{kind}" Type="x/{kind}" Target="{target}" '
        f'TargetMode="{"External" if "://" in target else "Internal"}"/>'
        for kind, target in targets.items()
    )
    return f"<Relationships>{''.join(lines)}</Relationships>"


def points(*values):
    return "".join(f'<c:pt idx="{at}"><c:v>{v}</c:v></c:pt>' for at, v in enumerate(values) if v)


def line(text, style="", looks=""):
    return f"<a:p>{style}<a:r>{looks}<a:t>{text}</a:t></a:r></a:p>"


def shape(text, at=(5, 30, 90, 50), role="", more=""):
    """The slide is 100 by 100."""
    own = f'<p:ph type="{role}"/>' if role else ""
    place = '<a:off x="{}" y="{}"/><a:ext cx="{}" cy="{}"/>'.format(*at)
    return (
        f"<p:sp><p:nvSpPr><p:cNvPr {more}/><p:nvPr>{own}</p:nvPr></p:nvSpPr>"
        f"<p:spPr><a:xfrm>{place}</a:xfrm></p:spPr>"
        f"<p:txBody>{text if text.startswith('<') else line(text)}</p:txBody></p:sp>"
    )


def title(text):
    return shape(text, (5, 5, 90, 10), "title")


def frame(inside):
    return f"<p:graphicFrame><a:graphic><a:graphicData>{inside}</a:graphicData></a:graphic></p:graphicFrame>"  # noqa: E501


SERIES = (
    f"<c:ser><c:tx><c:v>Share</c:v></c:tx><c:cat>{points('Tea', 'Jam', 'Figs')}</c:cat>"
    f"<c:val><c:formatCode>0%</c:formatCode>{points('0.25', '', '0.5')}</c:val></c:ser>"
)
NODES = '<d:pt modelId="0" type="doc"/>' + "".join(
    f'<d:pt modelId="{name}"><d:t>{line(name)}</d:t></d:pt>' for name in ("Cook", "Chef")
)
TIES = '<d:cxn srcId="0" destId="Chef"/><d:cxn srcId="Chef" destId="Cook"/>'
SHARED = {
    "chart.xml": xml("c:chartSpace", SERIES),
    "art.xml": xml("d:dataModel", NODES + TIES),
    "scan.png": "pixels",
    "page.html": "<p>Open at nine.</p>",
    "notes.xml": xml("p:notes", shape("Said aloud.", role="body") + shape("7", role="sldNum")),
}
TARGETS = {"chart": "/chart.xml", "art": "/art.xml", "scan": "/scan.png", "page": "/page.html"}
TARGETS["web"] = "https://example.org/form"
CHART, ART = '<c:chart r:id="chart"/>', '<d:relIds r:dm="art"/>'
CHARTED = "|  | Share |\n| --- | --- |\n| Tea | 25% |\n| Figs | 50% |"


@pytest.fixture
def deck(zipped):
    def deck(*slides, hidden=(), noted=()):
        numbers = range(1, len(slides) + 1)
        order = "".join(f'<p:sldId r:id="s{n}"/>' for n in numbers)
        parts = SHARED | {
            "_rels/.rels": relations(officeDocument="deck.xml"),
            "deck.xml": xml(
                "p:presentation", f'<p:sldIdLst>{order}</p:sldIdLst><p:sldSz cx="100" cy="100"/>'
            ),
            "_rels/deck.xml.rels": relations(**{f"s{n}": f"{-n}.xml" for n in numbers}),
        }
        for n, shapes in enumerate(slides, start=1):
            inside = f"<p:cSld><p:spTree>{shapes}</p:spTree></p:cSld>"
            parts[f"{-n}.xml"] = xml("p:sld", inside, 'show="0"' * (n in hidden))
            notes = {"notesSlide": "notes.xml"} if n in noted else {}
            parts[f"_rels/{-n}.xml.rels"] = relations(**TARGETS, **notes)
        return zipped(parts)

    return deck


@pytest.fixture
def slide(outline, deck):
    def slide(shapes):
        [(_, text)] = outline(deck(title("Top") + shapes), "a.pptx")
        return text

    return slide


@pytest.fixture
def page(outline, zipped):
    def page(body, edit=str):
        parts = SHARED | {
            "_rels/.rels": relations(officeDocument="Main.xml"),
            "main.xml": edit(xml("w:document", f"<w:body>{body}</w:body>")),
            "_rels/main.xml.rels": relations(**TARGETS),
        }
        return "\n\n".join(text for _, text in outline(zipped(parts), "a.docx"))

    return page


def test_each_slide_is_a_section_under_the_decks_title(deck):
    content = deck(
        title("Induction"),
        title("Fire") + shape("Leave."),
        title("Fire (cont.)") + shape("Wait outside.") + shape("3", role="sldNum"),
        title("Draft") + shape("Old."),
        shape("Parking", (5, 5, 90, 10)) + shape("Use the yard."),
        title("The gate shuts at six"),
        hidden=[4],
        noted=[5],
    )
    with noting_losses() as losses:
        sections = read_sections(content, "a.pptx")
    assert [(each.path, each.text, each.pages) for each in sections] == [
        ("Induction > Fire", "Leave.\n\nWait outside.", (2, 3)),
        ("Induction > Parking", "Use the yard.\n\nSaid aloud.", (5,)),
        ("Induction > The gate shuts at six", "The gate shuts at six", (6,)),
    ]
    assert losses == ["left out hidden slides: 4"]


@pytest.mark.parametrize("seed", range(5))
def test_columns_are_read_in_turn_however_their_shapes_are_stacked(slide, seed):
    places = [(5, 20, 90, 8), (5, 30, 40, 8), (5, 40, 40, 30), (55, 30, 40, 8), (55, 40, 40, 30)]
    shapes = [shape(f"Part {n}", at) for n, at in enumerate([*places, (5, 75, 90, 8)])]
    random.Random(seed).shuffle(shapes)
    assert slide("".join(shapes)).split()[1::2] == list("012345")


def test_a_slide_that_only_announces_the_next_is_no_answer(outline, deck):
    slides = *map(title, ("Park", "No dogs", "Fees")), title("Daily fees") + shape("Two pounds.")
    assert [text for _, text in outline(deck(*slides), "a.pptx")] == ["No dogs", "Two pounds."]


def test_labels_stay_with_the_values_beside_them(slide):
    names = shape("Tea", (5, 30, 20, 10)) + shape("Jam", (5, 50, 20, 10))
    assert slide(names + shape("3p", (30, 30, 60, 10)) + shape("5p", (30, 50, 60, 10))) == (
        "Tea: 3p\n\nJam: 5p"
    )


def test_what_does_not_show_on_a_slide_is_left_out(outline, deck):
    moved = '<a:off x="200" y="0"/><a:ext cx="9" cy="9"/><a:chOff/><a:chExt cx="99" cy="99"/>'
    group = f"<p:grpSp><p:grpSpPr><a:xfrm>{moved}</a:xfrm></p:grpSpPr>{shape('Away')}</p:grpSp>"
    struck = shape(line("10", looks='<a:rPr strike="sngStrike"/>') + line("15"))
    shapes = struck + group + shape("Hid", more='hidden="1"') + shape("Acme", (5, 92, 20, 5))
    content = deck(title("A") + shapes, title("B") + shapes)
    assert [text for _, text in outline(content, "a.pptx")] == ["15", "15"]


def test_a_slides_lists_links_and_signs_read_as_they_show(slide):
    step = '<a:pPr><a:buAutoNum type="arabicPeriod" startAt="3"/></a:pPr>'
    under = '<a:pPr lvl="1"><a:buChar/></a:pPr>'
    linked = line("Apply", step, '<a:rPr><a:hlinkClick r:id="web"/></a:rPr>')
    micro = '<a:r><a:rPr><a:latin typeface="Symbol"/></a:rPr><a:t>m</a:t></a:r>'
    area = f'<a:p>{under}{micro}<a:r><a:rPr baseline="30000"/><a:t>2</a:t></a:r></a:p>'
    assert slide(shape(linked + area + line("Pay", step))) == (
        "3. [Apply](https://example.org/form)\n   - µ²\n4. Pay"
    )


def test_a_slides_table_repeats_merged_cells(slide):
    def cell(text, more=""):
        return f"<a:tc {more}><a:txBody>{line(text)}</a:txBody></a:tc>"

    rows = (
        cell("Room") + cell("Mon") + cell("Tue"),
        cell("Hall") + cell("5") + cell("", 'hMerge="1"'),
        cell("Yard") + cell("", 'vMerge="1"') + cell("7"),
    )
    text = slide(frame(f"<a:tbl>{''.join(f'<a:tr>{row}</a:tr>' for row in rows)}</a:tbl>"))
    assert text.endswith("| Hall | 5 | 5 |\n| Yard | 5 | 7 |")


def drawing(inside):
    data = f"<a:graphic><a:graphicData>{inside}</a:graphicData></a:graphic>"
    size = '<wp:extent cx="6000000" cy="8000000"/>'
    return f"<w:p><w:r><w:drawing><wp:inline>{size}{data}</wp:inline></w:drawing></w:r></w:p>"


def words(text):
    return f"<w:r><w:t>{text}</w:t></w:r>"


def field(code, result="", form=""):
    mark = '<w:r><w:fldChar w:fldCharType="{}">{}</w:fldChar></w:r>'.format
    shown = mark("separate", "") + words(result) if result else ""
    return (
        f"{mark('begin', form)}<w:r><w:instrText>{code}</w:instrText></w:r>{shown}{mark('end', '')}"
    )


@pytest.mark.parametrize(("graphic", "text"), [(CHART, CHARTED), (ART, "- Chef\n   - Cook")])
def test_charts_and_smartart_are_read_in_both(slide, page, graphic, text):
    assert slide(frame(graphic)) == page(drawing(graphic)) == text


def test_a_pasted_scan_is_read_or_the_install_command_is_given(slide, page, monkeypatch):
    blip = '<a:blip r:embed="scan"/>'
    monkeypatch.setattr(ocr, "is_available", lambda: False)
    with pytest.raises(RagDialogError, match="pip install"):
        page(drawing(blip))
    monkeypatch.setattr(pictures, "picture_blocks", lambda content: [Block(content.decode())])
    assert page(drawing(blip)) == slide(f"<p:pic><p:blipFill>{blip}</p:blipFill></p:pic>")
    assert page(drawing(blip)) == "pixels"


@pytest.mark.parametrize(
    ("inside", "text"),
    [
        (f'<w:hyperlink r:id="web" w:anchor="a">{words("Go")}</w:hyperlink>', "[Go]({}#a)"),
        (f'<w:hyperlink w:anchor="a">{words("Go")}</w:hyperlink>', "Go"),
        (field('HYPERLINK \\o "Tip" "{}" \\l "a"', "Go") + words("!"), "[Go]({}#a)!"),
        (f"<w:fldSimple w:instr='HYPERLINK {{}}'>{words('Go')}</w:fldSimple>", "[Go]({})"),
        (field("", form="<w:ffData><w:checkBox><w:checked/></w:checkBox></w:ffData>"), "☒"),
        (field("SYMBOL 109 \\f Symbol") + words("g"), "µg"),
    ],
)
def test_words_links_and_fields_are_kept(page, inside, text):
    assert page(f"<w:p>{inside.format(TARGETS['web'])}</w:p>") == text.format(TARGETS["web"])


def test_an_imported_page_is_read_and_an_embedded_object_is_reported(page):
    with noting_losses() as losses:
        text = page(f'<w:p>{words("See.")}<w:r><w:object/></w:r></w:p><w:altChunk r:id="page"/>')
    assert (text, losses) == (
        "See.\n\nOpen at nine.",
        ['embedded objects were not read: after "See."'],
    )


def test_nested_tables_and_stacked_rows_keep_values_with_their_names(page):
    def table(*rows):
        cells = ("".join(f"<w:tc>{each}</w:tc>" for each in row) for row in rows)
        return f"<w:tbl>{''.join(f'<w:tr>{row}</w:tr>' for row in cells)}</w:tbl>"

    def lines(*texts):
        return "".join(f"<w:p>{words(text)}</w:p>" for text in texts)

    inner = table(map(lines, ("Size", "Day", "Week")), map(lines, ("Big", "5", "20")))
    stacked = lines("Tent", "Stove"), lines("£4", "£2")
    assert page(table(map(lines, ("Item", "Price")), (lines("Van"), inner), stacked)).endswith(
        "| Van | Size: Big, Day: 5, Week: 20 |\n| Tent | £4 |\n| Stove | £2 |"
    )


def test_a_strict_file_opens(page):
    def strict(text):
        return text.replace(BASE, "http://purl.oclc.org/ooxml/").replace("/2006", "")

    assert page(f"<w:p>{words('Hello.')}</w:p>", strict) == "Hello."


def test_a_file_under_the_wrong_suffix_is_named(outline, word):
    for content, cause in ((b"\xd0\xcf\x11\xe0old", "older Office"), (word(""), r"is a \.docx")):
        with pytest.raises(RagDialogError, match=cause):
            outline(content, "a.pptx")


def fill(colour, change=""):
    return f'<a:solidFill><a:srgbClr val="{colour}">{change}</a:srgbClr></a:solidFill>'


def panel(colour, at=(0, 25, 100, 60), change="", more=""):
    paint = f'</a:xfrm><a:prstGeom prst="rect"/>{fill(colour, change)}'
    return shape("", at, more=more).replace("</a:xfrm>", paint)


def inked(colour, more=""):
    return shape(line("Code 41", looks=f"<a:rPr>{fill(colour)}{more}</a:rPr>"))


@pytest.mark.parametrize(
    ("shapes", "shown"),
    [
        (inked("FFFFFF"), False),
        (panel("003366") + inked("FFFFFF"), True),
        (panel("003366") + inked("003366"), False),
        (panel("003366", (0, 25, 40, 60)) + inked("FFFFFF"), True),
        (inked("000000", '<a:highlight><a:srgbClr val="000000"/></a:highlight>'), False),
        (inked("FFFFFF", f"<a:ln>{fill('000000')}</a:ln>"), True),
        (inked("000000") + panel("FFFFFF"), False),
        (inked("000000") + panel("FFFF00", change='<a:alpha val="40000"/>'), True),
        (inked("000000") + panel("FFFFFF", (0, 70, 100, 30)), True),
        (inked("000000") + panel("FFFFFF", more='id="7"') + '<p:spTgt spid="7"/>', True),
    ],
)
def test_slide_text_is_read_only_if_it_can_be_seen(slide, shapes, shown):
    assert ("Code 41" in slide(shape("Seen.", (5, 16, 90, 5)) + shapes)) == shown


def test_text_with_a_black_bar_on_it_is_left_out_and_reported(slide):
    with noting_losses() as losses:
        text = slide(
            shape("Seen.", (5, 16, 90, 5)) + inked("111111") + panel("000000", (20, 31, 20, 5))
        )
    assert (text, losses) == ("Seen.", ["left out text that a black bar covers in part: slide 1"])


def test_labels_and_values_in_turn_across_a_word_table_are_fields(page):
    def table(*rows):
        cell = "<w:tc><w:p><w:r><w:t>{}</w:t></w:r></w:p></w:tc>"
        lines = (f"<w:tr>{''.join(map(cell.format, row.split()))}</w:tr>" for row in rows)
        return page(f"<w:tbl>{''.join(lines)}</w:tbl>")

    assert table("Name Ann Team Sales", "Phone 4411 City York") == (
        "- Name: Ann\n- Team: Sales\n- Phone: 4411\n- City: York"
    )
    assert table("Name Team Phone City", "Ann Sales 4411 York").startswith("| Name | Team |")


def test_a_plain_line_above_the_first_chapter_is_the_title(outline):
    document, stream = docx.Document(), BytesIO()
    for text in ("门禁制度", "第一章 总则", "第一条 进门须刷卡。"):
        document.add_paragraph(text)
    document.save(stream)
    assert outline(stream.getvalue(), "a.docx") == [
        ("门禁制度 > 第一章 总则", "第一条 进门须刷卡。")
    ]


@pytest.mark.parametrize("upright", [False, True])
def test_a_timelines_texts_follow_their_dates_on_whichever_side_they_stand(slide, upright):
    def at(along, across):
        return (across, along, 15, 15) if upright else (along, across, 15, 15)

    events = {"2012": "Founded", "2016": "First shop", "2021": "Went abroad"}
    shapes = "".join(
        shape(year, at(30 + 20 * n, 50)) + shape(event, at(30 + 20 * n, 30 if n % 2 else 70))
        for n, (year, event) in enumerate(events.items())
    )
    assert slide(shapes) == "2012: Founded\n\n2016: First shop\n\n2021: Went abroad"
