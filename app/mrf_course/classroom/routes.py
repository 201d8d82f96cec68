"""Turns rooms on."""

from typing import Any

from tornado.ioloop import PeriodicCallback

from ..hosts.server.mount import Health
from ..site.pages import TEMPLATES
from . import instructor, student
from .service import Classroom

_ROOM = "/teach/rooms/([A-Z0-9]+)"
_ROUTES = {
    "/join": student.JoinPage,
    "/join/member": student.Membership,
    "/join/answers": student.Answers,
    "/teach": instructor.TeachPage,
    "/teach/session": instructor.Session,
    "/teach/rooms": instructor.Rooms,
    _ROOM: instructor.Room,
    f"{_ROOM}/invitation": instructor.Invitation,
    f"{_ROOM}/return-codes": instructor.ReturnCodes,
    f"{_ROOM}/(results|summary).csv": instructor.Results,
}


def mount(classroom: Classroom) -> list[tuple[Any, ...]]:
    """Adds rooms to every page of the course, and returns their routes."""
    additions = {"extra_scripts": "js/room.js", "extra_links": ("join", "Room")}
    for name, addition in additions.items():
        TEMPLATES.globals[name].append(addition)  # type: ignore[attr-defined]
    Health.checks.append(classroom.problems)
    PeriodicCallback(classroom.follow_keys, 5000).start()  # also while nobody looks at the results
    return [(path, route, {"classroom": classroom}) for path, route in _ROUTES.items()]
