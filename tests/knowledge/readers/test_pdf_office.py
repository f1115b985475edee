"""PDFs as offices make them: forms, invoices, price lists, contents and running headers."""

import random
import re

import pytest

from rag_dialog.knowledge.readers import read_sections
from tests.knowledge.readers.test_pdf_layout import ENGLISH, cells, drawn, rows_of, text_of

BOLD = "Helvetica-Bold", 10


def rule(*ends):
    return lambda canvas: canvas.line(*ends)


def grid(xs, ys):
    return lambda canvas: canvas.grid(xs, ys)


def headed(rows, **options):
    first, *rest = rows
    return [(*cell, *BOLD) for cell in cells([first], **options)] + cells([[], *rest], **options)


def chapters(first=1):
    return [
        [(f"{first}.{at} {title}", 72, 740, "Helvetica-Bold", 14), (text, 72, 715)]
        for at, (title, text) in enumerate(ENGLISH.items(), start=1)
    ]


def test_a_space_of_no_width_parts_no_word():
    def kerned(canvas):
        text = canvas.beginText(72, 700)
        text.setFont("Times-Roman", 10)
        for words, spacing in (("We have ", 0), ("sev en", -2.4), (" vans.", 0)):
            text.setWordSpace(spacing)
            text.textOut(words)
        canvas.drawText(text)

    assert text_of(drawn([kerned])) == "We have seven vans."


@pytest.mark.parametrize("tracking", [0, 1.5, 3])
def test_letters_that_are_placed_one_by_one_make_words(tracking):
    def spelled(canvas):
        x = 72
        canvas.setFont("Helvetica", 10)
        for letter in "OPEN ALL WEEKEND":
            canvas.drawString(x, 700, letter.strip())
            x += canvas.stringWidth(letter) + tracking * (letter != " ")

    assert "OPEN ALL WEEKEND" in text_of(drawn([("Come in.", 72, 730), spelled]))


def test_single_figures_stay_apart():
    assert "1 2 3 4 5 6 7" in text_of(drawn([("1 2 3 4 5 6 7", 72, 700)]))


@pytest.mark.parametrize(
    ("end", "start", "expected"),
    [
        ("Mon-", "day", "Monday"),
        ("self-", "catering", "self-catering"),
        ("555–", "0142", "555–0142"),
        ("at dusk", "- or later -", "at dusk - or later -"),
    ],
)
def test_what_a_line_break_cuts_is_joined_as_it_was_written(end, start, expected):
    long = "The cottages by the harbour and the flats over the chandlery are let by the week and"
    lines = [f"{long} by the month", f"{long} may be {end}", f"{start} as the owner sees fit."]
    page = [(line, 72, 700 - 12 * at) for at, line in enumerate(lines)]
    assert expected in text_of(drawn(page))


def test_a_rule_parts_cells_whose_texts_touch():
    rows = [("浸种时间", "小时", "稀释倍数", "倍"), ("一天左右", "以内", "两千左右", "即可")]
    page = [grid([100, 142, 184], [720, 690, 660])]
    for y, texts in zip((708, 678), rows, strict=True):
        page += [(text, 101 + 42 * (at // 2), y - 12 * (at % 2)) for at, text in enumerate(texts)]
    assert re.findall(r"\w+", text_of(drawn(page))) == [
        row[at] + row[at + 1] for row in rows for at in (0, 2)
    ]


@pytest.mark.parametrize("seed", range(8))
def test_text_under_each_row_is_its_last_cell(seed):
    rng, y = random.Random(seed), 740
    page, expected = headed([["Code", "Berth", "Length", "Fee"]], top=y), []
    for at in range(rng.randint(2, 6)):
        row = [f"B{at}", rng.choice(["North", "Inner"]), f"{rng.randint(5, 20)} m", f"£{at + 9}"]
        note = rng.sample(list(ENGLISH.values()), rng.randint(1, 2))
        page += cells([row], top=(y := y - 18))
        page += [(line, 72, y := y - 13) for line in note]
        expected.append([*row, " ".join(note)])
    content = drawn([*page, ("Fees are due in advance.", 72, y - 30)])
    assert rows_of(content)[1:] == expected
    assert text_of(content).endswith("|\n\nFees are due in advance.")


def test_a_line_across_a_table_leaves_later_rows_under_its_header():
    rows = [["Code", "Berth", "Fee"], ["B1", "North", "£9"], ["B2", "Inner", "£12"]]
    more = [["B3", "Outer", "£7"], ["B4", "Slip", "£4"]]
    page = [*headed(rows), (ENGLISH["Pets"], 72, 652), *cells(more, top=636)]
    assert rows_of(drawn(page)) == [*rows, [ENGLISH["Pets"], "", ""], *more]


def test_a_dish_keeps_the_line_under_it():
    dishes = [("Soup", "£5", "With bread"), ("Pie", "£9", "Haddock"), ("Tart", "£6", "Lemon")]
    page = []
    for at, (name, price, line) in enumerate(dishes):
        y = 700 - 32 * at
        page += [(name, 72, y, *BOLD), (price, 300, y), (line, 72, y - 12)]
    text = text_of(drawn(page))
    assert all(f"{name} {line}: {price}" in text for name, price, line in dishes)


@pytest.mark.parametrize("items", [[], [["Item", "Count", "Amount"], ["Masks", "3", "6.00"]]])
def test_two_addresses_are_read_one_after_the_other(items):
    blocks = [["Bill to", "Marsh Dental", "4 Quay Road"], ["Send to", "Marsh Lab", "Unit 9"]]
    page = [(e, 72 + 250 * n, 760 - 12 * at) for n in (0, 1) for at, e in enumerate(blocks[n])]
    content = drawn([*page, *(headed(items, top=706) if items else ())])
    assert " ".join(text_of(content).split()).startswith(" ".join(blocks[0] + blocks[1]))
    assert rows_of(content) == items


def test_a_form_of_boxes_gives_each_once_with_its_ticks():
    def box(label, value, x, y):
        return [(label, x + 3, y - 10, "Helvetica", 7), (value, x + 3, y - 24)]

    page = [grid([72, 500], [760, 730, 700, 670, 640]), rule(200, 730, 200, 700)]
    page += [rule(350, 700, 350, 670), *box("Company", "Timber Ltd", 72, 760)]
    page += [*box("Town", "Poole", 72, 730), *box("County", "Dorset", 200, 730)]
    page += [*box("Phone", "555 0142", 72, 700), *box("Founded", "2005", 350, 700)]
    page += [("Full time", 75, 660, "Helvetica", 7), ("Yes", 94, 644), ("No", 154, 644)]
    page += [lambda c: [c.rect(x, 641, 11, 11) for x in (80, 140)], ("X", 142, 643)]
    assert text_of(drawn(page)).split("\n") == [
        "- Company Timber Ltd",
        "- Town Poole",
        "- County Dorset",
        "- Phone 555 0142",
        "- Founded 2005",
        "- Full time ☐ Yes ☑ No",
    ]


def test_colons_that_are_lined_up_go_back_to_their_labels():
    rows = [["Sender", ":", "Harbour office"], ["Subject", ":", "Dredging"], ["Ref", ":", "7B"]]
    assert text_of(drawn(cells(rows))).split("\n") == [f"- {a}: {b}" for a, _, b in rows]


def test_commands_keep_their_colons():
    rows = [["Action", "Command"], ["Save", ":w"], ["Quit", ":q"], ["Help", ":h"]]
    assert rows_of(drawn(headed(rows))) == rows


@pytest.mark.parametrize("paged", [True, False])
def test_contents_without_dots_are_left_out(paged):
    pages = chapters()
    entries = [[page[0][0], str(at) * paged] for at, page in enumerate(pages, start=2)]
    content = drawn([("Contents", 72, 740, *BOLD), *cells(entries, xs=(72, 480))], *pages)
    assert [section.text for section in read_sections(content, "a.pdf")] == [*ENGLISH.values()]


def test_prices_of_what_later_sections_describe_are_no_contents():
    prices = [
        [title, str(price)] for title, price in zip(ENGLISH, (4, 9, 2, 30, 3, 5), strict=True)
    ]
    pages = [[(title, 72, 740, *BOLD), (text, 72, 715)] for title, text in ENGLISH.items()]
    assert rows_of(drawn(headed([["Service", "Fee"], *prices]), *pages))[1:] == prices


@pytest.mark.parametrize("title", ["Site rules", ""])
def test_a_large_running_header_is_the_title_only_if_there_is_no_other(title):
    pages = [[("Lakeside Park", 72, 800, "Helvetica-Bold", 24), *page] for page in chapters()]
    pages[0].insert(1, (title, 72, 765, "Helvetica-Bold", 18))
    tops = {section.headings[0] for section in read_sections(drawn(*pages[:3]), "a.pdf")}
    assert tops == {title or "Lakeside Park"}


def test_a_footer_outlasts_a_change_of_numbering():
    numbers = ["i", "ii", "iii", "1 / 3", "2 / 3", "3 / 3"]
    pages = [
        [*page, ("Harbour handbook 2026", 72, 40), (number, 500, 40)]
        for page, number in zip(chapters(), numbers, strict=True)
    ]
    assert "handbook" not in text_of(drawn(*pages))


def test_numbers_of_lines_are_left_out():
    numbers = [(str(at), 40, 780 - 24 * at) for at in range(1, 21)]
    assert text_of(drawn([*numbers, (ENGLISH["Fuel"], 90, 708)])) == ENGLISH["Fuel"]


def test_a_title_of_widely_spaced_lines_is_one(outline):
    lines = [("关于进一步加强住宅小区", 190, 740), ("电动自行车管理的通知", 200, 700)]
    page = [(*line, "STSong-Light", 20) for line in lines]
    text = "电动自行车应当停放在指定的车棚内，不得进入楼道和电梯。"
    assert outline(drawn([*page, (text, 72, 650)]), "a.pdf") == [(lines[0][0] + lines[1][0], text)]


def test_small_type_close_under_a_title_is_another_line(outline):
    page = [("Tide Tables", 72, 740, "Helvetica", 44), ("Volume 55", 72, 724)]
    found = outline(drawn([*page, (ENGLISH["Fuel"], 72, 680)]), "a.pdf")
    assert found == [("Tide Tables", f"Volume 55\n\n{ENGLISH['Fuel']}")]
