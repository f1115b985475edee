"""What LibreOffice shows of an office file, and Chromium of a web page or a book."""

import html
import json
import re
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from lxml import etree

from benchmarks import pdfs
from rag_dialog.cache import cache_folder

Truth = dict[str, list[list[str]]]
"""The items of each measure. An item is a row's cells, a cell's spellings, or one text."""

_EXPORTS = {".docx": ("fodt", "txt:Text (encoded):UTF8"), ".pptx": ("fodp",)}
_BATCH = 20
_PARSER = etree.XMLParser(huge_tree=True)
_LEAST_TEXT = 8  # letters and digits; a shorter text is found anywhere
_APART = {"note", "annotation", "frame", "custom-shape", "g", "ruby-text"}
_FURNITURE = {"annotation", "tracked-changes", "table-of-content", "page-thumbnail"}
_MARKUP = re.compile(
    r"!\[[^]]*\]\([^)]*\)|\]\((?:<[^>]*>|[^()\s]*(?:\([^()\s]*\)[^()\s]*)*)(?: \"[^\n]*?\")?\)"
    r"|\[\^[^]]*\]|</?(?:a|b|i|u|br|em|strong|span|mark|ins|su[bp])\b[^<>]*>"
)
_ADDRESS = re.compile(r"https?://[\w\\./?=&%#~:;+@,-]+", re.ASCII)
_NO_LINKED_FILES = """<items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Common/Security/Scripting">
<prop oor:name="BlockUntrustedRefererLinks"><value>true</value></prop></item></items>"""
_SHOWN = """() => {
  const main = document.querySelector("main, [role=main]") ?? document.body;
  document.querySelectorAll("details").forEach(each => each.open = true);
  const menu = "nav, [role=navigation], [role=search], [role=banner], [role=contentinfo]";
  const inside = e => main.contains(e) && !e.closest(menu) && e.checkVisibility();
  const all = selector => [...document.querySelectorAll(selector)];
  const prose = e => !e.querySelector("img, p") && e.innerText.length
    > 2 * [...e.querySelectorAll("a[href]")].map(a => a.innerText).join("").length;
  const plain = t => t.querySelector("th") && !t.querySelector("table, img, [colspan], [rowspan]");
  return {
    "Paragraphs": all("p, pre").filter(e => inside(e) && prose(e) && !e.closest(".toc"))
      .map(e => [e.innerText]),
    "Rows": all("table").filter(t => inside(t) && plain(t)).flatMap(t => [...t.rows])
      .filter(r => r.querySelector("td + td")).map(r => [...r.cells].map(c => c.innerText)),
    "Left out": all("p, li").filter(e => !inside(e)).map(e => [e.textContent])
      .filter(([text]) => !main.innerText.includes(text.trim()) || !text.trim()),
    "Shown": all("p, li, td, dt, h1, h2, h3, h4, h5, h6, title")
      .filter(e => inside(e) || e.matches("title")).map(e => [e.innerText]),
  };
}"""


def truths(files: list[Path]) -> dict[Path, Truth]:
    """For files of one type, if the program shows text in them."""
    (folder := cache_folder("benchmarks", "readers", "")).mkdir(parents=True, exist_ok=True)
    copies = [folder / f"{sha256(file.read_bytes()).hexdigest()}{file.suffix}" for file in files]
    for file, copy in zip(files, copies, strict=True):
        shutil.copyfile(file, copy)
    look = _in_chromium if files[0].suffix in (".html", ".epub") else _in_libreoffice
    found = zip(files, map(_judgeable, look(copies)), strict=True)
    return {file: truth for file, truth in found if truth.keys() - {"Left out"}}


def key(text: str) -> str:
    """Its letters and digits, without markup and addresses."""
    return pdfs.key(_ADDRESS.sub("", _MARKUP.sub("", html.unescape(text))))


def _judgeable(truth: Truth) -> Truth:
    shown = "\n".join(key(text) for [text] in truth.pop("Shown", []))
    for measure in truth.keys() & {"Paragraphs", "Numbered", "Notes", "Left out"}:
        truth[measure] = [each for each in truth[measure] if len(key(each[0])) >= _LEAST_TEXT]
    truth["Left out"] = [each for each in truth.get("Left out", []) if key(each[0]) not in shown]
    return {measure: items for measure, items in truth.items() if items}


def _in_chromium(files: list[Path]) -> Iterator[Truth]:
    """Without scripts or other files, as the readers are given the page's bytes alone."""
    from playwright.sync_api import sync_playwright

    kept = {file: file.with_suffix(f".{sha256(_SHOWN.encode()).hexdigest()[:8]}") for file in files}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        window = browser.new_context(java_script_enabled=False, offline=True)
        tab = window.new_page()
        for file in (file for file in files if not kept[file].exists()):
            truth: Truth = defaultdict(list)
            for page in _chapters(file) if file.suffix == ".epub" else [file]:
                if re.search(rb"(?i)http-equiv=\W?refresh", page.read_bytes()):
                    continue
                tab.goto(page.as_uri())
                for measure, items in tab.evaluate(_SHOWN).items():
                    truth[measure] += items
            kept[file].write_text(json.dumps(truth))
    return (json.loads(kept[file].read_text()) for file in files)


def _chapters(file: Path) -> Iterator[Path]:
    with ZipFile(file) as book:
        for name in (name for name in book.namelist() if name.endswith("html")):
            (page := file.with_suffix(".xhtml")).write_bytes(book.read(name))
            yield page


def _in_libreoffice(files: list[Path]) -> Iterator[Truth]:
    exports = _EXPORTS.get(files[0].suffix, ("fods",))
    for export in exports:
        _convert(files, export)
    for file in files:
        truth: Truth = {}
        with suppress(etree.XMLSyntaxError):  # it could not open the file
            root = etree.parse(file.with_suffix(f".{exports[0]}"), _PARSER).getroot()
            _drop_namespaces(root)
            etree.strip_elements(root, "object", with_tail=False)  # embedded files and charts
            truth = _cells(root) if exports == ("fods",) else _prose(root)
            if file.suffix == ".docx":
                lines = file.with_suffix(".txt").read_text("utf-8-sig").splitlines()
                truth["Numbered"] = _numbered(lines, truth["Paragraphs"])
        yield truth


def _convert(files: list[Path], export: str) -> None:
    """In batches, and then singly, as a crash on one file leaves the rest of its batch undone."""
    folder, suffix = files[0].parent, f".{export.partition(':')[0]}"
    (folder / "user").mkdir(exist_ok=True)
    (folder / "user" / "registrymodifications.xcu").write_text(_NO_LINKED_FILES)
    command = ["timeout", "-sKILL", "60", "soffice", f"-env:UserInstallation={folder.as_uri()}"]
    for size in (_BATCH, 1):
        new = [file.name for file in files if not file.with_suffix(suffix).exists()]
        for start in range(0, len(new), size):
            arguments = ["--convert-to", export, *new[start : start + size]]
            subprocess.run([*command, *arguments], cwd=folder, capture_output=True)
    for file in files:
        file.with_suffix(suffix).touch()


def _drop_namespaces(root: Any) -> None:
    for element in root.iter(etree.Element):
        element.tag = element.tag.rpartition("}")[2]
        for name, value in element.items():
            element.set(name.rpartition("}")[2], value)


def _prose(root: Any) -> Truth:
    unseen = (
        "//style[*[@display='none' or @visibility='hidden' or @text-line-through-style!='none']]"
    )
    styles = {style.get("name") for style in root.xpath(unseen)}
    truth: Truth = {"Paragraphs": [], "Notes": [], "Rows": [], "Left out": [], "Shown": []}
    for paragraph in root.find("body").iter("p", "h"):
        above = list(paragraph.iterancestors())
        hidden = any(each.get("style-name") in styles for each in (paragraph, *above))
        footer = any(each.get("class") in ("footer", "header", "date-time") for each in above)
        if footer or _FURNITURE & {each.tag for each in above}:
            continue
        pieces = [[piece] for piece in _text(paragraph, styles).split("\0")]
        measure = "Notes" if any(each.tag == "notes" for each in above) else "Paragraphs"
        truth["Left out" if hidden else measure] += pieces
        truth["Shown"] += [] if hidden else pieces
        spans = (span for span in paragraph.iter("span") if span.get("style-name") in styles)
        truth["Left out"] += [["".join(span.itertext())] for span in spans]
    truth["Left out"] += [[_text(p, styles)] for p in root.xpath("//deletion/p")]
    plain = (
        "//body//table[table-row[3] and not(.//table or ancestor::table or .//covered-table-cell)]"
    )
    for row in root.xpath(f"{plain}/table-row[position() > 1]"):
        cells = [" ".join(_text(p, styles) for p in cell.iter("p", "h")) for cell in row]
        hidden = any(each.get("style-name") in styles for each in row.iterancestors())
        listed = row.find(".//list") is not None
        if (
            len(cells) > 2
            and key("".join(cells))
            and not (hidden or listed or "\0" in "".join(cells))
        ):
            truth["Rows"].append(cells)
    return truth


def _text(element: Any, hidden: set[str]) -> str:
    """With a NUL where a reader may put a footnote's mark, a picture or a shape."""
    parts = [element.text or ""]
    for child in element.iterchildren(etree.Element):
        apart = child.tag in _APART or child.get("style-name") in hidden or child.get("anchor-type")
        space = " " * (child.tag in ("s", "tab", "line-break"))
        parts += ["\0" if apart else space + _text(child, hidden), child.tail or ""]
    return "".join(parts)


def _numbered(lines: list[str], paragraphs: list[list[str]]) -> list[list[str]]:
    """The lines of the text export that are a paragraph with a number put before it."""
    typed = {key(text) for [text] in paragraphs}
    split = ((line, *line.strip().partition(" ")) for line in lines)
    return [
        [line]
        for line, label, _, rest in split
        if line.startswith(" ") and key(label) not in ("", "o") and key(rest) in typed - {""}
    ]


def _cells(root: Any) -> Truth:
    truth: Truth = defaultdict(list)
    hidden = {style.get("name") for style in root.xpath("//style[*[@display='false']]")}
    # LibreOffice lays a pivot table out again, in its own words.
    for sheet in root.xpath("//spreadsheet[not(data-pilot-tables)]/table[not(table-source)]"):
        for cell in () if sheet.get("style-name") in hidden else sheet.xpath(".//table-row/*[p]"):
            shown = "\n".join(_text(p, set()) for p in cell.iterchildren("p")).strip()
            if not spelling(shown) or cell.tag != "table-cell" or cell.get("formula"):
                continue  # LibreOffice may compute a formula again, to another value
            if cell.get("value-type") in ("date", "time"):
                iso = cell.get("date-value", "")  # year first is as good as the cell's own format
                truth["Dates"].append(
                    [shown, iso, iso.replace("T", " "), iso[:16].replace("T", " ")]
                )
            elif cell.get("value") and cell.get("value-type") != "string":
                plain = spelling(shown) == spelling(cell.get("value"))
                truth["Numbers" if plain else "Formatted"].append([shown])
            else:
                truth["Texts"].append([shown])
    return truth


def spelling(cell: str) -> str:
    """Without spaces, case, emphasis, thousands' separators and digits past the eighth."""
    bare = re.sub(r"[\s*_\\]", "", cell.casefold()).removesuffix("00:00:00" * ("-" in cell))
    if re.fullmatch(r"-?(?:0|[1-9][\d,]*)(?:\.\d*)?(?:e[-+]?\d+)?", bare):
        return f"{float(bare.replace(',', '')):.8g}"
    return bare
