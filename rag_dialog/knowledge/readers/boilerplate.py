"""Separates a web page's content from the menus, scripts and banners around it."""

import re
from typing import Any

from lxml import etree

from rag_dialog.knowledge.readers.common import one_line

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")

_TAGS = re.compile(
    "head|title|script|style|noscript|template|nav|dialog|iframe|object|svg|canvas|audio|video"
    "|select|textarea|rt|rp|del|xml"
)
_ROLES = {
    "navigation",
    "contentinfo",
    "complementary",
    "search",
    "dialog",
    "doc-toc",
    "doc-pagebreak",
}
_NAMES = re.compile(
    r"nav|navbar|navigation|sidebar|breadcrumbs?|(?:site-|page-)?footer|toc|msotoc\w+|headerlink"
    r"|skip-link|cookie-(?:banner|notice|consent)|table of contents\d*"
    # What generators of documentation add: permalinks, line numbers, buttons and paging.
    r"|hash-link|header-anchor|anchorjs-link|copiable-(?:link|anchor)|permalink|viewcode-link"
    r"|linenos?|linenodiv|line-numbers-(?:wrapper|rows)|rouge-gutter|lnt|hljs-ln-numbers|copybtn|copy-button"
    r"|nav(?:header|footer|-panel|path|row\d)|(?:top|sub|bottom)-?nav|skip-?nav|mini-toc|sphinxsidebar"
    r"|related-pages|prev-next(?:-area)?|pagination-nav|rst-footer-buttons|edit-this-page"
    r"|theme-(?:edit-this-page|last-updated|doc-footer|doc-toc-mobile|doc-version-badge)"
    r"|md-(?:content__button|source-file|feedback|sidebar|skip|top)|back-to-top|titlearea|link-target"
    r"|msearch\w+|mw-(?:editsection|jump-link|cite-backlink|indicators)|navbox|catlinks"
    r"|printfooter|sitesub|vector-page-toolbar|mw-portlet"
)
_MENU = re.compile(r"(?:(?:main|sub|top|site|nav|primary|header)[-_]?)?menu(?:bar)?")
_FOOT = re.compile(r"foot(?:er)?(?:[-_]\w+)?|bottom")
_LEGAL = re.compile(r"(?i)©|copyright|all rights reserved|版权所有|ICP ?[备证]")
_PAGING = re.compile(r"(?i)next|prev(?:ious)?|up")
_EDIT = re.compile(
    r"(?i)\W*(?:(?:edit|improve) (?:this page(?: on \w+)?|on git\w+)|view page source|back to top"
    r"|skip to (?:main )?content|(?:在 ?git\w+ ?上)?编辑此页面?|返回顶部)\W*"
)
_PERMALINK = re.compile(r"[#¶§🔗\uf0c1\u200b]")
_LONGEST_PAGING = 300  # characters
_FOLDED = re.compile(r"answer|accordion|collaps|panel|faq|question")
_CONTENT = ("main", "article", "section")
_GONE = "rag-dialog-chrome"


def classes(element: Any) -> set[str]:
    return set(element.get("class", "").split())


def words_of(element: Any) -> str:
    return one_line("".join(element.itertext()))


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
    # Their ids are often made from their words.
    if tag in ("body", *HEADINGS, *_CONTENT) or (tag == "div" and names[1:] == ["section"]):
        return False
    # LibreOffice marks a page's header and footer by a title.
    if any(map(_NAMES.fullmatch, names)) or element.get("title") in ("header", "footer"):
        return True
    if depth == 0 and any(map(_MENU.fullmatch, names)) and _is_all_links(element):
        return True
    if depth == 0 and any(map(_FOOT.fullmatch, names)) and _is_legal_notice(element):
        return True
    if tag == "a":
        words = words_of(element)
        leads_here = "#" in element.get("href", "") and _PERMALINK.fullmatch(words)
        return bool(leads_here or _EDIT.fullmatch(words))
    if tag == "sup":  # a wiki's mark for a citation
        return "reference" in names
    if tag == "span" and "lang" in names:  # the name of a code block's language
        return element.getnext() is not None and element.getnext().tag == "pre"
    if tag in ("p", "div", "table") and _is_paging(element):
        return True
    if tag == "button":  # the question of a folding FAQ is one
        asks = "".join(element.itertext()).strip().endswith(("?", "？"))
        folds = asks or element.get("aria-expanded") or _FOLDED.search(" ".join(names))
        return not folds and element.getparent().tag not in (*HEADINGS, "dt")
    if tag == "aside":  # one without links is a note or a warning
        noted = re.search("note|warning|admonition|callout", " ".join(names))
        return depth == 0 and not noted and element.find(".//a") is not None
    return depth == 0 and (tag in ("header", "footer") or role == "banner")


def _is_legal_notice(element: Any) -> bool:
    words = words_of(element)
    return len(words) <= _LONGEST_PAGING and bool(_LEGAL.search(words))


def _is_all_links(element: Any) -> bool:
    """A restaurant's menu is not."""
    return not any(map(str.isalnum, "".join(element.xpath(".//text()[not(ancestor::a)]"))))


def _is_paging(element: Any) -> bool:
    """Whether it is a line of links to the next and the previous page."""
    links = element.xpath("a | tr/td/a | tbody/tr/td/a")
    turns = [a for a in links if _PAGING.fullmatch(a.get("rel", "")) or a.get("accesskey") == "n"]
    if not turns or len(words := words_of(element)) > _LONGEST_PAGING:
        return False
    linked = sum(len(words_of(link)) for link in links)
    return len(words) - linked < 40 and next(element.iter(*HEADINGS, "li"), None) is None
