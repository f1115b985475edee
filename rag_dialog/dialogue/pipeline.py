"""One turn: understand, act, search, decide, compose, update. See docs/how-it-works.md."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from rag_dialog.dialogue.compose.paragraphs import Paragraphs
from rag_dialog.dialogue.compose.prompts import Brief
from rag_dialog.dialogue.compose.quote import Composed, compose
from rag_dialog.dialogue.items.context import Context
from rag_dialog.dialogue.policy.decision import Decision
from rag_dialog.dialogue.policy.facts import Facts
from rag_dialog.dialogue.policy.rules import decide
from rag_dialog.dialogue.reply import Reply
from rag_dialog.dialogue.scope import Scene, TurnOptions
from rag_dialog.dialogue.search.results import SearchResults
from rag_dialog.dialogue.services import Services
from rag_dialog.dialogue.state import Exchange, FlowState, State
from rag_dialog.dialogue.turn import Flow, Turn
from rag_dialog.dialogue.understand.message import Message
from rag_dialog.dialogue.update import update
from rag_dialog.errors import MessageError
from rag_dialog.messages import LONGEST_MESSAGE, clean_message
from rag_dialog.retrieval.history import REMEMBERED_TURNS


@dataclass(frozen=True)
class Plan:
    """A turn that is decided. An LLM writes its parts of the reply only as that is streamed."""

    decision: Decision
    paragraphs: Paragraphs
    flow_state: FlowState | None = None


def understand(services: Services, state: State, text: str) -> Message:
    return services.reader.read(text, state.background(), state.asked)


def plan(
    services: Services, flow: Flow, state: State, message: Message, now: datetime, key: str | None
) -> Plan:
    message = _with_second_opinion(services, state, message, now)
    turn = Turn(services, state, message, now, key, partial(respond, services, state))
    if message.is_urgent:  # it reaches no flow and no LLM
        composed = respond(services, state, message, TurnOptions(turn.ctx))
        return Plan(composed.decision, Paragraphs(composed.outcome, composed.words))
    (flow.step if message.text else flow.start)(turn)  # which calls `respond` for a question
    return Plan(*turn._close())


def _with_second_opinion(
    services: Services, state: State, message: Message, now: datetime
) -> Message:
    """An LLM is asked only where no alarm was raised, so it can neither cancel nor delay one."""
    generator = services.generator if services.settings.second_opinion else None
    if not (generator and (alarm := services.reader.doubt(message))):
        return message
    brief = Brief(Scene(), "", state.turns, message.text, message.known.language, now)
    return replace(message, alarms=[alarm]) if generator.is_urgent(brief) else message


def respond(services: Services, state: State, message: Message, options: TurnOptions) -> Composed:
    with services.bases.reading(state.where, options.hidden_bases):
        results = SearchResults(services.searcher, services.reader, message, options)
        decision = decide(Facts(message, results, options, services))
    return compose(decision, services.settings, options.not_found)


def finish(state: State, planned: Plan, text: str, now: datetime) -> tuple[Reply, State]:
    """Once the reply has been streamed."""
    reply = planned.paragraphs.reply()
    said = Exchange(time=now, message=text[:LONGEST_MESSAGE], status=reply.status, text=reply.text)
    asked = planned.paragraphs.asked()
    return reply, update(
        state, planned.decision, planned.flow_state, asked, said if text else reply
    )


def rebuild(services: Services, state: State, texts: Sequence[str], now: datetime) -> State:
    """The state after a transcript, whose turns are only rehearsed."""
    for text in texts[-REMEMBERED_TURNS:]:
        with suppress(MessageError):  # it was refused when it was sent
            _, state = rehearse(services, state, text, now)
    return state


def rehearse(services: Services, state: State, text: str, now: datetime) -> tuple[Composed, State]:
    """A turn that only searches: no function runs, and no LLM is asked."""
    message = understand(services, state, clean_message(text))
    options = TurnOptions(Context({}, message.text, message.known.language, now))
    composed = respond(services, state, message, options)
    said = {"message": message.text[:LONGEST_MESSAGE], "text": composed.text}
    exchange = Exchange(time=now, status=composed.outcome.status, rebuilt=True, **said)
    return composed, update(state, composed.decision, None, state.asked, exchange)
