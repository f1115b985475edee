import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rag_dialog import RagDialogError
from rag_dialog.errors import UsageError
from rag_dialog.knowledge.readers import read_sections
from rag_dialog.knowledge.sections import Section
from rag_dialog.textfiles import check_encoding, decode

WORDS = st.text("abc水火", min_size=1, max_size=8)


def outline(text, name="a.md"):
    return [(s.headings, s.text) for s in read_sections(text.encode("utf-8-sig"), name)]


def test_a_section_is_the_text_under_one_heading():
    text = "---\nkey: value\n---\nBefore\n# A\nOne\n### B\n```\n# code\n```\n\nC\n-\nThree\n# D\n"
    assert outline(text) == [
        ((), "Before"),
        (("A",), "One"),
        (("A", "B"), "```\n# code\n```"),
        (("A", "C"), "Three"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "#烫伤\n冲冷水。\n##儿童\n去医院。\n```\n##code\n```",
        "# 烫伤\n冲冷水。\n##\u3000儿童\n去医院。\n```\n##code\n```",
    ],
)
def test_a_heading_needs_no_space(text):
    assert outline(text) == [
        (("烫伤",), "冲冷水。"),
        (("烫伤", "儿童"), "去医院。\n```\n##code\n```"),
    ]


@pytest.mark.parametrize("text", ["# A\n#tag\nOne", "#tag #other\nOne", "#1 in town\nOne"])
def test_tags_and_ranks_are_not_headings(text):
    assert [body for _, body in outline(text)] == [text.removeprefix("# A\n")]


def test_toml_front_matter_is_metadata(caplog):
    [section] = read_sections(b'+++\r\ntitle = "Fees"\r\nday = 2024-05-01\r\n+++\r\nFive.', "a.md")
    assert (section.headings, section.text) == (("Fees",), "Five.")
    assert section.metadata == {"title": "Fees", "day": "2024-05-01"}
    assert outline("+++\ntitle = \n+++\n# A\nOne") == [(("A",), "One")]
    assert "left out the front matter" in caplog.text


def test_a_rule_at_the_top_is_not_front_matter():
    assert (("Refunds",), "Within 30 days.\n\n---") in outline(
        "---\n\n# Refunds\n\nWithin 30 days.\n\n---\n\n# Hours\n\nNine to five."
    )


def test_plain_text_gives_paragraphs_and_keeps_questions_and_procedures_whole():
    parts = [
        "Q: Is there a warranty?\nA: Two years.",
        "Can I pay by card?\n\nYes, by any card.",
        "Resetting the router\n\nDo this.\n\n1. Unplug it.\n\n2. Wait a minute.",
        "退货须在三十天内。",
    ]
    assert [text for _, text in outline("\n\n".join(parts), "a.txt")] == parts


def test_no_break_spaces_are_spaces():
    assert outline("#\xa0Late\xa0fees\n30\xa0pence") == [(("Late fees",), "30 pence")]


def test_repeated_headings_get_distinct_ids():
    sections = read_sections(b"# A\none\n# A\ntwo", "a.md")
    assert [section.id for section in sections] == ["a.md#A", "a.md#A#2"]


@given(st.lists(st.tuples(st.integers(1, 6), WORDS, WORDS), max_size=12))
def test_every_body_gets_the_path_of_its_headings(parts):
    expected, stack = [], []
    for level, heading, body in parts:
        stack = [above for above in stack if above[0] < level] + [(level, heading)]
        expected.append((tuple(name for _, name in stack), body))
    assert outline("".join(f"{'#' * n} {head}\n{body}\n" for n, head, body in parts)) == expected


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_files_as_windows_saves_them_give_the_same_sections(handbook, encoding, newline):
    saved = handbook.read_text("utf-8").replace("\n", newline).encode(encoding)
    assert read_sections(saved, "a.md") == read_sections(handbook.read_bytes(), "a.md")


def test_a_record_keeps_its_id_and_its_title_becomes_headings():
    line = json.dumps({"id": 7, "title": "A > B", "text": "one\u2028two"}, ensure_ascii=False)
    assert read_sections(f"\n{line}\n".encode(), "r.jsonl") == [
        Section("7", "r.jsonl", ("A", "B"), "one\u2028two")
    ]


@pytest.mark.parametrize("bad", ['{"id": "b"}', "[1]", "{", "[" * 5000])
def test_a_bad_record_is_named_by_its_line(bad):
    with pytest.raises(RagDialogError, match="line 2"):
        outline('{"id": "a", "text": "fine"}\n' + bad, "r.jsonl")


def test_front_matter_becomes_metadata_as_it_is_written():
    text = "---\nday: 2024-05-01\nopens: 9:30\ncountry: no\nfloor: 2\ntags: [a]\n---\n# A\nOne"
    [section] = read_sections(text.encode(), "a.md")
    assert section.metadata == {
        "day": "2024-05-01",
        "opens": "9:30",
        "country": "no",
        "floor": 2,
        "tags": ["a"],
    }


@pytest.mark.parametrize(
    "yaml", ["a: [", "a: &x [1]\nb: *x", "a: !!python/name:os.sep", "a: " + "[" * 600]
)
def test_unusable_front_matter_costs_only_the_metadata(yaml, caplog):
    assert read_sections(f"---\n{yaml}\n---\n# A\nOne".encode(), "a.md") == [
        Section("a.md#A", "a.md", ("A",), "One", anchor="a")
    ]
    assert "a.md: left out the front matter" in caplog.text


def test_a_heading_that_spells_another_id_gets_its_own():
    assert len({s.id for s in read_sections(b"# A\none\n# A\ntwo\n# A#2\nthree", "a.md")}) == 3


@pytest.mark.parametrize("layout", ["{}", "[{}]", '{{"total": 1, "data": [{}]}}'])
def test_json_holds_records_whose_other_keys_are_metadata(layout):
    record = json.dumps(
        {"id": "a", "text": "One", "lang": "en", "metadata": {"year": 2024}}, indent=1
    )
    assert read_sections(layout.format(record).encode(), "a.json") == [
        Section("a", "a.json", (), "One", metadata={"lang": "en", "year": 2024})
    ]


def test_an_object_with_a_question_and_an_answer_is_an_faq_row():
    [row] = read_sections(
        b'{"id": 1, "Question": "Fee?", "Answer": 5, "similar": ["Cost?"]}', "a.jsonl"
    )
    assert (row.id, row.text, row.questions, row.metadata) == (
        "a.jsonl#Fee?",
        "5",
        ("Fee?", "Cost?"),
        {"id": 1},
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"port": 80}', "neither a record"),
        ("[1]", "item 1"),
        ("[\n{,", "line 2"),
        ('[{"id": 1, "text": "a"}, {"id": 1, "text": "b"}]', "one id"),
    ],
)
def test_other_json_is_refused_with_its_cause(text, cause):
    with pytest.raises(RagDialogError, match=cause):
        outline(text, "a.json")


@pytest.mark.parametrize(
    ("text", "legacy"),
    [
        *(
            (text, "cp1252")
            for text in ("It’s €5.", "Keep at 4°C.", "Les élèves", "q,a\nFee?,Price €10")
        ),
        *(
            (text, "gb18030")
            for text in ("周一闭馆。", "# 海蜇（水母）蜇伤\n", "问题,答案\n运费？,10元")
        ),
        pytest.param("Plain words. " * 20_000 + "The café’s fee.", "cp1252", id="late accent"),
    ],
)
def test_the_four_encodings_give_equal_text(text, legacy):
    assert {decode(text.encode(name)) for name in ("utf-8", "utf-8-sig", "utf-16", legacy)} == {
        text
    }


@pytest.mark.parametrize(
    ("text", "saved"),
    [
        ("退貨請在收到商品後七天內提出，運費由本公司負擔。", "cp950"),
        ("返品は商品の到着から七日以内にお申し出ください。", "shift_jis"),
        ("返品は商品の到着から七日以内にお申し出ください。", "euc_jp"),
        ("반품은 상품을 받은 날부터 칠 일 이내에 신청할 수 있습니다.", "euc_kr"),
        ("Товар можно вернуть в течение семи дней после получения.", "cp1251"),
        ("Towar można zwrócić w ciągu siedmiu dni, jeśli nie został użyty. " * 2, "cp1250"),
    ],
)
def test_other_encodings_are_detected(text, saved):
    assert decode(text.encode(saved)) == text


@pytest.mark.parametrize("saved", ["gb18030", "big5"])
@pytest.mark.parametrize("length", range(3, 16, 2))
def test_a_short_file_is_read_rightly_or_refused_for_its_encoding(saved, length):
    text = "每天早上九時開放，星期一休息。"[:length]
    try:
        assert decode(text.encode(saved)) == text
    except RagDialogError as error:
        assert "--encoding" in str(error) and decode(text.encode(saved), saved) == text


@given(st.text(st.characters(categories=["L", "N", "P", "Zs"])))
def test_utf8_is_never_taken_for_anything_else(text):
    assert decode(text.encode()) == decode(text.encode(), "cp1251") == text


@pytest.mark.parametrize("saved", ["big5", "utf-8", "utf-8-sig", "utf-16"])
def test_a_given_encoding_is_for_files_that_are_not_unicode(saved):
    assert decode("週一休館。".encode(saved), "big5") == "週一休館。"


@pytest.mark.parametrize("name", ["klingon", "base64", "rot13", ""])
def test_only_text_encodings_are_accepted(name):
    with pytest.raises(UsageError, match="not a text encoding"):
        check_encoding(name)


def test_markdown_comments_are_left_out_except_in_code():
    code = "`<!-- a -->`\n\n```\n<!-- b -->\n```"
    text = f"# A\n<!-- margin\n\n# Old\n-->\nFive<!-- was six --> pounds. {code}\n"
    assert outline(text) == [(("A",), f"Five pounds. {code}")]


def test_a_comment_gives_other_wordings_except_in_code():
    comment = "<!-- Also asked as: one | two\n three | one -->"
    text = f"# A\n\n{comment}\n\nText.\n# B\n```\n{comment}\n```\n# C\n正文\n<!--相似问：甲｜乙-->"
    assert [(each.text, each.questions) for each in read_sections(text.encode(), "a.md")] == [
        ("Text.", ("one", "two", "three")),
        (f"```\n{comment}\n```", ()),
        ("正文", ("甲", "乙")),
    ]


@pytest.mark.parametrize("between", ["\n{}\n\n", "\n\n{}\n", "\n\n{}\n\n", "\n\n{0}\n{0}\n\n"])
def test_other_wordings_leave_the_paragraphs_as_they_were(between):
    text = "# A\nOne." + between.format("<!-- also asked as: x -->") + "Two."
    assert outline(text) == [(("A",), "One.\n\nTwo.")]


def test_wordings_that_no_text_stands_with_are_reported(caplog):
    assert outline("# A\n<!-- also asked as: lost -->\n## B\nText.") == [(("A", "B"), "Text.")]
    assert "'lost', whose heading has no text" in caplog.text


def test_a_front_matter_title_heads_only_text_with_no_heading():
    text = "---\ntitle: Refunds\n---\nThirty days.\n# Post\nFree."
    assert outline(text) == [(("Refunds",), "Thirty days."), (("Post",), "Free.")]


@pytest.mark.parametrize(
    "parts",
    [
        ["Q: Open?\nA: At nine.", "Q: Parking?\nA: Yes."],
        ["一、退货\n\u3000\u3000七天内可退。", "二、运费\n\u3000\u3000满百包邮。"],
        ["重启：\n一、拔下电源。\n二、等一分钟。"],
    ],
)
def test_text_without_blank_lines_parts_at_questions_and_titles_but_not_steps(parts):
    assert [text for _, text in outline("\n".join(parts), "a.txt")] == parts


def test_a_page_keeps_a_warning_aside_and_drops_a_struck_price():
    page = "<h1>Cake</h1><p><s>£4</s>£3</p><aside>Has nuts.</aside><aside><a>More</a></aside>"
    assert outline(page, "a.html") == [(("Cake",), "£3\n\nHas nuts.")]


@pytest.mark.parametrize("name", ["a.md", "a.rst", "a.txt"])
def test_colour_codes_and_a_space_at_a_lines_end_change_nothing(outline, name):
    pasted = "Fees \n====\n\n- \x1b[1;32mNone\x1b[0m \n- Ever \n"
    assert outline(pasted, name) == outline("Fees\n====\n\n- None\n- Ever\n", name)
