"""Cross-validated quality, the plain baselines and an ablation, as Markdown tables."""

from argparse import ArgumentParser
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import mean

from rag_dialog import Bot, load_bot
from rag_dialog.evaluation.calibration import choose
from rag_dialog.evaluation.metrics import Metrics, measure
from rag_dialog.evaluation.replay import TurnResult, replay
from rag_dialog.evaluation.tradeoff import trade_off
from rag_dialog.models.encoder import Encoder
from rag_dialog.models.reranker import Reranker
from rag_dialog.retrieval.retriever import TopicRetriever
from rag_dialog.retrieval.weights import Weights
from training.corpora import load_corpora
from training.corpus import FOLDS, Corpus
from training.model_cache import cache_model_outputs
from training.probes import fit_probes
from training.recording import replay_by_fold
from training.rounds import fit, fit_by_fold, gather_examples, starting_weights

FIGURES = ("accuracy", "misleading", "false_refusal", "asked_back", "ndcg", "auroc")
INDEPENDENT = ("first aid en", "first aid zh", "Doc2Bot", "MTRAG", "encyclopedia")
BUNDLED = ("bundled en", "bundled zh", "frightened en", "frightened zh")
ABLATIONS = {
    "the history": "context on_topic visited echoed _section focus history last_turn new_title",
    "keywords": "keywords missing unknown named echoed terms",
    "aspects": "aspect",
    "the signals of wordings": "wording",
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


def show_sets(results: Results) -> None:
    header("set", "turns", *FIGURES, "accuracy, 95%")
    for name, turns in results.items():
        metrics = measure(turns)
        interval = metrics.accuracy and f"{metrics.accuracy.low:.2f}-{metrics.accuracy.high:.2f}"
        row(name, metrics.turns, *(figure(metrics, each) for each in FIGURES), interval)
    header("first aid, both languages", "turns", "accuracy")
    pooled = [turn for name in results if name.startswith("first aid") for turn in results[name]]
    for kind in dict.fromkeys(turn.kind for turn in pooled):
        rights = [float(turn.verdict == "right") for turn in pooled if turn.kind == kind]
        row(kind, len(rights), mean(rights))
    header("score", "turns", "mean score", "right first source")
    passed = [t for turns in results.values() for t in turns if t.verdict_if_passed != "asked_back"]
    for step in range(5):
        within = [turn for turn in passed if min(int(turn.score * 5), 4) == step]
        share = mean(float(turn.verdict_if_passed == "right") for turn in within)
        band = f"{step / 5:.1f}-{(step + 1) / 5:.1f}"
        row(band, len(within), mean(turn.score for turn in within), share)


def show_means(name: str, results: Results) -> None:
    measured = [measure(turns) for turns in results.values()]
    names = "accuracy", "misleading", "ndcg"
    row(name, *(mean(float(figure(metrics, each)) for metrics in measured) for each in names))


def show_baselines(corpora: Sequence[Corpus]) -> None:
    """The best of three strategies, each at the threshold that is best on the same turns."""
    header("plain baseline", "accuracy", "misleading", "ndcg")
    for corpus in corpora:
        bots = [Bot(corpus.kb, history=each, threshold=0) for each in (1, 2, 1000)]
        runs = [replay(bot, corpus.conversations, progress=False) for bot in bots]
        best = max((choose(trade_off(turns), None) for turns in runs), key=lambda p: p.accuracy)
        ndcg = max(mean(turn.ndcg for turn in turns if turn.ndcg is not None) for turns in runs)
        row(corpus.name, best.accuracy, best.misleading, ndcg)


def main(data: Path) -> None:
    cache_model_outputs()
    corpora, encoder, reranker = load_corpora(data), Encoder(), Reranker()
    probes, start = fit_probes(encoder), starting_weights(encoder, reranker)
    examples = gather_examples(corpora, start, probes, reranker)

    def run(by_fold: Sequence[Weights], second: Reranker | None = reranker) -> Results:
        results: dict[str, list[TurnResult]] = {corpus.name: [] for corpus in corpora}
        for corpus in corpora:
            results[corpus.name] += replay_by_fold(corpus, by_fold, probes, second)
        return results

    by_fold = fit_by_fold(examples, start)
    results = run(by_fold)
    show_sets(results)
    header("with its routes and facets", *FIGURES)
    bot = load_bot(threshold=TopicRetriever.default_threshold)
    for corpus in (each for each in corpora if each.name in BUNDLED):
        configured = replace(corpus, kb=bot.kb, bot=bot)
        metrics = measure(replay_by_fold(configured, by_fold, probes, reranker))
        row(corpus.name, *(figure(metrics, each) for each in FIGURES))

    header("fitted without the set", *FIGURES)
    independent = [corpus for corpus in corpora if corpus.name in INDEPENDENT]
    for corpus in independent:
        left_out = corpus.family, "small bases"  # which are cut from other sets
        others = [example for example in examples if example.family not in left_out]
        metrics = measure(replay_by_fold(corpus, [fit(others, start)] * FOLDS, probes, reranker))
        row(corpus.name, *(figure(metrics, each) for each in FIGURES))

    header("mean over the sets", "accuracy", "misleading", "ndcg")
    show_means("everything", results)
    show_means("without the reranker", run(by_fold, None))
    for name, parts in ABLATIONS.items():
        show_means(
            f"without the reranker and {name}",
            run(fit_by_fold(examples, start, parts.split()), None),
        )
    show_baselines([c for c in corpora if c.name in BUNDLED or c in independent])


if __name__ == "__main__":
    parser = ArgumentParser(prog="python -m benchmarks.quality", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with first-aid/, doc2bot/ and mtrag/")
    main(parser.parse_args().data)
