"""The rules of a turn. The first that applies decides it, and `why()` gives its name."""

from collections.abc import Callable

from rag_dialog.dialogue.policy import navigation, questions, urgent
from rag_dialog.dialogue.policy.decision import Decision
from rag_dialog.dialogue.policy.facts import Facts

RULES: list[Callable[[Facts], Decision | None]] = [
    urgent.sign_of_emergency,
    urgent.answer_over_alarm,
    urgent.alarm_on_topic,
    urgent.urgent_route,
    questions.mere_remark,
    navigation.other_person,
    navigation.choice,
    navigation.hand_over,
    navigation.restart,
    navigation.rejection,
    navigation.repeat,
    navigation.next_step,
    navigation.courtesy,
    questions.correction,
    questions.corrected_person,
    urgent.emergency_follow_up,
    questions.not_found,
    questions.ask_back,
    questions.reference,
    questions.answer,
]


def decide(facts: Facts) -> Decision:
    for rule in RULES:
        if decision := rule(facts):
            return decision.but(rule=rule.__name__, threshold=facts.gate.setting)
    raise AssertionError("the last rule always applies")
