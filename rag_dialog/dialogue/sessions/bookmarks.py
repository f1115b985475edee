"""Finds a stored conversation by what was said, for clients that send a transcript and no id.

Two chats can read the same. The later one's reply then ends in a mark that takes no room on a
screen, and that the client sends back with the rest.
"""

import json
import re
import secrets
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass

from rag_dialog.dialogue.sessions.session import digest_of
from rag_dialog.dialogue.sessions.stored import StoredSessions

_INVISIBLE = "\u2060\u2062\u2063\u2064"
_MARK_LENGTH = 24
_MARK = re.compile(f" ?([{_INVISIBLE}]{{{_MARK_LENGTH}}})")

# A conversation that has gone on by its id is no longer where its bookmark says.
_LIVE = (
    "FROM bookmarks AS b JOIN conversations AS c ON b.conversation = c.id "
    "WHERE b.turn_count = c.turn_count AND c.expires > ? AND b.answered <> ''"
)
_FOLLOWED = "EXISTS (SELECT 1 FROM bookmarks WHERE parent = b.conversation)"
_FIRST = "NOT EXISTS (SELECT 1 FROM bookmarks WHERE conversation = b.parent AND turn_count > 0)"
_FOLLOWED_BY = "EXISTS (SELECT 1 FROM bookmarks WHERE parent = b.conversation AND asked = ?)"


def without_marks(text: str) -> str:
    return _MARK.sub("", text).strip()


@dataclass(frozen=True)
class Bookmarks:
    """Those of one `scope`: a bot, an API key, and the user if the client names one."""

    sessions: StoredSessions
    scope: str

    def reserve(self, id: str, messages: Sequence[str], parent: str | None) -> None:
        """Records that a conversation is taking the last of these messages."""
        latest = [self._digest(messages[-1:]), self._digest(messages[-2:]) if messages[1:] else ""]
        with self.sessions.tables.transaction(write=True):
            self.sessions.tables.rows(
                "INSERT INTO bookmarks (conversation, turn_count, answered, "
                "asked, time, parent, scope, message, previous) "
                "SELECT id, turn_count, '', ?, ?, ?, ?, ?, ? FROM conversations WHERE id = ? "
                "ON CONFLICT DO NOTHING",
                *(self._digest(messages), self.sessions.clock(), parent, self._digest(()), *latest),
                id,
            )

    def settle(self, id: str, turn_count: int, answer: str, distinct: bool) -> str:
        """Records its reply, and gives what must follow that if it is to be `distinct`."""
        tables, answered = self.sessions.tables, digest_of(without_marks(answer))
        with tables.locked(answered) if distinct else nullcontext(), tables.transaction(write=True):
            alike = distinct and tables.rows(
                "SELECT 1 FROM bookmarks AS own JOIN bookmarks AS other USING (scope, message) "
                "WHERE own.conversation = ? AND other.answered = ? LIMIT 1",
                *(id, answered),
            )
            new = "".join(secrets.choice(_INVISIBLE) for _ in range(_MARK_LENGTH)) if alike else ""
            tables.rows(
                "UPDATE bookmarks SET turn_count = ?, answered = ?, mark = ?, time = ? "
                "WHERE conversation = ? AND answered = ''",
                *(turn_count, answered, new, self.sessions.clock(), id),
            )
            marks = tables.rows("SELECT mark FROM bookmarks WHERE conversation = ?", id)
        return "".join(f" {mark}" for (mark,) in marks if mark)

    def find(self, messages: Sequence[str], answered: int, answer: str) -> str | None:
        """The conversation that gave `answer` after the first `answered` of these messages."""
        if marks := _MARK.findall(answer):
            return self._only("mark = ? AND mark <> '' AND scope = ?", marks[-1], self._digest(()))
        earlier, reply = messages[:answered], digest_of(answer.strip())
        found = self._whole(earlier, messages, reply) or self._trimmed(earlier, reply)
        return found or (self._whole(earlier, messages, None) if earlier else None)

    def after(self, messages: Sequence[str], seconds: float) -> str | None:
        """The chat that has lately replied to just these messages, and no more, if only one has."""
        since = self.sessions.clock() - seconds
        recent = f"asked = ? AND time > ? AND NOT {_FOLLOWED}"
        return self._only(recent, self._digest(messages), since)

    def gave(self, answer: str) -> bool:
        """Whether any chat has had this reply to a message."""
        query = (
            "SELECT 1 FROM bookmarks WHERE answered = ? AND scope = ? AND turn_count > 0 LIMIT 1"
        )
        values = digest_of(without_marks(answer)), self._digest(())
        return bool(self.sessions.tables.rows(query, *values))

    def is_followed(self, id: str) -> bool:
        return bool(self._only(f"conversation = ? AND {_FOLLOWED}", id))

    def retried(self, ids: Sequence[str], seconds: float) -> str | None:
        """The first of these that has no reply, or else the first that got one so recently."""
        query = (
            "SELECT answered <> '' FROM bookmarks "
            "WHERE conversation = ? AND (answered = '' OR time > ?)"
        )
        since, rows = self.sessions.clock() - seconds, self.sessions.tables.rows
        replied = {id: row[0] for id in ids for row in rows(query, id, since)}
        return min(replied, key=replied.__getitem__, default=None)

    def has_replied(self, id: str) -> bool:
        return bool(self._only("conversation = ?", id))

    def begun(self, messages: Sequence[str], seconds: float) -> list[str]:
        """The latest chats that began with these messages so recently, and have gone no further."""
        rows = self.sessions.tables.rows(
            "SELECT conversation FROM bookmarks AS b WHERE asked = ? AND time > ? "
            f"AND {_FIRST} AND NOT {_FOLLOWED} ORDER BY time DESC LIMIT 8",
            *(self._digest(messages), self.sessions.clock() - seconds),
        )
        return [id for (id,) in rows]

    def _whole(self, earlier: Sequence[str], now: Sequence[str], reply: str | None) -> str | None:
        """A client that drops marks gets a chat that reads the same and that nobody has taken."""
        rows = self.sessions.tables.rows(
            f"SELECT id FROM (SELECT id, time, mark = '' AS plain, {_FOLLOWED} AS followed, "
            f"{_FOLLOWED_BY} AS repeated {_LIVE} AND asked = ? {'AND answered = ?' * bool(reply)}"
            ") AS alike ORDER BY plain AND (repeated OR NOT followed) DESC, followed, "
            "repeated DESC, plain DESC, time DESC LIMIT 1",
            *(self._digest(now), self.sessions.clock(), self._digest(earlier)),
            *filter(None, [reply]),
        )
        return next((id for (id,) in rows), None)

    def _trimmed(self, earlier: Sequence[str], reply: str) -> str | None:
        """By its last exchange, when the client has dropped older ones."""
        condition, values = "answered = ? AND scope = ? AND mark = ''", [reply, self._digest(())]
        for count, test in enumerate(["message = ?", "previous IN ('', ?)"][: len(earlier)], 1):
            condition += f" AND {test}"
            values.append(self._digest(earlier[-count:]))
        return self._only(condition, *values)

    def _only(self, condition: str, *values: object) -> str | None:
        query = f"SELECT id {_LIVE} AND {condition} LIMIT 2"
        found = self.sessions.tables.rows(query, self.sessions.clock(), *values)
        return found[0][0] if len(found) == 1 else None

    def _digest(self, messages: Sequence[str]) -> str:
        return digest_of(json.dumps([self.scope, *(message.strip() for message in messages)]))
