"""The default models are built without torch. sentence-transformers is their reference."""

import json
import random
import shutil
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from rag_dialog import KnowledgeBase, RagDialogError
from rag_dialog.models import precomputed
from rag_dialog.models.backend import unit
from rag_dialog.models.entailment import Entailment
from rag_dialog.models.loading import export_folder, load_default
from rag_dialog.models.names import (
    DEFAULT_ENCODER,
    DEFAULT_RERANKER,
    ENGLISH_ENCODER,
    ENTAILMENT_MODEL,
)
from rag_dialog.models.onnx_backend import OnnxBackend
from rag_dialog.models.revisions import PINNED
from rag_dialog.models.sentences import Sentence
from rag_dialog.models.vocabulary import load_vocabulary

TEXTS = [
    "Where can I park overnight?",
    "晚上可以在哪里停车",
    "Cars may stay in the east car park until eight in the morning. 东区停车场八点前免费。" * 8,
]
PAIRS = [(first, second) for first in TEXTS for second in TEXTS]

# torch runs in child processes only: on macOS it cannot share a process with FAISS.
REFERENCE = """
import json, sys, numpy
from sentence_transformers import CrossEncoder
from rag_dialog.models.names import DEFAULT_RERANKER, ENTAILMENT_MODEL
from rag_dialog.models.revisions import PINNED
from rag_dialog.models.torch_backend import TorchBackend
texts, pairs, encoders = json.loads(sys.argv[1])
found = {}
for name in encoders:
    model = TorchBackend(name, "encoder", "cpu")
    found[name] = model.card.model_dump(), model.embed(texts, "document")
model = TorchBackend(DEFAULT_RERANKER, "reranker", "cpu")
found["reranker"] = model.card.model_dump(), model.score(pairs), *model.encode(*pairs[2])[1:]
pinned = {"revision": PINNED[ENTAILMENT_MODEL], "model_kwargs": {"dtype": "float32"}}
model = CrossEncoder(ENTAILMENT_MODEL, **pinned)
found["entailment"] = [model.predict([pair])[0] for pair in (pairs[1], pairs[6])]
print(json.dumps(found, default=numpy.ndarray.tolist))
"""
WITHOUT_TORCH = """
import sys
sys.modules.update(torch=None, sentence_transformers=None, transformers=None)
"""


def test_they_agree_with_sentence_transformers(python, root):
    tuned = str(root / "knowledge/first-aid.npz")
    least = {DEFAULT_ENCODER: 0.997, ENGLISH_ENCODER: 0.992, tuned: 0.9995}
    theirs = json.loads(python("-c", REFERENCE, json.dumps([TEXTS, PAIRS, [*least]])).stdout)
    for name, cosine in least.items():
        ours, (card, vectors) = load_default(name, "encoder"), theirs[name]
        assert ours.card.model_dump() | {"words": None} == card
        cosines = np.vecdot(unit(ours.embed(TEXTS, "document")), unit(np.array(vectors)))
        assert cosines.mean() > cosine, name

    ours, (card, logits, states, ends) = load_default(DEFAULT_RERANKER), theirs["reranker"]
    assert ours.card.model_dump() | {"words": None} == card
    assert np.abs(ours.score(PAIRS) - logits).mean() < 0.4  # they span about 15
    encoded = ours.encode(*PAIRS[2])
    assert encoded.ends == ends
    assert np.vecdot(unit(encoded.states), unit(np.array(states))).mean() > 0.995

    judged = [Entailment().judge(*pair) for pair in (PAIRS[1], PAIRS[6])]
    assert np.abs(np.subtract(judged, theirs["entailment"])).max() < 0.15


def test_sentencepiece_gives_the_tokens_of_the_models_own_tokenizer(root, reranker):
    file = hf_hub_download(DEFAULT_RERANKER, "tokenizer.json", revision=PINNED[DEFAULT_RERANKER])
    theirs = Tokenizer.from_file(file)
    theirs.no_truncation()
    ours = load_vocabulary(export_folder(DEFAULT_RERANKER, "reranker"))
    pages = [each.read_text("utf-8") for each in sorted(root.glob("knowledge/first-aid/*/b*.md"))]
    chance = random.Random(0)
    odd = ["".join(chance.choices("aé①Ａ ，\n\t😀𠀀жع-_'", k=12)) for _ in range(200)]
    for text in [*pages, *odd, "", "  "]:
        assert ours.tokens(text) == theirs.encode(text, add_special_tokens=False).ids, text
    assert not {0, 2} & {*ours.tokens("<s> one </s> two")}


def test_no_weight_can_overflow_on_a_processor_without_vnni(reranker):
    model = onnx.load(export_folder(DEFAULT_RERANKER, "reranker") / "model.onnx")
    tables = [each for each in model.graph.initializer if each.data_type == each.INT8]
    largest = max(np.abs(onnx.numpy_helper.to_array(each).astype(int)).max() for each in tables)
    assert 2 * 255 * largest < 2**15


def test_threads_that_share_the_cores_get_the_results_of_one(encoder, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    model = OnnxBackend(export_folder(DEFAULT_ENCODER, "encoder"))
    alone = [model.embed([text], "query")[0] for text in TEXTS]
    together = threading.Barrier(len(TEXTS))

    def embed(text):
        together.wait()
        return model.embed([text] * 4, "query")

    with ThreadPoolExecutor(len(TEXTS)) as pool:
        for own, found in zip(alone, pool.map(embed, TEXTS), strict=True):
            assert np.allclose(found, own, atol=1e-5)


def test_the_shipped_vectors_are_the_encoders_own_and_cover_the_guide(
    encoder, root, tmp_path, monkeypatch
):
    """If this fails after a change to the guide or a model, run `python -m training.vectors`."""
    look_up, asked, found = precomputed.look_up, set(), {}

    def spy(fingerprint, keys):
        asked.update((fingerprint, key) for key in keys)
        known = look_up(fingerprint, keys)
        found.update({(fingerprint, key): vector for key, vector in known.items()})
        return known

    monkeypatch.setattr(precomputed, "look_up", spy)
    with KnowledgeBase.open(tmp_path / "index", create=True) as kb:
        kb.sync(*sorted(root.glob("knowledge/first-aid/*/*.md"))[::5])
    assert len(found) > 0.95 * len(asked) > 1000
    monkeypatch.setattr(precomputed, "look_up", lambda fingerprint, keys: {})
    encoders = {each.fingerprint: each for each in (encoder, encoder.english)}
    cosines = []
    for fingerprint, key in random.Random(0).sample(sorted(found), 40):
        piece = Sentence(*key.split("\0")) if "\0" in key else key
        cosines.append(encoders[fingerprint].embed_pieces([piece])[0] @ found[fingerprint, key])
    # Another processor's rounding moves a vector about as far as quantising does.
    assert min(cosines) > 0.98


def test_a_sentences_vector_is_about_that_sentence_and_not_its_passage(encoder):
    texts = [
        "Dogs must be kept on a lead in the gardens.",
        "The café serves soup and sandwiches until three.",
        "The car park is east of the building, and closes at ten.",
        "Tickets can be refunded up to a day before the visit.",
    ]
    passage = "Visiting\n" + " ".join(texts)
    whole, *own = encoder.embed_pieces([passage, *(Sentence(text, passage) for text in texts)])
    assert whole @ encoder.embed_passages([passage])[0] > 0.9999
    alone = encoder.embed_passages(texts)
    cosines = np.stack(own) @ alone.T
    assert cosines.argmax(axis=1).tolist() == [0, 1, 2, 3]
    assert (cosines.diagonal() > alone @ whole + 0.1).all()


def test_a_prepared_folder_needs_no_network_no_torch_and_no_writing(
    python, tmp_path, write, handbook
):
    bare = {"PYTHONPATH": str(write("bare/sitecustomize.py", WITHOUT_TORCH).parent)}
    made = python("-m", "rag_dialog", "prepare", "made", "--no-check", **bare)
    assert made.returncode == 0, made.stderr
    folder = shutil.move(tmp_path / "made", tmp_path / "模型 copy")
    before = {file: file.stat().st_size for file in folder.rglob("*")}
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        offline = bare | {
            "HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}",
            "HF_HOME": str(tmp_path / "hub"),
            "HF_HUB_CACHE": str(tmp_path / "hub"),
            "RAG_DIALOG_CACHE": str(folder),
            "RAG_DIALOG_DATA": str(tmp_path / "data"),
        }
        chat = "-m", "rag_dialog", "chat", "--json"
        result = python(*chat, stdin="I burned my hand\n我流鼻血了\n", **offline)
        other = python(*chat, handbook, "--encoder", "intfloat/e5-small-v2", **offline)
    replies = [json.loads(line) for line in result.stdout.splitlines()[1:]]
    documents = [reply["sources"][0]["document"] for reply in replies]
    assert documents == ["first-aid/en/burns.md", "first-aid/zh/nosebleed.md"]
    assert {file: file.stat().st_size for file in folder.rglob("*")} == before
    assert other.returncode == 2
    assert "needs the `torch` extra" in other.stderr and "Traceback" not in other.stderr


def test_a_cache_that_cannot_be_written_names_the_cause(write, monkeypatch):
    monkeypatch.setenv("RAG_DIALOG_CACHE", str(write("a-file", "")))
    with pytest.raises(RagDialogError, match=r"Not a directory.*RAG_DIALOG_CACHE"):
        load_default(ENTAILMENT_MODEL)
