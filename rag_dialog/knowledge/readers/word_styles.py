"""Works out what a Word paragraph inherits from its style."""

import re
from collections.abc import Iterator

from rag_dialog.knowledge.readers.office import Element
from rag_dialog.knowledge.readers.outline import TITLE

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"

_LONGEST_CHAIN = 20
_LEVELS = 9
_HEADING = re.compile(
    r"(?:heading|标题|標題|見出し|제목|ü?berschrift|titre|t[ií]?tulo|titolo|kop|заголовок)([1-9])"
)
_TITLE = re.compile(r"title|标题|標題|titel|titre|t[ií]?tulo")
_CONTENTS = re.compile(r"(?:toc|目录|目錄|contents)(?:[1-9]|heading|标题)|wpsoffice手动目录\d")
_CONTENTS_TITLE = re.compile(r"(?:toc|目录|目錄|contents)(?:heading|标题)")
_PAGE = re.compile(r"(?i)(?:[\t…·]|[ .]{2})(?:\S{0,4}\d{1,4}|[ivxl]{1,7})\W{0,9}$")


def setting(element: Element, *path: str) -> str | None:
    """The value at a path of children. A switch that has none is on."""
    for tag in path:
        if element is None:
            return None
        element = next(element.iterchildren(W + tag), None)
    return None if element is None else str(element.get(W + "val", "1"))


def is_on(value: str | None) -> bool:
    return value not in (None, "0", "false", "off")


class Styles:
    def __init__(self, root: Element) -> None:
        styles = () if root is None else root.iter(W + "style")
        self._styles = {style.get(W + "styleId"): style for style in styles}
        defaults = (key for key, s in self._styles.items() if self._is_default(s))
        self._default = next(defaults, None)
        self.defaults = None if root is None else root.find(f"{W}docDefaults/{W}rPrDefault")
        self._inherited: dict[tuple[str | None, ...], str | None] = {}

    def of_paragraph(self, paragraph: Element, *path: str) -> str | None:
        own = setting(paragraph, "pPr", *path)
        return own or self.inherited(self.style_of(paragraph), "pPr", *path)

    def ancestry(self, style_id: str | None) -> list[Element]:
        """The style, after those that it is based on."""
        return [style for _, style in self._chain(style_id) if style is not None][::-1]

    def inherited(self, style_id: str | None, *path: str) -> str | None:
        key = (style_id, *path)
        if key not in self._inherited:
            values = (setting(style, *path) for _, style in self._chain(style_id))
            self._inherited[key] = next(filter(None, values), None)
        return self._inherited[key]

    def level(self, paragraph: Element) -> int | None:
        """The paragraph's own outline level counts first, then the nearest style that says."""
        outline = setting(paragraph, "pPr", "outlineLvl")
        for depth, (name, style) in enumerate(self._chain(self.style_of(paragraph))):
            if _TITLE.fullmatch(name) and depth == 0:
                return TITLE
            if outline or name == "subtitle":
                break
            if heading := _HEADING.fullmatch(name):
                return int(heading[1])
            outline = setting(style, "pPr", "outlineLvl")
        return int(outline) + 1 if outline and 0 <= int(outline) < _LEVELS else None

    def is_contents(self, paragraph: Element) -> bool:
        """A line in the style of an entry is ordinary text if it leads to no page."""
        names = [name for name, _ in self._chain(self.style_of(paragraph))]
        if not any(map(_CONTENTS.fullmatch, names)):
            return False
        text = "".join(each.text or "\t" for each in paragraph.iter(W + "t", W + "tab", W + "ptab"))
        linked = next(paragraph.iter(W + "hyperlink", W + "instrText"), None) is not None
        return linked or bool(_PAGE.search(text)) or any(map(_CONTENTS_TITLE.fullmatch, names))

    def style_of(self, paragraph: Element) -> str | None:
        return setting(paragraph, "pPr", "pStyle") or self._default

    def _chain(self, style_id: str | None) -> Iterator[tuple[str, Element]]:
        """The style and those that it is based on, each with its name."""
        for _ in range(_LONGEST_CHAIN):
            if style_id is None:
                return
            style = self._styles.get(style_id)
            yield (setting(style, "name") or style_id).lower().replace(" ", ""), style
            style_id = setting(style, "basedOn")

    @staticmethod
    def _is_default(style: Element) -> bool:
        return style.get(W + "type") == "paragraph" and is_on(style.get(W + "default"))
