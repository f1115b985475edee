"""Reads the choices that a constraint lists in prose, as in "either 'window' or 'aisle'"."""

import re

from rag_dialog.dialogue.understand.extract.utterance import is_only_a_stance
from rag_dialog.text.language import count_words, fold
from rag_dialog.text.lexicon import cue
from rag_dialog.text.negation import find_negations
from rag_dialog.text.times import find_parts_of_the_day

_LONGEST_CONSTRAINT = 2000
_MOST_WORDS = 3  # of a choice without quotes


def listed_choices(constraint: str, label: str) -> list[str]:
    """Examples are no choices, and nor are kinds of value, as in "a street or a landmark"."""
    if len(constraint) > _LONGEST_CONSTRAINT:
        return []
    text = fold(constraint)
    quoted = list(cue("constraints.quoted").finditer(text))
    if not quoted:
        return _unquoted(constraint, label)
    choices = list(dict.fromkeys(constraint[e.start() + 1 : e.end() - 1].strip() for e in quoted))
    prose = cue("constraints.quoted").sub(" ", text)
    if len(choices) < 2 or not all(choices):
        return []
    if _speak_for_themselves(choices, label):
        return choices
    if cue("constraints.example").search(prose):
        return []
    lead = cue("constraints.break").split(text[: quoted[0].start()])[-1]
    if cue("constraints.only").search(lead):
        return [] if find_negations(lead) or cue("constraints.case").search(lead) else choices
    # What comes first is the whole of it: "'hot' or 'iced'", and "'am' before noon, else 'pm'".
    return choices if not re.search(r"\w", text[: quoted[0].start()]) else []


def _unquoted(constraint: str, label: str) -> list[str]:
    text = fold(constraint)
    if cue("constraints.example").search(text):
        return []
    lead = cue("constraints.before_list").search(text)
    start = lead.end() if lead else 0
    closing = cue("constraints.after_list").search(text, start)
    end = closing.start() if closing else len(text)
    gaps = [each.span() for each in cue("constraints.between").finditer(text, start, end)]
    starts, ends = [start, *(b for _, b in gaps)], [*(a for a, _ in gaps), end]
    choices = [constraint[a:b].strip() for a, b in zip(starts, ends, strict=True)]
    if len(choices) < 2 or not all(0 < count_words(each) <= _MOST_WORDS for each in choices):
        return []
    if any(cue("constraints.kind_of_value").search(fold(each)) for each in choices):
        return []
    return choices if lead or _speak_for_themselves(choices, label) else []


def _speak_for_themselves(choices: list[str], label: str) -> bool:
    """Yes and no, parts of the day, or what the item's name lists too."""
    folded = [fold(each) for each in choices]
    tests = (is_only_a_stance, find_parts_of_the_day, label.__contains__)
    return any(all(map(test, folded)) for test in tests)
