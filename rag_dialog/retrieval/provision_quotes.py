"""Keeps a provision's number, and the words that lead into it, with what is quoted of it."""

from collections.abc import Sequence

from rag_dialog.retrieval.excerpts import sentences_of
from rag_dialog.retrieval.findings import Hit, Part
from rag_dialog.retrieval.signals.reranking import Read
from rag_dialog.text.language import count_words, fold
from rag_dialog.text.lexicon import cue
from rag_dialog.text.provision_tree import Provision, find_provisions

Extent = tuple[int, int]

_SHORT = 120  # words. Such a clause is given whole


def spans_of(provision: Provision, place: int) -> list[Extent]:
    """An item means nothing without the clause that it completes."""
    spans = [provision.spans[place]]
    for above in provision.ancestors if provision.depth is None else ():
        if above.depth is None and min(above.spans) == place:
            spans.append(above.opening)
    return spans


def part_of(text: str, spans: Sequence[Extent]) -> Part | None:
    """None for the whole. A row comes with its table's head."""
    heads = [_table_head(text, start) for start, _ in spans]
    merged: list[Extent] = []
    for start, end in sorted([*spans, *filter(None, heads)]):
        if merged and not text[merged[-1][1] : start].strip():
            merged[-1] = merged[-1][0], max(merged[-1][1], end)
        else:
            merged.append((start, end))
    whole = len(merged) == 1 and text[slice(*merged[0])].strip() == text.strip()
    return None if whole else Part.of(text, merged)


def with_its_number(hit: Hit, message: str, read: Read) -> Hit:
    """A part of a clause becomes the clause. Asked which clause, it gives that one alone."""
    text, part = hit.entry.section.text, hit.candidate.part
    spans = list(part.spans) if part else []
    if read.reading is not None and cue("provisions.which").search(fold(message)):
        best = sentences_of(text)[read.excerpt.places[int(read.reading.chances.argmax())]]
        spans = [(best.start, best.end)]
    clauses = [
        each for each in find_provisions([((), text)] if spans else []) if not each.is_listed
    ]
    added = []
    for start, end in spans:
        touched = [e for e in clauses if e.spans[0][0] < end and start < e.spans[0][1]]
        for clause in (e for e in touched if not any(other.parent is e for other in touched)):
            first, last = clause.spans[0]
            if count_words(text[first:last]) <= _SHORT:
                added += spans_of(clause, 0)
            else:
                added += [(e.start, e.end) for e in sentences_of(text) if e.end > first][:1]
    return hit.quoting(part_of(text, spans + added)) if added else hit


def _table_head(text: str, start: int) -> Extent | None:
    rule = text.rfind("\n| --- ", 0, start) if text.startswith("|", start) else -1
    return (text.rfind("\n", 0, rule) + 1, text.index("\n", rule + 1)) if rule >= 0 else None
