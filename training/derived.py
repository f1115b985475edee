"""Corpora that are made from others, for kinds of base that no labelled set covers."""

import json
import random
import re
import shutil
from collections.abc import Collection, Container, Sequence
from dataclasses import replace
from pathlib import Path

from rag_dialog import KnowledgeBase
from rag_dialog.cache import cache_folder
from rag_dialog.evaluation.datasets import LabelledConversation, LabelledTurn
from rag_dialog.knowledge.entries import Entry
from rag_dialog.knowledge.sections import Section
from training.corpus import KNOWLEDGE, Corpus, open_index

_LOST_TURNS_SCORED = 0.5


def flattened(whole: Corpus, titled: bool) -> Corpus:
    """The same sections as records that nothing groups, with their headings as title or text."""
    records = []
    for entry in _entries(whole):
        title, text = ": ".join(entry.section.headings), entry.section.text
        body = {"title": title, "text": text} if titled else {"text": f"{title}. {text}"}
        records.append({"id": entry.section.id, **body})
    name = f"{whole.name}, flat"
    return Corpus(name, _index_records(name, records), whole.conversations, 0.5)


def without_wordings(whole: Corpus) -> Corpus:
    """Most documents have none, so the same turns are also fitted on the bare text."""
    folder = cache_folder("training", "bare", "") / "first-aid"
    for file in (KNOWLEDGE / "first-aid").glob("*/*.md"):
        (copy := folder / file.parent.name / file.name).parent.mkdir(parents=True, exist_ok=True)
        copy.write_text(re.sub("<!--.*?-->", "", file.read_text("utf-8")), "utf-8")
    return replace(whole, name=f"{whole.name}, no wordings", kb=open_index(folder))


def small_base(wholes: Sequence[Corpus], seed: int) -> Corpus:
    """A few topics of each corpus. A question on any other topic has no answer."""
    chance = random.Random(seed)
    records: list[dict[str, str]] = []
    conversations: list[LabelledConversation] = []
    for whole in wholes:
        entries = _entries(whole)
        topics = chance.sample(sorted({entry.topic for entry in entries}), 1 + seed % 3)
        kept = {entry.section.id: entry.section for entry in entries if entry.topic in topics}
        records += [{"id": s.id, "title": s.path, "text": s.text} for s in kept.values()]
        for conversation in whole.conversations:
            turns = [_within(turn, kept, chance) for turn in conversation.turns]
            if any(turn.gold for turn in turns):
                conversations.append(replace(conversation, turns=turns))
    return Corpus("small bases", _index_records(f"small {seed}", records), conversations, 0.5)


def one_language_each(bundled: Sequence[Corpus]) -> Corpus:
    """The bundled guide with every other condition in Chinese only and the rest in English only."""
    names = sorted(file.name for file in (KNOWLEDGE / "first-aid/en").iterdir())
    files = [KNOWLEDGE / "first-aid" / ("en", "zh")[i % 2] / name for i, name in enumerate(names)]
    kb = open_index(*files)
    whole = bundled[0].kb._store
    twins: dict[str, Section] = {}
    for document in whole.documents():
        kept = kb._store.document_entries(Path(document.name).name)
        for entry, twin in zip(whole.document_entries(document.name), kept, strict=True):
            twins[entry.section.id] = twin.section

    def relabel(turn: LabelledTurn) -> LabelledTurn:
        gold = turn.gold and {k: [twins[s.id] for s in group] for k, group in turn.gold.items()}
        return replace(turn, gold=gold)

    conversations = [
        replace(conversation, turns=[relabel(turn) for turn in conversation.turns])
        for corpus in bundled
        for conversation in corpus.conversations[::2]
    ]
    return Corpus("mixed languages", kb, conversations, 0.5)


def _within(turn: LabelledTurn, kept: Container[str], chance: random.Random) -> LabelledTurn:
    """Some turns that lose their answer go unscored, or most of the set would have none."""
    if not turn.gold:
        return turn
    gold = {label: group for label, group in turn.gold.items() if group[0].id in kept}
    return replace(turn, gold=gold if gold or chance.random() < _LOST_TURNS_SCORED else None)


def _entries(corpus: Corpus) -> list[Entry]:
    store = corpus.kb._store
    return [
        entry for each in sorted(store.documents()) for entry in store.document_entries(each.name)
    ]


def _index_records(name: str, records: list[dict[str, str]]) -> KnowledgeBase:
    file = cache_folder("training", "records", name) / "records.jsonl"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("\n".join(map(json.dumps, records)), "utf-8")
    return open_index(file)


def guide_without(pages: Collection[str]) -> Path:
    """A copy of the bundled guide, less these in both languages."""
    folder = cache_folder("training", "guide", " ".join(sorted(pages))) / "first-aid"
    left_out = shutil.ignore_patterns(*(f"{page}.md" for page in pages))
    shutil.copytree(KNOWLEDGE / "first-aid", folder, ignore=left_out, dirs_exist_ok=True)
    return folder
