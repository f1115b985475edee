"""A PDF is read as a person reads it, in whatever order it is drawn."""

import random
import textwrap
from io import BytesIO

import pytest
from reportlab import platypus
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.pdfgen.canvas import Canvas

from rag_dialog.knowledge.readers import read_sections
from rag_dialog.knowledge.readers.layout.blocks import read_pages
from rag_dialog.knowledge.readers.layout.page import Line, Page

registerFont(UnicodeCIDFont("STSong-Light"))

ENGLISH = {
    "Lanterns": "Lanterns are lit at dusk by the warden and are put out before the gate is shut.",
    "Moorings": "Each mooring holds one boat, which may stay for three nights without any permit.",
    "Showers": "The showers take tokens, and these are sold at the chandlery until five o'clock.",
    "Fuel": "Diesel is pumped on the north quay on weekdays, and at other times by arrangement.",
    "Pets": "Dogs are kept on a lead on the pontoons and are not allowed into the club house.",
    "Waste": "Old oil goes into the green tank behind the office and never into the harbour.",
}
CHINESE = {
    "一、开放时间": "阅览室每天上午九点开放，晚上八点半停止入馆，法定节假日的安排另行通知。",
    "二、借阅规则": "每位读者一次可以借阅六册图书，借期为三十天，到期之前可以续借一次。",
    "三、遗失赔偿": "图书遗失的，应当按照原价的两倍赔偿，或者购买同一版本的新书归还本馆。",
    "四、自习座位": "自习座位需要提前一天在服务台预约，迟到二十分钟以上的，座位不再保留。",
}
ROWS = [
    ["Boat", "Hour", "Half day", "Deposit"],
    ["Canoe", "£8", "", "£20"],
    ["Sailing dinghy", "", "£45", "£100"],
    ["Pedalo", "£6", "£15", ""],
    ["Launch", "£30", "£90", "£250"],
]


def drawn(*pages, **options):
    """A page is a list of texts, each with its x, y and perhaps font and size, or of functions."""
    canvas = Canvas(BytesIO(), **options)
    for page in pages:
        for step in page:
            canvas.saveState()
            if callable(step):
                step(canvas)
            else:
                text, x, y, *font = step
                canvas.setFont(*font or ("Helvetica" if text < "\u2e80" else "STSong-Light", 10))
                canvas.drawString(x, y, text)
            canvas.restoreState()
        canvas.showPage()
    return canvas.getpdfdata()


def flowed(*parts):
    stream, style = BytesIO(), getSampleStyleSheet()["Normal"]
    story = [platypus.Paragraph(part, style) if isinstance(part, str) else part for part in parts]
    platypus.SimpleDocTemplate(stream).build(story)
    return stream.getvalue()


def text_of(content):
    return "\n\n".join(section.text for section in read_sections(content, "a.pdf"))


def rows_of(content):
    lines = (line for line in text_of(content).split("\n") if line.startswith("|"))
    return [[c.strip() for c in line.split("|")[1:-1]] for line in lines if "---" not in line]


def cells(rows, top=700, xs=(72, 200, 280, 360, 440), step=16):
    placed = (
        (cell, xs[c], top - step * r) for r, row in enumerate(rows) for c, cell in enumerate(row)
    )
    return [each for each in placed if each[0]]


@pytest.mark.parametrize("order", ["down", "across", "backwards"])
@pytest.mark.parametrize(("subjects", "count"), [(ENGLISH, 2), (ENGLISH, 3), (CHINESE, 2)])
def test_columns_are_read_downwards(outline, subjects, count, order):
    lines, each = [], len(subjects) // count
    for column in range(count):
        x, y = 50 + column * 510 // count, 700 - 5 * column * (order == "across" and count == 3)
        for title, text in list(subjects.items())[column * each :][:each]:
            lines.append((title, x, y, *(("Helvetica-Bold", 10) if title.isascii() else ())))
            for line in textwrap.wrap(text, 96 // count if title.isascii() else 14):
                lines.append((line, x, y := y - 13))
            y -= 26
    keys = {"down": lambda e: 0, "across": lambda e: -e[2], "backwards": lambda e: -e[1]}
    closing = (
        "These rules were agreed by the committee, and they hold until it has met again next year."
    )
    page = [
        ("Rules", 50, 740, "Helvetica", 20),
        *sorted(lines, key=keys[order]),
        (closing, 50, 500),
    ]
    expected = [(f"Rules > {title}", text) for title, text in subjects.items()]
    expected[-1] = expected[-1][0], f"{expected[-1][1]}\n\n{closing}"
    assert outline(drawn(page), "a.pdf") == expected


@pytest.mark.parametrize("order", [lambda e: 0, lambda e: e[1], lambda e: e[0]])
def test_a_table_without_rules_keeps_its_gaps(order):
    page = [("Prices include a life jacket.", 72, 730), *sorted(cells(ROWS), key=order)]
    assert rows_of(drawn([*page, ("Pay at the hut.", 72, 600)])) == ROWS


@pytest.mark.parametrize("seed", range(40))
def test_every_value_of_a_random_table_stays_under_its_header(seed):
    chance, style = random.Random(seed), getSampleStyleSheet()["Normal"]
    width, words = chance.randint(3, 5), " ".join(ENGLISH.values()).split()
    rows = [[*["Name", "Spring", "Summer", "Autumn"][: width - 1], "Remarks"]]
    for number in range(chance.choice((3, 8, 60))):
        values = [str(chance.randint(1, 9999)) * (chance.random() < 0.8) for _ in range(width - 2)]
        rows.append([f"Berth B{number}", *values, " ".join(words[: chance.randint(1, 14)])])
    rule = chance.choice(("GRID", "LINEBELOW", "BOX", "INNERGRID", "LINEAFTER"))
    table = platypus.Table(
        [[*row[:-1], platypus.Paragraph(row[-1], style)] for row in rows],
        [70] * (width - 1) + [150],
        repeatRows=chance.randint(0, 1),
        style=[
            (rule, (0, 0), (-1, -1), 0.5, "black"),
            ("ALIGN", (1, 0), (-2, -1), chance.choice(("LEFT", "CENTER", "RIGHT"))),
            ("VALIGN", (0, 0), (-1, -1), chance.choice(("TOP", "MIDDLE", "BOTTOM"))),
        ],
    )
    assert rows_of(flowed(ENGLISH["Fuel"], platypus.Spacer(1, 12), table)) == rows


def test_merged_cells_hold_for_all_that_they_cover():
    rows = [["Site", "Pitch", "Price", ""], ["", "", "Low", "High"]]
    rows += [["Coast", "Tent", "£9", "£14"], ["", "Van", "£20", ""]]
    spans = [
        ((0, 0), (0, 1)),
        ((1, 0), (1, 1)),
        ((2, 0), (3, 0)),
        ((0, 2), (0, 3)),
        ((2, 3), (3, 3)),
    ]
    style = [("GRID", (0, 0), (-1, -1), 1, "black"), *(("SPAN", *span) for span in spans)]
    assert rows_of(flowed(platypus.Table(rows, style=style))) == [
        ["Site", "Pitch", "Price Low", "Price High"],
        ["Coast", "Tent", "£9", "£14"],
        ["Coast", "Van", "£20", "£20"],
    ]


def test_a_label_is_over_the_columns_that_it_is_centred_on():
    rows = [["Trip", "Adult", "Child", "Adult", "Child"], ["Bay", "£5", "£2", "£7", "£3"]]
    page = [
        ("Weekday", 231, 716),
        ("Weekend", 391, 716),
        *cells([*rows, ["Isle", "£9", "", "£12", "£6"]]),
    ]
    header = ["Trip", "Weekday Adult", "Weekday Child", "Weekend Adult", "Weekend Child"]
    assert rows_of(drawn(page))[:2] == [header, rows[1]]


def test_a_table_in_one_of_two_columns_is_kept_from_the_other():
    prose = " ".join(ENGLISH.values())
    page = [(line, 320, 700 - 13 * n) for n, line in enumerate(textwrap.wrap(prose, 48))]
    content = drawn(cells(ROWS, xs=(50, 135, 180, 240)) + page)
    assert rows_of(content) == ROWS and prose in text_of(content)


def test_numbered_clauses_are_no_table():
    clauses = [[f"2.{n}", text] for n, text in enumerate(list(ENGLISH.values())[:3], start=1)]
    assert text_of(drawn(cells(clauses, xs=(72, 110)))) == "\n\n".join(map(" ".join, clauses))


@pytest.mark.parametrize(
    "mark",
    [
        lambda c: (c.rotate(35), c.setFontSize(50), c.drawString(350, 400, "COPY")),
        lambda c: (c.setFillGray(0.85), c.setFontSize(70), c.drawString(100, 300, "COPY")),
        lambda c: (c.setFillAlpha(0.2), c.setFontSize(24), c.drawString(100, 696, "COPY")),
        lambda c: (c.rotate(90), c.drawString(400, -20, "Downloaded for one reader")),
    ],
)
def test_a_watermark_is_left_out(mark):
    assert text_of(drawn([mark, (ENGLISH["Pets"], 72, 700)])) == ENGLISH["Pets"]


def test_grey_text_is_no_watermark():
    def note(canvas):
        canvas.setFillGray(0.6)
        canvas.drawString(72, 660, "Except in August.")

    assert text_of(drawn([(ENGLISH["Pets"], 72, 700), note])).endswith("Except in August.")


def test_a_sentence_goes_on_past_footnote_footer_and_header():
    start, end = (
        "A berth that is given up before the end of March is refunded in full, and one that is",
        "given up later by half.",
    )
    pages = [
        [
            (f"Harbour handbook - {name}", 72, 810, "Helvetica", 8),
            *body,
            (f"Issue 3, sheet {n}", 72, 30),
        ]
        for n, name, body in (
            (
                1,
                "Berths",
                [
                    (ENGLISH["Fuel"], 72, 150),
                    (start, 72, 120),
                    ("* Or April.", 72, 100, "Helvetica", 8),
                ],
            ),
            (2, "Refunds", [(end, 72, 760), (ENGLISH["Pets"], 72, 730)]),
        )
    ]
    text = text_of(drawn(*pages))
    assert f"{start} {end}" in text and "Or April." in text
    assert "handbook" not in text and "Issue" not in text


@pytest.mark.parametrize(
    "titles",
    [
        ("1. LANTERNS", "2. MOORINGS", "3. SHOWERS"),
        ("LANTERNS", "MOORINGS", "SHOWERS"),
        ("1.1 Lanterns", "1.2 Moorings", "1.3 Showers"),
        ("1. Lanterns", "2. Moorings", "3. Showers"),
        ("第一章 总则", "第二章 泊位", "第三章 淋浴"),
    ],
)
def test_headings_in_ordinary_type(outline, titles):
    expected = list(zip(titles, ENGLISH.values(), strict=False))
    page = [
        (text, 72, 700 - 40 * n - 14 * row)
        for n, pair in enumerate(expected)
        for row, text in enumerate(pair)
    ]
    assert outline(drawn(page), "a.pdf") == expected


def test_a_link_keeps_its_address_and_a_form_its_values():
    def rest(canvas):
        canvas.linkURL("https://example.org/berth", (95, 697, 118, 710))
        canvas.acroForm.textfield(value="Osprey", x=150, y=655, height=16)

    text = text_of(drawn([("Book here today.", 72, 700), ("Boat's name:", 72, 660), rest]))
    assert "Book [here](https://example.org/berth) today." in text and "name: Osprey" in text


def test_code_keeps_its_lines_and_indents():
    code = [("for boat in fleet:", 72, 680, "Courier", 10), ("moor(boat)", 96, 668, "Courier", 10)]
    text = text_of(drawn([(ENGLISH["Fuel"], 72, 700), *code]))
    assert text.endswith("```\nfor boat in fleet:\n    moor(boat)\n```")


def test_a_table_on_its_side_is_read_upright():
    def sideways(canvas):
        canvas.rotate(90)
        for text, x, y in cells(ROWS, top=-100):
            canvas.drawString(x, y, text)

    assert rows_of(drawn([sideways])) == ROWS


@pytest.mark.parametrize("seed", range(30))
def test_no_word_is_lost_wherever_it_stands(seed):
    chance = random.Random(seed)
    places = chance.sample([(x, y) for x in range(50, 500, 60) for y in range(200, 650, 14)], 70)
    words = [(f"w{n}x", x + chance.randint(0, 20), y) for n, (x, y) in enumerate(places)]
    rules = [
        (x - 4, y - 4, *chance.choice([(x + 176, y - 4), (x - 4, y + 80)])) for x, y in places[:20]
    ]
    sections = read_sections(drawn([*words, lambda c: c.lines(rules)]), "a.pdf")
    read = " ".join(f"{section.path} {section.text}" for section in sections)
    assert [word for word, _, _ in words if word not in read] == []


@pytest.mark.parametrize("first", ["40", ""])
def test_a_spreadsheet_sets_labels_at_the_left_and_figures_at_the_right(first):
    rows = [["Part", "Stock", "Shelf", "Price"], ["Cleat", first, "Top", "4.50"]]
    rows += [["Fender", "7", "Low", ""], ["Oar", "", "Rack", "19"], ["Rope", "120", "", "2"]]

    def sheet(canvas):
        for r, row in enumerate(rows):
            for c, cell in enumerate(row):
                if cell[:1].isdigit():
                    canvas.drawRightString(160 + 90 * c, 700 - 15 * r, cell)
                else:
                    canvas.drawString(72 + 90 * c, 700 - 15 * r, cell)

    assert rows_of(drawn([sheet])) == rows


def test_a_table_with_its_own_header_does_not_go_on_from_the_page_before():
    other = [["Locker", "Day", "Week", "Key"], ["Small", "2", "9", "5"], ["Large", "4", "15", "5"]]
    assert text_of(drawn(cells(ROWS, top=200), cells(other))).count("\n| --- ") == 2


def test_a_header_needs_no_rules_between_its_labels():
    style = [("BOX", (0, 0), (-1, -1), 1, "black"), ("GRID", (0, 1), (-1, -1), 1, "black")]
    assert rows_of(flowed(platypus.Table(ROWS, style=style))) == ROWS


def test_the_footer_of_a_single_page_is_known_by_its_page_number():
    page = [(ENGLISH["Pets"], 72, 700), ("Harbour office", 72, 30), ("Page 1 of 1", 480, 30)]
    assert text_of(drawn(page)) == ENGLISH["Pets"]


def test_dot_leaders_are_no_part_of_a_cell():
    prices = [["Canoe " + "." * 30, "£8"], ["Pedalo " + "." * 30, "£6"], ["Raft " + "." * 30, "£9"]]
    assert "- Pedalo: £6" in text_of(drawn(cells(prices)))


def test_centred_labels_stay_over_words_at_the_left_and_dates_at_the_right():
    rows = [["Date", "Skipper", "Boat"], ["2027-03-01", "Al", "Tern"]]
    rows += [["2027-03-02", "Jo", ""], ["2027-03-05", "Ed", "Gull"]]

    def sheet(canvas):
        for c, label in enumerate(rows[0]):
            canvas.drawCentredString(122 + 100 * c, 700, label)
        for r, (date, *words) in enumerate(rows[1:], start=1):
            canvas.drawRightString(170, 700 - 15 * r, date)
            for c, word in enumerate(words):
                canvas.drawString(172 + 100 * c, 700 - 15 * r, word)

    assert rows_of(drawn([sheet])) == rows


def test_bold_labels_beside_plain_values_are_a_form():
    rows = [["Hull", "Oak", "Rig", "Gaff"], ["Keel", "Long", "Sails", "Tan"]]
    style = [("FONT", (c, 0), (c, -1), "Helvetica-Bold") for c in (0, 2)]
    form = platypus.Table(rows, style=[*style, ("GRID", (0, 0), (-1, -1), 1, "black")])
    assert text_of(flowed(form)) == "- Hull: Oak\n- Rig: Gaff\n- Keel: Long\n- Sails: Tan"


def test_a_row_that_a_page_cuts_is_one_row():
    first = [["Risk", "Control", "Owner"], ["Fire", "The warden looks at every", "Ann"]]
    second = [["", "stove at night.", ""], ["Flood", "Sandbags.", "Bob"]]
    grid = [("GRID", (0, 0), (-1, -1), 1, "black")]
    one, other = (platypus.Table(rows, [60, 150, 60], style=grid) for rows in (first, second))
    assert rows_of(flowed(platypus.Spacer(1, 400), one, platypus.PageBreak(), other))[1:] == [
        ["Fire", "The warden looks at every stove at night.", "Ann"],
        second[1],
    ]


def test_a_figure_stays_with_its_chinese_unit():
    rows = [
        ["房型", "面积", "价格"],
        ["单间", "25", "380"],
        ["双间", "48", "460"],
        ["套房", "70", "990"],
    ]
    page = cells(rows) + [("平方米", 213.3, 700 - 16 * r) for r in (1, 2, 3)]
    content = drawn(sorted(page, key=lambda each: (-each[2], each[1])))
    assert rows_of(content)[:2] == [rows[0], ["单间", "25平方米", "380"]]


def test_an_ellipsis_in_a_cell_is_kept():
    rows = [*ROWS, ["Raft, punt, …", "£4", "£9", "£10"]]
    assert rows_of(drawn(cells(rows))) == rows


def gridded(rows, *style):
    return platypus.Table(rows, style=style or [("GRID", (0, 0), (-1, -1), 1, "black")])


@pytest.mark.parametrize(
    "rows",
    [
        [["Applicant", "Ines Vidal"], ["Occupation", "Rigger"], ["Nationality", "Chilean"]],
        [["Venue", "Sail Loft"], ["Dress", "Oilskins"], ["Parking", "On the quay"]],
        [["Name", "Ines", "Age", "41"], ["Phone", "5501", "Rig", "Gaff"], ["Hull", "Oak"] * 2],
    ],
)
def test_a_plain_form_has_no_header(rows):
    fields = [f"- {row[at]}: {row[at + 1]}" for row in rows for at in range(0, len(row), 2)]
    assert text_of(flowed(gridded(rows))) == "\n".join(fields)


@pytest.mark.parametrize(
    "rows",
    [
        [["Country", "Capital"], ["Chile", "Santiago"], ["Peru", "Lima"]],
        [["Boat", "Seats"], ["Canoe", "2"], ["Launch", "12"]],
        [["Fault", "Cure"], ["Leak", "Caulk the seam from outside"], ["Rot", "Cut out the plank"]],
        [
            ["Day", "Early", "Late", "Night"],
            ["Mon", "A", "Office", "B"],
            ["Tue", "C", "Class", "D"],
        ],
    ],
)
def test_a_plain_header_is_known_by_its_words(rows):
    assert rows_of(flowed(gridded(rows))) == rows


def test_a_row_without_upright_rules_keeps_its_gaps():
    style = [("BOX", (0, 0), (-1, -1), 1, "black"), ("LINEBELOW", (0, 0), (-1, -1), 1, "black")]
    style += [("INNERGRID", (0, at), (-1, at), 1, "black") for at in (1, 4)]
    assert rows_of(flowed(gridded(ROWS, *style))) == ROWS


def test_a_header_may_be_smaller_than_a_cell_under_it():
    page = [(*cell, "Helvetica", 14 if cell[1:] == (200, 684) else 10) for cell in cells(ROWS)]
    assert rows_of(drawn(page)) == ROWS


def test_numbered_headings_under_each_other_are_no_table(outline):
    page = [("2", 72, 700, "Helvetica-Bold", 14), ("Berths", 100, 700, "Helvetica-Bold", 14)]
    page += [("2.1", 72, 675, "Helvetica-Bold", 12), ("Fuel", 104, 675, "Helvetica-Bold", 12)]
    page += [(ENGLISH["Fuel"], 72, 655)]
    assert outline(drawn(page), "a.pdf") == [("2 Berths > 2.1 Fuel", ENGLISH["Fuel"])]


def test_numbered_headings_rank_alike_whether_or_not_all_is_bold(outline):
    page, expected = [], []
    for at, (title, text) in enumerate(list(ENGLISH.items())[:3]):
        font = "Helvetica" if at == 1 else "Helvetica-Bold"
        page += [(f"{at + 1}. {title}", 72, 700 - 60 * at, font, 13), (text, 72, 680 - 60 * at)]
        expected.append((f"{at + 1}. {title}", text))
    assert outline(drawn(page), "a.pdf") == expected


def test_the_air_after_chinese_punctuation_parts_nothing():
    page = [("阅览室每天上午九点开放，", 72, 700), ("晚上八点半停止入馆。", 201, 700)]
    assert text_of(drawn(page)) == "阅览室每天上午九点开放，晚上八点半停止入馆。"


def test_a_short_page_has_running_headers_too():
    pages = [[("Harbour office", 72, 255), (ENGLISH[each], 72, 200)] for each in ("Fuel", "Pets")]
    assert "Harbour" not in text_of(drawn(*pages, pagesize=(600, 300)))


def test_words_that_are_hyphenated_once_each_are_joined():
    lines = ["Lanterns are lit at dusk by the war-", "den, and they are put out at mid-", "night."]
    page = [(line, 72, 700 - 12 * at) for at, line in enumerate(lines)]
    assert "warden, and they are put out at midnight." in text_of(drawn(page))


def printed(rows, widths=(4, 3)):
    """As a spreadsheet prints them: down, and then over."""
    pages, start = [], 0
    for width in widths:
        part = [row[start : start + width] for row in rows]
        for first in range(0, len(rows), 45):
            page = cells(part[first : first + 45], top=770, xs=(55, 175, 295, 415))
            bold = ("Helvetica-Bold", 10)
            pages.append([(*e, *bold) if e[2] == 770 and not first else e for e in page])
        start += width
    return pages


@pytest.mark.parametrize("count", [5, 44, 60, 100])
@pytest.mark.parametrize("widths", [(4, 1), (4, 3), (4, 4, 2)])
def test_columns_that_spill_onto_later_pages_rejoin_their_rows(count, widths):
    chance, width = random.Random(count), sum(widths)
    rows = [[f"Column {chr(65 + at)}" for at in range(width)]]
    for number in range(count):
        values = [str(chance.randrange(100, 999)) for _ in range(width - 1)]
        values[chance.randrange(width - 1)] *= not 0 < number < count - 1
        rows.append([f"Boat {number}", *values])
    assert rows_of(drawn(*printed(rows, widths))) == rows


@pytest.mark.parametrize("other", [ROWS, [["Crew", "Watch"], ["Ines", "1"], ["Tom", "2"]]])
def test_another_sheet_is_no_spill(other, caplog):
    assert max(map(len, rows_of(drawn(*printed(ROWS, [4]), *printed(other, [4]))))) == 4
    assert not caplog.text


def test_a_spill_that_could_be_another_sheet_is_reported(caplog):
    crew = [["Crew", "Watch"], ["Ines", "1"], ["Tom", "2"], ["Ada", "1"], ["Bo", "3"]]
    rows = [row + more for row, more in zip(ROWS, crew, strict=True)]
    assert rows_of(drawn(*printed(rows))) == rows
    assert "beside an earlier page's rows, on pages: 2" in caplog.text


def test_underlining_alone_marks_headings(outline):
    parts = [each for title, text in ENGLISH.items() for each in (f"<u>{title}</u>", text)]
    assert outline(flowed(*parts), "a.pdf") == list(ENGLISH.items())


@pytest.mark.parametrize(("text_x", "box_x"), [(72, 380), (230, 72)])
def test_a_sentence_goes_on_around_a_box(text_x, box_x):
    sentence = ", and ".join(text[:-1].lower() for text in ENGLISH.values()).capitalize() + "."
    above, rest = textwrap.wrap(sentence, 95)[0], " ".join(textwrap.wrap(sentence, 95)[1:])
    narrow = textwrap.wrap(rest, 60)
    below = textwrap.wrap(" ".join(narrow[5:]), 95)
    lines = [(above, 72), *((e, text_x) for e in narrow[:5]), *((e, 72) for e in below)]
    page = [(line, x, 700 - 13 * at) for at, (line, x) in enumerate(lines)]
    box = ["The office is open from nine", "until five on every weekday", "that is not a holiday."]
    page += [(line, box_x, 684 - 13 * at) for at, line in enumerate(box)]
    assert sentence in " ".join(text_of(drawn(page)).split())


def test_headings_of_a_scan_rank_alike_though_their_sizes_vary():
    lines = [Line("Rules", 1, 72, 130, 100, 22)]
    for at, (title, text) in enumerate(ENGLISH.items()):
        lines.append(Line(title, 1, 72, 130, 150 + 60 * at, (10, 13)[at % 2], 2 * at + 1, True))
        lines.append(Line(text, 1, 72, 430, 170 + 60 * at, 10, 2 * at + 2))
    levels = [block.level for block in read_pages([Page(1, 595, 842, lines)])]
    assert levels == [0, *[2, None] * len(ENGLISH)]
