"""A student's routes. The token of a member comes in a header, never in a cookie or an address."""

from contextlib import nullcontext
from typing import Annotated

from pydantic import BaseModel, Field

from ..content import current_course
from ..questions.base import EDITED
from . import store
from .handler import RoomRoute
from .outline import places
from .rules import MAX_NICKNAME, RefusedRequest, read_code, read_name, same_secret

_Random = Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]


class _Joining(BaseModel):
    code: str
    nickname: str
    token: _Random
    key: str = ""
    return_code: str = ""


class _Answer(BaseModel):
    submission: _Random
    question: str
    response: list[str]
    choices: str = ""  # the version of the choices that the student saw


class JoinPage(RoomRoute):
    def get(self) -> None:
        self.show("join.html", title="Join a room")


class _MemberRoute(RoomRoute):
    @property
    def token(self) -> str:
        return self.request.headers.get("Authorization", "").removeprefix("Bearer ")


class Membership(_MemberRoute):
    async def post(self) -> None:
        form, classroom = self.read(_Joining), self.classroom
        code, nickname = read_code(form.code), read_name(form.nickname, "nickname", MAX_NICKNAME)
        invited = same_secret(form.key, classroom.invitation_key(code))
        with nullcontext() if invited else classroom.guesses.attempt(self._address()):
            member = await classroom.transact(
                store.join, code, nickname, form.token, form.return_code.strip()
            )
        await self._describe(member)

    async def get(self) -> None:
        await self._describe(await self.classroom.transact(store.find_member, self.token))

    async def _describe(self, member: store.Row) -> None:
        place = places(current_course()).get(member.question)
        about = {name: getattr(member, name) for name in ("code", "name", "nickname", "return_code")}
        saved = await self.classroom.transact(store.answered, member.id)
        self.write({**about, "saved": saved, "address": place and place.address})

    def _address(self) -> str:
        """A proxy adds the last forwarded address; any before it are the sender's own claim."""
        forwarded = self.request.headers.get("X-Forwarded-For", "").rpartition(",")[2].strip()
        return (self.classroom.behind_proxy and forwarded) or self.request.remote_ip or ""


class Answers(_MemberRoute):
    async def post(self) -> None:
        answer = self.read(_Answer)
        course = current_course()
        if (question := course.questions.get(answer.question)) is None:
            if course.problems:  # a slip in a lesson may be hiding it, so the browser tries again later
                raise RefusedRequest(423, "That question is not in the course just now.")
            raise RefusedRequest(422, "That question is no longer in the course.")
        if (response := question.as_meant(answer.response, answer.choices)) is None:
            raise RefusedRequest(422, EDITED)
        verdict = question.grade(response)
        if verdict.outcome == "restate":
            raise RefusedRequest(422, verdict.feedback.striptags())
        words, correct = question.in_words(response), verdict.outcome == "right"
        await self.classroom.transact(
            store.record, self.token, answer.submission, question.id, words, correct, question.kind == "code"
        )
        self.write({"saved": answer.submission})
