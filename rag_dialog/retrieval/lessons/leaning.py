"""Tells a follow-up from a question that means the same in any conversation."""

from rag_dialog.knowledge.bm25 import KeywordQuery
from rag_dialog.knowledge.lessons.places import LESSONS
from rag_dialog.knowledge.view import View
from rag_dialog.models.encoder import Encoder
from rag_dialog.retrieval.findings import Findings
from rag_dialog.retrieval.history import History
from rag_dialog.retrieval.names import name_terms, names_of
from rag_dialog.retrieval.probes import AspectReader
from rag_dialog.text.language import fold
from rag_dialog.text.lexicon import cue

_FEW_TERMS = 3
_LIKELY, _SURE = 0.4, 0.6


def leans_on_history(
    message: str, history: History, findings: Findings, reader: AspectReader, encoder: Encoder
) -> bool:
    """It names nothing, points back, or goes on with the topic without naming it."""
    if not history.memories:
        return False
    said = name_terms(message)
    if not said or (len(said) <= _FEW_TERMS and cue("ellipsis.pointing").search(fold(message))):
        return True
    best = findings.hits[0].entry if findings.hits and findings.score >= _LIKELY else None
    if not (best and best.topic == history.memories[-1].focus[0].topic) or said & names_of(best):
        return False
    elliptical = reader.standalone(message, encoder.embed_recent(message)) < 0.5
    return len(said) == 1 or (findings.score >= _SURE and elliptical)


def names_an_aspect(message: str, view: View) -> bool:
    """Its one word is in several topics, as "price" is, so the answer depends on the topic."""
    if len(said := name_terms(message)) != 1:
        return False
    found = view.entries(KeywordQuery(view, dict.fromkeys(said, 1.0)).best(20))
    return len({each.topic for each in found if each.section.document != LESSONS}) > 1
