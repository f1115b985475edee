"""Replays and fits by turns, since the weights shape the histories that they learn from."""

from collections.abc import Sequence

from rag_dialog.models.encoder import Encoder
from rag_dialog.models.reranker import Reranker
from rag_dialog.retrieval.scales import score_anchors
from rag_dialog.retrieval.weights import FittedModel, Probes, Weights
from training import terms
from training.corpus import FOLDS, Corpus
from training.network import fit_network
from training.recording import record
from training.regression import Example, fit_stage


def starting_weights(encoder: Encoder, reranker: Reranker) -> Weights:
    first, second = (
        FittedModel(name=model.name, anchors=[round(score, 3) for score in score_anchors(model)])
        for model in (encoder, reranker)
    )
    start = terms.START
    return Weights(encoder=first, reranker=second, quick=start, reranked=start, read=start)


def gather_examples(
    corpora: Sequence[Corpus], start: Weights, probes: Probes, reranker: Reranker
) -> list[Example]:
    """The turns of the last of three rounds. The first has no ranking worth reranking."""
    examples = [e for corpus in corpora for e in record(corpus, [start] * FOLDS, probes, None)]
    for _ in range(2):
        by_fold = fit_by_fold(examples, start)
        examples = [e for corpus in corpora for e in record(corpus, by_fold, probes, reranker)]
    return examples


def fit_by_fold(examples: Sequence[Example], start: Weights) -> list[Weights]:
    """For each fold, weights that were fitted on the others."""
    return [fit([e for e in examples if e.fold != fold], start) for fold in range(FOLDS)]


def fit(examples: Sequence[Example], start: Weights) -> Weights:
    quick = fit_stage(examples, terms.RANKING, terms.ANSWERABLE, terms.RIGHT)
    weights = start.model_copy(update=dict.fromkeys(("quick", "reranked", "read"), quick))
    if "reranker" not in examples[0].signals:
        return weights
    formulas = terms.RERANKED_RANKING, terms.RERANKED_ANSWERABLE, terms.RERANKED_RIGHT
    weights = weights.model_copy(update={"reranked": fit_stage(examples, *formulas)})
    return fit_reading(examples, weights)


def fit_reading(examples: Sequence[Example], rest: Weights, without: Sequence[str] = ()) -> Weights:
    """The last stage and its network, less every term that has one of `without` in its name."""
    formulas = terms.READ_RANKING, terms.READ_ANSWERABLE, terms.READ_RIGHT
    kept = ([t for t in each if not any(part in t for part in without)] for each in formulas)
    read = fit_stage(examples, *kept)
    return rest.model_copy(update={"read": read, "network": fit_network(examples, read, without)})
