"""Replies to a choice, a correction or a move from what the last answers were."""

from rag_dialog.dialogue.answering import name_options, numbered_steps
from rag_dialog.dialogue.facets import Subject
from rag_dialog.dialogue.inquiry import Inquiry
from rag_dialog.dialogue.reply import Status
from rag_dialog.dialogue.responder import Responder
from rag_dialog.dialogue.response import Response
from rag_dialog.dialogue.state import Answer, State, Thread, Trail
from rag_dialog.dialogue.texts import NOTHING_MORE, NOTHING_YET, REPHRASE, Localized
from rag_dialog.dialogue.understand.choices import understand_choice
from rag_dialog.knowledge.entries import Entry
from rag_dialog.retrieval.findings import Hit

_MOST_OPTIONS = 3


class Steering:
    def __init__(self, inquiry: Inquiry, responder: Responder) -> None:
        self._inquiry, self._responder, self._outline = inquiry, responder, inquiry.outline

    def settle_question(self, state: State, message: str, not_found: Localized) -> Response | None:
        """None unless a question is waiting and the message is only a choice."""
        if (question := state.question) is None or state.thread is None:
            return None
        choice = understand_choice(message, [option.label for option in question.options])
        if choice is None:
            return None
        answer = question.answer
        if choice == "neither":
            return self._refuse(state.taken_back())
        if (entry := self._inquiry.bases.view.find(question.options[choice].candidate.id)) is None:
            return self._refuse(state.taken_back())
        subject = answer.subject
        if name := question.facet:
            facet = self._responder.settings.facets[name]
            subject = subject.choosing(name, facet, entry.section.headings)
        chosen = answer.pointing_at(entry, subject=subject)
        return self._turn_to(state, state.thread, chosen, not_found)

    def change_subject(self, state: State, subject: Subject) -> Response:
        """Gives the topic's procedure again, for somebody else."""
        state = state.but(subject=subject)
        if (thread := state.thread) is None:
            return self._responder.say(state, NOTHING_YET)
        theirs = [each for each in thread.answers[1:] if each.subject.person == subject.person]
        if theirs and subject.person not in (None, thread.answers[0].subject.person):
            return self._responder.respond(state, theirs, thread.history)
        answer = thread.answers[0].but(subject=subject, route=thread.route, presumed=False)
        if not answer.rivals and (entry := self._entry(state, answer)):
            answer = answer.pointing_at(self._outline.procedure(entry, thread.given) or entry)
        return self._responder.respond(state, [answer], thread.history)

    def misled(self, state: State, subject: Subject) -> bool:
        """Whether this subject needs another variant than the last one given or asked about."""
        entry = state.thread and self._entry(state, state.thread.answers[0])
        if not entry or not (procedure := self._outline.procedure(entry, ())):
            return False
        before, after = (self._outline.choose(procedure, each) for each in (state.subject, subject))
        return before != after

    def repeat(self, state: State) -> Response:
        """Sections are read again, in the language now spoken. An emergency outlasts a refusal."""
        if (thread := state.thread) and (thread.route or not thread.interrupted):
            answers = [self._translated(state, answer) for answer in thread.answers]
            return self._responder.respond(state, answers, thread.history)
        said = [turn for turn in state.turns if turn.status != Status.SCRIPTED]
        if said:
            return self._refuse(state)
        return self._responder.say(state, state.opening.text if state.opening else NOTHING_YET)

    def go_on(self, state: State, step: int | None) -> Response:
        """Gives this step, or the step after the last one given, or else the next section."""
        if (thread := state.thread) is None:
            return self._responder.say(state, NOTHING_YET)
        answer = thread.answers[0].but(route=None)
        if state.question and not thread.given:
            return self.repeat(state)
        if (entry := self._entry(state, answer)) is None:
            return self._responder.say(state, NOTHING_MORE)
        step = step or (answer.step and answer.step + 1)
        if step in numbered_steps(entry.section):
            return self._turn_to(state, thread, answer.pointing_at(entry, step=step))
        given = (self._outline.find(section, state.language) for section in thread.given)
        after = self._outline.following(entry, answer.subject, {e.key for e in given if e})
        if after is None:
            return self._responder.say(state, NOTHING_MORE)
        return self._turn_to(state, thread, answer.pointing_at(after))

    def try_another(self, state: State) -> Response:
        """Gives the runner-up if it is now likely enough, and else asks."""
        thread = state.thread
        if thread and not thread.interrupted and not state.question:
            answer, state = thread.answers[0].but(evidence=()), state.but(trail=Trail())
            if answer.route:  # a false alarm, so search as for any other message
                clauses = self._inquiry.subjects.read(answer.message, answer.subject).clauses
                found = self._inquiry.search(state, clauses, thread.history)
                answer = self._inquiry.as_answer(state, found)
                topic = [
                    h.candidate.id for h in found.findings.hits if h.entry.topic == thread.topic
                ]
                thread = thread.model_copy(update={"given": (*thread.given, *topic)})
            if other := self._runner_up(state, thread, answer):
                return self._turn_to(state.but(history=thread.history), thread, other)
        return self._responder.say(state.taken_back(), REPHRASE)

    def _runner_up(self, state: State, thread: Thread, answer: Answer) -> Answer | None:
        """Scores are chances, so ruling a section out raises the others' in proportion."""
        left = [candidate for candidate in answer.candidates if candidate.id not in thread.given]
        ruled_out = sum(each.score for each in answer.candidates if each.id in thread.given)
        whole = max(1 - ruled_out, sum(candidate.score for candidate in left), 1e-6)
        hits = [
            Hit(entry, candidate).scoring(candidate.score / whole)
            for candidate in left
            if (entry := self._inquiry.bases.view.find(candidate.id))
        ]
        if not hits:
            return None
        threshold, _ = self._responder.gate()
        candidates = tuple(hit.candidate for hit in hits)
        answer = answer.but(candidates=candidates, score=candidates[0].score, rivals=(), step=None)
        if answer.score >= threshold:
            return answer
        leaders: dict[str, Hit] = {}
        for hit in hits:
            leaders.setdefault(hit.entry.topic, hit)
        options = name_options(list(leaders.values())[:_MOST_OPTIONS])
        together = min(sum(candidate.score for candidate in candidates), 1.0)
        askable = self._responder.settings.clarify and len(options) > 1 and together >= threshold
        return answer.but(score=together, rivals=options) if askable else None

    def _turn_to(
        self, state: State, thread: Thread, answer: Answer, not_found: Localized | None = None
    ) -> Response:
        """Gives an answer that the user led to, whose section is then surely the topic."""
        if not answer.rivals and (entry := self._inquiry.bases.view.find(answer.candidates[0].id)):
            state = state.but(history=thread.history.settling(answer.message, entry))
        return self._responder.respond(state, [answer], thread.history, not_found)

    def _refuse(self, state: State) -> Response:
        nothing = Answer(message="", subject=state.subject, score=0.0)
        return self._responder.respond(state, [nothing], state.history)

    def _translated(self, state: State, answer: Answer) -> Answer:
        entry = None if answer.rivals else self._entry(state, answer)
        if entry is None or entry.section.id == answer.candidates[0].id:
            return answer
        return answer.pointing_at(entry, step=answer.step)

    def _entry(self, state: State, answer: Answer) -> Entry | None:
        if answer.evidence or not answer.candidates:
            return None
        return self._outline.find(answer.candidates[0].id, state.language)
