"""Keeps lessons among an index's settings, where each replica finds them on its next turn."""

from collections.abc import Collection, Sequence
from secrets import token_hex

from pydantic import BaseModel, ValidationError

from rag_dialog.errors import ConflictError, RagDialogError
from rag_dialog.knowledge.indexing.embedding import Embedder
from rag_dialog.knowledge.lessons.lesson import Lesson
from rag_dialog.knowledge.lessons.places import LESSONS
from rag_dialog.knowledge.passages import place_sections
from rag_dialog.knowledge.stores.rows import pack_vectors, unpack_vectors
from rag_dialog.knowledge.stores.store import Store
from rag_dialog.knowledge.stores.writes import TAUGHT, Writes
from rag_dialog.models.backend import Floats
from rag_dialog.models.encoder import Encoder
from rag_dialog.text.language import detect_language

MOST_LESSONS = 10_000

_LESSON, _REVISION = f"{TAUGHT}lesson ", f"{TAUGHT}revision"


class Embedded(BaseModel, frozen=True, ser_json_bytes="base64", val_json_bytes="base64"):
    """A lesson with its question's vectors, so that no process has to make them again."""

    lesson: Lesson
    encoder: str
    packed: tuple[bytes, ...]

    @classmethod
    def of(cls, lesson: Lesson, encoder: Encoder) -> "Embedded":
        packed = tuple(map(pack_vectors, embed_question(lesson.question, encoder)))
        return cls(lesson=lesson, encoder=encoder.name, packed=packed)

    @property
    def vectors(self) -> list[Floats]:
        return [*map(unpack_vectors, self.packed)]


def embed_question(question: str, encoder: Encoder) -> list[Floats]:
    """The encoder's vector, and for English that of its English one."""
    english = encoder.english if detect_language(question) == "en" else None
    return [each.embed_recent(question) for each in (encoder, english) if each]


class StoredLessons:
    def __init__(self, store: Store, encoder: Encoder) -> None:
        self._store, self._encoder = store, encoder
        self._read: tuple[str | None, dict[str, Embedded], tuple[Embedded, ...]] = None, {}, ()

    def current(self) -> tuple[Embedded, ...]:
        """Newest first. It is the same object until they change."""
        revision, (known, parsed, lessons) = self._store.setting(_REVISION), self._read
        if revision != known:
            query = "SELECT value FROM settings WHERE name LIKE ?"
            rows = self._store.database.rows(query, f"{_LESSON}%")
            parsed = {row: parsed.get(row) or self._parse(row) for (row,) in rows}
            lessons = tuple(sorted(parsed.values(), key=lambda e: e.lesson.time, reverse=True))
            self._read = revision, parsed, lessons
        return lessons

    def save(self, lessons: Sequence[Lesson]) -> None:
        """All or none. Each takes the place of any on the same question."""
        latest = {lesson.id: lesson for lesson in lessons}
        self._check_room(latest)
        rows = {
            _LESSON + id: Embedded.of(lesson, self._encoder).model_dump_json()
            for id, lesson in latest.items()
        }
        embedder = Embedder(self._encoder, {})
        sections = filter(None, (lesson.answer_section for lesson in latest.values()))
        answers = [embedder.embed(placed) for each in sections for placed in place_sections([each])]
        with self._store.writing() as writes:
            self._drop(writes, latest.values())
            writes.save_settings(rows)
            for entry in answers:
                writes.add(entry)
        self._store.save_derived()

    def note_reply(self, lesson: Lesson) -> None:
        """Unless it has been undone or replaced meanwhile."""
        row = Embedded.of(lesson, self._encoder).model_dump_json()
        with self._store.writing() as writes:
            held = self._store.setting(_LESSON + lesson.id)
            if held and self._parse(held).lesson.time == lesson.time:
                writes.save_settings({_LESSON + lesson.id: row, _REVISION: token_hex(8)})

    def delete(self, lessons: Collection[Lesson]) -> None:
        with self._store.writing() as writes:
            self._drop(writes, lessons)
        self._store.save_derived()

    def _drop(self, writes: Writes, lessons: Collection[Lesson]) -> None:
        for lesson in lessons:
            writes.drop_setting(_LESSON + lesson.id)
            held = self._store.held(lesson.answer_id)
            writes.drop([held.key] if held and held.document == LESSONS else [])
        writes.save_settings({_REVISION: token_hex(8)})

    def _check_room(self, ids: Collection[str]) -> None:
        if (count := len({*ids, *(each.lesson.id for each in self.current())})) > MOST_LESSONS:
            raise ConflictError(
                f"That makes {count:,} lessons, and an index holds {MOST_LESSONS:,}. "
                "Undo some, or move their questions into an FAQ."
            )

    def _parse(self, row: str) -> Embedded:
        try:
            held = Embedded.model_validate_json(row)
        except ValidationError as error:
            raise RagDialogError(
                f"A lesson in {self._store.location} is damaged, or a later release wrote it."
            ) from error
        same = held.encoder == self._encoder.name  # else the index has been embedded again
        return held if same else Embedded.of(held.lesson, self._encoder)
