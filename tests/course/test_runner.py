"""Turns, frames and moves, without a server."""

import asyncio
import io
import threading
import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from pydantic import ValidationError

from mrf_course.experiment import Trace, format_setting, lab_class, parse_setting, settings_of
from mrf_course.hosts.parking import Parking
from mrf_course.hosts.server.compression import compressed
from mrf_course.hosts.server.workers import FILES, Workers
from mrf_course.runtime import Channel, LabRunner, LabSession, Move, decode_packet, encode_packet, runner
from mrf_course.ui import number, significant
from support.labs import next_frame

Explorer = lab_class("explorer")
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8) | st.sampled_from("ABCDE"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=5,
)
NAMES = st.sampled_from([*settings_of(Explorer), "name", "notice", "", "__class__"])
TEXTS = st.text(max_size=12) | st.floats().map(str) | st.integers().map(str) | st.sampled_from(["fast", "on"])


class Page:
    """The far end of a channel."""

    def __init__(self, settings=""):
        self.frames = asyncio.Queue()
        self.channel = Channel(lambda packet: self.frames.put_nowait(decode_packet(packet)[0]))
        self.send(open={"name": "explorer", "settings": [settings]})

    def send(self, **request):
        self.channel.receive(encode_packet({"slot": "one", **request}))

    @property
    def state(self):
        return self.channel.runners["one"].session.state


def test_a_lab_whose_frames_are_not_confirmed_or_not_watched_does_no_work():
    async def play():
        page = Page("running=true&speed=medium")
        await page.frames.get()
        visits = [page.state.visits.sum()]
        for request in ({}, {"received": 1, "watching": False}):
            page.send(**request)
            await asyncio.sleep(2 * page.state.pace)
            visits.append(page.state.visits.sum())
        page.send(watching=True)
        await page.frames.get()
        return visits, page.state.visits.sum()

    visits, later = asyncio.run(play())
    assert later > visits[0] == visits[1] == visits[2]


def test_a_move_that_is_sent_again_is_made_once():
    async def play():
        page = Page("start=00000")
        await page.frames.get()
        for count, name in [(1, "A"), (1, "A"), (2, "B"), (2, "B"), (1, "A")]:
            page.send(move={"count": count, "action": "toggle", "arguments": [name]})
        while (await page.frames.get())["seen"] < 2:
            pass
        return page.state.sampler.labels.tolist()

    assert asyncio.run(play()) == [1, 1, 0, 0, 0]


def test_a_bug_is_logged_and_only_a_refusal_is_shown(caplog):
    session = LabSession("explorer")
    session.state.step = lambda: np.zeros(2) + np.zeros(3)
    session.apply([Move(action="press_step")])
    assert "broadcast" in caplog.text
    assert session.state.notice.startswith("Something went wrong")


def test_a_phrase_gives_the_same_whatever_came_before_and_what_it_displaced_comes_back():
    phrase = Move(phrase=["temperature=2", "seed=4", "start=11111"])
    fresh, used = LabSession("explorer", {"temperature": "2"}), LabSession("explorer", {"temperature": "2"})
    used.apply([phrase, Move(settings="temperature=0.3"), Move(action="toggle", arguments=["A"])])
    own = used.state
    fresh.apply([phrase])
    used.apply([phrase, phrase])
    assert (used.link, used.frame().parts) == (fresh.link, fresh.frame().parts)
    assert (used.state.seed, used.state.temperature) == (4, 2)
    used.apply([Move(take_back=True)])
    assert (used.state, own.sampler.labels.tolist(), own.temperature) == (own, [0, 1, 1, 1, 1], 0.3)


@pytest.mark.parametrize(
    ("name", "edits"), [("gaussian", "AA:3"), ("factors", "AB:3,1,1,7"), ("independence", "AB:3,1,1,7")]
)
def test_typed_entries_come_back_after_a_walk_down_the_presets(name, edits):
    session = LabSession(name, {"edits": edits})
    own = session.link
    session.apply([Move(action="choose", arguments=[model]) for model in session.state.param.model.objects])
    assert not session.state.edits and session.frame().header["displaced"]
    session.apply([Move(take_back=True)])
    assert session.link == own and session.state.edits == edits


@pytest.mark.parametrize(
    ("name", "move", "preset"),
    [
        ("ebm", Move(action="spray", arguments=[[(9, 9), (30, 40)], True]), "ring"),
        ("elimination", Move(action="take", arguments=["E"]), "star"),
    ],
)
def test_a_drawing_or_an_order_comes_back_after_a_preset(name, move, preset):
    def work():
        return list(map(str, getattr(session.state, session.state.handmade)))

    session = LabSession(name)
    session.apply([move])
    own = work()
    session.apply([Move(action="choose", arguments=[preset])])
    assert len(own) > 2 and not work()
    session.apply([Move(take_back=True)])
    assert work() == own


def test_every_drawing_that_phrases_displace_comes_back_and_counts_as_unsaved():
    session, drawings = LabSession("segmentation"), []
    phrase = Move(phrase=["", f"picture={session.state.picture}"])
    for at in 9, 40:
        session.apply([Move(action="draw", arguments=[[(at, at)], True])])
        drawings.append(session.state)
        session.apply([phrase])
        assert session.frame().header["notInLink"] == "your earlier work"
    for _ in range(20):  # mere settings push nothing out
        session.apply([Move(settings=phrase.phrase[1]), phrase])
    session.apply([Move(take_back=True)])
    for drawing in 2 * drawings[::-1]:
        session.apply([Move(take_back=True)])
        assert session.state is drawing and "another version" in drawing.notice


def test_an_untouched_default_order_is_not_the_readers_own():
    session = LabSession("elimination", {"order": "AC"})
    session.apply([Move(action="choose", arguments=["star"])])
    assert not session.frame().header["displaced"]


def test_phrases_pressed_in_order_keep_the_run():
    session = LabSession("explorer", {"temperature": "2"})
    session.apply([Move(phrase=["temperature=2", "running=true"])])
    session.advance()
    session.apply([Move(phrase=["temperature=2", "running=true", "clique=BD"])])
    assert (session.state.visits.sum(), session.state.clique) == (1, "BD")


def test_parked_labs_keep_within_their_memory_and_untouched_ones_go_first():
    async def play():
        runners = [LabRunner(LabSession("explorer")) for _ in range(4)]
        parking = Parking(limit=25_000_000)
        common = np.zeros(4_000_000, np.uint8)  # counted once
        for index, each in enumerate(runners):
            each.session.state.upload = np.zeros(10_000_000, np.uint8)[:5], common
            each.session.edited = index != 3
            parking.park(each)
        return [parking.take(each.token) is each for each in runners]

    assert asyncio.run(play()) == [False, True, True, False]


def test_a_lab_rests_out_of_sight_and_pauses_untouched(monkeypatch):
    monkeypatch.setattr(runner, "REST_AFTER", 0)

    async def play():
        page = Page("running=true&speed=fast")
        await page.frames.get()
        page.send(received=1, watching=False)
        await asyncio.sleep(0.01)
        assert page.channel.runners["one"].session.parts == []
        monkeypatch.setattr(runner, "PAUSE_AFTER", 0.1)
        page.send()
        while not (frame := await page.frames.get())["notice"]:
            page.send(received=1)
        assert frame["notice"].startswith("Paused") and "running=false" in frame["link"]
        visits = page.state.visits.sum()
        page.send(received=1, move={"count": 1, "settings": "running=true"})
        assert not (await page.frames.get())["notice"]
        assert page.state.running and page.state.visits.sum() >= visits > 0

    asyncio.run(asyncio.wait_for(play(), 60))


def test_a_crowd_in_one_lab_holds_up_no_other_and_files_are_read_one_at_a_time():
    started, release = [], threading.Event()

    def job(name):
        return lambda: (started.append(name), release.wait(60))

    async def play():
        workers = Workers()
        crowd = [workers.run("denoising", 0, job("denoising")) for _ in range(100)]
        crowd += [workers.run(FILES, size, job(size)) for size in (9, 8, 1)]
        assert await workers.run("factors", 0, lambda: "answered") == "answered"
        assert len(started) <= 3
        release.set()
        await asyncio.gather(*crowd)

    asyncio.run(asyncio.wait_for(play(), 30))
    assert [each for each in started if each != "denoising"] == [9, 1, 8]


@pytest.mark.parametrize("name", ["segmentation", "stereo", "ising"])
def test_a_compressed_frame_is_small_and_only_photographs_lose_anything(name):
    frame = LabSession(name).frame()
    packet = compressed(frame)
    assert len(packet) < 150_000
    header, data = decode_packet(zlib.decompress(packet[4:]))
    for item, (facts, exact) in zip(header["items"], frame.parts, strict=True):
        sent = data[item["at"] :][: item["bytes"]]
        if item.get("picture") == "jpeg":
            error = np.asarray(Image.open(io.BytesIO(sent)), float).ravel() - np.frombuffer(exact, np.uint8)
            assert facts["photograph"] and np.abs(error).mean() < 16
        else:
            assert sent == exact


def test_a_figure_is_sent_only_what_it_shows():
    def pictures(*shows):
        return sum("picture" in item for item in next_frame(LabSession("segmentation", shows=shows))["items"])

    assert [pictures(), pictures("prices", "contrast"), pictures("smoothness")] == [3, 1, 0]
    assert pictures("prices", "not-drawn-yet") == 3


def test_a_frame_carries_only_what_changed():
    session = LabSession("explorer")
    assert len(next_frame(session)["items"]) == len(session.parts)
    assert next_frame(session)["items"] == []


def test_a_refused_value_changes_nothing_and_is_named():
    session = LabSession("explorer")
    link = session.link
    session.apply([Move(count=1, settings="speed=fast&temperature=0")])
    assert session.link == link
    assert "from 0.1 to 5.0" in session.state.notice


def test_only_actions_can_be_called():
    state = Explorer()
    for name in ("reset", "change", "perform", "__init__", "param", "title"):
        with pytest.raises(ValueError, match="no action"):
            state.perform(name, [])


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    JSON
    | st.fixed_dictionaries(
        {"count": st.integers(-1, 5)},
        optional={
            "settings": st.tuples(NAMES, TEXTS).map("=".join) | JSON,
            "action": st.sampled_from(["toggle", "press_step", "reset"]) | JSON,
            "arguments": st.lists(JSON, max_size=2) | JSON,
        },
    )
)
def test_any_message_is_obeyed_or_refused(data):
    session = LabSession("explorer")
    try:
        move = Move.model_validate(data)
    except ValidationError:
        return
    session.apply([move])
    state = session.state
    assert not state.notice.startswith("Something went wrong")
    assert not state.notice or state.values == Explorer().values
    assert 0.1 <= state.temperature <= 5
    assert state.exact_joint.sum() == pytest.approx(1)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.dictionaries(NAMES, TEXTS, max_size=3))
def test_any_link_opens_with_each_value_used_or_reported(link):
    state = LabSession("explorer", link).state
    for name, text in link.items():
        try:
            assert parse_setting(Explorer, name, text) == getattr(state, name)
        except ValueError:
            assert state.notice.startswith("Ignored")


@settings(derandomize=True)
@given(st.floats(0.1, 5) | st.integers(100, 5000).map(lambda thousandths: thousandths / 1000))
def test_a_link_keeps_a_number_exactly(value):
    assert parse_setting(Explorer, "temperature", format_setting(value)) == value


@pytest.mark.parametrize("count", [1, 7, 20, 21, 41, 1000, 1023])
def test_a_trace_is_bounded_and_ends_on_its_newest_point(count):
    latest, whole = Trace(10), Trace(10, whole=True)
    for x in range(count):
        latest.add(x, -x)
        whole.add(x, -x)
    assert latest.points()[0].tolist() == list(range(count))[-10:]
    x, y = whole.points()
    assert (x[0], x[-1]) == (0, count - 1)
    assert min(count, 10) <= len(x) <= 20
    assert (np.diff(x) > 0).all()
    assert (y == -x).all()


def test_numbers_read_as_in_print():
    shown = [number(-1e-9), number(-1234.5, 1), number(np.nan), number(np.inf), significant(2.5e-7)]
    assert shown == ["0.000", "−1,234.5", "—", "∞", "2.50×10⁻⁷"]
