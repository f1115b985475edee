"""Gives sections the URLs at which people can read them, and makes their links absolute."""

import posixpath
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import PurePosixPath
from typing import NamedTuple
from urllib.parse import quote, unquote, urljoin, urlsplit

from rag_dialog.knowledge.sections import Section
from rag_dialog.knowledge.website.urls import is_web

_PLACEHOLDER = re.compile(r"\{(path|stem)\}")
_FORGE = re.compile(r"/(?:blob|tree|raw|src/branch)/[^/]|//raw\.")
_MARKDOWN, _RST = (".md", ".markdown", ".mdx"), ".rst"
_KEPT = "%/:?#@!$&'*+,;=[]"
_CODE_OR_LINK = re.compile(
    r"(?ms)^[ \t>]*(?:(?:[-*+]|\d+\.) +)?(?P<fence>`{3,}(?=[^`\n]*$)|~{3,})"
    r".*?(?:^[ \t>]*(?P=fence)|\Z)"
    r"|(?<!`)(?P<ticks>`{1,3})(?!`)[^\n]{1,2000}?(?<!`)(?P=ticks)(?!`)"
    r"|(?<=\]\()(?P<target>[^\s()<>]{1,2000})(?=\)| [\"'])"
)


def check_base_url(base_url: str) -> str:
    if not (base_url := base_url.strip()):
        return ""
    parts = urlsplit(base_url)
    if not is_web(base_url) or not parts.hostname or "@" in parts.netloc:
        raise ValueError("it is like https://docs.example.org/, with no user or password")
    if re.search("[{}#]", _PLACEHOLDER.sub("", base_url, count=1)):
        raise ValueError("it can have either {path} or {stem}, and no other braces or #")
    return base_url


class Publication(NamedTuple):
    """A file of a folder that is on the web too."""

    base_url: str
    path: str
    """From that folder."""

    @property
    def url(self) -> str:
        return self._url_of(self.path)

    def resolve(self, target: str) -> str:
        """A link names another file, unless it is written as the server's path."""
        parts = urlsplit(target)
        if parts.path[:1] in ("", "/") or parts.path.endswith("/"):
            return urljoin(self.url, target)
        path = posixpath.join(posixpath.dirname(self.path), unquote(parts.path))
        return self._url_of(posixpath.normpath(path)) + target.removeprefix(parts.path)

    def _url_of(self, path: str) -> str:
        root, *pattern = _PLACEHOLDER.split(self.base_url)
        file = PurePosixPath(path)
        suffix, stem = file.suffix.lower(), path.removesuffix(file.suffix)
        if pattern[:1] == ["path"]:
            served = quote(path) + pattern[1]
        elif suffix not in (*_MARKDOWN, _RST) or (not pattern and _FORGE.search(root)):
            served = quote(path)
        elif not pattern and suffix == _RST:
            served = f"{quote(stem)}.html"
        else:
            ending = pattern[1] if pattern else "/"
            if file.stem.lower() in ("index", "readme"):
                folder = stem.removesuffix(file.stem)
                stem, ending = (folder, "") if ending in ("", "/") else (f"{folder}index", ending)
            served = quote(stem) + ending
        if pattern and not root.endswith("/"):
            return escaped(root + served)
        return escaped(urljoin(f"{root.rstrip('/')}/", f"./{served}"))


def escaped(url: str) -> str:
    """So that it cannot end a Markdown link early."""
    return quote(url, safe=_KEPT)


def with_urls(
    sections: Iterable[Section], url: str, resolve: Callable[[str], str]
) -> list[Section]:
    """`resolve` makes the target of a relative link absolute."""

    def absolute(found: re.Match[str]) -> str:
        try:
            relative = found["target"] and not urlsplit(found[0]).scheme
            return escaped(resolve(found[0])) if relative else found[0]
        except ValueError:  # it is no URL
            return found[0]

    def placed(section: Section) -> Section:
        is_pdf = section.pages and section.document.lower().endswith(".pdf")
        fragment = f"page={section.pages[0]}" if is_pdf else quote(section.anchor, safe=":/@")
        text = _CODE_OR_LINK.sub(absolute, section.text) if "](" in section.text else section.text
        return replace(section, text=text, url=escaped(url) + f"#{fragment}" * bool(fragment))

    return list(map(placed, sections))
