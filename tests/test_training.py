import numpy as np
import pytest

from rag_dialog.evaluation.datasets import read_conversations
from rag_dialog.knowledge.bases import Bases
from rag_dialog.retrieval.weights import shipped_probes, shipped_weights
from training import terms
from training.corpus import Corpus, open_index
from training.probes import fit_heading_probe
from training.recording import record, replay_by_fold
from training.regression import Example, fit_ranking
from training.rounds import fit_by_fold, starting_weights


def test_the_ranking_fit_recovers_known_weights():
    random = np.random.default_rng(0)
    examples = []
    for _ in range(3000):
        a, b = random.normal(size=(2, 6))
        chosen = np.argmax(1.5 * a - a * b + random.gumbel(size=6))
        examples.append(Example("", 0, 1, None, {"a": a, "b": b}, np.arange(6) == chosen, True))
    expected = {"a": 1.5, "b": 0, "a * b": -1}
    assert fit_ranking(examples, list(expected)) == pytest.approx(expected, abs=0.12)


def test_a_round_of_fitting_improves_on_the_start_out_of_fold(root, encoder, reranker):
    kb = open_index(root / "knowledge/evaluation/household.md")
    labelled = read_conversations(root / "knowledge/evaluation/household.jsonl", Bases([kb._store]))
    corpus, probes = Corpus("household", kb, labelled, 1), shipped_probes()
    start = [starting_weights(encoder, reranker)] * 5
    fitted = fit_by_fold(record(corpus, start, probes, None), start[0])
    before, after = (
        sum(turn.verdict == "right" for turn in replay_by_fold(corpus, weights, probes, None))
        for weights in (start, fitted)
    )
    assert after > before + 10


def test_the_shipped_files_are_what_the_training_code_gives(encoder):
    weights = shipped_weights()
    assert list(weights.quick.ranking) == terms.RANKING
    assert list(weights.reranked.answerable) == ["1", *terms.RERANKED_ANSWERABLE]
    ours, shipped = fit_heading_probe(encoder), shipped_probes().heading_aspect
    assert ours.cues.keys() == shipped.cues.keys()
    assert np.corrcoef(np.ravel(ours.dimensions), np.ravel(shipped.dimensions))[0, 1] > 0.95
