"""Refits the shipped weights and probes, and writes them into the package."""

from argparse import ArgumentParser
from pathlib import Path

from rag_dialog.models.encoder import Encoder
from rag_dialog.models.reranker import Reranker
from rag_dialog.retrieval.weights import FOLDER, PROBES_FILE, WEIGHTS_FILE
from training.corpora import load_corpora
from training.model_cache import cache_model_outputs
from training.probes import fit_probes
from training.rounds import fit, gather_examples, starting_weights
from training.saving import save

parser = ArgumentParser(prog="python -m training", description=__doc__)
parser.add_argument("data", type=Path, help="the folder with doqa/, first-aid/ and the rest")
corpora = load_corpora(parser.parse_args().data)
cache_model_outputs()
encoder, reranker = Encoder(), Reranker()
probes, start = fit_probes(encoder), starting_weights(encoder, reranker)
weights = fit(gather_examples(corpora, start, probes, reranker), start)
save(probes, FOLDER / PROBES_FILE)
save(weights, FOLDER / WEIGHTS_FILE)
