"""Reads which provision a message asks for, and what else it says."""

from typing import NamedTuple

from rag_dialog.retrieval.history import History
from rag_dialog.retrieval.names import telling
from rag_dialog.text.language import fold
from rag_dialog.text.lexicon import cue, word_set
from rag_dialog.text.provisions import (
    DIVISIONS,
    Label,
    Reference,
    find_bare_number,
    find_references,
)
from rag_dialog.text.terms import find_worded

_MOST_REFERENCES = 4


class Ask(NamedTuple):
    message: str
    """As it is to be remembered."""
    references: list[Reference]
    rest: frozenset[str] = frozenset()
    """The terms of what else it says."""

    @property
    def kind(self) -> str:
        """Empty for a bare number, which may be of anything."""
        return self.references[0].labels[0].kind

    @property
    def wants_the_text(self) -> bool:
        return bool(cue("provisions.says").search(fold(self.message)))

    @property
    def phrase(self) -> str:
        """The reference with the word right after it, if any: "section 8 housing"."""
        text, (start, end, _) = fold(self.message), self.references[0]
        word = next(iter(find_worded(text[end:])), None)
        follows = word and word.value in self.rest and not text[end : end + word.start].strip()
        return text[start : end + word.end] if word and follows else ""


def read_ask(message: str, history: History) -> Ask | None:
    """A bare number counts after a question on provisions, or if it is asked what it says."""
    if references := find_references(message)[:_MOST_REFERENCES]:
        return Ask(message, references, _rest(message, references))
    if (bare := find_bare_number(message)) is None or _rest(message, [bare]):
        return None
    [label], earlier = bare.labels, history.memories[-1].message if history.memories else ""
    if before := find_references(earlier):
        inner = max(before[-1].labels, key=lambda each: each.kind not in DIVISIONS)
        above = [part for part in inner.number if part[0].isdecimal()] if label.bracketed else []
        said = f"{inner.kind} {'.'.join(above)}{message[bare.start : bare.end]}"
        return Ask(said, [bare._replace(labels=(Label(inner.kind, (*above, *label.number)),))])
    ask = Ask(message, [bare])
    on_provisions = cue("provisions.which").search(fold(earlier)) or (
        cue("provisions.says").search(fold(earlier)) and find_bare_number(earlier)
    )
    dotted = len(label.number) > 1 and not label.bracketed
    return ask if dotted and (ask.wants_the_text or on_provisions) else None


def _rest(message: str, references: list[Reference]) -> frozenset[str]:
    for start, end, _ in reversed(references):
        message = f"{message[:start]} {message[end:]}"
    padding, text = word_set("provisions.padding") | word_set("ellipsis.padding"), fold(message)
    words = find_worded(text)
    return telling(e.value for e in words if e.value and text[e.start : e.end] not in padding)
