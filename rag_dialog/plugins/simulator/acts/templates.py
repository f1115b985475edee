"""Puts a frame into words."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from rag_dialog.plugins.simulator.acts.frames import BOOKING, DONT_CARE, NO_MATCH, Frame
from rag_dialog.plugins.simulator.files import read_json

Side = Literal["usr", "agt"]

MARK = re.compile(r"\$(\w+)\$")


class Notices(BaseModel, frozen=True, extra="forbid"):
    """What is said where no template applies."""

    unavailable: str = "Sorry, nothing is available for $slot$."
    no_booking: str = "Sorry, nothing can be booked."
    dont_care: str = DONT_CARE
    booked: str = "It is booked."
    inform: str = "The $slot$ is $value$."
    request: str = "What is the $slot$?"
    names: dict[str, str] = {}
    """Of slots, and of acts that carry none."""


class _Words(BaseModel):
    usr: str
    agt: str


class _Template(BaseModel):
    inform_slots: frozenset[str] = frozenset()
    request_slots: frozenset[str] = frozenset()
    nl: _Words


class _File(BaseModel):
    dia_acts: dict[str, list[_Template]]


class Templates:
    def __init__(self, by_act: Mapping[str, Sequence[_Template]], notices: Notices) -> None:
        self._notices = notices
        self._words = {
            (act, each.inform_slots, each.request_slots): each.nl
            for act, templates in by_act.items()
            for each in reversed(templates)  # the first one counts
        }

    def render(self, frame: Frame, side: Side) -> str:
        notices, informs = self._notices, dict(frame.informs)
        if informs.get(BOOKING) == NO_MATCH:
            return notices.no_booking
        for slot, value in informs.items():
            if value == NO_MATCH:
                return self._notice(notices.unavailable, slot)
        if informs and not frame.requests and set(informs.values()) == {DONT_CARE}:
            return notices.dont_care
        if BOOKING in informs:
            informs = {slot: value for slot, value in informs.items() if value != DONT_CARE}
        if frame.choices and informs:
            informs[next(iter(informs))] = ", ".join(frame.choices)
        words = self._words.get((frame.act, frozenset(informs), frozenset(frame.requests)))
        template = getattr(words, side) if words else ""
        if not template or not informs.keys() >= set(MARK.findall(template)):
            return self._generic(frame, informs)
        return fill(template, {s: "" if v == DONT_CARE else v for s, v in informs.items()})

    def _generic(self, frame: Frame, informs: Mapping[str, str]) -> str:
        notices = self._notices
        told = [(s, v) for s, v in informs.items() if s != BOOKING and v != DONT_CARE]
        parts = [notices.booked] * (BOOKING in informs)
        parts += [self._notice(notices.inform, slot, value) for slot, value in told]
        parts += [self._notice(notices.request, slot) for slot in frame.requests]
        return " ".join(parts) or notices.names.get(frame.act, f"({frame.act})")

    def _notice(self, text: str, slot: str, value: str = "") -> str:
        return fill(text, {"slot": self._notices.names.get(slot, slot), "value": value})


def read_templates(path: Path, notices: Notices) -> Templates:
    return Templates(read_json(path, _File).dia_acts if path.exists() else {}, notices)


def fill(template: str, values: Mapping[str, str]) -> str:
    """In one pass, so that a value stays text."""
    return MARK.sub(lambda mark: values.get(mark[1], mark[0]), template)
