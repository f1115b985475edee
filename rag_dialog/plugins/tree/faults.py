"""What is wrong with a tree. Loading goes on past a fault, so that all are found at once."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Literal

from rag_dialog import RagDialogError


@dataclass(frozen=True)
class Fault:
    level: Literal["error", "warning"]
    place: str
    text: str

    def __str__(self) -> str:
        return f"{self.place}: {self.level}: {self.text}"


class Faults(list[Fault]):
    def error(self, place: str, text: str) -> None:
        self.append(Fault("error", place, text))

    def warn(self, place: str, text: str) -> None:
        self.append(Fault("warning", place, text))

    @property
    def errors(self) -> list[Fault]:
        return [fault for fault in self if fault.level == "error"]

    def raise_errors(self, path: Path) -> None:
        if self.errors:
            raise RagDialogError("\n".join([f"{path} cannot be used:", *map(str, self.errors)]))


def unknown(what: str, name: object, known: Iterable[str]) -> str:
    names = list(known)
    close = get_close_matches(str(name).lower(), names, n=1, cutoff=0.5)
    if close:
        return f"unknown {what} '{name}'; did you mean '{close[0]}'?"
    alike = [each for each in names if each.isascii() == str(name).isascii()]
    return f"unknown {what} '{name}'" + (f"; expected one of {', '.join(alike)}" if alike else "")
