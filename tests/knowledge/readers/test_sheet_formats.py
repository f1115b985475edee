import json
import random
import re
from io import BytesIO
from operator import mul, sub, truediv
from struct import pack
from zipfile import ZipFile

import pytest
import xlwt
from openpyxl.drawing.image import Image as Drawing
from PIL import Image

from rag_dialog import RagDialogError
from rag_dialog.knowledge.readers import formulas, read_sections

HEAD = "| Item | Code | Price |\n| --- | --- | --- |\n"
ROWS = [("Item", "Code", "Price"), ("Tea", "007", "2,50"), ("Café", "008", "3,10")]
READ = [("a > Tea", f"{HEAD}| Tea | 007 | 2,50 |"), ("a > Café", f"{HEAD}| Café | 008 | 3,10 |")]


def last_lines(content, name):
    return [section.text.split("\n")[-1] for section in read_sections(content, name)]


def markup(row, cell):
    return "".join(row.format("".join(map(cell.format, cells))) for cells in ROWS)


@pytest.fixture
def rewritten(zipped):
    def rewritten(content, change):
        archive = ZipFile(BytesIO(content))
        return zipped({name: change(archive.read(name).decode()) for name in archive.namelist()})

    return rewritten


@pytest.fixture
def ods(zipped):
    def ods(rows):
        spaces = " ".join(
            f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
            for name in ("office", "table", "text")
        )
        table = f'<table:table table:name="Sheet1">{rows}</table:table>'
        return zipped({"content.xml": f"<office:document {spaces}>{table}</office:document>"})

    return ods


@pytest.mark.parametrize(
    "text",
    [
        "Item;Code;Price\r\nTea;007;2,50\r\nCafé;008;3,10\r\n",
        "sep=|\nItem|Code|Price|\nTea|007|2,50|\nCafé|008|3,10|\n",
        'Item,Code,Price\nTea,="007","2,50"\nCafé,"=""008""","3,10",,\n',
        "Item\tCode\tPrice\nTea\t007\t2,50\n\nCafé\t008\t3,10",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_delimited_text_is_read_however_it_was_saved(outline, text, encoding):
    assert outline(text.encode(encoding), "a.csv") == READ


def test_commas_in_a_list_of_one_column_are_text():
    assert last_lines(b"Name\nLee, Ann\nHale, Bo\n", "a.csv") == ["| Lee, Ann |", "| Hale, Bo |"]


def test_a_row_cut_at_a_comma_is_not_put_under_the_header(caplog):
    sections = read_sections(b'Item,Price\n"Jam\njar",3\nTea, green,2\nBun,1,new\n', "a.csv")
    assert [section.text.split("\n")[::2] for section in sections] == [
        ["| Item | Price |  |", "| Jam jar | 3 |  |"],
        ["| Item | Price |  |", "| Bun | 1 | new |"],
        ["|  |  |  |", "| Tea | green | 2 |"],
    ]
    assert caplog.messages[0].endswith("line 4")


def test_what_is_named_xls_is_read_as_what_it_is(outline, xlsx, ods):
    cell = "<table:table-cell><text:p>{}</text:p></table:table-cell>"
    xml = markup("<Row>{}</Row>", '<Cell><Data ss:Type="String">{}</Data></Cell>')
    space = '"urn:schemas-microsoft-com:office:spreadsheet"'
    for content in (
        xlsx(ROWS),
        ods(markup("<table:table-row>{}</table:table-row>", cell)),
        f"<html><body><table>{markup('<tr>{}</tr>', '<td>{}</td>')}</table>",
        f"<Workbook xmlns={space} xmlns:ss={space}><Worksheet>{xml}</Worksheet></Workbook>",
        markup("{}\n", "{}\t"),
    ):
        assert outline(content, "a.xls") == READ


def test_an_xls_shows_its_formats_and_merges_but_not_what_it_hides(caplog):
    book, stream = xlwt.Workbook(), BytesIO()
    sheet = book.add_sheet("Sheet1")
    for column, name in enumerate(("Item", "Off", "Until", "Cost")):
        sheet.write(0, column, name)
    for row, (item, off) in enumerate((("Tea", 0.15), ("Jam", 0.2)), start=1):
        sheet.write(row, 0, item)
        sheet.write(row, 1, off, xlwt.easyxf(num_format_str="0%"))
        sheet.write(row, 3, 99)
    sheet.write_merge(1, 2, 2, 2, 45413, xlwt.easyxf(num_format_str="d mmm yyyy"))
    sheet.col(3).hidden = True
    book.save(stream)
    assert last_lines(stream.getvalue(), "a.xls") == [
        "| Tea | 15% | 1 May 2024 |",
        "| Jam | 20% | 1 May 2024 |",
    ]
    assert caplog.messages == ["a.xls: left out hidden rows and columns: Sheet1 column D"]


def test_a_strict_workbook_with_wrong_dimensions_is_read(outline, xlsx, rewritten):
    def change(xml):
        old = r"schemas\.openxmlformats\.org/(spreadsheetml|officeDocument)/2006"
        return re.sub(old, r"purl.oclc.org/ooxml/\1", xml).replace('"A1:C3"', '"A1"')

    assert outline(rewritten(xlsx(ROWS), change), "a.xlsx") == READ


@pytest.mark.parametrize("saved", ["", "0"])
def test_formulas_that_a_script_wrote_are_computed_or_reported(xlsx, rewritten, caplog, saved):
    rows = [
        ("Item", "Qty", "Sum"),
        ("Tea", 2, "=B2*1.5"),
        ("Jam", 3, "=NOPE()"),
        ("Bun", 4, "=1/0"),
    ]
    content = xlsx(rows, lambda sheet: setattr(sheet["C2"], "number_format", "0.00"))
    content = rewritten(content, lambda xml: re.sub("<v ?/>|<v></v>", f"<v>{saved}</v>", xml))
    assert last_lines(content, "a.xlsx") == [
        "| Tea | 2 | 3.00 |",
        "| Jam | 3 |  |",
        "| Bun | 4 |  |",
    ]
    assert [message.split(": ")[-1] for message in caplog.messages] == ["Sheet C3", "Sheet C4"]


def test_formulas_that_take_too_long_are_reported(xlsx, monkeypatch, caplog):
    monkeypatch.setattr(formulas, "MOST_SECONDS", 0)
    content = xlsx([("Item", "Qty", "Sum"), ("Tea", 2, "=B2*2")])
    assert last_lines(content, "a.xlsx") == ["| Tea | 2 |"]
    assert "no saved value" in caplog.text


def test_a_frozen_row_is_a_header_though_it_looks_like_the_rest(xlsx):
    rows = [("Wood", 30, 10), ("Oak", 5, 6)]
    [section] = read_sections(xlsx(rows, lambda s: setattr(s, "freeze_panes", "A2")), "a.xlsx")
    assert section.text.startswith("| Wood | 30 | 10 |")


def test_a_link_keeps_its_address_in_the_row_but_not_in_its_name(xlsx):
    content = xlsx(ROWS, lambda sheet: setattr(sheet["A2"], "hyperlink", "https://example.org/t"))
    section = read_sections(content, "a.xlsx")[0]
    assert section.headings == ("a", "Tea")
    assert "| [Tea](https://example.org/t) | 007 |" in section.text


def test_repeats_in_an_ods_are_cheap_when_empty_and_refused_when_vast(ods):
    def row(rows, columns, text):
        cell = f'<table:table-cell table:number-columns-repeated="{columns}">{text}'
        start = f'<table:table-row table:number-rows-repeated="{rows}">'
        return f"{start}{cell}</table:table-cell></table:table-row>"

    seven = "<text:p>7</text:p>"
    assert (
        last_lines(ods(row(2, 3, seven) + row(10**6, 16384, "")), "a.ods") == ["| 7 | 7 | 7 |"] * 2
    )
    with pytest.raises(RagDialogError, match="5,000,000 cells"):
        read_sections(ods(row(10**6, 16384, seven)), "a.ods")


def test_plain_json_objects_are_the_rows_of_a_table(outline):
    objects = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]
    assert outline(json.dumps({"items": objects}), "a.json") == READ
    assert outline("\n".join(map(json.dumps, objects)), "a.jsonl") == READ


def priced(edit):
    book, stream = xlwt.Workbook(), BytesIO()
    sheet = book.add_sheet("Sheet1")
    for row, cells in enumerate((("Item", "Net", "Gross"), ("Tea", 10), ("Jam", 20))):
        for column, value in enumerate(cells):
            sheet.write(row, column, value)
    edit(sheet)
    book.save(stream)
    return stream.getvalue()


def test_formulas_that_a_script_saved_in_an_xls_are_computed_or_reported(caplog):
    def edit(sheet):
        sheet.write(1, 2, xlwt.Formula("IF(B2>5;(B2+2)*$B$3-SUM(B2:B3);0)"))
        sheet.write(2, 2, xlwt.Formula("B3/0"))

    assert last_lines(priced(edit), "a.xls") == ["| Tea | 10 | 210 |", "| Jam | 20 |  |"]
    assert caplog.messages == ["a.xls: left out cells that show an error: Sheet1 C3"]


@pytest.mark.parametrize("seed", range(4))
def test_the_brackets_of_a_formula_in_an_xls_are_kept(seed):
    rng, total, text = random.Random(seed), 10.0, "B2"
    for sign, step in rng.choices([("-", sub), ("/", truediv), ("*", mul)], k=8):
        number = rng.uniform(1, 9)
        total, text = step(number, total), f"{number}{sign}({text})"
    formula = xlwt.Formula(f'IF("a"="a";ROUND({text};3);0)')
    tea = last_lines(priced(lambda sheet: sheet.write(1, 2, formula)), "a.xls")[0]
    assert float(tea.split("|")[3]) == pytest.approx(total, abs=0.001)


def drawn(kind, rows=30, text=""):
    def record(number, data):
        return pack("<HH", number, len(data)) + data

    anchor = pack("<HHI9H", 0, 0xF010, 18, 0, 4, 0, 0, 0, 12, 0, rows, 0)
    records = record(0xEC, anchor) + record(0x5D, pack("<4H14x4x", 0x15, 18, kind, 1))
    if text:
        records += record(0x1B6, pack("<10xHH4x", len(text), 0))
        records += b"".join(record(0x3C, b"\1" + each.encode("utf-16-le")) for each in text)
    # xlwt writes these bytes among the sheet's records, as it does those of a bitmap.
    return priced(lambda sheet: setattr(sheet, "_Worksheet__bmp_rec", records))


@pytest.mark.parametrize(("kind", "rows", "lost"), [(5, 2, 1), (8, 30, 1), (8, 2, 0), (20, 30, 0)])
def test_charts_and_large_pictures_of_an_xls_are_reported(caplog, kind, rows, lost):
    read_sections(drawn(kind, rows), "a.xls")
    assert caplog.messages == ["a.xls: left out charts and pictures: Sheet1"] * lost


def test_text_boxes_of_an_xls_are_read_but_not_its_buttons():
    assert last_lines(drawn(6, text="周日休息"), "a.xls")[-1] == "周日休息"
    assert "Print" not in last_lines(drawn(7, text="Print"), "a.xls")


@pytest.mark.parametrize(("side", "lost"), [("4in", 1), ("20mm", 0)])
def test_large_pictures_of_an_ods_are_reported(caplog, ods, side, lost):
    space = 'xmlns:s="urn:oasis:names:tc:opendocument:xmlns:svg-compatible:1.0"'
    frame = f'<frame {space} s:width="{side}" s:height="{side}"><image/></frame>'
    cell = "<table:table-cell><text:p>{}</text:p></table:table-cell>"
    rows = markup("<table:table-row>{}</table:table-row>", cell)
    read_sections(ods(f"<table:shapes>{frame}</table:shapes>{rows}"), "a.ods")
    assert caplog.messages == ["a.ods: left out charts and pictures: Sheet1"] * lost


def test_a_large_picture_that_a_script_put_in_an_xlsx_is_reported(caplog, xlsx):
    Image.new("1", (600, 400)).save(picture := BytesIO(), "png")
    read_sections(xlsx(ROWS, lambda sheet: sheet.add_image(Drawing(picture), "E1")), "a.xlsx")
    assert caplog.messages == ["a.xlsx: left out charts and pictures: Sheet"]


@pytest.mark.parametrize(
    ("number", "code", "shown"),
    [(50, "dd-mmm-yyyy", "16-Jan-2013"), (44, "£#,##0", "£41,290"), (14, "m/d/yy", "2013-01-16")],
)
def test_a_workbook_may_redefine_a_built_in_format(xlsx, rewritten, number, code, shown):
    def edit(sheet):
        sheet["B2"].number_format = "0.0000"

    def redefine(text):
        return text.replace('Id="164"', f'Id="{number}"').replace('"0.0000"', f'"{code}"')

    content = rewritten(xlsx([("Item", "Value"), ("Tea", 41290)], edit), redefine)
    assert last_lines(content, "a.xlsx") == [f"| Tea | {shown} |"]


@pytest.mark.parametrize("value", ["nan", "inf"])
def test_a_cell_that_is_not_a_number_is_reported(caplog, value):
    content = priced(lambda sheet: sheet.write(1, 2, float(value)))
    assert len(read_sections(content, "a.xls")) == 2
    assert "cells that show an error" in caplog.text
