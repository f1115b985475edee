"""Teaching a bot single questions. See docs/teaching.md."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime

from pydantic import ValidationError

from rag_dialog.dialogue.compose.quote import Composed
from rag_dialog.dialogue.outline import hint
from rag_dialog.dialogue.pipeline import rebuild, rehearse, understand
from rag_dialog.dialogue.reply import Status
from rag_dialog.dialogue.services import Services
from rag_dialog.dialogue.state import State
from rag_dialog.errors import ConflictError, MissingError, UsageError, explain
from rag_dialog.knowledge.entries import Entry
from rag_dialog.knowledge.filters import Filter, Where, make_filter
from rag_dialog.knowledge.lessons.lesson import MOST_EARLIER, Kind, Lesson
from rag_dialog.knowledge.lessons.places import Place
from rag_dialog.messages import LONGEST_MESSAGE, check_message
from rag_dialog.retrieval.lessons.leaning import names_an_aspect


class Lessons:
    """A bot's `lessons`. They are kept in its first index, for every bot that reads that."""

    def __init__(self, services: Services, clock: Callable[[], datetime], usable: bool) -> None:
        self._services, self._clock, self._usable = services, clock, usable
        self._stored = services.taught.stored

    def __iter__(self) -> Iterator[Lesson]:
        """Newest first."""
        return (each.lesson for each in self._stored.current())

    def teach(
        self,
        question: str,
        *,
        section: str | None = None,
        answer: str | None = None,
        title: str | None = None,
        uncovered: bool = False,
        earlier: Sequence[str] = (),
        follow_up: bool | None = None,
        where: Where | None = None,
    ) -> Lesson:
        """Give the `section` that answers it (an id or headings), an `answer`, or `uncovered`.

        `earlier` has the user's messages before it. A follow-up holds only after their section.
        """
        given: dict[Kind, object] = {"section": section, "answer": answer}
        kinds = [kind for kind, value in given.items() if value is not None]
        if len(kinds) + uncovered != 1:
            raise UsageError("A lesson takes one of `section`, `answer` and `uncovered=True`.")
        taught = {"kind": kinds[0] if kinds else "uncovered", "answer": answer, "title": title}
        return self._add(taught, question, section, earlier, follow_up, where)

    def confirm(
        self,
        question: str,
        *,
        section: str | None,
        earlier: Sequence[str] = (),
        where: Where | None = None,
    ) -> Lesson:
        """Adds a right reply to the regression set. With no `section`, that is a refusal."""
        return self._add({"kind": "confirmed"}, question, section, earlier, None, where)

    def undo(self, id: str) -> None:
        if not (found := [each for each in self if each.id == id]):
            raise MissingError(f"There is no lesson '{id:.40}'.")
        self._stored.delete(found)

    def orphans(self) -> list[Lesson]:
        """Those whose section has gone. They do nothing until it is back."""
        with self._services.bases.reading() as view:
            places = [(each, [each.section, each.after]) for each in self]
            return [each for each, own in places if not all(p.find(view) for p in own if p)]

    def dumps(self) -> str:
        """JSON lines, oldest first."""
        return "".join(f"{e.model_dump_json(exclude_defaults=True)}\n" for e in [*self][::-1])

    def loads(self, text: str) -> list[Lesson]:
        """Adds what `dumps` gave: all of it or, if a line is wrong, none."""
        self._check_usable()
        lines = enumerate(text.removeprefix("\ufeff").split("\n"), start=1)
        lessons = [_parse(line, number) for number, line in lines if line.strip()]
        self._stored.save(lessons)
        return lessons

    def _import(self, text: str) -> dict[str, int]:
        """`loads`, with the numbers that an owner is told."""
        ids = {each.id for each in self.loads(text)}
        return {"imported": len(ids), "orphaned": sum(each.id in ids for each in self.orphans())}

    def _covers(self, message: str, earlier: Sequence[str], where: Filter = ()) -> bool:
        """Whether this very question has been taught or confirmed. It searches for nothing."""
        if not (found := self._services.taught.book().on(message)):
            return False
        with self._services.bases.reading(where) as view:
            seen = set(self._services.bases.where)
            found = [e for e in found if set(e.where) <= seen and (not e.section or e.find(view))]
        return any(not each.after or each.earlier[-1:] == tuple(earlier[-1:]) for each in found)

    def _add(
        self,
        taught: Mapping[str, object],
        question: str,
        section: str | None,
        earlier: Sequence[str],
        follow_up: bool | None,
        where: Where | None,
    ) -> Lesson:
        self._check_usable()
        if isinstance(earlier, str):
            raise UsageError("`earlier` is a list of the user's messages, not one string.")
        question = check_message(question, "question")
        earlier = [each[:LONGEST_MESSAGE] for each in earlier[-MOST_EARLIER:] if each.strip()]
        state = rebuild(self._services, State(where=make_filter(where)), earlier, self._clock())
        with self._services.bases.reading(state.where):
            entry = None if section is None else self._section(section)
            scope = self._scope(state, question, entry, follow_up)
            seen = sorted(set(self._services.bases.where))
        fields = {**taught, **scope, "question": question, "earlier": earlier, "where": seen}
        fields["section"] = Place.of(entry.section) if entry else None
        try:
            lesson = Lesson.model_validate(fields).with_its_answer()
        except ValidationError as error:
            raise UsageError(f"This cannot be taught: {explain(error):.300}.") from error
        old = next((each for each in self if each.id == lesson.id), None)
        if old and _rests_on(lesson, old):
            lesson = old
        else:
            self._stored.save([lesson])
        if self._holds(lesson, composed := self._rehearse(lesson)):
            self._stored.note_reply(lesson := lesson.model_copy(update={"reply": composed.text}))
        return lesson

    def _section(self, name: str) -> Entry:
        view = self._services.bases.view
        if entry := view.find(name):
            return entry
        outline = view.outline()
        found = [each.id for each in outline if f" > {each.path}".endswith(f" > {name}")]
        if len(found) == 1 and (entry := view.find(found[0])):
            return entry
        if found:
            raise UsageError(
                f"{len(found)} sections are '{name}'. Give an id, such as '{found[0]}'."
            )
        raise UsageError(
            f"There is no section '{name:.200}'.{hint(name, [e.path for e in outline])}"
        )

    def _scope(
        self, state: State, question: str, entry: Entry | None, follow_up: bool | None
    ) -> dict[str, object]:
        """The fields of a lesson that say in which conversations it holds."""
        services, history = self._services, state.history
        if follow_up is None and history.memories:
            message = understand(services, state, question)
            result = services.searcher.search(message.query, message.known, history, False)
            asked = services.taught.asked(message.query.text, history, result.findings)
            if not (follow_up := asked.leans or names_an_aspect(asked.message, asked.view)):
                return {
                    "topic_assumed": bool(
                        entry and asked.has_been_on(entry) and not asked.names(entry)
                    )
                }
        if not follow_up:
            return {"anywhere": follow_up is False}
        for memory in history.memories[-1:]:
            if latest := services.bases.view.find(memory.focus[0].section):
                return {"after": Place.of(latest.section)}
        raise UsageError("A follow-up needs `earlier` messages that are on some topic.")

    def _rehearse(self, lesson: Lesson) -> Composed:
        now, own = self._clock(), self._services.bases.where
        blank = State(where=tuple(each for each in lesson.where if each not in own))
        state = rebuild(self._services, blank, lesson.earlier, now)
        return rehearse(self._services, state, lesson.question, now)[0]

    def _holds(self, lesson: Lesson, composed: Composed) -> bool:
        if lesson.section is None:
            return composed.outcome.status == Status.NOT_FOUND
        return composed.outcome.status == Status.ANSWERED and self._leads(lesson, composed)

    def _leads(self, lesson: Lesson, composed: Composed) -> bool:
        """Whether its section is the reply's best, or the one that the best changes."""
        with self._services.bases.reading() as view:
            entry = lesson.find(view)
        best = [e for q in composed.decision.leading[:1] for e in (*q.entries[:1], *q.older)]
        return bool(entry and entry.section.id in [each.section.id for each in best])

    def _check_usable(self) -> None:
        if not self._usable:
            raise ConflictError("This bot has no knowledge base to keep lessons in.")


def _rests_on(new: Lesson, old: Lesson) -> bool:
    """Whether it only confirms the old one, or points at its answer, and so must not replace it."""
    if (new.section and new.section.id) != (old.section and old.section.id):
        return False
    confirms = new.kind == "confirmed" and old.kind != "confirmed"
    return confirms or (new.kind == "section" and old.kind == "answer")


def _parse(line: str, number: int) -> Lesson:
    try:
        return Lesson.model_validate_json(line).with_its_answer()
    except ValidationError as error:
        raise UsageError(f"Line {number} is not a lesson: {explain(error):.300}.") from error
