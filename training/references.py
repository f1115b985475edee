"""Refits the formula that matches references, and prints its cross-validated figures."""

import json
import random
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rag_dialog import Bot, KnowledgeBase
from rag_dialog.dialogue.references.intents import Intents
from rag_dialog.dialogue.references.matching import FORMULA_FILE, Chances, choose, follow, score
from rag_dialog.dialogue.state import Answer, State, Trail
from rag_dialog.dialogue.understanding.courtesy import recognise_courtesy
from rag_dialog.language import detect_language
from rag_dialog.models.encoder import Encoder
from rag_dialog.retrieval.retriever import TopicRetriever
from rag_dialog.retrieval.scales import Scale
from rag_dialog.retrieval.signals.pool import Signals
from rag_dialog.retrieval.weights import Formula
from training.regression import fit_odds

FOLDER = Path(__file__).resolve().parents[1] / "knowledge/evaluation/references"
FOLDS = 4
TERMS = [
    *("similarity", "english", "words", "foreign", "behind", "english_behind", "blend"),
    *("followed", "other_followed", "likeness", "standalone", "length", "chinese"),
    *("static", "static_similarity", "static_keywords", "static_history", "no_static"),
    *(f"followed * {other}" for other in ("standalone", "length", "static", "similarity")),
    *("followed * likeness", "followed * behind", "similarity * chinese"),
]
_ROUNDS = 3
_FREEDOM = 0.3


@dataclass(frozen=True)
class Turn:
    static: Answer
    wanted: frozenset[str]
    kind: str


@dataclass(frozen=True)
class Case:
    """A bot's conversations, with what one base had for each message."""

    fold: int
    intents: list[str]
    conversations: list[list[Turn]]
    as_written: bool


def record_cases(files: Sequence[Path]) -> Iterator[Case]:
    """Each bot with its own records, with another bot's, and with none."""
    for file in files:
        bots = [json.loads(line) for line in file.read_text("utf-8").splitlines()]
        for place, bot in enumerate(bots):
            bases: list[list[dict[str, str]]] = [bot["records"], bots[place - FOLDS]["records"], []]
            for records in bases:
                said = [[turn[0] for turn in turns] for turns in bot["conversations"]]
                conversations = [
                    [
                        Turn(answer, frozenset(bot["intents"][i] for i in wanted), kind)
                        for answer, (_, wanted, kind) in zip(answers, turns, strict=True)
                        if answer
                    ]
                    for answers, turns in zip(
                        _search(records, said), bot["conversations"], strict=True
                    )
                ]
                yield Case(place % FOLDS, bot["intents"], conversations, records is bot["records"])


def _search(
    records: Sequence[dict[str, str]], conversations: Sequence[Sequence[str]]
) -> list[list[Answer | None]]:
    """A courtesy is never searched for, and has None."""
    found: list[list[Answer | None]] = []
    with tempfile.TemporaryDirectory() as folder, KnowledgeBase.open(folder, create=True) as kb:
        for number, record in enumerate(records):
            kb.upsert(str(number), title=record["title"], text=record["text"])
        inquiry = Bot(kb)._inquiry
        with inquiry.shelf.reading():
            for messages in conversations:
                state = State()
                found.append([])
                for message in messages:
                    if recognise_courtesy(message):
                        found[-1].append(None)
                        continue
                    state = state.but(language=detect_language(message, state.language))
                    clauses = inquiry.subjects.read(message, state.subject).clauses
                    part = inquiry.search(state, clauses, state.history)
                    found[-1].append(inquiry.as_answer(state, part))
                    state = state.but(history=part.findings.history)
    return found


def with_fewer_intents(cases: Sequence[Case]) -> list[Case]:
    """Questions for an intent that the bot lacks are the hardest near misses."""
    draw = random.Random(0)
    return [
        replace(case, intents=draw.sample(case.intents, len(case.intents) // 2), as_written=False)
        for case in cases
        if len(case.intents) > 1
    ]


def replay(
    case: Case, intents: Intents, formula: Formula | None
) -> Iterator[tuple[Turn, list[str], Signals, Chances]]:
    """Without a formula, the labels stand in for the chances."""
    for turns in case.conversations:
        trail = Trail()
        for turn in turns:
            names, signals = intents.measure(turn.static, trail)
            labelled = {name: float(name in turn.wanted) for name in names}
            chances = score(names, signals, formula) if formula else labelled
            yield turn, names, signals, chances
            trail = follow(trail, chances, turn.static)


def fit(cases: Sequence[Case], encoder: Encoder) -> Formula:
    """By rounds, so that it learns from histories with its own mistakes in them."""
    measured = [(case, Intents(case.intents, encoder, Scale())) for case in cases]
    formula: Formula = {}
    for _ in range(_ROUNDS):
        rows = [
            ({s: float(values[i]) for s, values in signals.items()}, name in turn.wanted, 1.0)
            for case, intents in measured
            for turn, names, signals, _ in replay(case, intents, formula)
            for i, name in enumerate(names)
        ]
        formula = fit_odds(rows, TERMS, _FREEDOM)
    return formula


def cross_validate(cases: Sequence[Case], encoder: Encoder) -> dict[str, list[bool]]:
    """By kind of turn, whether exactly the wanted functions would be called."""
    right = defaultdict(list)
    for fold in range(FOLDS):
        formula = fit([case for case in cases if case.fold != fold], encoder)
        for case in (each for each in cases if each.fold == fold and each.as_written):
            intents = Intents(case.intents, encoder, Scale())
            for turn, _, _, chances in replay(case, intents, formula):
                chosen = choose(chances, turn.static, TopicRetriever.default_threshold)
                right[turn.kind].append(set(chosen) == turn.wanted)
    return right


def main() -> None:
    encoder, cases = Encoder(), list(record_cases(sorted(FOLDER.glob("*.jsonl"))))
    cases += with_fewer_intents(cases)
    for kind, right in sorted(cross_validate(cases, encoder).items()):
        print(f"{kind:18}{sum(right) / len(right):.3f} of {len(right)}")
    FORMULA_FILE.write_text(json.dumps(fit(cases, encoder), indent=1) + "\n", encoding="utf-8")
    print(f"Wrote {FORMULA_FILE}")


if __name__ == "__main__":
    main()
