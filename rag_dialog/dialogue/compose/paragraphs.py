"""A reply as a turn puts it together. An LLM writes its parts only when they are streamed."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from rag_dialog.dialogue.reply import NOTHING_ASKED, EndReason, Outcome, Reply, Status
from rag_dialog.dialogue.state import Asked

Words = Callable[[str], Iterable[str]]
"""Gives a paragraph in pieces, from the reply so far."""


def literal(text: str) -> Words:
    return lambda so_far: [text]


@dataclass
class Paragraphs:
    outcome: Outcome = NOTHING_ASKED
    answer: Words | None = None
    """To the user's question. It leads, whenever in the turn it was found."""
    steered: bool = False
    """Whether the answer also carries out the flow's prompt."""
    parts: list[Words] = field(default_factory=list)
    asks: str | None = None
    payloads: list[str] = field(default_factory=list)
    end_reason: EndReason | None = None
    lead: str = ""
    """The opening, for a user who has not seen it."""
    _text: str = ""
    _own_from: int = 0

    def __bool__(self) -> bool:
        return bool(self.answer or self.parts or self.payloads or self.end_reason)

    def add(self, words: str | Words, place: int | None = None) -> None:
        if not isinstance(words, str) or words.strip():
            part = literal(words) if isinstance(words, str) else words
            self.parts.insert(len(self.parts) if place is None else place, part)

    def open_with(self, opening: Reply) -> None:
        """It leads, but never ahead of what to do in an emergency, nor of the bare refusal."""
        if self.outcome.urgent:
            self.add(opening.text)
        elif self.outcome.status != Status.NOT_FOUND or self.parts:
            self.lead = opening.text
        output = opening.structured_output
        self.payloads[:0] = [
            str(e) for e in (output if isinstance(output, list) else [output]) if e
        ]

    def stream(self) -> Iterator[str]:
        yield from self._paragraph(literal(self.lead))
        led = len(self._text)
        if self.answer:
            yield from self._paragraph(self.answer)
        self._own_from = led if self.steered else len(self._text)
        for part in self.parts:
            if not self.lead or self._text != self.lead:
                yield from self._paragraph(part)
            elif self.lead.endswith(text := "".join(part(self._text))):  # it asks that already
                self._own_from = led - len(text)
            else:
                yield from self._paragraph(literal(text))

    def reply(self) -> Reply:
        """Once it has been streamed."""
        payload = self.payloads if self.payloads[1:] else next(iter(self.payloads), None)
        ending = {"structured_output": payload, "end_reason": self.end_reason}
        return Reply.model_validate({**vars(self.outcome), "text": self._text, **ending})

    def asked(self) -> Asked:
        own = self._text[self._own_from :].strip()
        return Asked(text=own, item=self.asks, payload="\n".join(self.payloads))

    def _paragraph(self, words: Words) -> Iterator[str]:
        gap = "\n\n" if self._text else ""
        for chunk in filter(None, words(self._text)):
            self._text += gap + chunk
            yield gap + chunk
            gap = ""
