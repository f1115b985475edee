"""Counts a bot's turns by the day."""

from datetime import date, datetime, timedelta, timezone

from pydantic import BaseModel, Field

from rag_dialog.dialogue.sessions.browsing import CONDITIONS, LIVE
from rag_dialog.dialogue.sessions.recording import MICROSECONDS
from rag_dialog.dialogue.sessions.stored import StoredSessions

_DAY = 24 * 3600 * MICROSECONDS
_COUNTED = {
    "messages": CONDITIONS["all"],
    "questions": "status <> 'scripted'",
    "answered": "status = 'answered'",
    "refused": CONDITIONS["refused"],
    "doubtful": CONDITIONS["doubtful"],
    "right": "verdict = 'right'",
    "wrong": CONDITIONS["wrong"],
}


class Counts(BaseModel):
    messages: int = 0
    questions: int = Field(0, description="Answered, refused or asked back; so no greetings.")
    answered: int = 0
    refused: int = 0
    doubtful: int = 0
    right: int = Field(0, description="Votes.")
    wrong: int = Field(0, description="Votes.")


class Day(Counts):
    day: date


class Statistics(Counts):
    """The totals of these days, as far as their conversations are still stored."""

    days: list[Day] = Field(description="Oldest first, up to today, with none left out.")
    handovers: int


def count_turns(sessions: StoredSessions, days: int, offset_minutes: int) -> Statistics:
    now = datetime.fromtimestamp(sessions.clock(), timezone(timedelta(minutes=offset_minutes)))
    start = now.replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days - 1)
    live, since = (sessions.label, sessions.clock()), round(start.timestamp()) * MICROSECONDS
    counts = ", ".join(f"COUNT(*) FILTER (WHERE {each})" for each in _COUNTED.values())
    with sessions.tables.transaction(write=False):
        rows = sessions.tables.rows(
            f"SELECT (time - ?) / {_DAY} AS day, {counts} FROM summaries "
            f"WHERE {LIVE} AND time >= ? GROUP BY day",
            *(since, *live, since),
        )
        query = f"SELECT COUNT(*) FROM handovers WHERE {LIVE} AND time >= ?"
        [(handovers,)] = sessions.tables.rows(query, *live, start.timestamp())
    found = {day: dict(zip(_COUNTED, numbers, strict=True)) for day, *numbers in rows}
    listed = [Day(day=start.date() + timedelta(n), **found.get(n, {})) for n in range(days)]
    totals = {name: sum(getattr(day, name) for day in listed) for name in _COUNTED}
    return Statistics(days=listed, handovers=handovers, **totals)
