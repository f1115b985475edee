"""In each text, » marks the sentence that is chosen, and "Aside." what may be left out."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rag_dialog.retrieval.caveats import with_context
from rag_dialog.text.sentences import find_sentences


@pytest.mark.parametrize(
    ("text", "procedure"),
    [
        ("Do not take it if pregnant. Aside. »Take one. Aside. Never take more than six.", False),
        ("»Take 5 ml. Aside. Do not give it to:\n- babies\n- pets\n\nAside.", False),
        ("»Undo the cap.\n\nAside.\n\nWarning: the tank is hot. Wait an hour first.", True),
        ("»Undo the cap.\n\nAside.\n\nWarning\n\nThe tank is hot.", False),
        ("The following applies only to annual plans. Aside. »The fee is £9. Aside.", False),
        ("Aside. »The fee is £9. However, pupils pay nothing. Aside.", False),
        ("Aside.\n\nAdults pay:\n\n| What | Price |\n| Aside. |\n»| Swim | £9 |", False),
        ("Aside. We list them below.\n- Aside.\n- Not covered\n  - Aside.\n  »- Diving", False),
        ("Aside.\n\nFill the tray. »Run the cycle. Dry the oven.\n\nAside.", True),
        ("Aside. Do this:\n\n1. Mix.\n\n```\nx\n```\n\n»2. Bake.\n\nAside.", False),
        ("以下规定仅适用于年卡。Aside. »退卡费为五十元。但学生免费。Aside.", False),
    ],
)
def test_only_asides_are_left_out(text, procedure):
    start, text = text.index("»"), text.replace("»", "")
    sentences = find_sentences(text)
    chosen = {i for i, each in enumerate(sentences) if each.start == start}
    wanted = [i for i, each in enumerate(sentences) if "Aside" not in each.value]
    assert with_context(text, sentences, chosen, procedure) == wanted


PIECES = ["It is. ", "Warning", "See:", "\n", "\n\n", "1. a", "  - b", "| c |", "x = 1", "But no. "]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join), st.booleans())
def test_any_sentence_of_any_text_is_kept_with_its_context(text, procedure):
    sentences = find_sentences(text)
    for place in range(len(sentences)):
        kept = with_context(text, sentences, {place}, procedure)
        assert place in kept and set(kept) <= set(range(len(sentences)))
