"""Cuts a document's sections into the pieces that are embedded, and groups them into topics."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

from rag_dialog.knowledge.entries import HEADING_VECTORS, PlacedSection
from rag_dialog.knowledge.sections import PATH_SEPARATOR, Section
from rag_dialog.knowledge.splitting import split_text
from rag_dialog.models.encoder import Encoder
from rag_dialog.models.sentences import Piece, Sentence
from rag_dialog.text.language import detect_language
from rag_dialog.text.links import without_addresses
from rag_dialog.text.tables import find_tables

MOST_SECTIONS_IN_A_TOPIC = 20
"""A heading with more sections under it is a handbook's title or a chapter, not one subject."""

_LEAST_SENTENCE_TOKENS = 6
_PREVAILING = 2 / 3
_LONGEST_ROW = 400  # characters
_FIGURES = re.compile(r"[\W\d]*|[!-~]*[\d@][!-~]*")
_SENTENCE_END = re.compile(r"\n|(?<=[。！？；])|(?<=[^\d\s][.!?])\s")


@dataclass(frozen=True)
class Pieces:
    passages: tuple[str, ...]
    texts: list[Piece]
    """What to embed, in the order of `Entry.vectors`. Each fits the encoder's window."""

    english_texts: list[str]
    """In the order of `Entry.english_vectors`."""


def place_sections(sections: Sequence[Section]) -> Iterator[PlacedSection]:
    """They are all those of one document."""
    sizes = Counter(
        section.headings[: depth + 1]
        for section in sections
        for depth in range(len(section.headings))
    )
    least = 2 if _is_a_handbook(sizes.keys()) else 1
    for position, section in enumerate(sections):
        yield PlacedSection(section, position, _topic_depth(section, sizes, least))


def _is_a_handbook(paths: Collection[tuple[str, ...]]) -> bool:
    """Whether one title stands over chapters, most of which have sections of their own."""
    titles, chapters = (sum(len(path) == depth for path in paths) for depth in (1, 2))
    divided = {path[:2] for path in paths if len(path) == 3}
    return titles == 1 and len(divided) > max(chapters / 2, 1)


def _topic_depth(section: Section, sizes: Counter[tuple[str, ...]], least: int) -> int:
    depths = range(least, len(section.headings))
    small = (d for d in depths if sizes[section.headings[:d]] <= MOST_SECTIONS_IN_A_TOPIC)
    return next(small, len(section.headings))


def cut_section(placed: PlacedSection, encoder: Encoder) -> Pieces:
    def fit(text: str, limit: int = encoder.capacity) -> list[str]:
        return split_text(text, limit, encoder.count) or [""]

    # A path past half of the window leads the passages in part, and is a passage of its own.
    section, path = placed.section, placed.lead
    lead, *rest = fit(path, encoder.capacity // 2)
    prefix = f"{lead}\n" if lead else ""
    room = encoder.capacity - encoder.count(prefix) - 2
    if section.is_a_row:
        return _cut_row(placed, lambda text: fit(text)[0])
    bodies = fit(without_addresses(section.text), room) + (fit(path, room) if rest else [])
    passages = tuple(prefix + body for body in bodies)

    wordings = [fit(wording)[0] for wording in section.wordings]
    questions = [fit(question)[0] for question in section.questions]
    found = {text: piece for body in bodies for text, piece in _sentences(prefix, body, encoder)}
    sentences = [piece for text, piece in found.items() if text not in questions]
    below = PATH_SEPARATOR.join(section.headings[placed.depth :])
    headings = [fit(placed.title)[0], fit(below)[0]]
    others = [text for text in dict.fromkeys(questions) if text not in wordings]
    texts: list[Piece] = [*headings, *passages, *wordings, *others, *sentences]
    return Pieces(passages, texts, [headings[0], *passages, *wordings])


def _sentences(prefix: str, body: str, encoder: Encoder) -> Iterator[tuple[str, Piece]]:
    """In a passage the encoder all but ignores a second language, so that is embedded apart."""
    sizes = {
        text: encoder.count(text) for text in (p.strip(" -*>") for p in _SENTENCE_END.split(body))
    }
    languages = {
        t: detect_language(t) for t, size in sizes.items() if size >= _LEAST_SENTENCE_TOKENS
    }
    tokens = Counter[str]()
    for text, language in languages.items():
        tokens[language] += sizes[text]
    for text, language in languages.items():
        prevails = tokens[language] >= _PREVAILING * tokens.total()
        yield text, Sentence(text, prefix + body) if prevails else text


def _cut_row(placed: PlacedSection, fit: Callable[[str], str]) -> Pieces:
    """One short text, since a sheet may have very many. Its figures are found as keywords."""
    [table] = find_tables(placed.section.text)
    cells = (cell for cell in table.rows[0].cells if not _FIGURES.fullmatch(cell))
    text = fit(", ".join([*placed.section.headings[-2:-1], *cells])[:_LONGEST_ROW])
    return Pieces((text,), [text] * (HEADING_VECTORS + 1), [])
