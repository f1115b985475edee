"""How much of a file is read as LibreOffice or Chromium shows it, by us and by other libraries.

`python -m benchmarks.readers FOLDER... [--cases FOLDER] [--readers NAME...] [--faults]`.
Every library that is installed is run, unless some are named.
"""

import argparse
import html
import json
import logging
import re
import time
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path
from statistics import fmean

from packaging.requirements import Requirement

from benchmarks.readers_libraries import DOCUMENTS, WORKBOOKS, Reader
from benchmarks.readers_truth import Truth, key, spelling, truths

SUFFIXES = ("docx", "pptx", "xlsx", "xls", "ods", "html", "epub")


def judge(truth: Truth, read: str | list[str]) -> Iterator[tuple[str, list[str], bool]]:
    """Each item under its measure, and whether it was read right."""
    if isinstance(read, list):
        cells = {spelling(html.unescape(cell)) for cell in read} - {""}
        for measure, items in truth.items():
            yield from ((measure, e, not cells.isdisjoint(map(spelling, e))) for e in items)
        return
    whole, rows = key(read), {tuple(map(key, row)) for row in _rows(read)}
    for measure, items in truth.items():
        for item in items:
            found = tuple(map(key, item)) in rows if measure == "Rows" else key(item[0]) in whole
            yield measure, item, found != (measure == "Left out")


def _rows(markdown: str) -> list[list[str]]:
    lines = (line.strip() for line in markdown.splitlines())
    return [re.split(r"(?<!\\)\|", line)[1:-1] for line in lines if line.startswith("|")]


def attempt(reader: Reader, file: Path) -> str | list[str] | None:
    try:
        return reader.read(file)
    except (ImportError, KeyboardInterrupt):
        raise
    except BaseException:  # a panic in Rust is no Exception
        return None


def passes(case: Path, reader: Reader) -> bool:
    """Whether the text has what the case's replies must, and no misreading that they must lack."""
    reads = (attempt(reader, file) or "" for file in _files(case))
    text = "\n".join(each if isinstance(each, str) else " | ".join(each) for each in reads)
    text, rows = re.sub(r"[\\*]", "", text).replace("−", "-"), _rows(text)

    def holds(phrase: str | list[str], where: str = text) -> bool:
        choices = [phrase] if isinstance(phrase, str) else phrase
        spaced = (r"\s*".join(map(re.escape, "".join(each.split()))) for each in choices)
        return any(re.search(rf"(?i)(?<!\d){each}(?!\d)", where) for each in spaced)

    def under(column: str, value: str) -> bool:
        places = {at for row in rows for at, cell in enumerate(row) if holds(column, cell)}
        cells = (row[at] for row in rows for at in places if at < len(row))
        return any(holds(value, cell) for cell in cells) if rows else holds(value)

    talks = json.loads((case / "case.json").read_text("utf-8"))["conversations"]
    turns = [turn for talk in talks for turn in talk]
    # Elsewhere, what a reply must lack is the answer to another question.
    wrong = [e for turn in turns for e in turn.get("lacks", []) if case.name.startswith("misread")]
    return (
        all(holds(each) for turn in turns for each in turn.get("has", []))
        and all(under(*each) for turn in turns for each in turn.get("cells", {}).items())
        and not any(map(holds, wrong))
    )


def _files(case: Path) -> list[Path]:
    return [file for file in case.iterdir() if file.name != "case.json"]


def needed(packages: list[str]) -> set[str]:
    """With all that they require."""
    found = set[str]()
    while packages:
        if (package := distribution(packages.pop())).name not in found:
            found.add(package.name)
            required = map(Requirement, package.requires or ())
            packages += [
                e.name for e in required if not e.marker or e.marker.evaluate({"extra": ""})
            ]
    return found


def weight(reader: Reader) -> str:
    """The version, the licence, and what it would add to our default install."""
    if not (packages := reader.packages.split()):
        return "Apache-2.0"
    about = distribution(packages[0]).metadata
    added = needed(packages) - needed(["rag-dialog"])
    files = (Path(str(file.locate())) for name in added for file in distribution(name).files or ())
    size = sum(file.stat().st_size for file in files if file.exists()) / 1e6
    return f"{about['Version']}, {about['License-Expression'] or about['License']}, {size:.1f} MB"


def installed(reader: Reader) -> bool:
    with suppress(PackageNotFoundError):
        return all(map(distribution, reader.packages.split()))
    return False


def measure(reader: Reader, samples: dict[Path, Truth], faults: bool) -> str:
    """Each file weighs the same. A measure is of the files that were not refused."""
    attempt(reader, next(iter(samples)))  # imports are not timed
    shares, right, refused, seconds = defaultdict[str, list[float]](list), 0, 0, 0.0
    for file, truth in samples.items():
        started = time.process_time()
        read = attempt(reader, file)
        seconds += time.process_time() - started
        verdicts = [] if read is None else list(judge(truth, read))
        wrong = [(name, item) for name, item, good in verdicts if not good]
        refused += read is None
        right += read is not None and not wrong
        for name in {name for name, _, _ in verdicts}:
            shares[name].append(fmean(good for each, _, good in verdicts if each == name))
        if faults and (wrong or read is None):
            print(f"  {file}: {'refused' if read is None else f'{len(wrong)}, {wrong[:3]}'}"[:600])
    cells = (f"{name} {fmean(each):.2f} of {len(each)}" for name, each in sorted(shares.items()))
    totals = f"right {right / len(samples):.2f} of {len(samples)}; refused {refused}"
    return f"{totals}; {'; '.join(cells)}; {seconds:.1f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--cases", type=Path, help="folders of files, each with a case.json")
    parser.add_argument("--readers", nargs="+", choices=sorted({*DOCUMENTS, *WORKBOOKS}))
    parser.add_argument("--faults", action="store_true", help="name each file that is misread")
    options = parser.parse_args()
    logging.disable()
    warnings.simplefilter("ignore")
    cases = [each.parent for each in options.cases.glob("*/case.json")] if options.cases else []
    for suffix in SUFFIXES:
        files = sorted(file for folder in options.folders for file in folder.rglob(f"*.{suffix}"))
        samples = truths(files) if files else {}
        fitting = [each for each in cases if {f.suffix for f in _files(each)} == {f".{suffix}"}]
        for name, reader in (*DOCUMENTS.items(), *WORKBOOKS.items()) if samples else ():
            chosen = name in options.readers if options.readers else installed(reader)
            if chosen and suffix in reader.suffixes.split():
                result = measure(reader, samples, options.faults)
                passed = f"cases {sum(passes(e, reader) for e in fitting)} of {len(fitting)}"
                print(f"{suffix}, {name} ({weight(reader)}): {result}; {passed}", flush=True)


if __name__ == "__main__":
    main()
