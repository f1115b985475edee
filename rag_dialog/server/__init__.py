"""Bots as an HTTP service. See docs/serving.md."""

from rag_dialog.server.app import create_app
from rag_dialog.server.loading import load_bots
from rag_dialog.server.running import serve
from rag_dialog.server.service import Service

__all__ = ["Service", "create_app", "load_bots", "serve"]
