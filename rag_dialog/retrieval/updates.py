"""Finds the live record that updates the section which a turn would quote."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from rag_dialog.knowledge.entries import Entry
from rag_dialog.knowledge.indexing.records import RECORDS
from rag_dialog.knowledge.keywords import TermNumbers, number_terms
from rag_dialog.models.backend import Floats
from rag_dialog.models.scales import Scale
from rag_dialog.retrieval.gate import Judgement
from rag_dialog.text.language import fold
from rag_dialog.text.lexicon import cue
from rag_dialog.text.terms import terms

_ALIKE, _RELATED = 0.45, 0.35
_AS_NEAR, _WELL_AHEAD = 0.1, 0.2
_MOST_READ = 3
_ANSWERS, _RELEVANT, _POSSIBLE = 0.0, -2.5, -4.5  # the reranker's logits
_AS_GOOD = 1.5  # how far behind the section's
_NEAR, _AS_CLOSE = 0.25, 0.05  # without it, how far behind in the mean of cosine and keywords

Read = Callable[[Sequence[int]], Floats]
"""The reranker's logits for these candidates."""


class Update(NamedTuple):
    """Of two candidates."""

    record: int
    section: int
    replaces: bool
    """Whether it answers the message as well. If not, the section is still needed."""


def find_update(
    judgement: Judgement, message: str, scale: Scale, read: Read | None
) -> Update | None:
    """The ranking prefers a full, old section to a short notice, so it cannot decide this."""
    entries, chances = judgement.pool.entries, judgement.chances
    ranked: list[int] = np.argsort(-chances, kind="stable").tolist()
    sections = [i for i in ranked if entries[i].section.document != RECORDS]
    if len(sections) in (0, len(ranked)):
        return None
    section, others = sections[0], [entries[i] for i in sections[1:]]
    contenders = ranked if ranked[0] == section else ranked[:1]
    records = (i for i in contenders if entries[i].section.document == RECORDS)
    ties = {i: _tie(entries[i], entries[section], others, message, scale) for i in records}
    about = [i for i, tie in ties.items() if tie][:_MOST_READ]
    if not about:
        return None
    compared = [*about, section]
    closeness = (judgement.signals["similarity"] + judgement.signals["keywords"]) / 2
    *own, theirs = (read(compared) if read else closeness[compared]).tolist()
    record, fit = about[int(np.argmax(own))], max(own)
    if read:
        least = _POSSIBLE if _announces_a_change(entries[record]) else _RELEVANT
        enough = max(_ANSWERS, theirs - _AS_GOOD)
    else:
        least, enough = theirs - _NEAR, theirs - _AS_CLOSE
    if fit < least and record != ranked[0] and not _same_heading(entries[record], entries[section]):
        return None
    return Update(record, section, replaces=fit >= enough and ties[record] == "named")


def _tie(
    record: Entry, section: Entry, others: Sequence[Entry], message: str, scale: Scale
) -> Literal["named", "implied"] | None:
    """No other section may be clearly more like it.

    Meaning takes any two opening hours for alike. So the two must name the same thing, or the
    record must say that something has changed, or every other section must be far less like it.
    """

    said = record.term_numbers

    def likeness(other: Entry) -> tuple[float, float]:
        """By meaning and by words."""
        cosine = float(scale((other.text_vectors @ record.text_vectors.T).max()))
        held = np.isin(said, other.term_numbers)
        return cosine, float(held.mean()) if held.size else 0.0

    if titled := _same_heading(record, section):
        others = [other for other in others if _same_heading(record, other)]
    own, asked = likeness(section), np.intersect1d(_words(message), section.term_numbers)
    shares_a_word = np.isin(said, np.append(_words(section.lead), asked)).any()
    named = titled or (max(own) >= _ALIKE and shares_a_word)
    announced = sum(own) >= _RELATED and _announces_a_change(record)
    if not (named or announced or max(own) >= _ALIKE):
        return None
    lead = -_AS_NEAR if named or announced else _WELL_AHEAD
    if any(sum(likeness(other)) > sum(own) - lead for other in others):
        return None
    return "named" if named else "implied"


def _announces_a_change(record: Entry) -> bool:
    return bool(
        cue("updates.change").search(
            fold("\n".join([*record.section.headings, record.section.text[:2000]]))
        )
    )


def _same_heading(record: Entry, section: Entry) -> bool:
    ours, theirs = (terms("".join(each.section.headings[-1:])) for each in (record, section))
    return bool(ours) and ours == theirs


def _words(text: str) -> TermNumbers:
    """Without single characters, which Chinese words on any subject share."""
    return number_terms([term for term in terms(text) if len(term) > 1])
