"""Replays a bot's regression set in the background, where any replica can tell how far it is."""

import time
from collections.abc import Callable

from pydantic import BaseModel

from rag_dialog.dialogue.sessions.preferences import read_preference, save_preference
from rag_dialog.evaluation.regression import Regression, replay_lessons
from rag_dialog.server.bots import ServedBot
from rag_dialog.server.failures import as_refusal

_PROGRESS, _REPORT = "regression progress", "regression report"
_NOTING_SECONDS = 1
_DEAD_SECONDS = 60
_STOPPED = "The server stopped before the replay had finished."


class Replay(BaseModel):
    running: bool = False
    done: int = 0
    total: int = 0
    error: str | None = None
    report: Regression | None = None
    """The latest that was finished."""


class _Progress(BaseModel):
    noted: float
    replay: Replay


class _StoppingError(Exception):
    pass


def read_replay(served: ServedBot) -> Replay:
    stored = read_preference(served.sessions, _PROGRESS)
    progress = _Progress.model_validate_json(stored or '{"noted": 0, "replay": {}}')
    replay = progress.replay
    if replay.running and time.time() - progress.noted > _DEAD_SECONDS:
        replay = Replay(error=_STOPPED)
    if not replay.running and (report := read_preference(served.sessions, _REPORT)):
        replay.report = Regression.model_validate_json(report)
    return replay


def begin_replay(served: ServedBot) -> bool:
    """False if one is running."""
    if read_replay(served).running:
        return False
    _note(served, Replay(running=True, total=len([*served.bot.lessons])))
    return True


def run_replay(served: ServedBot, stopping: Callable[[], bool]) -> None:
    noted = time.monotonic()

    def progress(done: int, total: int) -> None:
        nonlocal noted
        if stopping():
            raise _StoppingError
        if time.monotonic() - noted > _NOTING_SECONDS:
            noted = time.monotonic()
            _note(served, Replay(running=True, done=done, total=total))

    try:
        report = replay_lessons(served.bot, progress)
        save_preference(served.sessions, _REPORT, report.model_dump_json())
        _note(served, Replay(done=len(report.cases), total=len(report.cases)))
    except _StoppingError:
        _note(served, Replay(error=_STOPPED))
    except Exception as error:
        _note(served, Replay(error=str(as_refusal(error))))


def forget_case(served: ServedBot, lesson: str) -> None:
    """A question is not kept once its lesson has been undone."""
    if report := read_replay(served).report:
        cases = [case for case in report.cases if case.lesson.id != lesson]
        left = report.model_copy(update={"cases": cases})
        save_preference(served.sessions, _REPORT, left.model_dump_json())


def _note(served: ServedBot, replay: Replay) -> None:
    progress = _Progress(noted=time.time(), replay=replay)
    save_preference(served.sessions, _PROGRESS, progress.model_dump_json())
