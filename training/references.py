"""Refits the formulas that match references, and prints their cross-validated figures."""

from argparse import ArgumentParser
from collections import defaultdict
from collections.abc import Iterator, Sequence

from rag_dialog.dialogue.references.matching import (
    FORMULAS_FILE,
    Chances,
    Formulas,
    Intents,
    choose,
    follow,
    score,
    with_asked,
)
from rag_dialog.dialogue.state import Trail
from rag_dialog.models.encoder import Encoder
from rag_dialog.models.scales import Scale
from rag_dialog.retrieval.retriever import TopicRetriever
from rag_dialog.retrieval.signals.pool import Signals
from rag_dialog.retrieval.weights import Probe
from training.probes import fit_probe
from training.reference_cases import FOLDS, Case, Turn, record_cases
from training.regression import fit_odds
from training.saving import save

ASKED = [
    *("similarity", "english", "words", "foreign", "behind", "english_behind"),
    *("length", "standalone", "chinese", "static_lead", "more_general", "live"),
    "static_topic",
]
CONTINUED = [
    *("asked", "rival", "standalone", "connected", "length", "likeness"),
    *("static", "static_keywords * standalone"),
]
_FREEDOM = 0.3
_FOLLOWING = 3.0
"""The weight of a follow-up. These conversations change the subject far more than people do."""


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
    own = (case for case in cases if case.as_written and case.base == "own")
    turns = (turn for case in own for turns in case.conversations for turn in turns)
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
        for case in cases:
            if case.fold != fold or not case.as_written or case.base not in ("own", "guide"):
                continue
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
                right[f"{case.base}: {kind}"].append(on_track)
    return right


def main(dry_run: bool) -> None:
    encoder, cases = Encoder(), record_cases()
    for kind, right in sorted(cross_validate(cases, encoder).items()):
        print(f"{kind:32}{sum(right) / len(right):.3f} of {len(right)}")
    if not dry_run:
        save(fit(cases, encoder), FORMULAS_FILE)


if __name__ == "__main__":
    parser = ArgumentParser(prog="python -m training.references", description=__doc__)
    parser.add_argument("--dry-run", action="store_true", help="only print the figures")
    main(parser.parse_args().dry_run)
