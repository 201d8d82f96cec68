"""Opens SQLite or PostgreSQL, and brings its tables up to date."""

import secrets
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.util import CommandError

from mrf_core import Refusal

from .schema import settings

_FORMS = "Give a file such as rooms.sqlite, or postgresql://USER:PASSWORD@HOST/NAME."
_MIGRATION_LOCK = int.from_bytes(b"mrfrooms")  # any number that replicas agree on
# SQLite reports a spent quota as a failed write, and a lack of inodes as a journal that it cannot open.
_DISK_FULL = ("SQLITE_FULL", "SQLITE_IOERR_WRITE", "SQLITE_CANTOPEN", "53100")
_LEAST_SPACE = 2**16  # bytes; the journal of one answer
_SECRET = "instructor_secret"


def read_url(text: str) -> sa.URL:
    """Never quotes `text` back, since it may hold a password."""
    is_file = "://" not in text and not text.startswith(("sqlite:", "postgres:", "postgresql:"))
    try:
        url = sa.URL.create("sqlite", database=text) if is_file else sa.make_url(text)
    except (sa.exc.ArgumentError, ValueError):
        raise Refusal(f"The database URL cannot be read. {_FORMS}") from None
    backend = url.get_backend_name()
    if backend in ("postgres", "postgresql"):
        if "@" in (url.host or ""):
            raise Refusal("The database URL cannot be read. Write an @ in its password as %40.")
        return url.set(drivername="postgresql+psycopg")
    if backend != "sqlite":
        raise Refusal(f"Rooms cannot be kept in {backend}. {_FORMS}")
    if url.host or url.database in (None, "", ":memory:"):
        raise Refusal(f"The database URL names no file, so answers would not be kept. {_FORMS}")
    return sa.URL.create("sqlite", database=str(Path(url.database).expanduser().resolve()))


def describe(url: sa.URL) -> str:
    if url.drivername == "sqlite":
        return str(url.database)
    return url.set(drivername="postgresql", query={}).render_as_string(hide_password=True)


def open_database(text: str) -> tuple[sa.Engine, str]:
    """The engine and the instructor's secret. Replicas that start together take turns."""
    url = read_url(text)
    try:
        engine = _sqlite(url) if url.drivername == "sqlite" else _postgresql(url)
        with transaction(engine) as connection:
            if engine.name == "postgresql":
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            _migrate(connection)
            return engine, _secret(connection)
    except CommandError:
        cause = "a newer version of the course, or another program, made its tables"
    except sa.exc.DBAPIError as error:
        cause = str(error.orig).splitlines()[0]
    except OSError as error:
        cause = f"{error.filename} cannot be written ({error.strerror})"
    raise Refusal(
        f"Cannot keep rooms in {describe(url)}: {cause.rstrip('.')}. "
        "Choose another place with --database, or serve with --no-rooms."
    )


def lock_settings(connection: sa.Connection) -> None:
    """Makes a check and the write that depends on it one step, across replicas."""
    connection.execute(sa.select(settings.c.name).with_for_update())


def is_disk_full(error: sa.exc.DBAPIError) -> bool:
    return any(getattr(error.orig, code, None) in _DISK_FULL for code in ("sqlite_errorname", "sqlstate"))


def has_no_space(engine: sa.Engine) -> bool:
    """Known before any write fails, for a file."""
    return engine.name == "sqlite" and shutil.disk_usage(str(engine.url.database)).free < _LEAST_SPACE


@contextmanager
def transaction(engine: sa.Engine) -> Iterator[sa.Connection]:
    with engine.begin() as connection:
        yield connection
    _fill_reserve(engine)


@contextmanager
def on_reserve(engine: sa.Engine) -> Iterator[sa.Connection]:
    """A transaction of SQLite on a full disk. Its journal takes the place of the reserve."""
    _reserve(engine).unlink(missing_ok=True)
    try:
        with engine.connect() as connection:
            with connection.begin():
                yield connection
            sqlite: Any = connection.connection.driver_connection
            with suppress(sqlite3.OperationalError):  # the write itself is safe already
                sqlite.execute("VACUUM")  # gives the disk back the space that later journals need
    finally:
        _fill_reserve(engine)


def _reserve(engine: sa.Engine) -> Path:
    return Path(f"{engine.url.database}-reserve")


def _fill_reserve(engine: sa.Engine) -> None:
    """To the size of a journal of every page, or as far as the disk allows."""
    if engine.name == "sqlite":
        with suppress(OSError), _reserve(engine).open("ab") as reserve:
            wanted = int(1.01 * Path(str(engine.url.database)).stat().st_size) + _LEAST_SPACE
            reserve.write(secrets.token_bytes(max(0, wanted - reserve.tell())))  # zeros might be compressed


def _sqlite(url: sa.URL) -> sa.Engine:
    path = Path(str(url.database))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(mode=0o600)  # it holds the secret
    engine = sa.create_engine(
        url, hide_parameters=True, connect_args={"timeout": 20, "isolation_level": None}
    )

    @sa.event.listens_for(engine, "connect")
    def set_up(connection: Any, _record: Any) -> None:
        for pragma in (
            "foreign_keys = ON",
            "synchronous = EXTRA",
            "secure_delete = ON",
            "temp_store = MEMORY",
        ):
            connection.execute(f"PRAGMA {pragma}")

    @sa.event.listens_for(engine, "begin")
    def lock(connection: sa.Connection) -> None:
        """SQLite has no row locks, so a transaction takes the whole file before it reads."""
        connection.exec_driver_sql("BEGIN IMMEDIATE")

    return engine


def _postgresql(url: sa.URL) -> sa.Engine:
    return sa.create_engine(
        url, hide_parameters=True, pool_pre_ping=True, connect_args={"connect_timeout": 10}
    )


def _migrate(connection: sa.Connection) -> None:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", f"{__package__}:migrations")
    command.upgrade(config, "head")


def _secret(connection: sa.Connection) -> str:
    secret = connection.scalar(sa.select(settings.c.value).where(settings.c.name == _SECRET))
    if secret is None:
        secret = secrets.token_hex(20)
        connection.execute(settings.insert().values(name=_SECRET, value=secret))
    return secret
