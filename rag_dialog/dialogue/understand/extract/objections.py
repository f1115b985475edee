"""Notices that a message takes issue with something, though no new value could be read in it."""

import re

from rag_dialog.dialogue.understand.extract.stances import is_only_a_stance
from rag_dialog.dialogue.understand.extract.values import Extracted, ExtractorInput
from rag_dialog.text.language import fold
from rag_dialog.text.numbers import find_numbers
from rag_dialog.text.spans import Span, blank
from rag_dialog.text.terms import words

_OBJECTS = re.compile(
    r"\b(?:actually|instead|change|meant?|wrong|mistake|make (?:it|that)|but|wait|should be)\b"
    r"|[改换]|等等|不对|不是|[说搞弄打写记]错|不过|但是?|应该是"
)


def objects(inputs: ExtractorInput, extracted: Extracted) -> bool:
    """As in "not Ana" and "tomorrow, but double it"."""
    user = inputs.user
    rest = blank(user.text, [value.span for value in extracted.values.values() if value.span])
    for held in (fold(each) for each in inputs.values.values() if each and isinstance(each, str)):
        found = re.search(rf"(?<![a-z\d]){re.escape(held)}(?![a-z\d])", user.text)
        if found and not is_only_a_stance(held) and user.is_denied(Span(*found.span())):
            return True
    if extracted.intents or extracted.declined or inputs.stance == "wait":
        return False
    stated = " ".join(rest[c.start : c.end] for c in user.clauses if not user.asks(c))
    if find_numbers(stated) and user.corrects(Span(0, 0)):
        return True
    return bool(_OBJECTS.search(stated) and words(_OBJECTS.sub(" ", stated)))
