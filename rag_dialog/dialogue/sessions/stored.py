"""Keeps conversations in a database. Nothing of them stays in the process."""

import json
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from rag_dialog.dialogue.sessions.recording import (
    find_place,
    hands_over,
    record_handover,
    summarize,
)
from rag_dialog.dialogue.sessions.session import Taken, digest_of, settled
from rag_dialog.dialogue.sessions.sqlite import SqliteTables
from rag_dialog.dialogue.sessions.tables import Tables
from rag_dialog.dialogue.state import KEPT_TURNS, Exchange, State
from rag_dialog.errors import ConflictError, MissingError, RagDialogError
from rag_dialog.sql.urls import is_url

Model = TypeVar("Model", bound=BaseModel)

_EARLIER_MESSAGES = 8  # kept with each turn, without which a follow-up cannot be reviewed
_PURGED_AT_A_TIME = 200
_PURGE_SECONDS = 60


class StoredSessions:
    def __init__(self, location: str | Path, keep_days: float) -> None:
        self.tables = _open_tables(location)
        self.label = ""
        """Of the bot whose conversations these are, among those that share the store."""
        self.clock: Callable[[], float] = time.time
        self._lifetime = keep_days * 24 * 3600
        self.has_webhook = False
        """Whether a server sends its hand-overs on."""
        self._next_purge, self._erased = 0.0, False

    def resume(self, session_id: str, start: Callable[[], State]) -> "StoredSession":
        if self._owner(session_id) is None:
            self.create(session_id, "", start())
        return StoredSession(self, session_id)

    def create(
        self, session_id: str, owner: str, state: State, copy_of: str | None = None
    ) -> "StoredSession":
        """Changes nothing if there is one with this id. Copies are one chat, and go together."""
        rows, chat = self.tables.rows, None
        if self.clock() >= self._next_purge:
            self.purge()
        with self.tables.transaction(write=True):
            query = "DELETE FROM conversations WHERE id = ? AND expires <= ?"
            rows(query, session_id, self.clock())
            if copy_of:
                query = "UPDATE conversations SET chat = COALESCE(chat, id) WHERE id = ?"
                if not (original := rows(f"{query} RETURNING chat", copy_of)):
                    raise missing()
                [(chat,)] = original
            if rows(
                "INSERT INTO conversations (id, owner, turn_count, expires, state, chat, bot) "
                "VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING RETURNING 1",
                *(session_id, owner, state.turn_count, self.expiry()),
                *(state.model_dump_json(), chat, self.label),
            ):
                self.note_handover(session_id, state, None)
        return StoredSession(self, session_id)

    def find(self, session_id: str, owner: str) -> "StoredSession":
        """Another owner's or bot's is as missing as one that never was."""
        if self._owner(session_id) != owner:
            raise missing()
        return StoredSession(self, session_id)

    def purge(self) -> bool:
        """Deletes some that have expired, and says whether more may be left."""
        with self.tables.transaction(write=True):
            purged = self.tables.rows(
                "DELETE FROM conversations WHERE expires <= ? AND id IN "
                "(SELECT id FROM conversations WHERE expires <= ? LIMIT ?) RETURNING 1",
                *(self.clock(), self.clock(), _PURGED_AT_A_TIME),
            )
        if purged or not self._erased:
            self.erase()
        more = len(purged) == _PURGED_AT_A_TIME
        self._next_purge = self.clock() + (0 if more else _PURGE_SECONDS)
        return more

    def erase(self) -> None:
        """If a long reader such as a backup is in the way, the next purge does it."""
        self._erased = self.tables.erase()

    def note_handover(self, session_id: str, state: State, taken: Taken | None) -> None:
        """If this turn, or else the opening, hands over. Within the transaction that stores it."""
        if hands_over(taken.reply if taken else None if state.turn_count else state.opening):
            place = find_place(self.tables, session_id)
            record_handover(self.tables, place, state, taken, self.clock(), self.has_webhook)

    def expiry(self) -> float:
        return self.clock() + self._lifetime

    def _owner(self, session_id: str) -> str | None:
        query = "SELECT owner FROM conversations WHERE id = ? AND bot = ? AND expires > ?"
        rows = self.tables.rows(query, session_id, self.label, self.clock())
        return next((row[0] for row in rows), None)


class StoredSession:
    """See `Session`."""

    def __init__(self, sessions: StoredSessions, id: str) -> None:
        self.id, self._sessions, self.tables = id, sessions, sessions.tables

    @property
    def state(self) -> State:
        # One query, so that both come from one moment. The state sorts first.
        found = self.tables.rows(
            "SELECT -1 AS number, state FROM conversations WHERE id = ? AND expires > ? UNION ALL "
            "SELECT number, exchange FROM exchanges WHERE conversation = ? ORDER BY number",
            *(self.id, self._sessions.clock(), self.id),
        )
        if not found or found[0][0] >= 0:
            raise missing()
        state = read(State, found[0][1])
        turns = state.turns or tuple(read(Exchange, row[1]) for row in found[1:])
        return state.model_copy(update={"turns": turns})

    def locked(self) -> AbstractContextManager[object]:
        return self.tables.locked(self.id)

    def recall(self, key: str, message: str) -> Taken | None:
        for digest, taken in self.tables.rows(
            "SELECT digest, taken FROM attempts LEFT JOIN turns "
            "USING (conversation, idempotency_key) WHERE conversation = ? AND idempotency_key = ?",
            *(self.id, key),
        ):
            return settled(message, digest, read(Taken, taken) if taken else None)
        return None

    def begin(self, key: str, message: str) -> None:
        with self.tables.transaction(write=True):
            if not self.tables.rows(
                "INSERT INTO attempts SELECT id, ?, ?, turn_count FROM conversations WHERE id = ? "
                "ON CONFLICT DO NOTHING RETURNING 1",
                *(key, digest_of(message), self.id),
            ):
                raise overtaken()

    def save(self, state: State, taken: Taken, key: str | None) -> None:
        rows, now = self.tables.rows, self._sessions.clock()
        earlier = json.dumps([turn.message for turn in state.turns[-_EARLIER_MESSAGES - 1 : -1]])
        with self.tables.transaction(write=True):
            if not self._update(state, "turn_count = ?", taken.number - 1):
                raise overtaken()
            rows(
                "INSERT INTO turns VALUES (?, ?, ?, ?, ?, NULL, NULL, ?, ?)",
                *(self.id, taken.number, key, now, taken.reply.status.value),
                *(earlier, taken.model_dump_json()),
            )
            summarize(self.tables, find_place(self.tables, self.id), taken, now)
            self._sessions.note_handover(self.id, state, taken)
            if (old := taken.number - KEPT_TURNS) > 0:
                rows("DELETE FROM turns WHERE conversation = ? AND number <= ?", self.id, old)
                rows("DELETE FROM attempts WHERE conversation = ? AND after_turn < ?", self.id, old)

    def replace(self, state: State) -> None:
        with self.tables.transaction(write=True):
            self.tables.rows("DELETE FROM exchanges WHERE conversation = ?", self.id)
            if self._update(state, "TRUE"):
                self._sessions.note_handover(self.id, state, None)
            for table in ("turns", "handovers"):
                query = f"DELETE FROM {table} WHERE conversation = ? AND number > ?"
                self.tables.rows(query, self.id, state.turn_count)

    def delete(self) -> None:
        with self.tables.transaction(write=True):
            self.tables.rows(
                "DELETE FROM conversations "
                "WHERE id = ? OR chat = (SELECT chat FROM conversations WHERE id = ?)",
                *(self.id, self.id),
            )
        self._sessions.erase()

    def _update(self, state: State, condition: str, *values: object) -> bool:
        """The exchanges move out of the state into rows, so that a turn writes only its own."""
        rows = self.tables.rows
        query = (
            "UPDATE conversations SET state = ?, turn_count = ?, expires = ? "
            f"WHERE id = ? AND {condition} RETURNING 1"
        )
        new = state.model_dump_json(exclude={"turns"}), state.turn_count, self._sessions.expiry()
        if not rows(query, *new, self.id, *values):
            return False
        forgotten = state.turn_count - len(state.turns)
        rows("DELETE FROM exchanges WHERE conversation = ? AND number <= ?", self.id, forgotten)
        [(last,)] = rows("SELECT MAX(number) FROM exchanges WHERE conversation = ?", self.id)
        last = last or forgotten
        unwritten = enumerate(state.turns[last - forgotten :], start=last + 1)
        self.tables.many(
            "INSERT INTO exchanges VALUES (?, ?, ?)",
            [(self.id, number, each.model_dump_json()) for number, each in unwritten],
        )
        return True


def read(kind: type[Model], stored: str) -> Model:
    try:
        return kind.model_validate_json(stored)
    except ValidationError:  # which would quote it
        raise RagDialogError(
            "A stored conversation is damaged, or a later release wrote it."
        ) from None


def missing() -> MissingError:
    return MissingError("There is no such conversation. It may have expired or been deleted.")


def overtaken() -> ConflictError:
    return ConflictError("The conversation was deleted, or another turn overtook this one.")


def _open_tables(location: str | Path) -> Tables:
    if not is_url(location):
        return SqliteTables(location)
    from rag_dialog.dialogue.sessions.postgres import PostgresTables

    return PostgresTables(str(location))
