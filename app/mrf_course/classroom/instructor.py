"""The instructor's routes. The secret travels once, in the body of a request, and buys a cookie."""

import asyncio
import secrets
from itertools import pairwise
from typing import Any
from urllib.parse import urlsplit

import segno
from pydantic import BaseModel

from mrf_core import Refusal

from ..content import Course, current_course
from ..questions.drawing import graph_figure
from . import store
from .addresses import is_local, read_root
from .export import results_csv, summary_csv
from .handler import RoomRoute
from .outline import Place, opening, places
from .results import Score, bars, scores
from .rules import MAX_NICKNAME, MAX_ROOM_NAME, RefusedRequest, read_code, read_name, same_secret

COOKIE = "mrf_instructor"


class _SigningIn(BaseModel):
    secret: str


class _NewRoom(BaseModel):
    name: str


class _Member(BaseModel):
    nickname: str


class _PuttingUp(BaseModel):
    question: str


class _OpenRoute(RoomRoute):
    def set_default_headers(self) -> None:
        super().set_default_headers()
        self.set_header("Content-Security-Policy", "frame-ancestors 'none'")

    def _digest(self, cookie: str | None = None) -> str:
        return self.classroom.digest(f"sign-in {cookie or self.get_cookie(COOKIE, '')}")

    async def is_signed_in(self) -> bool:
        """Asks the database, so that signing out ends every copy of the cookie, in every process."""
        return COOKIE in self.cookies and await self.classroom.transact(store.is_signed_in, self._digest())


class _PrivateRoute(_OpenRoute):
    async def prepare(self) -> None:
        await super().prepare()
        if not await self.is_signed_in():
            raise RefusedRequest(403, "You are not signed in. Open the private link that the server printed.")


class Session(_OpenRoute):
    async def post(self) -> None:
        given = self.read(_SigningIn).secret.strip()
        secret = self.classroom.secret
        if not (same_secret(given, secret) or same_secret(given.partition("#")[2], secret)):
            raise RefusedRequest(
                403, "That is not this server’s secret. Copy the whole link that it printed."
            )
        cookie = secrets.token_hex(20)
        await self.classroom.insist(store.sign_out, self._digest())  # the one that this replaces
        await self.classroom.insist(store.sign_in, self._digest(cookie))
        self._set(cookie)

    async def delete(self) -> None:
        await self.classroom.insist(store.sign_out, self._digest())
        self._set("", expires_days=-1)

    def _set(self, value: str, **options: Any) -> None:
        # With no path, the browser sends it only to …/teach, whatever prefix a proxy puts before that.
        secure = self.request.headers.get("Origin", "").startswith("https:")
        self.set_cookie(COOKIE, value, path="", httponly=True, samesite="Strict", secure=secure, **options)
        self.write({})


class TeachPage(_OpenRoute):
    """An open page asks for its own address again with `live`, and gets only the part that changes."""

    is_page = True

    async def get(self) -> None:
        live = bool(self.get_query_argument("live", ""))
        if not await self.is_signed_in():
            self.set_status(403 if live else 200)
            return self.show("sign_in.html", title="Teach")
        if not (code := self.get_query_argument("room", "")):
            rooms = await self.classroom.transact(store.list_rooms)
            problems = self._problems(current_course())
            return self.show("rooms.html", title="Your rooms", rooms=rooms, problems=problems)
        await self.classroom.follow_keys()
        room, roster, pools = await self.classroom.transact(_read_room, read_code(code))
        course = current_course()
        shared = {"title": room.name, "room": room, "roster": roster}
        if not (name := self.get_query_argument("question", "")):
            totals = scores(pools, course.questions)
            template, own = "room", {"opening": opening, "scores": totals, "problems": self._problems(course)}
        else:
            template, own = "question", self._about_question(course, _place(name), pools)
        return self.show(f"{template}_live.html" if live else f"{template}.html", **shared, **own)

    def _problems(self, course: Course) -> list[str]:
        """Of the lessons' problems only the first, since the room's page may be on a projector."""
        return self.classroom.problems() + [
            f"{each.path.name} has a fault at line {each.line}. A question that cannot be read takes no "
            "answers and is left out of its chapter's totals. Run mrf-course check."
            for each in course.problems[:1]
        ]

    def _about_question(self, course: Course, place: Place, pools: Any) -> dict[str, Any]:
        question, stage = place.question, self.get_query_argument("show", "")
        return {
            "following": dict(pairwise(places(course))).get(question.id),
            "place": place,
            "problems": self.classroom.problems(),  # a question that can be shown has no fault
            "figure": question.graph and graph_figure(question.graph),
            "stage": stage if stage in ("answers", "solution") else "",
            "bars": bars(question, pools),
            "score": scores(pools, {question.id: question}).get(question.id, Score()),
        }


class Rooms(_PrivateRoute):
    async def post(self) -> None:
        name = read_name(self.read(_NewRoom).name, "name", MAX_ROOM_NAME)
        self.write({"code": await self.classroom.transact(store.open_room, name)})


class Room(_PrivateRoute):
    async def put(self, code: str) -> None:
        question = _place(self.read(_PuttingUp).question).question
        await self.classroom.transact(store.put_up_question, code, question.id)
        self.write({})

    async def delete(self, code: str) -> None:
        await self.classroom.insist(store.delete_room, code)
        self.write({})


class ReturnCodes(_PrivateRoute):
    async def post(self, code: str) -> None:
        nickname = read_name(self.read(_Member).nickname, "nickname", MAX_NICKNAME)
        self.write({"return_code": await self.classroom.transact(store.renew_return_code, code, nickname)})


class Invitation(_PrivateRoute):
    """Built from the address that the browser reports, since a container or a proxy hides it from us."""

    def get(self, code: str) -> None:
        addresses, chosen = self.classroom.addresses, self.get_query_argument("chosen", "")
        try:
            root = read_root(chosen or self.get_query_argument("at"), addresses.prefix)
        except Refusal as error:
            raise RefusedRequest(400, str(error)) from None
        root = root if chosen else addresses.seen_from(root)
        link = f"{root}/join?room={code}&key={self.classroom.invitation_key(code)}"
        picture = segno.make_qr(link, error="m").svg_data_uri(light="white", border=3, omitsize=True)
        local = is_local(urlsplit(root).hostname or "")
        self.write({"root": root, "link": link, "picture": picture, "local": local})


class Results(_PrivateRoute):
    async def get(self, code: str, kind: str) -> None:
        await self.classroom.transact(store.find_room, code)
        await self.classroom.follow_keys()
        sheet = await self.classroom.transact(store.sheet, code)
        self.set_header("Content-Type", "text/csv; charset=utf-8")
        if kind == "summary":
            name, content = f"{code}-summary", await asyncio.to_thread(summary_csv, sheet, current_course())
        else:
            name, content = code, await asyncio.to_thread(results_csv, sheet, places(current_course()))
        self.set_header("Content-Disposition", f'attachment; filename="room-{name}.csv"')
        self.write(content)


def _read_room(db: Any, code: str) -> tuple[Any, Any, Any]:
    """Answers before members, so that those who have answered never outnumber those who have joined."""
    room, pools = store.find_room(db, code), store.pools(db, code)
    return room, store.roster(db, code), pools


def _place(name: str) -> Place:
    place = places(current_course()).get(name)
    if place is None:
        raise RefusedRequest(404, "That question is no longer in the course.")
    return place
