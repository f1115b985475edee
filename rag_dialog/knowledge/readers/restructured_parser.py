"""Parses reStructuredText with docutils, taking Sphinx's directives and roles and any others.

Nothing is registered with docutils, whose tables are shared by the whole process.
"""

import re
from functools import partial
from typing import Any

from docutils import frontend, nodes, utils
from docutils.parsers.rst import Parser, states
from docutils.readers.standalone import Reader
from docutils.transforms import references

from rag_dialog.errors import RagDialogError
from rag_dialog.knowledge.readers.callouts import callout_title, role_text

LONGEST_LINE = 100_000
"""In characters, also once its substitutions are made."""

LONGEST_PARAGRAPH = 10_000
"""In characters. A longer one keeps its inline markup as it is written."""

_SETTINGS = {
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "report_level": 5,
    "halt_level": 5,
    "warning_stream": False,
    "auto_id_prefix": "id",  # as in Sphinx, for a title with no Latin letters
    "line_length_limit": LONGEST_LINE,
}
_TRANSFORMS = (
    references.Substitutions,
    references.PropagateTargets,
    references.AnonymousHyperlinks,
    references.IndirectHyperlinks,
    references.Footnotes,
    references.ExternalTargets,
    references.InternalTargets,
)
_STANDARD = {"table", "list-table", "csv-table", "replace", "unicode", "image"}
_CODE = re.compile(
    r"code(?:-block|-tab|-cell)?|sourcecode|doctest|test(?:code|output)|math|ipython|prompt"
    r"|productionlist|graphviz|mermaid|parsed-literal|jupyter-execute"
)
_UNSEEN = re.compile(
    r"(?:py:)?(?:current)?module|contents|index|meta|highlight|role|default-(?:role|domain)"
    r"|sectnum|tabularcolumns|test(?:setup|cleanup)|todo|(?:section|module|code)author|title"
    r"|header|footer|target-notes|program|spelling.*|rst-class|cssclass"
)
_INCLUDES = re.compile(
    r"(?:literal|md)?include|auto(?:module|class|function|method|\w+)|doxygen\w+"
)
_WRAPPERS = re.compile(r"only|ifconfig|container|class|figure|grid|tabs|tab-set|hlist|glossary")
_TABS = ("tab", "tab-item", "group-tab")
_OPTION = re.compile(r":([\w-]+):(?:\s+(.*))?")
_SIGNED = re.compile(r"\w+:.+|function|class|method|attribute|data|exception|option|envvar|confval")


def parse(text: str) -> nodes.document:
    """An include leaves a `pending` node that names what is missing."""
    if any(len(line) > LONGEST_LINE for line in text.split("\n")):
        raise RagDialogError(f"a line is over the limit of {LONGEST_LINE:,} characters; break it")
    settings = frontend.get_default_settings(Parser, Reader)
    vars(settings).update(_SETTINGS)
    document = utils.new_document("", settings)
    inliner: Any = states.Inliner()
    inliner.interpreted = _role
    inliner.parse = partial(_inline, inliner.parse)
    parser: Any = Parser(inliner=inliner)
    parser.state_classes = _STATES
    parser.parse(text, document)
    document.transformer.add_transforms(_TRANSFORMS)
    document.transformer.apply_transforms()
    return document


def _inline(parse_inline: Any, text: str, *place: Any) -> Any:
    """Docutils takes quadratic time over a paragraph's unclosed marks."""
    return (
        parse_inline(text, *place) if len(text) <= LONGEST_PARAGRAPH else ([nodes.Text(text)], [])
    )


def _role(rawsource: str, text: str, role: str, line: int) -> tuple[list[nodes.Node], list[Any]]:
    text = role_text(role or "", utils.unescape(text, restore_backslashes=role == "math"))
    kind = {"sup": nodes.superscript, "sub": nodes.subscript}.get((role or "")[:3], nodes.inline)
    return ([] if role in ("del", "strike") else [kind(rawsource, text)]), []


class _Lenient:
    """Mixed into each of the parser's states."""

    nested_sm_cache: Any

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.nested_sm_kwargs = {"state_classes": _STATES, "initial_state": "Body"}
        self.nested_sm_cache = []

    def run_directive(self: Any, directive: Any, match: Any, name: str, presets: Any) -> Any:
        machine = self.state_machine
        ahead = machine.input_lines.data[machine.line_offset : machine.line_offset + 8]
        fetches = name == "csv-table" and re.search(r"^\s+:(?:file|url):", "\n".join(ahead), re.M)
        if name.lower() in _STANDARD and not fetches:
            standard: Any = super()
            return standard.run_directive(directive, match, name, presets)
        return self.unknown_directive(name)

    def unknown_directive(self: Any, name: str) -> tuple[list[nodes.Element], bool]:
        line = self.state_machine.line
        start = len(line) - len(line.partition("::")[2].lstrip())
        lines, _, offset, finished = self.state_machine.get_first_known_indented(
            start, strip_top=False
        )
        return _directive(self, name.lower(), lines, offset), finished


_STATES = tuple(type(state.__name__, (_Lenient, state), {}) for state in states.state_classes)


def _directive(state: Any, name: str, lines: Any, offset: int) -> list[nodes.Element]:
    argument, end = (lines[0].strip() if lines else ""), 1
    if _SIGNED.fullmatch(name):
        while end < len(lines) and lines[end].strip() and not _OPTION.fullmatch(lines[end]):
            argument, end = f"{argument} {lines[end].strip()}", end + 1
    options = {}
    while end < len(lines) and (option := _OPTION.fullmatch(lines[end].strip())):
        options[option[1]], end = option[2] or "", end + 1
    body = lines[end:]
    content = "\n".join(body).strip("\n")
    box = nodes.container()
    if _UNSEEN.fullmatch(name) or (name == "toctree" and "hidden" in options):
        return []
    if name == "csv-table" or _INCLUDES.fullmatch(name) or (name == "raw" and not content):
        box += nodes.pending(references.Substitutions, {"missing": options.get("file", argument)})
    elif name == "raw":
        return [nodes.raw("", content)] if "html" in argument else []
    elif name == "toctree":
        titles = (role_text("doc", line.strip()) for line in body if line.strip())
        items = (nodes.list_item("", nodes.paragraph("", title)) for title in titles)
        return [nodes.paragraph("", options.get("caption", "")), nodes.bullet_list("", *items)]
    elif _CODE.fullmatch(name):
        box["tab"] = argument.split(" ", 1)[-1] if name == "code-tab" else ""
        box += nodes.rubric("", options.get("caption", ""))
        box += nodes.literal_block("", content or (argument if name == "math" else ""))
        return [box]
    elif name in _TABS:
        box["tab"] = "".join(node.astext() for node in state.inline_text(argument, offset)[0])
    elif _SIGNED.fullmatch(name) and (name != "class" or argument[:1].isupper() or "." in argument):
        box["signature"] = argument
    elif name.startswith(("version", "deprecated")) or name in ("admonition", "topic", "rubric"):
        title = callout_title(name, argument)
        kind = nodes.rubric if content or name == "rubric" else nodes.paragraph
        box += kind("", "", *state.inline_text(title, offset)[0])
    elif not _WRAPPERS.fullmatch(name):
        # The first line of a note is its text, not a title.
        box += nodes.rubric("", callout_title(name, ""))
        body = lines[:1] + body
    state.nested_parse(body, offset, box, match_titles=name in ("only", "ifconfig"))
    return [box]
