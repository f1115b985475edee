"""Says which parts of a tree cannot run without an LLM, and which are only plainer."""

from collections.abc import Iterator

from rag_dialog import DYNAMIC_PROMPT
from rag_dialog.flows import PlainPrompt, prompt_of
from rag_dialog.plugins.tree.code_inspection import wording
from rag_dialog.plugins.tree.keywords import SPOKEN_KEYS, Type
from rag_dialog.plugins.tree.loading import LoadedTrees
from rag_dialog.plugins.tree.nodes import Node
from rag_dialog.plugins.tree.speech import LONE_ITEM

_DYNAMIC = DYNAMIC_PROMPT.strip("{}"), "_多轮交互动态提示词_"
_SHOWN = 40  # characters of a prompt


def llm_requirements(loaded: LoadedTrees) -> list[str]:
    return [f"{_named(node)}: {need}" for node in loaded.nodes.values() for need in _needs(node)]


def plain_fallbacks(loaded: LoadedTrees) -> list[str]:
    """Each prompt that needs no LLM, with what is said in its place."""
    return [
        f"{_named(node)}: {line}"
        for node in loaded.nodes.values()
        for _, _, line in _prompts(node)
        if line
    ]


def _needs(node: Node) -> Iterator[str]:
    for key, prompt, line in _prompts(node):
        if not line:
            shown = " ".join(prompt.split())
            yield f"the prompt in {key}, <{shown[:_SHOWN]}{'…' * (len(shown) > _SHOWN)}>"
    if node.type == Type.IF_DESCRIPTION:
        yield "a condition in prose"
    yield from (f"the json item {{{item.name}}}" for item in node.items if item.json)
    if any(name in text for text in wording(node) for name in _DYNAMIC):
        yield "a dynamic prompt, unless it only words a line"


def _prompts(node: Node) -> Iterator[tuple[str, str, str | None]]:
    """Each with its key and its plain form."""
    for key, text in node.pairs():
        if key in SPOKEN_KEYS and (prompt := prompt_of(text)):
            asks = node.item if key == "system_question" and node.items else None
            lone = LONE_ITEM.fullmatch(prompt)
            yield key, prompt, None if lone else PlainPrompt(prompt, asks=asks).template()


def _named(node: Node) -> str:
    return " ".join(filter(None, [node.place, node.type, node.summary]))
