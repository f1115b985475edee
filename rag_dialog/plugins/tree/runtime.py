"""A tree as a bot's flow."""

import hashlib
import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from rag_dialog.extensions import FlowFile
from rag_dialog.flows import ConflictError, Turn
from rag_dialog.plugins.tree.llm_requirements import llm_requirements
from rag_dialog.plugins.tree.loading import LoadedTrees
from rag_dialog.plugins.tree.messages import MessageHandler
from rag_dialog.plugins.tree.position import FORMAT_VERSION, Position, Walk
from rag_dialog.plugins.tree.scope import Scope
from rag_dialog.plugins.tree.walker import Walker

logger = logging.getLogger(__name__)

_PLUGIN = "tree"
_STARTUP = "startup_infoitem"


def open_tree(path: Path, knowledge: Sequence[Path], settings: Mapping[str, object]) -> FlowFile:
    loaded = LoadedTrees(path, knowledge)
    loaded.faults.raise_errors(path)
    for fault in loaded.faults:
        logger.warning("%s", fault)
    has_llm = settings.get("llm") is not None
    if not has_llm and (needs := llm_requirements(loaded)):
        logger.warning("No LLM is set, so a turn that reaches this may fail: %s.", needs[0])
    scope = Scope(loaded, own_not_found="not_found" not in settings, has_llm=has_llm)
    asked = {item.name: item for node in loaded.nodes.values() for item in node.items}
    names = (n for tree in loaded.trees.values() for n in tree.start.values.get(_STARTUP, ()))
    defaults = {"not_found": None, "startup_items": [asked.get(name, name) for name in names]}
    return FlowFile(TreeFlow(scope), scope.knowledge, defaults)


class TreeFlow:
    def __init__(self, scope: Scope) -> None:
        self._scope, nodes = scope, scope.loaded.nodes.values()
        shape = [
            (node.id, str(node.type), node.values.get("infoitem"), [c.id for c in node.children])
            for node in nodes
        ]
        self._shape = hashlib.sha256(ascii(shape).encode()).hexdigest()[:16]
        """Texts and code may be edited under a conversation, but not the graph."""

    def start(self, turn: Turn) -> None:
        position = Position([Walk.of(next(iter(self._scope.loaded.trees)))])
        turn.set_scene(self._scope.scene(position))
        Walker(self._scope, position, turn).run()
        self._save(turn, position)

    def step(self, turn: Turn) -> None:
        position = self._load(turn)
        turn.set_scene(self._scope.scene(position))
        walker = Walker(self._scope, position, turn)
        MessageHandler(self._scope, position, turn, walker).take()
        walker.run()
        self._save(turn, position)

    def _save(self, turn: Turn, position: Position) -> None:
        turn.save(_PLUGIN, FORMAT_VERSION, {"shape": self._shape, **position.dump()})

    def _load(self, turn: Turn) -> Position:
        data: Any
        version, data = turn.load(_PLUGIN) or (FORMAT_VERSION, {})
        if version != FORMAT_VERSION:
            raise ConflictError("A later release saved this conversation. Upgrade to go on.")
        try:
            if data["shape"] == self._shape:
                return Position.load(data, self._scope.loaded.nodes)
        except (LookupError, TypeError, ValueError):
            pass
        raise ConflictError(
            "This conversation began with another tree, or before this one's nodes were changed. "
            "Start a new one."
        )
