"""Follows the citation marks in an answer as it is streamed."""

import re
from collections.abc import Iterable, Iterator, Sequence

from rag_dialog.dialogue.answering import cite
from rag_dialog.dialogue.texts import CITATION
from rag_dialog.dialogue.writing.prompts import DECLINE
from rag_dialog.knowledge.sections import Source
from rag_dialog.language import Language

_MARK = re.compile(r" ?[\[【](\d{1,3}(?:[,，] ?\d{1,3}){0,9})[\]】]")
_UNFINISHED = re.compile(
    r"(?: | ?[\[【][\d,， ]{0,50}|" + "|".join(DECLINE[:n] for n in range(1, len(DECLINE))) + r")\Z"
)


class Citations:
    def __init__(self, sources: Sequence[Source]) -> None:
        self._sources = sources
        self._cited: set[int] = set()

    def checked(self, chunks: Iterable[str]) -> Iterator[str]:
        """Without any mark that points to no source."""
        held = ""
        for chunk in chunks:
            held = (held + chunk).replace(DECLINE, "")
            end = found.start() if (found := _UNFINISHED.search(held)) else len(held)
            yield _MARK.sub(self._keep, held[:end])
            held = held[end:]
        yield held

    def line(self, quoted: Sequence[Source], language: Language) -> str:
        """An answer with no mark may have drawn on any source, so it names them all."""
        numbers = sorted(self._cited) or range(1, len(self._sources) + 1)
        cited = {
            self._sources[n - 1].id: f"[{n}] {cite(self._sources[n - 1], language)}"
            for n in numbers
        }
        others = [cite(source, language) for source in quoted if source.id not in cited]
        return CITATION[language] + "; ".join([*cited.values(), *others])

    def _keep(self, mark: re.Match[str]) -> str:
        numbers = [n for n in map(int, re.findall(r"\d+", mark[1])) if 0 < n <= len(self._sources)]
        self._cited.update(numbers)
        space = " " if numbers and mark[0].startswith(" ") else ""
        return space + "".join(f"[{number}]" for number in numbers)
