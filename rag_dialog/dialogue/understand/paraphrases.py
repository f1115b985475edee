"""Recognises a move in words that the patterns do not foresee."""

from functools import cached_property
from importlib.resources import files
from typing import get_args

from rag_dialog.classify.classifier import Classifier, Labelled
from rag_dialog.dialogue.understand.moves import Kind, Move, declines_a_person
from rag_dialog.models.encoder import Encoder
from rag_dialog.retrieval.scales import Scale
from rag_dialog.text.language import Language, detect_language

_KINDS: tuple[Kind, ...] = get_args(Kind)
_LEAST_SCORE = 0.62
_LONGEST = 80
_EVERYDAY = 100


def move_phrases() -> Labelled:
    """Those with no label are everyday questions and remarks."""
    lines = files(__package__).joinpath("moves.tsv").read_text("utf-8").splitlines()
    rows = [line.split("\t") for line in lines]
    return [(text, label if label in _KINDS else None) for label, text in rows]


def everyday_phrases(language: Language) -> list[str]:
    unlabelled = (text for text, label in move_phrases() if label is None)
    return [text for text in unlabelled if detect_language(text) == language][:_EVERYDAY]


class MoveMatcher:
    def __init__(self, encoder: Encoder, scale: Scale) -> None:
        self._encoder, self._scale = encoder, scale

    def match(self, message: str) -> Move | None:
        if len(message) > _LONGEST:
            return None
        scores = self._scorer.scores(message)
        kind = _KINDS[int(scores.argmax())]
        declined = kind == "person" and declines_a_person(message)
        return Move(kind) if scores.max() >= _LEAST_SCORE and not declined else None

    @cached_property
    def _scorer(self) -> Classifier:
        return Classifier(_KINDS, move_phrases(), [self._encoder], self._scale)
