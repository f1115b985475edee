"""Model names, and the defaults."""

from pathlib import Path
from typing import Literal

from rag_dialog.errors import UsageError
from rag_dialog.models.adapter import is_adapter

Kind = Literal["encoder", "reranker"]

DEFAULT_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ENGLISH_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
DEFAULT_RERANKER = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
TUNED_BASE = "ibm-granite/granite-embedding-107m-multilingual"
"""What `rag-dialog tune` starts from."""
ENTAILMENT_MODEL = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"

DOWNLOAD_ADVICE = (
    "A model is downloaded on first use: check the name and the network, set HF_ENDPOINT to a "
    "mirror, or set RAG_DIALOG_CACHE to a folder that `rag-dialog prepare` has filled."
)

_PUBLISHER = {"encoder": "sentence-transformers", "reranker": "cross-encoder"}


def full_name(name: str | Path, kind: Kind) -> str:
    """One spelling for each model: an absolute folder, or `publisher/name` on the hub."""
    text = str(name)
    folder = Path(text).expanduser()
    if text and (folder.is_dir() or is_adapter(str(folder))):
        return str(folder.resolve())
    if not text or folder.is_absolute() or text.startswith("."):
        raise UsageError(f"The {kind} folder '{text}' does not exist. Give a folder or a hub name.")
    return text if "/" in text else f"{_PUBLISHER[kind]}/{text}"


def is_folder(name: str) -> bool:
    """Whether a result of `full_name` is a folder or a file rather than a hub name."""
    return Path(name).is_absolute()
