"""A tree as its file spells it, before anything is checked."""

from dataclasses import dataclass, field
from pathlib import Path

MOST_NODES = 20_000


@dataclass(eq=False)
class DraftNode:
    type: object
    attributes: object
    place: str
    """Its file, and its line or topic."""
    children: dict["DraftNode", None] = field(default_factory=dict, repr=False)
    """In order, each once."""
    faulty: bool = False
    """Its text could not be read, which has been reported."""


@dataclass(frozen=True)
class Draft:
    path: Path
    nodes: list[DraftNode]
    source: str
    """All of its code."""
