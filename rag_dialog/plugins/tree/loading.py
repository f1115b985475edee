"""A main tree with every tree that it calls, loaded and checked."""

from collections.abc import Sequence
from pathlib import Path

from rag_dialog import RagDialogError, Reference, UsageError
from rag_dialog.plugins.tree.drafts import MOST_NODES, Draft
from rag_dialog.plugins.tree.faults import Faults, unknown
from rag_dialog.plugins.tree.keywords import Type
from rag_dialog.plugins.tree.lookup import find_knowledge, find_sub_tree, knowledge_folders
from rag_dialog.plugins.tree.nodes import Node, build_nodes
from rag_dialog.plugins.tree.python_trees import read_python
from rag_dialog.plugins.tree.structure import check_main, check_structure
from rag_dialog.plugins.tree.xmind import read_xmind

DEEPEST_CALLS = 50
REFERENCE_TIMEOUT = 30


class Tree:
    def __init__(self, draft: Draft, nodes: Sequence[Node], start: Node) -> None:
        self.draft, self.nodes, self.start = draft, nodes, start
        self.flows = [each for node in nodes if node.type == Type.TRIGGER for each in node.branches]
        """The intents under its trigger node."""
        singles = (node for node in nodes if node.type == Type.SINGLE and node.items)
        self.owners = {node.item.name: node for node in singles}
        self.knowledge: Path | None = None
        self.references: list[Reference] = []


def read_draft(path: Path, faults: Faults) -> Draft | None:
    try:
        draft = (read_xmind if path.suffix.lower() == ".xmind" else read_python)(path, faults)
    except RagDialogError as error:
        faults.error(path.name, str(error))
        return None
    if draft and len(draft.nodes) > MOST_NODES:
        faults.error(path.name, f"it has more than the limit of {MOST_NODES:,} nodes")
        return None
    return draft


class LoadedTrees:
    """It can be run only if it has no errors."""

    def __init__(self, path: Path, knowledge: Sequence[Path], may_be_a_part: bool = False) -> None:
        for folder in knowledge:
            if not folder.exists():
                raise UsageError(f"There is no folder '{folder}' to look for knowledge in.")
        self.faults = Faults()
        self.nodes: dict[str, Node] = {}
        self.trees: dict[Node, Tree] = {}
        """By their start nodes, the main tree first."""
        self.complete = True
        """Whether it has a main tree, and every file could be read."""
        self._folders = knowledge_folders(path, knowledge)
        self._loaded: dict[Path, Tree | None] = {}
        main = self._load(path, ())
        if main and not check_main(main.start, self.faults, may_be_a_part):
            self.complete = False
        self._check_ask_agains()

    def _load(self, path: Path, callers: tuple[Path, ...]) -> Tree | None:
        file = path.resolve()
        if file in self._loaded:
            return self._loaded[file]
        self._loaded[file] = None
        if (draft := read_draft(path, self.faults)) is None:
            self.complete = False
            return None
        nodes = build_nodes(draft, self.faults)
        check_structure(nodes, path.name, self.faults)
        if nodes and nodes[0].id in self.nodes:
            self.faults.error(path.name, "two of the trees that are called have this file name")
        self.nodes |= {node.id: node for node in nodes}
        if start := next((node for node in nodes if node.type == Type.START), None):
            self._loaded[file] = self.trees[start] = Tree(draft, nodes, start)
            self._find_references(self.trees[start])
        for node in nodes:
            if "sub_tree" in node.values:
                self._call(node, path, (*callers, file))
        return self._loaded[file]

    def _call(self, node: Node, path: Path, callers: tuple[Path, ...]) -> None:
        name = node.values["sub_tree"]
        if (found := find_sub_tree(name, path)) is None:
            self.faults.error(node.place, f"there is no sub-tree '{name}' beside {path.name}")
            self.complete = False
        elif found.resolve() in callers:
            self.faults.error(node.place, f"a cycle: '{name}' is already running when it is called")
        elif len(callers) > DEEPEST_CALLS:
            self.faults.error(node.place, f"sub-trees are nested past the limit of {DEEPEST_CALLS}")
        elif tree := self._load(found, callers):
            node.callee = tree.start

    def _find_references(self, tree: Tree) -> None:
        start = tree.start
        if name := start.values.get("static_reference_information", "").strip():
            tree.knowledge = find_knowledge(name, self._folders)
            if tree.knowledge is None:
                self.faults.warn(
                    start.place,
                    f"the knowledge base '{name}' is not in {', '.join(map(str, self._folders))}, "
                    "so the tree runs without it; --knowledge DIR says where to look",
                )
        for entry in start.values.get("dynamic_reference_information", ()):
            try:
                reference = Reference(entry["intent"], entry["function"], timeout=REFERENCE_TIMEOUT)
                tree.references.append(reference)
            except UsageError as error:
                self.faults.error(start.place, str(error))

    def _check_ask_agains(self) -> None:
        """In a tree that is only a part, the item may be its caller's."""
        nodes = self.nodes.values()
        owned = {node.values.get("infoitem") for node in nodes if node.type == Type.SINGLE}
        looped = {item.name for node in nodes if node.type == Type.MULTI for item in node.items}
        for node in nodes:
            name = node.values.get("infoitem")
            if node.type != Type.ASK_AGAIN or name is None or name in owned:
                continue
            if name in looped:
                text = f"{node.summary} belongs to a multi-turn node, which cannot be asked again"
            else:
                names = (f"{{{each}}}" for each in owned if each)
                text = "no single-turn node asks for it: " + unknown("item", node.summary, names)
            (self.faults.error if self.complete else self.faults.warn)(node.place, text)
