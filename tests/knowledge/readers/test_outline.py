"""Headings and tables, in plain text and in the blocks that every reader gives."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rag_dialog.knowledge.readers import read_sections
from rag_dialog.knowledge.readers.outline import Block, build_sections, join, table


@pytest.mark.parametrize(
    ("rows", "text"),
    [
        ("Fares,Fares;Town,Fare;Ely,4", "Fares\n\n| Town | Fare |\n| --- | --- |\n| Ely | 4 |"),
        (
            "Town,Weekend,Weekend;Town,Adult,Child;Ely,4,2",
            "| Town | Weekend Adult | Weekend Child |\n| --- | --- | --- |\n| Ely | 4 | 2 |",
        ),
        ("Town,Fare,Fare;Ely,4,2;Rye,5,3", "| Town | Fare | Fare |\n| --- | --- | --- |\n| Ely"),
        ("Weight,2 kg;Colour,Red", "- Weight: 2 kg\n- Colour: Red"),
        ("姓名,张三;部门,销售部", "- 姓名: 张三\n- 部门: 销售部"),
        ("Item,Price per 100 g;Tea,£4;Rice,£1", "| Item | Price per 100 g |"),
        ("Town,Day;Ely,Monday;Rye,Friday", "| Town | Day |"),
    ],
)
def test_a_tables_header_is_found(rows, text):
    assert join(table(row.split(",") for row in rows.split(";"))).startswith(text)


@settings(derandomize=True)
@given(st.lists(st.lists(st.sampled_from(["", "a", "b", "7", "c:"]), max_size=4), max_size=25))
def test_a_table_loses_no_value(rows):
    text = join(table(rows))
    assert all(cell in text for row in rows for cell in row)


def test_a_heading_with_nothing_under_it_is_kept_or_reported(caplog):
    blocks = [Block("Shop", 1), Block("Open 9 to 5", 2), Block("Parking", 2), Block("Fees", 2)]
    sections = build_sections([*blocks, Block("None.")], "a.docx")
    assert [section.text for section in sections] == ["Open 9 to 5", "None."]
    assert caplog.messages == ["a.docx: left out headings with no text under them: Parking"]


@pytest.mark.parametrize(
    ("text", "sections"),
    [
        (
            "====\nShop\n====\n\nFees\n~~~~\nOne.\n\n-----\n\nTwo.",
            [("Shop > Fees", "One.\n\nTwo.")],
        ),
        ("第一章 总则\n第十二条 须戴工牌。", [("第一章 总则 > 第十二条", "须戴工牌。")]),
        ("1. TERMS\n\n1.1 LATE FEES\nOne.", [("1. TERMS > 1.1 LATE FEES", "One.")]),
        ("Fees\n====\n\n.. note:: One.", [("Fees", "Note:\n\nOne.")]),
        ("1. Unplug it\n2. Wait", [("", "1. Unplug it\n2. Wait")]),
    ],
)
def test_plain_text_has_headings_only_where_they_are_unmistakable(outline, text, sections):
    assert outline(text, "a.txt") == sections


def test_wrapped_lines_are_joined():
    line = "Hold the small button on the back of the router down with a pen"
    [section] = read_sections(f"{line}\nuntil it blinks.\nCall us.".encode(), "a.txt")
    assert section.text == f"{line} until it blinks.\nCall us."


def tabled(grid):
    return join(table(row.split("|") for row in grid.split(" / ")))


@pytest.mark.parametrize(
    ("grid", "header"),
    [
        ("Tea|A pot|£2.50 / Cocoa|With cream|£3.20", "|  |  |  |"),
        ("Ann|Chair|ann@example.org / Bo|Clerk|bo@example.org", "|  |  |  |"),
        ("张三|东区|0571-87001122 / 李四|西区|13800138000", "|  |  |  |"),
        ("Cover|£500|£900 / Home|£10|£20 / Car|£12|£21", "| Cover | £500 | £900 |"),
        ("Stop|Route 1|9:00 / Mill|yes|Ann / Quay|no|Bo", "| Stop | Route 1 | 9:00 |"),
        ("Tier|Dues|Help|Seats / Team plan|5|Email|3 / Top plan|9|Phone|Any", "| Tier | Dues |"),
    ],
)
def test_a_first_row_is_a_header_unless_it_is_a_record(grid, header):
    assert tabled(grid).startswith(header)
    assert all(row.replace("|", " | ") in tabled(grid) for row in grid.split(" / "))


@pytest.mark.parametrize(
    ("grid", "fields"),
    [
        ("Monday|Closed / Tuesday|9:00-17:00", "Monday: Closed, Tuesday: 9:00-17:00"),
        (
            "姓名|张三|性别|男|照片 / 学历|本科|民族|汉|照片 / 地址|滨江路|滨江路|滨江路|滨江路",
            "姓名: 张三, 性别: 男, 照片, 学历: 本科, 民族: 汉, 地址: 滨江路",
        ),
        (
            "议题|预算|预算|预算 / 时间|3月5日|地点|三楼 / 决议|通过|通过|通过",
            "议题: 预算, 时间: 3月5日, 地点: 三楼, 决议: 通过",
        ),
        (
            "Job|Wall|For|Port / Budget|£400|Status|Open / Lead|Ann|Start date|3 May",
            "Job: Wall, For: Port, Budget: £400, Status: Open, Lead: Ann, Start date: 3 May",
        ),
    ],
)
def test_a_form_is_read_as_labels_and_values(grid, fields):
    assert tabled(grid).split("\n") == [f"- {field}" for field in fields.split(", ")]


def test_a_bare_heading_is_not_lost_for_coming_twice(caplog):
    shops = [[Block(name, 1), Block("Shut on 1 May", 2), Block("Map", 2)] for name in "AB"]
    sections = build_sections([*shops[0], *shops[1]], "a.docx")
    assert [section.path for section in sections] == ["A > Shut on 1 May", "B > Shut on 1 May"]
    assert caplog.messages == ["a.docx: left out headings with no text under them: Map"]


def test_headings_that_list_later_ones_are_left_out(caplog):
    fees, hours = Block("Fees in 2027", 1), Block("Hours", 1)
    sections = build_sections([fees, hours, fees, Block("None."), hours, Block("Nine.")], "a.docx")
    assert [section.text for section in sections] == ["None.", "Nine."]
    assert not caplog.messages


def test_a_field_keeps_its_bar_and_gets_no_second_colon():
    rows = [["[Syntax:](a.html)", "On|Off"]]
    assert join(table(rows, 0)) == "- [Syntax:](a.html) On|Off"
