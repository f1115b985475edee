"""Embed an index again with another encoder."""

import json
from argparse import ArgumentParser, Namespace

from rag_dialog.cli.options import add_index, add_json


def add_arguments(parser: ArgumentParser) -> None:
    add_index(parser)
    parser.add_argument("--encoder", required=True, metavar="MODEL", help="a hub name or a folder")
    add_json(parser)


def run(options: Namespace) -> int:
    from rag_dialog.knowledge.indexing.reembedding import reembed
    from rag_dialog.knowledge.locations import open_store
    from rag_dialog.models.encoder import Encoder

    store = open_store(options.index)
    encoder = Encoder(options.encoder)
    embedded = reembed(store, encoder, progress=True)
    if options.json:
        print(json.dumps({"encoder": encoder.name, "embedded": embedded}, ensure_ascii=False))
    else:
        print(
            f"Passages embedded with {encoder.name}: {embedded}. "
            "Restart any bot that uses this index, and calibrate it again."
        )
    return 0
