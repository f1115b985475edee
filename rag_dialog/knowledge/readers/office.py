"""Opens the XML parts of a Word or PowerPoint file, and follows the relations between them."""

import posixpath
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import unquote

from lxml import etree

from rag_dialog.errors import RagDialogError
from rag_dialog.knowledge.archives import office_parts

Element = Any

R = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"
A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
P = "{http://schemas.openxmlformats.org/presentationml/2006/main}"
FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"
"""Holds an older program's copy of what stands before it."""

_STRICT = re.compile(rb"(xmlns(?::\w{1,30})?=[\"']http://)purl\.oclc\.org/ooxml/(\w{1,30})/")
_TRANSITIONAL = rb"\1schemas.openxmlformats.org/\2/2006/"
_REAL_SUFFIXES = {"document": ".docx", "presentation": ".pptx", "workbook": ".xlsx"}


class _Relation(NamedTuple):
    kind: str
    target: str
    external: bool


@dataclass(eq=False)
class Part:
    name: str
    _files: Mapping[str, Callable[[], bytes]]
    _opened: dict[str, "Part"] = field(default_factory=dict)

    def read(self) -> bytes:
        return self._files[self.name]()

    @cached_property
    def root(self) -> Element:
        """Strict files are given the namespaces of ordinary ones."""
        parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
        return etree.fromstring(_STRICT.sub(_TRANSITIONAL, self.read()).lstrip(), parser)

    def part(self, relation_id: str | None) -> "Part | None":
        """None if it is missing, or lies outside the file."""
        relation = self._relations.get(relation_id)
        if relation is None or relation.external:
            return None
        path = posixpath.join("/", posixpath.dirname(self.name), relation.target.replace("\\", "/"))
        return self._open(posixpath.normpath(path)) or self._open(posixpath.normpath(unquote(path)))

    def related(self, kind: str) -> "Part | None":
        found = (key for key, relation in self._relations.items() if relation.kind == kind)
        return self.part(next(found, None))

    def address(self, relation_id: str | None) -> str:
        """Where a link leads, if out of the file."""
        relation = self._relations.get(relation_id)
        return relation.target if relation and relation.external else ""

    @cached_property
    def _relations(self) -> dict[str | None, _Relation]:
        folder, name = posixpath.split(self.name)
        listing = self._open(f"{folder}/_rels/{name}.rels")
        return {
            each.get("Id"): _Relation(
                each.get("Type", "").rpartition("/")[2],
                each.get("Target", ""),
                each.get("TargetMode") == "External",
            )
            for each in (listing.root if listing else ())
        }

    def _open(self, path: str) -> "Part | None":
        if (name := path.lstrip("/").lower()) not in self._files:
            return None
        return self._opened.setdefault(name, Part(name, self._files, self._opened))


def main_part(content: bytes, suffix: str) -> Part:
    files = {name.lstrip("/").lower(): read for name, read in office_parts(content, suffix).items()}
    main = Part("", files).related("officeDocument")
    real = _REAL_SUFFIXES.get(name_of(main.root)) if main else None
    if main is None or real is None:
        raise RagDialogError(f"it is damaged or is not a {suffix} file; save it again as {suffix}")
    if real != suffix:
        raise RagDialogError(f"it is a {real} file under another suffix; rename it")
    return main


def root_of(part: Part | None) -> Element:
    return part.root if part else None


def name_of(element: Element) -> str:
    """Its tag without the namespace."""
    return str(element.tag).rpartition("}")[2]
