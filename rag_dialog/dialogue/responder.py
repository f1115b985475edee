"""Decides what becomes of the answers that were found: quoted, asked about, or refused."""

from collections.abc import Sequence
from dataclasses import replace

from rag_dialog.dialogue.answering import Quote, draft, word_miss, word_question, word_quote
from rag_dialog.dialogue.facets import Subject
from rag_dialog.dialogue.inquiry import Inquiry
from rag_dialog.dialogue.reply import Outcome, Reason, Status
from rag_dialog.dialogue.response import Response
from rag_dialog.dialogue.settings import Settings
from rag_dialog.dialogue.state import Answer, Explanation, Option, Question, State, Thread, Trail
from rag_dialog.dialogue.texts import Localized
from rag_dialog.knowledge.sections import Section, Source
from rag_dialog.retrieval.findings import Candidate
from rag_dialog.retrieval.history import History
from rag_dialog.retrieval.thresholds import Basis, Calibrations
from rag_dialog.text.clauses import is_question
from rag_dialog.text.language import Language
from rag_dialog.text.terms import terms

_LEAST_TERMS = 2  # "Can you help?" beside a real question needs no refusal of its own


class Responder:
    def __init__(self, inquiry: Inquiry, settings: Settings) -> None:
        self._inquiry, self._bases, self._outline = inquiry, inquiry.bases, inquiry.outline
        self.settings = settings
        self.calibrations = Calibrations(self._bases, inquiry.retriever, settings.scoring)

    def gate(self) -> tuple[float, Basis]:
        return self.calibrations.threshold(self.settings.threshold)

    def say(self, state: State, text: Localized) -> Response:
        return Response(state, self.settings.say(text, state.language))

    def respond(
        self,
        state: State,
        answers: Sequence[Answer],
        before: History,
        not_found: Localized | None = None,
    ) -> Response:
        """`before` is the history as it was before the message that these answer.

        A question comes with its `not_found` text. A move has none, and no LLM words its reply.
        """
        gate = self.gate()
        threshold, language, settings = gate[0], state.language, self.settings
        refusal = settings.say(settings.refusal if not_found is None else not_found, language)
        quotes = [self._resolve(answer, language, lenient=not threshold) for answer in answers]
        passed = _distinct([quote for quote in quotes if _passes(quote, threshold)])
        if not passed:
            best = max(quotes, key=lambda quote: quote.answer.score)
            reason = Reason.OTHER_LANGUAGE if best.foreign else Reason.BELOW_THRESHOLD
            if any(answer.failed for answer in answers):
                reason = Reason.REFERENCE_FAILED
            after = state.refused().but(explanation=_explain([best], gate))
            return Response(after, refusal, Outcome(Status.NOT_FOUND, best.answer.score, reason))

        asked = [
            self._ask(quote, alone=len(passed) == 1) if threshold else None for quote in passed
        ]
        told = [quote for quote, question in zip(passed, asked, strict=True) if not question]
        question = next(filter(None, asked), None)
        missed = [quote.answer for quote in quotes if not _passes(quote, threshold)]
        reminder = self._reminder(state, passed) if not_found is not None else []
        paragraphs = [p for q in told for p in word_quote(q, settings, language, len(passed) > 1)]
        rest = [word_miss(each, refusal, language) for each in missed if _has_terms(each)]
        if question:
            rest.append(word_question(question, settings, language))

        leading = told or passed
        outcome = self._outcome(told, question, max(quote.answer.score for quote in leading))
        writable = None
        if not_found is not None and outcome.sources and not outcome.urgent:
            sources = self._pooled(told, outcome.sources, threshold)
            writable = draft(reminder, told, sources, rest, language)
        after = state.but(
            subject=leading[0].answer.subject,
            # "How long?" after an emergency is never about a reference from before it.
            trail=Trail() if any(quote.answer.route for quote in passed) else state.trail,
            question=question,
            thread=_continue(state.thread, leading, told, before),
            explanation=_explain(leading, gate, asked=not told),
        )
        return Response(after, "\n\n".join(reminder + paragraphs + rest), outcome, writable)

    def would_quote(self, answer: Answer, language: Language) -> bool:
        quote = self._resolve(answer, language, lenient=False)
        return _passes(quote, self.gate()[0]) and not self._ask(quote, alone=True)

    def _reminder(self, state: State, quotes: Sequence[Quote]) -> list[str]:
        """Warnings or aftercare alone would suggest that an emergency can be handled at home."""
        urgent, thread = self.settings.urgent, state.thread
        if not (urgent and thread) or any(quote.answer.route for quote in quotes):
            return []
        route = urgent.routes.get(thread.route or "")
        same = any(entry.topic == thread.topic for quote in quotes for entry in quote.entries[:1])
        call = route and (same or thread.topic is None) and (route.call or urgent.call)
        return [self.settings.say(call, state.language)] if call else []

    def _resolve(self, answer: Answer, language: Language, lenient: bool) -> Quote:
        """Puts the subject's variant in place of each candidate, and drops those that are unfit."""
        if answer.evidence:
            return Quote(answer)
        lenient = lenient or answer.route is not None
        same_language = self.settings.other_language == "refuse" and not lenient
        subject = answer.subject.model_copy(update={"exact": ()} if answer.presumed else {})
        kept = {}
        foreign = False
        score = None
        for place, candidate in enumerate(answer.candidates):
            if (entry := self._bases.view.find(candidate.id)) is None:
                continue
            variant = self._outline.choose(entry, subject)
            if variant is None and lenient:
                variant = self._outline.choose(entry, Subject())
            if same_language and entry.language != language:
                foreign = foreign or not place
            elif variant and variant.entry.key not in kept:
                kept[variant.entry.key] = variant, _moved(candidate, variant.entry.section)
                if score is None:
                    score = candidate.score if place else answer.score

        variants, candidates = [v for v, _ in kept.values()], tuple(c for _, c in kept.values())
        changes = {"candidates": candidates, "score": answer.score if score is None else score}
        answer = answer.model_copy(update=changes)
        if not variants:
            return Quote(answer, foreign=foreign)
        first, label = variants[0], self._outline.label
        options = [Option(label=label(s), candidate=_moved(candidates[0], s)) for s in first.among]
        entries = [variant.entry for variant in variants]
        quote = Quote(
            answer, entries, (), label(first.entry.section), options, first.unknown, foreign
        )
        route = self.settings.urgent and self.settings.urgent.routes.get(answer.route or "")
        if answer.step or (route and not route.warnings):
            return quote
        warned = next(iter(quote.older), first.entry)
        return replace(quote, warnings=self._outline.warnings(warned, answer.subject))

    def _pooled(
        self, told: Sequence[Quote], shown: Sequence[Source], threshold: float
    ) -> tuple[Source, ...]:
        """With all that references gave, and the sections that would have answered but for them."""
        pooled = [*shown, *(source for quote in told for source in quote.answer.evidence)]
        for answer in (quote.answer for quote in told if quote.answer.evidence):
            static = self._resolve(answer.but(evidence=()), "en", lenient=True)
            pairs = zip(static.entries[:1], answer.candidates, strict=False)
            pooled += [e.section.as_source(c.score) for e, c in pairs if c.score >= threshold]
        return tuple({source.id: source for source in pooled}.values())

    def _ask(self, quote: Quote, alone: bool) -> Question | None:
        """Nothing urgent waits for a question, and one of several answers not for a facet."""
        answer = quote.answer
        if answer.rivals:
            return Question(answer=answer, options=answer.rivals)
        # A report on a route's topic may be an emergency that raised no alarm.
        pressing = any(entry.topic in self._inquiry.pressing for entry in quote.entries[:1])
        urgent = answer.route or (pressing and not is_question(answer.message))
        if quote.unknown and alone and self.settings.clarify and not urgent:
            return Question(answer=answer, options=tuple(quote.variants), facet=quote.unknown)
        return None

    def _outcome(self, told: Sequence[Quote], question: Question | None, score: float) -> Outcome:
        options = tuple(option.label for option in question.options) if question else ()
        if not told:
            return Outcome(Status.CLARIFY, score, options=options)
        scored = [(q.entries[0], q.answer.candidates[0].score) for q in told if q.entries]
        scored += [(entry, q.answer.candidates[0].score) for q in told for entry in q.warnings]
        for quote in (each for each in told if each.entries):
            scores = (candidate.score for candidate in quote.answer.candidates)
            scored += zip(quote.entries, scores, strict=True)
        sources = {source.id: source for quote in told for source in quote.answer.evidence}
        for entry, own in scored:
            sources.setdefault(entry.section.id, entry.section.as_source(own))
        return Outcome(
            Status.ANSWERED if sources else Status.SCRIPTED,
            score,
            sources=tuple(sources.values())[: self.settings.top_k],
            options=options,
            urgent=tuple(quote.answer.route for quote in told if quote.answer.route),
        )


def _passes(quote: Quote, threshold: float) -> bool:
    answer = quote.answer
    return bool(answer.route or answer.evidence or (quote.entries and answer.score >= threshold))


def _has_terms(answer: Answer) -> bool:
    return len(terms(answer.message)) >= _LEAST_TERMS


def _distinct(quotes: Sequence[Quote]) -> list[Quote]:
    """Without those whose section an earlier one already gives."""
    kept: list[Quote] = []
    for quote in quotes:
        given = {entry.key for earlier in kept for entry in earlier.quoted}
        if not quote.entries or quote.entries[0].key not in given:
            warnings = [entry for entry in quote.warnings if entry.key not in given]
            kept.append(replace(quote, warnings=warnings))
    return kept


def _moved(candidate: Candidate, section: Section) -> Candidate:
    place = {"id": section.id, "document": section.document, "headings": list(section.headings)}
    return candidate.model_copy(update=place)


def _continue(
    thread: Thread | None, quotes: Sequence[Quote], told: Sequence[Quote], before: History
) -> Thread:
    first = quotes[0]
    topic = first.entries[0].topic if first.entries else None
    earlier = thread if thread and topic and thread.topic == topic else None
    given = [entry.section.id for quote in told for entry in quote.quoted]
    return Thread(
        answers=tuple(quote.answer for quote in quotes),
        topic=topic,
        route=first.answer.route or (earlier.route if earlier else None),
        latest_route=first.answer.route or (thread.latest_route if thread else None),
        given=tuple(dict.fromkeys([*(earlier.given if earlier else ()), *given])),
        history=before,
    )


def _explain(
    quotes: Sequence[Quote], gate: tuple[float, Basis], asked: bool = False
) -> Explanation:
    answers = [quote.answer for quote in quotes]
    firsts = [candidate for answer in answers for candidate in answer.candidates[:1]]
    ranked = [*firsts, *(candidate for answer in answers for candidate in answer.candidates[1:])]
    distinct: dict[str, Candidate] = {}
    for candidate in ranked:
        distinct.setdefault(candidate.id, candidate)
    return Explanation(
        score=max(answer.score for answer in answers),
        threshold=gate[0],
        threshold_basis=gate[1],
        ambiguous=asked or bool(answers[0].rivals),
        candidates=list(distinct.values()),
        intents=answers[0].intents,
    )
