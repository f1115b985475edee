"""Cross-validated quality, the plain baselines and an ablation, as Markdown tables."""

from argparse import ArgumentParser
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import mean

import numpy as np

from rag_dialog import Bot
from rag_dialog.evaluation.calibration import choose
from rag_dialog.evaluation.metrics import Metrics, measure
from rag_dialog.evaluation.replay import TurnResult, replay
from rag_dialog.evaluation.tradeoff import trade_off
from rag_dialog.models.encoder import Encoder
from rag_dialog.models.reranker import Reranker
from rag_dialog.retrieval.refining import judge_read
from rag_dialog.retrieval.retriever import TopicRetriever
from rag_dialog.retrieval.weights import Probes, Weights
from training.corpora import BY_PEOPLE, FAQS, PASSAGES, SITES, load_corpora
from training.corpus import FOLDS, Corpus
from training.model_cache import cache_model_outputs
from training.probes import fit_probes
from training.recording import replay_by_fold
from training.regression import Example
from training.rounds import fit, fit_by_fold, fit_reading, gather_examples, starting_weights

FIGURES = (
    "accuracy",
    "misleading",
    "wrong_section",
    "false_refusal",
    "asked_back",
    "ndcg",
    "auroc",
)
GUIDES = "first aid en", "first aid zh"
KINDS_OF_BASE = {
    "FAQs": list(FAQS),
    "flat records": [*PASSAGES, "MTRAG"],
    "documentation sites": SITES,
    "guides": [*GUIDES, "encyclopedia", "household", "driving"],
    "a few sections": ["small bases"],
}
ABLATIONS = {
    "the reader": "reader",
    "the reader and the reranker": "reader reranker",
    "the history": "context on_topic visited echoed _section near_ history last_turn new_title",
    "keywords": "keywords missing unknown named echoed terms",
    "wordings": "wording",
    "wordings as a classifier's examples": "wording_class wording_spelling",
    "names": "name_",
    "aspects": "aspect",
    "introductions and instructions": "how instructs introduces defers",
    "the standalone probe": "standalone",
    "the English encoder": "english",
}
Results = Mapping[str, Sequence[TurnResult]]


def row(*cells: object) -> None:
    texts = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"| {' | '.join(texts)} |", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))


def figure(metrics: Metrics, name: str) -> float | str:
    estimate = getattr(metrics, name)
    return estimate.value if estimate else "-"


def show_sets(title: str, results: Results) -> None:
    header(title, "turns", *FIGURES)
    for name, turns in results.items():
        metrics = measure(turns)
        row(name, metrics.turns, *(figure(metrics, each) for each in FIGURES))


def show_scores(results: Results) -> None:
    """The share of right first sources in each band of the score."""
    header("score", *(f"{step / 5:.1f}-{(step + 1) / 5:.1f}" for step in range(5)))
    for kind, names in KINDS_OF_BASE.items():
        bands: list[list[float]] = [[] for _ in range(5)]
        for turn in (turn for name in names for turn in results[name]):
            if turn.verdict_if_passed != "asked_back":
                bands[min(int(turn.score * 5), 4)].append(turn.verdict_if_passed == "right")
        row(kind, *(f"{mean(band):.2f}" for band in bands))


def show_judged(name: str, examples: Sequence[Example], by_fold: Sequence[Weights]) -> None:
    """Recorded turns are judged again, with their histories as they were and no asking back."""
    outcomes = []
    for each in examples:
        judgement = judge_read(each.pool, each.signals, by_fold[each.fold])
        best = int(judgement.chances.argmax())
        answered = judgement.score([best]) >= TopicRetriever.default_threshold
        right = each.gold[best] if answered else not each.answerable
        outcomes.append((right, answered and not right))
    table, people = np.array(outcomes), np.array([each.family in BY_PEOPLE for each in examples])
    row(name, *table[people].mean(axis=0), *table[~people].mean(axis=0))


def show_ablation(examples: Sequence[Example], by_fold: Sequence[Weights]) -> None:
    header("without", "people: right", "wrong", "the rest: right", "wrong")
    show_judged("nothing", examples, by_fold)
    show_judged("the network", examples, [w.model_copy(update={"network": None}) for w in by_fold])
    for name, parts in ABLATIONS.items():
        refitted = [
            fit_reading([each for each in examples if each.fold != fold], weights, parts.split())
            for fold, weights in enumerate(by_fold)
        ]
        show_judged(name, examples, refitted)


def show_left_out(
    corpora: Sequence[Corpus], examples: Sequence[Example], start: Weights, probes: Probes
) -> None:
    results, reranker = {}, Reranker()
    for corpus in corpora:
        left_out = corpus.family, "small bases"  # which are cut from other sets
        weights = fit([each for each in examples if each.family not in left_out], start)
        results[corpus.name] = replay_by_fold(corpus, [weights] * FOLDS, probes, reranker)
    show_sets("fitted without the set", results)


def show_baselines(corpora: Sequence[Corpus]) -> None:
    """The best of three strategies, each at the threshold that is best on the same turns."""
    header("plain baseline", "accuracy", "misleading", "ndcg")
    for corpus in corpora:
        bots = [Bot(corpus.kb, history=each, threshold=0) for each in (1, 2, 1000)]
        runs = [replay(bot, corpus.conversations, progress=False) for bot in bots]
        best = max((choose(trade_off(turns), None) for turns in runs), key=lambda p: p.accuracy)
        ndcg = max(mean(turn.ndcg for turn in turns if turn.ndcg is not None) for turns in runs)
        row(corpus.name, best.accuracy, best.misleading, ndcg)


def show_cross_validated(
    corpora: Sequence[Corpus], by_fold: Sequence[Weights], probes: Probes
) -> None:
    results: dict[str, list[TurnResult]] = {corpus.name: [] for corpus in corpora}
    for corpus in corpora:
        results[corpus.name] += replay_by_fold(corpus, by_fold, probes, Reranker())
    show_sets("people's words", {name: results[name] for name in BY_PEOPLE})
    show_sets("model-written", {k: turns for k, turns in results.items() if k not in BY_PEOPLE})
    show_scores(results)


def main(data: Path) -> None:
    cache_model_outputs()
    corpora, encoder, reranker = load_corpora(data), Encoder(), Reranker()
    probes, start = fit_probes(encoder), starting_weights(encoder, reranker)
    examples = gather_examples(corpora, start, probes, reranker)
    by_fold = fit_by_fold(examples, start)
    outside = [each for each in corpora if each.name in (*BY_PEOPLE, *SITES, *GUIDES)]
    show_cross_validated(corpora, by_fold, probes)
    show_left_out(outside, examples, start, probes)
    show_ablation(examples, by_fold)
    show_baselines(outside)


if __name__ == "__main__":
    parser = ArgumentParser(prog="python -m benchmarks.quality", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with doqa/, first-aid/ and the rest")
    main(parser.parse_args().data)
