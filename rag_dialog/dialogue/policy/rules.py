"""The rules of a turn. The first that applies decides it, and `why()` gives its name."""

from collections.abc import Callable

from rag_dialog.dialogue.policy import emergency, follow_ups, navigation, urgent
from rag_dialog.dialogue.policy.decision import Decision
from rag_dialog.dialogue.policy.facts import Facts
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


def lesson(facts: Facts) -> Decision | None:
    found = facts.results.taught
    return found and facts.gate.decide(*found, fresh=True)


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


RULES: list[Callable[[Facts], Decision | None]] = [
    urgent.answer_to_dispatcher,
    urgent.sign_of_emergency,
    urgent.answer_over_alarm,
    urgent.alarm_on_topic,
    urgent.urgent_route,
    mere_remark,
    navigation.other_person,
    navigation.choice,
    lesson,
    navigation.hand_over,
    navigation.restart,
    navigation.rejection,
    navigation.repeat,
    navigation.next_step,
    navigation.example,
    navigation.courtesy,
    correction,
    emergency.emergency_follow_up,
    follow_ups.detail,
    not_found,
    ask_back,
    reference,
    answer,
]


def decide(facts: Facts) -> Decision:
    for rule in RULES:
        if decision := rule(facts):
            decision = emergency.with_caution(facts, decision)
            return decision.but(rule=rule.__name__, threshold=facts.gate.setting)
    raise AssertionError("the last rule always applies")
