"""Turns XLM-RoBERTa's tokenizer.json into a SentencePiece model, whose tokens are the same."""

import json
from base64 import b64decode
from pathlib import Path
from typing import Any

from sentencepiece import sentencepiece_model_pb2


def write_pieces(tokenizer: Path, file: Path) -> None:
    definition = json.loads(tokenizer.read_bytes())
    messages: Any = sentencepiece_model_pb2
    model = messages.ModelProto()
    for piece, score in definition["model"]["vocab"]:
        model.pieces.add(piece=piece, score=score)
    for special in definition["added_tokens"]:
        model.pieces[special["id"]].type = model.SentencePiece.CONTROL
    model.pieces[definition["model"]["unk_id"]].type = model.SentencePiece.UNKNOWN
    normalizer = definition["normalizer"]
    characters = normalizer.get("normalizers", [normalizer])[0]["precompiled_charsmap"]
    model.normalizer_spec.precompiled_charsmap = b64decode(characters)
    file.write_bytes(model.SerializeToString())
