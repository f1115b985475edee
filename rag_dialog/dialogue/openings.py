"""Brings a bot's opening to a client that shows nothing but replies."""

from rag_dialog.dialogue.reply import Reply, Status
from rag_dialog.dialogue.speech import Speech, literal
from rag_dialog.dialogue.state import State
from rag_dialog.dialogue.understand.courtesy import recognise_courtesy


def unseen_opening(state: State) -> Reply | None:
    """The first reply carries it, unless that is the not-found text, which stays exact."""
    opening = state.opening
    if opening and all(
        turn.rebuilt or (turn.status == Status.NOT_FOUND and opening.text not in turn.text)
        for turn in state.turns
    ):
        return opening
    return None


def only_opening(opening: Reply, state: State, message: str) -> Speech | None:
    """It is the whole reply to a greeting, and to anything if it ends the dialogue."""
    if not opening.end_reason and recognise_courtesy(message) != "greeting":
        return None
    said = [literal(opening.text)]
    asks, ended = state.asked.item, opening.end_reason
    return Speech(parts=said, asks=asks, payloads=_payloads(opening), end_reason=ended)


def add_opening(opening: Reply, speech: Speech) -> None:
    """It leads, but never ahead of what to do in an emergency."""
    if speech.outcome.urgent:
        speech.parts.append(literal(opening.text))
    elif speech.outcome.status != Status.NOT_FOUND or speech.parts:
        speech.lead = opening.text
    speech.payloads[:0] = _payloads(opening)


def _payloads(opening: Reply) -> list[str]:
    output = opening.structured_output
    return [str(each) for each in (output if isinstance(output, list) else [output]) if each]
