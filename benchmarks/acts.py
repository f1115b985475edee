"""How well moves and courtesies are told from questions, as a Markdown table."""

import json
from argparse import ArgumentParser
from pathlib import Path

from benchmarks.quality import header, row
from rag_dialog.dialogue.understand.acts import COURTESIES, ActReader
from rag_dialog.models.encoder import Encoder
from rag_dialog.models.scales import Scale
from training.corpus import KNOWLEDGE
from training.model_cache import cache_model_outputs

_CLINC_ACTS = {
    "repeat": "repeat",
    "thank_you": "thanks",
    "greeting": "greeting",
    "goodbye": "goodbye",
}
_CLINC_EITHER = "yes", "no", "maybe", "cancel"


def _reply_to(kind: str) -> str:
    """Courtesies count as one, since "thanks, bye" is two."""
    return "courtesy" if kind in (*COURTESIES, "stay") else kind


def main(data: Path) -> None:
    cache_model_outputs()
    reader = ActReader(Encoder(), Scale())
    clinc = map(json.loads, (data / "clinc150/train.jsonl").read_text("utf-8").splitlines())
    written = (KNOWLEDGE / "evaluation/acts.tsv").read_text("utf-8").splitlines()
    sets = {
        "CLINC150, people's words": [
            [_CLINC_ACTS.get(each["intent"], "none"), each["text"]]
            for each in clinc
            if each["intent"] not in _CLINC_EITHER
        ],
        "held out, model-written": [line.split("\t") for line in written],
    }
    header("set", "acts", "recognised", "questions", "taken for an act", "surely so")
    for name, labelled in sets.items():
        read = [(label, reader.read(text, under_way=True)) for label, text in labelled]
        right = [bool(a and _reply_to(a.kind) == _reply_to(k)) for k, a in read if k != "none"]
        others = [act for label, act in read if label == "none"]
        taken = [act for act in others if act]
        row(name, len(right), sum(right), len(others), len(taken), sum(act.sure for act in taken))


if __name__ == "__main__":
    parser = ArgumentParser(prog="python -m benchmarks.acts", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with clinc150/")
    main(parser.parse_args().data)
