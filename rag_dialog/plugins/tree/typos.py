"""Finds the names in a tree's texts that nothing sets, and that would be left blank."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from difflib import get_close_matches

from rag_dialog import DYNAMIC_PROMPT, EXIT_REASON
from rag_dialog.flows import item_name
from rag_dialog.plugins.tree.keywords import FILLED_KEYS, KEYS, Type, spellings
from rag_dialog.plugins.tree.loading import LoadedTrees, Tree
from rag_dialog.plugins.tree.restricted import Code

_SYSTEM_ITEMS = DYNAMIC_PROMPT, EXIT_REASON, "_curr_node_exec_count_", "_phone_number_"
_REFERENCE = re.compile(r"\{\w(?:[\w .'-]*\w)?\}")
_DECLARE = "if the caller gives it, list it in 'startup_infoitem'"
_TEXT_KEYS = {
    spelling
    for keys in KEYS.values()
    for own in (keys, *(key.entry for key in keys.values() if key.entry))
    for spelling, name in spellings(own).items()
    if name in FILLED_KEYS
}


def warn_of_typos(loaded: LoadedTrees) -> None:
    """A caller that is not there, or an HTTP response, may set any item."""
    nodes = loaded.nodes.values()
    if not loaded.complete or any(node.type == Type.HTTP for node in nodes):
        return
    items = {item.name for node in nodes for item in node.items} | {*map(item_name, _SYSTEM_ITEMS)}
    items.update(name for node in nodes for name in node.values.get("startup_infoitem", ()))
    strings = (each for tree in loaded.trees.values() for each in _code_strings(tree))
    known = items | {item_name(each) for each in strings if each.strip("{} ")}
    for node in nodes:
        texts = "\n".join(text for key, text in node.pairs() if key in FILLED_KEYS)
        for braced in dict.fromkeys(_REFERENCE.findall(texts)):
            if (name := item_name(braced)) not in known:
                close = get_close_matches(name, items, n=1)
                hint = f"did you mean '{{{close[0]}}}'?" if close else _DECLARE
                loaded.faults.warn(node.place, f"nothing in the tree sets {braced}; {hint}")


def _code_strings(tree: Tree) -> Iterator[str]:
    """With the names of keyword arguments, and without the nodes' own texts."""
    scripts = [v.source for node in tree.nodes for _, v in node.pairs() if isinstance(v, Code)]
    is_python = tree.draft.path.suffix.lower() != ".xmind"
    parts: list[ast.AST] = []
    for source in [tree.draft.source] if is_python else scripts:
        with suppress(SyntaxError):  # an expression over several lines, which assigns nothing
            parts += ast.walk(ast.parse(source))
    texts = {
        value
        for part in parts
        if isinstance(part, ast.Dict)
        for key, value in zip(part.keys, part.values, strict=True)
        if isinstance(key, ast.Constant) and key.value in _TEXT_KEYS
    }
    for part in parts:
        if isinstance(part, ast.keyword) and part.arg:
            yield part.arg
        elif isinstance(part, ast.Constant) and isinstance(part.value, str) and part not in texts:
            yield part.value
