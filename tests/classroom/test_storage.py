"""Both databases, against a plain record of what was sent."""

import random
import re
import secrets
import subprocess
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPException

import pytest
import sqlalchemy as sa
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext

from mrf_course.classroom import rules, schema, store
from mrf_course.classroom.database import open_database, read_url
from mrf_course.classroom.export import results_csv
from mrf_course.classroom.outline import places
from mrf_course.classroom.rules import RefusedRequest
from mrf_course.content import current_course
from support.reference import REFERENCE, needs_reference
from support.rooms import NUMBER, Instructor, Student, printed_secret, read_csv, serving_rooms


@pytest.fixture
def run(database):
    engine, _ = open_database(database)

    def transact(query, *arguments):
        with engine.begin() as connection:
            return query(connection, *arguments)

    yield transact
    engine.dispose()


def _accepted(attempt, count):
    """How many of `count` attempts at once are not refused."""

    def succeeds(index):
        with suppress(RefusedRequest):
            attempt(index)
            return True
        return False

    with ThreadPoolExecutor(8) as pool:
        return sum(pool.map(succeeds, range(count)))


def test_migrations_give_the_schema_and_a_newer_one_is_left_alone(database, run):
    assert run(lambda db: compare_metadata(MigrationContext.configure(db), schema.METADATA)) == []
    run(lambda db: db.execute(sa.text("UPDATE alembic_version SET version_num = '9999'")))
    with pytest.raises(ValueError, match="a newer version"):
        open_database(database)


@needs_reference
def test_the_released_database_opens_whole(database, tmp_path):
    released = REFERENCE / "released"
    copy = tmp_path / "rooms.sqlite"
    copy.write_bytes((released / "rooms.sqlite").read_bytes())
    if database != str(copy):
        _copy_first_format(sa.create_engine(f"sqlite:///{copy}"), sa.create_engine(read_url(database)))
    engine, _ = open_database(database)
    with engine.begin() as db:
        assert compare_metadata(MigrationContext.configure(db), schema.METADATA) == []
        assert db.scalar(sa.select(sa.func.count()).select_from(schema.answers)) == 937
        codes = dict(db.execute(sa.select(schema.members.c["nickname", "return_code"])).all())
        assert len(set(codes.values())) == 100
        assert store.answered(db, store.join(db, "N3PKQV", "s001", "new token", codes["s001"]).id)
        store.remark(db, current_course().questions)
        sheet = store.sheet(db, "N3PKQV")
    engine.dispose()

    def stored_cells(content):
        of_the_lessons = dict.fromkeys(("lesson", "prompt", "prediction"))
        return sorted(str(row | of_the_lessons) for row in read_csv(content))

    def unnumbered(content):  # an export numbers each choice by its place in today's question
        return stored_cells(re.sub(rb'(?<=[" ])\d+\. ', b"", content))

    expected = (released / "results.csv").read_bytes()
    assert stored_cells(results_csv(sheet, {})) == stored_cells(expected)
    assert unnumbered(results_csv(sheet, places(current_course()))) == unnumbered(expected)


def _copy_first_format(source, target):
    tables = sa.MetaData()
    tables.reflect(source, only=["settings", "rooms", "members", "answers"])
    with source.connect() as old, target.begin() as new:
        config = Config(attributes={"connection": new})
        config.set_main_option("script_location", "mrf_course.classroom:migrations")
        command.upgrade(config, "0001")
        for table in tables.sorted_tables:
            rows = [dict(row) for row in old.execute(table.select()).mappings()]
            new.execute(sa.Table(table.name, sa.MetaData(), autoload_with=new).insert(), rows)
    source.dispose()
    target.dispose()


def test_a_return_code_works_once_and_only_for_its_nickname(run):
    code = run(store.open_room, "room")
    ada, bo = (run(store.join, code, name, name) for name in ("Ada", "Bo"))
    for guess in ("", "-", bo.return_code, ada.return_code[:-1]):
        with pytest.raises(RefusedRequest, match="return code"):
            run(store.join, code, "Ada", "classmate", guess)
    typed = ada.return_code.lower().replace("-", " ")
    assert _accepted(lambda i: run(store.join, code, "ADA", f"phone {i}", typed), 8) == 1
    with pytest.raises(RefusedRequest, match="another browser"):
        run(store.find_member, "Ada")
    old, new = (run(store.renew_return_code, code, "ada") for _ in range(2))
    with pytest.raises(RefusedRequest, match="return code"):
        run(store.join, code, "Ada", "laptop", old)
    assert run(store.join, code, "Ada", "laptop", new).id == ada.id


def test_a_sign_in_expires(run, monkeypatch):
    run(store.sign_in, "today")
    monkeypatch.setattr(rules, "SIGNED_IN_DAYS", -1)
    run(store.sign_in, "long ago")
    assert [run(store.is_signed_in, each) for each in ("today", "long ago")] == [True, False]


@pytest.mark.slow
def test_replicas_that_start_together_agree_on_one_secret(database):
    code = "import mrf_course.classroom.database as d; print(flush=True); print(d.open_database(input())[1])"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    replicas = [subprocess.Popen([sys.executable, "-c", code], **pipes) for _ in range(3)]
    for replica in replicas:
        replica.stdout.readline()
    for replica in replicas:
        print(database, file=replica.stdin, flush=True)
    found = {replica.communicate()[0].strip() for replica in replicas}
    engine, secret = open_database(database)
    engine.dispose()
    assert found == {secret}


def test_first_and_latest_answers_match_what_was_sent_and_rooms_stay_apart(run):
    rng, codes = random.Random(0), [run(store.open_room, name) for name in "ab"]
    seats = [(code, nickname) for code in codes for nickname in ("Ada", "Bo", "Cy")]
    for seat in seats:
        run(store.join, *seat, str(seat))
    given, sent = {}, []
    for number in range(80):
        seat, question, response = rng.choice(seats), rng.choice("pqr"), rng.choice("xyz")
        earlier = given.setdefault((*seat, question), [])
        if earlier[-1:] == [response]:  # as by a double click
            run(store.record, str(seat), str(number), question, response, response == "x")
            continue
        earlier.append(response)
        sent.append((str(seat), str(number), question, response, response == "x"))
        run(store.record, *sent[-1])
        run(store.record, *rng.choice(sent))  # an old one, sent again
    for code in codes:
        own = {key[1:]: (each[0], each[-1], len(each)) for key, each in given.items() if key[0] == code}
        sheet = run(store.sheet, code)
        assert {
            (r.nickname, r.question): (r.first_response, r.latest_response, r.attempts) for r in sheet
        } == own
        assert all(row.latest_correct == (row.latest_response == "x") for row in sheet)
        pooled = {
            (p.question, p.first_response, p.latest_response): p.students for p in run(store.pools, code)
        }
        assert pooled == Counter((question, first, last) for (_, question), (first, last, _) in own.items())

    run(store.delete_room, codes[0])
    left = [
        run(lambda db, t=table: len(db.execute(t.select()).all()))
        for table in (schema.members, schema.answers)
    ]
    assert left == [3, sum(len(each) for key, each in given.items() if key[0] == codes[1])]


def test_limits_and_uniqueness_hold_under_races(run, monkeypatch):
    for limit in ("MAX_ROOMS", "MAX_MEMBERS", "MAX_ANSWERS"):
        monkeypatch.setattr(rules, limit, 3)
    assert _accepted(lambda _: run(store.open_room, "room"), 8) == 3
    code = run(store.list_rooms)[0].code
    assert _accepted(lambda _: run(store.join, code, "Ada", "ada"), 8) == 8
    assert _accepted(lambda i: run(store.join, code, ("Bo", "BO", "ｂｏ")[i % 3], f"bo{i}"), 8) == 1
    assert _accepted(lambda i: run(store.join, code, f"n{i}", f"n{i}"), 8) == 1
    assert _accepted(lambda _: run(store.record, "ada", "same", "q", "x", True), 8) == 8
    assert _accepted(lambda i: run(store.record, "ada", str(i), "q", str(i), True), 8) == 2
    assert [row.attempts for row in run(store.sheet, code) if row.question] == [3]


@pytest.mark.slow
def test_killing_the_server_loses_no_acknowledged_answer(database, lessons):
    acknowledged, unanswered, enough = Counter(), {}, threading.Event()

    def keep_answering(index):
        while True:
            submission, value = secrets.token_hex(16), str(acknowledged[index] + 1)
            try:
                assert students[index].answer(NUMBER, value, submission=submission).status == 200
            except (OSError, HTTPException):
                unanswered[index] = submission, value
                return
            acknowledged[index] += 1
            if len(acknowledged) == 100:
                enough.set()

    def kept(db):
        rows = store.sheet(db, code)
        assert all((row.first_response, row.latest_response) == ("1", str(row.attempts)) for row in rows)
        return {int(row.nickname): row.attempts for row in rows}

    with serving_rooms(database, lessons) as server, ThreadPoolExecutor(100) as pool:
        code, secret = Instructor(server).open_room(), printed_secret(server)
        students = [Student(server) for _ in range(100)]
        assert set(pool.map(lambda index: students[index].join(code, str(index)).status, range(100))) == {200}
        answering = pool.map(keep_answering, range(100))
        enough.wait(60)
        server.process.kill()
        list(answering)
    assert len(acknowledged) == len(unanswered) == 100

    engine, secret_after = open_database(database)  # as a restart does
    assert secret_after == secret
    with engine.begin() as db:
        survived = kept(db)
        assert all(survived[index] - acknowledged[index] in (0, 1) for index in range(100))
        for index, (submission, value) in unanswered.items():
            store.record(db, students[index].token, submission, NUMBER, value, False)
        assert kept(db) == {index: acknowledged[index] + 1 for index in range(100)}
    engine.dispose()
