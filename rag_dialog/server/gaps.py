"""The questions that a bot could not answer well, grouped by meaning."""

from collections.abc import Sequence
from datetime import datetime
from itertools import islice
from typing import Self

import numpy as np
from pydantic import BaseModel, Field
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from rag_dialog.dialogue.bot import Bot
from rag_dialog.dialogue.reply import Status
from rag_dialog.dialogue.sessions.browsing import Missed, count_misses
from rag_dialog.dialogue.sessions.recording import context_of
from rag_dialog.dialogue.sessions.stored import StoredSessions
from rag_dialog.knowledge.filters import as_where
from rag_dialog.knowledge.sections import Source
from rag_dialog.models.encoder import Encoder
from rag_dialog.retrieval.scales import find_scale
from rag_dialog.retrieval.weights import shipped_weights
from rag_dialog.text.language import detect_language

LEAST_SIMILARITY = 0.68
"""Of any two questions in a group. See benchmarks/gaps.py."""

_LONE_ENCODER = 0.07  # without the English one, a cosine must be this much higher to be as sure
_MOST_GROUPED = 1000
_MOST_READ = 3000  # of which some have been taught


class Cited(BaseModel):
    id: str
    document: str
    headings: list[str]

    @classmethod
    def of(cls, source: Source) -> Self:
        return cls(id=source.id, document=source.document, headings=source.headings)


class Wording(BaseModel):
    """With what happened the last time that it was missed."""

    message: str
    earlier: list[str]
    where: dict[str, list[str]] | None
    count: int
    status: Status
    text: str
    sources: list[Cited]
    conversation: str


class Gap(BaseModel):
    question: str = Field(description="Its commonest wording.")
    count: int = Field(description="Of turns. One can be both doubtful and voted wrong.")
    last: datetime
    refused: int
    doubtful: int
    wrong: int
    wordings: list[Wording]


class Gaps(BaseModel):
    gaps: list[Gap]
    more: bool
    partial: bool = Field(description="Only the commonest and latest wordings were grouped.")


def find_gaps(bot: Bot, sessions: StoredSessions, limit: int, offset: int) -> Gaps:
    missed = count_misses(sessions, _MOST_READ)
    untaught = (
        each
        for each in missed
        if not bot.lessons._covers(
            each.turn.taken.message, each.turn.earlier, each.turn.taken.where
        )
    )
    chosen = list(islice(untaught, _MOST_GROUPED))
    messages = [each.turn.taken.message for each in chosen]
    topics = [context_of(each.turn.taken) for each in chosen]
    groups = group_by_meaning(messages, topics, bot.kb._encoder)
    gaps = [_gap([chosen[at] for at in group]) for group in groups]
    gaps.sort(key=lambda gap: (gap.count, gap.last), reverse=True)
    return Gaps(
        gaps=gaps[offset : offset + limit],
        more=len(gaps) > offset + limit,
        partial=len(missed) == _MOST_READ or next(untaught, None) is not None,
    )


def group_by_meaning(
    messages: Sequence[str],
    topics: Sequence[str],
    encoder: Encoder,
    least: float = LEAST_SIMILARITY,
) -> list[list[int]]:
    """Their places, in order. A follow-up has a topic, and joins only those with the same.

    One click teaches a whole group, so each of its pairs must be alike, not just neighbours.
    """
    if len(messages) < 2:
        return [[0]] * len(messages)
    distances = 1 - _similarities(messages, encoder).clip(-1, 1)
    _, kinds = np.unique(topics, return_inverse=True)
    distances[kinds[:, None] != kinds] = 2
    tree = linkage(squareform(distances, checks=False), "complete")
    groups: dict[int, list[int]] = {}
    for at, group in enumerate(fcluster(tree, 1 - least, "distance")):
        groups.setdefault(group, []).append(at)
    return list(groups.values())


def _similarities(messages: Sequence[str], encoder: Encoder) -> np.ndarray:
    vectors = np.stack([encoder.embed_recent(each) for each in messages])
    cosines = find_scale(encoder, shipped_weights().encoder)(vectors @ vectors.T)
    similarities = cosines - _LONE_ENCODER
    english = [at for at, each in enumerate(messages) if detect_language(each) == "en"]
    if english and encoder.english:
        second = np.stack([encoder.english.embed_recent(messages[at]) for at in english])
        pairs = np.ix_(english, english)
        similarities[pairs] = (cosines[pairs] + second @ second.T) / 2
    return similarities


def _gap(group: Sequence[Missed]) -> Gap:
    return Gap(
        question=group[0].turn.taken.message,
        count=sum(each.count for each in group),
        last=max(each.turn.time for each in group),
        refused=sum(each.refused for each in group),
        doubtful=sum(each.doubtful for each in group),
        wrong=sum(each.wrong for each in group),
        wordings=[*map(_wording, group)],
    )


def _wording(missed: Missed) -> Wording:
    turn, reply = missed.turn, missed.turn.taken.reply
    return Wording(
        message=turn.taken.message,
        earlier=turn.earlier,
        where=as_where(turn.taken.where),
        count=missed.count,
        status=reply.status,
        text=reply.text,
        sources=[*map(Cited.of, reply.sources)],
        conversation=turn.handle,
    )
