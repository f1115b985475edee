"""Tells a follow-up from a question that means the same in any conversation."""

from rag_dialog.models.encoder import Encoder
from rag_dialog.retrieval.findings import Findings
from rag_dialog.retrieval.history import History
from rag_dialog.retrieval.names import name_terms, names_of
from rag_dialog.retrieval.probes import AspectReader
from rag_dialog.text.language import fold
from rag_dialog.text.lexicon import cue

_FEW_TERMS = 3
_SURE = 0.6


def leans_on_history(
    message: str, history: History, findings: Findings, reader: AspectReader, encoder: Encoder
) -> bool:
    """It names nothing, points back, or goes on with the topic without naming it."""
    if not history.memories:
        return False
    said = name_terms(message)
    points_back = len(said) <= _FEW_TERMS and cue("ellipsis.pointing").search(fold(message))
    if len(said) < 2 or points_back:
        return True
    best = findings.hits[0].entry if findings.hits and findings.score >= _SURE else None
    if not (best and best.topic == history.memories[-1].focus[0].topic) or said & names_of(best):
        return False
    return reader.standalone(message, encoder.embed_recent(message)) < 0.5
