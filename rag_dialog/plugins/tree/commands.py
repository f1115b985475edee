"""`rag-dialog tree check` and `rag-dialog tree render`."""

import json
import re
import sys
from argparse import ArgumentParser, Namespace
from contextlib import redirect_stdout
from pathlib import Path

from rag_dialog import UsageError
from rag_dialog.plugins.tree.lookup import TREE_SUFFIXES


def add_arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, dest="action", metavar="ACTION")
    check = actions.add_parser("check", help="list every fault, and all that needs an LLM")
    render = actions.add_parser("render", help="draw it in one HTML file")
    for action in (check, render):
        action.add_argument("tree", type=Path, metavar="TREE", help="a .py or .xmind file")
    check.add_argument(
        "--knowledge",
        type=Path,
        action="append",
        metavar="DIR",
        help="where its knowledge bases are looked up",
    )
    check.add_argument("--json", action="store_true", help="print JSON")
    render.add_argument("--output", type=Path, metavar="FILE", help="by default beside the tree")


def run(options: Namespace) -> int:
    if not options.tree.is_file():
        raise UsageError(f"There is no file '{options.tree}'.")
    if options.tree.suffix.lower() not in TREE_SUFFIXES:
        raise UsageError(f"A tree is a .py or .xmind file, and '{options.tree}' is neither.")
    return _check(options) if options.action == "check" else _render(options)


def _check(options: Namespace) -> int:
    from rag_dialog.plugins.tree.llm_requirements import llm_requirements, plain_fallbacks
    from rag_dialog.plugins.tree.loading import LoadedTrees
    from rag_dialog.plugins.tree.typos import warn_of_typos

    with redirect_stdout(sys.stderr):  # a tree may print
        loaded = LoadedTrees(options.tree, options.knowledge or (), may_be_a_part=True)
    warn_of_typos(loaded)
    faults, needs = loaded.faults, llm_requirements(loaded)
    plain = plain_fallbacks(loaded)
    if options.json:
        report = {"faults": [vars(fault) for fault in faults], "needs_llm": needs}
        report |= {"plain_without_llm": plain} if plain else {}
        print(json.dumps(report, ensure_ascii=False))
        return int(bool(faults.errors))
    lines = [*map(str, faults)]
    errors = len(faults.errors)
    lines.append(
        f"{len(loaded.nodes)} nodes, {errors} error(s), {len(faults) - errors} warning(s)."
    )
    if needs:
        lines += ["It needs an LLM, for:", *(f"  {need}" for need in needs)]
    elif not errors:
        lines.append("It runs without an LLM.")
    if plain:
        lines += ["With no LLM, these prompts are said plainly:", *(f"  {e}" for e in plain)]
    print(_harmless("\n".join(lines)))
    return int(bool(errors))


def _render(options: Namespace) -> int:
    from rag_dialog.plugins.tree.faults import Faults
    from rag_dialog.plugins.tree.loading import read_draft
    from rag_dialog.plugins.tree.render import render_tree

    faults = Faults()
    with redirect_stdout(sys.stderr):
        draft = read_draft(options.tree, faults)
    if draft is None:
        faults.raise_errors(options.tree)
        return 1
    print(render_tree(draft, options.output or options.tree.with_suffix(".html"), faults))
    for fault in faults:
        print(_harmless(str(fault)), file=sys.stderr)
    return 0


def _harmless(text: str) -> str:
    """Without the characters that would drive the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text)
