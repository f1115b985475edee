"""Cuts a message into sentences, clauses and questions. The pieces always add up to the message."""

import re
from collections.abc import Sequence
from itertools import accumulate, pairwise

from rag_dialog.text.language import fold, normalize
from rag_dialog.text.lexicon import cue


def split_sentences(text: str) -> list[str]:
    return _split(text, cue("clauses.sentence_start").split(text))


def split_clauses(text: str) -> list[str]:
    start = cue("clauses.clause_start")
    return [
        part for each in split_sentences(text) for part in _split(each, start.split(fold(each)))
    ]


def is_question(text: str) -> bool:
    return any(map(_asks, split_clauses(text))) or "?" in normalize(text)


def group_questions(clauses: Sequence[str]) -> list[int]:
    """Where each question starts, with the statements that lead up to it."""
    ends: list[int] = []
    for i, clause in enumerate(clauses):
        text = normalize(clause).strip()
        if not (_asks(clause) or "?" in text):
            continue
        closed = bool(ends) and bool(re.search(r"[?.!。]", normalize(clauses[ends[-1] - 1])[-3:]))
        if ends and (cue("clauses.dependent").match(text) or not (_asks(clause) or closed)):
            ends.pop()  # the earlier question goes on
        ends.append(i + 1)
    return [0, *ends[:-1]]


def _asks(clause: str) -> bool:
    return bool(cue("clauses.asks").search(normalize(clause).strip()))


def _split(text: str, pieces: Sequence[str]) -> list[str]:
    """Cuts it where the pieces of it end. A scrap with no word in it stays with its neighbour."""
    starts = accumulate(map(len, pieces), initial=0)
    worded = [
        at for at, piece in zip(starts, pieces, strict=False) if cue("clauses.word").search(piece)
    ]
    return [text[start:end] for start, end in pairwise([0, *worded[1:], len(text)])]
