"""What the routes of rooms share: the database, the secret and the count of wrong codes."""

import asyncio
import hmac
import logging
import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

import sqlalchemy as sa

from mrf_core import Refusal

from ..content import Course, current_course
from . import store
from .addresses import Addresses
from .database import describe, has_no_space, is_disk_full, on_reserve, open_database, transaction
from .guesses import Guesses
from .rules import RefusedRequest

log = logging.getLogger(__name__)

MIN_SECRET = 20  # characters
DISK_FULL = (
    "The disk that holds the rooms is full, so no answer can be saved. Free some space, or delete a room. "
    "Students’ browsers keep their answers, and will send them again."
)
_FULL_FOR = 20  # seconds after a write has failed

Result = TypeVar("Result")


class DiskFull(RefusedRequest):
    pass


class Classroom:
    def __init__(
        self, database: str, addresses: Addresses, secret: str = "", behind_proxy: bool = False
    ) -> None:
        """A `secret` given here replaces the one that the database keeps."""
        if secret and len(secret) < MIN_SECRET:
            raise Refusal(f"The instructor’s secret must have at least {MIN_SECRET} characters.")
        self._engine, kept = open_database(database)
        self.kept_in = describe(self._engine.url)
        self.secret = secret or kept
        self.addresses = addresses
        self.behind_proxy = behind_proxy
        self.guesses = Guesses()
        self._failed_at = -math.inf
        self._marked_by: Course | None = None
        self._pool = ThreadPoolExecutor(1 if self._engine.name == "sqlite" else 4, "database")

    async def transact(self, query: Callable[..., Result], *arguments: Any) -> Result:
        """Off the event loop. Returns only once the transaction has been committed."""
        return await self._run(transaction, query, arguments)

    async def insist(self, query: Callable[..., Result], *arguments: Any) -> Result:
        """As `transact`, for what an instructor must still be able to do when the disk is full."""
        try:
            return await self.transact(query, *arguments)
        except DiskFull:
            if self._engine.name != "sqlite":
                raise
        return await self._run(on_reserve, query, arguments)

    async def follow_keys(self) -> None:
        """Mark every answer again if the course has been edited. A full disk puts that off."""
        if (course := current_course()) is not self._marked_by:
            with suppress(DiskFull):
                await self.transact(store.remark, course.questions)
                self._marked_by = course

    def problems(self) -> list[str]:
        """Browsers keep sending what was refused, so a disk that stays full keeps failing."""
        full = time.monotonic() < self._failed_at + _FULL_FOR or has_no_space(self._engine)
        return [DISK_FULL] if full else []

    async def _run(self, begin: Callable[..., Any], query: Callable[..., Result], arguments: tuple) -> Result:
        def run() -> Result:
            with begin(self._engine) as connection:
                return query(connection, *arguments)

        try:
            return await asyncio.get_running_loop().run_in_executor(self._pool, run)
        except sa.exc.DBAPIError as error:
            if not is_disk_full(error):
                raise
            if time.monotonic() > self._failed_at + _FULL_FOR:
                log.error("%s (%s)", DISK_FULL, error.orig)
            self._failed_at = time.monotonic()
            raise DiskFull(503, "The server’s disk is full, so nothing new can be saved just now.") from None

    def invitation_key(self, code: str) -> str:
        """Shows that a link came from the instructor, so that others' wrong codes cannot keep it out."""
        return self.digest(f"invitation {code}")[:12]

    def digest(self, text: str) -> str:
        """Keyed by the secret, so a new secret ends every invitation and sign-in."""
        return hmac.digest(self.secret.encode(), text.encode(), "sha256").hex()
