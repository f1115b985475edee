"""The turns of stored conversations, and what their users thought of them."""

import json
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from rag_dialog.dialogue.reply import Status
from rag_dialog.dialogue.sessions.recording import find_place, summarize
from rag_dialog.dialogue.sessions.session import Taken
from rag_dialog.dialogue.sessions.stored import StoredSession, StoredSessions, read
from rag_dialog.errors import MissingError

LONGEST_COMMENT = 2000


class Feedback(BaseModel, frozen=True, extra="forbid"):
    verdict: Literal["right", "wrong"]
    comment: str = Field("", max_length=LONGEST_COMMENT)


class Miss(BaseModel, frozen=True):
    """A question that was not found, or whose reply was marked wrong."""

    time: datetime
    message: str
    earlier: list[str]
    """The user's latest messages before it."""
    status: Status
    score: float
    topic: str | None
    sources: list[str]
    """Their ids."""
    feedback: Feedback | None


def list_turns(session: StoredSession) -> list[tuple[Taken, Feedback | None]]:
    query = "SELECT taken, verdict, comment FROM turns WHERE conversation = ? ORDER BY number"
    rows = session.tables.rows(query, session.id)
    return [(read(Taken, taken), read_feedback(*rest)) for taken, *rest in rows]


def first_key(session: StoredSession) -> str | None:
    """The idempotency key of its first turn."""
    query = "SELECT idempotency_key FROM turns WHERE conversation = ? ORDER BY number LIMIT 1"
    return next((row[0] for row in session.tables.rows(query, session.id)), None)


def has_failed(session: StoredSession) -> bool:
    """Whether a turn with an idempotency key began and gave no reply. The caller holds the lock."""
    query = (
        "SELECT 1 FROM attempts LEFT JOIN turns USING (conversation, idempotency_key) "
        "WHERE conversation = ? AND number IS NULL"
    )
    return bool(session.tables.rows(query, session.id))


def poll(session: StoredSession) -> tuple[Taken | None, bool]:
    """The last turn, unless there is only the opening, and whether this is its first poll."""
    rows = session.tables.rows
    with session.tables.transaction(write=True):
        first = rows(
            "UPDATE conversations SET polled = turn_count WHERE id = ? AND polled <> turn_count "
            "RETURNING 1",
            session.id,
        )
        query = "SELECT taken FROM turns WHERE conversation = ? ORDER BY number DESC LIMIT 1"
        return next((read(Taken, row[0]) for row in rows(query, session.id)), None), bool(first)


def give_feedback(session: StoredSession, number: int, feedback: Feedback) -> None:
    tables = session.tables
    with tables.transaction(write=True):
        voted = tables.rows(
            "UPDATE turns SET verdict = ?, comment = ? WHERE conversation = ? AND number = ? "
            "RETURNING taken, time",
            *(feedback.verdict, feedback.comment, session.id, number),
        )
        if not voted:
            raise MissingError(f"The conversation has no turn {number}.")
        [(taken, time)], place = voted, find_place(tables, session.id)
        summarize(tables, place, read(Taken, taken), time, feedback.verdict)


def list_misses(sessions: StoredSessions, limit: int, offset: int) -> list[Miss]:
    """Newest first. They carry no conversation's id, as that can be the key to it."""
    misses = []
    for stored, earlier, *rest in sessions.tables.rows(
        "SELECT taken, earlier, verdict, comment FROM turns "
        "JOIN conversations ON conversation = id "
        "WHERE (status = 'not_found' OR verdict = 'wrong') AND bot = ? AND expires > ? "
        "ORDER BY time DESC LIMIT ? OFFSET ?",
        *(sessions.label, sessions.clock(), limit, offset),
    ):
        taken = read(Taken, stored)
        miss = Miss(
            time=taken.time,
            message=taken.message,
            earlier=json.loads(earlier),
            status=taken.reply.status,
            score=taken.reply.score,
            topic=taken.topic,
            sources=[source.id for source in taken.reply.sources],
            feedback=read_feedback(*rest),
        )
        misses.append(miss)
    return misses


def read_feedback(verdict: Literal["right", "wrong"] | None, comment: str) -> Feedback | None:
    return verdict and Feedback(verdict=verdict, comment=comment)
