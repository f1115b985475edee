"""The bots of a server, found by name or by one of their conversations."""

import unicodedata
from collections.abc import Iterator, Mapping
from copy import copy
from dataclasses import dataclass
from functools import partial

from rag_dialog.dialogue.bot import Bot
from rag_dialog.dialogue.sessions.session import Taken
from rag_dialog.dialogue.sessions.sharing import claim_label, find_label
from rag_dialog.dialogue.sessions.stored import StoredSession, StoredSessions, missing
from rag_dialog.dialogue.understand.acts import ActReader
from rag_dialog.errors import RagDialogError, UnavailableError, UsageError
from rag_dialog.server.failures import RefusalError
from rag_dialog.server.rehearsal import began, opening_fault
from rag_dialog.server.session_location import default_session_location


@dataclass(frozen=True)
class ServedBot:
    name: str
    bot: Bot
    sessions: StoredSessions

    def public(self, taken: Taken) -> Taken:
        return taken.model_copy(update={"reply": self.bot._public(taken.reply)})


class Bots:
    def __init__(self, bots: Mapping[str, Bot]) -> None:
        _check(bots)
        _check_openings(bots)
        _share_act_classifiers(bots)
        self.stores: dict[str, StoredSessions] = {}
        """Each place where conversations are kept, once, by its location."""
        self._named: dict[str, ServedBot] = {}
        self._labelled: dict[tuple[str, str], ServedBot] = {}
        for name, bot in bots.items():
            sessions = self._open_sessions(name, bot, several=len(bots) > 1)
            served = self._named[plain_name(name)] = ServedBot(name, bot, sessions)
            self._labelled[sessions.tables.location, sessions.label] = served
        self.names = tuple(bots)
        self.only = next(iter(self)) if len(bots) == 1 else None

    def __iter__(self) -> Iterator[ServedBot]:
        return iter(self._named.values())

    def named(self, name: str | None) -> ServedBot:
        """A server's only bot need not be named."""
        if found := self._named.get(plain_name(name)) if name else self.only:
            return found
        names = ", ".join(f"'{each}'" for each in self.names)
        if not name:
            raise RefusalError(400, f"This server has several bots. Name one of {names}.")
        raise RefusalError(404, f"There is no bot '{name:.100}'. This server has {names}.")

    def find(self, session_id: str, owner: str) -> tuple[ServedBot, StoredSession]:
        served = self.only or self._holder(session_id)
        return served, served.sessions.find(session_id, owner)

    def _holder(self, session_id: str) -> ServedBot:
        failure: RagDialogError = missing()
        for location, sessions in self.stores.items():
            try:
                label = find_label(sessions, session_id)
            except UnavailableError as error:  # the bots of other stores go on
                failure = error
                continue
            if label is not None and (served := self._labelled.get((location, label))):
                return served
        raise failure

    def _open_sessions(self, name: str, bot: Bot, several: bool) -> StoredSessions:
        if isinstance(sessions := bot._sessions, StoredSessions):
            shared = several
        else:
            place = default_session_location(bot.kb._store, name)
            sessions = StoredSessions(place, bot._services.settings.keep_days)
            shared = several and bool(bot.kb._store.url)  # a default folder is for one name
        first = self.stores.setdefault(sessions.tables.location, sessions)
        if label := claim_label(first.tables, name, shared, partial(began, bot)):
            sessions = copy(sessions)
            sessions.tables, sessions.label = first.tables, label  # one pool of connections
        return sessions


def plain_name(name: str) -> str:
    """macOS may spell a file's accents otherwise than a client does."""
    return unicodedata.normalize("NFC", name)


def _check(bots: object) -> None:
    if not (isinstance(bots, Mapping) and bots and all(isinstance(b, Bot) for b in bots.values())):
        raise UsageError(f"A server takes a Bot, or a dict of Bots by name, not {bots!r:.80}.")
    for name in bots:
        if not (isinstance(name, str) and name):
            raise UsageError(f"A bot's name is a string that is not empty, and not {name!r}.")
    if len(set(map(plain_name, bots))) < len(bots):
        raise UsageError(f"Two of these names read the same: {', '.join(bots)}.")


def _check_openings(bots: Mapping[str, Bot]) -> None:
    faults = {name: fault for name, bot in bots.items() if (fault := opening_fault(bot))}
    if faults:
        lines = (f"The bot '{n}' cannot open a conversation. {why}" for n, why in faults.items())
        raise UsageError("\n".join(lines))


def _share_act_classifiers(bots: Mapping[str, Bot]) -> None:
    """They depend on nothing of a bot but its encoder."""
    readers: dict[str, ActReader] = {}
    for bot in bots.values():
        reader = bot._services.reader
        reader.acts = readers.setdefault(bot.kb._encoder.fingerprint, reader.acts)
