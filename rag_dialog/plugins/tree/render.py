"""Draws a tree as one HTML file, which needs no network and runs no script."""

from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path
from textwrap import dedent

from rag_dialog import RagDialogError
from rag_dialog.plugins.tree.drafts import Draft
from rag_dialog.plugins.tree.faults import Faults
from rag_dialog.plugins.tree.keywords import Type
from rag_dialog.plugins.tree.layout import arrange
from rag_dialog.plugins.tree.nodes import Node, build_nodes, source_of
from rag_dialog.plugins.tree.structure import check_structure

_WIDTH, _HEIGHT, _GAP = 220, 76, 36
_SHOWN = ("system_question", "inform_content", "output_content", "description", "url")
_COLOURS = {
    Type.START: "#d9e7ff",
    Type.TRIGGER: "#d9e7ff",
    Type.SINGLE: "#d8f3dc",
    Type.MULTI: "#b7e4c7",
    Type.INTENT: "#ece0f8",
    Type.IF_SCRIPT: "#fff3c4",
    Type.IF_DESCRIPTION: "#fff3c4",
    Type.INFORM: "#ffffff",
    Type.OUTPUT: "#ffffff",
    None: "#ffb3b3",
}
_STYLE = f"""
body {{ font: 13px/1.35 system-ui, sans-serif; margin: 1rem; color: #1b1b1b; background: #fafafa }}
main {{ position: relative; margin-right: 32rem }}
svg {{ display: block; fill: none; stroke: #666; stroke-width: 1.3 }}
svg text {{ fill: #444; stroke: none; font-size: 11px }}
main a {{ position: absolute; box-sizing: border-box; width: {_WIDTH}px; height: {_HEIGHT}px;
  padding: 3px 8px; overflow: hidden; overflow-wrap: anywhere; border: 1px solid #888;
  border-radius: 8px; color: inherit; text-decoration: none }}
main a:hover, main a:focus {{ outline: 2px solid #1a5fd0 }}
small {{ display: block; color: #555 }}
section {{ display: none; position: fixed; top: 0; right: 0; bottom: 0; width: min(30rem, 90vw);
  padding: 0 1rem; overflow: auto; background: #fff; border-left: 1px solid #888 }}
section:target {{ display: block }}
dt {{ font-weight: 600; margin-top: .6rem }}
dd {{ margin-left: .8rem }}
pre {{ margin: 0; white-space: pre-wrap; overflow-wrap: anywhere }}
"""
_ARROW = (
    '<marker id="tip" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="7" markerHeight="7" '
    'orient="auto"><path d="M0 0 8 4 0 8z" fill="#666" stroke="none"/></marker>'
)

Points = Mapping[Node, tuple[float, float]]


def render_tree(draft: Draft, output: Path, faults: Faults) -> Path:
    """A tree with faults is drawn too, and they are listed."""
    nodes = build_nodes(draft, faults)
    check_structure(nodes, draft.path.name, faults)
    if output.resolve() == draft.path.resolve():
        raise RagDialogError(f"The picture would overwrite the tree {output}.")
    try:
        output.write_text(_page(draft.path.stem, nodes, faults), "utf-8", errors="replace")
    except OSError as error:
        raise RagDialogError(f"Cannot write {output}: {error.strerror}.") from error
    return output


def _page(name: str, nodes: Sequence[Node], faults: Faults) -> str:
    cells = arrange(nodes).items()
    points = {node: (x * (_WIDTH + _GAP), y * (_HEIGHT + _GAP)) for node, (x, y) in cells}
    width = max((x for x, _ in points.values()), default=0) + _WIDTH
    height = max((y for _, y in points.values()), default=0) + _HEIGHT
    numbered = list(enumerate(nodes))
    return "\n".join(
        [
            '<!doctype html>\n<html>\n<meta charset="utf-8">',
            f"<title>{escape(name)}</title>\n<style>{_STYLE}</style>\n<h1>{escape(name)}</h1>",
            "<p>Children run in numbered order. Choose a node to see its keys and code.</p>",
            *(f"<p><b>{escape(str(fault))}</b></p>" for fault in faults),
            f'<main style="width:{width:g}px"><svg width="{width:g}" height="{height:g}">{_ARROW}',
            *(edge for node in nodes for edge in _edges(node, points)),
            "</svg>",
            *(_box(number, node, points) for number, node in numbered),
            "</main>",
            *(_details(number, node) for number, node in numbered),
            "</html>\n",
        ]
    )


def _edges(node: Node, points: Points) -> list[str]:
    x, y = points[node][0] + _WIDTH / 2, points[node][1] + _HEIGHT
    edges = []
    for order, child in enumerate(node.children, start=1):
        to_x, to_y = points[child][0] + _WIDTH / 2, points[child][1]
        curve = f"M{x:g} {y:g}C{x:g} {y + _GAP * 0.7:g} {to_x:g} {y:g} {to_x:g} {to_y:g}"
        edges.append(f'<path d="{curve}" marker-end="url(#tip)"/>')
        if node.children[1:]:
            edges.append(f'<text x="{to_x + 8:g}" y="{to_y - 4:g}">{order}</text>')
    return edges


def _box(number: int, node: Node, points: Points) -> str:
    values = node.values
    text = next((_plain(values[key]) for key in _SHOWN if key in values), "")
    text = text or values.get("node_comment") or _plain(values.get("function", ""))
    text = text or ", ".join(f"{{{item.name}}}" for item in node.items)
    left, top = points[node]
    style = f"left:{left:g}px;top:{top:g}px;background:{_COLOURS.get(node.type, '#ffe3d1')}"
    return (
        f'<a href="#n{number}" style="{style}"><small>{node.type or "?"}</small>'
        f"<b>{escape(node.summary)}</b> {escape(text[:200])}</a>"
    )


def _details(number: int, node: Node) -> str:
    return (
        f'<section id="n{number}"><h2>{node.type or "?"}</h2>'
        f'<p>{escape(node.place)} · <a href="#-">close</a></p>{_listed(node.values)}</section>'
    )


def _listed(values: Mapping[str, object]) -> str:
    rows = []
    for key, value in values.items():
        if isinstance(value, list) and all(isinstance(each, dict) for each in value):
            rows.append(f"<dt>{key}</dt><dd>{''.join(map(_listed, value))}</dd>")
        else:
            rows.append(f"<dt>{key}</dt><dd><pre>{escape(_plain(value))}</pre></dd>")
    return f"<dl>{''.join(rows)}</dl>"


def _plain(value: object) -> str:
    if isinstance(value, list):
        return "\n".join(map(str, value))
    if not callable(value):
        return str(value)
    code = dedent(source_of(value)).strip()
    return code[code.find("lambda") :] if "lambda" in getattr(value, "__name__", "") else code
