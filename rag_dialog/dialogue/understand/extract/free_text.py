"""Takes free text as a value: the answer to a waiting question, or the correction of an old one."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import lru_cache

from rag_dialog.dialogue.understand.acts import recognise_courtesy
from rag_dialog.dialogue.understand.extract.names import is_chinese_name
from rag_dialog.dialogue.understand.extract.profiles import NAMES, Profile
from rag_dialog.dialogue.understand.extract.utterance import (
    Utterance,
    clause_stance,
    gives_up,
    is_only_a_stance,
    locate,
)
from rag_dialog.dialogue.understand.extract.values import ExtractorInput
from rag_dialog.text.language import HAN, fold, plain_words
from rag_dialog.text.lexicon import alternatives, cue, table
from rag_dialog.text.negation import find_negations
from rag_dialog.text.spans import Span
from rag_dialog.text.terms import words

_LEADS = {
    "person": "answers.before_person",
    "place": "answers.before_place",
    "name": "answers.before_name",
}
_TWICE = re.compile(rf"(\S+ .+|[{HAN}]{{2,}}) ?\1")
_TOKEN = re.compile(rf"[{HAN}]|[^\W{HAN}]+")
_MOST_WORDS_IN_A_NAME, _MOST_CHARACTERS_IN_A_NAME = 6, 20
_LONGEST_RETRACTION = 60
_LEAST_WORDS_BESIDE_A_VALUE = 2


def answer(user: Utterance, item: Profile, taken: Sequence[Span]) -> Span | None:
    """The first run of clauses that do nothing else. Other items and intents have `taken`."""
    clauses = [clause for clause in user.clauses if _answers(user, clause, item, taken)]
    if item.kind == "person":  # "my daughter, Lily Chen"
        names = [name for each in clauses if (name := trimmed(user, item, *each[:2]))]
        fuller = (name for name in reversed(names) if names[0].value in name.value)  # "Bo, Bo Li"
        return next(fuller, None)
    run = clauses[:1]
    for clause in clauses[1:]:
        run += [clause] * (clause.start == run[-1].end)
    return trimmed(user, item, run[0].start, run[-1].end) if run else None


def correction(inputs: ExtractorInput, item: Profile, taken: Sequence[Span]) -> Span | None:
    """As in "my address is 4 Elm Row", "not Smith, Smyth" and "sorry, 7 High Street"."""
    user, held = inputs.user, inputs.values.get(item.name)
    if any(label[-2:] in user.text for label in (*item.labels, *_short_labels(item))):
        found = _labels(item).search(user.text)
        start = Span(found.end(), found.end()) if found else None
        if start and not user.inquires(start):
            end = user.sentence(start).end if item.kind == "text" else user.clause(start).end
            return trimmed(user, item, start.start, end)
    if not isinstance(held, str):
        return None
    if swapped := _swapped(user, item, held):
        return swapped
    mends = cue("corrections.mends").match(user.text)
    if mends and not taken and held in inputs.previous:
        new = trimmed(user, item, mends.end(), len(user.text))
        alike = new and (item.kind in NAMES or set(words(new.value)) & set(words(held)))
        return new if alike and not user.has_question() else None
    return None


def restated(inputs: ExtractorInput, item: Profile, taken: Sequence[Span]) -> Span | None:
    """A value that is said again with a difference: "no, 18 Mill Lane" after "8 Mill Lane"."""
    user, held = inputs.user, inputs.values.get(item.name)
    if not isinstance(held, str) or item.kind not in ("text", *NAMES):
        return None
    old = list(_TOKEN.finditer(fold(held)))
    for clause in user.clauses:
        lead = cue("corrections.restarts").match(user.text, clause.start, clause.end)
        new = trimmed(user, item, lead.end() if lead else clause.start, clause.end)
        if not new or user.asks(clause) or any(map(new.overlaps, taken)):
            continue
        if find_negations(fold(new.value)) or cue("polarity.faults").search(fold(new.value)):
            continue
        said = _TOKEN.findall(fold(new.value))
        matcher = SequenceMatcher(None, [each[0] for each in old], said, autojunk=False)
        blocks = matcher.get_matching_blocks()[:-1]
        shared = sum(block.size for block in blocks)
        telling = set(words(new.value)) & set(words(held))
        if not telling or not len(said) / 2 <= shared < len(said):
            if shared < len(said) and _is_pointed_to(user, item, clause):
                return new
            continue
        # What lies beyond the words that are repeated stays, such as the town after the street.
        first, last = blocks[0], blocks[-1]
        at = first.a - first.b
        renumbered = at >= 0 and first.b == 1 and said[0].isdecimal() and old[at][0].isdecimal()
        head = held[: old[at].start()] if renumbered or (first.b == 0 and first.size > 1) else ""
        closes = last.b + last.size == len(said)
        tail = held[old[last.a + last.size - 1].end() :] if closes else ""
        return new._replace(value=head + new.value + tail)
    return None


def addition(inputs: ExtractorInput, item: Profile, taken: Sequence[Span]) -> Span | None:
    """More for the one item that grows, as "he is also bleeding" is at a read-back."""
    growing = [each for each in inputs.profiles if each.item.incremental and each.free]
    if growing != [item] or item.name not in inputs.values or taken:
        return None
    adds = cue("corrections.adds").search(inputs.user.text)
    return answer(inputs.user, item, ()) if adds and not inputs.user.has_question() else None


def retracted(inputs: ExtractorInput) -> list[str]:
    """The item that a message only names, as "the name is wrong" does, so that it is asked anew."""
    text = inputs.user.text
    if len(text) > _LONGEST_RETRACTION or (
        "?" in text and not cue("corrections.change").search(text)
    ):
        return []
    named = cue("corrections.retraction").sub("", plain_words(text)).replace(" ", "")
    found = [
        item.name
        for item in (inputs.profiles if named else ())
        if item.name in inputs.values
        if named in (label.replace(" ", "") for label in (*item.labels, *_short_labels(item)))
    ]
    return found if len(found) == 1 else []


def add_to(held: str, more: str) -> str:
    if fold(held) in fold(more):
        return more
    return held if fold(more) in fold(held) else f"{held}{', ' if held.isascii() else '，'}{more}"


def _swapped(user: Utterance, item: Profile, held: str) -> Span | None:
    for pattern in alternatives("corrections.swap") if find_negations(user.text) else ():
        found = pattern.search(user.text)
        if found and (place := _place_in(fold(held), old := found["old"].strip())) >= 0:
            lead = cue("corrections.restarts").match(user.text, *found.span("new"))
            new = trimmed(user, item, lead.end() if lead else found.start("new"), found.end("new"))
            if new and not is_only_a_stance(new.value):
                whole = item.kind in NAMES and _parts(new.value) >= _parts(held)
                head, tail = ("", "") if whole else (held[:place], held[place + len(old) :])
                # "Not Smith, Anna Smyth" gives again the parts that stay.
                head = head[: _repeated(head, new.value)]
                tail = tail[::-1][: _repeated(tail[::-1], new.value[::-1])][::-1]
                return Span(*found.span(), head + new.value + tail)
    return None


def _place_in(held: str, old: str) -> int:
    """The 8 of "not 8" is not that of 18."""
    found = re.search(rf"(?<!\d){re.escape(old)}(?!\d)", held)
    return found.start() if found else -1


def _is_pointed_to(user: Utterance, item: Profile, clause: Span) -> bool:
    """As in "wrong address, it is ..." and "no, we are at ..."."""
    before, labels = user.text[: clause.start], (*item.labels, *_short_labels(item))
    objects = user.stance == "no" or cue("polarity.faults").search(before)
    own = clause.value.lstrip()
    if objects and any(locate(label, before) for label in labels):
        return bool(cue("answers.it_is").match(own))
    place = any(table("answers.same").get(label) == "place" for label in labels)
    return bool(objects and place and cue("answers.address").match(own))


def _parts(name: str) -> int:
    return len(re.findall(rf"[{HAN}]|[^\s{HAN}]+", name))


def _repeated(kept: str, new: str) -> int:
    """Where the words begin that end `kept` and also begin `new`."""
    starts = (found.start() for found in re.finditer(rf"(?<!\S)\S|[{HAN}]", kept))
    return next((at for at in starts if fold(f"{new} ").startswith(fold(kept[at:]))), len(kept))


def _answers(user: Utterance, clause: Span, item: Profile, taken: Sequence[Span]) -> bool:
    text = clause.value
    if user.asks(clause) or "?" in text or cue("answers.fillers").fullmatch(text):
        return False
    if recognise_courtesy(text) or is_only_a_stance(text):
        return False
    if clause_stance(text) in ("decline", "wait") or gives_up(text):
        return False
    if cue("corrections.no_new_value").search(text):
        return False
    if not (inside := [span for span in taken if span.overlaps(clause)]):
        return True
    # "A rash since Monday" tells of a symptom, while "make it Monday" only changes the date.
    left = len(words(text)) - sum(len(words(user.text[a:b])) for a, b, _ in inside)
    beside = left >= _LEAST_WORDS_BESIDE_A_VALUE and not user.puts_forward(clause)
    return item.kind == "text" and beside


def trimmed(user: Utterance, item: Profile, start: int, end: int) -> Span | None:
    """That stretch without "it is" and the like, if it could be the item's value."""
    lead = cue(_LEADS.get(item.kind, "answers.before_text")).match(user.text, start, end)
    start = lead.end() if lead else start
    text = cue("answers.after").sub("", user.text[start:end])
    if item.kind == "place":
        text = cue("places.after").sub("", text)
    value = user.raw[start : start + len(text)].strip()
    if item.kind == "person" and (twice := _TWICE.fullmatch(value)):
        value = twice[1]
    if item.kind in NAMES and not _is_a_name(value, item):
        return None
    said = set(words(value))
    if (
        not re.search(r"\w", value)
        or (said and said <= item.cues)
        or cue("corrections.wrong").fullmatch(text)
    ):
        return None
    return Span(start, start + len(text), value)


def _is_a_name(value: str, item: Profile) -> bool:
    characters = len(re.findall(f"[{HAN}]", value))
    if len(value.split()) > _MOST_WORDS_IN_A_NAME or characters > _MOST_CHARACTERS_IN_A_NAME:
        return False
    if item.kind == "person" and characters:
        return is_chinese_name(value, any_surname=True)
    return not cue("names.sentence").search(fold(value)) or (
        item.kind != "person" and value.istitle()
    )


def _short_labels(item: Profile) -> tuple[str, ...]:
    """ "My name" will do for the patient's name, and 地址 for 收货地址."""
    last = item.labels[0].split()[-1] if item.label.isascii() else item.labels[0][-2:]
    own = tuple(label for label, kind in table("answers.labels").items() if kind == item.kind)
    same = table("answers.same")
    senses = {sense for word, sense in same.items() if item.labels[0].endswith(word)}
    alike = (word for word, sense in same.items() if sense in senses)
    return (last, *alike) if item.kind == "text" else own


@lru_cache(8192)
def _labels(item: Profile) -> re.Pattern[str]:
    whole = "|".join(map(re.escape, item.labels))
    short = "|".join(map(re.escape, _short_labels(item))) or "(?!)"
    before, after = cue("answers.before_label").pattern, cue("answers.after_label").pattern
    return re.compile(rf"(?:(?<![a-z])(?:{whole})|(?:{before}|(?<![a-z ]))(?:{short}))(?:{after})")
