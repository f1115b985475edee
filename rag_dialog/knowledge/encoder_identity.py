"""Recognises an encoder by what it makes of one text, since a folder's contents can change."""

import json

from rag_dialog.errors import RagDialogError
from rag_dialog.knowledge.stores.store import Store
from rag_dialog.models.backend import Floats
from rag_dialog.models.encoder import Encoder
from rag_dialog.models.names import is_folder

_PROBE = "The library closes at six. 图书馆六点关门。"
_LEAST_COSINE = 0.97


def describe_encoder(encoder: Encoder) -> dict[str, str]:
    """The settings by which an index knows it."""
    return {"encoder": encoder.name, "probe": json.dumps(_probe(encoder).tolist())}


def same_encoder(probe: Floats, other: Floats) -> bool:
    return probe.shape == other.shape and bool(probe @ other >= _LEAST_COSINE)


def load_encoder(store: Store, wanted: str | None) -> Encoder:
    """The one that built the index, which must be the `wanted` one if any is."""
    built_with = store.encoder_name
    name = wanted or built_with
    # A folder may be a copy of the same model, so there the probe decides.
    if name == built_with or is_folder(name) or is_folder(built_with):
        encoder = Encoder(name)
        if same_encoder(_probe(encoder), store.probe):
            return encoder
    other = "which has changed since" if name == built_with else f"not with {name}"
    raise RagDialogError(
        f"The index in {store.location} was built with the encoder {built_with}, {other}. "
        "Use the encoder that built it, or change over with `rag-dialog reembed`."
    )


def _probe(encoder: Encoder) -> Floats:
    probe: Floats = encoder.embed_passages([_PROBE])[0]
    return probe
