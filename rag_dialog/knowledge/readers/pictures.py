"""Reads the text in a photograph, a screenshot or a scan."""

from collections.abc import Iterator
from io import BytesIO

import numpy as np

from rag_dialog.errors import RagDialogError
from rag_dialog.knowledge.readers import ocr
from rag_dialog.knowledge.readers.layout.blocks import read_pages
from rag_dialog.knowledge.readers.layout.page import Page
from rag_dialog.knowledge.readers.outline import Block, build_sections
from rag_dialog.knowledge.sections import Section

MOST_PIXELS = 120_000_000
MOST_FRAMES = 2000

_FORMATS = "PNG", "JPEG", "TIFF", "WEBP", "BMP", "GIF"
_PAGE_WIDTH = 600  # points


def read(content: bytes, document: str, encoding: str | None) -> list[Section]:
    blocks = picture_blocks(content)
    return build_sections(blocks, document) if blocks else []


def picture_blocks(content: bytes) -> list[Block]:
    """Only a TIFF file of several pages gives them their numbers."""
    if not ocr.is_available():
        raise ocr.OcrMissingError
    pages = list(_pages(content))
    blocks = read_pages(pages)
    return blocks if pages[1:] else [Block(b.text, b.level, b.item) for b in blocks]


def _pages(content: bytes) -> Iterator[Page]:
    from PIL import Image, ImageOps

    image = Image.open(BytesIO(content), formats=_FORMATS)
    frames = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
    for frame in range(frames):
        image.seek(frame)
        if image.width * image.height > MOST_PIXELS or frames > MOST_FRAMES:
            raise RagDialogError(
                f"it is over the limit of {MOST_PIXELS:,} pixels or {MOST_FRAMES:,} pages; "
                "shrink or split it"
            )
        shown = ImageOps.exif_transpose(image)
        if shown.mode.startswith("I"):  # 16 bits a pixel
            shown = Image.fromarray((np.asarray(shown) >> 8).astype(np.uint8))
        # A long screenshot keeps its width.
        shrink = max(ocr.LONGEST_SIDE / max(shown.size), min(1, 1000 / min(shown.size)))
        shrink = min(shrink, 1, 4 * ocr.LONGEST_SIDE / max(shown.size))
        shown = ImageOps.scale(shown.convert("RGBA"), shrink)
        paper = Image.alpha_composite(Image.new("RGBA", shown.size, "white"), shown)
        pixels = np.asarray(paper)[..., 2::-1].copy()
        yield ocr.read_page(pixels, frame + 1, max(min(paper.size) / _PAGE_WIDTH, 1))
