"""Refits the formulas that match references, and prints their cross-validated figures."""

import json
import random
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rag_dialog import Bot, KnowledgeBase
from rag_dialog.dialogue.references.intents import Intents
from rag_dialog.dialogue.references.matching import (
    FORMULAS_FILE,
    Chances,
    Formulas,
    choose,
    follow,
    score,
    with_asked,
)
from rag_dialog.dialogue.state import Answer, State, Trail
from rag_dialog.dialogue.understanding.courtesy import recognise_courtesy
from rag_dialog.language import detect_language
from rag_dialog.models.encoder import Encoder
from rag_dialog.retrieval.retriever import TopicRetriever
from rag_dialog.retrieval.scales import Scale
from rag_dialog.retrieval.signals.pool import Signals
from rag_dialog.retrieval.weights import Probe
from training.probes import fit_probe
from training.regression import fit_odds
from training.saving import save

FOLDER = Path(__file__).resolve().parents[1] / "knowledge/evaluation/references"
FOLDS = 4
ASKED = [
    *("similarity", "english", "words", "foreign", "behind", "english_behind"),
    *("length", "standalone", "chinese", "static_lead", "more_general", "live"),
]
CONTINUED = ["asked", "rival", "standalone", "length", "likeness", "static", "static_keywords"]
_FREEDOM = 0.3
_FOLLOWING = 3.0
"""The weight of a follow-up. These conversations change the subject far more than people do."""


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
        replace(case, intents=draw.sample(case.intents, size), as_written=False)
        for case in cases
        if len(case.intents) > 1
        for size in (1, len(case.intents) // 2)
    ]


def replay(
    case: Case, intents: Intents, formulas: Formulas | None
) -> Iterator[tuple[Turn, list[str], Signals, Chances]]:
    """Without formulas, the labels stand in for the chances."""
    for turns in case.conversations:
        trail = Trail()
        for turn in turns:
            names, signals = intents.measure(turn.static, trail)
            labelled = {name: float(name in turn.wanted) for name in names}
            chances = score(names, signals, formulas) if formulas else labelled
            yield turn, names, signals, chances
            trail = follow(trail, chances, turn.static)


def fit(cases: Sequence[Case], encoder: Encoder) -> Formulas:
    """The formulas learn from probes that have not seen the messages which they read."""
    folds = {case.fold for case in cases}
    probes = {n: _fit_live([case for case in cases if case.fold != n], encoder) for n in folds}
    seen = [
        (turn, names, signals)
        for case in cases
        for intents in [Intents(case.intents, encoder, Scale(), probes[case.fold])]
        for turn, names, signals, _ in replay(case, intents, None)
    ]
    own = [
        (_row(signals, i), name in turn.wanted, 1.0)
        for turn, names, signals in seen
        for i, name in enumerate(names)
        if not (turn.kind == "follow-up" and name in turn.wanted)
    ]
    asked = fit_odds(own, ASKED, _FREEDOM)
    later = [
        (
            _row(with_asked(signals, asked), i),
            name in turn.wanted,
            _FOLLOWING if name in turn.wanted else 1.0,
        )
        for turn, names, signals in seen
        for i, name in enumerate(names)
        if signals["followed"][i] == 1
    ]
    continued = fit_odds(later, CONTINUED, _FREEDOM)
    return Formulas(live=_fit_live(cases, encoder), asked=asked, continued=continued)


def _fit_live(cases: Sequence[Case], encoder: Encoder) -> Probe:
    turns = (t for case in cases if case.as_written for turns in case.conversations for t in turns)
    examples = [
        (turn.static.message, "live" if turn.wanted else "general")
        for turn in turns
        if not turn.kind.endswith("follow-up")
    ]
    return fit_probe(examples, encoder, 1.5)


def _row(signals: Signals, place: int) -> dict[str, float]:
    return {name: float(values[place]) for name, values in signals.items()}


def cross_validate(cases: Sequence[Case], encoder: Encoder) -> dict[str, list[bool]]:
    """By kind of turn, whether exactly the wanted functions would be called."""
    right = defaultdict(list)
    for fold in range(FOLDS):
        formulas = fit([case for case in cases if case.fold != fold], encoder)
        for case in (each for each in cases if each.fold == fold and each.as_written):
            intents = Intents(case.intents, encoder, Scale(), formulas.live)
            on_track = False
            for turn, _, _, chances in replay(case, intents, formulas):
                chosen = choose(chances, turn.static, TopicRetriever.default_threshold)
                kind = (
                    "follow-up, after a miss"
                    if turn.kind == "follow-up" and not on_track
                    else turn.kind
                )
                on_track = set(chosen) == turn.wanted
                right[kind].append(on_track)
    return right


def main() -> None:
    encoder, cases = Encoder(), list(record_cases(sorted(FOLDER.glob("*.jsonl"))))
    cases += with_fewer_intents(cases)
    for kind, right in sorted(cross_validate(cases, encoder).items()):
        print(f"{kind:25}{sum(right) / len(right):.3f} of {len(right)}")
    save(fit(cases, encoder), FORMULAS_FILE)


if __name__ == "__main__":
    main()
