"""What a visitor's browser is told: no score, threshold, item, metadata or unused source."""

from typing import Literal, Self

from pydantic import BaseModel

from rag_dialog.dialogue.bot import Bot
from rag_dialog.dialogue.node import MultiTurnNode
from rag_dialog.dialogue.reply import EndReason, Reply, Status
from rag_dialog.dialogue.sessions.session import Taken
from rag_dialog.dialogue.sessions.transcripts import Feedback
from rag_dialog.dialogue.settings import Settings
from rag_dialog.dialogue.texts import saying, wordings
from rag_dialog.knowledge.sections import Source
from rag_dialog.server.options import Options
from rag_dialog.server.rendering import render, render_markdown, render_plain
from rag_dialog.text.language import LANGUAGES

_SILENCE_SECONDS = 30


class ShownSource(BaseModel):
    document: str
    headings: list[str]
    pages: list[int]
    url: str | None
    html: str

    @classmethod
    def of(cls, source: Source) -> Self:
        return cls(**dict(source), html=render_markdown(source.text))


class ShownReply(BaseModel):
    status: Status
    text: str
    html: str | None
    options: list[str]
    sources: list[ShownSource]
    urgent: bool
    end_reason: EndReason | None

    @classmethod
    def of(cls, reply: Reply, settings: Settings) -> Self:
        text = without_transfer(reply.text, settings)
        if reply.status == Status.ANSWERED:
            html: str | None = render(reply.model_copy(update={"text": text}))
        else:
            own = settings.refusal, settings.handover, settings.opening, *settings.contacts.values()
            html = render_plain(text, (each for t in own if t for each in wordings(t)))
        return cls(
            status=reply.status,
            text=text,
            html=html,
            options=reply.options,
            sources=[*map(ShownSource.of, reply.cited_sources)],
            urgent=bool(reply.urgent),
            end_reason=reply.end_reason,
        )


class ShownTurn(BaseModel):
    number: int
    message: str
    reply: ShownReply
    verdict: Literal["right", "wrong"] | None

    @classmethod
    def of(cls, taken: Taken, settings: Settings, feedback: Feedback | None = None) -> Self:
        return cls(
            number=taken.number,
            message=taken.message,
            reply=ShownReply.of(taken.reply, settings),
            verdict=feedback.verdict if feedback else None,
        )


class Conduct(BaseModel):
    """What the page must know of a bot to tell the truth about it."""

    runs_functions: bool
    """If it does not, a turn with an unknown outcome can simply be run again."""
    notifies: bool
    """Whether anybody is told of a hand-over."""
    keep_days: float

    @classmethod
    def of(cls, bot: Bot, options: Options) -> Self:
        services, flow = bot._services, bot._flow
        only_answers = type(flow) is MultiTurnNode and flow._function is None
        return cls(
            runs_functions=not only_answers or bool(services.references(()).names),
            notifies=bool(options.handover_url),
            keep_days=services.settings.keep_days,
        )


class ShownConversation(BaseModel):
    id: str
    opening: ShownReply | None
    turns: list[ShownTurn]
    ended: bool
    conduct: Conduct


def timeout_of(bot: Bot) -> float:
    """The seconds for which a page waits to hear more of a reply."""
    services = bot._services
    return _SILENCE_SECONDS + (services.settings.llm_timeout if services.generator else 0)


def without_transfer(text: str, settings: Settings) -> str:
    """A tree says that it is passing the user to a person, but nobody can join these pages."""
    for language in LANGUAGES:
        promise = saying("say.transferring")[language]
        text = text.replace(promise, settings.say(settings.handover, language))
    return text
