"""Words a question about a section, from its headings or one of its clauses."""

import re
import tomllib
from collections import Counter
from collections.abc import Sequence
from importlib.resources import files
from random import Random

import rjieba

from rag_dialog import Source
from rag_dialog.flows import Topic
from rag_dialog.plugins.simulator.acts.templates import fill

_LONGEST_PART = 150  # characters of a heading
_LONGEST_CLAUSE = {"en": 45, "zh": 14}
_BEST_CLAUSES = 4
_CLAUSE_END = re.compile(r"[\n。；：！？，、|()（）]|[.,;:!?](?!\w)")


class Wording:
    """For the topics of one language."""

    def __init__(self, topics: Sequence[Topic], random: Random) -> None:
        phrases = tomllib.loads(files(__package__).joinpath("phrases.toml").read_text("utf-8"))
        self._language, self._random = topics[0].language, random
        self._phrases = phrases[self._language]
        texts = (" ".join([t.name, *(each.text for each in t.sections)]) for t in topics)
        self._spread = Counter(word for text in texts for word in set(self._words(text)))

    def phrase(self, kind: str) -> str:
        return str(self._random.choice(self._phrases[kind]))

    def ask(self, topic: Topic, section: Source, named: bool, vague: bool) -> tuple[str, bool]:
        """Also says whether it tells this section from its topic's others, as it must unless
        `vague`. If not `named`, it leaves the topic's name out."""
        heading = section.headings[-1] if section.headings else ""
        if heading.endswith(("?", "？")) and self._random.random() < 0.5:
            return heading[:_LONGEST_PART], True
        name = topic.name if named else ""
        aspect = "" if heading == topic.name else heading
        parts = {"topic": name, "aspect": aspect, "words": self._cue(topic, section)}
        parts = {key: text[:_LONGEST_PART].lower().rstrip("?？") for key, text in parts.items()}
        kinds = [f"{'topic_' * bool(name)}{key}" for key in ("aspect", "words") if parts[key]]
        if name and (vague or not kinds):
            kinds.append("topic")
        if not kinds:
            return (topic.name or section.text)[:_LONGEST_PART], False
        kind = self._random.choice(kinds)
        return fill(self.phrase(kind), parts), kind != "topic"

    def is_foreign(self, message: str) -> bool:
        """Whether the documents lack its longest word, and half of all its words."""
        known = [word in self._spread for word in sorted(self._words(message), key=len)]
        return not any(known[-1:]) and 2 * sum(known) <= len(known)

    def mistyped(self, message: str) -> str:
        """With one letter or character dropped, doubled or swapped with the next."""
        if not (places := [found.start() for found in re.finditer(r"(?<=\w)\w(?=\w)", message)]):
            return message
        at = self._random.choice(places)
        one, two = message[at], message[at + 1]
        return (
            message[:at]
            + self._random.choice([two, one + one + two, two + one])
            + message[at + 2 :]
        )

    def _cue(self, topic: Topic, section: Source) -> str:
        """A short clause with words that its topic's other sections lack and few topics have."""
        others = (each.text for each in topic.sections if each is not section)
        shared = set(self._words(" ".join([topic.name, *others])))

        def rarity(clause: str) -> float:
            return sum(
                1 / (self._spread[w] or 1) for w in sorted(set(self._words(clause)) - shared)
            )

        clauses = [re.sub(r"^[\W\d_]+|[*_`]|\W+$", "", c) for c in _CLAUSE_END.split(section.text)]
        short = [each for each in clauses if len(each) <= _LONGEST_CLAUSE[self._language]]
        best = sorted(filter(rarity, short), key=rarity)[-_BEST_CLAUSES:]
        return (
            self._random.choice(best)
            if best
            else " ".join(self._words(section.text)[:_BEST_CLAUSES])
        )

    def _words(self, text: str) -> list[str]:
        if self._language == "en":
            return re.findall(r"[^\W\d_]{4,}", text.lower())
        return [word for word in rjieba.cut(text) if word[1:] and word.isalpha()]
