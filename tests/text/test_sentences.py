from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from rag_dialog.text.layout import find_kinds
from rag_dialog.text.pasted import telling_lines
from rag_dialog.text.sentences import find_sentences

PIECES = [
    "Dr. Li",
    " came",
    ". ",
    "It",
    "\n",
    "\n\n",
    "1. ",
    "- ",
    "| a |",
    "```",
    "好。",
    "x" * 300,
]
texts = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)


@given(texts)
def test_sentences_are_in_order_and_lose_nothing(text):
    found = find_sentences(text)
    assert all(text[each.start : each.end] == each.value for each in found)
    assert all(one.end <= other.start for one, other in pairwise(found))
    assert "".join("".join(each.value for each in found).split()) == "".join(text.split())
    assert len(find_kinds(text, found)) == len(found)


def test_prose_lists_rows_and_code_are_told_apart():
    text = "Ask Dr. Li, e.g. today. 好。\n\n1. Mix. Stir.\n\n- Salt\n\n| a |\n\n```\nx. Y\n\nz\n```"
    found = find_sentences(text)
    assert list(zip(find_kinds(text, found), (each.value for each in found), strict=True)) == [
        ("prose", "Ask Dr. Li, e.g. today."),
        ("prose", "好。"),
        ("step", "1. Mix."),
        ("step", "Stir."),
        ("item", "- Salt"),
        ("row", "| a |"),
        ("code", "```\nx. Y\n\nz\n```"),
    ]


@given(texts)
def test_what_no_program_printed_is_left_as_it_is(text):
    assert telling_lines(text) == text


def test_a_log_is_cut_to_its_error_and_the_writers_words():
    noise = [f"2025-03-05 10:00:{n:02} INFO fetched page {n}" for n in range(50)]
    lines = ["Why does it stop?", *noise, "2025-03-05 10:01:00 ERROR disk quota exceeded"]
    assert telling_lines("\n".join(lines + noise)) == "Why does it stop? disk quota exceeded"


def test_a_question_amid_a_log_is_kept():
    assert "How do I log in?" in telling_lines("Error: no sync\nHow do I log in?\nError: no disk")


def test_code_of_any_length_is_one_piece():
    code = "```sql\n" + "DROP x.\n\n" * 5000 + "```"
    found = find_sentences(f"Title\n~~~~~\n\nRun this:\n{code}\nThen wait.")
    assert [span[2] for span in found[-2:]] == [code, "Then wait."]
