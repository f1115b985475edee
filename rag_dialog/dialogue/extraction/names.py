"""Finds the names of people, places and things, by how they are introduced."""

import re
from collections.abc import Collection
from difflib import SequenceMatcher

from rag_dialog.dialogue.extraction.profiles import words
from rag_dialog.dialogue.extraction.stances import is_only_a_stance
from rag_dialog.dialogue.extraction.utterance import Span, Utterance
from rag_dialog.knowledge.keywords import terms
from rag_dialog.language import HAN

_DEGREE = r"(?:M\.D\.?|Ph\.D\.?|D\.D\.S\.?|MD|PhD|DDS|DMD)(?![A-Za-z])"
_WORD = rf"(?:{_DEGREE}|(?:Dr|Mr|Mrs|Ms|Prof|St|Jr|[A-Z](?=\. [A-Z]))\.|[A-ZÀ-Þ][a-zß-ÿA-Z'’-]*)"
_CAPITALS = re.compile(rf"(?<![\w'’]){_WORD}(?:(?: | & |, (?={_DEGREE})){_WORD})*")
_PRONOUN = re.compile(r"(?:^| )I(?:['’]\w+)?$")
_PLACE_LEAD = re.compile(r"\b(?:in|to|from|near|around) $")
_HAN_PLACE = re.compile(rf"(?<=[从去到在往飞])[{HAN}]{{2,}}")
_SELF = re.compile(r"\b(?:i'?m|i am|this is|call me) $")
_HAN_SELF = re.compile(rf"我叫(?![了车你他她救])([{HAN}]{{2,4}})(?=[\W\d]|$)")
_CALLED = re.compile(r"(?:名叫|叫做|名为|[个家]叫)([^,。?!]{2,40}?)的")
_TITLED = re.compile(r"(?:Dr|Prof)\b")
_LEAST_ECHO = 3
_PARTICLES = re.compile(r"^[\W的是有去在了和]+|(?:[^\w)]|[的是有吧呢啊在都])+$")


def capitalised(utterance: Utterance) -> list[Span]:
    """Runs of capitalised words, without one that merely begins a sentence."""
    spans = []
    for found in _CAPITALS.finditer(utterance.raw):
        start, run = found.start(), _PRONOUN.sub("", found[0])
        first, _, rest = run.partition(" ")
        opens = not re.search(r"[\w,:] *$", utterance.raw[max(start - 3, 0) : start])
        if opens and (not rest or not terms(first) or is_only_a_stance(first)):
            start, run = start + len(first) + 1, rest
        if run and terms(run):
            spans.append(Span(start, start + len(run), run))
    return spans


def find_places(utterance: Utterance) -> list[Span]:
    spans = [each for each in capitalised(utterance) if _PLACE_LEAD.search(utterance.before(each))]
    if _HAN_PLACE.search(utterance.raw):
        import rjieba  # its dictionary takes time and memory that English does not need

        start = 0
        for word, tag in rjieba.tag(utterance.raw):
            if tag == "ns" and len(word) > 1 and _HAN_PLACE.match(utterance.raw, start):
                spans.append(Span(start, start + len(word), word))
            start += len(word)
    return [each for each in spans if not _TITLED.match(each.value)]


def find_own_name(utterance: Utterance) -> list[Span]:
    spans = [each for each in capitalised(utterance) if _SELF.search(utterance.before(each))]
    return spans + [Span(*found.span(1), found[1]) for found in _HAN_SELF.finditer(utterance.raw)]


def find_names(utterance: Utterance, offered: bool) -> list[Span]:
    """Of a user's names, only one with a title or that is said to be a name is sure to be one."""
    spans = [
        each
        for each in capitalised(utterance)
        if " " in each.value
        and (offered or _TITLED.match(each.value))
        and not re.search(r"(?:\b(?:in|near)|\d) $", utterance.before(each))
    ]
    called = (found.span(1) for found in _CALLED.finditer(utterance.text))
    return spans + [Span(start, end, utterance.raw[start:end]) for start, end in called]


def find_echoes(utterance: Utterance, said: Utterance, common: Collection[str]) -> list[Span]:
    """A name that the bot gave and the user says back. `common` words make no name."""
    if said.raw.isascii():
        found = ((utterance.text.find(n.value.lower()), n.value) for n in find_names(said, True))
        return [Span(start, start + len(name), name) for start, name in found if start >= 0]
    matcher = SequenceMatcher(None, utterance.text, said.text, autojunk=False)
    start, _, size = matcher.find_longest_match()
    shared = utterance.text[start : start + size]
    name = _PARTICLES.sub("", shared)
    own = [word for word in words(name) if word not in common and not word.isdecimal()]
    if len(name) < _LEAST_ECHO or 2 * len("".join(own)) < len(name) or re.search("[,。?]", name):
        return []
    start += shared.index(name)
    return [Span(start, start + len(name), utterance.raw[start : start + len(name)])]
