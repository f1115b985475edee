"""The baseline as a minimal server. It imports nothing of ours.

    python -m benchmarks.plain_server FOLDER

FOLDER holds work.json. It keeps no history, stores nothing, and prints its URL when it is ready.
"""

import json
import socket
import sys
import threading
from pathlib import Path
from typing import Annotated

import faiss
import numpy as np
import uvicorn
from fastapi import Body, FastAPI
from sentence_transformers import CrossEncoder, SentenceTransformer

work = json.loads(Path(sys.argv[1], "work.json").read_text("utf-8"))
encoder = SentenceTransformer(work["encoder"], device="cpu", local_files_only=True)
reranker = CrossEncoder(work["reranker"], device="cpu", local_files_only=True)
vectors = np.asarray(encoder.encode(work["passages"], normalize_embeddings=True))
index = faiss.IndexFlatIP(vectors.shape[1])
index.add(vectors)
app, models = FastAPI(), threading.Lock()  # PyTorch gives each call every core


@app.post("/v1/conversations")
def start() -> dict[str, str]:
    return {"id": "any"}


@app.post("/v1/conversations/any/messages")
def answer(message: Annotated[str, Body(embed=True)]) -> str:
    with models:
        query = np.asarray(encoder.encode([message], normalize_embeddings=True))
        passages: list[str] = [work["passages"][i] for i in index.search(query, 10)[1][0]]
        return passages[int(reranker.predict([(message, text) for text in passages]).argmax())]


listener = socket.socket(proto=socket.IPPROTO_TCP)
listener.bind(("127.0.0.1", 0))
listener.listen(128)
print(json.dumps({"url": f"http://127.0.0.1:{listener.getsockname()[1]}"}), flush=True)
uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
