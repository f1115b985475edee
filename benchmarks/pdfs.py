"""How much of a PDF is read as its HTML edition has it, by our reader and by other libraries.

`python -m benchmarks.pdfs [READER...]`. A library must be installed to be named.
"""

import gzip
import re
import sys
import time
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator
from importlib import import_module
from io import BytesIO
from typing import Any, NamedTuple

from lxml import html

from benchmarks import printouts
from rag_dialog.cache import cache_folder
from rag_dialog.knowledge.readers import read_sections
from training.debian import unpacked

# The package, its PDF, and the pages of its HTML edition.
MANUALS = {
    "manuals, seen": [
        ("debian-reference-en", "debian-reference.en.pdf", "ch*.en.html"),
        ("maint-guide-zh-cn", "maint-guide.zh-cn.pdf*", "*.html"),
        ("developers-reference", "developers-reference.pdf", "developers-reference.html"),
        ("bzip2-doc", "manual.pdf*", "manual.html"),
        ("nettle-dev", "nettle.pdf*", "nettle.html"),
        ("debian-policy", "fhs-3.0.pdf*", "fhs-3.0.html"),
    ],
    "manuals, held out": [
        ("debian-reference-zh-cn", "debian-reference.zh-cn.pdf", "ch*.zh-cn.html"),
        ("debian-edu-doc-zh-cn", "*bookworm-manual.pdf*", "*bookworm-manual.html"),
        ("debian-faq", "debian-faq.en.pdf*", "*.en.html"),
        ("bash-doc", "bashref.pdf*", "bashref.html"),
        ("debian-policy", "policy.pdf*", "ch-*.html"),
        ("shared-mime-info", "shared-mime-info-spec.pdf*", "*.html"),
    ],
}
PRINTOUTS = {"printouts, seen": range(40), "printouts, held out": range(100, 140)}
_LEAST_PARAGRAPH = 40  # letters and digits
_NUMBER = re.compile(r"(?i)^\W*(?:chapter|appendix|第)?\s*[a-z]?[\d.]+\s*章?")


class Sample(NamedTuple):
    name: str
    pdf: bytes
    pages: list[Any]


def ours(content: bytes, name: str = "a.pdf") -> str:
    lines, above = list[str](), tuple[str, ...]()
    for section in read_sections(content, name):
        path = section.headings
        lines += [f"# {each}" for at, each in enumerate(path) if path[: at + 1] != above[: at + 1]]
        lines.append(section.text)
        above = path
    return "\n\n".join(lines)


def liteparse(pdf: bytes) -> str:
    parser = import_module("liteparse").LiteParse
    return str(parser(ocr_enabled=False, output_format="markdown", quiet=True).parse(pdf).text)


def kreuzberg(pdf: bytes) -> str:
    library = import_module("kreuzberg")
    config = library.ExtractionConfig(output_format="markdown", use_cache=False)
    return str(library.extract_bytes_sync(pdf, "application/pdf", config=config).content)


def pdf_oxide(pdf: bytes) -> str:
    document = import_module("pdf_oxide").PdfDocument.from_bytes(pdf)
    return str(document.to_markdown_all(detect_headings=True))


def pdf_inspector(pdf: bytes) -> str:
    return str(import_module("pdf_inspector").process_pdf_bytes(pdf).markdown)


def pdfplumber(pdf: bytes) -> str:
    parts = []
    for page in import_module("pdfplumber").open(BytesIO(pdf)).pages:
        parts.append(page.extract_text(use_text_flow=True))
        for row in (row for table in page.extract_tables() for row in table):
            parts.append(f"| {' | '.join(' '.join((cell or '').split()) for cell in row)} |")
        page.close()
    return "\n".join(parts)


READERS: dict[str, Callable[[bytes], str]] = {
    each.__name__: each
    for each in (ours, liteparse, kreuzberg, pdf_oxide, pdf_inspector, pdfplumber)
}


def samples(group: str) -> Iterator[Sample]:
    for package, pdf, edition in MANUALS.get(group, ()):
        file = next(each for each in unpacked(package).rglob(pdf) if not each.is_symlink())
        content = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        found = [e for e in unpacked(package).rglob(edition) if e.is_file() and not e.is_symlink()]
        yield Sample(package, content, [html.parse(each).getroot() for each in sorted(found)])
    if seeds := PRINTOUTS.get(group):
        english, chinese, *_ = samples("manuals, seen")
        prose = {"en": paragraphs(english), "zh": paragraphs(chinese)}
        pages = [printouts.page(n, ("en", "zh")[n % 2], prose[("en", "zh")[n % 2]]) for n in seeds]
        (folder := cache_folder("benchmarks", group, "".join(pages))).mkdir(0o777, True, True)
        files = [folder / f"{seed}.pdf" for seed in seeds]
        for file, made in zip(files, () if files[-1].exists() else printouts.printed(pages)):  # noqa: B905
            file.write_bytes(made)
        for file, page in zip(files, pages, strict=True):
            yield Sample(file.name, file.read_bytes(), [html.fromstring(page)])


def key(text: str) -> str:
    """Its letters and digits, without Markdown's addresses and tags."""
    bare = re.sub(r"\]\([^()\s]*\)|</?(?:u|br|su[bp])>", "", text)
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", bare).casefold())


def paragraphs(sample: Sample) -> list[str]:
    """Not those with a reference, which print words differently."""
    path = "//p[not(ancestor::table or .//a or .//sup or @class='title')]"
    found = (" ".join(p.text_content().split()) for page in sample.pages for p in page.xpath(path))
    return [each for each in found if len(key(each)) >= _LEAST_PARAGRAPH]


def rows(sample: Sample) -> list[tuple[str, ...]]:
    navigation = "@class='menu' or contains(@summary, 'Navi') or .//img or .//hr"
    path = f"//table[.//th and not({navigation})]//tr[td[2]]"
    found = (row.xpath("td | th") for page in sample.pages for row in page.xpath(path))
    return [tuple(key(cell.text_content()) for cell in row) for row in found]


def headings(sample: Sample) -> set[str]:
    found = (each for page in sample.pages for each in page.iter("h1", "h2", "h3", "h4", "h5"))
    return {key(_NUMBER.sub("", each.text_content().strip())) for each in found} - {""}


def judge(sample: Sample, markdown: str) -> dict[str, list[bool]]:
    whole, lines = key(markdown), re.sub(r"(?ms)^ *```.*?^ *```", "", markdown).split("\n")
    cells = (re.split(r"(?<!\\)\|", line.strip())[1:-1] for line in lines if line.startswith("|"))
    read = {tuple(map(key, row)) for row in cells}
    named = {key(_NUMBER.sub("", line.lstrip("# "))) for line in lines if re.match("#+ ", line)}
    wanted = headings(sample)
    return {
        "Paragraphs unbroken": [key(each) in whole for each in paragraphs(sample)],
        "Rows right": [row in read for row in rows(sample)],
        "Headings found": [each in named for each in wanted],
        "Headings real": [each in wanted for each in named],
    }


def main(names: list[str]) -> None:
    for group in (*MANUALS, *PRINTOUTS):
        documents = list(samples(group))
        for name in names or ["ours"]:
            shares, started = defaultdict[str, list[bool]](list), time.perf_counter()
            texts = [READERS[name](sample.pdf) for sample in documents]
            seconds = time.perf_counter() - started
            for sample, text in zip(documents, texts, strict=True):
                for measure, verdicts in judge(sample, text).items():
                    shares[measure] += verdicts
            cells = (f"{m} {sum(v) / max(len(v), 1):.2f} of {len(v)}" for m, v in shares.items())
            print(f"{group}, {name}: {'; '.join(cells)}; {seconds:.0f} s", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
