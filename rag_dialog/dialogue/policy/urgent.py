"""The rules for a message that raises an alarm, and for an emergency that is going on."""

from collections.abc import Sequence

from rag_dialog.dialogue.policy.decision import Decision
from rag_dialog.dialogue.policy.facts import Facts
from rag_dialog.dialogue.search.searcher import SURE, answer_to, choose_subject
from rag_dialog.dialogue.state import Answer, Thread
from rag_dialog.dialogue.understand.alarms import CLEAR, Alarm
from rag_dialog.dialogue.understand.query import MOST_QUESTIONS, Query
from rag_dialog.knowledge.entries import Entry
from rag_dialog.messages import LONGEST_MESSAGE
from rag_dialog.retrieval.findings import Hit

_GUESS = 0.45  # under it, something seems wrong but no one route stands out
_NAMING = 0.3  # of a title's words: "chest" alone does not name "Chest pain at rest"
_STILL_POSSIBLE = 0.1  # of the best section's score
_RELATED = 0.15  # under it, a remark is about something else altogether


def sign_of_emergency(facts: Facts) -> Decision | None:
    """What a route lists among its `signs` does not take over from it, unless the user names it."""
    alarm, emergency = _sole_alarm(facts), facts.known.emergency
    if not (alarm and emergency and alarm.route in facts.routes[emergency].signs):
        return None
    if facts.routes[emergency].critical and alarm.clearness >= CLEAR:  # it was raised in doubt
        return None
    entry = facts.routes.find(alarm.route, facts.known)
    if (entry and _names(facts.query, entry)) or not _same_person(facts):
        return None
    return _raise(facts, [Alarm(emergency, alarm.clause)])


def answer_over_alarm(facts: Facts) -> Decision | None:
    """A surer answer is given in place of an unclear alarm's section, with a call for help."""
    alarm, routes, thread = _unclear_alarm(facts), facts.routes, facts.known.thread
    if not (alarm and routes.fallback):
        return None
    [answer], known, before = facts.results.whole
    best = facts.best(answer)
    if not best or answer.rivals or answer.score < SURE:
        return None
    if thread and thread.topic == best.topic and answer.score >= alarm.clearness:
        route = known.emergency or routes.fallback
    elif alarm.clearness >= _GUESS:
        return None
    elif owners := [name for name, topics in routes.topics.items() if best.topic in topics]:
        return _raise(facts, [alarm if alarm.route in owners else Alarm(owners[0], alarm.clause)])
    else:
        route = routes.fallback
    return facts.gate.decide([answer.but(route=route, score=1.0)], known, before)


def alarm_on_topic(facts: Facts) -> Decision | None:
    """An alarm is about the problem at hand if it is a guess, or that topic has its words."""
    alarm, routes, known = _unclear_alarm(facts), facts.routes, facts.known
    if not (alarm and routes.fallback and known.thread and _same_person(facts)):
        return None
    signs = routes.danger_signs(known)
    at_hand = _emergency(facts) or (routes.fallback if signs else None)
    explained = signs and not _emergency(facts) and facts.results.explained_by(signs)
    if at_hand and (alarm.clearness < _GUESS or explained):
        return _raise(facts, [Alarm(at_hand, alarm.clause)])
    return None


def urgent_route(facts: Facts) -> Decision | None:
    return _raise(facts, facts.message.alarms) if facts.message.alarms else None


def emergency_follow_up(facts: Facts) -> Decision | None:
    """A report that names no other topic is answered from the emergency's own."""
    if not ((thread := facts.known.thread) and thread.route):
        return None
    (answer, *others), known, before = facts.found
    same = answer.subject == facts.known.subject and not answer.presumed
    if others or not same or not (best := facts.best(answer)):
        return None
    held = _hold(facts, thread, thread.route, answer, best)
    return facts.gate.decide([held], known.but(history=before), before, True) if held else None


def _hold(facts: Facts, thread: Thread, route: str, answer: Answer, best: Entry) -> Answer | None:
    passes, on_topic = answer.score >= facts.likely, best.topic == thread.topic
    if passes and (variant := _variant_at_hand(facts, thread, route, best)):
        return answer.but(score=1.0).pointing_at(variant, route=route)
    named = facts.query.naming(best.title_terms)
    if facts.query.asks or (passes and not answer.rivals and (on_topic or named)):
        return None
    for candidate in [*answer.candidates, *(rival.candidate for rival in answer.rivals)]:
        entry = facts.outline.view.find(candidate.id)
        possible = passes and candidate.score >= _STILL_POSSIBLE * answer.score
        if possible and entry and entry.topic == thread.topic:
            return answer.pointing_at(entry)
    again = answer.but(score=1.0, route=route, candidates=(), rivals=())
    if thread.topic is None:  # a route with no section to go on in
        return again if passes else None
    procedure = next(map(facts.outline.view.find, thread.given), None)
    news = on_topic and answer.score >= _RELATED
    return again.pointing_at(procedure) if procedure and news else None


def _variant_at_hand(facts: Facts, thread: Thread, route: str, best: Entry) -> Entry | None:
    """Somebody in crisis must not get the steps for a helper, nor a helper theirs."""
    own, outline = facts.routes.find(route, facts.known), facts.outline
    if own is None or own.section.headings[:-1] != best.section.headings[:-1]:
        return None
    found, meant = (outline.choose(each, facts.known.subject) for each in (best, own))
    new = outline.label(best.section) and best.section.id not in thread.given
    return own if new and found and meant and found.entry.key != meant.entry.key else None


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


def _unclear_alarm(facts: Facts) -> Alarm | None:
    """That of a critical route is unclear only if it is a guess."""
    alarm = _sole_alarm(facts)
    clear = alarm and alarm.clearness >= (_GUESS if facts.routes[alarm.route].critical else CLEAR)
    return None if clear else alarm


def _emergency(facts: Facts) -> str | None:
    return None if facts.known.emergency == facts.routes.fallback else facts.known.emergency


def _same_person(facts: Facts) -> bool:
    return all(c.subject == facts.known.subject and not c.newcomer for c in facts.query.clauses)


def _names(query: Query, entry: Entry) -> bool:
    title = [term for term in entry.title_terms if len(term) > 1]
    return len(query.naming(entry.title_terms)) > _NAMING * len(title)
