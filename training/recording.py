"""Replays labelled conversations with given weights, and records each turn's signals."""

from collections.abc import Sequence

import numpy as np

from rag_dialog import Bot
from rag_dialog.evaluation.replay import TurnResult, replay
from rag_dialog.models.reranker import Reranker
from rag_dialog.retrieval.gate import Judgement
from rag_dialog.retrieval.query import Query
from rag_dialog.retrieval.retriever import TopicRetriever
from rag_dialog.retrieval.signals.pool import Pool
from rag_dialog.retrieval.weights import Probes, Weights
from training.corpus import Corpus, fold_of
from training.regression import Example


class _Recorder(TopicRetriever):
    """Never skips the reranker, so that its weights are fitted on every turn."""

    latest: Judgement | None = None
    """Of the whole message, which is what the label is for. Its parts are searched after it."""

    def weigh(self, query: Query, pool: Pool) -> Judgement:
        judgement = self.rerank(query, self.weigh_quickly(query, pool))
        self.latest = self.latest or judgement
        return judgement


def record(
    corpus: Corpus, by_fold: Sequence[Weights], probes: Probes, reranker: Reranker | None
) -> list[Example]:
    """A conversation's history comes from its fold's weights, with the mistakes that they make."""
    bot, encoder = _bot_for(corpus), corpus.kb._encoder
    examples: list[Example] = []
    recorders = [
        _Recorder(bot._bases, encoder, reranker, bot._services.translations, w, probes, False)
        for w in by_fold
    ]
    for conversation in corpus.conversations:
        fold = fold_of(conversation.id)
        bot._services.searcher.retriever = recorder = recorders[fold]
        chat = bot.conversation()
        for turn in conversation.turns:
            recorder.latest = None
            chat.send(turn.message)
            if (seen := recorder.latest) and turn.gold is not None:
                gold = np.array([bool(turn.label_of(e.section.id)) for e in seen.pool.entries])
                where = corpus.family, fold, corpus.weight
                examples.append(Example(*where, seen.pool, seen.signals, gold, bool(turn.gold)))
    return examples


def replay_by_fold(
    corpus: Corpus, by_fold: Sequence[Weights], probes: Probes, reranker: Reranker | None
) -> list[TurnResult]:
    """What `rag-dialog eval` does, with each conversation answered by its fold's weights."""
    bot, encoder, results = _bot_for(corpus), corpus.kb._encoder, []
    for fold, weights in enumerate(by_fold):
        bot._services.searcher.retriever = TopicRetriever(
            bot._bases, encoder, reranker, bot._services.translations, weights, probes, True
        )
        own = [each for each in corpus.conversations if fold_of(each.id) == fold]
        results += replay(bot, own, progress=False)
    return results


def _bot_for(corpus: Corpus) -> Bot:
    """Its retriever is to be replaced."""
    return corpus.bot or Bot(corpus.kb, history="last", threshold=TopicRetriever.default_threshold)
