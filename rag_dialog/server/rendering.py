"""An answer as HTML. A document or an LLM must not make a page load or link elsewhere."""

from functools import lru_cache
from urllib.parse import urlsplit

from markdown_it import MarkdownIt

from rag_dialog.dialogue.reply import Reply


class _Renderer(MarkdownIt):
    def __init__(self, sites: tuple[str, ...]) -> None:
        super().__init__("js-default", {"breaks": True})
        self.disable(["image", "autolink", "reference"])
        self._sites = sites

    def validateLink(self, url: str) -> bool:
        """Any other link stays as text."""
        return url.startswith(self._sites)


_renderer = lru_cache(16)(_Renderer)


def render(reply: Reply) -> str:
    """It links only to the sites of its sources, which the bot's owner has named."""
    urls = (urlsplit(source.url) for source in reply.sources if source.url)
    sites = {f"{url.scheme}://{url.netloc}/" for url in urls if url.scheme in ("http", "https")}
    return str(_renderer(tuple(sorted(sites))).render(reply.text))


def render_markdown(text: str) -> str:
    """A section's text, with no images or markup, and links only to http and https."""
    return str(_renderer(("http://", "https://")).render(text))
