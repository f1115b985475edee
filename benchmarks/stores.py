"""Quality in PostgreSQL against the embedded store's, with the shipped weights on both."""

from argparse import ArgumentParser
from pathlib import Path
from unittest.mock import patch
from uuid import uuid4

import psycopg

from benchmarks.quality import figure, header, row
from rag_dialog import Bot, KnowledgeBase
from rag_dialog.evaluation.datasets import read_conversations
from rag_dialog.evaluation.metrics import measure
from rag_dialog.evaluation.replay import replay
from training.corpus import open_index
from training.model_cache import cache_model_outputs

FIGURES = "accuracy", "misleading", "ndcg"
SETS = {
    "first aid en": ("first-aid/en.md", "first-aid/en.dev.jsonl"),
    "first aid zh": ("first-aid/zh.md", "first-aid/zh.dev.jsonl"),
    "Doc2Bot": ("doc2bot/corpus.jsonl", "doc2bot/dev.jsonl"),
}


def show(name: str, store: str, kb: KnowledgeBase, labelled: Path) -> None:
    bot = Bot(kb)
    metrics = measure(replay(bot, read_conversations(labelled, bot._bases), progress=False))
    row(name, store, *(figure(metrics, each) for each in FIGURES))


def copy(source: KnowledgeBase, target: KnowledgeBase) -> None:
    """What `sync` would write, without embedding it all again."""
    with target._store.writing() as writes:
        for document in source._store.documents():
            writes.save_document(document)
            for entry in source._store.document_entries(document.name):
                writes.add(entry)
    target._store.save_derived(finished=True)


def main(data: Path, url: str) -> None:
    cache_model_outputs()
    header("set", "store", *FIGURES)
    for name, (source, labelled) in SETS.items():
        show(name, "embedded", embedded := open_index(data / source), data / labelled)
        schema = f"benchmark_{uuid4().hex}"
        try:
            with KnowledgeBase.open(f"{url}?schema={schema}", create=True) as kb:
                # These sets are too small for a graph, so one is forced on them.
                with patch("rag_dialog.knowledge.postgres.vectors.MOST_EXACT_VECTORS", 0):
                    copy(embedded, kb)
                    show(name, "PostgreSQL, HNSW", kb, data / labelled)
                show(name, "PostgreSQL", kb, data / labelled)
        finally:
            with psycopg.connect(url) as connection:
                connection.execute(f"DROP SCHEMA IF EXISTS {schema} CASCADE")


if __name__ == "__main__":
    parser = ArgumentParser(prog="python -m benchmarks.stores", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with first-aid/ and doc2bot/")
    parser.add_argument("url", help="postgresql://..., with no parameters")
    main(**vars(parser.parse_args()))
