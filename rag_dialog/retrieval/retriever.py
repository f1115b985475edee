"""The default retriever. It treats the history as evidence about the topic."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from rag_dialog.knowledge.bases import Bases
from rag_dialog.knowledge.entries import Entry
from rag_dialog.models.backend import Floats
from rag_dialog.models.encoder import Encoder
from rag_dialog.models.reranker import Reranker
from rag_dialog.models.scales import Scale
from rag_dialog.retrieval.candidates import gather_candidates
from rag_dialog.retrieval.codes import with_its_codes
from rag_dialog.retrieval.ellipsis import complete
from rag_dialog.retrieval.findings import Findings, Hit, Narrowing
from rag_dialog.retrieval.gate import Judgement, find_rivals, judge, rank
from rag_dialog.retrieval.history import Focus, History, Memory
from rag_dialog.retrieval.illustrations import with_examples
from rag_dialog.retrieval.probes import AspectReader
from rag_dialog.retrieval.provision_quotes import with_its_number
from rag_dialog.retrieval.provisions import find_provision
from rag_dialog.retrieval.query import Query, embed, make_query
from rag_dialog.retrieval.refining import judge_read
from rag_dialog.retrieval.rows.lookup import RowLookup
from rag_dialog.retrieval.scales import find_scale
from rag_dialog.retrieval.short_answers import shorten
from rag_dialog.retrieval.signals.continuity import continuity_signals
from rag_dialog.retrieval.signals.examples import example_signals
from rag_dialog.retrieval.signals.kinds import kind_signals
from rag_dialog.retrieval.signals.meaning import meaning_signals
from rag_dialog.retrieval.signals.names import name_signals
from rag_dialog.retrieval.signals.pool import Pool, Signals
from rag_dialog.retrieval.signals.reranking import SectionReader, reranker_signals
from rag_dialog.retrieval.signals.words import word_signals
from rag_dialog.retrieval.spelling import respell
from rag_dialog.retrieval.translations import Translations
from rag_dialog.retrieval.updates import Update, find_update
from rag_dialog.retrieval.weights import Probes, Weights, shipped_row_weights
from rag_dialog.text.language import Language

_HOPELESS = 0.03  # a chance of an answer, under which nothing is read
_CERTAIN = 0.8
_ASIDE = 0.2  # a turn that is less likely to have an answer is forgotten
_REMEMBERED_SECTIONS = 5
_LEAST_REMEMBERED_CHANCE = 0.02


class TopicRetriever:
    default_threshold = 0.4
    gives_chances = True

    def __init__(
        self,
        bases: Bases,
        encoder: Encoder,
        reranker: Reranker | None,
        translations: Translations,
        weights: Weights,
        probes: Probes,
        clarify: bool,
    ) -> None:
        self._bases, self._encoder = bases, encoder
        self._weights, self._clarify = weights, clarify
        self._cosines = translations.scale
        logits = find_scale(reranker, weights.reranker) if reranker else Scale()
        self._reader = SectionReader(reranker, logits) if reranker else None
        self.reader = self._reader.reader if self._reader else None
        self.score_pairs = self._reader.rerank if self._reader else None
        self._aspects = AspectReader(probes, use_vectors=self._cosines.native)
        self.rows = RowLookup(encoder, self._cosines, shipped_row_weights())
        self._localize = translations.localize
        self.fitted = self._cosines.native and logits.native
        self.fingerprints = [model.fingerprint for model in (encoder, reranker) if model]
        self.identity = {
            "encoder": encoder.name,
            "reranker": reranker.name if reranker else "",
            "history": "topics",
        }

    def retrieve(
        self,
        message: str,
        language: Language,
        history: History,
        earlier: Sequence[str],
        k: int,
        quick: bool = False,
        narrow: Narrowing = list,
    ) -> Findings:
        view = self._bases.view
        if by_number := find_provision(message, language, history, view, k):
            return by_number if self._clarify else replace(by_number, rivals=())
        completed = complete(said := respell(message, view), history, view)
        message, context = (completed, history) if completed else (said, History())
        query = make_query(message, language, context, view, self._encoder, self._localize)
        entries = narrow(gather_candidates(query, view, self._localize, k))
        entries = with_examples(message, with_its_codes(message, entries))
        prose = [entry for entry in entries if not entry.section.is_a_row]
        found = self._find(query, prose, history, k, quick)
        reader = None if quick else self._reader
        return self.rows.improve(found, query, said, entries, history, reader)

    def _find(
        self, query: Query, entries: Sequence[Entry], history: History, k: int, quick: bool
    ) -> Findings:
        message = query.message
        if not entries:
            return Findings([], 0.0, history)
        judgement = (self.weigh_quickly if quick else self.weigh)(query, Pool(entries))
        best = rank(judgement)[:k]
        rivals = find_rivals(judgement, self._cosines) if self._clarify else []
        remembered, read = _remember(history, message, judgement), None
        if self._reader and not quick:
            read = partial(_relevance, self._reader, query, judgement.pool)
        update = find_update(judgement, message, self._cosines, read)
        if update and set(rivals) <= {update.record, update.section}:
            hits = _updated_hits(judgement, update, best)[:k]
            return Findings(hits, hits[0].candidate.score, remembered)
        score = judgement.score(rivals or [int(judgement.chances.argmax())])
        hits = _hits(judgement, best, score)
        hits[0] = hits[0].scoring(score)
        if first := judgement.read.get(best[0]):
            hits[0] = hits[0].quoting(shorten(hits[0].entry.section, message, first))
            hits[0] = with_its_number(hits[0], message, first)
        return Findings(hits, score, remembered, _hits(judgement, rivals, score))

    def weigh(self, query: Query, pool: Pool) -> Judgement:
        quick = self.weigh_quickly(query, pool)
        best = int(quick.chances.argmax())
        # An answer that was written for a question is never cut, so it need not be read for that.
        settled = pool.entries[best].section.questions and quick.score([best]) > _CERTAIN
        return quick if settled or quick.answerable < _HOPELESS else self.rerank(query, quick)

    def weigh_quickly(self, query: Query, pool: Pool) -> Judgement:
        return judge(pool, self._measure(query, pool), self._weights.quick)

    def rerank(self, query: Query, quick: Judgement) -> Judgement:
        if self._reader is None:
            return quick
        read = self._reader.shortlist(query, quick.pool, quick.chances)
        signals = quick.signals | reranker_signals(quick.pool, read)
        return replace(judge_read(quick.pool, signals, self._weights), read=read)

    def _measure(self, query: Query, pool: Pool) -> Signals:
        english = None
        readable = any(entry.english_vectors is not None for entry in pool.entries)
        if query.language == "en" and readable and self._encoder.english:
            english = embed(query.message, query.recalled, self._encoder.english)
        words = word_signals(query, pool)
        return (
            words
            | meaning_signals(query, pool, self._cosines, english)
            | example_signals(query, pool, self._cosines, english)
            | name_signals(query, pool, self._cosines)
            | continuity_signals(query, pool, self._cosines, words["title_named"])
            | kind_signals(query, pool, self._aspects, self._bases.view.statistics()[0])
        )


def _relevance(reader: SectionReader, query: Query, pool: Pool, chosen: Sequence[int]) -> Floats:
    return np.array([reader.read(query, pool.entries[i]).relevance for i in chosen], np.float32)


def _hits(judgement: Judgement, chosen: list[int], score: float) -> list[Hit]:
    """The likeliest has the turn's score, and the others less in proportion."""
    signals, chances = judgement.signals, judgement.chances
    read = signals.get("reranker_read")
    return [
        Hit.of(
            judgement.pool.entries[i],
            score * float(chances[i] / chances.max()),
            float(signals["similarity"][i]),
            keywords=float(signals["keywords"][i]),
            history=float(signals["on_topic"][i]),
            reranker=float(signals["reranker"][i]) if read is not None and read[i] else None,
            read=judgement.read[i].by_sentence() if i in judgement.read else {},
        )
        for i in chosen
    ]


def _updated_hits(judgement: Judgement, update: Update, best: list[int]) -> list[Hit]:
    """The record leads, and the two count as one answer rather than as rivals."""
    pair = [update.record, update.section]
    score = judgement.score(sorted(pair, key=lambda i: -judgement.chances[i]))
    record, section, *rest = _hits(judgement, list(dict.fromkeys([*pair, *best])), score)
    older = section.candidate.model_copy(update={"updated": not update.replaces})
    return [record.scoring(score), Hit(section.entry, older), *rest]


def _remember(history: History, message: str, judgement: Judgement) -> History:
    if judgement.answerable < _ASIDE:
        return history
    chances, entries = judgement.chances, judgement.pool.entries
    least = min(_LEAST_REMEMBERED_CHANCE, chances.max())
    focus = tuple(
        Focus(section=entries[i].section.id, topic=entries[i].topic, probability=float(chances[i]))
        for i in np.argsort(-chances, kind="stable")[:_REMEMBERED_SECTIONS]
        if chances[i] >= least
    )
    return history.adding(Memory(message=message, focus=focus, weight=judgement.answerable))
