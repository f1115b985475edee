"""Makes a bot from a TOML file, from documents or from an index."""

import logging
import tomllib
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from rag_dialog.dialogue.automatic_index import automatic_index
from rag_dialog.dialogue.bot import Bot, local_time
from rag_dialog.dialogue.references.reference import Reference
from rag_dialog.dialogue.settings import Settings
from rag_dialog.dialogue.validation import Names, listed
from rag_dialog.errors import RagDialogError, UsageError
from rag_dialog.extensions import FlowFile, installed
from rag_dialog.knowledge.base import KnowledgeBase
from rag_dialog.knowledge.indexing.deleting import deleted_documents
from rag_dialog.knowledge.indexing.failures import word_failures
from rag_dialog.knowledge.indexing.plan import SyncReport
from rag_dialog.knowledge.indexing.sources import Sources
from rag_dialog.knowledge.sqlite.database import FILE_NAME
from rag_dialog.knowledge.website.errors import SiteError
from rag_dialog.knowledge.website.urls import is_web
from rag_dialog.models.providers import make_model
from rag_dialog.sql.urls import is_url
from rag_dialog.textfiles import read_text_file

logger = logging.getLogger(__name__)

_PACKAGE = Path(__file__).resolve().parents[1]


class BotFile(Settings, frozen=True):
    knowledge: Annotated[list[str | Path], BeforeValidator(listed)] = Field(default_factory=list)
    index: Annotated[list[str | Path], BeforeValidator(listed)] = Field(default_factory=list)
    encoder: str | None = None
    encoding: str | None = None
    exclude: Names | None = None
    base_url: str | None = None
    max_pages: int | None = None
    flow: Any = None


def load_bot(
    source: str | Path | None = None,
    *,
    index: str | Path | Sequence[str | Path] | None = None,
    references: Sequence[Reference] = (),
    progress: bool = False,
    clock: Callable[[], datetime] = local_time,
    **settings: object,
) -> Bot:
    """A bot from a TOML file, a tree, or a document, folder or website, which is synced first.

    With only `index` it answers from that index, and with neither it is the first-aid bot.
    Of several indexes, the first keeps the documents.
    `settings` are the keys of a TOML file, and take precedence over it.
    """
    described, flow, documents, bot_file = read_bot(source, index, settings)
    bases = [
        _open_knowledge(paths, [] if place else described.index[:1], described, bot_file, progress)
        for place, paths in enumerate(documents)
    ]
    for folder in described.index[bool(documents) :]:
        bases.append(KnowledgeBase.open(folder, encoder=described.encoder))
    if not bases and flow is None:
        raise UsageError("The bot has nothing to answer from. Set `knowledge` or `index`.")
    chosen = {name: getattr(described, name) for name in Settings.model_fields}
    return Bot(bases or None, references=references, flow=flow, clock=clock, **chosen)


def read_bot(
    source: str | Path | None, index: object, settings: dict[str, object]
) -> tuple[BotFile, Any, Sequence[Sequence[str | Path]], Path | None]:
    """Its settings, its flow, the documents of each base, and the bot file that lists them."""
    values = _describe(source, index)
    if index is not None:
        values["index"] = index
    values |= settings | _merge_contacts(values, settings)
    described = BotFile.checked(values)
    if isinstance(described.llm, str):  # a wrong one fails before the documents are indexed
        make_model(described.llm, described.llm_url, described.llm_timeout)
    flow, documents = described.flow, [described.knowledge] if described.knowledge else []
    if isinstance(flow, str | Path):
        if any(map(is_web, described.knowledge)):
            raise UsageError("A tree looks its knowledge up in folders. Give a website's `index`.")
        opened = _open_flow(Path(flow).expanduser(), [*map(Path, described.knowledge)], values)
        described = BotFile.checked({**opened.settings, **values})
        flow, documents = opened.flow, [[path] for path in opened.knowledge]
    path = Path(source or "").expanduser()
    lists_them = _is_a_bot_file(path) and len(documents) == 1 and "knowledge" not in settings
    bot_file = path.resolve() if lists_them else None
    return described, flow, documents, bot_file


def _open_flow(path: Path, knowledge: Sequence[Path], settings: dict[str, object]) -> FlowFile:
    if not path.is_file():
        raise UsageError(f"There is no file '{path}'.")
    if (read := installed().files.get(path.suffix.lower())) is None:
        raise UsageError(f"No plugin that is installed runs a file such as '{path}'.")
    return read(path, knowledge, settings)


def _describe(source: str | Path | None, index: object) -> dict[str, object]:
    if source is None:
        return {} if index is not None else _read_bot_file(bundled_bot_file())
    if is_web(source):
        return {"knowledge": source}
    if is_url(source):
        raise UsageError("A URL names an index, not a bot. Give it with --index, or as index=.")
    path = Path(source).expanduser()
    if not str(source) or not path.exists():
        raise UsageError(f"There is no file or folder '{source}'.")
    if index is None and _is_only_an_index(path):
        return {"index": path}
    if path.is_file() and path.suffix.lower() in installed().files:
        return {"flow": path}
    return _read_bot_file(path) if _is_a_bot_file(path) else {"knowledge": path}


def _is_a_bot_file(path: Path) -> bool:
    return path.suffix.lower() == ".toml"


def _merge_contacts(values: dict[str, object], settings: dict[str, object]) -> dict[str, object]:
    """One number can be changed without giving the others again."""
    known, given = values.get("contacts"), settings.get("contacts")
    if not (known and isinstance(known, dict) and isinstance(given, dict)):
        return {}
    for name in given.keys() - known.keys():
        raise UsageError(f"The bot has no contact '{name}'. Its contacts are {', '.join(known)}.")
    return {"contacts": known | given}


def _is_only_an_index(path: Path) -> bool:
    return (path / FILE_NAME).is_file() and all(
        file.name.startswith(FILE_NAME) for file in path.iterdir()
    )


def bundled_bot_file() -> Path:
    """A wheel has it inside the package, and a checkout beside it."""
    packaged = _PACKAGE / "bundled"
    return (packaged if packaged.is_dir() else _PACKAGE.parent / "knowledge") / "first-aid.toml"


def _read_bot_file(path: Path) -> dict[str, object]:
    """Its settings, with paths taken from the file's own folder."""
    try:
        described = BotFile.checked(tomllib.loads(read_text_file(path)), path)
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not valid TOML: {error}.") from error
    folder = path.resolve().parent
    values = {name: getattr(described, name) for name in described.model_fields_set}
    if described.flow is not None:
        values["flow"] = folder / Path(str(described.flow)).expanduser()
    values["knowledge"] = [
        place if is_web(place) else folder / Path(place).expanduser()
        for place in described.knowledge
    ]
    values["index"] = [_located(place, folder) for place in described.index]
    if described.conversations:
        values["conversations"] = _located(described.conversations, folder)
    for key, model in (("encoder", described.encoder), ("reranker", described.reranker)):
        if model and (folder / model).is_dir():
            values[key] = str(folder / model)
    return values


def _located(place: str | Path, folder: Path) -> str | Path:
    return place if is_url(place) else folder / Path(place).expanduser()


def _open_knowledge(
    documents: Sequence[str | Path],
    index: Sequence[str | Path],
    described: BotFile,
    bot_file: Path | None,
    progress: bool,
) -> KnowledgeBase:
    given = described.model_dump(include={"encoding", "exclude", "base_url", "max_pages"})
    sources, encoder = Sources.checked(documents, **given), described.encoder
    listing = sources.list_files()  # a wrong path fails before any model loads
    with (
        nullcontext(KnowledgeBase.open(index[0], create=True, encoder=encoder))
        if index
        else automatic_index(listing, sources.sites, encoder, bot_file)
    ) as kb:
        try:
            report = kb.sync(*documents, **given, progress=progress)
        except SiteError as error:  # a bot that has its index can start without its site
            if not kb._store.sizes():
                raise
            report = SyncReport(failed={sources.sites[0].name: error.cause})
    failures = list(word_failures(report.failed))
    if not (kb._store.sizes() or deleted_documents(kb._store)):
        first = [*sources.roots, *(site.name for site in sources.sites)][0]
        raise RagDialogError(" ".join(failures) or f"There is no text in {first}.")
    for failure in failures:
        logger.warning("%s", failure)
    if report.skipped and (report.added or report.changed):
        logger.warning(
            "Skipped %d file(s) of a type that cannot be read, such as %s.",
            len(report.skipped),
            report.skipped[0],
        )
    return kb
