"""A message, or some of its clauses, as the search and the policy see it."""

from collections.abc import Iterable, Set
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from rag_dialog.dialogue.understand.subject.mentions import SPEAKER
from rag_dialog.dialogue.understand.subject.reader import Clause
from rag_dialog.text.clauses import group_questions, is_question, split_sentences
from rag_dialog.text.language import count_words, fold, normalize, plain_words
from rag_dialog.text.lexicon import cue
from rag_dialog.text.terms import find_worded, terms, words

MOST_QUESTIONS = 5
"""Any further ones are searched together with the last of these."""


@dataclass(frozen=True)
class Query:
    clauses: tuple[Clause, ...]

    @classmethod
    def joining(cls, parts: Iterable["Query"]) -> "Query":
        return cls(tuple(clause for part in parts for clause in part.clauses))

    @cached_property
    def text(self) -> str:
        return "".join(clause.text for clause in self.clauses).strip()

    @cached_property
    def terms(self) -> tuple[str, ...]:
        return tuple(terms(self.text))

    @cached_property
    def asks(self) -> bool:
        return is_question(self.text)

    @cached_property
    def length(self) -> int:
        """In words."""
        return count_words(self.text)

    @property
    def has_words(self) -> bool:
        return any(map(str.isalnum, self.text))

    @cached_property
    def bare_words(self) -> tuple[str, ...]:
        """Its words, if they are all spelled in letters and none is a word of grammar."""
        plain = plain_words(self.text).split()
        bare = all(word.isascii() and word.isalpha() for word in plain)
        return tuple(plain) if bare and len(plain) == len(self.terms) else ()

    @cached_property
    def each_clause(self) -> list["Query"]:
        return [Query((clause,)) for clause in self.clauses]

    @cached_property
    def questions(self) -> list["Query"]:
        """Each with the statements that lead up to it."""
        starts = group_questions([clause.text for clause in self.clauses])[:MOST_QUESTIONS]
        return [Query(self.clauses[a:b]) for a, b in pairwise([*starts, len(self.clauses)])]

    @property
    def without_people(self) -> "Query":
        return Query(
            tuple(replace(c, text=" ".join(c.matter.split()) or c.text) for c in self.clauses)
        )

    @property
    def is_of_one(self) -> bool:
        """Whether all its clauses are about one person."""
        return all(each.subject == self.clauses[0].subject for each in self.clauses)

    @property
    def is_of_the_speaker(self) -> bool:
        return all((each.newcomer or each.subject).person == SPEAKER for each in self.clauses[:1])

    @property
    def wants_the_steps(self) -> bool:
        """Whether it is no more than "what do I do?"."""
        rest, asked = cue("sentences.how").subn(" ", normalize(self.text))
        return bool(asked) and not any(len(term) > 1 for term in terms(rest))

    @property
    def adds(self) -> bool:
        """Whether it has an "also"."""
        return self._has("clauses.adds")

    @property
    def joins(self) -> bool:
        """Whether it has an "and"."""
        return self._has("clauses.joins")

    @property
    def is_a_list(self) -> bool:
        return not self.joins and len(split_sentences(self.text)) == 1

    @property
    def stands_apart(self) -> bool:
        """Whether it may be a matter of its own, and not a further sign or the scene."""
        return self.adds or self.asks or bool(cue("clauses.somebody").match(normalize(self.text)))

    @property
    def compares(self) -> bool:
        return self.chooses or self._has("comparisons.any")

    @property
    def chooses(self) -> bool:
        """Whether it asks which has more of something, and so need not name them."""
        return self._has("comparisons.which")

    def about(self, name: str, names: Set[str]) -> "Query":
        """What it asks, of one of the things that it compares. `names` has the terms of all."""
        spans = [each[:2] for each in find_worded(self.text) if each.value in names]
        spans += [each.span() for each in cue("comparisons.padding").finditer(fold(self.text))]
        gone = {at for span in spans for at in range(*span)}
        rest = "".join(" " if at in gone else each for at, each in enumerate(self.text))
        aspect = [rest[each.start : each.end] for each in find_worded(rest) if each.value]
        return Query((replace(self.clauses[-1], text=" ".join([name, *aspect])),))

    def place_of(self, wanted: Set[str]) -> int:
        """Of the first of these terms."""
        return next((at for at, term in enumerate(self.terms) if term in wanted), len(self.terms))

    def naming(self, title: Set[str]) -> set[str]:
        """The terms of a title that it has. One Chinese character names nothing."""
        return {term for term in self.terms if len(term) > 1 and term in title}

    def shares_words(self, text: str) -> bool:
        return not set(words(self.text)).isdisjoint(words(text))

    def _has(self, name: str) -> bool:
        return bool(cue(name).search(normalize(self.text)))
