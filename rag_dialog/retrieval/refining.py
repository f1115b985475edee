"""Corrects the formulas' judgement of the likeliest candidates with the fitted network."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rag_dialog.knowledge.entries import Keys
from rag_dialog.models.backend import Floats
from rag_dialog.retrieval.gate import Judgement, judge
from rag_dialog.retrieval.probes import softmax
from rag_dialog.retrieval.signals.pool import Pool, Signals
from rag_dialog.retrieval.weights import Network, Weights

SHORTLIST = 12
LEAST_CHANCE = 1e-4


class Shortlist(NamedTuple):
    places: Keys
    odds: Floats
    """The log odds of each, against there being no answer."""
    inputs: dict[str, Floats]


def judge_read(pool: Pool, signals: Signals, weights: Weights) -> Judgement:
    """Of candidates that a reranker has read, with its reader if it has one."""
    if "reader" not in signals:
        return judge(pool, signals, weights.reranked)
    judgement = judge(pool, signals, weights.read)
    return _refine(judgement, weights.network) if weights.network else judgement


def shortlist(judgement: Judgement) -> Shortlist:
    places = np.argsort(-judgement.chances, kind="stable")[:SHORTLIST]
    chances = np.log(judgement.chances[places] + 1e-9)
    answerable = _logit(np.full_like(chances, judgement.answerable))
    inputs = {name: values[places] for name, values in judgement.signals.items()}
    inputs |= {"chance": chances.clip(-8), "answerable": answerable, "1": np.ones_like(chances)}
    return Shortlist(places, chances + answerable, inputs)


def _refine(judgement: Judgement, network: Network) -> Judgement:
    places, odds, inputs = shortlist(judgement)
    asked_for, is_right = network.corrections(inputs)
    joint = softmax(np.append(odds + asked_for, 0))[:-1]
    chances, right = np.zeros((2, len(judgement.chances)), np.float32)
    chances[places] = softmax(odds + asked_for)
    chances += judgement.chances * chances[places].min() * (chances == 0)  # in their order
    right[places] = (1 + np.tanh((_logit(joint) + is_right) / 2)) / 2
    return replace(judgement, chances=chances, answerable=min(float(joint.sum()), 1), right=right)


def _logit(chances: Floats) -> Floats:
    chances = chances.clip(LEAST_CHANCE, 1 - LEAST_CHANCE)
    return np.asarray(np.log(chances / (1 - chances)), np.float32)
