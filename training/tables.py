"""Fits the weights by which a table's rows are chosen, and measures them on bases held out.

`python -m training.tables [--dry-run]`
"""

import json
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from rag_dialog import Bot, KnowledgeBase, Reply
from rag_dialog.cache import cache_folder
from rag_dialog.retrieval.findings import Findings
from rag_dialog.retrieval.retriever import TopicRetriever
from rag_dialog.retrieval.rows.choices import Choice
from rag_dialog.retrieval.rows.lookup import MOST_ROWS, RowLookup, Weighed
from rag_dialog.retrieval.signals.pool import Signals
from rag_dialog.retrieval.weights import FOLDER, ROWS_FILE, Formula, RowWeights, term_value
from training.corpora import FOLDERS
from training.corpus import KNOWLEDGE, open_index
from training.model_cache import cache_model_outputs
from training.saving import save

DATA = KNOWLEDGE / "training" / "tables.jsonl"
FOLDS, ROUNDS = 4, 1
_PENALTY = 2.0
# What the rest of the message says counts differently in each case.
_CASES = "whole_cell", "carried_alone", "unnamed", "alike", "elsewhere", "sheet", "crossed"
_BY_CASE = (
    "left",
    "left_unlike",
    "left_like_a_column",
    "column",
    "context",
    "same_section",
    "prose",
    "reader",
)

Turn = dict[str, Any]


class Example(NamedTuple):
    fold: int
    signals: Signals
    gold: NDArray[np.bool_]


class Base(NamedTuple):
    fold: int
    language: str
    bot: Bot
    conversations: list[list[Turn]]


class Recorded(NamedTuple):
    weighed: Weighed
    prose: Findings


class Recorder(RowLookup):
    latest: Recorded | None = None

    def weigh(self, prose: Findings, *arguments: Any, **named: Any) -> Weighed | None:
        weighed = super().weigh(prose, *arguments, **named)
        if weighed and not self.latest:
            self.latest = Recorded(weighed, prose)
        return weighed


def bases() -> Iterator[Base]:
    for number, line in enumerate(DATA.read_text("utf-8").splitlines()):
        base = json.loads(line)
        folder = cache_folder("training", f"tables-{base['name']}", "")
        (documents := folder / "docs").mkdir(parents=True, exist_ok=True)
        for name, text in base["files"].items():
            (documents / name).write_text(text, "utf-8")
        (kb := KnowledgeBase.open(folder / "index", create=True)).sync(documents)
        yield Base(number % FOLDS, base["language"], Bot(kb), base["conversations"])
    # Mostly prose, beside a few tables. Their turns are labelled with sections, not with cells.
    for number, name in enumerate(FOLDERS):
        folder = KNOWLEDGE / "evaluation" / name
        lines = folder.with_suffix(".jsonl").read_text("utf-8").splitlines()
        turns = [[e | {"kind": "by section"} for e in json.loads(x)["turns"]] for x in lines]
        yield Base(number % FOLDS, name, Bot(open_index(folder)), turns)


def play(base: Base, weights: RowWeights | None) -> Iterator[tuple[Turn, Reply, Recorded | None]]:
    retriever = base.bot._services.searcher.retriever
    assert isinstance(retriever, TopicRetriever)
    own = retriever.rows
    retriever.rows = recorder = Recorder(own.encoder, own.scale, weights or own.weights)
    for conversation in base.conversations:
        chat = base.bot.conversation()
        for turn in conversation:
            recorder.latest = None
            yield turn, chat.send(turn["user"]), recorder.latest


def meets(turn: Turn, text: str) -> bool:
    wanted, unwanted = turn["has"] or [], turn.get("lacks") or []
    return bool(wanted) and all(e in text for e in wanted) and not any(e in text for e in unwanted)


def gold(turn: Turn, choices: Sequence[Choice]) -> NDArray[np.bool_]:
    """The right ones that have the fewest rows, or nearly."""
    if "gold" in turn:
        return np.array([each.placed[0].entry.section.id in turn["gold"] for each in choices])
    sizes = np.full(len(choices), np.inf)
    for at, choice in enumerate(choices if turn["kind"] != "prose" else ()):
        table = choice.placed[0].table
        cells = [cell for each in choice.placed[:MOST_ROWS] for cell in each.row.cells]
        if meets(turn, " | ".join([*choice.grid.context, *table.header, *cells])):
            sizes[at] = len(choice.rows)
    most = np.inf if turn["kind"] in ("several", "whole") else 4
    return np.asarray((sizes < most) & (sizes <= sizes.min() + 1))


def prose_is_right(turn: Turn, prose: Findings) -> bool:
    if not prose.hits:
        return False
    section, part = prose.hits[0].entry.section, prose.hits[0].candidate.part
    if "gold" in turn:
        return section.id in turn["gold"]
    return meets(turn, " ".join(part.within(section.text)) if part else section.text)


def fit(examples: Sequence[Example], left_out: tuple[str, ...] = ()) -> Formula:
    """A softmax over each turn's choices, its prose and "none"."""
    names = [name for name in examples[0].signals if not name.startswith(left_out)]
    terms = names + [f"{case} * {name}" for case in _CASES for name in _BY_CASE if name in names]
    tables = [np.array([term_value(t, each.signals) for t in terms], float).T for each in examples]
    mean, spread = np.vstack(tables).mean(axis=0), np.vstack(tables).std(axis=0).clip(0.2)
    rows = [np.c_[(table - mean) / spread, np.ones(len(table))] for table in tables]
    values = np.vstack([np.r_[each, np.zeros((1, len(terms) + 1))] for each in rows])
    right = np.concatenate([[*each.gold, not each.gold.any()] for each in examples])
    sizes = np.array([len(table) + 1 for table in tables])
    starts, turn_of = np.cumsum(sizes) - sizes, np.repeat(np.arange(len(sizes)), sizes)

    def loss(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        odds = np.exp((values @ weights).clip(-50, 50))
        total, chosen = np.add.reduceat(odds, starts), np.add.reduceat(odds * right, starts)
        pull, penalty = odds * (1 / total[turn_of] - right / chosen[turn_of]), _PENALTY * weights
        penalty[-1] = 0
        return np.log(total / chosen).sum() + penalty @ weights, pull @ values + 2 * penalty

    *scaled, bias = minimize(loss, np.zeros(len(terms) + 1), jac=True, method="L-BFGS-B").x
    slopes = np.array(scaled) / spread
    return dict(
        zip(["1", *terms], np.r_[bias - slopes @ mean, slopes].round(3).tolist(), strict=True)
    )


def fit_both(examples: Sequence[Example]) -> RowWeights:
    return RowWeights(quick=fit(examples, left_out=("reranker", "reader")), read=fit(examples))


def verdict(turn: Turn, reply: Reply) -> str:
    if reply.status != "answered":
        return "missed" if turn.get("has") or turn.get("gold") else "right"
    if "gold" in turn:
        return "right" if any(each.id in turn["gold"] for each in reply.sources[:1]) else "wrong"
    return "right" if meets(turn, reply.text) else "wrong"


def main(dry_run: bool) -> None:
    cache_model_outputs()
    everything, by_fold = list(bases()), list[RowWeights | None]([None] * FOLDS)
    for _ in range(ROUNDS + 1):  # the last is measured, each fold with the others' weights
        examples, tally = [], Counter[tuple[str, str]]()
        for base in everything:
            for turn, reply, recorded in play(base, by_fold[base.fold]):
                tally.update(
                    (group, verdict(turn, reply)) for group in (base.language, turn["kind"])
                )
                if recorded:
                    (choices, signals), prose = recorded
                    labels = np.append(gold(turn, choices), prose_is_right(turn, prose))
                    examples.append(Example(base.fold, signals, labels))
        by_fold = [fit_both([e for e in examples if e.fold != fold]) for fold in range(FOLDS)]
    print("| | Turns | Right | Wrong |\n|---|---|---|---|")
    for group in dict.fromkeys(group for group, _ in tally):
        right, wrong, missed = (tally[group, each] for each in ("right", "wrong", "missed"))
        total = right + wrong + missed
        print(f"| {group} | {total} | {right / total:.2f} | {wrong / total:.2f} |")
    if not dry_run:
        save(fit_both(examples), FOLDER / ROWS_FILE)


if __name__ == "__main__":
    main("--dry-run" in sys.argv)
