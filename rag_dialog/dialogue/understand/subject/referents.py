"""Tells an age or a word that is said of a person from one that describes a thing.

Things cannot be listed, so it goes by the place in the clause. "The baby" is a person where its
phrase ends with it. Before a word that it might modify, as in "baby oil", the signs are weighed.
"""

import re
from collections.abc import Set
from typing import NamedTuple

from rag_dialog.text.language import HAN
from rag_dialog.text.lexicon import cue
from rag_dialog.text.terms import tag_chinese, terms


class Phrase(NamedTuple):
    """Adjacent ages and words for people, in a normalised clause."""

    before: str
    word: str
    after: str
    years: float | None
    """If it ends in an age."""
    beside_another: bool
    """Its clause names somebody whom it cannot describe."""
    about_another: bool
    """The conversation is about such a person."""


def is_a_person(phrase: Phrase, topics: Set[str]) -> bool:
    """`topics` are the terms of what differs by person: "infant CPR" is for an infant."""
    before, word, after, years, beside_another, about_another = phrase
    in_days = years is not None and years < 1 / 12  # as a meal or a wound usually is
    if (
        cue("referents.formerly").search(before)
        or (years is not None and cue("referents.thing_is").search(before))
        or (in_days and about_another and not re.search(r"\w", before + after))
    ):
        return False
    ends, consumed = cue("referents.ends").match(after), cue("referents.consumed").search(before)
    if ends and not consumed:
        return True
    following, tagged_verb, compound = _what_follows(word, after)
    # The weights were fitted to tests/data/patients.tsv, among other messages.
    signs = [
        (6, not topics.isdisjoint(terms(following)[:1])),
        (4, ends),
        (3, cue("referents.verb").match(after) or tagged_verb),
        (3, cue("referents.own").search(before)),
        (1, cue("referents.determined").search(before)),
        (1, not before.strip()),
        (-1, cue("referents.later_verb").match(after)),
        (-2, cue("referents.governed").search(before)),
        (-2, cue("referents.possessive").match(after)),
        (-2, years is not None),
        (-2, beside_another or cue("people.pronoun").search(before)),
        (-3, about_another),
        (-3, in_days),
        (-4, consumed),
        (-4, compound),
    ]
    return sum(weight for weight, seen in signs if seen) >= -1  # in doubt, it is a person


def _what_follows(word: str, after: str) -> tuple[str, bool, bool]:
    """The next word, whether it is tagged as no noun, and whether the two make one: 婴儿车."""
    if not re.match(f"[{HAN}]", after):
        return after.strip().partition(" ")[0], False, False
    (following, tag), (whole, kind) = tag_chinese(after)[0], tag_chinese(word + after)[0]
    return following, not tag.startswith("n"), len(whole) > len(word) and kind.startswith("n")
