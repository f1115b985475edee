import pytest
from hypothesis import given
from hypothesis import strategies as st

from rag_dialog.knowledge.passages import cut_section, place_sections
from rag_dialog.knowledge.sections import Section
from rag_dialog.knowledge.splitting import split_text
from rag_dialog.text.terms import terms


@given(st.text("ab 水。.,\n", max_size=300), st.integers(1, 40))
def test_splitting_loses_nothing_and_respects_the_limit(text, limit):
    pieces = split_text(text, limit, len)
    assert "".join("".join(pieces).split()) == "".join(text.split())
    assert all(len(piece) <= limit for piece in pieces)


@pytest.mark.parametrize("heading", ["Care", "很长的标题" * 60])
@pytest.mark.parametrize("text", ["没有标点的长段落" * 150, "A plain sentence. " * 150, "x" * 3000])
def test_passages_fit_the_window_and_carry_the_heading_path(encoder, heading, text):
    [placed] = place_sections([Section("id", "a.md", ("Plants", heading), text)])
    cut = cut_section(placed, encoder)
    read = (getattr(piece, "passage", piece) for piece in cut.texts)
    assert all(encoder.count(text) <= encoder.capacity for text in read)
    assert all(passage.startswith("Plants >") for passage in cut.passages)
    bodies = "".join(passage.split("\n", 1)[1] for passage in cut.passages)
    assert "".join(text.split()) in "".join(bodies.split())


@pytest.mark.parametrize("chapters", [3, 12])
def test_a_handbook_under_one_title_has_a_topic_for_each_chapter(chapters):
    sections = [
        Section(f"{chapter}{part}", "a.md", ("Handbook", f"Chapter {chapter}", part), "Text.")
        for chapter in range(chapters)
        for part in "ab"
    ]
    assert len({placed.topic for placed in place_sections(sections)}) == chapters


def test_keywords_are_chinese_words_and_english_stems():
    assert "烫伤" in terms("烫伤后应该怎么处理")
    assert terms("The Burns") == terms("burning") == ["burn"]


def test_a_sentence_in_the_passages_other_language_keeps_its_meaning(encoder):
    english = "Dogs must be kept on a lead. The café serves soup until three. Tickets are free. "
    [placed] = place_sections(
        [Section("id", "a.md", ("Visiting",), english * 2 + "停车场晚上十点关闭。")]
    )
    vectors = encoder.embed_pieces(cut_section(placed, encoder).texts)
    assert (vectors @ encoder.embed_query("停车场几点关门")).max() > 0.7
