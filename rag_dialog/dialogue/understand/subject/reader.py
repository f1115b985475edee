"""Follows whom a conversation is about, clause by clause."""

import re
from collections.abc import Callable, Iterable, Set
from dataclasses import dataclass, replace

from rag_dialog.dialogue.facets import Facets, Subject
from rag_dialog.dialogue.understand.subject.mentions import (
    SPEAKER,
    Description,
    Mention,
    MentionReader,
)
from rag_dialog.text.clauses import adds_something, split_clauses
from rag_dialog.text.language import normalize

_CORRECTS = re.compile(
    r"^\W*(?:no|sorry|wait)\b|\b(?:i meant?|actually|instead|what (?:if|about))\b"
    r"|说的是|其实是|如果是|说错|^不[是对]"
)
_SOMEONE_ELSE = re.compile(r"\b(?:s?hes?|him|his|her)\b|(?<!其)[他她]")
_NAME = re.compile(r"(?<=[a-z] )[A-Z][a-z]+")
_FELL = re.compile(r"\b(?:fell|slipped|tripped)\b")
_SPEAKS = re.compile(
    r"\b(?:i (?:have|got|feel|keep|took|think i|\w+ my)|ive|im|i am)\b"
    r"(?! (?:not|no|so|sorry|scared|worried|afraid|doing|giving|trying|tried|called|done)\b)"
    r"|^\W*我(?![该要能可应想怎不没摸叫看在把给已家们]|觉得|感觉|发现)"
)
_SPEAKER_TOO = re.compile(
    r"\b(?:(?:for|its|meant?) (?:me|myself)\W*$|me too"
    r"|(?:i have|ive|im|i am) .*(?:too|as well)\W*$)"
    r"|我也(?![不没想要是觉])|我本人|^\W*(?:是我|我?自己|是我自己|me|myself)\W*$"
)
_PADDING = re.compile(
    r"\b(?:no|nope|not|yes|yeah|oh|ok|okay|sorry|wait|hang on|actually|instead|btw|by the way|i|im"
    r"|am|mean|meant|said|forgot|to|say|mention|its?|thats?|this|is|isnt|was|s?hes?|they|theyre"
    r"|a|an|the|my|our|for|on|in|with|do|how|what|about|if|and|but|only|just|still|little|small"
    r"|young|very|heavily|one|old|years?|months?|weeks?|under|over|aged?|turned|nearly|almost"
    r"|please|though|talking|asking|person|patient|who|me|myself|s)\b"
    r"|对了|不对|不是|不好意思|抱歉|等等|说错了|说的|问的|指的|忘了说|其实|如果|要是|的话|怎么办|怎么做"
    r"|已经|现在|今年|只有|不到|未满|患者|病人|自己|本人|个月|[一二两三四五六七八九十半多]"
    r"|[我他她你是的才刚满还个那这家小大周岁了没有不给用呢啊呀哦吧]|[\W\d]"
)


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
    corrects: bool = False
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
        """What is said later of a person holds for their earlier clauses too."""
        texts = split_clauses(message)
        if not self._facets:
            return Reading([Clause(text, subject) for text in texts])
        whole, plain = normalize(message), [normalize(text) for text in texts]
        someone_else = bool(_SOMEONE_ELSE.search(whole))
        known = Subject() if someone_else and subject.person == SPEAKER else subject
        mentions, latest = [], subject
        names, fell = set(map(str.lower, _NAME.findall(message))), bool(_FELL.search(whole))
        for words in plain:
            mentions.append(found := self._mentions.find(words, latest, names))
            if found:
                latest = Subject(person=found[-1].person, values=dict(found[-1].values))
        myself = [bool(self._personal and _SPEAKER_TOO.search(text)) for text in plain]
        rest = " ".join(map(_without, plain, mentions))
        only_subject = any([*mentions, *myself]) and not _PADDING.sub("", rest)
        corrects = only_subject or bool(_CORRECTS.search(whole))

        clauses: list[Clause] = []
        current, since, named, newcomer = known, 0, False, None
        for text, words, found, is_me in zip(texts, plain, mentions, myself, strict=True):
            denied = self._mentions.denied(words, found)
            current = self._denying(current, denied)
            affirmed = [each for each in found if each not in denied]
            said = self._mentions.describe(words, affirmed, fell)
            if is_me and not said:
                said = Description(self._speaker.values, frozenset(), SPEAKER, True, False)
            helper = said and said.aside and (named or said.values == self._speaker.values)
            if said and helper and not only_subject:
                if not (someone_else and known.values):
                    newcomer, _ = self._meeting(current, said, corrects, someone_else)
            elif said:
                earlier = current
                current, other = self._meeting(current, said, corrects, someone_else)
                if other and named:
                    clauses[since:] = [replace(each, subject=earlier) for each in clauses[since:]]
                    since = len(clauses)
                named = True
            speaks = self._personal and _SPEAKS.search(words) and not someone_else
            mine = self._speaker if speaks and known.person != SPEAKER else None
            clauses.append(Clause(text, current, mine, matter=_without(words, found)))
        clauses[since:] = [replace(each, subject=current) for each in clauses[since:]]
        # Taking a helper for the patient would give a baby the procedure for an adult.
        to_usual = current.values == self._speaker.values and known.values not in (
            {},
            current.values,
        )
        stated = current.exact and current.person != SPEAKER
        if to_usual and not (since or corrects or stated or adds_something(message)):
            clauses = [replace(each, subject=known, newcomer=current) for each in clauses]
        elif named or newcomer:
            stand_in = None if named else newcomer
            clauses = [replace(each, newcomer=stand_in, aside=True) for each in clauses]
        corrects = corrects or clauses[-1].subject.exact != subject.exact
        return Reading(clauses, only_subject, corrects, only_subject and all(myself))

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
        same = bool(said.person) and said.person == subject.person
        clash = any(
            not self._facets[name].overlap(said.values[name], subject.values[name])
            for name in said.values.keys() & subject.values.keys() & self._personal
        )
        # "He is 25" puts right a guess from "my son", and brings in nobody new.
        puts_right = said.exact and pronoun and not said.person and not subject.exact
        another = said.owned or (said.person and subject.person) or (clash and not puts_right)
        other = bool(self._personal and another and not same)
        subject = Subject() if other else subject
        values, exact = dict(subject.values), set(subject.exact)
        for name, label in said.values.items():
            known = values.get(name)
            loose = name in self._personal and name not in said.exact and (same or not corrects)
            wider = known and self._facets[name].values[known].within == label
            if not (
                known and loose and (wider or (name in exact and (same or known in said.also)))
            ):
                values[name] = label
                exact.discard(name)
        person = said.person or subject.person
        return Subject(person=person, values=values, exact=tuple(sorted(exact | said.exact))), other


def _without(text: str, mentions: Iterable[Mention]) -> str:
    characters = list(text)
    for mention in mentions:
        characters[mention.start : mention.end] = " " * (mention.end - mention.start)
    return "".join(characters)
