"""Reads a message once, into all that the rest of the turn may know of it."""

from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass, replace

from rag_dialog.dialogue.facets import Subject
from rag_dialog.dialogue.settings import Settings
from rag_dialog.dialogue.state import Asked, Background
from rag_dialog.dialogue.understand.acts import COURTESIES, Act, ActReader
from rag_dialog.dialogue.understand.alarms import Alarm, AlarmReader
from rag_dialog.dialogue.understand.choices import Choice, understand_choice
from rag_dialog.dialogue.understand.objections import Objection, find_objection
from rag_dialog.dialogue.understand.query import Query
from rag_dialog.dialogue.understand.subject.ages import as_age
from rag_dialog.dialogue.understand.subject.reader import Reading, SubjectReader
from rag_dialog.messages import LONGEST_MESSAGE, check_length
from rag_dialog.models.encoder import Encoder
from rag_dialog.models.scales import Scale
from rag_dialog.text.language import Language, detect_language
from rag_dialog.text.pasted import telling_lines
from rag_dialog.text.terms import terms

_LONGEST_VALUE = 4  # words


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

    @property
    def subject(self) -> Subject:
        return self.query.clauses[-1].subject


class MessageReader:
    def __init__(
        self, settings: Settings, topics: Callable[[], Set[str]], encoder: Encoder, scale: Scale
    ) -> None:
        """`topics` gives the terms of the topics that have variants."""
        self._facets, self._subjects = settings.facets, SubjectReader(settings.facets, topics)
        self._alarms = settings.urgent and AlarmReader(settings.urgent, encoder, scale)
        self.acts = ActReader(encoder, scale)

    def read(self, text: str, known: Background, asked: Asked) -> Message:
        """Only an urgent message or a traceback may be over the limit. An opening turn has none."""
        if not text:
            return Message(text, known, Query(()))
        known = known.but(language=_language(text, known.language, asked))
        reading = None
        if self._alarms:
            latest = known.thread.latest_route if known.thread else None
            reading = self._about(self._alarms.excerpt(text, latest), known)
            # "Myself" says whom an answer is for, however like a crisis it sounds.
            answers = reading.only_speaker and known.thread and not known.emergency
            if not answers and (alarms := self._alarms.read(reading.clauses, latest)):
                return Message(text, known, Query(tuple(reading.clauses)), alarms)
        check_length(told := telling_lines(text))
        if reading is None or told != text:
            reading = self._about(told, known)
        return self._read(text if len(text) <= LONGEST_MESSAGE else told, known, reading, True)

    def read_aside(self, text: str, known: Background) -> Message:
        """In the middle of a task, "start again" and "next" are not about the last answer."""
        return self._read(text, known, self._about(text, known), moves=False)

    def query(self, text: str, subject: Subject) -> Query:
        """Of words that the turn adds to the message: an earlier one, or an LLM's rewriting."""
        return Query(tuple(self._subjects.read(text, subject).clauses))

    def _about(self, text: str, known: Background) -> Reading:
        facet = self._facets.get(known.question.facet or "") if known.question else None
        return self._subjects.read(as_age(text) if facet and facet.by_age else text, known.subject)

    def _read(self, text: str, known: Background, reading: Reading, moves: bool) -> Message:
        labels = [option.label for option in known.question.options] if known.question else []
        choice = understand_choice(text, labels) if labels else None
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


def _language(text: str, language: Language, asked: Asked) -> Language:
    """A name or a code in Latin letters, given in answer, does not turn Chinese into English."""
    value = text.isascii() and len(text.split()) <= min(_LONGEST_VALUE, len(terms(text[:200])))
    answers = asked.text and "?" not in text
    return language if value and answers else detect_language(text, language)
