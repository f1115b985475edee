"""Finds what a folded or normalised text negates."""

import re

from rag_dialog.text.language import Language
from rag_dialog.text.lexicon import cue, entries, table
from rag_dialog.text.spans import Span

_REACH = 60  # characters


def find_negations(text: str) -> list[Span]:
    """Such as "not" and 没, but not those of "or not" and 能不能."""
    idioms = {at for found in cue("negation.idiom").finditer(text) for at in range(*found.span())}
    found = cue("negation.word").finditer(text)
    return [Span(*each.span(), each[0]) for each in found if each.start() not in idioms]


def is_negative(text: str) -> bool:
    """Whether it has a negation, or a word such as "wrong" that amounts to one."""
    return bool(find_negations(text) or cue("negation.adverse").search(text))


def negated_from(text: str, negation: Span) -> int:
    """Where the word begins that it bears on: "baby" in "not even a baby"."""
    links = cue("negation.links").match(text, negation.end)
    return links.end() if links else negation.end


def is_denied(text: str, start: int) -> bool:
    """Whether what begins there is said not to be so: "it is not my son", 不是周一."""
    return _is_reached(text, start, "negation.links", [])


def is_refused(text: str, start: int) -> bool:
    """Whether it is denied or not wanted: "I don't want to come on Monday", 别约周一."""
    found = cue("negation.rejects").finditer(text, max(start - _REACH, 0), start)
    rejections = [Span(*each.span()) for each in found]
    return _is_reached(text, start, "negation.wishes", rejections)


def is_dismissed(text: str, end: int) -> bool:
    """Whether what ends there is ruled out by the words after it: "Monday is no good", 周一不行."""
    return bool(cue("negation.dismisses").match(text, end))


def opposites(text: str, language: Language) -> list[str]:
    """The same words with their polarity turned round. They need not be good grammar."""
    if negations := find_negations(text):
        for start, end, word in reversed(negations):
            plain = table("negation.affirmed").get(word, cue("negation.suffix").sub("", word))
            text = text[:start] + (plain if plain != word else "") + text[end:]
        return [text]
    ways = next(
        each for each in entries()["negation.negating"][language] if re.search(each[0][0], text)
    )
    return [re.sub(old, new, text, count=1) for old, new in ways if re.search(old, text)]


def _is_reached(text: str, start: int, gap: str, rejections: list[Span]) -> bool:
    """A bare "no" may only disagree, so it reaches just the next word, and only mid-clause."""
    offset = max(start - _REACH, 0)
    for first, last, word in find_negations(text[offset : start + 2]):
        between = text[offset + last : start]
        if offset + last > start or not cue(gap).fullmatch(between):
            continue
        if not cue("negation.bare").fullmatch(word):
            return True
        if not between.strip() and text[: offset + first].rstrip()[-1:].isalnum():
            return True
    return any(cue(gap).fullmatch(text, each.end, start) for each in rejections)
