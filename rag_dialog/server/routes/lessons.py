"""Teaching, and its export and import."""

from typing import Self

from fastapi import APIRouter, Depends, Request, Response
from pydantic import BaseModel, Field, model_validator

from rag_dialog.dialogue.bot import Bot
from rag_dialog.dialogue.reply import Reply
from rag_dialog.errors import RagDialogError, UsageError
from rag_dialog.knowledge.lessons.lesson import Kind, Lesson
from rag_dialog.server import bodies
from rag_dialog.server.options import LARGEST_UPLOAD_BYTES
from rag_dialog.server.playground import reply_of
from rag_dialog.server.rendering import render
from rag_dialog.server.replays import forget_case
from rag_dialog.server.routes.knowledge import FILE_BODY, checked, file_of
from rag_dialog.server.service import Service
from rag_dialog.textfiles import decode

_LINES = {"application/jsonl": {"example": '{"kind": "uncovered", "question": "Any jobs?"}'}}


class NewLesson(bodies.Body):
    kind: Kind
    question: str
    earlier: list[str] = Field([], max_length=100, description="The user's messages before it.")
    section: str | None = Field(None, description="Its id, or its headings joined by ' > '.")
    answer: str | None = None
    title: str | None = Field(None, description="What an answer is cited as; else its first words.")
    follow_up: bool | None = Field(None, description="Null lets the bot tell from the question.")
    where: bodies.WhereBody | None = None

    @model_validator(mode="after")
    def _refuse_a_section_beside_an_answer(self) -> Self:
        if self.kind == "answer" and self.section is not None:
            raise ValueError("a lesson of the kind 'answer' has no section")
        return self


class ListedLesson(Lesson, frozen=True):
    follow_up: bool
    orphaned: bool = Field(description="Whether its section has gone.")

    @classmethod
    def of(cls, lesson: Lesson, orphaned: bool = False) -> Self:
        return cls(**dict(lesson), follow_up=bool(lesson.after), orphaned=orphaned)


class Learnt(BaseModel):
    lesson: ListedLesson
    reply: Reply = Field(description="What a search now gives, with no flow and no LLM.")
    html: str
    holds: bool = Field(description="False if another rule, such as an urgent route, comes first.")


class Imported(BaseModel):
    imported: int
    orphaned: int


def make_router(service: Service) -> APIRouter:
    router = APIRouter(
        prefix="/v1", tags=["teaching"], dependencies=[Depends(service._guard.managing)]
    )
    named, run = service._bots.named, service._owner.run

    @router.get("/lessons")
    async def list_lessons(bot: bodies.BotName = None) -> list[ListedLesson]:
        """Newest first."""

        def work() -> list[ListedLesson]:
            lessons = named(bot).bot.lessons
            gone = {each.id for each in lessons.orphans()}
            return [ListedLesson.of(each, each.id in gone) for each in lessons]

        return await run(work)

    @router.post("/lessons", status_code=201)
    async def teach(body: NewLesson, bot: bodies.BotName = None) -> Learnt:
        """It replaces any lesson on the same question."""
        return await run(checked(lambda: _teach(named(bot).bot, body)))

    @router.delete("/lessons/{id}", status_code=204)
    async def undo(id: str, bot: bodies.BotName = None) -> None:
        def work() -> None:
            named(bot).bot.lessons.undo(id)
            forget_case(named(bot), id)

        await run(work)

    @router.get("/lessons.jsonl", response_class=Response, responses={200: {"content": _LINES}})
    async def export_lessons(bot: bodies.BotName = None) -> Response:
        lines = await run(named(bot).bot.lessons.dumps)
        return Response(lines, media_type="application/jsonl; charset=utf-8")

    @router.post(
        "/lessons.jsonl",
        max_body_size=LARGEST_UPLOAD_BYTES,
        openapi_extra=FILE_BODY,
    )
    async def import_lessons(request: Request, bot: bodies.BotName = None) -> Imported:
        """The body is the file itself. If a line is wrong, nothing is imported."""
        chosen, content = named(bot).bot, await file_of(request)
        return await service._uploads.run(checked(lambda: _import(chosen, content)))

    return router


def _teach(bot: Bot, new: NewLesson) -> Learnt:
    taught = new.model_dump(include={"kind", "answer", "title"})
    lesson = bot.lessons._add(
        taught, new.question, new.section, new.earlier, new.follow_up, new.where
    )
    composed = bot.lessons._rehearse(lesson)
    reply, holds = reply_of(composed), bot.lessons._holds(lesson, composed)
    return Learnt(lesson=ListedLesson.of(lesson), reply=reply, html=render(reply), holds=holds)


def _import(bot: Bot, content: bytes) -> Imported:
    try:
        text = decode(content)
    except RagDialogError as error:
        raise UsageError(f"Cannot read the lessons: {error}.") from error
    return Imported(**bot.lessons._import(text))
