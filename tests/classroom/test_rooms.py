"""Rooms over HTTP: what each person can do, and cannot."""

import asyncio
import re
import sqlite3
import sys
import time
from contextlib import closing

import pytest

from mrf_course.classroom import store
from mrf_course.classroom.addresses import Addresses
from mrf_course.classroom.guesses import BURST
from mrf_course.classroom.service import Classroom, DiskFull
from support.rooms import (
    CHOICE,
    NODES,
    NUMBER,
    PREDICTION,
    Instructor,
    Student,
    Visitor,
    printed_secret,
    read_csv,
    serving_rooms,
)


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("data") / "rooms.sqlite"


@pytest.fixture(scope="module")
def server(file, lessons):
    with serving_rooms(file, lessons, MRF_BEHIND_PROXY="yes") as running:
        yield running
        assert "Traceback" not in running.log
        assert running.log.count(printed_secret(running)) == 1


@pytest.fixture
def instructor(server):
    return Instructor(server)


@pytest.fixture
def code(instructor):
    return instructor.open_room()


@pytest.fixture
def member(server, code):
    def join(nickname):
        student = Student(server)
        assert student.join(code, nickname).status == 200
        return student

    return join


@pytest.mark.parametrize("watched", [True, False])
def test_marks_by_a_corrected_key_outlive_the_choice_and_the_question(database, tmp_path, watched):
    def write(first, answer):
        lesson.write_text(
            f"```question\nid: q\nprompt: Cold?\nchoices: [{first}, Hot]\nanswer: {answer}\n```"
        )

    def marks():
        return [(row["first_correct"], row["latest_correct"]) for row in instructor.results(code)]

    (lesson := tmp_path / "lessons" / "a.md").parent.mkdir()
    write("Cld", "Hot")  # a wrong key, and a misspelt choice
    with serving_rooms(database, lesson.parent) as server:
        instructor = Instructor(server)
        code = instructor.open_room()
        for nickname, choices in ("Ada", "0"), ("Bo", "1"), ("Cy", "10"):
            student = Student(server)
            student.join(code, nickname)
            assert [student.answer("q", choice).status for choice in choices] == [200] * len(choices)
        assert marks() == [("0", "0"), ("1", "1"), ("1", "0")]
        write("Cld", "Cld")
        corrected = [("1", "1"), ("0", "0"), ("0", "1")]
        if watched:
            assert marks() == corrected
        else:
            same_rooms, deadline = Classroom(database, Addresses("")), time.monotonic() + 120
            while not asyncio.run(same_rooms.transact(store.sheet, code))[0].first_correct:
                assert time.monotonic() < deadline
                time.sleep(0.2)
        write("Cold", "Cold")
        assert marks() == corrected
        for first, is_faulty in ("Cold]", True), ("Cold", False):
            write(first, "Cold")
            assert ("a.md has a fault" in instructor.call("GET", f"/teach?room={code}").text) is is_faulty
            assert marks() == corrected
        (lesson.parent / "b.md").write_text("```question\nid: [\n```")
        assert "b.md has a fault" in instructor.call("GET", f"/teach?room={code}").text
        projected = instructor.call("GET", f"/teach?room={code}&question=q").text
        assert "Cold?" in projected and "has a fault" not in projected
        lesson.unlink()
        assert marks() == corrected


def test_each_kind_of_answer_is_graded_on_the_server(instructor, code, member):
    ada = member("Ada")
    member("Silent")
    tries = [
        (PREDICTION, "2"),
        (CHOICE, "0"),
        (CHOICE, "1"),
        (NUMBER, "90%"),
        (NUMBER, "−1/2"),
        (NODES, "D", "B"),
    ]
    assert [list(ada.answer(*each).json) for each in tries] == [["saved"]] * 6
    columns = (
        "nickname",
        "question",
        "first_answer",
        "first_correct",
        "latest_answer",
        "latest_correct",
        "attempts",
    )
    assert [[row[name] for name in columns] for row in instructor.results(code)] == [
        ["Ada", PREDICTION, "3. Near +1 or near −1", "1", "3. Near +1 or near −1", "1", "1"],
        ["Ada", CHOICE, "1. Every probability", "0", "2. Only Z", "1", "2"],
        ["Ada", NUMBER, "0.9", "1", "-0.5", "0", "2"],
        ["Ada", NODES, "B and D", "1", "B and D", "1", "1"],
        ["Silent", "", "", "", "", "", "0"],
    ]


def test_every_check_of_code_is_an_attempt(tmp_path):
    question = "id: q\nprompt: Write it.\ntask: elimination/multiply\nexplanation: So."
    (lessons := tmp_path / "lessons").mkdir()
    (lessons / "code.md").write_text(f"# Code\n\n```question\n{question}\n```")
    with serving_rooms(tmp_path / "rooms.sqlite", lessons) as server:
        instructor, ada = Instructor(server), Student(server)
        ada.join(code := instructor.open_room(), "Ada")
        for verdict in ("failed", "failed", "failed", "passed"):
            ada.answer("q", verdict)
        assert [row["attempts"] for row in instructor.results(code)] == ["4"]


def test_pooled_predictions_give_nothing_away_until_asked(instructor, code, member):
    for index, choice in enumerate("0012"):
        member(f"student {index}").answer(PREDICTION, choice)
    hidden, pooled, solved = (
        instructor.call("GET", f"/teach?room={code}&question={PREDICTION}&show={stage}&live=1").text
        for stage in ("", "answers", "solution")
    )
    assert "<strong>4</strong> of 4" in hidden
    assert "%" not in hidden
    assert re.findall(r"<b>(\d+)</b> · (\d+)%", pooled) == [("2", "50"), ("1", "25"), ("1", "25")]
    assert "right" not in (hidden + pooled).lower()
    assert re.findall(r'class="right">\s*<span class="label">(.*?) <', solved) == ["Near +1 or near −1"]
    assert "student" not in hidden + pooled + solved


def test_nothing_private_opens_without_the_secret(server, instructor, code, member):
    ada = member("Ada")
    ada.answer(NUMBER, "0.9")
    room = f"/teach/rooms/{code}"
    private = [
        ("POST", "/teach/rooms", {"name": "Mine"}),
        ("PUT", room, {"question": NUMBER}),
        ("DELETE", room),
        ("POST", f"{room}/return-codes", {"nickname": "Ada"}),
        ("GET", f"{room}/results.csv"),
        ("GET", f"{room}/invitation?at=http://127.0.0.1"),
        ("GET", f"/teach?room={code}&live=1"),
    ]
    cookie = instructor.headers["Cookie"]
    altered = cookie[:-3] + ("0" if cookie[-3] != "0" else "1") + cookie[-2:]
    for visitor in (
        Visitor(server),
        ada,
        Visitor(server, Cookie=altered),
        Visitor(server, Cookie="mrf_instructor=yes"),
    ):
        assert [visitor.call(*request).status for request in private] == [403] * 7
        page = visitor.call("GET", f"/teach?room={code}").text
        assert "Sign in" in page
        assert "Tuesday" not in page
    for wrong in ("", "#", "é", printed_secret(server)[:-1]):
        assert ada.call("POST", "/teach/session", {"secret": wrong}).status == 403
    # A form on another site can send only these kinds.
    for kind in ("text/plain", "application/x-www-form-urlencoded", "multipart/form-data"):
        assert instructor.call("POST", "/teach/rooms", {"name": "x"}, **{"Content-Type": kind}).status == 415
    assert len(instructor.results(code)) == 1


def test_signing_out_ends_a_copy_of_the_cookie_in_every_process(server, instructor, file, lessons):
    colleague = Instructor(server)
    with serving_rooms(file, lessons) as later:
        copy, other = (Visitor(later, Cookie=each.headers["Cookie"]) for each in (instructor, colleague))
        assert "Your rooms" in copy.call("GET", "/teach").text
        instructor.call("DELETE", "/teach/session")
        statuses = [each.call("GET", "/teach?live=1").status for each in (instructor, copy, other)]
        assert statuses == [403, 403, 200]


def test_no_page_carries_the_secret_or_the_cookie(server, instructor, code, file):
    flags = instructor.signing_in.headers["Set-Cookie"]
    assert "HttpOnly" in flags
    assert "SameSite=Strict" in flags
    paths = [
        "/teach",
        f"/teach?room={code}",
        f"/teach/rooms/{code}/invitation?at=http://a.test",
        "/join",
        "/app",
    ]
    pages = [instructor.call("GET", path).text for path in paths]
    assert printed_secret(server) not in "".join([*pages, flags])
    assert "mrf_instructor" not in "".join(pages)
    assert file.stat().st_mode & 0o077 == 0


def test_a_reader_outside_a_room_leaves_nothing(server, file):
    with closing(sqlite3.connect(file)) as connection:
        before, reader = list(connection.iterdump()), Student(server)
        replies = [reader.call("GET", path) for path in ("/app?lesson=cold", "/join", "/teach")]
        assert reader.answer(NUMBER, "0.9").status == 410
        assert not any(reply.headers["Set-Cookie"] for reply in replies)
        assert list(connection.iterdump()) == before
    assert "(127.0.0.1)" not in server.log


def test_deleting_a_room_erases_it_and_no_other(server, instructor, code, member, file):
    leaving, staying, other = member("Zebedee"), Student(server), instructor.open_room("Other")
    staying.join(other, "Ada")
    assert leaving.join(other, "Zebedee").status == 409
    for student in (leaving, staying):
        student.answer(NUMBER, "0.9")
    assert b"Zebedee" in file.read_bytes()
    instructor.call("DELETE", f"/teach/rooms/{code}")
    assert b"Zebedee" not in file.read_bytes()
    assert leaving.answer(NUMBER, "0.9").status == 410
    assert instructor.call("GET", f"/teach?room={code}").status == 404
    assert [row["nickname"] for row in instructor.results(other)] == ["Ada"]


def test_nicknames_stay_text(instructor, code, member):
    formulas = ["=1+1", "+1", "-2+3", "@SUM(A1)", "＝2"]
    plain = ["<img src=x onerror=alert(1)>", 'a","=1', "b;=1", "Zoë 李 👩‍🔬", "{{ 7*7 }}"]
    for nickname in formulas + plain:
        member(f"\t {nickname}")
    expected = {*plain, *(f"'{each}" for each in formulas)}
    assert {row["nickname"] for row in instructor.results(code)} == expected
    page = instructor.call("GET", f"/teach?room={code}").text
    assert "&lt;img src=x onerror=alert(1)&gt;" in page
    assert "{{ 7*7 }}" in page


def test_bad_input_gets_a_reason_and_stores_nothing(server, instructor, code, member):
    ada, other = member("Ada"), Student(server)
    refusals = [
        (other.join(code, " "), 400, "Type a nickname"),
        (other.join(code, "x" * 31), 400, "at most 30"),
        (other.join(code, "a\0b"), 400, "invisible"),
        (other.join(code, "a\u202eb"), 400, "invisible"),
        (other.join(code, "\ud800"), 400, "Invalid JSON"),
        (other.join(code, " ada "), 409, "has that nickname"),
        (other.join(code[:5], "Bo"), 400, "6 letters"),
        (other.join("AAAAAA", "Bo"), 404, "no room"),
        (ada.answer("gone", "0"), 422, "no longer"),
        (ada.answer(CHOICE, "7"), 422, "does not fit"),
        (ada.answer(NUMBER, "=1+1"), 422, "not a number"),
        (ada.answer(NUMBER, "1" * 5000), 413, "4,096 bytes"),
        (ada.call("POST", "/join/answers", [1]), 400, "object"),
        (instructor.call("POST", "/teach/rooms", {"name": "x" * 61}), 400, "at most 60"),
    ]
    for reply, status, reason in refusals:
        assert (reply.status, reason in reply.json["error"]) == (status, True), reply
    assert [row["attempts"] for row in instructor.results(code)] == ["0"]
    assert other.join(f" {code[:3].lower()}-{code[3:]} ", "Bo").json["code"] == code


def test_a_class_with_typos_gets_in_and_a_guesser_is_stopped(server, instructor, code):
    def student(claimed="192.0.2.9", address="192.0.2.1"):
        return Student(server, **{"X-Forwarded-For": f"{claimed}, {address}"})

    for index in range(120):
        assert [student().join(each, str(index)).status for each in ("AAAAAA", "EEEEEE", code)] == [
            404,
            404,
            200,
        ]
    tries = next(
        n for n in range(BURST) if student(f"198.51.100.{n % 250}").join("AAAAAA", "x").status == 429
    )
    assert tries >= BURST - 240
    # One more may have been earned by now, but not two.
    assert 429 in [student().join(each, "late").status for each in ("AAAAAA", code)]
    assert student(address="192.0.2.2").join(code, "elsewhere").status == 200
    link = instructor.call("GET", f"/teach/rooms/{code}/invitation?at=http://a.test/").json["link"]
    assert link.startswith(f"http://a.test/join?room={code}&key=")
    assert student().join(code, "scanned", key=link.rpartition("=")[2]).status == 200


def test_the_summary_counts_each_students_questions_by_chapter(server, instructor):
    code = instructor.open_room()
    ada, _ = students = Student(server), Student(server)
    for student, nickname in zip(students, ("=Ada", "Bo"), strict=True):
        student.join(code, nickname)
    for choice in range(3):
        ada.answer(CHOICE, str(choice))
    ada.answer(NUMBER, "123")
    ada.answer(PREDICTION, "0")
    results = [row for row in instructor.results(code) if row["question"]]
    counts = {
        "answered": "3",
        "right_at_first": str(sum(row["first_correct"] == "1" for row in results)),
        "right_in_the_end": str(sum(row["latest_correct"] == "1" for row in results)),
    }
    address = f"/teach/rooms/{code}/summary.csv"
    first, second = read_csv(instructor.call("GET", address).content)
    chapter = list(first)[4].removesuffix("answered")
    assert (
        first.items()
        >= {"nickname": "'=Ada", **counts, **{chapter + k: n for k, n in counts.items()}}.items()
    )
    assert set(second.values()) == {"Bo", "0"}
    assert ada.call("GET", address).status == 403


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can limit another process's files")
def test_a_full_disk_is_named_and_a_room_can_still_be_deleted(tmp_path, lessons):
    import resource

    file = tmp_path / "rooms.sqlite"
    with serving_rooms(file, lessons) as server:
        instructor, ada, bo = Instructor(server), Student(server), Student(server)
        old, kept = instructor.open_room("old"), instructor.open_room("kept")
        ada.join(old, "Ada")
        bo.join(kept, "Bo")
        bo.answer(NUMBER, "1")
        assert bo.call("GET", "/app/health").json["problems"] == []
        size = file.stat().st_size
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, size))
        refusal = next(reply for n in range(500) if (reply := ada.answer(NUMBER, str(n))).status != 200)
        assert refusal.status == 503 and "disk is full" in refusal.json["error"]
        assert "is full" in bo.call("GET", "/app/health").json["problems"][0]
        instructor = Instructor(server)
        for query in ("", f"?room={kept}&live=1", f"?room={kept}&question={NUMBER}"):
            assert "rooms is full" in instructor.call("GET", f"/teach{query}").text
        assert instructor.call("DELETE", f"/teach/rooms/{old}").status == 200
        assert bo.answer(NUMBER, "2").status == 200
        assert [row["attempts"] for row in instructor.results(kept)] == ["2"]


def test_on_a_full_disk_a_deletion_keeps_its_journal_in_the_place_of_the_reserve(tmp_path):
    file, journal, reserve = (tmp_path / f"rooms.sqlite{end}" for end in ("", "-journal", "-reserve"))
    classroom = Classroom(str(file), Addresses("127.0.0.1", "", ""))

    def delete_on_a_full_disk(db, code, space):
        if reserve.exists():
            journal.symlink_to(tmp_path / "missing" / "journal")
        try:
            store.delete_room(db, code)
            assert 0 < journal.stat().st_size < space
        finally:
            if journal.is_symlink():
                journal.unlink()

    async def play():
        code = await classroom.transact(store.open_room, "room")
        for number in range(60):
            await classroom.transact(store.join, code, f"student {number}" * 99, str(number))
        size, space = file.stat().st_size, reserve.stat().st_size
        with pytest.raises(DiskFull):
            await classroom.transact(delete_on_a_full_disk, code, space)
        await classroom.insist(delete_on_a_full_disk, code, space)
        assert await classroom.transact(store.list_rooms) == []
        assert file.stat().st_size < size and b"student" not in file.read_bytes()
        assert file.stat().st_size < reserve.stat().st_size < space

    asyncio.run(play())
