"""The rules for a message that raises an alarm, and for an emergency that is going on."""

from collections.abc import Sequence
from dataclasses import replace

from rag_dialog.dialogue.policy.decision import Decision
from rag_dialog.dialogue.policy.facts import Facts
from rag_dialog.dialogue.search.searcher import LIKELY, SURE, answer_to, choose_subject
from rag_dialog.dialogue.state import Answer, Thread
from rag_dialog.dialogue.understand.alarms import CLEAR, Alarm
from rag_dialog.dialogue.understand.query import MOST_QUESTIONS, Query
from rag_dialog.knowledge.entries import Entry
from rag_dialog.messages import LONGEST_MESSAGE
from rag_dialog.retrieval.findings import Hit

_GUESS = 0.45
_GUESS_IF_CRITICAL = 0.4
_BRIEF = 4  # words
_LEAD_OF_THE_TOPIC = 0.2
_LEAD_OF_ANOTHER = 0.4
_NAMING = 0.3  # of a title's words: "chest" alone does not name "Heart attack (chest pain)"
_SURE_OF_ANOTHER = 0.9
_STILL_POSSIBLE = 0.1  # of the best section's score
_RELATED = 0.15


def sign_of_emergency(facts: Facts) -> Decision | None:
    """What the route at hand lists among its `signs` does not take over from it."""
    alarm, emergency = _sole_alarm(facts), facts.known.emergency
    if alarm and emergency and _is_a_sign(facts, alarm):
        return _raise(facts, [Alarm(emergency, alarm.clause)])
    return None


def answer_over_alarm(facts: Facts) -> Decision | None:
    alarm, routes, known = _sole_alarm(facts), facts.routes, facts.known
    if alarm is None or alarm.clearness >= CLEAR:
        return None
    guess, route = _is_a_guess(facts, alarm), routes[alarm.route]
    if not guess and (not routes.fallback or route.critical or route.call or not route.section):
        return None
    [answer], after, before = facts.results.whole
    if not (best := facts.best(answer)) or answer.rivals or answer.score < SURE:
        return None
    continued = known.thread is not None and known.thread.topic == best.topic
    calling = (known.emergency or routes.fallback) if continued else None
    if not guess:
        lead = _LEAD_OF_THE_TOPIC if continued and _same_person(facts) else _LEAD_OF_ANOTHER
        if answer.score < alarm.clearness + lead or best.topic in routes.topics[alarm.route]:
            return None
        calling = calling or routes.fallback
    owners = [name for name, each in routes.topics.items() if best.topic in each]
    if owners and not continued:
        other = replace(alarm, route=alarm.route if alarm.route in owners else owners[0])
        held = known.emergency if _is_a_sign(facts, other) else None
        return _raise(facts, [Alarm(held or other.route, alarm.clause)])
    answer = answer.but(route=calling, score=1.0) if calling else answer
    decision = facts.gate.decide([answer], after, before)
    return decision if decision.kind in ("answer", "urgent") else None


def alarm_on_topic(facts: Facts) -> Decision | None:
    alarm, routes, thread = _sole_alarm(facts), facts.routes, facts.known.thread
    if not (alarm and thread and alarm.clearness < CLEAR and _is_a_guess(facts, alarm)):
        return None
    grave = routes[alarm.route].critical and alarm.clearness >= _GUESS_IF_CRITICAL
    may_stay = _is_a_remark(facts, alarm) or (routes.fallback and not grave and _same_person(facts))
    if not may_stay or thread.topic in routes.topics[alarm.route]:
        return None
    at_hand = _emergency(facts) or (routes.fallback if routes.danger_signs(facts.known) else None)
    return _raise(facts, [Alarm(at_hand, alarm.clause)]) if at_hand else None


def urgent_route(facts: Facts) -> Decision | None:
    return _raise(facts, facts.message.alarms) if facts.message.alarms else None


def emergency_follow_up(facts: Facts) -> Decision | None:
    """An answer from the emergency's own topic, in place of a guess, a question or a refusal."""
    if not ((thread := facts.known.thread) and thread.route):
        return None
    (answer, *others), known, before = facts.found
    same = answer.subject == facts.known.subject and not answer.presumed
    if others or not same or not (best := facts.best(answer)):
        return None
    held = _hold(facts, thread, thread.route, answer, best)
    return facts.gate.decide([held], known.but(history=before), before, True) if held else None


def _hold(facts: Facts, thread: Thread, route: str, answer: Answer, best: Entry) -> Answer | None:
    query, routes = facts.query, facts.routes
    if answer.score < facts.likely:
        news = best.topic == thread.topic and not query.asks and answer.score >= _RELATED
        return _again(facts, thread, answer) if news else None
    if variant := _variant_at_hand(facts, thread, route, best):
        return answer.but(score=1.0).pointing_at(variant, route=route)
    a_sign = any(best.topic in routes.topics[each] for each in routes[route].signs)
    if a_sign and thread.given and not (_names(query, best) or query.asks):
        return _again(facts, thread, answer)
    named = query.naming(best.title_terms)
    if not answer.rivals and (
        best.topic == thread.topic or named or answer.score >= _SURE_OF_ANOTHER
    ):
        return None
    for candidate in [*answer.candidates, *(rival.candidate for rival in answer.rivals)]:
        entry = facts.outline.view.find(candidate.id)
        possible = candidate.score >= _STILL_POSSIBLE * answer.score
        if entry and entry.topic == thread.topic and possible:
            return answer.pointing_at(entry)
    if named or query.asks:  # or no other subject could ever come up
        return None
    if thread.topic is None:  # a route with no section to go on in
        return answer.but(score=1.0, route=route, candidates=(), rivals=())
    return _again(facts, thread, answer) if answer.rivals or answer.score < LIKELY else None


def _variant_at_hand(facts: Facts, thread: Thread, route: str, best: Entry) -> Entry | None:
    """Somebody in crisis must not get the steps for a helper, nor a helper theirs."""
    own, outline = facts.routes.find(route, facts.known), facts.outline
    if own is None or own.section.headings[:-1] != best.section.headings[:-1]:
        return None
    found, meant = (outline.choose(each, facts.known.subject) for each in (best, own))
    new = outline.label(best.section) and best.section.id not in thread.given
    return own if new and found and meant and found.entry.key != meant.entry.key else None


def _again(facts: Facts, thread: Thread, answer: Answer) -> Answer | None:
    procedure = next(map(facts.outline.view.find, thread.given), None)
    return answer.but(score=1.0).pointing_at(procedure, route=thread.route) if procedure else None


def _raise(facts: Facts, alarms: Sequence[Alarm]) -> Decision:
    """Answers the alarms, the most urgent first, and then any other problem in the message."""
    entries = {each.route: facts.routes.find(each.route, facts.known) for each in alarms}
    kept = _distinct(facts, alarms)
    raised, found = [each.clause for each in alarms], [*filter(None, entries.values())]
    others, known, before = facts.results.beside_alarms(raised, found)
    answers = [*(_answer(facts, each, entries[each.route]) for each in kept), *others]
    if not answers[1:] and (cause := _cause(facts, kept[0])):
        answers.append(answers[0].pointing_at(cause, route=None))
    for answer in reversed(answers):
        if answer.route and (entry := entries[answer.route]):
            known = known.but(history=known.history.settling(answer.message, entry))
    return facts.gate.decide(answers, known, before)


def _distinct(facts: Facts, alarms: Sequence[Alarm]) -> list[Alarm]:
    """One person gets a second procedure only for what an earlier one does not cover."""
    kept: list[Alarm] = []
    clauses, routes = facts.query.clauses, facts.routes
    for alarm in alarms:
        theirs = [
            e.route for e in kept if clauses[e.clause].subject == clauses[alarm.clause].subject
        ]
        if not any(alarm.route in (name, *routes[name].covers) for name in theirs):
            kept.append(alarm)
    return sorted(kept, key=lambda each: list(routes.topics).index(each.route))[:MOST_QUESTIONS]


def _answer(facts: Facts, alarm: Alarm, entry: Entry | None) -> Answer:
    known, clause = facts.known, facts.query.clauses[alarm.clause]
    theirs = Query(tuple(each for each in facts.query.clauses if each.subject == clause.subject))
    subject = choose_subject(known, Query((clause,)), entry, sure=True)
    answer = answer_to(theirs, subject, 1.0).but(route=alarm.route)
    if entry is None:
        return answer
    given = known.emergency == alarm.route and not clause.newcomer
    answer = answer.pointing_at(entry, presumed=subject == known.subject and not given)
    related = [Hit.of(each, 0.0, 0.0).candidate for each in facts.outline.topic(entry)]
    return answer.but(candidates=(*answer.candidates, *related))


def _cause(facts: Facts, alarm: Alarm) -> Entry | None:
    """The danger signs of the topic at hand come with a new alarm, which it may have caused."""
    route = facts.routes[alarm.route]
    fitting = route.section and route.warnings and not route.critical
    if not fitting or _emergency(facts) or not _same_person(facts):
        return None
    signs = facts.routes.danger_signs(facts.known)
    return signs if signs and signs.topic not in facts.routes.topics[alarm.route] else None


def _sole_alarm(facts: Facts) -> Alarm | None:
    alarms = facts.message.alarms
    return alarms[0] if len(alarms) == 1 and len(facts.message.text) <= LONGEST_MESSAGE else None


def _is_a_sign(facts: Facts, alarm: Alarm) -> bool:
    """A critical route is raised in doubt, so a clear sign does take over from it."""
    route = facts.routes[facts.known.emergency] if facts.known.emergency else None
    if not route or alarm.route not in route.signs or (route.critical and alarm.clearness >= CLEAR):
        return False
    entry = facts.routes.find(alarm.route, facts.known)
    named = entry and any(_names(each, entry) for each in facts.query.each_clause)
    return not named and _same_person(facts)


def _is_a_guess(facts: Facts, alarm: Alarm) -> bool:
    return alarm.clearness < _GUESS or _is_a_remark(facts, alarm)


def _is_a_remark(facts: Facts, alarm: Alarm) -> bool:
    return (
        _emergency(facts) not in (None, alarm.route)
        and not facts.routes[alarm.route].critical
        and _same_person(facts)
        and facts.query.length <= _BRIEF
    )


def _emergency(facts: Facts) -> str | None:
    return None if facts.known.emergency == facts.routes.fallback else facts.known.emergency


def _same_person(facts: Facts) -> bool:
    return all(c.subject == facts.known.subject and not c.newcomer for c in facts.query.clauses)


def _names(query: Query, entry: Entry) -> bool:
    title = [term for term in entry.title_terms if len(term) > 1]
    return len(query.naming(entry.title_terms)) > _NAMING * len(title)
