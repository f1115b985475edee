"""Brings an owner's lessons to bear on a turn's searches."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from rag_dialog.knowledge.bases import Bases
from rag_dialog.knowledge.lessons.lesson import Lesson
from rag_dialog.knowledge.lessons.stored import Embedded, StoredLessons
from rag_dialog.models.encoder import Encoder
from rag_dialog.retrieval.findings import Findings, Retriever
from rag_dialog.retrieval.history import History
from rag_dialog.retrieval.lessons.applying import Asked, Rewordings, settle
from rag_dialog.retrieval.lessons.book import Book
from rag_dialog.retrieval.lessons.leaning import leans_on_history
from rag_dialog.retrieval.probes import AspectReader
from rag_dialog.retrieval.retriever import TopicRetriever
from rag_dialog.retrieval.translations import Translations
from rag_dialog.retrieval.weights import shipped_lesson_weights, shipped_probes


class Taught:
    def __init__(
        self, bases: Bases, encoder: Encoder, translations: Translations, retriever: Retriever
    ) -> None:
        scale, self.stored = translations.scale, StoredLessons(bases.first, encoder)
        self.rewordings: Rewordings | None = None
        """Only a score that is a chance has odds to shift."""
        if isinstance(retriever, TopicRetriever):
            models = encoder, scale, retriever.score_pairs, translations.localize
            self.rewordings = Rewordings(*models, shipped_lesson_weights())
        self._bases, self._encoder = bases, encoder
        self._aspects = AspectReader(shipped_probes(), use_vectors=scale.native)
        self._latest: tuple[tuple[Embedded, ...], Book] = (), Book(())
        self._aside = threading.local()

    def book(self) -> Book:
        current, (known, book) = self.stored.current(), self._latest
        if current is not known:
            self._latest = _, book = current, Book(current)
        return book.without(aside) if (aside := getattr(self._aside, "lesson", None)) else book

    @contextmanager
    def setting_aside(self, lesson: Lesson) -> Iterator[None]:
        """This thread's turns go without it meanwhile."""
        self._aside.lesson = lesson
        try:
            yield
        finally:
            self._aside.lesson = None

    def asked(self, message: str, history: History, findings: Findings) -> Asked:
        leans = leans_on_history(message, history, findings, self._aspects, self._encoder)
        return Asked(message, history, leans, self._bases.where, self._bases.view)

    def apply(
        self, book: Book, message: str, history: History, findings: Findings, quick: bool
    ) -> Findings:
        asked = self.asked(message, history, findings)
        for lesson in filter(asked.meets, book.on(message)):
            if lesson.kind != "confirmed":
                return settle(asked, lesson, findings)
        return self.rewordings.shift(asked, book, findings, quick) if self.rewordings else findings
