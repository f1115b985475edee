"""An instant stand-in for the encoder, for tests of the store's logic."""

import zlib

import numpy as np

from rag_dialog import KnowledgeBase
from rag_dialog.knowledge.encoder_identity import describe_encoder
from rag_dialog.knowledge.locations import create_store, open_store, store_exists


class HashingEncoder:
    """A text's vector is the sum of a random one for each word."""

    capacity, english = 40, None

    def __init__(self, name="hashing", note=lambda texts: None):
        self.name, self.note = name, note

    def count(self, text):
        return len(text.split())

    def embed_query(self, text):
        seeds = [zlib.crc32(f"{self.name} {word}".encode()) for word in text.split() or [""]]
        vector = sum(np.random.default_rng(seed).standard_normal(32) for seed in seeds)
        return (vector / np.linalg.norm(vector)).astype(np.float32)

    def embed_passages(self, texts):
        self.note(texts)
        return np.stack([self.embed_query(text) for text in texts])

    def embed_pieces(self, pieces):
        return self.embed_passages([getattr(piece, "text", piece) for piece in pieces])


def open_hashed(folder, **options):
    if not store_exists(folder):
        create_store(folder, describe_encoder(HashingEncoder()))
    return KnowledgeBase(open_store(folder), HashingEncoder(**options))


def contents(kb):
    """The texts of each document, as a search finds them."""
    found = {}
    for source in kb.search("anything", k=10_000):
        found.setdefault(source.document, set()).add(source.text)
    return found
