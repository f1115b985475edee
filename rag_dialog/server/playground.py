"""One reply for an owner, with all that it was decided from. Nothing of it is stored."""

from collections.abc import Sequence

from pydantic import BaseModel

from rag_dialog.dialogue.bot import Bot
from rag_dialog.dialogue.compose.paragraphs import Paragraphs
from rag_dialog.dialogue.compose.quote import Composed
from rag_dialog.dialogue.pipeline import rebuild, rehearse
from rag_dialog.dialogue.reply import Reply
from rag_dialog.dialogue.sessions.memory import MemorySessions
from rag_dialog.dialogue.state import Explanation, State
from rag_dialog.knowledge.lessons.lesson import Lesson
from rag_dialog.knowledge.view import View
from rag_dialog.retrieval.excerpts import sentences_of
from rag_dialog.retrieval.findings import Candidate
from rag_dialog.server.rendering import render


class Sentence(BaseModel):
    text: str
    score: float | None
    """The chance that it is the heart of the section's answer, if that has one."""
    quoted: bool


class Considered(Candidate, frozen=True):
    sentences: list[Sentence]
    """Those that were read. A section with no chance is not, nor an FAQ's sure answer."""


class Trial(BaseModel):
    reply: Reply
    html: str
    rule: str
    score: float
    threshold: float
    lesson: Lesson | None
    candidates: list[Considered]
    search_only: bool
    """The bot has a flow, which was left out, since its functions would run for every message."""


def try_out(bot: Bot, messages: Sequence[str]) -> Trial:
    *earlier, message = messages
    state = rebuild(bot._services, State(), earlier, bot._clock())
    reply, why = (_searched if bot._has_flow else _sent)(bot, state, message)
    with bot._bases.reading() as view:
        candidates = [_considered(each, view, reply) for each in why.candidates]
    return Trial(
        reply=reply,
        html=render(reply),
        rule=why.rule,
        score=why.score,
        threshold=why.threshold,
        lesson=next((each for each in bot.lessons if each.id == why.lesson), None),
        candidates=candidates,
        search_only=bot._has_flow,
    )


def _sent(bot: Bot, state: State, message: str) -> tuple[Reply, Explanation]:
    chat = bot._attach(MemorySessions(1).resume("", lambda: state))
    reply, why = chat.send(message), chat.why()
    assert why
    return reply, why


def _searched(bot: Bot, state: State, message: str) -> tuple[Reply, Explanation]:
    composed, _ = rehearse(bot._services, state, message, bot._clock())
    return reply_of(composed), composed.decision.explanation()


def reply_of(composed: Composed) -> Reply:
    paragraphs = Paragraphs(composed.outcome, composed.words)
    list(paragraphs.stream())
    return paragraphs.reply()


def _considered(candidate: Candidate, view: View, reply: Reply) -> Considered:
    entry = view.find(candidate.id)
    spans = sentences_of(entry.section.text) if entry else []
    given = [source.id for source in reply.sources[:1]] == [candidate.id]
    sentences = [
        Sentence(
            text=each.value, score=candidate.read[at], quoted=given and each.value in reply.text
        )
        for at, each in enumerate(spans)
        if at in candidate.read
    ]
    return Considered(**dict(candidate), sentences=sentences)
