"""Follows the citation marks in an answer as it is streamed."""

import re
from collections.abc import Iterable, Iterator, Sequence

from rag_dialog.dialogue.compose.prompts import DECLINE
from rag_dialog.dialogue.compose.quote import cite
from rag_dialog.dialogue.texts import saying
from rag_dialog.knowledge.sections import Source
from rag_dialog.text.language import Language

DECLINE_MARK = rf"(?<![A-Za-z0-9_]){DECLINE}(?![A-Za-z0-9_])"

_TOKEN = re.compile(
    r"(?P<space> ?)(?P<bracket>[\[【](?P<numbers>\d{1,3}(?:[,，] ?\d{1,3}){0,9})[\]】])"
    rf"|(?P<code>`+|~~~+)|(?P<paragraph>\n\n)|{DECLINE_MARK}"
)
# A token is passed on only with the character after it, which can change what it is.
_UNFINISHED = re.compile(r"(?: ?[\[【][\d,， ]{0,50}[\]】]?|[ \n]|`+|~+|[A-Z_]+)\Z")
_INDEXED = re.compile(r"[A-Za-z0-9_)\]]")
_ENDS_A_STATEMENT = re.compile(r"[.,;!?。，；！？\n]|\Z")


class Citations:
    def __init__(self, sources: Sequence[Source]) -> None:
        self._sources = sources
        self._cited: set[int] = set()
        self._fence = ""  # what opened the code that the text is in
        self._last_mark = -1  # where it ended

    def checked(self, chunks: Iterable[str]) -> Iterator[str]:
        """Without any mark that points to no source. Other brackets stay as they are."""
        text, done = "", 0
        for chunk in chunks:
            text += chunk
            end = found.start() if (found := _UNFINISHED.search(text, done)) else len(text)
            cleaned, done = self._clean(text, done, end)
            yield cleaned
        yield self._clean(text, done, len(text))[0]

    def add(self, number: int) -> None:
        """A source that a statement with no mark turns out to rest on."""
        self._cited.add(number)

    def numbered(self) -> dict[int, Source]:
        """An answer with no mark may have drawn on any source, so it names them all."""
        numbers = sorted(self._cited) or range(1, len(self._sources) + 1)
        return {number: self._sources[number - 1] for number in numbers}

    def line(self, quoted: Sequence[Source], language: Language) -> str:
        cited = {each.id: f"[{n}] {cite(each, language)}" for n, each in self.numbered().items()}
        others = [cite(source, language) for source in quoted if source.id not in cited]
        return saying("say.citation")[language] + "; ".join([*cited.values(), *others])

    def _clean(self, text: str, start: int, end: int) -> tuple[str, int]:
        """That part of the text, and where the next begins."""
        parts = []
        for token in _TOKEN.finditer(text, start):
            if token.start() >= end:
                break
            parts += [text[start : token.start()], self._replace(token)]
            start = token.end()
        return "".join([*parts, text[start:end]]), max(start, end)

    def _replace(self, token: re.Match[str]) -> str:
        if token["code"]:
            self._fence = "" if token[0] == self._fence else self._fence or token[0]
        elif token["paragraph"]:
            self._fence = self._fence if len(self._fence) >= 3 else ""  # a stray backtick
        elif not self._fence:
            return self._mark(token) if token["bracket"] else ""
        return token[0]

    def _mark(self, token: re.Match[str]) -> str:
        text, start, end = token.string, token.start(), token.end()
        numbers = [int(each) for each in re.findall(r"\d+", token["numbers"])]
        real = [number for number in numbers if number <= len(self._sources)]
        before = text[max(start - 1, 0) : start]
        # A model that miscounts its sources is not far out, so these are figures.
        figures = 0 in numbers or max(numbers) > max(len(self._sources), 9 if numbers[1:] else 99)
        if figures or before == "=" or text.startswith("(", end):
            return token[0]
        if not token["space"] and start != self._last_mark and _INDEXED.match(before):
            # `a[1]` and "free[1]." look alike, so neither is changed.
            if _ENDS_A_STATEMENT.match(text, end) and not self._is_quoted(before + token[0]):
                self._cited.update(real)
            return token[0]
        if self._is_quoted(token["bracket"] if numbers[1:] else before + token[0]):
            return token[0]
        self._cited.update(real)
        self._last_mark = end
        return (token["space"] if real else "") + "".join(f"[{number}]" for number in real)

    def _is_quoted(self, words: str) -> bool:
        return any(words in source.text for source in self._sources)
