"""How well intents are matched with no LLM: python -m benchmarks.intents

The messages are model-written. The threshold is chosen on all bots but the one that is scored.
"""

import json
from pathlib import Path

import numpy as np

from rag_dialog.dialogue.understand.extract.meaning import LEAST_FOR_AN_INTENT, Meanings
from rag_dialog.dialogue.understand.extract.utterance import Utterance
from rag_dialog.models.encoder import Encoder
from rag_dialog.models.scales import Scale

CASES = Path(__file__).parents[1] / "knowledge/evaluation/intents.jsonl"
THRESHOLDS = np.arange(0.4, 0.85, 0.02)
COST_OF_A_WRONG_MATCH = 2


def main() -> None:
    meanings, rows = Meanings(Encoder(), Scale()), []
    for number, line in enumerate(CASES.read_text("utf-8").splitlines()):
        bot = json.loads(line)
        intents = list(bot["intents"])
        for label, messages in [*bot["intents"].items(), (None, bot["none"])]:
            for said in map(Utterance, messages):
                texts = {said.text, *(clause.value.strip() for clause in said.clauses)}
                scores = np.max(
                    [meanings.intents(Utterance(text), intents) for text in texts], axis=0
                )
                rows.append((number, scores.max(), intents[scores.argmax()] == label, bool(label)))
    bots, best, right, meant = map(np.array, zip(*rows, strict=True))
    matched = best >= THRESHOLDS[:, None]
    gains = matched * np.where(right, 1, -COST_OF_A_WRONG_MATCH)
    chosen = np.array([THRESHOLDS[gains[:, bots != bot].sum(axis=1).argmax()] for bot in bots])
    print(f"{meant.sum()} messages with an intent, and {(~meant).sum()} with none")
    for name, least in (("cross-validated", chosen), ("as shipped", LEAST_FOR_AN_INTENT)):
        found = best >= least
        print(
            f"{name} (threshold {np.median(least):.2f}): "
            f"found {(found & right)[meant].mean():.2f}, "
            f"matched where none is meant {found[~meant].mean():.2f}"
        )


if __name__ == "__main__":
    main()
