"""Finds whether a section answers a question, and in which sentences.

It is a small network over the default reranker's hidden states, so both come of one pass.
docs/weights.md says how it is fitted.
"""

from collections.abc import Sequence
from functools import cache
from hashlib import sha256
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rag_dialog.models.backend import Floats
from rag_dialog.models.reranker import Reranker
from rag_dialog.models.sessions import Session

READER_FILE = Path(__file__).with_name("reader.onnx")

QUESTION, LEAD = -2, -1
"""The owners of the tokens that are in no sentence."""


class Reading(NamedTuple):
    relevance: float
    """The reranker's own logit."""
    answers: float
    """The log odds that these sentences answer the question."""
    chances: Floats
    """Of each sentence, that it is the heart of the answer, if there is one."""
    needed: Floats
    """Of each, that it is a part of the answer."""


class Reader:
    def __init__(self, reranker: Reranker) -> None:
        self._backend = reranker.backend
        self._session, self.fingerprint = _shipped()

    def read(self, question: str, lead: str, sentences: Sequence[str]) -> Reading:
        """`lead` is what they stand under. There must be a sentence."""
        text, starts = lay_out(lead, sentences)
        logit, states, ends = self._backend.encode(question, text)
        return self.interpret(logit, states, find_owners(len(states), ends, starts), len(sentences))

    def interpret(
        self, logit: float, states: Floats, owners: NDArray[np.int64], sentences: int
    ) -> Reading:
        heart, part, none = self._session.run(None, {"states": states})[0].T
        within = owners == np.arange(sentences)[:, np.newaxis]
        sizes = np.maximum(within.sum(axis=1), 1)
        odds = (within * np.exp(heart - heart.max())).sum(axis=1) / sizes + 1e-30
        answers = np.log(odds.sum()) + heart.max() - none[owners == QUESTION].mean()
        needed = (1 + np.tanh((within * part).sum(axis=1) / sizes / 2)) / 2 * within.any(axis=1)
        return Reading(logit, float(answers), (odds / odds.sum()).astype("f4"), needed.astype("f4"))


def lay_out(lead: str, sentences: Sequence[str]) -> tuple[str, list[int]]:
    """The passage that the reranker is given, and where each sentence starts in it."""
    pieces = [f"{lead}\n", *(each + " " * each[-1].isascii() for each in sentences)]
    return "".join(pieces), list(accumulate(map(len, pieces[:-1])))


def find_owners(tokens: int, ends: Sequence[int], starts: Sequence[int]) -> NDArray[np.int64]:
    """For each token of a pair, the place of its sentence."""
    own = np.searchsorted(starts, np.array(ends) - 1, side="right") - 1
    return np.concatenate([np.full(tokens - len(ends) - 1, QUESTION), own, [LEAD]])


@cache
def _shipped() -> tuple[Session, str]:
    return Session(READER_FILE), sha256(READER_FILE.read_bytes()).hexdigest()[:16]
