"""Reads the topics and links of an .xmind file."""

import json
import zlib
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from rag_dialog.plugins.tree.drafts import MOST_NODES, Draft, DraftNode
from rag_dialog.plugins.tree.faults import Faults
from rag_dialog.plugins.tree.keywords import Type, find_type
from rag_dialog.plugins.tree.xmind_topics import read_topic, topic_lines

LARGEST_CONTENT_BYTES = 50 * 2**20

_CONTENT = "content.json"
_QUOTED = 40  # characters of a topic


def read_xmind(path: Path, faults: Faults) -> Draft | None:
    try:
        sheets = json.loads(_content(path))
        topics, links = _topics(sheets[0], path.name)
    except RecursionError:
        faults.error(path.name, "its topics are nested too deeply; move some into a sub-tree")
        return None
    except (BadZipFile, zlib.error, EOFError, RuntimeError):
        faults.error(path.name, "it is damaged, has a password or is not an Xmind file")
        return None
    except (json.JSONDecodeError, UnicodeError, LookupError, TypeError, AttributeError):
        faults.error(path.name, f"its {_CONTENT} is damaged or has a password; save it again")
        return None
    except (OSError, ValueError) as error:
        faults.error(path.name, str(error))
        return None
    if len(sheets) > 1:
        faults.warn(path.name, f"only the first of its {len(sheets)} sheets is read")
    nodes = _in_use(topics, links, faults)
    source = "\n".join(str(node.attributes) for node in nodes)
    for node in nodes:
        read_topic(node, faults)
    if find_type(nodes[0].type) not in (Type.START, None):
        faults.error(nodes[0].place, f"the central topic must be the {Type.START} node")
    return Draft(path, nodes, source)


def _content(path: Path) -> bytes:
    with ZipFile(path) as archive:
        if _CONTENT not in archive.namelist():
            raise ValueError(f"it has no {_CONTENT}; save it again with Xmind 2020 or later")
        with archive.open(_CONTENT) as member:
            content = member.read(LARGEST_CONTENT_BYTES + 1)
    if len(content) > LARGEST_CONTENT_BYTES:
        raise ValueError(f"its {_CONTENT} is over the limit of {LARGEST_CONTENT_BYTES >> 20} MB")
    return content


def _topics(sheet: Any, file: str) -> tuple[list[DraftNode], list[tuple[DraftNode, DraftNode]]]:
    """Each holds its title for now. They are numbered as they are read, depth first."""
    nodes: list[DraftNode] = []
    by_id: dict[object, DraftNode] = {}
    pending: list[tuple[Any, DraftNode | None]] = [(sheet["rootTopic"], None)]
    while pending:
        topic, parent = pending.pop()
        lines = topic_lines(topic.get("title") or "")
        words = " ".join(" ".join(lines).split())
        quoted = words[:_QUOTED] + "…" * (len(words) > _QUOTED)
        place = f'{file}, topic {len(nodes) + 1} "{quoted}"'
        node = DraftNode(lines[0].strip() if lines else "", "\n".join(lines[1:]), place)
        nodes.append(node)
        by_id[topic.get("id")] = node
        if len(nodes) > MOST_NODES:
            raise ValueError(f"it has more than the limit of {MOST_NODES:,} topics")
        if parent:
            parent.children[node] = None
        children = topic.get("children") or {}
        pending += [(each, None) for each in reversed(children.get("detached") or [])]
        pending += [(each, node) for each in reversed(children.get("attached") or [])]
    ends = ((link.get("end1Id"), link.get("end2Id")) for link in sheet.get("relationships") or [])
    return nodes, [(by_id[a], by_id[b]) for a, b in ends if a in by_id and b in by_id]


def _in_use(
    topics: list[DraftNode], links: list[tuple[DraftNode, DraftNode]], faults: Faults
) -> list[DraftNode]:
    attached = {child for topic in topics for child in topic.children}
    for parent, child in links:
        parent.children[child] = None
    pending = [topics[0], *(each for each in topics if find_type(each.type) == Type.TRIGGER)]
    reached = set(pending)
    while pending:
        new = [child for child in pending.pop().children if child not in reached]
        reached.update(new)
        pending += new
    for topic in topics:
        if topic not in reached and topic not in attached:
            faults.warn(topic.place, "no link reaches this floating topic, so it is left out")
    return [topic for topic in topics if topic in reached]
