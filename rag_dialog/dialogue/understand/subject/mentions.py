"""Finds the people and ages in a clause, and tells whom it is about from who only appears in it."""

import re
from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass, replace
from itertools import pairwise

from rag_dialog.dialogue.facets import Facets, Subject
from rag_dialog.dialogue.understand.subject.ages import find_ages
from rag_dialog.dialogue.understand.subject.referents import Phrase, is_a_person
from rag_dialog.text.language import normalize
from rag_dialog.text.lexicon import cue
from rag_dialog.text.negation import is_denied
from rag_dialog.text.spans import blank

SPEAKER = "I"

_CONTEXT = 60  # characters on either side of a mention, which keeps reading linear


@dataclass(frozen=True)
class Mention:
    values: Mapping[str, str]
    start: int = 0
    end: int = 0
    person: str | None = None
    years: float | None = None
    also: frozenset[str] = frozenset()
    """Every value under which its word is listed."""

    @property
    def exact(self) -> bool:
        return self.years is not None

    @property
    def describes(self) -> bool:
        """Whether it is an age, or a word for a state that implies one, and so not a person."""
        return self.exact or len(self.values) > 1


@dataclass(frozen=True)
class Description:
    """What one clause says of whom it is about."""

    subject: Subject
    owned: bool = False
    """They are somebody's: "my friend's baby"."""
    aside: bool = False
    """They seem only to advise, help or stand by."""
    rescues: bool = False
    """They do what only a helper does, whatever their age."""
    also: frozenset[str] = frozenset()


@dataclass(frozen=True)
class People:
    """Those of one clause."""

    said: Description | None
    denied: list[Mention]
    matter: str
    """The clause without them."""


class MentionReader:
    def __init__(self, facets: Facets, topics: Callable[[], Set[str]]) -> None:
        self._facets, self._topics = facets, topics
        self._meanings: dict[str, Mention] = {}
        for name, facet in facets.items():
            for label, value in facet.values.items():
                people = set(map(normalize, value.people))
                for word in filter(None, {*map(normalize, value.words), *people}):
                    known = self._meanings.get(word, Mention({}))
                    self._meanings[word] = Mention(
                        {**known.values, name: known.values.get(name, label)},
                        person=word if word in people else known.person,
                        also=known.also | {label},
                    )
        words = "|".join(map(re.escape, sorted(self._meanings, key=len, reverse=True))) or "(?!)"
        start, end = "(?<![a-z])|(?![a-z])", cue("people.ending").pattern
        self._words = re.compile(rf"(?:{start})(?:{words})(?:(?<![a-z\d])|{end})")

    def read(self, clause: str, subject: Subject, mishap: bool) -> People:
        """Of a normalised clause. After a `mishap`, one who was being carried may be hurt too."""
        text = self._words.sub(lambda word: "P" * len(word[0]), clause)
        words = [
            replace(self._meanings[word[0]], start=word.start(), end=word.end())
            for word in self._words.finditer(clause)
        ]
        found = sorted(words + self._ages(text, words, subject), key=lambda each: each.start)
        mentions = self._of_people(clause, text, found, subject)
        denied = {each.start: each for each in mentions if self._is_denied(text, each)}
        said = self._describe(text, [each for each in mentions if each.start not in denied], mishap)
        matter = blank(clause, ((each.start, each.end) for each in mentions))
        return People(said, list(denied.values()), matter)

    def clash(self, one: Mapping[str, str], other: Mapping[str, str]) -> bool:
        """Whether they cannot be the values of one person."""
        shared = (name for name in one.keys() & other.keys() if self._facets[name].personal)
        return any(not self._facets[name].overlap(one[name], other[name]) for name in shared)

    def _ages(self, text: str, words: list[Mention], subject: Subject) -> list[Mention]:
        """Beside somebody who cannot be so young, "8 months" is how long something has lasted."""
        distinct = {each.also: each.values for each in words}
        about = list(distinct.values()) or [subject.values if subject.person else {}]
        ages = []
        for age in find_ages(text):
            values = {
                name: label
                for name, facet in self._facets.items()
                for label, value in facet.values.items()
                if value.years and value.years[0] <= age.years < value.years[1]
            }
            if values and not (age.doubtful and all(self.clash(values, each) for each in about)):
                ages.append(Mention(values, age.start, age.end, years=age.years))
        return ages

    def _of_people(
        self, clause: str, text: str, found: list[Mention], subject: Subject
    ) -> list[Mention]:
        """Without those that describe things. Other facets' words may well: "the Mac driver"."""
        phrases, kept = _chain(text, found, _adjoins), []
        for place, run in enumerate(phrases):
            last = run[-1]
            near = phrases[max(place - 1, 0) : place] + phrases[place + 1 : place + 2]
            phrase = Phrase(
                _before(text, run[0]),
                clause[last.start : last.end],
                _after(text, last),
                last.years,
                beside_another=any(self.clash(last.values, each[-1].values) for each in near),
                about_another=self.clash(last.values, subject.values),
            )
            if not self._is_personal(last) or is_a_person(phrase, self._topics()):
                kept += run
        return kept

    def _is_personal(self, mention: Mention) -> bool:
        return all(self._facets[name].personal for name in mention.values)

    def _is_denied(self, text: str, mention: Mention) -> bool:
        return is_denied(text, mention.start) and bool(
            not self._is_personal(mention)
            or cue("people.identified").search(_before(text, mention))
            or cue("people.complete").match(_after(text, mention))
        )

    def _describe(self, text: str, mentions: list[Mention], mishap: bool) -> Description | None:
        """Of several people, it is about the last who neither stands by nor owns something."""
        groups = _chain(text, mentions, self._is_the_same)
        if not groups:
            return None
        present = [group for group in groups if not _stands_by(text, group, mishap)]
        said = next((g for g in reversed(present) if not _owns(text, g)), (present or groups)[0])
        owners = (g for g in groups if 0 < said[0].start - g[-1].end < 3 and _owns(text, g))
        owner = next((group[0].person for group in owners), None)
        person = owner or next((each.person for each in said if each.person), None)
        before = _before(text, said[0])
        mine = cue("referents.own").search(before) and not said[-1].describes  # 我宝宝, not 我25岁
        if not (person or mine) and cue("people.speaker").search(before):
            person = SPEAKER
        exact = tuple({name: None for each in said if each.exact for name in each.values})
        values: dict[str, str] = {}
        for mention in sorted(said, key=lambda each: (not each.exact, bool(each.person))):
            for name, label in mention.values.items():
                narrower = self._facets[name].values[label].within == values.setdefault(name, label)
                if narrower and name not in exact:
                    values[name] = label
        subject = Subject(person=person, values=values, exact=exact)
        rescues = bool(cue("people.rescues").match(_after(text, said[-1])))
        return Description(subject, bool(owner), not present, rescues, said[-1].also)

    def _is_the_same(self, last: Mention, gap: str, mention: Mention) -> bool:
        """Whether both describe one person: "my pregnant wife", "my son who is 4"."""
        if not gap or (mention.describes and not cue("people.another").search(gap)):
            return True
        fits = last.describes or not self.clash(last.values, mention.values)
        return fits and bool(cue("people.attributive").fullmatch(gap))


def _chain(
    text: str, mentions: list[Mention], joins: Callable[[Mention, str, Mention], bool]
) -> list[list[Mention]]:
    """`joins` is given two neighbours, and the text between them."""
    chains = [[each] for each in mentions[:1]]
    for last, mention in pairwise(mentions):
        if not joins(last, text[last.end : mention.start].strip(), mention):
            chains.append([])
        chains[-1].append(mention)
    return chains


def _adjoins(last: Mention, gap: str, mention: Mention) -> bool:
    """As in "2 day old baby". A person ends a phrase: "I gave dad baby aspirin"."""
    return not gap and last.person in (None, mention.person)


def _owns(text: str, group: list[Mention]) -> bool:
    return bool(cue("people.owns").match(_after(text, group[-1])))


def _stands_by(text: str, group: list[Mention], mishap: bool) -> bool:
    before, after = _before(text, group[0]), _after(text, group[-1])
    involved = mishap or cue("people.described").match(after)
    tended = cue("people.tended").search(before) and not involved
    return bool(tended or cue("people.beside").search(before) or cue("people.advises").match(after))


def _before(text: str, mention: Mention) -> str:
    return text[max(mention.start - _CONTEXT, 0) : mention.start]


def _after(text: str, mention: Mention) -> str:
    return text[mention.end : mention.end + _CONTEXT]
