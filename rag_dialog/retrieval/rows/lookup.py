"""Weighs the rows that a message may ask for against the best that the prose has."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from rag_dialog.knowledge.entries import Entry
from rag_dialog.models.encoder import Encoder
from rag_dialog.models.scales import Scale
from rag_dialog.retrieval.excerpts import sentences_of
from rag_dialog.retrieval.findings import Findings, Hit
from rag_dialog.retrieval.history import History
from rag_dialog.retrieval.probes import softmax
from rag_dialog.retrieval.query import Query
from rag_dialog.retrieval.rows.choices import Choice, Grid, by_meaning, find_choices, find_grids
from rag_dialog.retrieval.rows.matching import Message
from rag_dialog.retrieval.rows.prose import is_in, is_quoted, quotes_a_table, with_prose
from rag_dialog.retrieval.rows.signals import behind, measure, merit
from rag_dialog.retrieval.short_answers import rows_of
from rag_dialog.retrieval.signals.pool import Signals
from rag_dialog.retrieval.signals.reranking import SectionReader
from rag_dialog.retrieval.weights import RowWeights, apply
from rag_dialog.text.language import fold
from rag_dialog.text.lexicon import cue
from rag_dialog.text.tables import find_tables

MOST_ROWS = 12

_BY_WORDS, _BY_MEANING = 4, 2
_EARLIER_MESSAGES = 3
_LIKELY = 0.4
_COMPARABLE = 0.7
_ASIDE = 0.2


class Weighed(NamedTuple):
    choices: list[Choice]
    signals: Signals
    """Of each choice, and last of the prose."""


@dataclass
class RowLookup:
    encoder: Encoder
    scale: Scale
    weights: RowWeights

    def improve(
        self,
        prose: Findings,
        query: Query,
        message: str,
        entries: Sequence[Entry],
        history: History,
        reader: SectionReader | None,
    ) -> Findings:
        """`message` is as it was said, and `history` as it was before."""
        if (weighed := self.weigh(prose, query, message, entries, history, reader)) is None:
            return prose
        formula = self.weights.read if "reader" in weighed.signals else self.weights.quick
        odds, first = apply(formula, weighed.signals), next(iter(prose.hits), None)
        odds = np.r_[odds[:-1], odds[-1] if first else -np.inf, 0]  # the last is "none"
        *chances, of_prose, _ = softmax(odds).tolist()
        best = weighed.choices[int(np.argmax(chances))]
        score = _chance_of(best, weighed.choices, chances)
        tabular = first is not None and quotes_a_table(first)
        if first:  # where the two give the same rows, each is right if the other is
            score += of_prose * (tabular and is_quoted(best, first))
            of_prose += sum(compress(chances, (is_quoted(e, first) for e in weighed.choices)))
        if ranked := _to_compare(weighed.choices):
            best, score = ranked, max(score, _COMPARABLE)
        if first and not tabular and is_in(best, first) and min(score, prose.score) >= _ASIDE:
            return _with_rows(prose, best, max(score, prose.score))
        if first and score < min(of_prose, _LIKELY if tabular else 1):
            return prose.scoring(of_prose)
        hits = _hits(best, score)
        own = {hit.entry.key for hit in hits}
        rest = [h for h in prose.scoring(score).hits if h.entry.key not in own]
        remembered = history.settling(message, hits[0].entry) if score > _ASIDE else history
        return Findings(hits + rest, score, remembered)

    def weigh(
        self,
        prose: Findings,
        query: Query,
        message: str,
        entries: Sequence[Entry],
        history: History,
        reader: SectionReader | None,
    ) -> Weighed | None:
        if not any(find_tables(entry.section.text) for entry in entries):
            return None
        grids, first = find_grids(entries, Message(message)), next(iter(prose.hits), None)
        earlier = [Message(each.message) for each in history.memories[::-1][:_EARLIER_MESSAGES]]
        found = (choice for grid in grids for choice in find_choices(grid, earlier))
        choices = sorted(filter(merit, found), key=merit, reverse=True)[:_BY_WORDS]
        taken = {(choice.grid, choice.rows) for choice in choices}
        choices += (c for c in _nearest(grids, query, first) if (c.grid, c.rows) not in taken)
        if not choices:
            return None
        signals = measure(choices, query, self.encoder.embed_recent, self.scale)
        if reader and reader.reader:
            readings = [reader.reader.read(query.message, *_in_words(each)) for each in choices]
            signals["reranker"] = np.array([each.relevance for each in readings], np.float32)
            signals["reader"] = np.array([each.answers for each in readings], np.float32)
            signals |= behind(signals, "reranker", "reader")
        return Weighed(choices, with_prose(signals, choices, prose))


def _nearest(grids: Sequence[Grid], query: Query, first: Hit | None) -> list[Choice]:
    """The rows of sheets that are nearest in meaning, and the one that the reader chose."""
    rows = [(g, at) for g in grids for at, e in enumerate(g.rows) if e.entry.section.is_a_row]
    rows.sort(key=lambda each: -(each[0].rows[each[1]].entry.centre @ query.vectors.message))
    found = [by_meaning(*each) for each in rows[:_BY_MEANING]]
    if first and first.candidate.part:
        own = (
            by_meaning(g, at)
            for g in grids
            for at, e in enumerate(g.rows)
            if e.entry is first.entry
        )
        found += [choice for choice in own if is_quoted(choice, first)][:_BY_MEANING]
    return found


def _to_compare(choices: Sequence[Choice]) -> Choice | None:
    """The rows that a comparison names, or for "which has more storage?" a whole short table."""
    grid, plain = choices[0].grid, fold(choices[0].grid.message.text)
    named = {m.places for at in choices[0].rows for m in grid.cells[at] if m.cover == 1}
    if len(choices[0].rows) > 1 and len(named) > 1 and cue("comparisons.any").search(plain):
        return choices[0]
    known = grid.in_header | grid.in_context
    asks = cue("comparisons.which").search(plain) and grid.in_header
    if not asks or grid.in_cells - known or len(grid.rows) > MOST_ROWS:
        return None
    whole = Choice(grid, tuple(range(len(grid.rows))), frozenset())
    return whole if grid.message.weigh(whole.unexplained) <= 1.5 else None


def _in_words(choice: Choice) -> tuple[str, list[str]]:
    lead = " > ".join(dict.fromkeys(filter(None, choice.grid.context[1:])))
    return lead[-150:], [f"{table.in_words(row)[:300]}." for _, table, row in choice.placed[:2]]


def _chance_of(best: Choice, choices: Sequence[Choice], chances: Sequence[float]) -> float:
    """It is right too if only some of its rows are asked for."""
    within = [each.grid is best.grid and set(each.rows) <= set(best.rows) for each in choices]
    return sum(compress(chances, within))


def _with_rows(prose: Findings, choice: Choice, score: float) -> Findings:
    """Where either a section's sentences or its rows may be the answer, both are given."""
    first, *rest = prose.hits
    text, part = first.entry.section.text, first.candidate.part
    tables = [range(table.start, table.end) for table in find_tables(text)]
    spans = part.spans if part else [(0, len(text))]
    starts = [e.start for e in sentences_of(text) if any(a <= e.start < b for a, b in spans)]
    starts = [start for start in starts if not any(start in table for table in tables)]
    part = rows_of(text, [*starts, *(each.row.start for each in choice.placed[:MOST_ROWS])])
    return replace(prose, hits=[first.quoting(part).scoring(score), *rest], score=score, rivals=())


def _hits(choice: Choice, score: float) -> list[Hit]:
    placed, more = choice.placed[:MOST_ROWS], len(choice.rows) > MOST_ROWS
    entry = placed[0].entry
    if not entry.section.is_a_row:
        part = rows_of(entry.section.text, [each.row.start for each in placed])
        return [Hit.of(entry, score, 0.0, more_rows=more).quoting(part)]
    return [
        Hit.of(each.entry, score, 0.0, follows=bool(at), more_rows=more)
        for at, each in enumerate(placed)
    ]
