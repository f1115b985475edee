"""Understands the answer to "which of these do you mean?"."""

from collections.abc import Sequence
from typing import Literal

from rag_dialog.text.language import normalize, plain_words
from rag_dialog.text.lexicon import cue, table
from rag_dialog.text.negation import find_negations, negated_from
from rag_dialog.text.numbers import find_numbers
from rag_dialog.text.terms import terms

Choice = int | Literal["neither"]


def understand_choice(message: str, labels: Sequence[str], numbered: bool = False) -> Choice | None:
    """The place of the option that is meant, or None if the message says more than that.

    In a menu that is `numbered`, a bare figure is a place, whatever numbers the labels hold.
    """
    words, plain = plain_words(message), [plain_words(label) for label in labels]
    if words in plain:
        return plain.index(words)
    if numbered and words in (figures := [str(place + 1) for place in range(len(labels))]):
        return figures.index(words)
    if cue("acts.neither").fullmatch(words):
        return "neither"
    for negation in find_negations(words)[-1:]:
        lead = words[: negation.start].strip()
        bare = cue("negation.bare").fullmatch(negation.value) or cue("acts.disagrees").match(words)
        if not bare and (not lead or cue("negation.bare").fullmatch(lead)):
            if (rejected := _find(words[negated_from(words, negation) :], plain)) is None:
                return None
            return 1 - rejected if len(labels) == 2 else "neither"
    return _find(words, plain)


def _find(words: str, labels: Sequence[str]) -> int | None:
    """Where labels have numbers, a number means a label, and only an ordinal means a place."""
    core = cue("acts.choice_padding").sub(" ", words).strip() or words.rpartition(" ")[2]
    place: int | None = table("acts.places").get(core)
    if number := next((n.value for n in find_numbers(core) if n[:2] == (0, len(core))), None):
        own = [[each.value for each in find_numbers(label)] for label in labels]
        labelled = [i for i, numbers in enumerate(own) if number in numbers]
        if cue("acts.ordinal").search(words) or not (labelled or all(map(str.isdecimal, labels))):
            place = int(number) - 1 if number.isdecimal() and int(number) else None
        else:
            return labelled[0] if len(labelled) == 1 else None
    if place is not None and place < len(labels):
        return place % len(labels)
    said, named = set(terms(normalize(core))), [set(terms(label)) for label in labels]
    fitting = [i for i, own_terms in enumerate(named) if said and said <= own_terms]
    fitting = [i for i in fitting if said == named[i]] or fitting
    return fitting[0] if len(fitting) == 1 else None
