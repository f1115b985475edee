"""Measures the section that the search found best, which competes with the rows."""

from collections.abc import Sequence
from math import log, log1p

import numpy as np

from rag_dialog.retrieval.findings import Findings, Hit
from rag_dialog.retrieval.rows.choices import Choice
from rag_dialog.retrieval.signals.pool import Signals
from rag_dialog.text.tables import find_tables

_MOSTLY = 0.6
_SUREST = 0.99
# What tells against the likeliest rows tells against a section with a table too.
_OF_THE_ROWS = "names_another", "substituted", "left_unlike", "explained", "left_names_a_row"


def with_prose(signals: Signals, choices: Sequence[Choice], prose: Findings) -> Signals:
    """Adds the prose as a last choice. It has none of the rows' signals, and they none of its."""
    first = next(iter(prose.hits), None)
    tabular = first is not None and quotes_a_table(first)
    rows = signals | {"prose": np.full(len(choices), prose.score * (not tabular))}
    for name, test in (("same_section", is_in), ("same_rows", is_quoted)):
        rows[name] = np.array([prose.score * bool(first and test(c, first)) for c in choices])
    own, nothing = _signals(signals, choices[0], prose, tabular), np.zeros(len(choices))
    joined = {name: np.append(values, 0) for name, values in rows.items()}
    joined |= {f"prose_{name}": np.append(nothing, value) for name, value in own.items()}
    return {name: values.astype(np.float32) for name, values in joined.items()}


def _signals(rows: Signals, choice: Choice, prose: Findings, tabular: bool) -> dict[str, float]:
    """`choice` has the most of the message, and "the rest" is what its table lacks."""
    text = "".join(f"{hit.entry.lead}\n{hit.entry.section.text}" for hit in prose.hits[:1])
    message, rest = choice.grid.message, choice.unexplained
    held, beside = message.match(text).places, bool(find_tables(text))
    score = min(max(prose.score, 1 - _SUREST), _SUREST)
    odds, lacks_the_rest = log(score / (1 - score)), log1p(message.weigh(rest - held))
    return {
        "bias": 1,
        "odds": odds,
        "tabular": tabular,
        "beside": beside,
        "odds_tabular": odds * tabular,
        "odds_beside": odds * beside,
        "has_the_rest": log1p(message.weigh(rest & held)),
        "lacks_the_rest": lacks_the_rest,
        "lacks_the_rest_beside": lacks_the_rest * beside,
        "lacks_the_row": log1p(message.weigh(choice.places - held)),
        "lacks_the_name": rows["names_another"][0] * (not rest & held),
        "rows_at_hand": rows["at_hand"].max() * (not beside),
        **{name: rows[name][0] * beside for name in _OF_THE_ROWS},
    }


def is_in(choice: Choice, hit: Hit) -> bool:
    return choice.placed[0].entry is hit.entry


def is_quoted(choice: Choice, hit: Hit) -> bool:
    spans = hit.candidate.part.spans if hit.candidate.part and is_in(choice, hit) else ()
    return all(any(a <= each.row.start < b for a, b in spans) for each in choice.placed)


def quotes_a_table(hit: Hit) -> bool:
    text, part = hit.entry.section.text, hit.candidate.part
    lines = "\n".join(part.within(text) if part else [text]).split("\n")
    captions = {table.caption for table in find_tables(text)}
    if captions and set(lines) <= captions:
        return True
    tabular = sum(len(line) for line in lines if line.startswith("|"))
    return not hit.entry.section.questions and tabular > _MOSTLY * sum(map(len, lines))
