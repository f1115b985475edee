"""Decides which item a value is for, when it would fit several."""

import re
from collections.abc import Sequence

from rag_dialog.dialogue.understand.extract.profiles import Profile
from rag_dialog.dialogue.understand.extract.utterance import Utterance
from rag_dialog.text.spans import Span
from rag_dialog.text.terms import words

# What an item's name says of its role, and what marks that role before and after a value.
_ENDING = r"return|\bend\b|check ?out|返|回程|结束|离店|退房"
_ROLES = [
    (re.compile(name), re.compile(f"(?:{before})(?: (?:on|at|the))* ?$"), re.compile(after))
    for name, before, after in (
        (
            r"depart|origin|\bfrom\b|outbound|start|出发|起飞|去程|开始|始发",
            r"\b(?:from|leav\w+|depart\w*|out of)|从|由",
            r"出发|起飞|走|[到飞去至]| (?:to|until)\b",
        ),
        (
            r"destination|arriv|\bto\b|目的|到达|抵达",
            r"\b(?:to|into|arriv\w+)|[到去至往飞]",
            r"(?!)",
        ),
        (
            r"check ?in|入住",
            r"\b(?:from|arriv\w+|check\w* in)|从",
            r"入住|住|[到至-]| (?:to|until|till)\b",
        ),
        (
            _ENDING,
            r"\b(?:to|until|till|back|return\w*|check\w* out)|[到至回-]",
            r"回|返|退房|离店",
        ),
        (r"check ?out|离店|退房", r"\b(?:leav\w+|depart\w*)", r"走|离开"),
    )
]
_ANOTHER_CLAUSE = 12  # counts as this many characters of distance


def choose_item(utterance: Utterance, span: Span, rivals: Sequence[Profile]) -> Profile | None:
    """The one that the words around the value point to, if they do."""
    before, after = utterance.before(span), utterance.after(span)
    marked = [name for name, lead, _ in _ROLES if lead.search(before)]
    marked = marked or [name for name, _, trail in _ROLES if trail.match(after)]
    fitting = [each for each in rivals if any(name.search(each.labels[0]) for name in marked)]
    if len(fitting) == 1:
        return fitting[0]
    rivals = fitting or rivals
    shared = frozenset.intersection(*(each.cues for each in rivals))
    sentence = utterance.sentence(span)
    for within in (sentence, Span(0, sentence.start, utterance.text[: sentence.start])):
        said = set(words(within.value))
        scores = [
            sum(_closeness(utterance, span, cue, within) for cue in (each.cues - shared) & said)
            for each in rivals
        ]
        if max(scores) > 0 and scores.count(max(scores)) == 1:
            return rivals[scores.index(max(scores))]
    return None


def is_an_end(item: Profile) -> bool:
    return bool(re.search(_ENDING, item.labels[0]))


def last_named(text: str, rivals: Sequence[Profile]) -> Profile | None:
    """The one that a text speaks of last."""
    shared = frozenset.intersection(*(each.cues for each in rivals))
    ends = [max((text.rfind(cue) for cue in each.cues - shared), default=-1) for each in rivals]
    return rivals[ends.index(max(ends))] if max(ends) >= 0 and ends.count(max(ends)) == 1 else None


def _closeness(utterance: Utterance, span: Span, cue: str, within: Span) -> float:
    """A Chinese noun follows what describes it, however many clauses that takes."""
    clause, best = utterance.clause(span), 0.0
    stem = cue.removesuffix("i") if cue.isascii() else cue  # "city" is stemmed to "citi"
    for found in re.finditer(re.escape(stem), within.value):
        start, end = within.start + found.start(), within.start + found.end()
        distance = max(span.start - end, start - span.end, 0)
        heads = start >= span.end and utterance.text[start - 1] == "的"
        if not clause.start <= start < clause.end and not heads:
            distance += _ANOTHER_CLAUSE
        best = max(best, 1 / (4 + (distance / 4 if heads else distance)))
    return best
