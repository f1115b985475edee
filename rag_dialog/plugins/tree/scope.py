"""What is live at a position: the trees that are running, and their items and settings."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from rag_dialog import InfoItem, MultiTurnNode, Script
from rag_dialog.flows import Scene
from rag_dialog.plugins.tree.keywords import Type
from rag_dialog.plugins.tree.loading import LoadedTrees, Tree
from rag_dialog.plugins.tree.nodes import Node, reachable
from rag_dialog.plugins.tree.position import Position
from rag_dialog.plugins.tree.speech import Speech


class Scope:
    """It keeps nothing of a conversation."""

    def __init__(self, loaded: LoadedTrees, own_not_found: bool, has_llm: bool) -> None:
        """Without `own_not_found`, the bot's not-found text takes the place of the nodes'."""
        self.loaded, self._own_not_found = loaded, own_not_found
        self.knowledge = list(
            dict.fromkeys(t.knowledge for t in loaded.trees.values() if t.knowledge)
        )
        nodes = loaded.nodes.values()
        role = next(iter(loaded.trees)).values.get("system_role", "")
        self.speech = Speech(has_llm, role, [item for node in nodes for item in node.items])
        self.loops = {node: self._loop(node) for node in nodes if node.type == Type.MULTI}
        self.all_items = [
            item for node in nodes if "fixed" not in node.modifiers for item in node.items
        ]
        self.region, self._scene = cache(_region), cache(self._make_scene)

    def trees(self, position: Position) -> tuple[Tree, ...]:
        """The main one first."""
        trees = self.loaded.trees
        return tuple(trees[walk.root] for walk in position.walks if walk.root in trees)

    def scene(self, position: Position) -> Scene:
        return self._scene(self.trees(position))

    def singles(self, position: Position) -> list[Node]:
        """The single-turn nodes of every walk."""
        return list(dict.fromkeys(n for walk in position.walks for n in self.region(walk.root)))

    def entries(self, position: Position, key: str) -> Iterator[tuple[Tree, dict[str, Any]]]:
        for tree in self.trees(position):
            yield from ((tree, entry) for entry in tree.start.values.get(key, ()))

    def not_found(self, node: Node) -> str | None:
        text: str | None = node.values.get("notify_not_found_reference_information")
        return text if self._own_not_found else None

    def _loop(self, node: Node) -> MultiTurnNode:
        return MultiTurnNode(
            items=node.items,
            function=self.speech.following(node.values.get("execute_function")),
            exit_intents=node.values.get("exit_intent", ()),
            not_found=self.not_found(node),
        )

    def _make_scene(self, trees: tuple[Tree, ...]) -> Scene:
        starts = [tree.start.values for tree in trees]
        scripts = (entry for values in starts for entry in values.get("response_scripts", ()))
        live = {tree.knowledge for tree in trees}
        return Scene(
            title=setting(trees, "chattree_title") or "",
            system_role=setting(trees, "system_role") or "",
            user_role=setting(trees, "user_role") or "",
            background="\n".join(values.get("background_information", "") for values in starts),
            scripts=tuple(Script(e["intent"], self.speech.script(e["response"])) for e in scripts),
            references=tuple(reference for tree in trees for reference in tree.references),
            hidden_bases=frozenset(i for i, path in enumerate(self.knowledge) if path not in live),
            transfer=bool(setting(trees, "allow_transfer_human_agent")),
        )


def setting(trees: Sequence[Tree], key: str) -> Any:
    """A sub-tree inherits what it does not set."""
    return next((t.start.values[key] for t in reversed(trees) if key in t.start.values), None)


def open_items(nodes: Sequence[Node]) -> list[InfoItem]:
    """Those that any message may fill."""
    return [node.item for node in nodes if "fixed" not in node.modifiers]


def _region(root: Node) -> list[Node]:
    """The single-turn nodes under it, short of any topic or sub-tree."""
    nodes = reachable([root], lambda node: (each for each in node.children if not each.topic_node))
    return [node for node in nodes if node.type == Type.SINGLE]
