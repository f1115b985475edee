"""A made-up English corpus of any size, and clustered vectors that stand in for the encoder's."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice, product
from pathlib import Path

import numpy as np

from rag_dialog.knowledge.entries import HEADING_VECTORS, Entry
from rag_dialog.knowledge.keywords import count_terms
from rag_dialog.knowledge.sections import Section
from rag_dialog.knowledge.stores.store import Store
from rag_dialog.models.backend import Floats, unit

KNOWLEDGE = Path(__file__).resolve().parents[1] / "knowledge"
DIMENSIONS = 384
SECTIONS_IN_A_TOPIC = 10
SENTENCES = 4
"""Of a section, which is one passage. Each may have a vector too."""

_WORDS = 12
_VOCABULARY = 200_000
_THEMES = 2000
# Shares of a vector's variance. A sentence then has a cosine of 0.65 with its passage, 0.45 with
# its topic's other sections and 0.3 with its theme's.
_SHARES = {"theme": 0.3, "topic": 0.15, "section": 0.2, "own": 0.35}


class Corpus:
    """Words follow Zipf's law, and the commonest are the guide's, so real questions meet them."""

    def __init__(self, searched: int = 1 + SENTENCES) -> None:
        """`searched` is how many vectors a passage has: its own, and then its sentences'."""
        self._searched = searched
        guide = " ".join(f.read_text("utf-8") for f in sorted(KNOWLEDGE.glob("first-aid/**/*.md")))
        real = [word for word, _ in Counter(re.findall(r"[a-z]{2,}", guide.lower())).most_common()]
        syllables = ["".join(pair) for pair in product("bdfgklmnprstvz", "aiou")]
        invented = map("".join, product(syllables, repeat=3))
        self._words = np.array([*real, *islice(invented, _VOCABULARY - len(real))], object)
        self._odds = np.cumsum(1 / np.arange(1, len(self._words) + 1))
        self._spectrum = np.arange(1, DIMENSIONS + 1, dtype=np.float32) ** -0.3
        self._themes = self._directions(np.random.default_rng(0), _THEMES)

    def texts(self, topic: int) -> list[tuple[str, str, str]]:
        """The title, heading and text of each of a topic's sections."""
        random = np.random.default_rng([1, topic])
        odds = random.random((SECTIONS_IN_A_TOPIC, SENTENCES, _WORDS)) * self._odds[-1]
        words = self._words[self._odds.searchsorted(odds)]
        title = f"{' '.join(words[0, 0, :2])} {topic}"
        return [
            (title, " ".join(rows[0, -2:]), " ".join(f"{' '.join(row)}." for row in rows))
            for rows in words
        ]

    def vectors(self, topic: int, seed: int = 2) -> Floats:
        """For each section: two headings, the passage and its sentences."""
        random = np.random.default_rng([3, topic])
        own = np.random.default_rng([seed, topic])
        parts = {
            "theme": self._themes[random.integers(_THEMES)],
            "topic": self._directions(random, 1),
            "section": self._directions(random, SECTIONS_IN_A_TOPIC, 1),
            "own": self._directions(own, SECTIONS_IN_A_TOPIC, 3 + SENTENCES),
        }
        mixed = np.asarray(sum(_SHARES[name] ** 0.5 * part for name, part in parts.items()))
        return unit(mixed[:, : HEADING_VECTORS + self._searched])

    def question(self, topic: int) -> tuple[str, Floats]:
        """Eight words of one section, and a vector as near to it as another sentence would be."""
        words = self.texts(topic)[0][2].replace(".", "").split()
        return " ".join(words[::6]), self.vectors(topic, seed=4)[0, 0]

    def entries(self, topic: int) -> Iterator[Entry]:
        document = f"synthetic/{topic}.md"
        pairs = zip(self.texts(topic), self.vectors(topic), strict=True)
        for place, ((title, heading, text), vectors) in enumerate(pairs):
            section = Section(section_id(topic, place), document, (title, heading), text)
            passage = f"{section.path}\n{text}"
            english = vectors[[0, 2]]
            yield Entry(section, place, 1, "en", (passage,), count_terms(passage), vectors, english)

    def fill(self, store: Store, topics: range) -> None:
        """Through the store's own transactions, as `sync` writes."""
        for start in range(0, len(topics), 100):
            with store.writing() as writes:
                for topic in topics[start : start + 100]:
                    for entry in self.entries(topic):
                        writes.add(entry)
        store.save_derived(finished=True)

    def _directions(self, random: np.random.Generator, *shape: int) -> Floats:
        return unit(random.standard_normal((*shape, DIMENSIONS), np.float32) * self._spectrum)


def section_id(topic: int, place: int) -> str:
    return f"{topic}-{place}"
