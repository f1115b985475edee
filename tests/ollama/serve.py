"""Runs a command beside an Ollama server that holds SmolLM2.

    python tests/ollama/serve.py 135M COMMAND...

The server listens on a free loopback port and ends with the command, which gets its address as
OLLAMA_HOST. The model is `ollama:smollm2-135m`, and is imported into the cache on first use.
"""

import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from huggingface_hub import snapshot_download

from rag_dialog.cache import cache_folder

MODELFILE = '''FROM .
TEMPLATE """{{- range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
PARAMETER num_predict 512
'''


def succeeds(*arguments):
    return subprocess.run(["ollama", *arguments], capture_output=True).returncode == 0


def import_model(size, name):
    with TemporaryDirectory() as folder:
        files = ["*.json", "model.safetensors", "merges.txt"]
        snapshot = snapshot_download(f"HuggingFaceTB/SmolLM2-{size}-Instruct", allow_patterns=files)
        shutil.copytree(snapshot, folder, dirs_exist_ok=True)  # Ollama follows no links
        Path(folder, "Modelfile").write_text(MODELFILE)
        arguments = ["ollama", "create", name, "-q", "q8_0"]
        created = subprocess.run(arguments, cwd=folder, capture_output=True, encoding="utf-8")
    if created.returncode:
        sys.exit(f"Ollama could not import {name}: {created.stderr[-500:]}")


def main(size, *command):
    if not shutil.which("ollama"):
        sys.exit("This needs the program `ollama` on PATH, or micromamba to install it with.")
    with socket.create_server(("127.0.0.1", 0)) as free:
        host = f"127.0.0.1:{free.getsockname()[1]}"
    folder, name = cache_folder("ollama", "models", ""), f"smollm2-{size.lower()}"
    folder.mkdir(parents=True, exist_ok=True)
    os.environ.update(OLLAMA_HOST=host, OLLAMA_MODELS=str(folder), OLLAMA_NO_CLOUD="1")
    os.environ["RAG_DIALOG_TEST_LLM"] = f"ollama:{name}"
    with (folder / "server.log").open("w") as log:
        server = subprocess.Popen(["ollama", "serve"], stdout=log, stderr=log)
    try:
        deadline = time.monotonic() + 60
        while not succeeds("list"):
            if server.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"Ollama did not start: see {log.name}")
            time.sleep(0.2)
        if not succeeds("show", name):
            import_model(size, name)
        return subprocess.run(command).returncode
    finally:
        server.terminate()
        server.wait()


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
