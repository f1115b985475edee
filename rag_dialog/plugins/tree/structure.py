"""The rules that a tree's graph must keep."""

import re
from collections import Counter
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter

from rag_dialog.plugins.tree.faults import Faults
from rag_dialog.plugins.tree.keywords import KEYS, Type
from rag_dialog.plugins.tree.nodes import Node

_LEAVES = (Type.ASK_AGAIN, Type.TERMINATE, Type.TRANSFER)
_NAMES = ("chattree_title", "system_role", "user_role")


def check_structure(nodes: Sequence[Node], file: str, faults: Faults) -> None:
    for kind in (Type.START, Type.TRIGGER):
        roots = [node for node in nodes if node.type == kind]
        for root in roots[1:]:
            faults.error(root.place, f"a second {kind} node; the first is at {roots[0].place}")
        if kind == Type.START and not roots:
            faults.error(file, f"it has no {kind} node")
    owners: dict[str, Node] = {}
    for node in nodes:
        _check_parents(node, faults)
        _check_children(node, faults)
        if node.type == Type.SINGLE and node.items:
            if (first := owners.setdefault(node.item.name, node)) is not node:
                faults.error(node.place, f"{node.summary} is already asked for at {first.place}")
        elif twice := _repeated([item.name for item in node.items]):
            faults.error(node.place, f"{{{twice}}} is extracted twice")
        if "url" in node.values and not re.match(r"\s*https?://", node.values["url"], re.I):
            faults.error(node.place, "the URL must begin with http:// or https://")
    _check_cycles(nodes, faults)


def check_main(start: Node, faults: Faults, may_be_a_part: bool) -> bool:
    """Whether it is a main tree. One with no title and no roles can only be a sub-tree."""
    missing = [name for name in _NAMES if name not in start.values]
    if may_be_a_part and len(missing) == len(_NAMES):
        faults.warn(start.place, f"with no {', '.join(_NAMES)} it can run only as a sub-tree")
        return False
    for name in missing:
        report = faults.warn if name == "user_role" else faults.error
        report(start.place, f"a main tree needs '{name}' ({KEYS[Type.START][name].chinese})")
    return True


def _check_parents(node: Node, faults: Faults) -> None:
    if node.type in (Type.START, Type.TRIGGER):
        if node.parents:
            faults.error(node.place, f"a {node.type} node cannot have a parent")
    elif node.type and not node.parents:
        faults.error(node.place, f"nothing leads to this {node.type} node: it has no parent")
    if node.type != Type.INTENT:
        return
    for parent in node.parents:
        if parent.type not in (Type.SINGLE, Type.TRIGGER, None):
            faults.error(
                node.place,
                f"an intent's parent must be a {Type.SINGLE} or {Type.TRIGGER} node, "
                f"not the {parent.type} at {parent.place}",
            )
    if node.re_entry and not node.topic_node:
        faults.error(node.place, "'re_enter_intent' needs a parent with the 'topic' modifier")


def _check_children(node: Node, faults: Faults) -> None:
    branches = node.branches
    if node.type == Type.SINGLE:
        if len(branches) == 1 and all(child.type for child in node.children):
            faults.error(node.place, "it has one intent child, and needs none or at least two")
        if "topic" in node.modifiers and not branches:
            faults.error(node.place, "a 'topic' node needs intent children")
        if branches and "infoitem_options" in node.values:
            faults.warn(node.place, "its intent children are its options, so the list is unused")
    if node.type == Type.TRIGGER:
        for child in node.children:
            if child.type not in (Type.INTENT, None):
                faults.error(child.place, f"a child of {node.type} must be a {Type.INTENT} node")
    if node.type in _LEAVES and node.children:
        faults.warn(node.place, f"a {node.type} node ends its branch, yet it has children")
    if twice := _repeated([each.values["intent"] for each in branches if "intent" in each.values]):
        faults.error(node.place, f"two of its children have the intent '{twice}'")


def _check_cycles(nodes: Sequence[Node], faults: Faults) -> None:
    """Each cycle is cut once it is reported, so that the next is found."""
    graph = {node: set(node.parents) for node in nodes}
    while True:
        try:
            TopologicalSorter(graph).prepare()
            return
        except CycleError as error:
            cycle: list[Node] = error.args[1]
            path = " >> ".join(node.place for node in cycle)
            faults.error(cycle[-2].place, f"a cycle: {path}; repeat with {Type.ASK_AGAIN} instead")
            graph[cycle[-1]].discard(cycle[-2])


def _repeated(names: Sequence[str]) -> str | None:
    return next((name for name, count in Counter(names).items() if count > 1), None)
