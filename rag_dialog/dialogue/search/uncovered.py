"""Lowers the score of a message that is like those which the owner says have no answer."""

import math
from collections.abc import Collection, Sequence

from rag_dialog.classify.classifier import Classifier
from rag_dialog.classify.examples import everyday_phrases
from rag_dialog.knowledge.view import View
from rag_dialog.models.encoder import Encoder
from rag_dialog.models.scales import Scale
from rag_dialog.retrieval.findings import Findings, Hit
from rag_dialog.retrieval.history import History
from rag_dialog.text.language import LANGUAGES, Language, detect_language, fold

_GROUPS = 32
"""Runs of phrases are learnt apart. As one label, they would teach only a way of asking."""

_SAMPLED_SECTIONS = 500
_MOST_COVERED = 2000

# A likeness up to these counts for nothing.
_FREE_ON_A_NEW_TOPIC = 0.1
_FREE_ON_A_KNOWN_TOPIC = 0.4
_STEEPNESS = 8.0  # in log odds
_SUREST = 0.999


class Uncovered:
    def __init__(self, phrases: Sequence[str], view: View, encoder: Encoder, scale: Scale) -> None:
        self._classifiers = {
            language: _classifier(own, language, view, encoder, scale)
            for language in LANGUAGES
            if (own := [each for each in phrases if detect_language(each) == language])
        }
        self._mentioned = fold("\n".join(phrases))

    def discount(
        self, message: str, terms: Collection[str], findings: Findings, before: History
    ) -> Findings:
        classifier = self._classifiers.get(detect_language(message))
        if classifier is None or not findings.score:
            return findings
        best = findings.hits[0].entry
        # A topic is known from earlier turns, or if the message names it and no example does.
        named = best.title_terms <= set(terms) and fold(best.title) not in self._mentioned
        known = named or any(each.focus[0].topic == best.topic for each in before.memories)
        free = _FREE_ON_A_KNOWN_TOPIC if known else _FREE_ON_A_NEW_TOPIC
        if (likeness := float(classifier.scores(message).max())) <= free:
            return findings
        score = min(findings.score, _SUREST)
        kept = 1 / (score + (1 - score) * math.exp(_STEEPNESS * (likeness - free)))

        def lowered(hits: Sequence[Hit]) -> list[Hit]:
            return [hit.scoring(hit.candidate.score * kept) for hit in hits]

        history = before if kept < 1 / 2 else findings.history  # it is forgotten
        return Findings(lowered(findings.hits), score * kept, history, lowered(findings.rivals))


def _classifier(
    phrases: list[str], language: Language, view: View, encoder: Encoder, scale: Scale
) -> Classifier:
    """It tells the phrases from the documents' own questions and headings, and from small talk."""
    samples = (view.sample(each, _SAMPLED_SECTIONS) for each in (language, *LANGUAGES))
    entries = view.entries(next(filter(None, samples), []))
    covered = dict.fromkeys(text for e in entries for text in e.section.questions or [e.lead])
    others = {*list(covered)[:_MOST_COVERED], *everyday_phrases(language)} - {"", *phrases}
    groups = [f"uncovered-{place * _GROUPS // len(phrases)}" for place in range(len(phrases))]
    labelled = [*zip(phrases, groups, strict=True), *((text, None) for text in sorted(others))]
    encoders = [encoder, encoder.english] if language == "en" and encoder.english else [encoder]
    return Classifier(list(dict.fromkeys(groups)), labelled, encoders, scale)
