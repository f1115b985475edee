"""The one-time link to the console of a server that has no keys."""

from secrets import token_urlsafe

from rag_dialog.dialogue.sessions.session import digest_of
from rag_dialog.server.failures import RefusalError


class SignIn:
    """A code is exchanged once for a key, which lasts as long as the process."""

    def __init__(self) -> None:
        self._codes: set[str] = set()
        self.keys: set[str] = set()
        """Their digests."""

    def link(self, server: str) -> str:
        """The code is in the fragment, which a browser sends to nobody."""
        self._codes.add(digest_of(code := token_urlsafe(24)))
        return f"{server}/admin#code={code}"

    def redeem(self, code: str) -> str:
        if digest_of(code) not in self._codes:
            raise RefusalError(401, "This link has been used. Restart the server for a new one.")
        self._codes.remove(digest_of(code))
        self.keys.add(digest_of(key := token_urlsafe(32)))
        return key
