"""Says which parts of a tree cannot run without an LLM."""

import re

from rag_dialog import DYNAMIC_PROMPT
from rag_dialog.flows import prompt_of
from rag_dialog.plugins.tree.keywords import SPOKEN_KEYS, Type
from rag_dialog.plugins.tree.loading import LoadedTrees
from rag_dialog.plugins.tree.nodes import Node

_SETS_THE_PROMPT = re.compile(
    rf"^[^#\n]*(?:{DYNAMIC_PROMPT[1:-1]}|_多轮交互动态提示词_|\[DYNAMIC_PROMPT\])", re.MULTILINE
)


def llm_requirements(loaded: LoadedTrees) -> list[str]:
    needs = [f"{node.place}: {need}" for node in loaded.nodes.values() if (need := _need(node))]
    for tree in loaded.trees.values():
        if _SETS_THE_PROMPT.search(tree.draft.source):
            needs.append(f"{tree.draft.path.name}: a dynamic prompt")
    return needs


def _need(node: Node) -> str | None:
    if any(key in SPOKEN_KEYS and prompt_of(text) for key, text in node.pairs()):
        return "a prompt-mode text"
    if node.type == Type.IF_DESCRIPTION:
        return "a condition in prose"
    return "a json item" if any(item.json for item in node.items) else None
