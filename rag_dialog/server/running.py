"""Runs a server until it is told to stop."""

import logging
import signal
import socket
import threading
from collections.abc import Mapping
from contextlib import suppress

import uvicorn

from rag_dialog.dialogue.bot import Bot
from rag_dialog.errors import RagDialogError, UsageError
from rag_dialog.server.app import make_app
from rag_dialog.server.auth import is_loopback
from rag_dialog.server.following import following
from rag_dialog.server.logs import log_as_json
from rag_dialog.server.options import CHAT_KEYS, DRAIN_SECONDS, Options
from rag_dialog.server.service import Service

logger = logging.getLogger(__name__)

HOST, PORT = "127.0.0.1", 8000


def serve(
    bot: Bot | Mapping[str, Bot], host: str = HOST, port: int = PORT, **options: object
) -> None:
    """Logs JSON lines to stderr, and returns after SIGTERM or Ctrl-C. See docs/serving.md."""
    checked = Options.checked(options)
    with bind(host, port, checked) as listener:
        run(bot, listener, checked)


def bind(host: str, port: int, options: Options) -> socket.socket:
    """It does not listen yet, so a client is refused, and not kept waiting, while a bot loads."""
    if not (is_loopback(host) or options.chat_keys or options.anonymous):
        raise UsageError(
            f"Other machines can reach '{host}', so it needs API keys in {CHAT_KEYS}. "
            "To let anybody chat with no key, give --anonymous."
        )
    if not 0 <= port < 2**16:
        raise UsageError(f"A port is a number from 0 to 65535, not {port}.")
    # asyncio switches off Nagle's algorithm only on a socket that names TCP.
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    try:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise RagDialogError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from error
    return listener


def run(bot: Bot | Mapping[str, Bot], listener: socket.socket, options: Options) -> None:
    service = Service(bot, options)
    log_as_json(options.log_text)
    config = uvicorn.Config(
        make_app(service),
        log_config=None,
        access_log=False,
        server_header=False,
        ws="none",
        timeout_keep_alive=75,  # longer than a proxy's, which would else use a closing connection
        timeout_graceful_shutdown=DRAIN_SECONDS,
    )
    if threading.current_thread() is threading.main_thread():
        # Once it has drained, uvicorn raises the signal again.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), following(*(each.bot for each in service._bots)):
        _Server(config, service).run([listener])
    logger.info("stopped")


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, service: Service) -> None:
        super().__init__(config)
        self._service, bots = service, service._bots
        places = {each.name: each.sessions.tables.location for each in bots}
        self._fields = {
            "bots": bots.names,
            "conversations": places[bots.only.name] if bots.only else places,
        }

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        for listener in sockets if sockets and self.started else ():
            host, port, *_ = listener.getsockname()
            url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
            logger.info("listening", extra={"fields": {"url": url, **self._fields}})
            options = self._service._options
            if is_loopback(host) and not (options.admin_keys or options.chat_keys):
                link = self._service._guard.sign_in.link(url)  # a secret, so not for the log
                print(f"Open the console with this one-time link: {link}", flush=True)
