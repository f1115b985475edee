"""Log records as JSON lines, without what users said."""

import json
import logging
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime

from rag_dialog.errors import FlowError, RagDialogError

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


class JsonFormatter(logging.Formatter):
    """Another's exception can quote a message, so without `text` only its type and place show."""

    def __init__(self, text: bool) -> None:
        super().__init__()
        self._text = text

    def format(self, record: logging.LogRecord) -> str:
        shown = logging.makeLogRecord(vars(record))
        if isinstance(record.args, tuple):
            shown.args = tuple(map(self._masked, record.args))
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "event": shown.getMessage(),
            "request": request_id.get(),
            **getattr(record, "fields", {}),
        }
        if (error := record.exc_info and record.exc_info[1]) and not _is_ours(error):
            frames = traceback.extract_tb((error.__cause__ or error).__traceback__)
            line["frames"] = [f"{frame.filename}:{frame.lineno}" for frame in frames]
        return json.dumps({name: value for name, value in line.items() if value is not None})

    def _masked(self, value: object) -> object:
        if self._text or not isinstance(value, BaseException) or _is_ours(value):
            return value
        return f"{type(value.__cause__ or value).__name__} (--log-text shows its message)"


def log_as_json(text: bool) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter(text))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("rag_dialog.server").setLevel(logging.INFO)


def _is_ours(error: BaseException) -> bool:
    return isinstance(error, RagDialogError) and not isinstance(error, FlowError)
