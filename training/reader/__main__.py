"""Refits the reader, writes it into the package, and measures it on sections that it never saw."""

from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path
from statistics import mean

from sklearn.metrics import roc_auc_score

from rag_dialog.models.reader import READER_FILE, Reader
from rag_dialog.models.reranker import Reranker
from training.reader.examples import from_documentation, from_spans
from training.reader.network import export, fit
from training.reader.states import Encoded, encode

_NETWORKS, _EPOCHS = 3, 3


def measure(name: str, examples: Sequence[Encoded], reader: Reader) -> None:
    readings = [
        reader.interpret(e.relevance, e.states.astype("f4"), e.owners, len(e.example.sentences))
        for e in examples
    ]
    labels = [each.example.answerable for each in examples]
    before = roc_auc_score(labels, [each.relevance for each in readings])
    after = roc_auc_score(labels, [each.answers for each in readings])
    pairs = zip(examples, readings, strict=True)
    found = mean(
        int(r.chances.argmax() in e.example.gold) for e, r in pairs if e.example.answerable
    )
    print(f"| {name} | {len(examples)} | {before:.3f} | {after:.3f} | {found:.3f} |")


parser = ArgumentParser(prog="python -m training.reader", description=__doc__)
parser.add_argument("data", type=Path, help="the folder with doqa/ and cmrc2018/")
data, reranker, names = parser.parse_args().data, Reranker(), ("doqa", "cmrc2018")
count = reranker.backend.count
written = list(from_documentation(count))
training = [each for name in names for each in from_spans(data, name, "train", count)]
training += [each for each in written if not each.held_out]
encoded = [encode(each, reranker) for each in training]
export([fit(encoded, _EPOCHS, seed) for seed in range(_NETWORKS)], READER_FILE)

tests = {name: list(from_spans(data, name, "dev", count)) for name in names}
tests["documentation"] = [each for each in written if each.held_out]
print("| set | questions | reranker's AUROC | reader's AUROC | best sentence right |")
for name, examples in tests.items():
    measure(name, [encode(each, reranker) for each in examples], Reader(reranker))
