"""The rules for a message that is searched for."""

from rag_dialog.dialogue.policy.decision import Decision
from rag_dialog.dialogue.policy.facts import Facts
from rag_dialog.dialogue.policy.navigation import for_subject
from rag_dialog.dialogue.search.searcher import SURE


def correction(facts: Facts) -> Decision | None:
    """A topic that the user denies is not given again. An emergency outlasts a mere denial."""
    if not (objection := facts.message.objection):
        return None
    if found := facts.results.correction:
        return facts.gate.decide(*found, fresh=True)
    if objection.strength == "protest" or facts.known.emergency:
        return None
    return facts.say("say.rephrase", known=facts.known.taken_back())


def corrected_person(facts: Facts) -> Decision | None:
    """A statement with no answer of its own shows that the last was for the wrong person."""
    thread, subject = facts.known.thread, facts.message.subject
    if not (thread and facts.message.corrects_subject) or facts.query.asks:
        return None
    entry = facts.best(thread.answers[0])
    procedure = entry and facts.outline.procedure(entry, ())
    if not procedure or facts.score >= facts.likely:
        return None
    given, needed = (facts.outline.choose(procedure, s) for s in (facts.known.subject, subject))
    return for_subject(facts, subject) if given != needed else None


def mere_remark(facts: Facts) -> Decision | None:
    """Amid a task, the history alone would make "next week" one more question on the last topic."""
    if not facts.options.optional:
        return None
    if facts.gated.kind == "answer" and facts.gated.score >= SURE:
        quote = facts.gated.told[0]
        source = quote.answer.evidence[0] if quote.answer.evidence else quote.entries[0].section
        if facts.query.shares_words(" ".join([*source.headings, source.text])):
            return None
    return Decision("leave to the flow", facts.known)


def not_found(facts: Facts) -> Decision | None:
    return facts.gated if facts.gated.kind == "refuse" else None


def ask_back(facts: Facts) -> Decision | None:
    return facts.gated if facts.gated.kind == "ask back" else None


def reference(facts: Facts) -> Decision | None:
    return facts.gated if facts.gated.told[0].answer.evidence else None


def answer(facts: Facts) -> Decision:
    return facts.gated
