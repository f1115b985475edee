"""Sends labelled conversations to a bot, and judges each turn."""

import math
import re
import time
from collections.abc import Iterator, Sequence
from typing import Literal

from pydantic import BaseModel

from rag_dialog.dialogue.bot import Bot
from rag_dialog.dialogue.reply import Reply, Status
from rag_dialog.dialogue.sessions.memory import MemorySessions
from rag_dialog.evaluation.datasets import LabelledConversation, LabelledTurn
from rag_dialog.progress import counting
from rag_dialog.retrieval.findings import Candidate

RANKED = 5

Verdict = Literal["right", "misleading", "wrong_section", "false_refusal", "asked_back", "scripted"]


class TurnResult(BaseModel, frozen=True):
    conversation: str
    turn: int
    """Counted from 1."""
    message: str
    kind: str | None
    gold: list[str]
    status: Status
    score: float
    verdict: Verdict
    verdict_if_passed: Verdict
    """What the turn would be at any threshold, above 0, that its score reaches."""
    candidates: list[Candidate]
    ndcg: float | None
    milliseconds: float
    rule: str = ""


def replay(
    bot: Bot, conversations: Sequence[LabelledConversation], progress: bool
) -> list[TurnResult]:
    """Only the user's messages are sent, and only turns with a label are returned."""
    results: list[TurnResult] = []
    with counting("Replaying", len(conversations), progress) as advance:
        for conversation in conversations:
            with bot._bases.holding_out(conversation.without):
                results += _replay_one(bot, conversation)
            advance()
    return results


def _replay_one(bot: Bot, conversation: LabelledConversation) -> Iterator[TurnResult]:
    chat = bot._attach(MemorySessions(1).resume("", bot._start))  # never among the stored ones
    for number, turn in enumerate(conversation.turns, start=1):
        started = time.perf_counter()
        reply = chat.send(turn.message)
        seconds = time.perf_counter() - started
        if turn.gold is None:
            continue
        why = chat.why()
        candidates = _as_cited(why.candidates[:RANKED], reply) if why else []
        passed = _status_if_passed(reply, bool(candidates), bool(why and why.ambiguous))
        yield TurnResult(
            conversation=conversation.id,
            turn=number,
            message=turn.message,
            kind=turn.kind,
            gold=list(turn.gold),
            status=reply.status,
            score=reply.score,
            verdict=judge(reply.status, candidates, turn),
            verdict_if_passed=judge(passed, candidates, turn),
            candidates=candidates,
            ndcg=ndcg(candidates, turn) if turn.gold else None,
            milliseconds=1000 * seconds,
            rule=why.rule if why else "",
        )


def _as_cited(candidates: list[Candidate], reply: Reply) -> list[Candidate]:
    """An LLM's answer is judged by the first source that it names."""
    mark = re.match(r"\S{1,9} ?\[(\d+)\] ", reply.text.rpartition("\n\n")[2])
    cited = [each.id for each in reply.sources[int(mark[1]) - 1 :][:1]] if mark else []
    return sorted(candidates, key=lambda each: each.id not in cited)


def _status_if_passed(reply: Reply, found: bool, ambiguous: bool) -> Status:
    if not found:
        return reply.status
    return Status.CLARIFY if ambiguous else Status.ANSWERED


def judge(status: Status, candidates: Sequence[Candidate], turn: LabelledTurn) -> Verdict:
    if status == Status.NOT_FOUND:
        return "false_refusal" if turn.gold else "right"
    if status != Status.ANSWERED:
        return "asked_back" if status == Status.CLARIFY else "scripted"
    first = candidates[0]
    if turn.label_of(first.id):
        return "right"
    tops = [s.headings[0] for group in (turn.gold or {}).values() for s in group if s.headings]
    return "wrong_section" if first.headings and first.headings[0] in tops else "misleading"


def ndcg(candidates: Sequence[Candidate], turn: LabelledTurn) -> float:
    """A label counts once, even if it names several sections."""
    labels = [turn.label_of(candidate.id) for candidate in candidates]
    ranks = [rank for rank, label in enumerate(labels) if label and label not in labels[:rank]]
    ideal = range(min(len(turn.gold or ()), RANKED))
    return sum(1 / math.log2(rank + 2) for rank in ranks) / sum(1 / math.log2(r + 2) for r in ideal)
