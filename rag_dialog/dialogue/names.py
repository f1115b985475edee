"""What a bot is called when it is given no name."""

from pathlib import Path
from urllib.parse import urlsplit

from rag_dialog.knowledge.website.urls import Site, is_web


def default_name(source: str | Path) -> str:
    if is_web(source):
        return urlsplit(Site.at(str(source)).start).hostname or ""
    name = "" if "://" in str(source) else Path(source).resolve().stem
    return name.encode(errors="replace").decode() or "rag-dialog"
