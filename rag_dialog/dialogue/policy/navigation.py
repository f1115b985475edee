"""The rules for a message that steers the conversation, and asks nothing new."""

from rag_dialog.dialogue.outline import name_options
from rag_dialog.dialogue.policy.decision import Decision
from rag_dialog.dialogue.policy.facts import Facts
from rag_dialog.dialogue.state import Answer, Background, Thread, Trail
from rag_dialog.dialogue.steps import numbered_steps
from rag_dialog.dialogue.understand.acts import COURTESIES, Act
from rag_dialog.retrieval.findings import Hit
from rag_dialog.retrieval.illustrations import illustration_of
from rag_dialog.retrieval.short_answers import its_example

_MOST_OPTIONS = 3


def other_person(facts: Facts) -> Decision | None:
    """ "No, I meant the child" gets the last procedure again, for them."""
    if not facts.message.only_subject:
        return None
    subject = facts.message.subject
    known, thread = facts.known.but(subject=subject), facts.known.thread
    if thread is None:
        return facts.say("say.nothing_yet", known=known)
    theirs = [each for each in thread.answers[1:] if each.subject.person == subject.person]
    if theirs and subject.person not in (None, thread.answers[0].subject.person):
        return facts.gate.decide(theirs, known, thread.history)
    answer = thread.answers[0].but(
        subject=subject, route=thread.route, presumed=False, further=False
    )
    if not answer.rivals and (entry := facts.best(answer)):
        answer = answer.pointing_at(facts.outline.procedure(entry, thread.given) or entry)
    return facts.gate.decide([answer], known, thread.history)


def choice(facts: Facts) -> Decision | None:
    known, chosen = facts.known, facts.message.choice
    if chosen is None or not (known.question and known.thread):
        return None
    answer, facet = known.question.answer, known.question.facet
    option = None if chosen == "neither" else known.question.options[chosen]
    if not (option and (entry := facts.outline.view.find(option.candidate.id))):
        return _refuse(facts, known.taken_back())
    subject = answer.subject
    if facet:
        subject = subject.choosing(facet, facts.outline.facets[facet], entry.section.headings)
    answer = answer.pointing_at(entry, subject=subject)
    if option.candidate.part and not facet:  # a clause that several documents have
        answer = answer.but(candidates=(option.candidate,))
    return _turn_to(facts, known, known.thread, answer, fresh=True)


def hand_over(facts: Facts) -> Decision | None:
    return Decision("hand over", facts.known.but(question=None)) if _act(facts, "person") else None


def restart(facts: Facts) -> Decision | None:
    if not _act(facts, "restart"):
        return None
    return facts.say("say.restarted", known=facts.known.after_restart())


def rejection(facts: Facts) -> Decision | None:
    """ "That is not it" gets the runner-up if that is now likely enough, and else a question."""
    if not _act(facts, "wrong"):
        return None
    known, thread = facts.known, facts.known.thread
    if thread and not thread.interrupted and not known.question:
        answer, given = thread.answers[0].but(evidence=()), set(thread.given)
        if answer.route:
            given |= {each.id for each in answer.candidates}  # which are all of its topic
            answer = facts.results.without_alarm(answer, thread.history)
        if other := _runner_up(facts, answer, given):
            return _turn_to(facts, known.but(history=thread.history, trail=Trail()), thread, other)
    return facts.say("say.rephrase", known=known.taken_back())


def repeat(facts: Facts) -> Decision | None:
    return _repeat(facts) if _act(facts, "repeat") else None


def next_step(facts: Facts) -> Decision | None:
    """Gives the step that is named or due, or all of a section that was cut, or the next."""
    if not (act := _act(facts, "next")):
        return None
    known, thread = facts.known, facts.known.thread
    if thread is None:
        return None if act.step and _is_written(facts) else facts.say("say.nothing_yet")
    if known.question and not thread.given:
        return _repeat(facts)
    answer = thread.answers[0].but(route=None)
    if (entry := facts.best(answer)) is None:
        return facts.say("say.nothing_more")
    step = act.step or (answer.step and answer.step + 1)
    if step in numbered_steps(entry.section):
        return _turn_to(facts, known, thread, answer.pointing_at(entry, step=step))
    if thread.pending:
        return facts.gate.decide([*map(facts.translated, thread.pending)], known, thread.history)
    if answer.candidates[0].part and not (answer.further and entry.section.id in thread.given):
        return _turn_to(facts, known, thread, answer.pointing_at(entry))
    given = (facts.outline.find(section, known.language) for section in thread.given)
    if after := facts.outline.following(
        entry, answer.subject, {each.key for each in given if each}
    ):
        return _turn_to(facts, known, thread, answer.pointing_at(after))
    return facts.say("say.nothing_more")


def example(facts: Facts) -> Decision | None:
    """Gives that of the last answer. Where there is none, the message is searched."""
    known, thread = facts.known, facts.known.thread
    if not (_act(facts, "example") and thread and thread.given) or thread.interrupted:
        return None
    answer = thread.answers[0].but(route=None)
    entry = facts.best(answer)
    if not (entry and (found := illustration_of(entry, facts.outline.topic(entry)))):
        return None
    part = its_example(entry.section, answer.candidates[0].part) if found is entry else None
    hit = Hit.of(found, answer.score, similarity=0.0).quoting(part)
    return _turn_to(facts, known, thread, answer.pointing_at(found, candidates=(hit.candidate,)))


def courtesy(facts: Facts) -> Decision | None:
    act = _act(facts, *COURTESIES, "stay")
    return act and facts.say("say.courtesy", act.kind.replace("stay", "acknowledgement"))


def _act(facts: Facts, *kinds: str) -> Act | None:
    """One that is only guessed gives way to an answer, and needs an answer to be about.

    In an emergency, a guessed wish about a person is more likely a part of the trouble.
    """
    act, thread = facts.message.act, facts.known.thread
    if act is None or act.kind not in kinds:
        return None
    idle = act.kind in ("wrong", "repeat", "next") and (thread is None or thread.interrupted)
    idle = idle or (act.kind in ("person", "stay") and bool(facts.known.emergency))
    return act if act.sure or not (idle or facts.score >= act.score) else None


def _is_written(facts: Facts) -> bool:
    """Whether a document has these very words, as one with "Step 3:" has."""
    found = facts.gated.told[0].entries[:1] if facts.gated.kind == "answer" else ()
    return any(map(facts.results.explained_by, found))


def _repeat(facts: Facts) -> Decision:
    """Sections are read again, in the language now spoken. An emergency outlasts a refusal."""
    known, thread = facts.known, facts.known.thread
    if thread and (thread.route or not thread.interrupted):
        answers = [facts.translated(answer) for answer in thread.answers]
        return facts.gate.decide(answers, known, thread.history)
    if known.earlier:
        return _refuse(facts, known)
    return (
        Decision("say", known, text=known.opening)
        if known.opening
        else facts.say("say.nothing_yet")
    )


def _runner_up(facts: Facts, answer: Answer, given: set[str]) -> Answer | None:
    """Scores are chances, so ruling a section out raises the others' in proportion."""
    left = [candidate for candidate in answer.candidates if candidate.id not in given]
    ruled_out = sum(each.score for each in answer.candidates if each.id in given)
    whole = max(1 - ruled_out, sum(candidate.score for candidate in left), 1e-6)
    found = ((facts.outline.view.find(candidate.id), candidate) for candidate in left)
    hits = [Hit(entry, each).scoring(each.score / whole) for entry, each in found if entry]
    if not hits:
        return None
    candidates = tuple(hit.candidate for hit in hits)
    answer = answer.but(candidates=candidates, score=candidates[0].score, rivals=(), step=None)
    if answer.score >= facts.gate.threshold:
        return answer
    leaders: dict[str, Hit] = {}
    for hit in hits:
        leaders.setdefault(hit.entry.topic, hit)
    options = name_options(list(leaders.values())[:_MOST_OPTIONS])
    together = min(sum(candidate.score for candidate in candidates), 1.0)
    askable = facts.gate.may_ask and len(options) > 1 and together >= facts.gate.threshold
    return answer.but(score=together, rivals=options) if askable else None


def _turn_to(
    facts: Facts, known: Background, thread: Thread, answer: Answer, fresh: bool = False
) -> Decision:
    """Gives an answer that the user led to, whose section is then surely the topic."""
    if not answer.rivals and (entry := facts.outline.view.find(answer.candidates[0].id)):
        known = known.but(history=thread.history.settling(answer.message, entry))
    return facts.gate.decide([answer], known, thread.history, fresh)


def _refuse(facts: Facts, known: Background) -> Decision:
    return facts.gate.decide(
        [Answer(message="", subject=known.subject, score=0.0)], known, known.history
    )
