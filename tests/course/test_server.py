"""The guards of a running server, met through the same sockets that a page uses."""

import asyncio
import gzip
import mmap
import re
import sys
import time
from collections import deque
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

import numpy as np
import pytest
from tornado.httpclient import HTTPClientError
from tornado.websocket import WebSocketClosedError

from benchmarks.students import Student
from mrf_course.hosts.server import memory, socket
from mrf_course.runtime.channel import MAX_UPLOAD
from support.server import serving

READERS = 3


@pytest.fixture(scope="module")
def server():
    with serving(MRF_MAX_READERS=str(READERS), MRF_SILENCE="4") as running:
        yield running
        assert "Traceback" not in running.log


def visit(server, play, count=1):
    async def run():
        students = [Student(server.url, "lab=explorer") for _ in range(count)]
        try:
            return await asyncio.wait_for(play(*students), 120)
        finally:
            for student in students:
                student.leave()
            await asyncio.sleep(0.1)

    return asyncio.run(run())


def page(server, query):
    with urlopen(f"{server.url}{query}") as reply:
        return reply.read().decode()


def test_the_socket_refuses_another_origin(server):
    with pytest.raises(HTTPClientError, match="403"):
        visit(server, lambda student: student.connect(origin="http://elsewhere.invalid"))


def test_a_lab_is_resumed_only_with_its_token(server):
    async def play(owner, other):
        token = (await owner.join())["token"]
        await owner.move(settings="seed=5")
        await owner.next_frame()
        owner.leave()
        guessed = await other.join("guess")
        return token, guessed, await owner.join(token)

    token, guessed, resumed = visit(server, play, 2)
    assert "seed=0" in guessed["link"]
    assert "seed=5" in resumed["link"]
    assert (resumed["token"], resumed["seen"]) == (token, 1)


def test_oversized_and_damaged_messages_are_refused(server):
    async def play(student):
        await student.join()
        await student.send(move="many", surprise=True)
        await student.socket.write_message(b"\xff" * 9, binary=True)
        await student.move(settings="seed=" + "1" * 200_000)
        long_move = await student.next_frame()
        await student.send(b"piece", file_size=MAX_UPLOAD + 1)
        await student.move(action="toggle")
        large_file = await student.next_frame()
        with pytest.raises((OSError, WebSocketClosedError)):
            await student.send(b"x" * 2**20)
            await student.next_frame()
        return long_move["notice"], large_file["notice"]

    long_move, large_file = visit(server, play)
    assert "limit of 128,000" in long_move
    assert "64 MB" in large_file


def test_a_full_server_says_so_and_frozen_pages_lose_their_seats(server):
    async def play(late, *students):
        for student in students:
            await student.join()
        assert "The server is full" in page(server, "?lab=explorer")
        assert "The server is full" not in page(server, "?page=glossary")
        with pytest.raises(ConnectionError, match="full"):
            await late.join()
        await students[0].move(action="press_step")
        assert (await students[0].next_frame())["seen"] == 1
        deadline = time.monotonic() + 30
        while "The server is full" in page(server, "?lab=explorer"):  # blocking the loop freezes the students
            assert time.monotonic() < deadline
            time.sleep(0.5)

    visit(server, play, READERS + 1)


@pytest.mark.parametrize(("kind", "real"), [("lab", "lab=explorer"), ("lesson", "lesson=why-undirected")])
def test_an_unknown_name_lists_the_real_ones_and_stays_text(server, kind, real):
    html = page(server, f"?{kind}=%3Cscript%3Ealert(1)%FF")
    assert f"There is no {kind} called “&lt;script&gt;alert(1)" in html
    assert real in html.partition("<main")[2]


def test_assets_are_compressed_and_nothing_else_is_served(server):
    sheet = re.search(r'"app(/assets/\w+/css/course.css)"', page(server, "/"))[1]
    with urlopen(Request(server.url + sheet, headers={"Accept-Encoding": "gzip"})) as reply:
        assert b"--estimate" in gzip.decompress(reply.read())
    for path in ("__init__.py", "..%2Fpyproject.toml"):
        with pytest.raises(HTTPError, match="404"):
            page(server, f"/assets/0/{path}")


def test_an_answer_to_choices_that_were_since_edited_is_not_graded(server):
    form = urlencode({"question": "one-flip", "response": 2, "choices": "stale"}).encode()
    with pytest.raises(HTTPError, match="409"):
        urlopen(f"{server.url}/answer", form)
    assert b'"right"' in urlopen(f"{server.url}/answer", form.partition(b"&choices")[0]).read()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux says how much memory is in use")
def test_readers_are_admitted_by_memory(monkeypatch):
    pages = mmap.mmap(-1, 50 * 2**20, mmap.MAP_PRIVATE)  # new ones: malloc might reuse what is resident
    held, before = np.frombuffer(pages, np.uint8), memory.in_use()
    held[:] = 1
    assert memory.in_use() - before == pytest.approx(held.size, rel=0.5)
    monkeypatch.setattr(memory, "_arrivals", deque())
    monkeypatch.setattr(memory, "limit", lambda: memory.in_use() + 9.5 * memory.SEAT)
    admitted = 0
    while not socket.is_full():
        memory.note_arrival()
        admitted += 1
    assert admitted == 10
