"""Finds the names of people, places and things, and tells a person's from other answers."""

import re
from collections.abc import Collection
from difflib import SequenceMatcher
from functools import cache
from importlib.resources import files

from rag_dialog.classify.classifier import Classifier
from rag_dialog.dialogue.understand.extract.meaning import Meanings
from rag_dialog.dialogue.understand.extract.profiles import Profile
from rag_dialog.dialogue.understand.extract.utterance import Utterance, is_only_a_stance
from rag_dialog.dialogue.understand.extract.values import ExtractorInput
from rag_dialog.text.language import fold
from rag_dialog.text.lexicon import alternatives, cue
from rag_dialog.text.spans import Span, longest
from rag_dialog.text.terms import tag_chinese, terms, words

_LEAST_ECHO = 3  # characters
# A name's lead over the other answers. It may be negative, as to refuse a name is the worse fault.
_LEAST_LEAD, _LEAST_LEAD_IF_REPEATED = -0.25, -0.8


def find_own_name(said: Utterance) -> list[Span]:
    spans = [e for e in _capitalised(said) if cue("names.before_own").search(said.before(e))]
    spans = [each for each in spans if not cue("names.possessive").search(each.value)]
    return spans + _groups(said, "names.own")


def find_people(user: Utterance, item: Profile, asked: bool) -> list[Span]:
    """In a sentence that says more, as in "put it under Ana Ray".

    Unless it was `asked` for, its sentence must speak of a name or of the item's person.
    """
    latin = [user.typed(*each.span(1)) for each in cue("names.in_sentence").finditer(user.raw)]
    people = []
    for span in latin + _groups(user, "names.by_surname"):
        before = user.text[user.sentence(span).start : span.start]
        naming = cue("names.naming").search(before)
        if span in latin:  # one word alone may be a month or a ward
            likely: object = " " in span.value or asked or naming
        else:  # 高兴 is also a word, and so is a name only where it is called one
            likely = is_chinese_name(span.value, True) or cue("names.called").search(before)
            likely = likely and not cue("names.honorific").search(
                user.text, span.start, span.end + 1
            )
        named = naming or item.cues & set(words(before)) or cue("names.booked_for").search(before)
        if likely and (asked or named):
            people.append(span)
    return people


def find_bare_name(user: Utterance) -> Span | None:
    """A clause that is a Chinese name and nothing else."""
    spans = (
        user.typed(start, start + len(text.rstrip(" ,。!"))) for start, _, text in user.clauses
    )
    return next((span for span in spans if is_chinese_name(span.value)), None)


def find_places(said: Utterance, asked: bool) -> list[Span]:
    """One in lower case counts only if a place was `asked` for."""
    spans = [each for each in _capitalised(said) if cue("places.before").search(said.before(each))]
    if asked and said.raw.isascii():
        spans += _groups(said, "places.lower_case")
    led, end = cue("places.after_verb"), 0
    for word, tag in tag_chinese(said.text) if led.search(said.text) else ():
        start, end = end, end + len(word)
        moves = led.match(said.text, start) or cue("places.before_verb").match(said.text, end)
        if tag == "ns" and len(word) > 1 and moves:
            spans.append(said.typed(start, end))
    return [each for each in longest(spans) if not cue("names.titled").match(each.value)]


def find_names(said: Utterance, offered: bool) -> list[Span]:
    """Of a user's names, only one with a title or that is said to be a name is sure to be one."""
    return _groups(said, "names.of_a_thing") + [
        each
        for each in _capitalised(said)
        if " " in each.value and (offered or cue("names.titled").match(each.value))
        if not (
            cue("places.within").search(before := said.before(each)) or re.search(r"\d $", before)
        )
    ]


def find_echoes(user: Utterance, bot: Utterance, common: Collection[str]) -> list[Span]:
    """A name that the bot gave and the user says back. `common` words make no name."""
    if bot.raw.isascii():
        found = ((user.text.find(each.value.lower()), each.value) for each in find_names(bot, True))
        return [Span(start, start + len(name), name) for start, name in found if start >= 0]
    start, _, size = SequenceMatcher(None, user.text, bot.text, autojunk=False).find_longest_match()
    shared = user.text[start : start + size]
    name = cue("names.particles").sub("", shared)
    own = [word for word in words(name) if word not in common and not word.isdecimal()]
    if len(name) < _LEAST_ECHO or 2 * len("".join(own)) < len(name) or re.search("[,。?]", name):
        return []
    start += shared.index(name)
    return [user.typed(start, start + len(name))]


def is_chinese_name(text: str, any_surname: bool = False) -> bool:
    """A common surname and a given name. With `any_surname`, also one that the dictionary knows."""
    if not cue("names.shape").fullmatch(text := fold(text)) or cue("names.look_alike").fullmatch(
        text
    ):
        return False
    tags, surnamed = [tag for _, tag in tag_chinese(text)], bool(cue("names.surname").match(text))
    known = all(tag.startswith("nr") for tag in tags)
    if any_surname:
        no_word = len(tags) > 1 or (len(text) > 2 and tags != ["n"])
        return known or "·" in text or (surnamed and no_word)
    return surnamed and len(text) < 4 and (known or len(tags) > 1)


def is_namelike(value: str, span: Span, inputs: ExtractorInput, meanings: Meanings) -> bool:
    """What is said to be a name is taken for one, and a doubtful one that is said twice.

    Names cannot be listed, and many are also words. So a classifier learns them from some example
    names and other answers.
    """
    text, never = fold(value), cue("names.never")
    introduced = bool(cue("names.introduced").search(inputs.user.before(span)))
    capitalised = " " in value and value.istitle()
    # "Tran My Linh" has a pronoun in it, but "My Son" and "It Hurts" begin with one.
    if never.match(text) or (never.search(text) and not capitalised):
        return introduced and capitalised
    if introduced or "·" in text:  # the dot joins the parts of a transliterated name
        return True
    name, other = name_classifier(meanings, _is_latin(text)).scores(text)
    repeated = text in fold(inputs.previous)
    return bool(name - other >= (_LEAST_LEAD_IF_REPEATED if repeated else _LEAST_LEAD))


def name_classifier(meanings: Meanings, latin: bool) -> Classifier:
    return meanings.classifier(_examples(latin), latin)


def _capitalised(said: Utterance) -> list[Span]:
    """Runs of capitalised words, without one that merely begins a sentence."""
    spans = []
    for found in cue("names.capitalised").finditer(said.raw):
        start, run = found.start(), cue("names.pronoun_i").sub("", found[0])
        first, _, rest = run.partition(" ")
        opens = not re.search(r"[\w,:] *$", said.raw[max(start - 3, 0) : start])
        if opens and (not rest or not terms(first) or is_only_a_stance(first)):
            start, run = start + len(first) + 1, rest
        if terms(run):
            spans.append(Span(start, start + len(run), run))
    return spans


def _groups(said: Utterance, name: str) -> list[Span]:
    """Where the first group of a cue stands."""
    matches = (found for pattern in alternatives(name) for found in pattern.finditer(said.text))
    return [said.typed(*found.span(1)) for found in matches]


def _is_latin(text: str) -> bool:
    return not cue("script.han").search(text)


@cache
def _examples(latin: bool) -> tuple[tuple[str, str], ...]:
    lines = files(__package__).joinpath("names.tsv").read_text("utf-8").splitlines()
    rows = (line.split("\t") for line in lines)
    return tuple((text, label) for label, text in rows if _is_latin(text) == latin)
