"""Runs a classifier that `rag-dialog tune` made."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import numpy as np

from rag_dialog.classify.context import Context, as_follow_up, as_line
from rag_dialog.models.adapter import read_array
from rag_dialog.models.backend import Floats
from rag_dialog.models.encoder import Encoder

LINE_SCALE = 25.0
"""Of a cosine, as a logit."""


class Triage(NamedTuple):
    """The two are judged apart: a message can be surely urgent, and of no sure label."""

    urgency: float
    chances: dict[str, float]
    """Of each label, the likeliest first."""

    @property
    def label(self) -> str:
        return next(iter(self.chances))


class TunedClassifier:
    def __init__(self, file: Path) -> None:
        self._file, self._head = file, read_array(file, "head")
        self.labels: list[str] = read_array(file, "labels").tolist()
        self._no_line = read_array(file, "no_line")
        self.finds_lines = bool(self._no_line.size)
        self._encoder = Encoder(file)
        self.fingerprint = self._encoder.fingerprint

    def read(self, message: str, context: Context) -> Triage:
        vector = self._encoder.embed_recent(context.around(message))
        urgency, bonus, *logits = (
            np.vecdot(self._head[:, :-1], vector) + self._head[:, -1]
        ).tolist()
        odds = np.exp(np.add(logits, [bonus * (each == context.label) for each in self.labels]))
        chances = {self.labels[i]: float(odds[i] / odds.sum()) for i in np.argsort(-odds)}
        return Triage(float(1 / (1 + np.exp(-urgency))), chances)

    def line_logits(self, message: str, lines: Sequence[str]) -> Floats:
        """That each meets a follow-up, against that none does."""
        vectors = self._encoder.embed_queries([as_line(each) for each in lines])
        cosines = np.vecdot(vectors, self._encoder.embed_recent(as_follow_up(message)))
        return np.asarray(LINE_SCALE * (cosines - self._no_line), np.float32)

    def label_of(self, document: str) -> str | None:
        """A label names the documents that have it as their file name, in whatever folder."""
        name = PurePosixPath(document).stem
        return name if name in self.labels else None

    def cues(self) -> Iterator[Counter[str]]:
        """Of each label's urgent messages."""
        yield from map(Counter, json.loads(read_array(self._file, "cues").item()))
