import io
import sys

import pytest

from rag_dialog.cli.main import main


@pytest.fixture
def run(capsys, monkeypatch, encoder, reranker):
    def run(*arguments, stdin=""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        code = main([str(argument) for argument in arguments])
        return code, *capsys.readouterr()

    return run
