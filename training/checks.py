"""Fits the weights by which a written answer is checked, and measures them on answers held out.

`python -m training.checks [--dry-run]`
"""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import mean

import numpy as np
from pydantic import BaseModel

from rag_dialog.dialogue.checking.checker import WEIGHTS, Checker, CheckWeights
from rag_dialog.dialogue.checking.holding import UnsupportedError, grounds, supported
from rag_dialog.dialogue.checking.statements import find_statements
from rag_dialog.knowledge.sections import Source
from rag_dialog.models.entailment import Entailment
from rag_dialog.models.reranker import Reranker
from rag_dialog.retrieval.weights import Formula, apply
from training.model_cache import CachingReader, cache_model_outputs
from training.regression import fit_odds
from training.saving import save

KNOWLEDGE = Path(__file__).parents[1] / "knowledge"
FITTED_ON = KNOWLEDGE / "training" / "written-answers.jsonl"
HELD_OUT = KNOWLEDGE / "evaluation" / "written-answers.jsonl"

_REJECTED = 0.08  # of the faithful answers that it is fitted on
_FREEDOM = 0.3

Signals = dict[str, float]


class Pair(BaseModel):
    """One answer, with and without a planted fault."""

    language: str
    question: str
    sources: list[dict[str, str]]
    faithful: str
    faulty: str
    fault: str

    @property
    def shown(self) -> list[Source]:
        return [
            Source(id=str(n), document="", headings=[each["title"]], text=each["text"], score=1)
            for n, each in enumerate(self.sources)
        ]


def read(file: Path) -> list[Pair]:
    return [Pair.model_validate_json(line) for line in file.read_bytes().splitlines()]


def passes(checker: Checker, pair: Pair, answer: str) -> bool:
    try:
        list(supported([answer], checker, pair.shown, pair.question, "", lambda number: None))
    except UnsupportedError:
        return False
    return True


def measured(checker: Checker, pair: Pair, answer: str) -> Iterator[tuple[str, Signals | None]]:
    """Each statement with its signals, or with None if it lacks something exact."""
    for statement in find_statements([answer]):
        own = [pair.shown[number - 1] for number in grounds(statement, len(pair.sources))[-1]]
        others = [each for each in pair.shown if each not in own]
        if checker.lacks(statement.text, own):
            yield statement.text, None
        elif not (statement.leads_in and checker.is_idle(statement.text, own, pair.question)):
            yield statement.text, checker.signals(statement.text, own, pair.question, others)


def fit(checker: Checker, pairs: Sequence[Pair]) -> CheckWeights:
    faithful = [dict(measured(checker, pair, pair.faithful)) for pair in pairs]
    rows = [(signals, False, 1.0) for each in faithful for signals in each.values() if signals]
    for pair, true in zip(pairs, faithful, strict=True):
        changed = [s for text, s in measured(checker, pair, pair.faulty) if text not in true]
        if len(changed) == 1 and changed[0]:
            rows.append((changed[0], True, 1.0))

    def formula(left_out: tuple[str, ...]) -> Formula:
        fitted = fit_odds(rows, [name for name in rows[0][0] if name not in left_out], _FREEDOM)
        worst = [
            max(
                (99 if s is None else float(apply(fitted, s)) if s else -99 for s in each.values()),
                default=-99,
            )
            for each in faithful
        ]
        return fitted | {"1": round(fitted["1"] - float(np.quantile(worst, 1 - _REJECTED)), 3)}

    return CheckWeights(quick=formula(("reader",)), read=formula(()))


def report(checker: Checker, pairs: Sequence[Pair]) -> None:
    groups: dict[str, list[tuple[bool, bool]]] = defaultdict(list)
    for pair in pairs:
        verdicts = passes(checker, pair, pair.faulty), passes(checker, pair, pair.faithful)
        for name in (pair.language, pair.fault):
            groups[name].append(verdicts)
    print("| | Pairs | Faults caught | Faithful rejected |\n|---|---|---|---|")
    for name, own in sorted(groups.items(), key=lambda each: (len(each[0]), each[0])):
        caught, rejected = (1 - mean(column) for column in zip(*own, strict=True))
        print(f"| {name} | {len(own)} | {caught:.2f} | {rejected:.2f} |")


def main(dry_run: bool) -> None:
    cache_model_outputs()
    checker = Checker(Entailment(), CachingReader(Reranker()), CheckWeights(quick={}, read={}))
    checker.weights = fit(checker, read(FITTED_ON))
    report(checker, read(HELD_OUT))
    if not dry_run:
        save(checker.weights, WEIGHTS)


if __name__ == "__main__":
    main("--dry-run" in sys.argv)
