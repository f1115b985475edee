"""The items that a server's client may give a new conversation."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import datetime

from pydantic import JsonValue

from rag_dialog.dialogue.items.context import item_name
from rag_dialog.dialogue.items.declarations import InfoItem
from rag_dialog.dialogue.understand.extract.profiles import profile
from rag_dialog.errors import MessageError, UsageError
from rag_dialog.messages import LONGEST_MESSAGE
from rag_dialog.text.language import fold
from rag_dialog.text.lexicon import cue

_CALLER = "_phone_number_"
_PHONE = re.compile(r"\+?(?:[ ().-]{0,2}\d){3,20}")
_NUMBER = re.compile(r"[0-9]{1,30}(?:\.[0-9]{1,30})?")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")
_FIELDS = {"YYYY": "%Y", "MM": "%m", "M": "%m", "DD": "%d", "D": "%d"}


def declare(given: object) -> object:
    """A setting's entry is a name, an `InfoItem`, or a table of its arguments."""
    if isinstance(given, Mapping):
        try:
            return InfoItem(**given)
        except TypeError as error:
            raise ValueError(str(error).removeprefix("InfoItem.__init__() ")) from None
    if not isinstance(given, str | InfoItem):
        raise ValueError(f"expected an item's name or an InfoItem, not {given!r:.80}")
    return given


class StartupItems:
    def __init__(self, declared: Iterable[str | InfoItem], collected: Iterable[InfoItem]) -> None:
        """A bare name is checked as the item that the flow collects under it, if there is one."""
        known = {item.name: item for item in (InfoItem(_CALLER, kind="phone"), *collected)}
        self._items: dict[str, InfoItem] = {}
        for item in declared:
            if isinstance(item, str):
                item = known.get(item_name(item)) or InfoItem(item, kind="text")
            self._items[item.name] = item

    def checked(self, given: Mapping[str, object]) -> dict[str, JsonValue]:
        try:
            named = {item_name(name): value for name, value in given.items()}
        except UsageError as error:
            raise MessageError(str(error)) from error
        for name in named.keys() - self._items.keys():
            raise MessageError(
                f"A client cannot set the item '{name:.80}'. The bot's author must declare it, "
                "in `startup_items` or in a tree's 'startup_infoitem'."
            )
        filled = ((name, value) for name, value in named.items() if value not in ("", None))
        return {name: _checked(self._items[name], value) for name, value in filled}


def _checked(item: InfoItem, value: object) -> JsonValue:
    def refusal(wanted: str) -> MessageError:
        return MessageError(f"The item '{item.name}' must be {wanted}.")

    if item.json and isinstance(value, list | dict):
        return value
    if not isinstance(value, str | int | float):
        raise refusal("a text or a number")
    if len(text := str(value)) > LONGEST_MESSAGE or _CONTROL.search(text):
        raise refusal(f"at most {LONGEST_MESSAGE:,} characters, with no control character")
    if item.options:
        if option := profile(item).options.spelled(text):
            return option
        if not item.open_ended:
            raise refusal(f"one of {', '.join(item.options):.200}")
    if wanted := _misfit(item, text):
        raise refusal(wanted)
    return value


def _misfit(item: InfoItem, text: str) -> str | None:
    """What the text should have been, if it is not of the item's kind."""
    kind, date = profile(item).kind, profile(item).date_format
    if kind == "phone":
        return None if _PHONE.fullmatch(text) else "a phone number"
    if kind == "number":
        whole = bool(
            cue("constraints.whole").search(fold(f"{profile(item).label} {item.constraint}"))
        )
        fits = _NUMBER.fullmatch(text) and (not whole or float(text).is_integer())
        return None if fits else f"a {'whole ' * whole}number that is not negative"
    if kind not in ("date", "time", "datetime") or profile(item).free:
        return None
    day = re.sub("YYYY|MM?|DD?", lambda field: _FIELDS[field[0]], date)
    shown, pattern = {
        "date": (date, day),
        "time": ("HH:MM", "%H:%M"),
        "datetime": (f"{date} HH:MM", f"{day} %H:%M"),
    }[kind]
    with suppress(ValueError):
        written = datetime.strptime(text, pattern).strftime(pattern)
        if written == text or "MM" not in shown:
            return None
    return f"written as {shown}"
