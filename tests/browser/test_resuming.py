"""A lab outlives its connection, and says what is missing when it has not."""

import re

import pytest
from playwright.sync_api import Error, expect

from support.link import link_to
from support.reader import PATIENCE, Lab
from support.server import ROOT, free_port, serving

pytestmark = pytest.mark.slow


def forgive_the_network(reader):
    reader.page.close()
    reader.faults[:] = [fault for fault in reader.faults if "WebSocket connection" not in fault]


@pytest.fixture
def link(server):
    with link_to(server, 0.02) as between:
        yield between


def test_work_outlives_a_drop_a_reload_its_own_page_and_back(new_reader, link):
    reader = new_reader(link.url)
    page = reader.open(lesson="why-undirected")
    lab = reader.lab()
    assert lab.press("B=0").readout("State") == "11101"  # no link carries a toggled node

    link.cut()
    expect(page.locator("#offline")).to_be_visible()
    lab.root.get_by_role("button", name="D=0").click()
    link.up = True
    assert lab.settle().readout("State") == "11111"
    expect(page.locator("#offline")).to_be_hidden()

    link.silence()
    lab.root.get_by_role("button", name="A=1").click()
    expect(page.locator("#offline")).to_be_visible()
    link.up = True
    assert lab.settle().readout("State") == "01111"

    page.reload()
    assert reader.lab().readout("State") == "01111"
    with page.expect_navigation():
        lab.root.get_by_role("link", name="Open the whole lab").click()
    assert reader.lab().press("E=1").readout("State") == "01110"
    page.go_back()
    assert (reader.lab().readout("State"), lab.notice) == ("01110", "")
    forgive_the_network(reader)


def test_a_reload_straight_after_typing_keeps_every_entry(new_reader, link):
    link.round_trip = 0.3  # so that the address is due to change while the reload is on its way
    reader = new_reader(link.url)
    lab = reader.open_lab("builder", task="mode")
    lab.root.get_by_label("at A=0, B=0").select_text()
    for entry in "8233":
        reader.page.keyboard.type(entry, delay=30)
        reader.page.keyboard.press("Tab")
    lab.settle()
    reader.page.reload()
    assert reader.lab().number("Exact Z") == (8 + 2) + 2 * (3 + 3)
    assert reader.lab().press("Undo").number("Exact Z") == (8 + 2) + 2 * (3 + 9)


def test_a_reload_enters_the_box_that_is_being_typed_in(reader):
    reader.open_lab("builder", model="blank").root.get_by_label("States").select_text()
    reader.page.keyboard.type("no, some, lots")
    reader.page.reload()
    assert reader.lab().number("Exact Z") == 3


def test_the_browser_asks_before_moves_made_offline_are_left_behind(new_reader, link):
    reader = new_reader(link.url)
    lab = reader.open_lab("explorer")
    link.cut()
    expect(reader.page.locator("#offline")).to_be_visible()
    lab.root.get_by_role("button", name="B=0").click()
    reader.page.once("dialog", lambda dialog: dialog.dismiss())
    with reader.page.expect_event("dialog", timeout=5000):
        reader.page.evaluate("setTimeout(() => location.reload())")
    link.up = True
    assert lab.settle().readout("State") == "11101"
    lab.set("temperature", 2)
    expect(reader.page).to_have_url(re.compile("temperature=2"))
    forgive_the_network(reader)


def test_moves_made_offline_wait_for_a_return_by_another_route(new_reader, link):
    reader = new_reader(link.url)
    page = reader.open(lesson="why-undirected")
    lab = reader.lab().press("D=0")
    link.cut()
    expect(page.locator("#offline")).to_be_visible()
    lab.root.get_by_role("button", name="B=0").click()
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto("about:blank")
    link.up = True
    for state in ("11111", "10101"):  # once made, they no longer wait
        reader.open(page="progress")
        reader.open(lesson="why-undirected")
        assert reader.lab().readout("State") == state
    forgive_the_network(reader)


@pytest.mark.parametrize("arrives", [False, True])
def test_a_move_that_was_never_answered_is_made_once_after_a_reload(reader, arrives):
    silent, swallowed = [], []

    def between(socket):
        far = socket.connect_to_server()
        socket.on_message(lambda packet: far.send(packet) if arrives or not silent else None)
        far.on_message(lambda packet: swallowed.append(packet) if silent else socket.send(packet))

    reader.page.route_web_socket("**/labs", between)
    lab = reader.open_lab("explorer").press("D=0")
    silent.append(True)
    lab.root.get_by_role("button", name="B=0").click()
    while arrives and not any(len(packet) > 100 for packet in swallowed):
        reader.page.wait_for_timeout(20)
    reader.page.once("framenavigated", lambda _: silent.clear())
    reader.page.reload()
    assert reader.lab().readout("State") == "11111"
    assert lab.press("A=1").readout("State") == "01111"


def test_a_socket_that_fails_as_the_page_loads_is_tried_again(reader):
    attempts = []

    def refuse_at_first(socket):
        attempts.append(socket)
        socket.close() if len(attempts) < 3 else socket.connect_to_server()

    reader.page.route_web_socket("**/labs", refuse_at_first)
    assert reader.open_lab("explorer").readout("State") == "10101"
    assert len(attempts) == 3


def test_after_a_restart_the_settings_are_back_and_the_loss_is_named(new_reader):
    port = free_port()
    with serving(port=port) as first:
        reader = new_reader(first.url)
        lab = reader.open_lab("denoising").upload(ROOT / "assets/pictures/horse.png").set("noise", 7)
    expect(reader.page.locator("#offline")).to_be_visible()
    with serving(port=port):
        expect(lab.root.locator(".notice")).to_contain_text(
            "settings are back, but not your upload", timeout=PATIENCE
        )
        expect(Lab(lab.root).settle().root.locator("[data-setting=noise]").last).to_have_value("7")
        forgive_the_network(reader)


def test_a_file_on_its_way_is_named_and_is_not_called_lost(new_reader):
    port = free_port()
    with serving(port=port) as first:
        reader = new_reader(first.url)
        lab = reader.open_lab("denoising").upload(ROOT / "assets/pictures/horse.png")
    expect(reader.page.locator("#offline")).to_be_visible()
    lab.root.locator("[data-upload]").set_input_files(ROOT / "assets/pictures/horse.png")
    expect(lab.root.locator(".notice")).to_contain_text("Reading horse.png…")
    with serving(port=port):
        assert not lab.settle().notice
        forgive_the_network(reader)


def test_work_outlives_a_reload_that_ends_on_the_browsers_error_page(new_reader, link):
    reader = new_reader(link.url)
    page = reader.open(lesson="why-undirected")
    assert reader.lab().press("B=0").readout("State") == "11101"
    link.cut()
    with pytest.raises(Error, match="net::"):
        page.reload()
    page.wait_for_selector("body.neterror")
    link.up = True
    page.reload()
    assert reader.lab().readout("State") == "11101"
    forgive_the_network(reader)
