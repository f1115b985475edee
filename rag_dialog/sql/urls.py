"""Tells a database's URL from a folder."""

import re
from importlib.util import find_spec
from pathlib import Path

from rag_dialog.errors import UsageError

_SCHEME = re.compile(r"([\w+.-]{2,})://")


def is_url(location: str | Path) -> bool:
    """Refuses one that cannot be used. No error quotes it, as it may hold a password."""
    if isinstance(location, Path) and location.parts[:1] in (("postgresql:",), ("postgres:",)):
        raise UsageError("Give a postgresql:// URL as a string, not as a Path.")
    if not (scheme := _SCHEME.match(str(location))):
        if re.match(r"\s*(postgres(ql)?:|(host|dbname|user|password)=)", str(location)):
            raise UsageError("A database is named like postgresql://USER@HOST:5432/DATABASE.")
        return False
    if scheme[1] not in ("postgresql", "postgres"):
        raise UsageError(f"Expected a folder or a postgresql:// URL, not a {scheme[0]} URL.")
    if not (find_spec("psycopg") and find_spec("psycopg_pool")):
        raise UsageError(
            "A postgresql:// URL needs the `postgres` extra: pip install 'psycopg[binary,pool]'"
        )
    return True


def refuse_url(source: str | Path) -> None:
    if scheme := _SCHEME.match(str(source)):
        raise UsageError(f"A source is a file or a folder, not a {scheme[0]} URL.")
