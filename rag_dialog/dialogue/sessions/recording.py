"""What is written beside a turn for the bot's owner: its summary, and any hand-over.

A stored turn holds the text of its sources, which is too much to scan. Its summary has just what
is searched, filtered and counted.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from secrets import token_hex

from pydantic import ValidationError

from rag_dialog.dialogue.reply import EndReason, Reply, Status
from rag_dialog.dialogue.sessions.session import Taken, digest_of
from rag_dialog.dialogue.state import State
from rag_dialog.knowledge.lessons.lesson import wording_of
from rag_dialog.sql.database import Database
from rag_dialog.text.language import fold, normalize
from rag_dialog.text.lexicon import cue
from rag_dialog.text.terms import words

MICROSECONDS = 10**6
"""A summary's time is a whole number of them, as both databases divide those alike."""

_MIGRATED_AT_A_TIME = 500
_LONGEST_FOLLOW_UP = 2  # content words

# A client of OpenAI's API that asks again makes a copy of the turn. The latest stands for them
# all, unless another has a vote.
_SUMMARIZE = """
INSERT INTO summaries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
ON CONFLICT (handle, number, wording) DO UPDATE SET
    conversation = excluded.conversation, time = excluded.time, status = excluded.status,
    doubtful = excluded.doubtful, verdict = excluded.verdict, words = excluded.words
WHERE summaries.verdict IS NULL OR excluded.verdict IS NOT NULL
"""


@dataclass(frozen=True)
class Place:
    """A stored conversation."""

    conversation: str
    chat: str | None
    """The first of its copies, if it has any."""
    bot: str

    @property
    def handle(self) -> str:
        """What an owner knows the chat by. Its id would let them write as the visitor."""
        return digest_of(self.chat or self.conversation)[:32]


def find_place(database: Database, conversation: str) -> Place:
    [row] = database.rows("SELECT id, chat, bot FROM conversations WHERE id = ?", conversation)
    return Place(*row)


def is_doubtful(taken: Taken) -> bool:
    """It asked back, or its score is nearer to the threshold than to 1. See benchmarks/gaps.py."""
    reply = taken.reply
    if reply.urgent or taken.threshold is None:
        return False
    unsure = reply.status == Status.ANSWERED and reply.score < (taken.threshold + 1) / 2
    return unsure or reply.status == Status.CLARIFY


def context_of(taken: Taken) -> str:
    """The same words are another question under another filter, or as a follow-up elsewhere."""
    return _topic_leant_on(taken) + (json.dumps(taken.where) if taken.where else "")


def _topic_leant_on(taken: Taken) -> str:
    """That of a follow-up such as "how much is it?"."""
    if taken.number == 1 or not taken.topic:
        return ""
    said = cue("rows.asking").sub(" ", fold(taken.message))
    most = _LONGEST_FOLLOW_UP if cue("rows.follows").search(said) else 0
    return taken.topic if len(words(said)) <= most else ""


def searchable(text: str) -> str:
    return normalize(text).replace("\0", " ")


def summarize(
    database: Database, place: Place, taken: Taken, time: float, verdict: str | None = None
) -> None:
    database.rows(_SUMMARIZE, *_summary(place, taken, time, verdict))


def hands_over(reply: Reply | None) -> bool:
    return reply is not None and reply.end_reason == EndReason.HANDED_OVER


def record_handover(
    database: Database, place: Place, state: State, taken: Taken | None, time: float, webhook: bool
) -> None:
    """With no turn it is the opening's, which a first reply only repeats."""
    if taken and state.ended and hands_over(state.opening):
        return
    database.rows(
        "INSERT INTO handovers (id, conversation, handle, number, bot, time, message, items, "
        "state, due) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
        *(f"msg_{token_hex(16)}", place.conversation, place.handle, taken.number if taken else 0),
        *(place.bot, time, taken.message if taken else "", json.dumps(public_items(state.items))),
        *("pending" if webhook else "no_webhook", time),
    )


def public_items(items: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in items.items() if not name.startswith("_")}


def record_earlier_turns(database: Database) -> None:
    """Those of a store that is migrated. Nobody is notified of their hand-overs so late."""
    last: tuple[str, int] = ("", 0)
    while rows := database.rows(
        "SELECT conversation, number, chat, bot, time, verdict, taken FROM "
        "(SELECT * FROM turns WHERE (conversation, number) > (?, ?) "
        "ORDER BY conversation, number LIMIT ?) AS batch "
        "JOIN conversations ON id = conversation ORDER BY conversation, number",
        *(*last, _MIGRATED_AT_A_TIME),
    ):
        summaries, last = [], rows[-1][:2]
        for conversation, _, chat, bot, time, verdict, stored in rows:
            place = Place(conversation, chat, bot)
            try:
                taken = Taken.model_validate_json(stored)
                summaries.append(_summary(place, taken, time, verdict))
                if hands_over(taken.reply):
                    query = "SELECT state FROM conversations WHERE id = ?"
                    state = State.model_validate_json(database.rows(query, conversation)[0][0])
                    record_handover(database, place, state, taken, time, webhook=False)
            except ValidationError:  # one that is damaged must not keep the rest from opening
                continue
        database.many(_SUMMARIZE, summaries)


def _summary(place: Place, taken: Taken, time: float, verdict: str | None) -> tuple[object, ...]:
    wording = digest_of(f"{wording_of(taken.message)}\n{context_of(taken)}")[:16]
    return (
        *(place.conversation, taken.number, place.handle, wording, place.bot),
        *(round(time * MICROSECONDS), taken.reply.status.value, int(is_doubtful(taken)), verdict),
        searchable(f"{taken.message}\n{taken.reply.text}"),
    )
