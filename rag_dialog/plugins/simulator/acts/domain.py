"""A domain: its goals, slots, knowledge base and templates. See docs/simulator-domains.md."""

import logging
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field

from rag_dialog import UsageError
from rag_dialog.plugins.simulator.acts.frames import ACTS, BOOKING, DONT_CARE, Goal
from rag_dialog.plugins.simulator.acts.table import Table
from rag_dialog.plugins.simulator.acts.templates import Notices, Templates, read_templates
from rag_dialog.plugins.simulator.files import malformed, read_json

logger = logging.getLogger(__name__)

SHIPPED = Path(__file__).resolve().parents[1] / "domains"
DEFAULT_DOMAIN = "hospital-en"

Phase = Literal["all", "train", "test", "unseen"]
_Text = Annotated[str, Field(min_length=1)]
_TEST_EVERY = 5


class _Goal(BaseModel, extra="forbid"):
    inform_slots: Annotated[dict[_Text, _Text], Field(min_length=1)]
    request_slots: dict[_Text, object] | list[_Text] = []
    diaact: object = None


class Roles(BaseModel, frozen=True, extra="forbid"):
    """domain.json. A list that is left out is worked out from the goals and the rows."""

    result: str = "booking"
    available: str = "Available"
    lead: tuple[str, ...] = ()
    unsearched: tuple[str, ...] | None = None
    requestable: tuple[str, ...] | None = None
    basics: tuple[str, ...] | None = None
    notices: Notices = Notices()

    def named(self) -> list[str]:
        return [
            *self.lead,
            *(self.unsearched or ()),
            *(self.requestable or ()),
            *(self.basics or ()),
        ]


@dataclass(frozen=True, eq=False)
class Domain:
    folder: Path
    goals: Sequence[Goal]
    table: Table
    acts: Sequence[str]
    slots: Sequence[str]
    values: Mapping[str, Sequence[str]]
    """What the error model draws from."""
    templates: Templates
    result: str
    available: str
    lead: Sequence[str]
    unsearched: Sequence[str]
    requestable: Sequence[str]
    basics: Sequence[str]

    def matching(self, slots: Mapping[str, str]) -> int:
        """The rows that have these values, as far as they are searched by."""
        skipped = self.result, BOOKING, "closing", *self.unsearched
        pairs = slots.items()
        return self.table.matching((s, v) for s, v in pairs if s not in skipped and v != DONT_CARE)

    def during(self, phase: Phase) -> Self:
        """With that phase's goals. Those of `unseen` are test goals that equal no training one."""
        train = [goal for goal in self.goals if goal.number % _TEST_EVERY != 1]
        test = [goal for goal in self.goals if goal.number % _TEST_EVERY == 1]
        seen = set(map(_content, train))
        unseen = [goal for goal in test if _content(goal) not in seen]
        phases = {"all": self.goals, "train": train, "test": test, "unseen": unseen}
        if not phases.get(phase):
            raise UsageError(f"{self.folder} has no goals for the phase '{phase}'.")
        return replace(self, goals=phases[phase])


def load_domain(
    data: str | Path = DEFAULT_DOMAIN,
    *,
    goals: str | Path | None = None,
    kb: str | Path | None = None,
) -> Domain:
    """`data` is a folder or a shipped domain's name. `goals` and `kb` replace its own files."""
    folder = _find(data)
    goals_file, kb_file = Path(goals or folder / "goals.json"), Path(kb or folder / "kb.json")
    wishes = read_json(goals_file, list[_Goal])
    if not wishes:
        raise UsageError(f"{goals_file} has no goals.")
    rows = list(read_json(kb_file, dict[str, dict[str, str]]).values())
    given = [*(each.inform_slots for each in wishes), *rows]
    used = sorted({slot for each in [*given, *(w.request_slots for w in wishes)] for slot in each})
    slots = _optional(folder / "slots.json") or used
    roles = _read_roles(folder, slots)
    slots = _distinct([*slots, BOOKING, roles.result])
    for number, wish in enumerate(wishes):
        _check_known(goals_file, str(number), [*wish.inform_slots, *wish.request_slots], slots)
    _check_known(folder / "domain.json", "", roles.named(), slots)
    acts = _optional(folder / "acts.json") or ACTS
    if missing := [act for act in ACTS if act not in acts]:
        raise malformed(folder / "acts.json", "", f"it lacks the act '{missing[0]}'")
    values = {slot: _distinct(each[slot] for each in given if slot in each) for slot in used}
    if (folder / "slot_values.json").exists():
        values = read_json(folder / "slot_values.json", dict[str, list[str]])
    stated = Counter(slot for each in wishes for slot in each.inform_slots)
    in_rows = {slot for row in rows for slot in row}
    unsearched = [slot for slot in stated if slot not in in_rows]
    for slot in unsearched if roles.unsearched is None else ():
        for close in get_close_matches(slot, sorted(in_rows), 1, 0.75):
            logger.warning("No row has the slot '%s'. Did you mean '%s'?", slot, close)
    requestable = [slot for slot in used if slot in slots and slot != roles.result]
    return Domain(
        folder,
        [_goal(number, wish, roles.result) for number, wish in enumerate(wishes)],
        Table(rows),
        acts,
        slots,
        {slot: each for slot, each in values.items() if each},
        read_templates(folder / "nl_templates.json", roles.notices),
        roles.result,
        roles.available,
        roles.lead,
        unsearched if roles.unsearched is None else roles.unsearched,
        _distinct([*(roles.requestable or requestable), *(roles.basics or ())]),
        roles.basics or [slot for slot in roles.requestable or stated if slot in stated],
    )


def _find(data: str | Path) -> Path:
    names = sorted(folder.name for folder in SHIPPED.iterdir() if folder.is_dir())
    if (folder := Path(data)).is_dir():
        return folder
    if str(data) not in names:
        raise UsageError(f"There is no folder '{data}'. Shipped domains: {', '.join(names)}.")
    return SHIPPED / data


def _read_roles(folder: Path, slots: Sequence[str]) -> Roles:
    """A published data set has no domain.json, so one is shipped for it, and found by its slots."""
    if (folder / "domain.json").exists():
        return read_json(folder / "domain.json", Roles)
    known = (read_json(file, Roles) for file in sorted(SHIPPED.glob("*.json")))
    return next((each for each in known if {*each.named()} <= {*slots}), Roles())


def _optional(path: Path) -> list[str]:
    return read_json(path, list[str]) if path.exists() else []


def _check_known(path: Path, entry: str, named: Iterable[str], slots: Sequence[str]) -> None:
    if unknown := [slot for slot in named if slot not in slots]:
        raise malformed(path, entry, f"the domain has no slot '{unknown[0]}'")


def _goal(number: int, wish: _Goal, result: str) -> Goal:
    questions = _distinct(slot for slot in wish.request_slots if slot != result)
    return Goal(number, wish.inform_slots, (*questions, result))


def _content(goal: Goal) -> object:
    return frozenset((s, v.lower()) for s, v in goal.constraints.items()), frozenset(goal.requests)


def _distinct(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))
