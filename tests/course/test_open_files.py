"""Real servers, started with few open files."""

import socket
import sys
from contextlib import ExitStack, closing
from http.client import HTTPConnection

import pytest

from mrf_course.hosts.server import open_files
from support.server import COURSE_SERVE, PANEL_SERVE, serving

pytestmark = pytest.mark.slow

posix = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no ulimit")


def limited(option, command):
    return ["sh", "-c", f'ulimit {option} && exec "$@"', "sh", *command]


def connect(server, held):
    connection = held.enter_context(closing(HTTPConnection("127.0.0.1", server.port, timeout=20)))
    connection.connect()
    return connection


def ask(connection):
    connection.request("GET", "/app/health")
    reply = connection.getresponse()
    return reply.status, reply.read()


def occupy(server, held):
    """A request whose body never comes holds its connection, as a page's websocket does."""
    connection = held.enter_context(socket.create_connection(("127.0.0.1", server.port)))
    connection.sendall(b"POST /app/health HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1\r\n\r\n")


@posix
@pytest.mark.parametrize("command", [PANEL_SERVE, [*COURSE_SERVE, "--no-rooms"]], ids=["panel", "course"])
def test_the_limit_is_raised_and_idle_connections_are_closed(command):
    with serving(limited("-Sn 64", command)) as server, ExitStack() as held:
        for _ in range(100):
            occupy(server, held)
        idle = connect(server, held)
        assert ask(idle)[0] == 200
        assert idle.sock.recv(1) == b""


@posix
def test_past_a_hard_limit_the_server_refuses_and_then_recovers():
    with serving(limited("-n 100", PANEL_SERVE)) as server:
        with ExitStack() as held:
            assert {ask(connect(server, held))[0] for _ in range(120)} == {200}  # none is kept alive for long
            for _ in range(120):
                occupy(server, held)
            status, text = ask(connect(server, held))
            assert status == 503
            assert b"The server is full" in text
        with ExitStack() as held:
            assert any(ask(connect(server, held))[0] == 200 for _ in range(50))
        assert "Too many open files" not in server.log


def test_windows_stays_under_the_sockets_that_select_can_watch(monkeypatch):
    monkeypatch.setattr(open_files, "raise_limit", open_files.raise_limit.__wrapped__)
    monkeypatch.setattr(sys, "platform", "win32")
    assert 300 <= open_files.readers_allowed() < open_files.connections_allowed() < 500
