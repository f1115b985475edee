"""Finding the numbers of provisions in messages and in documents."""

import random

import pytest

from rag_dialog.text.provision_matching import closest
from rag_dialog.text.provision_tree import find_provisions
from rag_dialog.text.provisions import find_references, leading_label
from rag_dialog.text.sentences import find_sentences


def named(message):
    labels = (label for each in find_references(message) for label in each.labels)
    return [f"{label.kind} {'.'.join(label.number)}" for label in labels]


def quote(text, message):
    [reference] = find_references(message)
    found = closest(find_provisions([((), text)]), reference.labels)
    return [text[slice(*each.spans[0])] for each in found.provisions if not found.mark]


@pytest.mark.parametrize(
    ("message", "labels"),
    [
        ("What does clause 4.2(a)(ii) say?", ["clause 4.2.a.ii"]),
        ("Art. IV, section two", ["article 4", "section 2"]),
        ("§5 or Appendix B", ["section 5", "appendix b"]),
        ("clauses 4.1, 4.2 and 4.20.", ["clause 4.1", "clause 4.2", "clause 4.20"]),
        ("第二章第12条第（三）项", ["chapter 2", "article 12", "item 3"]),
        ("4.2条是什么", ["article 4.2"]),
        ("第十二條之一", ["article 12+1"]),
        ("step 2 takes 2.5 mg in version 4.2", []),
        ("is this rule a joke, or the section I need?", []),
        ("买了3条鱼", []),
    ],
)
def test_a_message_names_provisions_by_a_word_and_a_number(message, labels):
    assert named(message) == labels


TERMS = """4.1 Lock up, as in clause
4.2 Below.

4.2. Insure the goods.

You choose the insurer.

4.3 Do not keep:
(h) fuel;
(i) food, such as:
   (i) meat;
   (ii) fish.

4.3.1 nor sell it.

4.20 Return trolleys.
2.5 mg is not a clause."""


@pytest.mark.parametrize(
    ("message", "quoted"),
    [
        ("clause 4.2", ["4.2. Insure the goods.\n\nYou choose the insurer."]),
        ("clause 4.3(h)", ["(h) fuel;"]),
        ("clause 4.3(i)(ii)", ["   (ii) fish."]),
        ("clause 4.3.1", ["4.3.1 nor sell it."]),
        ("clause 2.5", []),
        ("clause 14.2", []),
        ("chapter 4.9", []),
    ],
)
def test_a_provision_is_told_from_its_neighbours_and_from_mentions(message, quoted):
    assert quote(TERMS, message) == quoted


def test_a_number_stays_with_its_sentence():
    assert [each.value for each in find_sentences("4.2. No dogs.\n4.2.1. Or cats.")] == [
        "4.2. No dogs.",
        "4.2.1. Or cats.",
    ]


@pytest.mark.parametrize("seed", range(5))
def test_every_clause_of_a_random_contract_is_found_whole(seed):
    chance, clauses = random.Random(seed), {}
    for first in range(1, 13):
        for second in range(1, chance.randint(2, 22)):
            items = "".join(f"\n({each}) item;" for each in "abcdefghij"[: chance.randint(0, 10)])
            clauses[f"{first}.{second}"] = f"{first}.{second} See clause {second}.{first}.{items}"
    text = "\n\n".join(clauses.values())
    for number in chance.sample(sorted(clauses), 8):
        assert quote(text, f"clause {number}") == [clauses[number]]


def test_no_mixture_of_signs_breaks_the_parsers():
    chance = random.Random(0)
    signs = [*"0149.()、第条章十百两〇一之 \nivxa|§²٣", "Article ", "clause", "附件", "(a)"]
    for _ in range(3000):
        text = "".join(chance.choices(signs, k=chance.randint(0, 12)))
        assert (label := leading_label(text)) is None or all(label.number)
        assert all(0 <= each.start < each.end <= len(text) for each in find_references(text))
        assert all(each.spans[0][1] <= len(text) for each in find_provisions([((text,), text)]))
