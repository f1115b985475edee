"""Weighs the rows that a message may ask for against the best that the prose has."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import sqrt
from typing import NamedTuple

import numpy as np

from rag_dialog.knowledge.entries import Entry
from rag_dialog.models.backend import Floats
from rag_dialog.models.encoder import Encoder
from rag_dialog.models.scales import Scale
from rag_dialog.retrieval.excerpts import sentences_of
from rag_dialog.retrieval.findings import Findings, Hit
from rag_dialog.retrieval.history import History
from rag_dialog.retrieval.probes import softmax
from rag_dialog.retrieval.query import Query
from rag_dialog.retrieval.rows.choices import Choice, Grid, by_meaning, find_choices, find_grids
from rag_dialog.retrieval.rows.matching import Message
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
_EXCLUDED = 5  # log odds
_ASIDE = 0.2
_MOSTLY = 0.6


class Weighed(NamedTuple):
    choices: list[Choice]
    signals: Signals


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
        if prose.hits and _lacks_the_row(weighed, prose.hits[0]):
            prose = prose.scoring(prose.score * _ASIDE)
        formula = self.weights.read if "reader" in weighed.signals else self.weights.quick
        odds = apply(formula, weighed.signals) - _EXCLUDED * weighed.signals["names_another"]
        chances = softmax(np.append(odds, 0))[:-1]
        best = weighed.choices[int(chances.argmax())]
        score = _chance_of(best, weighed.choices, chances)
        if ranked := _to_compare(weighed.choices):
            best, score = ranked, max(score, _COMPARABLE)
        any_row = float(chances.sum())
        if prose.hits and _quotes_a_table(prose.hits[0]):
            if score < _LIKELY:  # the two have judged the same table
                return prose.scoring(sqrt(prose.score * any_row))
        elif prose.hits and _is_in(best, prose.hits[0]) and min(score, prose.score) >= _ASIDE:
            return _with_rows(prose, best, max(score, prose.score))
        elif prose.hits and score < (rest_of_it := prose.score * (1 - any_row)):
            return prose.scoring(rest_of_it)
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
        tabular = first is not None and _quotes_a_table(first)
        signals["prose"] = np.full(len(choices), prose.score * (not tabular), np.float32)
        for name, test in (("same_section", _is_in), ("same_rows", _is_quoted)):
            signals[name] = np.array(
                [prose.score * bool(first and test(c, first)) for c in choices]
            )
        if reader and reader.reader:
            readings = [reader.reader.read(query.message, *_in_words(each)) for each in choices]
            signals["reranker"] = np.array([each.relevance for each in readings], np.float32)
            signals["reader"] = np.array([each.answers for each in readings], np.float32)
            signals |= behind(signals, "reranker", "reader")
        return Weighed(choices, signals)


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
        found += [choice for choice in own if _is_quoted(choice, first)][:_BY_MEANING]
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


def _lacks_the_row(weighed: Weighed, hit: Hit) -> bool:
    """Whether a table has all of the message but the name of a row, which `hit` lacks too."""
    choice = weighed.choices[0]
    left, message = choice.unexplained, choice.grid.message
    if not weighed.signals["names_another"][0] or len(left) > 1:
        return False
    return not left & message.match(f"{hit.entry.lead}\n{hit.entry.section.text}").places


def _is_in(choice: Choice, hit: Hit) -> bool:
    return choice.placed[0].entry is hit.entry


def _is_quoted(choice: Choice, hit: Hit) -> bool:
    spans = hit.candidate.part.spans if hit.candidate.part and _is_in(choice, hit) else ()
    return all(any(a <= each.row.start < b for a, b in spans) for each in choice.placed)


def _quotes_a_table(hit: Hit) -> bool:
    text, part = hit.entry.section.text, hit.candidate.part
    lines = "\n".join(part.within(text) if part else [text]).split("\n")
    captions = {table.caption for table in find_tables(text)}
    if captions and set(lines) <= captions:
        return True
    tabular = sum(len(line) for line in lines if line.startswith("|"))
    return not hit.entry.section.questions and tabular > _MOSTLY * sum(map(len, lines))


def _in_words(choice: Choice) -> tuple[str, list[str]]:
    lead = " > ".join(dict.fromkeys(filter(None, choice.grid.context[1:])))
    return lead[-150:], [f"{table.in_words(row)[:300]}." for _, table, row in choice.placed[:2]]


def _chance_of(best: Choice, choices: Sequence[Choice], chances: Floats) -> float:
    """It is right too if only some of its rows are asked for."""
    within = [each.grid is best.grid and set(each.rows) <= set(best.rows) for each in choices]
    return float(chances[within].sum())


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
