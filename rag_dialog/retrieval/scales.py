"""Measures how a model's scores lie against those of the one that the weights were fitted for."""

import numpy as np

from rag_dialog.models.encoder import Encoder
from rag_dialog.models.reranker import Reranker
from rag_dialog.models.scales import Scale
from rag_dialog.retrieval.weights import FittedModel

# Every question is scored against every passage. They are in English, which most models read.
_ANCHORS = {
    "when does the museum close": "Visiting\nThe museum is open from ten until five every day.",
    "my parcel never arrived": "Lost post\nIf a delivery is a week late, send us its number.",
    "how often should I water a cactus": "Cacti\nGive water monthly, and none in winter.",
    "can I bring a dog on the train": "Pets\nSmall animals travel free on all rail services.",
}
_TOLERANCE = 0.1  # of the anchors' spread: quantisation moves them less, another model more


def score_anchors(model: Encoder | Reranker) -> list[float]:
    if isinstance(model, Reranker):
        scores = model.score([(query, text) for query in _ANCHORS for text in _ANCHORS.values()])
    else:
        queries = np.stack([model.embed_query(query) for query in _ANCHORS])
        scores = queries @ model.embed_passages(list(_ANCHORS.values())).T
    return [float(score) for score in scores.ravel()]


def find_scale(model: Encoder | Reranker, fitted_for: FittedModel) -> Scale:
    """Gives the model's anchor scores the mean and spread that `fitted_for` had."""
    if model.name == fitted_for.name:
        return Scale()
    ours, theirs = np.array(fitted_for.anchors), np.array(score_anchors(model))
    if np.abs(ours - theirs).mean() < _TOLERANCE * ours.std():
        return Scale()
    slope = float(ours.std() / max(theirs.std(), 1e-6))
    return Scale(slope, float(ours.mean() - slope * theirs.mean()), native=False)
