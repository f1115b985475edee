"""How the first-aid bot meets messages that people wrote, as Markdown tables."""

import json
import re
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from statistics import mean
from typing import NamedTuple

from benchmarks.by_examples import by_kernel_regression
from benchmarks.quality import header, row
from rag_dialog import Bot, Reply, load_bot
from rag_dialog.classify.labelled import NONE, UNKNOWN
from rag_dialog.text.language import LANGUAGES, Language
from training.corpora import NEWER_PAGES
from training.first_aid import pool

_PAGES = {"collapse": "cpr", "self-harm-other": "self-harm"}
_CALL = re.compile("emergency (number|department|care|services)|急救电话|急诊")


class Case(NamedTuple):
    text: str
    files: frozenset[str]
    """Any of these is right."""
    urgent: bool
    call_suffices: bool


class Verdict(NamedTuple):
    case: Case
    right: bool
    wrong_condition: bool
    told: bool
    alarm: bool


def dev_cases(data: Path, language: Language, newer_pages: bool) -> Iterator[Case]:
    """With `newer_pages`, those are right too for an emergency that had no page of its own."""
    for line in (data / f"health-{language}/dev.jsonl").read_bytes().splitlines():
        [turn] = json.loads(line)["turns"]
        more = NEWER_PAGES if newer_pages and turn["call_suffices"] else ()
        files = frozenset([*turn["files"], *more])
        yield Case(turn["user"], files, turn["urgent"], turn["call_suffices"])


def held_out_cases(data: Path, language: Language) -> Iterator[Case]:
    """Without those whose urgency is labelled as borderline."""
    for each in pool(data, language, held_out=True):
        if each.urgency in (0, 1):
            files = {_PAGES.get(label, label) for label in each.labels} - {NONE, UNKNOWN}
            yield Case(each.text, frozenset(files), bool(each.urgency), bool(each.urgency))


def judge(case: Case, reply: Reply) -> Verdict:
    page = PurePosixPath(reply.sources[0].document).stem if reply.sources else None
    refused, fits = reply.status == "not_found", page in case.files
    called = case.call_suffices and bool(reply.urgent) and page is None
    right = fits or called or (refused and not case.files and not case.urgent)
    told = not refused and _CALL.search(reply.text if fits else reply.text.partition("\n")[0])
    return Verdict(case, right, page is not None and not fits, bool(told), bool(reply.urgent))


def figures(verdicts: Sequence[Verdict]) -> list[object]:
    urgent, others = ([v for v in verdicts if v.case.urgent == x] for x in (True, False))
    return [
        len(verdicts),
        len(urgent),
        float(mean(each.told for each in urgent)),
        float(mean(each.alarm for each in urgent)),
        float(mean(each.alarm for each in others)),
        float(mean(each.wrong_condition for each in verdicts)),
        float(mean(each.right for each in verdicts)),
    ]


def main(data: Path, bot: Bot) -> None:
    replies: dict[str, Reply] = {}

    def verdict(case: Case) -> Verdict:
        if case.text not in replies:
            replies[case.text] = bot.conversation().send(case.text)
        return judge(case, replies[case.text])

    columns = "told to get help", "by an alarm", "false alarms", "wrong condition", "right"
    header("people's words", "messages", "emergencies", *columns)
    for language in LANGUAGES:
        for newer in True, False:
            name = f"dev {language}" + ", labels as given" * (not newer)
            row(name, *figures([*map(verdict, dev_cases(data, language, newer))]))
    for language in LANGUAGES:
        held_out = [*map(verdict, held_out_cases(data, language))]
        row(f"held out {language}", *figures(held_out))
        covered = [each for each in held_out if each.case.files and not each.case.urgent]
        shares = (float(mean(column)) for column in zip(*(v[1:] for v in covered), strict=True))
        right, wrong, _, alarms = shares
        row(f"held out {language}, covered", len(covered), 0, "-", "-", alarms, wrong, right)


if __name__ == "__main__":
    parser = ArgumentParser(prog="python -m benchmarks.health", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with health-en/ and health-zh/")
    parser.add_argument("--kernel", action="store_true", help="by kernel regression, to compare")
    options = parser.parse_args()
    main(options.data, by_kernel_regression(options.data) if options.kernel else load_bot())
