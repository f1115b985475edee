"""Word's automatic numbers are read as Word shows them."""

import random
from io import BytesIO
from itertools import takewhile
from zipfile import ZipFile

import pytest
from docx.oxml.ns import nsdecls

from rag_dialog.knowledge.readers.numerals import numeral


def level(depth, pattern, form="decimal", more="", start=1):
    return (
        f'<w:lvl w:ilvl="{depth}"><w:start w:val="{start}"/><w:numFmt w:val="{form}"/>{more}'
        f'<w:lvlText w:val="{pattern}"/></w:lvl>'
    )


def para(text, depth=None, style="Normal", num=1, looks=""):
    number = f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{num}"/></w:numPr>'
    head = f'<w:pStyle w:val="{style}"/>{"" if depth is None else number}'
    return f"<w:p><w:pPr>{head}</w:pPr><w:r><w:rPr>{looks}</w:rPr><w:t>{text}</w:t></w:r></w:p>"


LEGAL = level(0, "%1.") + level(1, "%1.%2") + level(2, "(%3)", "lowerLetter")
TOP = para("Top", style="Heading1")


@pytest.fixture
def read(outline, word, zipped):
    def read(body, levels=LEGAL, styles=""):
        """List 2 is list 1 begun anew."""
        anew = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride>'
        lists = "".join(
            f'<w:num w:numId="{n}"><w:abstractNumId w:val="0"/>{anew * (n - 1)}</w:num>'
            for n in (1, 2)
        )
        scheme = f'<w:abstractNum w:abstractNumId="0">{levels}</w:abstractNum>'
        with ZipFile(BytesIO(word(body, styles))) as archive:
            parts = {name: archive.read(name) for name in archive.namelist()}
        parts["word/numbering.xml"] = f"<w:numbering {nsdecls('w')}>{scheme}{lists}</w:numbering>"
        return outline(zipped(parts), "a.docx")

    return read


@pytest.mark.parametrize(
    ("form", "number", "shown"),
    [
        ("decimalZero", 7, "07"),
        ("lowerLetter", 28, "bb"),
        ("upperRoman", 49, "XLIX"),
        ("ordinal", 112, "112th"),
        ("ordinalText", 42, "Forty-second"),
        ("cardinalText", 13, "Thirteen"),
        ("chineseCountingThousand", 112, "一百一十二"),
        ("japaneseCounting", 12, "十二"),
        ("chineseLegalSimplified", 23, "贰拾叁"),
        ("ideographTraditional", 3, "丙"),
        ("decimalEnclosedCircle", 21, "21"),
        ("lowerRoman", 10**9, "1000000000"),
    ],
)
def test_a_counter_is_written_in_its_format(form, number, shown):
    assert numeral(number, form) == shown


def test_headings_and_clauses_show_their_numbers(read):
    body = para("Use", 0, "Heading1") + para("Do not:", 1) + para("smoke;", 2) + para("dig.", 2)
    assert read(body + para("Be quiet.", 1)) == [
        ("1. Use", "1.1 Do not:\n\n(a) smoke;\n(b) dig.\n\n1.2 Be quiet.")
    ]


def test_a_level_names_its_style_and_a_legal_one_has_only_figures(read):
    levels = level(0, "Article %1", "upperRoman", start=4)
    levels += level(1, "Section %1.%2", "decimalZero", '<w:pStyle w:val="Mine"/><w:isLgl/>')
    style = '<w:style w:styleId="Mine"><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr>'
    body = para("Dues", 0, "Heading1") + para("Pay.", style="Mine")
    assert read(body, levels, style + "</w:style>") == [("Article IV Dues", "Section 4.01 Pay.")]


def test_articles_go_on_through_chapters_that_do_not_restart_them(read):
    levels = level(0, "第%1章", "chineseCounting")
    levels += level(1, "第%2条", "chineseCounting", '<w:lvlRestart w:val="0"/>')
    body = para("总则", 0) + para("适用全员。", 1) + para("考勤", 0) + para("九点打卡。", 1)
    assert read(body, levels) == [
        ("第一章 总则", "第一条 适用全员。"),
        ("第二章 考勤", "第二条 九点打卡。"),
    ]


def test_an_override_restarts_once_and_a_skipped_level_counts(read):
    body = TOP + para("A.", 1) + para("B.", 0) + para("C.", 0, num=2) + para("D.", 0, num=2)
    assert read(body) == [("Top", "1.1 A.\n\n2. B.\n1. C.\n2. D.")]


def test_a_clause_in_a_heading_style_stays_text_beside_its_neighbour(read):
    clause = "The tenant pays for the water that the flat uses."
    body = para("Rent", 0, "Heading1") + para("Day", 1, "Heading2") + para("The third.")
    assert read(body + para(clause, 1, "Heading2") + para("No cash", 1, "Heading2")) == [
        ("1. Rent > 1.1 Day", "The third."),
        ("1. Rent", f"1.2 {clause}\n\n1.3 No cash"),
    ]


def test_titles_without_styles_head_their_clauses_but_steps_stay_a_list(read):
    body = para("Rent", 0) + para("Pay monthly.", 1) + para("Use", 0)
    assert read(body + para("No dogs.", 1)) == [
        ("1. Rent", "1.1 Pay monthly."),
        ("2. Use", "2.1 No dogs."),
    ]
    assert read(body) == [("", "1. Rent\n\n1.1 Pay monthly.\n\n2. Use")]


def test_a_column_of_serial_numbers_is_filled_in(read):
    rows = [(para("No"), para("Item")), (para("", 0), para("Tea")), (para("", 0), para("Jam"))]
    table = "".join(f"<w:tr><w:tc>{a}</w:tc><w:tc>{b}</w:tc></w:tr>" for a, b in rows)
    [(_, text)] = read(f"{TOP}<w:tbl>{table}</w:tbl>")
    assert text.endswith("| 1. | Tea |\n| 2. | Jam |")


@pytest.mark.parametrize("seed", range(5))
def test_numbers_agree_with_the_places_in_a_random_tree(read, seed):
    chance = random.Random(seed)

    def tree(path):
        for place in range(1, chance.randint(2, 4) if len(path) < 4 else 0):
            yield (*path, place)
            yield from tree((*path, place))

    paths = list(tree(()))
    patterns = (".".join(f"%{n + 1}" for n in range(depth + 1)) + "." for depth in range(4))
    levels = "".join(level(depth, pattern) for depth, pattern in enumerate(patterns))
    [(_, text)] = read(TOP + "".join(para("X", len(path) - 1) for path in paths), levels)
    assert text.split()[::2] == [".".join(map(str, path)) + "." for path in paths]


def grid(*rows):
    """A cell that is None is merged with the first that has a text before it."""

    def cell(row, at):
        span = 1 + len(list(takewhile(lambda text: text is None, row[at + 1 :])))
        inside = "".join(map(para, row[at].split("\n")))
        return f'<w:tc><w:tcPr><w:gridSpan w:val="{span}"/></w:tcPr>{inside}</w:tc>'

    lines = ("".join(cell(row, at) for at, t in enumerate(row) if t is not None) for row in rows)
    return f"<w:tbl>{''.join(f'<w:tr>{line}</w:tr>' for line in lines)}</w:tbl>"


def test_an_official_papers_plain_chinese_numbers_head_its_parts(read):
    table = grid(["职级", "住宿费"], *(["经理", str(500 + n)] for n in range(9)))
    body = para("差旅通知", looks="<w:b/>") + para("各部门：") + para("住宿标准", 0) + table
    body += para("其他事项", 0) + para("交通补助为每天80元。")
    sections = read(body, level(0, "%1、", "chineseCounting"))
    assert [path for path, _ in sections] == [
        "差旅通知",
        "差旅通知 > 一、住宿标准",
        "差旅通知 > 二、其他事项",
    ]


def test_a_table_with_one_filled_cell_in_each_row_is_text(read):
    assert read(TOP + grid(["Mix it.\nBake it.", ""], ["Let it cool.", ""])) == [
        ("Top", "Mix it.\n\nBake it.\n\nLet it cool.")
    ]


def test_a_forms_merged_value_is_given_once(read):
    form = grid(["Name", "Ann Lee", None, None], ["Phone", "6201", "Room", "12"])
    assert read(TOP + form) == [("Top", "- Name: Ann Lee\n- Phone: 6201\n- Room: 12")]
