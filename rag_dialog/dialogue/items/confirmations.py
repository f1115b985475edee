"""A confirmation holds only for the values that there were when it was given."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from pydantic import JsonValue

from rag_dialog.dialogue.items.declarations import InfoItem
from rag_dialog.dialogue.state import Asked
from rag_dialog.dialogue.understand.extract.polarity import Question, approves, objection, poles
from rag_dialog.dialogue.understand.extract.profiles import profile
from rag_dialog.dialogue.understand.extract.utterance import (
    Utterance,
    clause_stance,
    is_only_a_stance,
)
from rag_dialog.dialogue.understand.extract.values import Extracted, ExtractorInput
from rag_dialog.text.language import fold
from rag_dialog.text.lexicon import cue
from rag_dialog.text.negation import is_negative, is_refused
from rag_dialog.text.numbers import find_numbers
from rag_dialog.text.spans import Span, blank
from rag_dialog.text.terms import words

_QUESTION = 300  # characters, at the end of a reply
_MOST_CHOICES = 3  # yes, no and "change something"


@dataclass(frozen=True)
class Answering:
    """What the bot had said before a message, and the items as they were."""

    asked: Asked
    held: Mapping[str, JsonValue]

    def confirms(self, item: InfoItem, value: JsonValue) -> bool:
        """Any yes is one, but for that to a plain question of fact, such as "Is he awake?"."""
        if not isinstance(value, str):
            return False
        name, question = fold(item.name), fold(self.asked.text)
        named = bool(cue("confirmations.asks").search(name))
        if not self._agrees(item, value, named):
            return False
        fact = any(map(cue("confirmations.about_a_fact").search, (name, question[-_QUESTION:])))
        return (
            named
            or not fact
            or bool(cue("confirmations.asks").search(question))
            or self._read_back()
        )

    def _agrees(self, item: InfoItem, value: str, named: bool) -> bool:
        options = profile(item).options
        if value != objection(options) and approves(value) and objection(options):
            return True  # also as the no to "Anything to change?"
        if yes := (poles(options, Question(Utterance(self.asked.text))) or options.poles).get(
            "yes"
        ):
            return value == yes
        if _declines(value):
            return False
        if named or clause_stance(value) == "yes":
            return True
        if not 0 < len(item.options) <= _MOST_CHOICES:
            return False
        return bool(cue("confirmations.asks").search(fold(value))) or any(
            map(_declines, item.options)
        )

    def _read_back(self) -> bool:
        shown = f"{self.asked.text}\n{self.asked.payload}"
        values = (each for name, each in self.held.items() if not name.startswith("_"))
        return any(str(each) in shown for each in values if each and not clause_stance(str(each)))


def objects(inputs: ExtractorInput, extracted: Extracted) -> bool:
    """Whether it takes issue and gives no new value: "not Ana", "tomorrow, but double it"."""
    user = inputs.user
    rest = blank(user.text, [value.span for value in extracted.values.values() if value.span])
    for held in (fold(each) for each in inputs.values.values() if each and isinstance(each, str)):
        found = re.search(rf"(?<![a-z\d]){re.escape(held)}(?![a-z\d])", user.text)
        if found and not is_only_a_stance(held) and is_refused(user.text, found.start()):
            return True
    if extracted.intents or extracted.declined or inputs.user.stance == "wait":
        return False
    stated = " ".join(rest[c.start : c.end] for c in user.clauses if not user.asks(c))
    if find_numbers(stated) and user.corrects(Span(0, 0)):
        return True
    return bool(
        cue("corrections.objection").search(stated)
        and words(cue("corrections.objection").sub(" ", stated))
    )


def _declines(option: str) -> bool:
    return is_negative(fold(option)) or bool(cue("confirmations.declines").search(fold(option)))
