import json
import logging
import os
import shutil
import socket
from pathlib import Path

import numpy as np
import onnx
import pytest

from rag_dialog import RagDialogError, UsageError
from rag_dialog.models.adapter import read_array
from rag_dialog.models.encoder import Encoder
from rag_dialog.models.loading import export_folder
from rag_dialog.models.parity import disagreement
from rag_dialog.models.revisions import PINNED, known_revision
from rag_dialog.models.sessions import Session
from rag_dialog.models.shared_weights import unshare_weights

TEXTS = [
    "Where can I park overnight?",
    "晚上可以在哪里停车",
    "Cars may stay in the east car park until eight in the morning. " * 6,
]

# torch runs in child processes only: on macOS it cannot share a process with FAISS.
UNUSUAL_MODELS = """
import json, sys, torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Pooling, StaticEmbedding, Transformer
texts = json.loads(sys.argv[1])
tiny = {"max_seq_length": 48, "config_kwargs": {"num_hidden_layers": 1}}
words = Transformer("sentence-transformers/all-MiniLM-L6-v2", **tiny)
prompts = {"query": "a question about astronomy: ", "document": "a recipe for soup: "}
model = SentenceTransformer(modules=[words, Pooling(384, pooling_mode="max")], prompts=prompts)
model.to(torch.bfloat16).save("prompted")
model.float()
SentenceTransformer(modules=[StaticEmbedding(words.tokenizer, embedding_dim=16)]).save("static")
queries = model.encode_query(texts, normalize_embeddings=True)
documents = model.encode_document(texts, normalize_embeddings=True)
print(json.dumps([queries.tolist(), documents.tolist()]))
"""
WITH_LITTLE_DISK = """
import resource
from rag_dialog.models.encoder import Encoder
print(Encoder("static").embed_query("a").shape)
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
print(Encoder("prompted").fingerprint)
"""


def test_folder_models_are_exported_once_they_can_be_and_keep_their_settings(
    python, tmp_path, monkeypatch
):
    monkeypatch.setenv("RAG_DIALOG_CACHE", str(tmp_path / "cache"))
    made = python("-c", UNUSUAL_MODELS, json.dumps(TEXTS[:1]))
    queries, documents = np.array(json.loads(made.stdout))[:, 0]
    assert "bfloat16" in (tmp_path / "prompted/config.json").read_text()

    fallback = python("-c", WITH_LITTLE_DISK)
    shape, through_torch = fallback.stdout.split()
    assert shape == "(16,)"
    assert "runs through sentence-transformers, because it could not be exported" in fallback.stderr
    assert "File too large). The next start tries again" in fallback.stderr
    assert export_folder(str(tmp_path / "static"), "encoder").exists()

    killed = Path(f"{export_folder(str(tmp_path / 'prompted'), 'encoder')}.partial-0")
    killed.mkdir()
    model = Encoder(tmp_path / "prompted")
    assert (model.backend.name, model.backend.card.window) == ("onnx-int8", 48)
    assert model.fingerprint != through_torch
    assert not killed.exists()
    assert queries @ documents < 0.98
    assert model.embed_query(TEXTS[0]) @ queries > 0.995
    assert model.embed_passages(TEXTS[:1])[0] @ documents > 0.995


def test_the_default_models_are_the_pinned_ones(encoder, reranker, root):
    models = encoder, encoder.english, reranker
    revisions = [(model.name, model.backend.card.revision) for model in models]
    tuned = read_array(root / "knowledge/first-aid.npz", "base")
    assert dict([*revisions, tuned]).items() <= PINNED.items()
    assert len({model.fingerprint for model in models}) == 3


def test_a_folder_is_known_by_its_content_and_not_by_its_place_or_times(write, tmp_path):
    weights = write("model/weights", "1234")
    before, stat = known_revision(str(weights.parent)), weights.stat()
    copy = shutil.copytree(weights.parent, tmp_path / "copy", copy_function=shutil.copy)
    write("copy/.git/index", "not part of the model")
    assert known_revision(str(copy)) == before
    retrained = write("retrained/weights", "1235")
    os.utime(retrained, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert known_revision(str(retrained.parent)) != before


def test_int8_products_are_exact_on_any_processor_even_with_shared_weights(tmp_path):
    """Two of these overflow the 16 bits in which x86 without VNNI adds them by default."""
    model = onnx.parser.parse_model(
        f"""<ir_version: 8, opset_import: ["": 17]>
        product (uint8[1, 16] x, uint8[1, 16] u) => (int32[1, 2] y, int32[1, 2] v)
        <int8[16, 2] w = {{{"127," * 31} 127}}> {{
            y = MatMulInteger(x, w)
            v = MatMulInteger(u, w)
        }}"""
    )
    onnx.save(model, tmp_path / "product.onnx")
    unshare_weights(tmp_path / "product.onnx")
    feed = dict.fromkeys("xu", np.full((1, 16), 255, np.uint8))
    products = Session(tmp_path / "product.onnx").run(None, feed)
    assert np.ravel(products).tolist() == [16 * 255 * 127] * 4


def test_a_device_runs_through_sentence_transformers_and_says_so(python, handbook, encoder):
    arguments = "-m", "rag_dialog", "chat", handbook, "--json"
    result = python(*arguments, stdin="When does the library close?", RAG_DIALOG_DEVICE="cpu")
    assert json.loads(result.stdout)["sources"][0]["headings"] == ["Library", "Opening hours"]
    assert result.stderr.count("runs through sentence-transformers") == 3


def test_a_first_run_without_network_is_one_message_and_leaves_nothing(
    python, tmp_path, handbook, write
):
    # The hub client still retries, but without its minute of pauses.
    hurry = write("hurry/sitecustomize.py", "import time\ntime.sleep = lambda seconds: None")
    with socket.socket() as closed:  # bound and not listening, so that connections are refused
        closed.bind(("127.0.0.1", 0))
        result = python(
            *("-m", "rag_dialog", "index", handbook, "--index", "made"),
            HF_ENDPOINT=f"http://127.0.0.1:{closed.getsockname()[1]}",
            PYTHONPATH=str(hurry.parent),
            HF_HOME=str(tmp_path / "hub"),
            HF_HUB_CACHE=str(tmp_path / "hub"),
            RAG_DIALOG_CACHE=str(tmp_path / "cache"),
        )
    assert result.returncode == 1
    assert "check the name and the network" in result.stderr.splitlines()[-1]
    assert "Traceback" not in result.stderr
    assert not (tmp_path / "made").exists()
    assert not any(path.is_dir() for path in (tmp_path / "cache/models").iterdir())


def test_a_damaged_export_says_what_to_delete(encoder, tmp_path, monkeypatch):
    original = export_folder(encoder.name, "encoder")
    monkeypatch.setenv("RAG_DIALOG_CACHE", str(tmp_path))
    copy = export_folder(encoder.name, "encoder")
    shutil.copytree(original, copy, ignore=shutil.ignore_patterns("*.onnx"))
    (copy / "model.onnx").write_bytes(b"half a file")
    with pytest.raises(RagDialogError, match=f"Delete {copy}"):
        Encoder()


def test_a_missing_model_folder_is_a_wrong_call():
    with pytest.raises(UsageError, match="does not exist"):
        Encoder("./no-such-model")


def test_the_parity_check_notices_a_wrong_model(encoder):
    class Shuffled:
        def embed(self, texts, role):
            return encoder.backend.embed(texts, role)[::-1]

    assert disagreement(encoder.backend, encoder.backend, "encoder") is None
    assert "mean cosine" in disagreement(Shuffled(), encoder.backend, "encoder")


def test_a_vector_does_not_depend_on_its_batch(encoder):
    assert np.array_equal(encoder.embed_passages(TEXTS)[0], encoder.embed_passages(TEXTS[:1])[0])


def test_the_end_of_a_query_past_the_window_counts(encoder, caplog):
    start = "We talked about this and that for a while. " * 15
    target = encoder.embed_query("volcano eruption lava")
    with caplog.at_level(logging.WARNING):
        about = encoder.embed_query(start + "Then the volcano erupted and lava flowed.")
    assert encoder.count(start) > encoder.capacity
    assert about @ target > encoder.embed_query(start) @ target + 0.05
