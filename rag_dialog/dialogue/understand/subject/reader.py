"""Follows whom a conversation is about, clause by clause."""

from collections.abc import Callable, Iterable, Set
from dataclasses import dataclass, replace
from itertools import repeat

from rag_dialog.dialogue.facets import Facets, Subject
from rag_dialog.dialogue.understand.subject.mentions import (
    SPEAKER,
    Description,
    Mention,
    MentionReader,
    People,
)
from rag_dialog.text.clauses import split_clauses
from rag_dialog.text.language import normalize
from rag_dialog.text.lexicon import cue


@dataclass(frozen=True)
class Clause:
    text: str
    subject: Subject
    newcomer: Subject | None = None
    """Whom it may be about instead. "I have..." or "my husband is..." may bring in somebody with a
    problem of their own, or only a helper, and the topic decides."""
    aside: bool = False
    """The newcomer seems to be a helper."""
    matter: str = ""
    """Its words without those for people."""


@dataclass(frozen=True)
class Reading:
    clauses: list[Clause]
    only_subject: bool = False
    """The message says whom it is about, and nothing else."""
    only_speaker: bool = False
    """And that is the user."""

    @property
    def subject(self) -> Subject:
        return self.clauses[-1].subject


class SubjectReader:
    def __init__(self, facets: Facets, topics: Callable[[], Set[str]] = frozenset) -> None:
        """`topics` gives the terms of the topics that have variants."""
        self._facets, self._mentions = facets, MentionReader(facets, topics)
        self._personal = {name for name, facet in facets.items() if facet.personal}
        defaults = {name: facets[name].default for name in self._personal}
        self._speaker = Subject(person=SPEAKER, values={k: v for k, v in defaults.items() if v})

    def read(self, message: str, subject: Subject) -> Reading:
        texts = split_clauses(message)
        if not self._facets:
            return Reading([Clause(text, subject) for text in texts])
        whole, plain = normalize(message), [normalize(text) for text in texts]
        pronoun = bool(cue("people.pronoun").search(whole))
        known = Subject() if pronoun and subject.person == SPEAKER else subject
        myself = [bool(self._personal and cue("subject.myself").search(each)) for each in plain]
        people = self._people(plain, myself, subject)
        named, matters = any(each.said for each in people), [each.matter for each in people]
        mentioned = named or any(each.denied for each in people)
        only_subject = mentioned and not cue("subject.padding").sub("", " ".join(matters))
        corrects = only_subject or bool(cue("subject.corrects").search(whole))

        subjects, helper = self._follow(people, known, only_subject, corrects, pronoun)
        last, aside = subjects[-1], False
        newcomers: list[Subject | None] = [None] * len(texts)
        to_usual = last.values == self._speaker.values != known.values
        stated = last.exact and last.person != SPEAKER
        plainly = corrects or stated or cue("clauses.adds").search(whole) or subjects[0] != last
        if named and known.values and to_usual and not plainly:
            # Taking a helper for the patient would give a baby the procedure for an adult.
            subjects, newcomers = [known] * len(texts), [last] * len(texts)
        elif helper and not (pronoun and known.values):
            newcomers, aside = [helper] * len(texts), True
        elif self._personal and not (pronoun or named or known.person == SPEAKER):
            newcomers = [self._speaker if cue("subject.speaks").search(c) else None for c in plain]
        clauses = list(map(Clause, texts, subjects, newcomers, repeat(aside), matters))
        return Reading(clauses, only_subject, only_subject and all(myself))

    def _people(self, clauses: list[str], myself: list[bool], subject: Subject) -> list[People]:
        found, mishap = [], any(map(cue("people.shared_mishap").search, clauses))
        for clause, is_me in zip(clauses, myself, strict=True):
            people = self._mentions.read(clause, subject, mishap)
            if people.said:
                subject = people.said.subject
            elif is_me:
                people = replace(people, said=Description(self._speaker, owned=True))
            found.append(people)
        return found

    def _follow(
        self,
        people: list[People],
        subject: Subject,
        only_subject: bool,
        corrects: bool,
        pronoun: bool,
    ) -> tuple[list[Subject], Subject | None]:
        """Each clause's subject, and any helper if nobody else is named.

        What is said later of a person holds for their earlier clauses too.
        """
        subjects: list[Subject] = []
        named, helper = False, None
        for place, each in enumerate(people):
            subject = self._denying(subject, each.denied)
            if not (said := each.said):
                continue
            met, other = self._meeting(subject, said, corrects, pronoun)
            usual = said.subject.values == self._speaker.values
            if (said.rescues or (said.aside and (named or usual))) and not only_subject:
                helper = met
                continue
            if other and named:
                subjects += [subject] * (place - len(subjects))
            subject, named = met, True
        return subjects + [subject] * (len(people) - len(subjects)), None if named else helper

    def _denying(self, subject: Subject, denied: Iterable[Mention]) -> Subject:
        """A denied value is cleared, or widened if everybody has one: "not a baby" is a child."""
        values = dict(subject.values)
        for name, label in (pair for mention in denied for pair in mention.values.items()):
            if values.get(name) == label and name not in self._personal:
                del values[name]
            elif values.get(name) == label:
                values[name] = self._facets[name].values[label].within or label
        return subject.model_copy(update={"values": values})

    def _meeting(
        self, subject: Subject, said: Description, corrects: bool, pronoun: bool
    ) -> tuple[Subject, bool]:
        """The subject after a description, and whether it is somebody else."""
        new = said.subject
        same = bool(new.person) and new.person == subject.person
        # "He is 25" puts right a guess from "my son", and brings in nobody new.
        puts_right = new.exact and pronoun and not new.person and not subject.exact
        clash = self._mentions.clash(new.values, subject.values) and not puts_right
        if not same and (said.owned or (new.person and subject.person) or clash):
            return new, True
        values, exact = dict(subject.values), set(subject.exact)
        for name, label in new.values.items():
            known = values.get(name)
            loose = name not in new.exact and (same or not corrects)
            wider = known and self._facets[name].values[known].within == label
            if not (loose and (wider or (name in exact and (same or known in said.also)))):
                values[name] = label
                exact.discard(name)
        person, stated = new.person or subject.person, tuple(sorted({*exact, *new.exact}))
        return Subject(person=person, values=values, exact=stated), False
