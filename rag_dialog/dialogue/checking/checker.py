"""Says whether a statement is supported by some sources."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from pathlib import Path

from pydantic import BaseModel

from rag_dialog.dialogue.checking.exact import missing
from rag_dialog.dialogue.checking.signals import Piece, measure, sentences_in
from rag_dialog.knowledge.sections import PATH_SEPARATOR, Source, name_in_words
from rag_dialog.models.entailment import Entailment
from rag_dialog.models.reader import Reader
from rag_dialog.retrieval.weights import Formula, apply
from rag_dialog.text.language import count_words
from rag_dialog.text.lexicon import cue
from rag_dialog.text.links import without_addresses

WEIGHTS = Path(__file__).with_name("weights.json")

_LONGEST_READ = 130  # words
_MOST_NEW_WORDS = 2


class CheckWeights(BaseModel, frozen=True):
    """The log odds that a statement is unsupported. It fails above 0."""

    quick: Formula
    read: Formula


@cache
def shipped_check_weights() -> CheckWeights:
    return CheckWeights.model_validate_json(WEIGHTS.read_bytes())


@dataclass
class Checker:
    entailment: Entailment
    reader: Reader | None
    weights: CheckWeights

    def lacks(self, statement: str, sources: Sequence[Source], background: str = "") -> list[str]:
        """The exact things in it that neither they nor the owner's own words have."""
        evidence = "\n".join([*(f"{_title(each)}\n{each.text}" for each in sources), background])
        return list(missing(statement, evidence))

    def is_idle(self, statement: str, sources: Sequence[Source], *more: str) -> bool:
        """Whether a lead-in or a question has hardly a word that is new."""
        held = Piece(
            "\n".join([*(f"{_title(each)}\n{each.text}" for each in sources), *more])
        ).terms
        new = [word for word in Piece(statement).words if not Piece(word).terms & held]
        return len(new) <= _MOST_NEW_WORDS

    def doubt(
        self, statement: str, sources: Sequence[Source], question: str, others: Sequence[Source]
    ) -> float:
        signals = self.signals(statement, sources, question, others)
        formula = self.weights.read if self.reader else self.weights.quick
        return float(apply(formula, signals)) if signals else -1.0

    def signals(
        self, statement: str, sources: Sequence[Source], question: str, others: Sequence[Source]
    ) -> dict[str, float]:
        """`others` were shown too, and are not cited. Words such as "Yes." give none."""
        said = Piece(re.sub(r"[*_`#]+", "", without_addresses(statement)))
        if not said.words:
            return {}
        title = Piece(" ".join(map(_title, sources)))
        source = [e for each in sources for e in sentences_in(without_addresses(each.text))]
        ranked = sorted(source, key=lambda each: -said.share_in(each.terms))
        sizes = accumulate(count_words(each.text) for each in ranked)
        kept = ranked[: 1 + sum(size < _LONGEST_READ for size in sizes)]
        near = [each for each in source if each in kept] or [title]
        signals, read = measure(said, title, near, Piece(question)), [each.text for each in near]
        held = title.terms.union(*(each.terms for each in source))
        theirs = frozenset().union(*(Piece(_title(each)).terms for each in others))
        signals["of_another"] = bool(said.terms & theirs - held)
        premise, claim = (
            " ".join([f"{title.text[-200:]}:", *read]),
            cue("checks.talk").sub("", said.text),
        )
        follows, neither, denied = self.entailment.judge(premise, claim).tolist()
        signals |= {"denied": denied - follows, "unsupported": max(neither, denied) - follows}
        if self.reader:
            signals["reader"] = self.reader.read(said.text, title.text[-200:], read).answers
        return signals


def _title(source: Source) -> str:
    return PATH_SEPARATOR.join(source.headings) or name_in_words(source.document)
