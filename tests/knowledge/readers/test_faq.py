import csv
from datetime import date, time
from io import StringIO

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font
from openpyxl.worksheet.table import Table

from rag_dialog import RagDialogError
from rag_dialog.knowledge.readers import read_sections
from rag_dialog.knowledge.sections import Section

CELLS = st.text('ab水 ,;"\t\n', min_size=1, max_size=20).map(str.strip).filter(bool)


def test_a_row_is_matched_by_its_questions_and_gives_its_answer():
    table = '编号,分类,问题,相似问,答案\n1,售后,怎么退货？,如何退|能退吗,"1. 填表\n2. 寄回"'
    assert read_sections(table.encode("gb18030"), "a.csv") == [
        Section(
            "a.csv#售后 > 怎么退货？",
            "a.csv",
            ("售后", "怎么退货？"),
            "1. 填表\n2. 寄回",
            questions=("怎么退货？", "如何退", "能退吗"),
            metadata={"编号": "1"},
        )
    ]


@pytest.mark.parametrize(
    "table",
    [
        "QUESTION;ANSWER\r\nFee?;Five, by card\r\n",
        "sep=;\nShop FAQ;\n;\nQ;A\n\nFee?;Five, by card\nQ;A\n",
        "问题 Question\t答案（必填）\nFee?\tFive, by card",
        'Question ID, Questions, Answers\n7, "Fee?", "Five, by card"\n',
        "question,answer\nFee?,Five, by card",
    ],
)
def test_tables_as_people_save_them_give_the_same_row(outline, table):
    assert outline(table, "a.csv") == [("Fee?", "Five, by card")]


@pytest.mark.parametrize(
    ("answer", "text"),
    [
        ("<p>Do this &amp; wait:</p><ol><li>Unplug</li></ol>", "Do this & wait:\n\n1. Unplug"),
        ("<p><a href='https://example.org/a'>Here</a>.</p>", "[Here](https://example.org/a)."),
        ("<p> opens a paragraph and <br> breaks it", "<p> opens a paragraph and <br> breaks it"),
    ],
)
def test_an_answer_exported_as_html_is_read_as_text(outline, answer, text):
    assert outline(f"question,answer\nHow?,{answer}", "a.csv") == [("How?", text)]


@given(st.lists(CELLS, min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_answers_come_back_exactly_under_distinct_ids(answers, delimiter):
    stream = StringIO()
    csv.writer(stream, delimiter=delimiter).writerows([("q", "a"), *(("Why?", a) for a in answers)])
    sections = read_sections(stream.getvalue().encode(), "a.csv")
    assert list({section.id: section.text for section in sections}.values()) == answers


@pytest.mark.parametrize("row", ["Fee?,Five, by card,shop", 'Fee?,"Five,shop\nWhen?,Nine,shop'])
def test_an_answer_is_never_cut_in_silence(outline, row):
    with pytest.raises(RagDialogError, match=r"line 2 .* quotation mark"):
        outline(f"question,answer,category\n{row}", "a.csv")


def test_quotation_marks_typed_in_an_answer_stay(outline):
    assert outline('q\ta\nHow?\t"Away" saves power', "a.tsv") == [("How?", '"Away" saves power')]


def test_rows_with_no_answer_are_reported_on_one_line(outline, caplog):
    assert outline("q,a\nFee?,\nWhy?\nWhen?,Nine", "a.csv") == [("When?", "Nine")]
    assert caplog.messages == ["a.csv: left out rows with no answer: line 2, line 3"]


def test_a_table_in_two_languages_gives_a_section_in_each(outline):
    assert outline("问题,答案,Question,Answer\n几点？,九点,When?,Nine", "a.csv") == [
        ("几点？", "九点"),
        ("When?", "Nine"),
    ]


@pytest.mark.parametrize(
    ("value", "layout", "shown"),
    [
        (30.0, "General", "30"),
        (0.1 + 0.2, "General", "0.3"),
        (0.125, "0.0%", "12.5%"),
        (0.15, "0%", "15%"),
        (1234.5, '"¥"#,##0.00', "¥1,234.50"),
        (-5, "0.00\\ [$€-407]", "-5.00 €"),
        (123, "000-0000", "000-0123"),
        (13800138000, "0", "13800138000"),
        (True, "General", "TRUE"),
        (1 / 3, "General", "0.3333333333"),
        (2.675, "0.00", "2.68"),
        (42, "00000", "00042"),
        (0.5, "#.0#", ".5"),
        (-1250, "#,##0_);[Red](#,##0)", "(1,250)"),
        (-1250, "0.0;[Red]0.0", "-1250.0"),
        (0, '0;-0;"free"', "free"),
        (7_250_000, '0.0,,"m"', "7.3m"),
        (1500, '[>=1000000]0,,"M";[>=1000]0.0,"K";0', "1.5K"),
        (123456, '0\\.0,"万"', "12.3万"),
        (5551234, "[<=9999999]###-####;(###) ###-####", "555-1234"),
        (0.000123, "0.00E+00", "1.23E-04"),
        (12345, "##0.0E+0", "12.3E+3"),
        (1.625, '# ?/?\\"', '1 5/8"'),
        (0.5, "?/16", "8/16"),
        (3, "# ??/??", "3"),
        (12, 'General" kg"', "12 kg"),
        ("A7", '"Room "@', "Room A7"),
        (time(9, 30), "h:mm", "9:30"),
        (time(0, 5), "h:mm AM/PM", "12:05 AM"),
        (1.5, "[h]:mm", "36:00"),
        (-0.0625, "[h]:mm", "-1:30"),
        (62.5 / 86400, "mm:ss.0", "01:02.5"),
        (date(2024, 5, 1), "mm-dd-yy", "2024-05-01"),  # Excel's own, whose order varies
        (date(2024, 5, 1), "ddd d mmmm", "Wed 1 May"),
        (date(2024, 5, 1), "mmm\\-yy", "May-24"),
        (45413.75, 'm"月"d"日" aaaa hh:mm', "5月1日 星期三 18:00"),
        ("a_x000D_\nb", "@", "a\nb"),
    ],
)
def test_cells_read_as_a_person_sees_them(outline, xlsx, value, layout, shown):
    content = xlsx(
        [("q", "a"), ("What?", value)], lambda s: setattr(s["B2"], "number_format", layout)
    )
    assert outline(content, "a.xlsx") == [("What?", shown)]


def test_a_chinese_built_in_date_format_gives_a_date(outline, xlsx):
    def edit(sheet):
        sheet["B2"].number_format = "0"
        sheet["B2"]._style.numFmtId = 31

    assert outline(xlsx([("q", "a"), ("When?", 45413)], edit), "a.xlsx") == [
        ("When?", "2024年5月1日")
    ]


def test_runs_in_a_cell_are_read_as_they_look(outline, xlsx):
    looks = {"7": {"strike": True}, "3": {"vertAlign": "superscript"}, "m": {"rFont": "Symbol"}}
    runs = (
        TextBlock(InlineFont(**looks[c]), c) if c in looks else c
        for c in ["7", "10", "3", " ", "m", "g"]
    )
    assert outline(xlsx([("q", "a"), ("Dose?", CellRichText(*runs))]), "a.xlsx") == [
        ("Dose?", "10³ µg")
    ]


def test_what_a_sheet_hides_is_neither_text_nor_metadata(xlsx, caplog):
    def edit(sheet):
        sheet.column_dimensions.group("C", "D", hidden=True)
        sheet.row_dimensions[2].hidden = True
        sheet.merge_cells("A2:A3")
        sheet["F3"].number_format = ";;;"
        sheet["G3"].font = Font(strike=True)

    rows = [
        ("Question", "Answer", "Cost", "Reply", "Site", "Key", "Old"),
        ("Fee?", "Was 4", 1, "Stall", "North"),
        (None, "5", 2, "Stall", "South", "k7", 4),
    ]
    [section] = read_sections(xlsx(rows, edit), "a.xlsx")
    assert (section.path, section.text, section.metadata) == ("Fee?", "5", {"Site": "South"})
    assert caplog.messages[0].endswith("Sheet row 2, Sheet column C, Sheet column D")


@pytest.mark.parametrize("view", ["filter", "table", "group"])
def test_a_sheet_that_was_saved_filtered_or_folded_is_read_whole(outline, xlsx, view):
    def edit(sheet):
        sheet.row_dimensions.group(2, 2, outline_level=int(view == "group"), hidden=True)
        if view == "filter":
            sheet.auto_filter.ref = "A1:B3"
            sheet.auto_filter.add_filter_column(1, ["Five"])
        elif view == "table":
            sheet.add_table(Table(displayName="FAQ", ref="A1:B3"))

    rows = [("When?", "Nine"), ("Fee?", "Five")]
    assert outline(xlsx([("Question", "Answer"), *rows], edit), "a.xlsx") == rows


def test_merged_cells_hold_for_every_row_that_they_span(outline, xlsx):
    rows = [
        ("Shop FAQ",),
        ("Category", "Question", "Answer"),
        ("Shop", "How?", "Ask."),
        (None, None, "Pay."),
        (None, "When?", "Nine"),
    ]
    content = xlsx(rows, lambda sheet: [sheet.merge_cells(r) for r in ("A1:C1", "A3:A5", "B3:B4")])
    assert outline(content, "a.xlsx") == [("Shop > How?", "Ask.\nPay."), ("Shop > When?", "Nine")]


def test_hidden_sheets_are_reported_others_are_read_and_a_far_cell_is_harmless(
    outline, xlsx, caplog
):
    def edit(sheet):
        sheet.parent.copy_worksheet(sheet).sheet_state = "hidden"
        sheet.parent.create_sheet("Prices").append(("Tea", 2))
        sheet["XFD1048576"] = "stray"

    assert outline(xlsx([("q", "a"), ("When?", "Nine")], edit), "a.xlsx") == [
        ("When?", "Nine"),
        ("a", "stray"),
        ("Prices > Tea", "Tea: 2"),
    ]
    assert [message.split(": ")[-1] for message in caplog.messages] == ["Sheet Copy"]


def test_rows_with_one_question_are_headed_by_what_tells_them_apart(outline):
    table = "ID,Shop,City,Q,A\nF1,Ours,Leeds,Open?,At 9.\nF2,Ours,York,Open?,At 10."
    assert outline(table, "a.csv") == [("Leeds > Open?", "At 9."), ("York > Open?", "At 10.")]


def test_steps_on_further_rows_stay_with_their_answer(outline):
    table = "Q,A\nReset?,1. Unplug.\n,2. Wait.\n,1. A stray note."
    assert outline(table, "a.csv") == [("Reset?", "1. Unplug.\n2. Wait.")]


def test_a_table_whose_every_row_is_left_out_is_unreadable(outline):
    with pytest.raises(RagDialogError, match="no row has both"):
        outline("Question,Answer\n,a\n,b", "a.csv")
