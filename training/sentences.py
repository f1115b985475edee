"""Fits the map that estimates a sentence's vector from its passage's tokens, and writes it."""

import random
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from rag_dialog.knowledge.passages import cut_section, place_sections
from rag_dialog.knowledge.readers import read_sections
from rag_dialog.models.backend import Floats, unit
from rag_dialog.models.cores import on_every_core
from rag_dialog.models.encoder import Encoder
from rag_dialog.models.loading import load_default
from rag_dialog.models.names import DEFAULT_ENCODER
from rag_dialog.models.sentences import MAP_FILE, Sentence, pool
from training.debian import site

RECORDS = "doqa/train-corpus", "cmrc2018/train-corpus", "doc2bot/corpus", "mtrag/corpus"
SITES = "mkdocs-doc", "python-click-doc"
HELD_OUT = "python-arrow-doc", "debian-faq-zh-cn"
PASSAGES = 500  # of each source
RIDGE = 3.0
SHARED = 0.3  # the ridge pulls towards the tokens' mean, less this much of the passage's

encoder, model = Encoder(), load_default(DEFAULT_ENCODER, "encoder")


def passages(files: Sequence[Path], count: int) -> list[list[Sentence]]:
    """A sample of them, each as its sentences."""
    found: dict[str, list[Sentence]] = {}
    for file in files:
        for placed in place_sections(read_sections(file.read_bytes(), file.name)):
            for piece in cut_section(placed, encoder).texts:
                if isinstance(piece, Sentence):
                    found.setdefault(piece.passage, []).append(piece)
    return random.Random(0).sample([*found.values()], min(count, len(found)))


def examples(sample: Sequence[list[Sentence]]) -> tuple[Floats, Floats]:
    def pooled(own: list[Sentence]) -> list[Floats]:
        states, ends = model.token_states(own[0].passage)
        return [pool(states, ends, each) for each in own]

    alone = model.embed([each.text for own in sample for each in own], "document")
    return np.concatenate(on_every_core(pooled, sample)), alone


def pages(names: Sequence[str]) -> Iterator[list[Path]]:
    return (sorted(site(name).rglob("*.html")) for name in names)


parser = ArgumentParser(prog="python -m training.sentences", description=__doc__)
parser.add_argument("data", type=Path, help="the folder with doqa/, mtrag/ and the rest")
data = parser.parse_args().data
sources = [*([data / f"{name}.jsonl"] for name in RECORDS), *pages(SITES)]
inputs, wanted = examples([each for files in sources for each in passages(files, PASSAGES)])
same = np.eye(wanted.shape[1])
prior = np.vstack([same, -SHARED * same, np.zeros(len(same))])
squares = inputs.T.astype(float) @ inputs + RIDGE * np.eye(len(prior))
fitted = prior + np.linalg.solve(squares, inputs.T @ (wanted - inputs @ prior))
np.save(MAP_FILE, np.ascontiguousarray(fitted.T, np.float16))
print(f"Wrote {MAP_FILE}, from {len(inputs)} sentences.")
for name, files in zip(HELD_OUT, pages(HELD_OUT), strict=True):
    inputs, wanted = examples(passages(files, 100))
    before, after = (np.vecdot(unit(inputs @ m), unit(wanted)).mean() for m in (prior, fitted))
    print(f"{name}, held out: cosine to the sentence alone {after:.2f}; unfitted, {before:.2f}")
