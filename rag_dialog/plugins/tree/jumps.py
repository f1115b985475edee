"""Moves a position: back to an earlier node, or over to another topic. No node runs here."""

from collections.abc import Collection

from rag_dialog.plugins.tree.keywords import CONDITIONS, WAITING, Type
from rag_dialog.plugins.tree.nodes import Node, source_of, subtree
from rag_dialog.plugins.tree.position import DETOUR, MUST_ASK, Frame, Position, Walk


def revisit(position: Position, nodes: Collection[Node]) -> None:
    """Has these nodes and their subtrees run again, the earliest first."""
    detours = []
    for node in [each for each in position.passed if each in nodes]:
        if node in position.passed:  # else it is under one that runs again anyway
            forget(position, node)
            if not _rewind(position, node, marks=0, keep_flows=True):
                detours.append(Frame(node, marks=DETOUR))
    position.walks[-1].frames += reversed(detours)


def ask_again(position: Position, target: Node) -> None:
    forget(position, target)
    if not _rewind(position, target, MUST_ASK, keep_flows=False):
        frames = position.walks[-1].frames
        _drop_branch(frames, target)
        frames.append(Frame(target, marks=DETOUR | MUST_ASK))


def forget(position: Position, root: Node) -> None:
    for node in subtree(root):
        position.passed.pop(node, None)


def park_topic(position: Position, topic_node: Node) -> None:
    """Sets aside whichever of its topics is running, with all that was started from that."""
    for depth, walk in enumerate(position.walks):
        if walk.root.topic_node is topic_node:
            position.parked[walk.root], position.walks[depth:] = position.walks[depth:], []
            return


def enter_topic(position: Position, topic: Node) -> None:
    """A finished topic that has items is opened only for corrections: it must not book twice."""
    if topic in position.parked:
        position.walks += position.parked.pop(topic)
    elif topic in position.passed and any(node.type == Type.SINGLE for node in subtree(topic)):
        position.walks.append(Walk(topic, []))
    else:
        position.walks.append(Walk.of(topic))


def _rewind(position: Position, node: Node, marks: int, keep_flows: bool) -> bool:
    """Goes back to the node if the way to the present one leads through it."""
    for depth in reversed(range(len(position.walks))):
        frames = position.walks[depth].frames
        place = next((i for i, frame in enumerate(frames) if frame.node is node), None)
        if place is None:
            continue
        under, later = set(subtree(node)), frames[place + 1 :]
        apart = (i for i, f in enumerate(later) if f.marks & DETOUR and f.node not in under)
        detour = later[next(apart, len(later)) :]
        frames[place:] = [Frame(node, marks=marks | frames[place].marks & DETOUR), *detour]
        above = position.walks[depth + 1 :]
        flows = (i for i, walk in enumerate(above) if keep_flows and walk.root not in under)
        position.walks[depth + 1 :] = above[next(flows, len(above)) :]
        return True
    return False


def _drop_branch(frames: list[Frame], target: Node) -> None:
    """Up to the condition or intent that it hangs from. One on the item is tested anew."""
    while frames and frames[-1].node.type not in (*WAITING, Type.START):
        node = frames.pop().node
        if node.type in CONDITIONS:
            test = node.values.get("description") or source_of(node.values["function"])
            if target.summary in test:
                frames.append(Frame(node))
        if node.type in (*CONDITIONS, Type.INTENT):
            return
