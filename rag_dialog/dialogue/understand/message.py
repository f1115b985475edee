"""Reads a message once, into all that the rest of the turn may know of it."""

from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass, replace

from rag_dialog.classify.labelled import UNKNOWN
from rag_dialog.classify.tuned import TunedClassifier
from rag_dialog.dialogue.facets import Subject
from rag_dialog.dialogue.settings import Settings
from rag_dialog.dialogue.state import Asked, Background
from rag_dialog.dialogue.understand.acts import COURTESIES, Act, ActReader
from rag_dialog.dialogue.understand.alarms import Alarm
from rag_dialog.dialogue.understand.choices import Choice, understand_choice
from rag_dialog.dialogue.understand.extract.utterance import clause_stance, is_only_a_stance
from rag_dialog.dialogue.understand.objections import Objection, find_objection
from rag_dialog.dialogue.understand.query import Query
from rag_dialog.dialogue.understand.subject.ages import as_age
from rag_dialog.dialogue.understand.subject.reader import Reading, SubjectReader
from rag_dialog.dialogue.understand.triage import alarm_for
from rag_dialog.dialogue.understand.urgency import AlarmReader
from rag_dialog.messages import LONGEST_MESSAGE, check_length
from rag_dialog.models.encoder import Encoder
from rag_dialog.models.scales import Scale
from rag_dialog.text.clauses import split_clauses
from rag_dialog.text.language import Language, detect_language, plain_words
from rag_dialog.text.lexicon import cue
from rag_dialog.text.pasted import telling_lines
from rag_dialog.text.terms import terms

_LONGEST_VALUE = 4  # words
_WORTH_ASKING = 0.05  # an urgency


@dataclass(frozen=True)
class Message:
    text: str
    known: Background
    """The conversation so far, less what the message takes back."""
    query: Query
    """Without a leading "start over" or "not that"."""
    alarms: Sequence[Alarm] = ()
    act: Act | None = None
    choice: Choice | None = None
    """Among the options of the question that is waiting."""
    objection: Objection | None = None
    only_subject: bool = False
    """It says whom it is about, and nothing else."""
    stance: str | None = None
    """Its yes or no to a question in an emergency."""
    staying: float = 0.0
    """The tuned classifier's chance that it is on the problem at hand."""
    urgency: float = 0.0
    """And that help is needed, though it raised no alarm."""
    wants_the_rest: bool = False
    """Of the steps in an emergency."""

    @property
    def is_urgent(self) -> bool:
        """Then no flow, and no end of the conversation, may hold it up."""
        return bool(self.alarms or self.stance or self.wants_the_rest)

    @property
    def subject(self) -> Subject:
        return self.query.clauses[-1].subject


class MessageReader:
    def __init__(
        self,
        settings: Settings,
        topics: Callable[[], Set[str]],
        classifier: TunedClassifier | None,
        encoder: Encoder,
        scale: Scale,
    ) -> None:
        """`topics` gives the terms of the topics that have variants."""
        self._facets, self._subjects = settings.facets, SubjectReader(settings.facets, topics)
        self._urgent, self._classifier = settings.urgent, classifier
        self._alarms = settings.urgent and AlarmReader(settings.urgent, classifier, encoder, scale)
        self.acts = ActReader(encoder, scale)

    def read(self, text: str, known: Background, asked: Asked) -> Message:
        """Only an urgent message or a traceback may be over the limit. An opening turn has none."""
        if not text:
            return Message(text, known, Query(()))
        context = known.context._replace(label=self._label_at_hand(known))
        known = known.but(language=_language(text, known.language, asked), context=context)
        reading, stance = None, _stance(text, known, asked)
        if self._alarms and not (stance and is_only_a_stance(text)):
            latest = known.thread.latest_route if known.thread else None
            reading = self._about(self._alarms.excerpt(text, latest), known)
            # "Myself" says whom an answer is for, however like a crisis it sounds.
            answers = reading.only_speaker and known.thread and not known.emergency
            if not answers and (alarms := self._alarms.read(reading.clauses, latest, context)):
                stance = None if reading.only_subject else stance
                return Message(text, known, Query(tuple(reading.clauses)), alarms, stance=stance)
        check_length(told := telling_lines(text))
        if reading is None or told != text:
            reading = self._about(told, known)
        message = self._read(text if len(text) <= LONGEST_MESSAGE else told, known, reading, True)
        act, pending = message.act, known.thread and known.thread.pending and not asked.text
        triage = self._classifier and self._classifier.read(
            message.query.text, message.known.context
        )
        return replace(
            message,
            stance=None if message.only_subject else stance,
            staying=triage.chances.get(context.label or "", 0.0) if triage else 0.0,
            urgency=triage.urgency if triage else 0.0,
            wants_the_rest=bool(pending and act and act.sure and act.kind == "next"),
        )

    def doubt(self, message: Message) -> Alarm | None:
        """The alarm that a second opinion would raise, for a message that may be urgent."""
        urgent, classifier = self._urgent, self._classifier
        if not (urgent and message.text) or message.is_urgent or message.known.emergency:
            return None
        if classifier is None:
            return None if message.act else Alarm(next(iter(urgent.routes)), 0, sure=False)
        triage = classifier.read(message.query.text, message.known.context)
        return alarm_for(urgent, triage.chances, 0) if triage.urgency >= _WORTH_ASKING else None

    def read_aside(self, text: str, known: Background) -> Message:
        """In the middle of a task, "start again" and "next" are not about the last answer."""
        return self._read(text, known, self._about(text, known), moves=False)

    def query(self, text: str, subject: Subject) -> Query:
        """Of words that the turn adds to the message: an earlier one, or an LLM's rewriting."""
        return Query(tuple(self._subjects.read(text, subject).clauses))

    def _label_at_hand(self, known: Background) -> str | None:
        if not (self._classifier and (thread := known.thread)):
            return None
        route = self._urgent.routes[thread.route] if self._urgent and thread.route else None
        if route and route.label and not thread.answers[0].doubt:
            return route.label
        if thread.topic:
            return self._classifier.label_of(thread.topic.partition("\n")[0])
        return UNKNOWN if route and UNKNOWN in self._classifier.labels else None

    def _about(self, text: str, known: Background) -> Reading:
        facet = self._facets.get(known.question.facet or "") if known.question else None
        return self._subjects.read(as_age(text) if facet and facet.by_age else text, known.subject)

    def _read(self, text: str, known: Background, reading: Reading, moves: bool) -> Message:
        labels = [option.label for option in known.question.options] if known.question else []
        choice = understand_choice(text, labels, numbered=True) if labels else None
        act = (
            self.acts.read(text, bool(known.earlier or known.unsearched))
            if choice is None
            else None
        )
        act = act if act and (moves or act.kind in COURTESIES) else None
        if act and act.rest and not reading.only_subject:
            if act.kind == "restart":
                known = known.after_restart()
            elif not self._about(act.rest, known).only_subject:
                known = known.taken_back()
            rest = self._read(act.rest, known, self._about(act.rest, known), moves)
            return replace(rest, text=text)
        query, objection = Query(tuple(reading.clauses)), find_objection(text, known)
        only_subject = reading.only_subject and not known.consulted
        return Message(text, known, query, (), act, choice, objection, only_subject)


def _stance(text: str, known: Background, asked: Asked) -> str | None:
    """Only while the question is the last thing said. "OK" and "that's not it" are no answers."""
    thread = known.thread
    doubt = thread.answers[0].doubt if thread and not (thread.interrupted or asked.text) else None
    if not (doubt and doubt.waiting):
        return None
    clause = "".join(split_clauses(text[:200])[:1])
    stance = None if cue("stances.no_answer").match(plain_words(clause)) else clause_stance(clause)
    return stance if stance in ("yes", "no") else None


def _language(text: str, language: Language, asked: Asked) -> Language:
    """A name or a code in Latin letters, given in answer, does not turn Chinese into English."""
    value = text.isascii() and len(text.split()) <= min(_LONGEST_VALUE, len(terms(text[:200])))
    answers = asked.text and "?" not in text
    return language if value and answers else detect_language(text, language)
