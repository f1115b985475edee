"""Measures, by its words, how far a statement departs from the text that it rests on."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby
from math import log1p

from rag_dialog.dialogue.checking.exact import find_quantities
from rag_dialog.retrieval.names import PROPER_NOUNS
from rag_dialog.text.language import detect_language, fold
from rag_dialog.text.lexicon import cue, entries, word_set
from rag_dialog.text.sentences import find_sentences
from rag_dialog.text.tables import find_tables
from rag_dialog.text.terms import find_worded, tag_chinese

_LONGEST_RUN = 5


class Piece:
    """A sentence or a clause."""

    def __init__(self, text: str) -> None:
        self.text, self.plain = text, fold(text)

    @cached_property
    def words(self) -> list[str]:
        """Its terms, without negations, filler and talk about the sources."""
        plain = cue("checks.talk").sub(" ", self.plain)
        found = ((each.value, plain[each.start : each.end]) for each in find_worded(plain))
        said = ((term, word) for term, word in found if word not in word_set("checks.filler"))
        return [term for term, word in said if term and not cue("checks.negation").fullmatch(word)]

    @cached_property
    def units(self) -> list[str]:
        """A Chinese word counts by its characters, which synonyms share."""
        return [unit for word in self.words for unit in ([word] if word.isascii() else word)]

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(self.units)

    @cached_property
    def negative(self) -> bool:
        return bool(cue("checks.negation").search(cue("checks.no_negation").sub(" ", self.plain)))

    @cached_property
    def clauses(self) -> list["Piece"]:
        parts = [Piece(each) for each in cue("checks.clause").split(self.plain) if each]
        return [each for each in parts if each.terms] or [self]

    def share_in(self, held: frozenset[str]) -> float:
        return len(self.terms & held) / len(self.terms) if self.terms else 1


def sentences_in(text: str) -> list[Piece]:
    """A table's row is read with its columns' names."""
    rows = {row.start: table.in_words(row) for table in find_tables(text) for row in table.rows}
    return [Piece(rows.get(each.start, each.value)) for each in find_sentences(text)]


def measure(
    statement: Piece, title: Piece, source: Sequence[Piece], question: Piece
) -> dict[str, float]:
    held = question.terms.union(title.terms, *(each.terms for each in source))
    foreign = detect_language(statement.text) != detect_language(" ".join(e.text for e in source))
    clauses = [clause for sentence in source for clause in sentence.clauses]
    known = groupby(unit in held for unit in statement.units)
    longest = max((len(list(run)) for is_held, run in known if not is_held), default=0)
    # A few new words amid the source's own are a swap or an addition. Many are a rewording.
    replaced = min(longest, _LONGEST_RUN) * statement.share_in(held) ** 2
    chinese = detect_language(statement.text) == "zh" and not foreign
    tagged = tag_chinese(statement.plain) if chinese else ()
    return {
        "foreign": foreign,
        "length": log1p(len(statement.words)),
        "replaced": replaced * (not chinese),
        "replaced_characters": replaced * chinese,
        "new_name": any(tag in PROPER_NOUNS and w[1:] and set(w) - held for w, tag in tagged),
        "flipped": max(_flipped(each, clauses, title) for each in statement.clauses),
        "opposite": any(_has_an_opposite(each, clauses) for each in statement.clauses),
        "misplaced": 0 if foreign else max(_misplaced(statement, source, title), default=0),
    }


def _overlap(one: Piece, other: Piece, title: frozenset[str] = frozenset()) -> float:
    own, theirs = one.terms - title or one.terms, other.terms - title or other.terms
    return 2 * len(own & theirs) / (len(own) + len(theirs) + 1)


def _flipped(clause: Piece, clauses: Sequence[Piece], title: Piece) -> float:
    """How much better a clause of the other polarity fits it than any of its own."""
    fits = [0.0, 0.0]
    for other in clauses:
        same = other.negative == clause.negative
        fits[same] = max(fits[same], _overlap(clause, other, title.terms))
    return max(fits[False] - fits[True], 0)


def _has_an_opposite(clause: Piece, clauses: Sequence[Piece]) -> bool:
    """Such as "before" where its source has "after", with no negation to make up for it."""
    match = max(clauses, key=lambda each: _overlap(clause, each))

    def sides(piece: Piece, pair: Sequence[str]) -> list[bool]:
        return [bool(re.search(f"(?<![a-z])(?:{each})(?![a-z])", piece.plain)) for each in pair]

    pairs = (pair for each in entries()["checks.opposites"].values() for pair in each)
    found = (sorted([sides(clause, pair), sides(match, pair)]) for pair in pairs)
    return clause.negative == match.negative and [[False, True], [True, False]] in found


def _misplaced(statement: Piece, source: Sequence[Piece], title: Piece) -> Iterator[float]:
    """For each of its numbers, how much better the words around another number fit."""
    places = [(q, c, s) for s in source for c in s.clauses for q in find_quantities(c.text)]
    said = {each.value for each in find_quantities(statement.text)}
    for clause in statement.clauses:
        own, wording = list(find_quantities(clause.text)), clause.terms - said - title.terms
        for value, unit, _, _ in own:
            fits = [0.0, 0.0]
            for other, beside, sentence in places:
                rival = other.unit == unit and all(other.value != each.value for each in own)
                if (same := other.value == value) or rival:
                    fit = len(wording & beside.terms) + 0.1
                    fit += len((statement.terms - said) & sentence.terms) / 3
                    fits[same] = max(fits[same], fit / (len(wording) + 1))
            if fits[True]:
                yield min(max(fits[False] - fits[True], 0), 1)
