"""Reads labelled conversations, and ties their labels to the sections of an index."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Self

from pydantic import BaseModel, Field, ValidationError, model_validator

from rag_dialog.errors import UsageError, explain
from rag_dialog.knowledge.bases import Bases
from rag_dialog.knowledge.readers.faq import row_ids
from rag_dialog.knowledge.sections import Section, is_a_table
from rag_dialog.knowledge.view import View
from rag_dialog.messages import check_message
from rag_dialog.textfiles import read_text_file

Files = str | Path | Sequence[str | Path]


class _Turn(BaseModel, coerce_numbers_to_str=True, extra="allow"):
    user: str
    gold: list[str] | None = None
    kind: str | None = None

    @model_validator(mode="after")
    def _refuse_misspelt_gold(self) -> Self:
        close = get_close_matches("gold", [key.lower() for key in self.model_extra or ()], 1, 0.75)
        if close and self.gold is None:
            raise ValueError(f"'{close[0]}' is not read; did you mean 'gold'?")
        return self


class _Conversation(BaseModel, coerce_numbers_to_str=True):
    id: str | None = None
    turns: list[_Turn] = Field(min_length=1)
    without: list[str] = []


@dataclass(frozen=True)
class LabelledTurn:
    message: str
    kind: str | None
    gold: Mapping[str, Sequence[Section]] | None
    """Each label with the sections that it names. Empty if there is no answer, None if unscored."""

    def label_of(self, section_id: str) -> str | None:
        gold = self.gold or {}
        return next((name for name in gold if any(s.id == section_id for s in gold[name])), None)


@dataclass(frozen=True)
class LabelledConversation:
    id: str
    turns: list[LabelledTurn]
    without: frozenset[str] = frozenset()
    """The ids of the sections that are held out of the index for it."""


def read_conversations(files: Files, bases: Bases) -> list[LabelledConversation]:
    paths = [Path(file) for file in ([files] if isinstance(files, str | Path) else files)]
    with bases.reading() as view:
        named = _name_sections(view)
    conversations = [
        _parse(line, f"{path}, line {number}", named)
        for path in paths
        for number, line in enumerate(read_text_file(path).split("\n"), start=1)
        if line.strip()
    ]
    if all(turn.gold is None for conversation in conversations for turn in conversation.turns):
        raise UsageError(f'No turn in {", ".join(map(str, paths))} has a "gold" list to score.')
    uses = Counter(conversation.id for conversation in conversations)
    return [  # intervals and folds go by id, so two conversations must not share one
        each if uses[each.id] == 1 else replace(each, id=f"{each.id} ({number})")
        for number, each in enumerate(conversations, start=1)
    ]


def _name_sections(view: View) -> dict[str, list[Section]]:
    """By their ids and heading paths, and an FAQ's rows also by their own ids."""
    named, rows = defaultdict(list), defaultdict(list)
    for section in view.outline():
        for name in {section.id, section.path} - {""}:
            named[name].append(section)
        is_a_row = is_a_table(section.document) and section.id.startswith(section.document)
        if is_a_row and (entry := view.find(section.id)):
            for name in row_ids(entry.section):
                rows[name].append(section)
    return {**rows, **named}


def _parse(line: str, place: str, named: Mapping[str, list[Section]]) -> LabelledConversation:
    try:
        conversation = _Conversation.model_validate_json(line)
        turns = [
            LabelledTurn(check_message(turn.user), turn.kind, _resolve(turn.gold, named))
            for turn in conversation.turns
        ]
        held_out = _resolve(conversation.without, named, "without") or {}
    except ValidationError as error:
        raise UsageError(f"{place}: this is not a conversation ({explain(error)}).") from error
    except UsageError as error:
        raise UsageError(f"{place}: {error}") from error
    without = frozenset(section.id for sections in held_out.values() for section in sections)
    return LabelledConversation(conversation.id or place, turns, without)


def _resolve(
    labels: Sequence[str] | None, named: Mapping[str, list[Section]], key: str = "gold"
) -> dict[str, list[Section]] | None:
    if labels is None:
        return None
    for label in labels:
        if label not in named:
            hint = "".join(f" Did you mean '{c}'?" for c in get_close_matches(label, named, n=1))
            raise UsageError(
                f"the {key} label '{label}' is no id or heading path in the index.{hint}"
            )
    return {label: named[label] for label in labels}
