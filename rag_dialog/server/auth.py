"""Decides who may call, and whose conversations they see."""

from ipaddress import ip_address
from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from rag_dialog.dialogue.sessions.session import digest_of
from rag_dialog.server.failures import RefusalError
from rag_dialog.server.options import ADMIN_KEYS, CHAT_KEYS, Options
from rag_dialog.server.rate_limits import RateLimiter, address_of
from rag_dialog.server.sign_in import SignIn

Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


class Guard:
    """Keys are compared by their digests, so the time that it takes tells nothing of them."""

    def __init__(self, options: Options) -> None:
        self._options, self._rates = options, RateLimiter(options.rate)
        self._admins = set(map(digest_of, options.admin_keys))
        self._known = self._admins | set(map(digest_of, options.chat_keys))
        self.sign_in = SignIn()

    def admit(self, request: Request, key: str, admin: bool = False) -> str:
        """Gives the owner that the key stands for. Where none is needed, any key is one."""
        owner, options = digest_of(key), self._options
        known = owner in self._known
        self._rates.spend(owner if known else address_of(request))
        if owner in self.sign_in.keys:
            self._check_local(request)
        elif admin and owner not in self._admins:
            if not self._admins:
                raise RefusalError(403, f"This needs an admin key, and {ADMIN_KEYS} is not set.")
            raise RefusalError(403 if known else 401, "This needs an admin key.")
        if not known and options.chat_keys:
            raise RefusalError(401, "The API key is missing or wrong.")
        if not known and not options.anonymous:
            self._check_local(request)
        return owner

    def redeem(self, request: Request, code: str) -> str:
        """Gives an admin's key for the code of a one-time link."""
        self.admit(request, "")
        self._check_local(request)
        return self.sign_in.redeem(code)

    async def chatting(self, request: Request, bearer: Bearer) -> str:
        return self.admit(request, bearer.credentials if bearer else "")

    async def managing(self, request: Request, bearer: Bearer) -> None:
        self.admit(request, bearer.credentials if bearer else "", admin=True)

    async def watching(self, request: Request, bearer: Bearer) -> None:
        """A server that others can reach shows its metrics only to an admin."""
        public = self._options.anonymous or bool(self._options.chat_keys)
        self.admit(request, bearer.credentials if bearer else "", admin=public)

    def _check_local(self, request: Request) -> None:
        """Any web page can make a browser call loopback, by its address or by a rebound name."""
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        if not is_loopback(name) or (request.client and not is_loopback(request.client.host)):
            raise RefusalError(
                403,
                f"With no keys, the server answers only this machine, as localhost. Set {CHAT_KEYS}"
                ", or start it with --anonymous.",
            )
        foreign = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
        foreign |= origin is not None and origin.partition("://")[2] != host
        if foreign and origin not in self._options.origins:
            raise RefusalError(403, "Another site's page may call only if --origin names it.")


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
