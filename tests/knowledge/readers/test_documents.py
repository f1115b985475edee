from concurrent.futures import ThreadPoolExecutor

import pytest
from docx.oxml.ns import nsdecls
from hypothesis import given, settings
from hypothesis import strategies as st
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.pdfgen.canvas import Canvas

from rag_dialog import RagDialogError
from rag_dialog.knowledge.readers import READERS, read_sections

LONG = "Hold the small button on the back of the router down with a pen until the green front light"


def run(text, looks=""):
    return f'<w:r><w:rPr>{looks}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def para(text, style="Normal", looks=""):
    inside = text if text.startswith("<") else run(text, looks)
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr>{inside}</w:p>'


def test_word_headings_come_from_names_parents_and_outline_levels(outline, word):
    styles = (
        '<w:style w:styleId="2"><w:name w:val="标题 1"/></w:style>'
        '<w:style w:styleId="Mine"><w:basedOn w:val="Heading2"/></w:style>'
        '<w:style w:styleId="Deep"><w:pPr><w:outlineLvl w:val="8"/></w:pPr></w:style>'
    )
    body = para("T", "Title") + para("A", "2") + para("B", "Mine") + para("One") + para("C", "Deep")
    assert outline(word(body + para("."), styles), "a.docx") == [
        ("T > A > B", "One"),
        ("T > A > B > C", "C"),
    ]


def test_word_lists_keep_their_numbers_and_tables_their_cells(outline, word):
    row = f"<w:tr><w:tc>{para('Age')}</w:tc><w:tc>{para('Dose')}</w:tc></w:tr>"
    rows = row + row.replace("Age", "6").replace("Dose", "5 ml")
    body = para("A", "Heading1") + para("Ask", "ListNumber") + para("Pay", "ListNumber")
    assert outline(word(f"{body}<w:tbl>{rows}</w:tbl>"), "a.docx") == [
        ("A", "1. Ask\n2. Pay\n\n| Age | Dose |\n| --- | --- |\n| 6 | 5 ml |")
    ]


def test_word_text_is_read_as_it_looks_with_changes_accepted(outline, word):
    contents = (
        '<w:r><w:fldChar w:fldCharType="begin"/><w:instrText>TOC \\o</w:instrText></w:r>'
        f'{run("A 1")}<w:r><w:fldChar w:fldCharType="end"/></w:r>'
    )
    text = (
        f"<w:hyperlink>{run('See ')}</w:hyperlink><w:del>{run('old ')}</w:del>"
        f"<w:ins>{run('new ')}</w:ins><w:sdt><w:sdtContent>{run('rules')}</w:sdtContent></w:sdt>"
        f"<w:r><w:pict><w:txbxContent>{para('Boxed')}</w:txbxContent></w:pict></w:r>"
    )
    content = word(para(contents) + para("A", "Heading1") + para(text))
    assert outline(content, "a.docx") == [("A", "See new rules\n\nBoxed")]


def test_bold_lines_stand_in_for_headings_but_a_warning_does_not(outline, word):
    lines = ["*Fees", "Five.", "*Warning:", "No cash.", "*Hours", "Nine.", "*The end"]
    body = "".join(para(line.lstrip("*"), looks="<w:b/>" * ("*" in line)) for line in lines)
    assert outline(word(body), "a.docx") == [
        ("Fees", "Five.\n\nWarning:\n\nNo cash."),
        ("Hours", "Nine.\n\nThe end"),
    ]


def test_a_page_gives_its_content_without_chrome_or_escapes(outline):
    page = (
        "<nav>Home</nav><header><h1>Shop</h1>Log in</header><script>x()</script>"
        "<p>2 * a_b &amp; 10<sup>3</sup><p hidden>Draft</p><h2><button>How?</button></h2>"
        "<ol start=2 class=answer hidden><li>Ask<ul><li>Nicely</ul><li><p>Pay</ol>"
        "<table><tr><th>A<th>B<tr><td rowspan=2>1<td>2<tr><td>3</table><footer>Legal</footer>"
    )
    assert outline(page, "a.html") == [
        ("Shop", "2 * a_b & 10³"),
        (
            "Shop > How?",
            "2. Ask\n   - Nicely\n3. Pay\n\n| A | B |\n| --- | --- |\n| 1 | 2 |\n| 1 | 3 |",
        ),
    ]


def test_a_page_saved_by_word_keeps_its_steps_under_its_title(outline):
    page = (
        "<meta charset=big5><title>退貨</title><p class=MsoToc1>目錄</p><p><![if !supportLists]>"
        "<span style='mso-list:Ignore'>1.<span>&nbsp; </span></span><![endif]>填寫\n表格<o:p></o:p>"
    )
    assert outline(page.encode("big5"), "a.htm") == [("退貨", "1. 填寫表格")]


@pytest.mark.parametrize("depth", [300, 50_000])
def test_a_page_nested_too_deeply_is_refused(outline, depth):
    with pytest.raises(RagDialogError, match="nested"):
        outline("<p>Seen</p>" + "<div>" * depth + "Deep", "a.html")


def test_ids_of_unheaded_paragraphs_outlast_edits_elsewhere():
    before, after = (read_sections(p, "a.html") for p in (b"<p>Two.", b"<p>One.<p>Two."))
    assert before == after[1:]


@pytest.mark.parametrize(("size", "bookmarks"), [(14, ()), (11, ("Reset", "Help"))])
def test_a_procedure_stays_whole_over_a_page_break(pdf, size, bookmarks):
    pages = (
        [("Reset", size), "1. Unplug it.", f"2. {LONG}"],
        ["blinks.", ("Help", size), "Call us."],
    )
    content = pdf(*pages, bookmarks=bookmarks, footer="Page {} of 2")
    assert [(s.path, s.text, s.pages) for s in read_sections(content, "a.pdf")] == [
        ("Reset", f"1. Unplug it.\n2. {LONG} blinks.", (1, 2)),
        ("Help", "Call us.", (2,)),
    ]


def test_a_pdf_with_no_headings_gives_paragraphs_by_page(pdf):
    sections = read_sections(pdf(["Alpha"], None, ["Beta"], footer="{}"), "a.pdf")
    assert [(s.text, s.pages) for s in sections] == [("Alpha", (1,)), ("Beta", (3,))]


def test_scanned_pages_are_reported(outline, pdf, caplog):
    assert outline(pdf(["Alpha"], None), "a.pdf") == [("", "Alpha")]
    assert caplog.messages[0].endswith("on pages: 2")


def test_wrapped_chinese_is_joined_without_spaces(outline, tmp_path):
    registerFont(UnicodeCIDFont("STSong-Light"))
    canvas = Canvas(str(tmp_path / "a.pdf"), initialFontName="STSong-Light", initialFontSize=12)
    lines = ["用流动的凉水冲洗伤处" * 4, "二十分钟。"]
    for row, line in enumerate(lines):
        canvas.drawString(60, 700 - 16 * row, line)
    assert outline(canvas.getpdfdata(), "a.pdf") == [("", "".join(lines))]


def test_scans_and_passwords_are_named_as_the_cause(outline, pdf):
    for content, cause in ((pdf(None), "scan"), (pdf(["Alpha"], encrypt="word"), "password")):
        with pytest.raises(RagDialogError, match=cause):
            outline(content, "a.pdf")


def test_pdfs_can_be_read_from_several_threads(outline, pdf):
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(outline, [pdf([f"Fee {n}."]) for n in range(20)], ["a.pdf"] * 20)
    assert list(results) == [[("", f"Fee {n}.")] for n in range(20)]


@pytest.fixture(scope="module")
def samples(word, xlsx, pdf):
    return {
        ".md": b"---\na: [1]\n---\n# A\nOne",
        ".html": b"<h1>A</h1><ol><li>One</ol><table><tr><td>1<td>2<tr><td>3</table>",
        ".json": b'[{"id": "a", "text": "One"}, {"q": "Why?", "a": "So."}]',
        ".csv": b'q,a\nWhy?,"So, yes."',
        ".docx": word(para("One")),
        ".xlsx": xlsx([("q", "a"), ("Why?", "So.")]),
        ".pdf": pdf([("A", 14), "One."], pageCompression=0),
    }


@settings(max_examples=150)
@given(st.data())
def test_damaged_or_misnamed_bytes_give_sections_or_a_clear_error(samples, data):
    suffix = data.draw(st.sampled_from(sorted(samples)))
    content = bytearray(samples[suffix])
    at = data.draw(st.integers(0, len(content)))
    content[at : at + data.draw(st.integers(0, 40))] = data.draw(st.binary(max_size=8))
    name = "a" + data.draw(st.just(suffix) | st.sampled_from(sorted(READERS)))
    try:
        sections = read_sections(bytes(content), name)
    except RagDialogError as error:
        assert str(error)[0].islower() and not str(error).endswith(".")
    else:
        assert len({section.id for section in sections if section.text}) == len(sections)


def test_word_fractions_and_struck_prices_do_not_become_other_numbers(outline, word):
    one, two = (f"<m:r><m:t>{digit}</m:t></m:r>" for digit in "12")
    half = f"<m:f><m:num>{one}</m:num><m:den>{two}</m:den></m:f>"
    math = f"<m:oMath {nsdecls('m')}>{one}{half}</m:oMath>"
    text = run("Use ") + math + run(" at ") + run("5", "<w:strike/>") + run("3p.")
    assert outline(word(para(text)), "a.docx") == [("", "Use 1 1/2 at 3p.")]


def test_a_raised_digit_in_a_pdf_stays_raised(outline):
    canvas = Canvas("unused")
    text = canvas.beginText(72, 700)
    for words, rise in (("Take 10", 0), ("3", 4), (" units in 24 hours.", 0)):
        text.setRise(rise)
        text.textOut(words)
    canvas.drawText(text)
    assert outline(canvas.getpdfdata(), "a.pdf") == [("", "Take 10³ units in 24 hours.")]


def test_a_line_in_the_style_of_the_contents_is_text_if_it_names_no_page(outline, word):
    style = '<w:style w:styleId="TOC1"><w:name w:val="toc 1"/></w:style>'
    entry = para(f"{run('Fees')}<w:r><w:tab/></w:r>{run('3')}", "TOC1")
    body = para("A", "Heading1") + entry + para("Ask in room 5.1", "TOC1")
    assert outline(word(body, style), "a.docx") == [("A", "Ask in room 5.1")]


@pytest.mark.parametrize(
    ("grid", "start"),
    [
        ("Wool|Hand wash / Silk|Mesh bag / Denim|Inside out", "- Wool: Hand wash"),
        ("*Host|Ann|*Guest|Bo / *Wine|Red|*Music|Jazz", "- Host: Ann\n- Guest: Bo"),
        ("Seller|Oak Ltd|Buyer|Elm Inc. / Goods|Logs|Law|Irish", "- Seller: Oak Ltd"),
        ("Leak|Gas board|Free / Lift|Otis|Paid / Keys|Porter|Free", "|  |  |  |"),
        ("Saw|Shed|4 / Axe|Barn|12", "|  |  |  |"),
        ("*Fabric|*Wash / Silk|Mesh bag / Denim|Inside out", "| Fabric | Wash |"),
        ("Country|Capital / Peru|Lima / Chad|N'Djamena", "| Country | Capital |"),
        ("Tool|Kept|Left / Saw|Shed|4 / Axe|Barn|12", "| Tool | Kept | Left |"),
    ],
)
def test_a_first_row_that_is_set_like_the_rest_may_be_no_header(outline, word, grid, start):
    def markup(row, cell):
        rows = ("".join(map(cell, each.split("|"))) for each in grid.split(" / "))
        return "".join(map(row.format, rows))

    def word_cell(text):
        return f"<w:tc>{para(text.lstrip('*'), looks='<w:b/>' * text.count('*'))}</w:tc>"

    page = markup("<tr>{}", lambda text: f"<td><b>{text[1:]}</b>" if "*" in text else f"<td>{text}")
    body = f"<w:tbl>{markup('<w:tr>{}</w:tr>', word_cell)}</w:tbl>"
    [(_, text)] = outline(word(para("A", "Heading1") + body), "a.docx")
    assert text.startswith(start)
    assert outline(f"<h1>A</h1><table>{page}</table>", "a.html") == [("A", text)]
