"""The tables that hold conversations, and their migrations, in SQL that both databases read."""

import json
from contextlib import AbstractContextManager
from typing import Protocol

from rag_dialog.dialogue.sessions.recording import record_earlier_turns
from rag_dialog.errors import UnavailableError
from rag_dialog.sql.database import Database

FORMAT_VERSION = 4
TURN_WAIT_SECONDS = 120

# Format 1, to which `migrate` adds. `state` and `taken` are JSON. `polled` is the last turn that
# a polling client has been given.
SCHEMA = """
CREATE TABLE conversations (
    id text PRIMARY KEY,
    owner text NOT NULL,
    turn_count integer NOT NULL,
    polled integer NOT NULL DEFAULT -1,
    expires double precision NOT NULL,
    state text NOT NULL
);
CREATE INDEX conversations_by_expiry ON conversations (expires);
CREATE TABLE turns (
    conversation text NOT NULL REFERENCES conversations ON DELETE CASCADE,
    number integer NOT NULL,
    idempotency_key text,
    time double precision NOT NULL,
    status text NOT NULL,
    verdict text,
    comment text,
    earlier text NOT NULL,
    taken text NOT NULL,
    PRIMARY KEY (conversation, number)
);
CREATE INDEX turns_to_review ON turns (time) WHERE status = 'not_found' OR verdict = 'wrong';
CREATE TABLE attempts (
    conversation text NOT NULL REFERENCES conversations ON DELETE CASCADE,
    idempotency_key text NOT NULL,
    digest text NOT NULL,
    after_turn integer NOT NULL,
    PRIMARY KEY (conversation, idempotency_key)
);
CREATE TABLE bookmarks (
    conversation text PRIMARY KEY REFERENCES conversations ON DELETE CASCADE,
    turn_count integer NOT NULL,
    asked text NOT NULL,
    answered text NOT NULL,
    time double precision NOT NULL
);
CREATE INDEX bookmarks_by_time ON bookmarks (asked, time);
CREATE INDEX bookmarks_by_answer ON bookmarks (asked, answered, time)
"""


_FORMAT_2 = """
CREATE TABLE exchanges (
    conversation text NOT NULL REFERENCES conversations ON DELETE CASCADE,
    number integer NOT NULL,
    exchange text NOT NULL,
    PRIMARY KEY (conversation, number)
);
ALTER TABLE conversations ADD COLUMN chat text;
CREATE INDEX conversations_by_chat ON conversations (chat) WHERE chat IS NOT NULL;
ALTER TABLE bookmarks ADD COLUMN parent text;
ALTER TABLE bookmarks ADD COLUMN scope text NOT NULL DEFAULT '';
ALTER TABLE bookmarks ADD COLUMN message text NOT NULL DEFAULT '';
ALTER TABLE bookmarks ADD COLUMN previous text NOT NULL DEFAULT '';
ALTER TABLE bookmarks ADD COLUMN mark text NOT NULL DEFAULT '';
CREATE INDEX bookmarks_by_parent ON bookmarks (parent) WHERE parent IS NOT NULL;
CREATE INDEX bookmarks_by_mark ON bookmarks (mark) WHERE mark <> '';
CREATE INDEX bookmarks_by_exchange ON bookmarks (answered, scope, message, mark)
"""

# `bot` is a label, and `sharing` has one row. See sharing.py.
_FORMAT_3 = """
ALTER TABLE conversations ADD COLUMN bot text NOT NULL DEFAULT '';
CREATE TABLE sharing (shared integer PRIMARY KEY, first_bot text);
INSERT INTO sharing VALUES (0, NULL)
"""

# See recording.py. `wording` is a digest of the message, and `words` is what is searched.
_FORMAT_4 = """
CREATE TABLE preferences (
    bot text NOT NULL,
    name text NOT NULL,
    value text NOT NULL,
    PRIMARY KEY (bot, name)
);
CREATE TABLE summaries (
    conversation text NOT NULL,
    number integer NOT NULL,
    handle text NOT NULL,
    wording text NOT NULL,
    bot text NOT NULL,
    time bigint NOT NULL,
    status text NOT NULL,
    doubtful integer NOT NULL,
    verdict text,
    words text NOT NULL,
    PRIMARY KEY (handle, number, wording),
    FOREIGN KEY (conversation, number) REFERENCES turns ON DELETE CASCADE
);
CREATE INDEX summaries_by_turn ON summaries (conversation, number);
CREATE INDEX summaries_by_time
    ON summaries (bot, time, number, status, doubtful, verdict, wording, conversation);
CREATE TABLE handovers (
    id text PRIMARY KEY,
    conversation text NOT NULL REFERENCES conversations ON DELETE CASCADE,
    handle text NOT NULL,
    number integer NOT NULL,
    bot text NOT NULL,
    time double precision NOT NULL,
    message text NOT NULL,
    items text NOT NULL,
    state text NOT NULL,
    due double precision NOT NULL,
    leased_until double precision NOT NULL DEFAULT 0,
    attempts integer NOT NULL DEFAULT 0,
    error text,
    UNIQUE (handle, number)
);
CREATE INDEX handovers_by_conversation ON handovers (conversation);
CREATE INDEX handovers_by_time ON handovers (bot, time);
CREATE INDEX handovers_to_send ON handovers (due) WHERE state = 'pending'
"""


class Tables(Database, Protocol):
    location: str

    def locked(self, conversation: str) -> AbstractContextManager[None]:
        """Keeps out other threads and processes. The lock of one that dies is freed at once."""

    def erase(self) -> bool:
        """Clears deleted rows out of the files that are ours. False if it must be tried again."""


def still_busy() -> UnavailableError:
    return UnavailableError(
        f"Another turn of this conversation has been running for {TURN_WAIT_SECONDS} s."
    )


def migrate(database: Database, version: int) -> None:
    """Within a transaction that writes. The caller records the new version."""
    if version < 2:
        for statement in _FORMAT_2.split(";"):
            database.rows(statement)
        _group_copies(database)
    if version < 3:
        for statement in _FORMAT_3.split(";"):
            database.rows(statement)
    if version < 4:
        for statement in _FORMAT_4.split(";"):
            database.rows(statement)
        record_earlier_turns(database)


def _group_copies(database: Database) -> None:
    """The copies of one chat overlap: each begins with an exchange that an earlier one has."""
    chats: dict[int, str] = {}
    for (id,) in database.rows("SELECT conversation FROM bookmarks ORDER BY time"):
        [(owner, state)] = database.rows("SELECT owner, state FROM conversations WHERE id = ?", id)
        try:
            turns = json.loads(state)["turns"]
            first, last = (hash((owner, json.dumps(each))) for each in (turns[0], turns[-1]))
        except (ValueError, LookupError):  # it holds no message, or is damaged
            continue
        chats[last] = chat = chats.setdefault(first, id)
        database.rows("UPDATE conversations SET chat = ? WHERE id = ?", chat, id)
