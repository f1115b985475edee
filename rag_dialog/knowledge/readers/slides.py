"""Reads .pptx files: a section for each slide, with the speaker's notes after its own text."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from rag_dialog.knowledge.readers.common import one_line
from rag_dialog.knowledge.readers.graphics import PICTURES, Graphics
from rag_dialog.knowledge.readers.office import P, Part, R, main_part
from rag_dialog.knowledge.readers.outline import TITLE, Block, build_sections, join
from rag_dialog.knowledge.readers.slides_order import Shape, in_order
from rag_dialog.knowledge.readers.slides_shapes import TITLES, Frame, Slide
from rag_dialog.knowledge.readers.vocabulary import CONTINUED
from rag_dialog.knowledge.sections import Section
from rag_dialog.text.language import count_words
from rag_dialog.text.terms import terms

_PART, _SLIDE = 1, 2  # levels of headings
_USUAL_SIZE = {"cx": 9_144_000, "cy": 6_858_000}
_HEAD, _TITLE_ZONE, _COVER_ZONE, _FOOT = 0.08, 0.25, 0.4, 0.88  # of the slide's height
_FIGURE, _PAGE, _BACKDROP = 0.12, 0.3, 0.9  # of its area
_LONGEST_TITLE, _LONGEST_NAME, _COVER_WORDS = 20, 6, 80  # words
_LEAST_REPEATS = 3


def read(content: bytes, document: str, encoding: str | None) -> list[Section]:
    graphics = Graphics()
    slides = list(_slides(main_part(content, ".pptx"), graphics))
    _drop_footers(slides)
    blocks, last = list[Block](), ""
    titles = [_take_title(slide, slide is slides[0]) for slide in slides]
    for slide, title, following in zip(slides, titles, [*titles[1:], ""], strict=False):
        body = [*in_order(slide.shapes), *_picture_text(slide, graphics), *slide.notes()]
        level = _level(slide, title, slide is slides[0]) if slides[1:] else _SLIDE
        heads = level != _SLIDE or any(each.box.area >= _PAGE for each in slide.pictures)
        heads = heads or _announces(title, following)
        if title and not body and not (heads and _is_a_name(title) and slides[1:]):
            body = [Block(title)]  # or what it says would be lost
        name = CONTINUED.sub("", title).rstrip(" ,:–—-，")
        goes_on = last and CONTINUED.search(title) and name.casefold() in (last.casefold(), "")
        if not goes_on and (title or body):
            last = name
            blocks.append(Block(title, level, pages=(slide.number,)))
        blocks += [Block(join(body), pages=(slide.number,))] if body else []
    graphics.report(document, has_text=any(block.level is None for block in blocks))
    return build_sections(blocks, document)


def _slides(deck: Part, graphics: Graphics) -> Iterator[Slide]:
    size = deck.root.find(P + "sldSz")
    width, height = (float((_USUAL_SIZE if size is None else size).get(s, 1)) for s in _USUAL_SIZE)
    seen = set()
    for number, entry in enumerate(deck.root.iterfind(f"{P}sldIdLst/{P}sldId"), start=1):
        if (part := deck.part(entry.get(R + "id"))) is None:
            graphics.lose("slides are missing from the file", number)
        elif part.root.get("show") in ("0", "false"):
            graphics.lose("left out hidden slides", number)
        elif part not in seen:
            seen.add(part)
            yield Slide(part, number, Frame(1 / width, 1 / height), graphics)


def _drop_footers(slides: list[Slide]) -> None:
    """Those that are plain text boxes are known by their coming again at the slides' edges."""

    def keys(shape: Shape, slide: Slide) -> set[tuple[str, float]]:
        if shape.role != "text" or not (shape.box.top > _FOOT or shape.box.bottom < _HEAD):
            return set()
        unnumbered = re.sub(rf"(?<!\d)0?{slide.number}(?!\d)", "#", shape.text, count=1)
        return {(text, round(shape.box.top, 2)) for text in (shape.text, unnumbered)}

    counts = Counter(k for s in slides for k in set().union(*(keys(each, s) for each in s.shapes)))
    least = max(min(_LEAST_REPEATS, len(slides)), len(slides) / 2, 2)
    for slide in slides:
        slide.shapes = [
            shape
            for shape in slide.shapes
            if all(counts[key] < least and key[0] != "#" for key in keys(shape, slide))
        ]


def _take_title(slide: Slide, first: bool) -> str:
    """Without a placeholder for it, the largest type at the top is the title."""
    shapes = slide.shapes
    title = next((shape for shape in shapes if shape.role in TITLES), None)
    if title is None:
        short = [s for s in shapes if s.role == "text" and _could_be_title(s)]
        anywhere = first or len(shapes) <= 2  # a cover has its title lower down
        high = [s for s in short if anywhere or s.box.top < _TITLE_ZONE]
        title = max(high, key=lambda s: (s.look, -s.box.top), default=None)
        if title is None or not all(_outranks(title, s) for s in shapes if s is not title):
            return ""
    slide.shapes = [shape for shape in shapes if shape is not title]
    if title.role in TITLES and count_words(title.text) <= _LONGEST_TITLE:
        return title.text
    if title.blocks[1:] or count_words(title.text) > _LONGEST_TITLE:
        slide.shapes.append(replace(title, blocks=title.blocks[1:] or title.blocks))
    return one_line(title.blocks[0].text)


def _could_be_title(shape: Shape) -> bool:
    text = shape.blocks[0].text
    plain = not text.startswith("- ") and "](" not in text and text.count("\n") <= 2
    return plain and count_words(text) <= _LONGEST_TITLE and any(map(str.isalpha, text))


def _outranks(title: Shape, other: Shape) -> bool:
    """Of two alike side by side, each heads only its column."""
    above = other.box.top > (title.box.top + title.box.bottom) / 2
    return above or title.look > other.look or not any(map(str.isalpha, other.text))


def _level(slide: Slide, title: str, first: bool) -> int:
    words = sum(count_words(shape.text) for shape in slide.shapes)
    if not title or words > _COVER_WORDS:
        return _SLIDE
    plain = all(shape.role == "text" and "- " not in shape.text[:2] for shape in slide.shapes)
    if first and (slide.kind == "title" or all(s.role == "subTitle" for s in slide.shapes)):
        return TITLE
    if (
        first
        and plain
        and words <= _COVER_WORDS / 2
        and all(shape.box.top > _COVER_ZONE for shape in slide.shapes)
    ):
        return TITLE
    return _PART if slide.kind == "secHead" and _is_a_name(title) else _SLIDE


def _is_a_name(title: str) -> bool:
    """Unlike a statement."""
    return count_words(title) <= _LONGEST_NAME and not title.endswith((".", "!", "。", "！"))


def _announces(title: str, following: str) -> bool:
    """A divider with a plain layout says nothing that the next title does not."""
    return bool(own := set(terms(title))) and own <= set(terms(following))


def _picture_text(slide: Slide, graphics: Graphics) -> Iterator[Block]:
    """A picture is read if the slide has little else. Behind text, it is decoration."""
    place = f"slide {slide.number}"
    words = sum(count_words(shape.text) for shape in slide.shapes)
    for box, part in sorted(slide.pictures, key=lambda each: (each.box.top, each.box.left)):
        if box.area >= (_PAGE if words else _FIGURE) and words <= _LONGEST_TITLE:
            yield from graphics.scan(part, place)
        elif _FIGURE <= box.area < _BACKDROP:
            graphics.lose(PICTURES, place)
