"""Joins the words of a PDF page into lines, which end at the gaps between columns and cells."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from statistics import median

from rag_dialog.knowledge.readers.common import link
from rag_dialog.knowledge.readers.glyphs import REDACTED, SUPERSCRIPTS
from rag_dialog.knowledge.readers.layout.page import CJK, Line, Rule
from rag_dialog.knowledge.readers.layout.rows import NUMBER
from rag_dialog.knowledge.readers.pdf_characters import tidied
from rag_dialog.knowledge.readers.pdf_words import Word

# These are in multiples of the type size.
_SPACE = 0.12
_WIDER = 0.15
_GAP = 0.75
_GAP_IN_FIGURES = 0.4
_GAP_AFTER_PAUSE = 1.1

_FAINT = 0.55
_PAUSES = "，。、；"
_FIGURE = re.compile(r"[-−(]?[$£€¥￥]?\d(?:[-\d,./:年月]*\d)?[%€元日]?")
_PHRASES = re.compile(r"\w\w \w\w")
_BULLET = re.compile("[•●○◦▪■‣·➢✓◆►▶\ue000-\uf8ff]")

Link = tuple[tuple[float, float, float, float], str]
"""Its left, top, right and bottom, and its address."""


def without_watermarks(words: Sequence[Word]) -> list[Word]:
    """Those are slanted, or faint and either huge or laid over other text."""
    level = [word for word in words if word.style.angle % 90 == 0]
    dark = [word for word in level if word.style.lightness < _FAINT]
    if not dark:
        return level
    usual = median(word.style.size for word in dark)

    def is_overlaid(word: Word) -> bool:
        return any(
            min(word.right, other.right) - max(word.left, other.left) > other.style.size
            and -0.5 * other.style.size < word.baseline - other.baseline < 0.7 * word.style.size
            for other in dark
        )

    faint = [word for word in level if _FAINT <= word.style.lightness < 0.98][:300]
    marks = {w.style for w in faint if w.style.size > 3 * usual or is_overlaid(w)}
    return [word for word in level if word.style not in marks]


def find_lines(
    words: Sequence[Word], page: int, rules: Sequence[Rule] = (), links: Sequence[Link] = ()
) -> list[Line]:
    """The words all have one direction. `rules` are those that stand upright among them."""
    pieces = [piece for row in _rows(words) for piece in _pieces(row, rules)]
    pieces = list(_cells(pieces))
    lines = (_line(piece, page, order, links) for order, piece in enumerate(_mended(pieces, rules)))
    return [line for line in lines if line.text]


def _level(one: Word, other: Word) -> bool:
    """Small type may stand close under a large title, and is then another line."""
    small, large = sorted((one.style.size, other.style.size))
    stacked = min(one.right, other.right) - max(one.left, other.left) > small
    return abs(one.baseline - other.baseline) < 0.55 * (small if stacked else large)


def _rows(words: Sequence[Word]) -> Iterator[list[Word]]:
    """Runs that are drawn along one baseline. Bold is sometimes faked by drawing a word twice."""
    row: list[Word] = []
    seen: dict[tuple[str, int, int], Word] = {}
    for word in words:
        x, y = round(word.left), round(word.baseline)
        near = ((word.text, x + a, y + b) for a in (0, -1, 1) for b in (0, -1, 1))
        twin = next((seen[each] for each in near if each in seen), None)
        if twin and abs(twin.left - word.left) < 0.1 * word.style.size:
            twin.style = twin.style._replace(bold=True)
            continue
        seen[word.text, x, y] = word
        if row and not (_level(row[-1], word) and _level(row[0], word)):
            yield sorted(row, key=lambda each: each.left)
            row = []
        row.append(word)
    if row:
        yield sorted(row, key=lambda each: each.left)


def _pieces(row: list[Word], rules: Sequence[Rule]) -> Iterator[list[Word]]:
    gaps = [(b.left - a.right) / max(a.style.size, b.style.size) for a, b in pairwise(row)]
    spaces = sorted(gap for gap in gaps if gap > _SPACE)
    walls = _walls(row[0], rules)
    # Justified text stretches all of its spaces alike.
    wordy = sum(bool(re.search("[a-z]{2}", word.text)) for word in row) > len(row) / 2
    even = wordy and len(spaces) > 1 and spaces[-1] < min(1.5 * spaces[0], 2.5)
    piece = [row[0]]
    for word, gap in zip(row[1:], gaps, strict=True):
        last = piece[-1]
        wide = gap > _GAP * (1.35 if word.style.fixed and last.style.fixed else 1) and not even
        # Chinese punctuation may be drawn narrow, with the rest of its square left as a gap.
        wide &= not (last.text[-1] in _PAUSES and gap < _GAP_AFTER_PAUSE)
        bullet = len(piece) == 1 and _BULLET.fullmatch(last.text) and gap < 4
        figures = gap > _GAP_IN_FIGURES and not (even or word.style.fixed or word.typed)
        wide |= figures and all(NUMBER.fullmatch(each.text) for each in (last, word))
        if (wide and not bullet) or _is_walled(last, word, walls):
            yield piece
            piece = []
        piece.append(word)
    yield piece


def _walls(word: Word, rules: Sequence[Rule]) -> list[float]:
    """Where the upright rules cross its row."""
    height = word.baseline - 0.3 * word.style.size
    return [rule.at for rule in rules if rule.start < height < rule.end]


def _is_walled(last: Word, word: Word, walls: Sequence[float]) -> bool:
    return any(last.left + 1 < at < word.left + 1 for at in walls)


def _cells(pieces: Sequence[list[Word]]) -> Iterator[list[Word]]:
    """A spreadsheet sets a figure hard against the next column, whose other cells show its edge."""
    cuts = [_after_figure(piece) for piece in pieces]
    # As much air is set between a figure and its Chinese unit, so those show no edge.
    after = (piece[cut] for piece, cut in zip(pieces, cuts, strict=True) if cut)
    edges = Counter(round(word.left) for word in after if not CJK.match(word.text))
    starts = {round(piece[0].left) for piece in pieces} | {x for x in edges if edges[x] > 2}
    for piece, cut in zip(pieces, cuts, strict=True):
        parted = cut and round(piece[cut].left) in starts
        yield from (piece[:cut], piece[cut:]) if parted else [piece]


def _after_figure(piece: Sequence[Word]) -> int:
    """The place of the word that is drawn anew after an opening figure, if there is one."""
    for at, (last, word) in enumerate(pairwise(piece[:4]), start=1):
        if word.opens and not word.typed and word.left - last.right > _SPACE * word.style.size:
            figure = _FIGURE.fullmatch("".join(each.text for each in piece[:at]))
            return at if figure and not word.style.fixed else 0
    return 0


def _mended(pieces: list[list[Word]], rules: Sequence[Rule]) -> list[list[Word]]:
    """Words in another font may be drawn later, into the gaps that were left for them."""
    placed = sorted(
        range(len(pieces)), key=lambda at: (round(pieces[at][0].baseline), pieces[at][0].left)
    )
    first = placed[0] if placed else 0
    for at in placed[1:]:
        words, last = pieces[at], max(pieces[first], key=lambda word: word.right)
        near = last.left - 1 < words[0].left < last.right + 0.4 * last.style.size
        near |= pieces[first][0].left < words[0].left < last.right
        near &= abs(at - first) > 1 and abs(words[0].baseline - last.baseline) < 1
        if near and not _is_walled(last, words[0], _walls(last, rules)):
            merged = sorted(pieces[first] + words, key=lambda word: word.left)
            pieces[max(at, first)], first = [], min(at, first)
            pieces[first] = merged
        else:
            first = at
    return [piece for piece in pieces if piece]


def _line(words: Sequence[Word], page: int, order: int, links: Sequence[Link]) -> Line:
    weights: dict[float, float] = defaultdict(float)
    for word in words:
        weights[word.style.size] += len(word.text) * (0.3 if word.style.fixed else 1)
    size = max(weights, key=lambda each: (weights[each], each))
    main = max((w for w in words if w.style.size == size), key=lambda word: len(word.text))
    spelled = []
    for word, spaced in zip(words, [False, *_spaces(words, size)], strict=True):
        # Lest 10³ read as 103.
        raised = word is not words[0] and main.baseline - word.baseline > size / 5
        text = word.text.translate(SUPERSCRIPTS) if raised else word.text
        spelled.append((_target(word, links), " " * spaced + text))
    runs = ((to, "".join(text for _, text in run)) for to, run in groupby(spelled, lambda e: e[0]))
    inked = [word.style for word in words if any(map(str.isalpha, word.text))] or [main.style]
    line = Line(
        tidied("".join(text if text.strip() in to else link(text, to) for to, text in runs)),
        page,
        words[0].left,
        max(max(word.right for word in words), words[0].left + 0.1),
        main.baseline,
        size,
        order,
        bold=all(style.bold for style in inked),
        fixed=all(style.fixed for style in inked) and main.style.fixed,
    )
    return replace(line, font=inked[0].font) if len({e.font for e in inked}) == 1 else line


def _spaces(words: Sequence[Word], size: float) -> Iterator[bool]:
    """Whether one stands between each word and the next."""
    gaps = [(word.left - before.right) / size for before, word in pairwise(words)]
    # Where letters are placed one by one, a space is a gap that is wider than theirs.
    letters = sum(len(word.text) < 3 and word.text.isalpha() for word in words)
    usual = median(gaps) if letters > max(5, 0.6 * len(words)) else 0
    tracked = usual if usual > _SPACE and max(gaps) > usual + _WIDER else 0
    by_letter = all(word.opens and len(word.text) == 1 for word in words)
    for (before, word), gap in zip(pairwise(words), gaps, strict=True):
        ends = CJK.match(before.text[-1]), CJK.match(word.text)
        if word.typed or before.text[-1] in _PAUSES:
            yield word.typed
        elif any(ends):  # the air that is set around Chinese characters is no space
            phrases = all(ends) and _PHRASES.fullmatch(f"{before.text[-2:]} {word.text[:2]}")
            yield gap > (0.25 if phrases else 0.5)
        elif len(before.text) == len(word.text) == 1 and (tracked or (word.opens and by_letter)):
            yield gap > max(tracked, 0.04) + _WIDER
        else:
            yield gap > _SPACE or word.spaced


def _target(word: Word, links: Sequence[Link]) -> str:
    if REDACTED[0] in word.text:  # the address may spell out what is covered
        return ""
    x, y = (word.left + word.right) / 2, word.baseline - 0.3 * word.style.size
    return next((to for (a, b, c, d), to in links if a < x < c and b < y < d), "")
