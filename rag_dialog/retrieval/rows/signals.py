"""Measures how well a choice of rows answers a message."""

import re
from collections.abc import Callable, Sequence
from math import log, log1p

import numpy as np

from rag_dialog.models.backend import Floats
from rag_dialog.retrieval.query import Query
from rag_dialog.retrieval.rows.choices import Choice
from rag_dialog.retrieval.rows.kinds import kind_signals
from rag_dialog.retrieval.rows.matching import Places, tokens_of
from rag_dialog.retrieval.signals.pool import Signals
from rag_dialog.text.language import fold
from rag_dialog.text.lexicon import cue

_MOST_COLUMNS = 16
_MOST_WORDS = 6
_NAMING_COLUMNS, _LONGEST_NAME = 2, 6

Embed = Callable[[str], Floats]
Cosines = Callable[[Floats], Floats]


def merit(choice: Choice) -> float:
    """A rough order, by which a few are chosen to be measured."""
    grid, cells = choice.grid, choice.grid.cells[choice.rows[0]]
    general = (grid.in_header | grid.in_context) - choice.places
    cover = max((match.cover for match in cells), default=0)
    return (
        grid.message.weigh(choice.places)
        + cover
        + (grid.message.weigh(general) + choice.carried) / 2
    )


def measure(choices: Sequence[Choice], query: Query, embed: Embed, scale: Cosines) -> Signals:
    rows = [_signals(each, query, embed, scale) for each in choices]
    signals = {name: np.array([row[name] for row in rows], np.float32) for name in rows[0]}
    return signals | behind(signals, "matched", "explained", "cover", "carried", "similarity")


def behind(signals: Signals, *names: str) -> Signals:
    return {f"{name}_behind": signals[name].max() - signals[name] for name in names}


def _signals(choice: Choice, query: Query, embed: Embed, scale: Cosines) -> dict[str, float]:
    grid, (entry, table, row) = choice.grid, choice.placed[0]
    message, cells = grid.message, grid.cells[choice.rows[0]]
    explained = choice.places | grid.in_header | grid.in_context
    left, total = choice.unexplained, max(message.weigh(message.content), 0.5)
    partial = frozenset(at for match in cells if match.cover < 1 for at in match.places)
    instead = left & frozenset(at for match in cells for at in match.instead)
    asked = [at for at, match in enumerate(grid.columns) if match.places - choice.places]
    unknown = {
        t for t, known in zip(query.keywords.terms, query.keywords.known, strict=True) if not known
    }
    named, follows = bool(choice.places), bool(query.recalled)
    leads_on = follows and bool(cue("rows.follows").search(fold(message.text)))
    at_hand = follows and _is_at_hand(choice, query)
    left_forms = {message.tokens[at].form for at in left}
    own_forms, header_forms = _forms(row.cells), _forms([*table.header, *grid.context])
    nearest = _nearest_words(left, choice, embed, scale)
    return {
        "named": named,
        "matched": log1p(message.weigh(choice.places)),
        "cover": max((match.cover for match in cells), default=0),
        "whole_cell": any(match.cover == 1 for match in cells),
        "whole_cells": min(sum(match.cover == 1 for match in cells), 2),
        "only_figures": named and all(message.tokens[at].form[0].isdigit() for at in choice.places),
        "long_cell": any(
            m.places and len(tokens_of(c)) > 7 for m, c in zip(cells, row.cells, strict=True)
        ),
        "explained": message.weigh(explained) / total,
        "left": log1p(message.weigh(left)),
        "nothing_left": not left,
        "left_unknown": log1p(
            message.weigh(at for at in left if message.tokens[at].form in unknown)
        ),
        "left_figure": any(message.tokens[at].form[0].isdigit() for at in left),
        "left_in_other_rows": log1p(message.weigh(left & grid.in_cells)),
        # "The circular saw", where there is a tenon saw.
        "names_another": names_another(choice),
        "substituted": bool(instead),
        "substituted_figure": any(_kind_of_mark(message.tokens[at].form) for at in instead),
        "substituted_unknown": any(message.tokens[at].form in unknown for at in instead),
        "left_a_time": any(map(_is_a_time, left_forms)),
        "another_time": any(map(_is_a_time, left_forms)) and any(map(_is_a_time, own_forms)),
        "shortened": any(_is_short_for(a, b) for a in left_forms for b in own_forms | header_forms),
        "altered": any(at + 1 in partial for at in left),
        "extended": any(at - 1 in partial for at in left),
        "modified": any(at + 1 in choice.places - partial for at in left),
        "left_like_a_column": nearest[0],
        "left_like_a_cell": nearest[1],
        "left_unlike": nearest[2],
        "column": max((grid.columns[at].cover for at in asked), default=0),
        "column_named": bool(asked),
        "crossed": bool(asked) and any(match.cover == 1 for match in cells),
        "left_says_what": bool(asked and left) and left <= _after_what(choice),
        "column_empty": any(not "".join(row.cells[at : at + 1]) for at in asked),
        "context": log1p(message.weigh(grid.in_context - choice.places)),
        "rows": log(min(len(choice.rows), 3)),
        "unnamed": not (named or choice.carried or choice.alike),
        "left_names_a_row": any(m.cover == 1 and m.places & left for r in grid.cells for m in r),
        "context_cover": max(message.match(each).cover for each in grid.context),
        "all_for_context": not named
        and len(choice.rows) > 1
        and not left
        and bool(grid.in_context),
        "carried": log1p(choice.carried) * at_hand,
        "carried_on": bool(choice.carried) and at_hand and leads_on,
        "carried_alone": bool(choice.carried) and at_hand and not named,
        "at_hand": at_hand,
        "elsewhere": follows and not at_hand,
        "unaddressed": not (at_hand or asked or grid.in_context),
        "by_its_name": max((match.cover for match in cells[:_NAMING_COLUMNS]), default=0),
        "leads_on": at_hand and leads_on,
        "alike": choice.alike,
        "sheet": entry.section.is_a_row,
        "similarity": float(scale(embed(table.in_words(row)[:200]) @ query.vectors.message)),
        **kind_signals(choice),
    }


def names_another(choice: Choice) -> bool:
    """Whether the message has "Zone F" or "code 27" where these rows have Zone C, or 16."""
    grid, row = choice.grid, choice.placed[0].row
    said = grid.message.tokens
    for at in choice.unexplained:
        kind = _kind_of_mark(said[at].form)
        # Far to the right, a figure is an amount and no name.
        columns = grid.columns[: _NAMING_COLUMNS if kind == "figure" else None]
        beside = {(step, said[at + step].form) for step in (-1, 1) if 0 <= at + step < len(said)}
        names = zip(columns, map(tokens_of, row.cells), strict=False)
        for column, own in names if kind else ():
            marks = [i for i, token in enumerate(own) if _kind_of_mark(token.form) == kind]
            headed = len(own) == 1 and marks and at - 1 in column.places
            around = {(n, own[i + n].form) for i in marks for n in (-1, 1) if 0 <= i + n < len(own)}
            if headed or (beside & around and len(own) <= _LONGEST_NAME):
                return True
    return False


def _kind_of_mark(form: str) -> str | None:
    """As in Hall B, Part II or 3号."""
    found = re.fullmatch(r"(?P<figure>\d+)|(?P<letter>[a-z]|[ivx]+)", form)
    return found and found.lastgroup


def _forms(texts: Sequence[str]) -> set[str]:
    return {token.form for text in texts for token in tokens_of(text)}


def _is_a_time(form: str) -> bool:
    return bool(cue("rows.time").fullmatch(form))


def _is_short_for(one: str, other: str) -> bool:
    """Either way round, as "ave" is for "avenue"."""
    short, long = sorted((one, other), key=len)
    return len(short) > 2 and short.isalpha() and long.startswith(short)


def _after_what(choice: Choice) -> Places:
    """In "what shift", the noun says what the cells are, which a table seldom does."""
    message, found = choice.grid.message, set[int]()
    starts = {each.end() for each in cue("rows.which").finditer(fold(message.text))}
    for at in sorted(choice.unexplained):
        if message.tokens[at].start in starts or (
            at - 1 in found and message.tokens[at].weight < 1
        ):
            found.add(at)
    return frozenset(found)


def _is_at_hand(choice: Choice, query: Query) -> bool:
    own, last = choice.placed[0].entry.section, query.recalled[0].focus[0][0].section
    return own.id == last.id or (own.is_a_row and own.above == last.above)


def _nearest_words(left: Places, choice: Choice, embed: Embed, scale: Cosines) -> list[float]:
    """How near the unmatched words come to a column's name, and to a cell; and the farthest's."""
    message, (_, table, row) = choice.grid.message, choice.placed[0]
    runs: list[list[int]] = []
    for at in sorted(left):
        joins = runs and runs[-1][-1] == at - 1 and message.tokens[at].weight < 1
        runs[-1:] = [[*runs[-1], at]] if joins else [*runs[-1:], [at]]
    if not runs:
        return [1, 1, 0]
    spans = (slice(message.tokens[run[0]].start, message.tokens[run[-1]].end) for run in runs)
    words = np.array([embed(message.text[span]) for span in list(spans)[-_MOST_WORDS:]])
    worded = [cell for cell in row.cells if sum(map(str.isalpha, cell)) > 1]
    names, cells = (
        scale(words @ np.array([embed(text[:60]) for text in texts[:_MOST_COLUMNS] or ["-"]]).T)
        for texts in ([*filter(None, table.header)], worded)
    )
    best = np.maximum(names.max(axis=1), cells.max(axis=1))
    return [float(names.max()), float(cells.max()), 1 - float(best.min())]
