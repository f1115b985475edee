"""Works out from a transcript what a conversation is about."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

from rag_dialog.dialogue.desk import Desk
from rag_dialog.dialogue.items.context import Context
from rag_dialog.dialogue.questions import Occasion
from rag_dialog.dialogue.response import Response
from rag_dialog.dialogue.scope import Scene
from rag_dialog.dialogue.state import Exchange, State
from rag_dialog.errors import MessageError
from rag_dialog.messages import LONGEST_MESSAGE, check_length, clean_message
from rag_dialog.retrieval.history import REMEMBERED_TURNS
from rag_dialog.text.language import detect_language


def rebuild(desk: Desk, state: State, messages: Sequence[str], now: datetime) -> State:
    """It only searches: no function runs, and no LLM is asked."""
    for message in messages[-REMEMBERED_TURNS:]:
        with suppress(MessageError):  # it was refused when it was sent
            response = _search(desk, state, text := clean_message(message), now)
            said = {"message": text[:LONGEST_MESSAGE], "text": response.text}
            state = response.state.with_turn(
                Exchange(time=now, status=response.outcome.status, rebuilt=True, **said)
            )
    return state


def _search(desk: Desk, state: State, message: str, now: datetime) -> Response:
    state = state.but(language=detect_language(message, state.language))
    if alarm := desk.raise_alarm(state, message):
        return alarm
    check_length(message)
    ctx = Context({}, message, state.language, now)
    occasion = Occasion(ctx, desk.no_references, desk.settings.refusal)
    return desk.look_up(state, message, Scene(), occasion)
