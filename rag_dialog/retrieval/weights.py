"""The fitted weights, which ship as JSON in `fitted/`. docs/weights.md says how to refit them."""

from collections.abc import Mapping
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from rag_dialog.models.backend import Floats

FOLDER = Path(__file__).with_name("fitted")
WEIGHTS_FILE = "weights.json"
PROBES_FILE = "probes.json"
ROWS_FILE = "rows.json"
LESSONS_FILE = "lessons.json"

Formula = dict[str, float]
"""The weight of each term of a sum. A term is a signal's name, "a * b" for a product, or "1"."""


class Stage(BaseModel, frozen=True):
    ranking: Formula
    """A softmax over it gives each candidate's chance of being the one that is asked for."""
    answerable: Formula
    """The log odds that the documents hold an answer."""
    right: Formula
    """The log odds that the best candidate is right, if they do."""


class Network(BaseModel, frozen=True):
    """One hidden layer, for where signals act together."""

    hidden: dict[str, list[float]]
    """Each input's weight in each unit. "1" is the bias."""
    output: list[list[float]]
    """For the search, what is added to the log odds of being asked for, and of being right."""

    @cached_property
    def _tables(self) -> tuple[Floats, Floats]:
        return np.array(list(self.hidden.values()), "f4"), np.array(self.output, "f4")

    def corrections(self, inputs: Mapping[str, Floats]) -> Floats:
        hidden, output = self._tables
        units = hidden.T @ np.array([inputs[name] for name in self.hidden])
        return np.asarray(output @ np.maximum(units, 0), np.float32)


class FittedModel(BaseModel, frozen=True):
    name: str
    anchors: list[float]


class Weights(BaseModel, frozen=True):
    encoder: FittedModel
    reranker: FittedModel
    quick: Stage
    reranked: Stage
    """For a reranker that has no reader."""
    read: Stage
    network: Network | None = None
    """It follows `read`."""


class RowWeights(BaseModel, frozen=True):
    """The log odds that some rows of a table are what is asked for, against none being."""

    quick: Formula
    read: Formula


class LessonWeights(BaseModel, frozen=True):
    """Each gives the pulls of the lessons for a section, for a refusal and for another section."""

    quick: Network
    read: Network


class Probe(BaseModel, frozen=True):
    """A linear classifier of short texts. Each list has one weight for each label."""

    labels: list[str]
    bias: list[float]
    cues: dict[str, list[float]]
    dimensions: list[list[float]]


class Probes(BaseModel, frozen=True):
    message_form: Probe
    message_aspect: Probe
    heading_aspect: Probe


@cache
def shipped_weights() -> Weights:
    return Weights.model_validate_json((FOLDER / WEIGHTS_FILE).read_bytes())


@cache
def shipped_probes() -> Probes:
    return Probes.model_validate_json((FOLDER / PROBES_FILE).read_bytes())


@cache
def shipped_row_weights() -> RowWeights:
    return RowWeights.model_validate_json((FOLDER / ROWS_FILE).read_bytes())


@cache
def shipped_lesson_weights() -> LessonWeights:
    return LessonWeights.model_validate_json((FOLDER / LESSONS_FILE).read_bytes())


def term_value(term: str, signals: Mapping[str, Floats | float]) -> Floats | float:
    first, _, second = term.partition(" * ")
    return signals[first] * signals[second] if second else signals[first]


def apply(formula: Formula, signals: Mapping[str, Floats | float]) -> Floats:
    values = np.array([term_value(term, signals) for term in formula if term != "1"])
    weights = np.array([weight for term, weight in formula.items() if term != "1"])
    return np.asarray(weights @ values + formula.get("1", 0.0), np.float32)
