"""Separates a web page's content from the menus, scripts and banners around it."""

import re
from typing import Any

from lxml import etree

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")

_TAGS = re.compile(
    "head|title|script|style|noscript|template|nav|dialog|iframe|object|svg|canvas|audio|video"
    "|select|textarea|rt|rp|del|xml"
)
_ROLES = {"navigation", "contentinfo", "complementary", "search", "dialog", "doc-toc"}
_NAMES = re.compile(
    r"nav|navbar|navigation|sidebar|breadcrumbs?|(?:site-|page-)?footer|toc|msotoc\w+|headerlink"
    r"|skip-link|cookie-(?:banner|notice|consent)|table of contents\d*"
)
_FOLDED = re.compile(r"answer|accordion|collaps|panel|faq|question")
_CONTENT = ("main", "article", "section")
_GONE = "rag-dialog-chrome"


def content_of(root: Any) -> Any:
    """Takes the chrome out of the tree, and returns the element that holds the content."""
    landmarks = root.xpath("//main | //*[@role='main']")
    titles = list(root.iter("h1"))
    essential = {root, *landmarks[:1], *(up for e in landmarks[:1] for up in e.iterancestors())}
    walk = etree.iterwalk(root, events=("start", "end"))
    depth = 0
    gone = []
    for event, element in walk:
        if element.tag in _CONTENT or element.get("role") == "main":
            depth += 1 if event == "start" else -1
        if event == "start" and element not in essential and _is_chrome(element, depth):
            gone.append(element)
            walk.skip_subtree()
    for element in gone:
        element.tag = _GONE
    content = landmarks[0] if len(landmarks) == 1 and _has_text(landmarks[0]) else root
    kept = {title for title in content.iter("h1") if not _is_within(title, _GONE)}
    if titles and not kept and not _is_within(titles[0], "nav"):
        # The page's only title stands in its banner.
        titles[0].tail, content.text = content.text, None
        content.insert(0, titles[0])
    etree.strip_elements(root, _GONE, with_tail=False)
    return content


def _has_text(element: Any) -> bool:
    return any(map(str.strip, element.itertext()))


def _is_within(element: Any, tag: str) -> bool:
    return next(element.iterancestors(tag), None) is not None


def _is_chrome(element: Any, depth: int) -> bool:
    tag, role = str(element.tag), element.get("role")
    names = [element.get("id", "").lower(), *element.get("class", "").lower().split()]
    if _TAGS.fullmatch(tag) or role in _ROLES:
        return True
    if tag in ("body", *HEADINGS, *_CONTENT):  # their ids are often made from their words
        return False
    # LibreOffice marks a page's header and footer by a title.
    if any(map(_NAMES.fullmatch, names)) or element.get("title") in ("header", "footer"):
        return True
    if tag == "button":  # the question of a folding FAQ is one
        asks = "".join(element.itertext()).strip().endswith(("?", "？"))
        folds = asks or element.get("aria-expanded") or _FOLDED.search(" ".join(names))
        return not folds and element.getparent().tag not in (*HEADINGS, "dt")
    if tag == "aside":  # one without links is a note or a warning
        return depth == 0 and element.find(".//a") is not None
    return depth == 0 and (tag in ("header", "footer") or role == "banner")
