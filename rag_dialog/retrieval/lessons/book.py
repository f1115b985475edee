"""The lessons of one moment, looked up by their wording and by their meaning."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import copy

import numpy as np

from rag_dialog.knowledge.lessons.lesson import Lesson, wording_of
from rag_dialog.knowledge.lessons.stored import Embedded
from rag_dialog.models.backend import Floats


class Book:
    def __init__(self, embedded: Sequence[Embedded]) -> None:
        self._lessons = [each for each in embedded if each.lesson.kind != "confirmed"]
        self._table = np.array([each.vectors[0] for each in self._lessons], np.float32)
        self._worded: dict[str, list[Lesson]] = defaultdict(list)
        self._aside: Lesson | None = None
        for each in embedded:
            self._worded[wording_of(each.lesson.question)].append(each.lesson)

    def __bool__(self) -> bool:
        """Whether anything is taught."""
        return bool(self._lessons)

    def on(self, message: str) -> list[Lesson]:
        """Those on this very question, with the confirmed ones. The most particular is first."""
        found = (e for e in self._worded.get(wording_of(message), ()) if e != self._aside)
        return sorted(found, key=lambda each: (not each.after, -len(each.where)))

    def teaches(self, message: str) -> bool:
        return any(each.kind != "confirmed" for each in self.on(message))

    def nearest(self, vector: Floats) -> Iterator[Embedded]:
        order = np.argsort(-np.vecdot(self._table, vector), kind="stable")
        return (self._lessons[at] for at in order if self._lessons[at].lesson != self._aside)

    def without(self, lesson: Lesson) -> "Book":
        book = copy(self)
        book._aside = lesson
        return book
