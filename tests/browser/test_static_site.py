"""The site that `mrf-course build` writes, on a plain file server and under a path."""

import fcntl
import os
import re
import shutil
from urllib.parse import unquote, urlencode, urljoin, urlsplit
from urllib.request import urlopen

import numpy as np
import param
import pytest
from PIL import Image
from playwright.sync_api import expect

from mrf_course.content import current_course
from mrf_course.experiment import format_setting, lab_class, lab_names, settings_of
from mrf_course.questions.exercises import exercise
from mrf_course.runtime import LabSession, Move
from support.coding import solve_two
from support.documented import documented_lesson
from support.other_browsers import BROWSERS, run_in
from support.pictures import as_upload, picture_file
from support.reader import PATIENCE, PHONE, Lab, Reader
from support.rooms import NUMBER, serving_rooms, write_lessons
from support.static_site import StaticReader, build, hosting

pytestmark = pytest.mark.slow

# Makes each move, though no control on show need offer it, and gives the notice that follows each.
MAKE_MOVES = """async (lab, moves) => {
  const [button, notices] = [lab.appendChild(document.createElement("button")), []];
  for (const { settings = "", action = "" } of moves) {
    Object.assign(button.dataset, { settings, action, arguments: "[]" });
    button.click();
    while (lab.ariaBusy === "true") await new Promise(requestAnimationFrame);
    notices.push(lab.querySelector(".notice span").textContent);
    lab.querySelector(".notice button").click();
  }
  return notices;
}"""
KEPT = "navigator.serviceWorker.controller?.state === 'activated'"
COLOURS = (
    "(canvas) => new Set(new Int32Array(canvas.getContext('2d').getImageData(0, 0, 64, 64).data.buffer)).size"
)


@pytest.fixture(scope="module")
def folder(browser, tmp_path_factory):
    """Built once, however many processes run the tests."""
    shared = tmp_path_factory.getbasetemp()
    shared = shared.parent if os.environ.get("PYTEST_XDIST_WORKER") else shared
    with (shared / "site.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (shared / "www" / "mrf").exists():
            assert "answer keys public" in build(shared / "www" / "mrf")
    return shared / "www" / "mrf"


@pytest.fixture(scope="module")
def site(folder):
    with hosting(folder) as server:
        yield server


@pytest.fixture
def visit(browser, site):
    readers = []

    def visit(url=site.url, service_workers="block", **options):
        readers.append(StaticReader(browser, url, service_workers=service_workers, **options))
        return readers[-1]

    yield visit
    for reader in readers:
        reader.context.close()
    assert not [fault for reader in readers for fault in reader.faults]


@pytest.fixture(scope="module")
def tour(browser, site):
    """One reader, so that Python starts once."""
    reader = StaticReader(browser, site.url, service_workers="block")
    reader.open(page="labs")
    yield reader
    reader.context.close()


@pytest.fixture
def reader(tour):
    worker = tour.page.workers[0] if tour.page.workers else tour.page.wait_for_event("worker")
    tour.faults.clear()
    yield tour
    assert not tour.faults
    assert tour.page.workers == [worker], "Python was started again"


def served_readout(name, label, action="", **settings):
    """What the same lab shows on Numba."""
    session = LabSession(name, settings)
    session.apply([Move(count=1, action=action)])
    markup = "".join(facts.get("html", "") for facts, _ in session.frame().parts)
    return re.search(f"<dt>{label}.*?<dd[^>]*>([^<]+)", markup)[1]


def test_every_address_in_every_page_is_relative_and_leads_to_a_file(folder):
    pages = list(folder.rglob("index.html"))
    assert len(pages) > len(current_course().lessons) + len(lab_names())
    for page in pages:
        text = page.read_text()
        assert re.search(r'<meta name="description" content="\w', text), page
        assert not re.search(r'<\w+ class="math( display)?">', text), page
        for address in re.findall(r'<[^<>]* (?:href|src|data-first-frame|image" content)="([^"#?]+)', text):
            if not urlsplit(address).scheme:
                target = page.parent / unquote(address) / ("index.html" * address.endswith("/"))
                assert target.is_file() and target.resolve().is_relative_to(folder.resolve()), (page, address)


@pytest.mark.parametrize("name", lab_names())
def test_a_lab_runs_with_every_choice_as_it_does_on_the_server(reader, name):
    reader.follow(lab=name)
    lab = reader.lab()
    assert lab.notice == ""
    if name == "quiz":  # it has no moves to make
        return
    moves = [{"settings": "running=false"}, {"action": "press_step"}]
    for key, setting in settings_of(lab_class(name)).items():
        if isinstance(setting, param.Selector | param.Boolean) and key != "running":
            options = setting.objects if isinstance(setting, param.Selector) else (True, False)
            for value in sorted(options, key=lambda each, default=setting.default: each == default):
                moves += [{"settings": urlencode({key: format_setting(value)})}, {"action": "press_step"}]
    moves += [{"settings": "running=true"}, {"settings": "running=false"}]
    notices = lab.root.evaluate(MAKE_MOVES, moves)
    if any(notices):  # only a refusal that the server would make too
        native = LabSession(name)
        for move, notice in zip(moves, notices, strict=True):
            native.apply([Move(count=1, **move)])
            assert notice in ("", native.state.notice) and "went wrong" not in notice, move


def test_reading_on_keeps_python_and_back_finds_things_as_they_were(reader):
    page = reader.follow(lesson="why-undirected")
    first, second = list(current_course().lessons.values())[:2]
    lab = reader.lab()
    lab.root.get_by_role("button", name="B=0").click()
    expect(lab.settle().root.get_by_role("button", name="B=1")).to_be_visible()  # no link carries this
    page.locator("a[rel=next]").scroll_into_view_if_needed()
    place = page.evaluate("scrollY")
    page.click("a[rel=next]")
    expect(page).to_have_title(re.compile(second.title))
    expect(page.locator("main")).to_be_focused()
    expect(page.locator(".contents [aria-current]")).to_have_text(second.title)
    assert (page.url, page.evaluate("scrollY")) == (reader.address(lesson=second.slug), 0)
    assert reader.lab().notice == ""

    page.locator(".contents .sections a").last.click()
    expect(page.locator(f"#{second.sections[-1][0]}")).to_be_in_viewport()
    page.go_back()
    expect(page).to_have_url(reader.address(lesson=second.slug))
    page.go_back()
    expect(page.locator("h1")).to_have_text(first.title)
    assert page.evaluate("scrollY") == pytest.approx(place, abs=2)
    assert reader.lab().root.get_by_role("button", name="B=1", include_hidden=True).count() == 1

    lab.root.locator("a[data-option='']").click()
    expect(page).to_have_url(re.compile("/mrf/labs/explorer/"))
    assert reader.lab().readout("State") == "11101"
    page.get_by_role("link", name="Projector").click()
    expect(page.locator(".bar")).to_be_hidden()
    page.go_back()
    page.locator(".bar").get_by_role("link", name="Glossary").click()
    page.locator("#markov-blanket + dd .glossary-source").click()
    expect(page.locator("strong.sought")).to_be_in_viewport()
    assert reader.access_violations() == []


def test_questions_the_quiz_search_and_progress_need_no_server(reader):
    page, course = reader.page, current_course()
    reader.follow(lab="quiz")
    for index, question in enumerate(course.quiz.questions):
        form = page.locator("form:visible")
        form.get_by_role("radio").nth([each.right for each in question.choices].index(index != 1)).check()
        form.get_by_role("button", name="Check").click()
        expect(form).to_have_attribute("data-outcome", "wrong" if index == 1 else "right", timeout=PATIENCE)
        page.get_by_role("button", name="Next").click()
    expect(page.get_by_text("You scored 11 of 12.")).to_be_visible()
    page.locator(".quiz-review a").nth(1).click()
    expect(page.locator(":target")).to_have_id(course.quiz.questions[1].review.partition("#")[2])
    expect(page.locator(":target")).to_be_in_viewport()
    expect(page.locator(".contents [title^='11 of']")).to_have_count(1)

    reader.follow(lab="practice", kind="acceptance", seed=5)
    form = reader.lab().root.locator("form.question")
    expect(form).to_have_attribute("data-question", exercise("acceptance", 5).id)
    form.get_by_label("Your answer").press_sequentially("0.123\n")
    expect(form).to_have_attribute("data-outcome", "wrong")

    page.locator(".bar").get_by_role("link", name="Search").click()
    page.get_by_role("searchbox").fill("Markov blanket")
    page.locator(".hits a[href*=glossary]").first.click()
    expect(page.locator("#markov-blanket:target")).to_be_in_viewport()
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("Markov blanket")
    page.locator(".bar").get_by_role("link", name="Progress").click()
    expect(page.locator(".tally dd").first).to_have_text(re.compile("^11 of"))


def test_a_picture_goes_in_and_comes_out(reader):
    reader.follow(lab="denoising", noise=0, beta=0)
    pixels = np.kron(np.eye(2, dtype=np.uint8), np.full((24, 32), 255, np.uint8))
    lab = reader.lab().upload(as_upload(picture_file(pixels))).wait_until_stopped()
    with reader.page.expect_download() as download:
        lab.press("Download the result")
    with Image.open(download.value.path()) as image:
        assert np.array_equal(np.asarray(image.convert("L")), pixels)


def test_back_enters_the_box_that_is_being_typed_in(reader):
    reader.follow(page="glossary")
    page = reader.follow(lab="builder", model="blank")
    reader.lab().root.get_by_label("States").select_text()
    page.keyboard.type("no, some, lots")
    page.go_back()
    expect(page.locator(".lab")).to_have_count(0)
    page.go_forward()
    assert reader.lab().number("Exact Z") == 3


def test_the_browser_asks_before_a_drawing_is_lost_and_not_before_a_run_is(visit):
    reader, asked = visit(), []
    reader.page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.accept()))
    reader.open_lab("ising").press("Step")
    lab = reader.open_lab("denoising")
    assert not asked
    lab.stroke((0.2, 0.2), (0.6, 0.6))
    reader.follow(page="glossary").reload()
    assert asked == ["beforeunload"]


def test_a_link_of_the_servers_leads_to_its_twin(visit):
    reader = visit()
    reader.page.add_init_script("delete window.Worker")  # these need no Python
    twins = {
        "?lab=Ising&temperature=2&projector=1": "labs/ising/?temperature=2&projector=1",
        "app?lesson=separation#blocking-paths": "lessons/separation/#blocking-paths",
        "app/?page=search&q=cut": "search/?q=cut",
        "?lesson=no-such-thing": "missing/",
        "app": "",
    }
    for link, twin in twins.items():
        reader.page.goto(reader.url + link, wait_until="commit")
        expect(reader.page).to_have_url(reader.url + twin)


def test_a_page_is_whole_before_python_and_keeps_what_the_reader_did(visit):
    reader, held = visit(viewport=PHONE), {"site.js": [], "worker.js": []}
    for name, routes in held.items():
        reader.page.route(f"**/{name}", lambda route, _, routes=routes: routes.append(route))
    reader.page.goto(reader.address(lab="explorer"), wait_until="commit")
    lab = Lab(reader.page.locator(".lab"))
    lab.root.get_by_role("button", name="B=0").click()  # before the page's own scripts
    assert lab.readout("Z,") == "140.523"
    expect(lab.root.locator(".katex").first).to_be_attached()

    held["site.js"][0].continue_()
    expect(lab.root.locator(".plot canvas").first).to_be_attached()
    expect(reader.page.locator("#python")).to_contain_text("Starting")
    lab.root.get_by_role("slider").fill("2")
    assert lab.readout("State") == "10101"
    held["worker.js"][0].continue_()
    assert lab.settle().readout("State") == "11101"
    expect(reader.page).to_have_url(re.compile("temperature=2"))
    expect(reader.page.locator("#python")).to_be_hidden()


def test_a_link_to_an_exercise_offers_no_other_while_python_starts(visit):
    reader, held = visit(), []
    reader.page.route("**/worker.js", lambda route, _: held.append(route))
    page = reader.open(lab="practice", kind="z", seed=7)
    expect(page.locator("#python")).to_contain_text("Starting")
    expect(page.locator(".lab .question")).to_be_attached()
    expect(page.get_by_label("Your answer")).to_be_hidden()
    held[0].continue_()
    expect(reader.lab().root.get_by_label("Your answer")).to_be_editable()


def test_a_browser_that_cannot_run_the_labs_shows_them_and_says_why(visit):
    reader = visit()
    reader.page.add_init_script("delete window.WebAssembly")
    reader.open()
    assert "no WebAssembly" in reader.lab().notice
    reader.page.wait_for_function(f"({COLOURS})(document.querySelector('canvas')) === 2")
    reader.follow(lab="quiz")
    reader.page.locator("form:visible").get_by_role("radio").first.check()
    reader.page.get_by_role("button", name="Check").click()
    expect(reader.page.locator("form:visible")).to_contain_text("answers cannot be checked")
    expect(reader.page.locator(".quiz-tally")).to_have_text("0 right of 0 answered")


def test_a_worker_that_dies_or_sticks_is_replaced_and_the_settings_stay(visit):
    reader = visit()
    page = reader.page
    page.clock.install()
    lab = reader.open_lab("explorer", seed=7).set("temperature", 4)
    slider, notice = lab.root.get_by_role("slider"), lab.root.locator(".notice")

    page.workers[-1].evaluate("close()")
    slider.fill("3")
    page.clock.run_for(21_000)
    expect(notice).to_contain_text("Python stopped answering")
    assert lab.settle().readout("Z,") == served_readout("explorer", "Z,", temperature="3")

    page.workers[-1].evaluate("setTimeout(() => { for (;;); })")
    slider.fill("2")
    page.clock.run_for(5000)
    page.get_by_role("button", name="Stop").click()
    expect(notice).to_contain_text("The work was stopped")
    expect(slider).to_have_value("3", timeout=PATIENCE)

    page.workers[-1].evaluate("postMessage({ failed: 'Python ran out of memory.' })")
    expect(notice).to_contain_text("ran out of memory")
    assert lab.set("temperature", 1).readout("Z,") == "140.523"
    expect(page).to_have_url(re.compile("seed=7"))


def test_a_slow_worker_keeps_a_drawing_until_the_reader_gives_it_up(visit):
    reader = visit()
    page = reader.page
    page.clock.install()
    lab = reader.open_lab("denoising").stroke((0.2, 0.2), (0.6, 0.6))
    notice, stop = lab.root.locator(".notice"), page.locator("#python button")

    page.workers[-1].evaluate("setTimeout(() => { for (;;); })")
    lab.root.get_by_role("button", name="Step", exact=True).click()
    page.clock.run_for(60_000)
    stop.click()  # the question is dismissed
    expect(notice).not_to_contain_text("afresh")
    page.once("dialog", lambda dialog: dialog.accept())
    stop.click()
    expect(notice).to_contain_text("The work was stopped")


def test_an_own_course_works_offline_after_one_visit_and_is_updated_cleanly(visit, tmp_path):
    lessons, site = write_lessons(tmp_path / "lessons"), tmp_path / "www" / "own course"
    (lessons / "é.md").write_text("# Second\n\n![A box](<a box.svg>) [Back](cold.md)", encoding="utf-8")
    (lessons / "a box.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg" width="40" height="20"/>')
    (lessons / "old.md").write_text("Soon gone.")
    build(site, "--lessons", lessons)
    (site / "CNAME").write_text("mine")
    with hosting(site) as server:
        reader = visit(server.url, service_workers="allow")
        page = reader.open(page="glossary")
        page.wait_for_function(KEPT, timeout=PATIENCE)
        (before,) = page.evaluate("caches.keys()")

        (lessons / "old.md").unlink()
        (lessons / "cold.md").write_text(documented_lesson() + "\n\nA new ending.", encoding="utf-8")
        build(site, "--lessons", lessons)
        assert (site / "CNAME").exists() and not (site / "lessons" / "old").exists()
        assert len(list(site.glob("app/runtime/*"))) == 1
        page.locator(".contents a[href*=cold]").click()
        expect(page.get_by_text("A new ending.")).to_be_visible()
        for _ in range(PATIENCE // 250):
            if before not in (caches := page.evaluate("caches.keys()")):
                break
            page.wait_for_timeout(250)
        assert len(caches) == 1 and caches != [before]

    page.context.new_cdp_session(page).send("Network.clearBrowserCache")  # and the server has gone
    page.goto(f"{server.url}?lesson=cold", wait_until="commit")
    expect(page.get_by_text("A new ending.")).to_be_visible()
    form = page.locator(f"#q-{NUMBER}")
    form.get_by_label("Your answer").press_sequentially("0.123\n")
    expect(form).to_have_attribute("data-outcome", "wrong", timeout=PATIENCE)
    page.locator(".contents").get_by_role("link", name="Second").click()
    expect(page.get_by_alt_text("A box")).to_have_js_property("naturalWidth", 40)
    page.goto(f"{server.url}labs/segmentation?smoothness=0")
    assert reader.lab().readout("Border length") == reader.lab().readout("Border, data")


@pytest.mark.parametrize("name", BROWSERS)
def test_other_browsers_run_the_dashboards_and_the_quiz(site, folder, tmp_path, name):
    shutil.copy(__file__.replace("test_static_site.py", "walk.html"), folder.parent)
    right = [each.right for each in current_course().quiz.questions[0].choices].index(True)
    seen = run_in(name, urljoin(site.url, f"../walk.html?right={right}"), site, tmp_path)
    energy = served_readout("ising", "Energy", "press_step", size="64", temperature="2")
    assert seen == {"explorer": "11101", "ising": energy, "denoising": "0.0", "quiz": "1 right of 1 answered"}


def test_a_server_can_leave_the_labs_to_the_browser_and_keep_the_keys(browser, folder, tmp_path):
    with serving_rooms(
        tmp_path / "rooms.sqlite", write_lessons(tmp_path / "lessons"), "--labs", "browser"
    ) as server:
        reader = Reader(browser, server.url)
        page, sockets, replies = reader.page, [], {}
        page.add_init_script("delete Navigator.prototype.serviceWorker; delete Navigator.prototype.clipboard")
        page.on("websocket", lambda socket: sockets.append(socket))
        page.on("response", lambda reply: replies.update({reply.url.rpartition("/")[2]: reply}))
        assert reader.open_lab("explorer", temperature=3).readout("Z,") == served_readout(
            "explorer", "Z,", temperature="3"
        )
        worker = page.workers[0]
        page.locator(".bar").get_by_role("link", name="Labs").click()
        page.locator(".tiles a[href$=quiz]").click()
        page.locator("form:visible").get_by_role("radio").first.check()
        page.get_by_role("button", name="Check").click()
        expect(page.locator(".quiz-tally")).to_contain_text("of 1 answered")
        page.locator(".brand").click()
        page.get_by_role("link", name="Start reading").click()
        expect(page).to_have_url(re.compile("lesson=cold"))
        assert reader.lab().notice == ""
        assert (page.workers, sockets, reader.faults) == ([worker], [], [])
        assert replies["answer"].ok
        wasm = replies["pyodide.asm.wasm"]
        assert (wasm.headers["content-encoding"], "immutable" in wasm.headers["cache-control"]) == (
            "gzip",
            True,
        )
        reader.context.close()
        assert list(folder.glob("app/runtime/*/course.pack"))
        with pytest.raises(OSError, match="404"):
            urlopen(urljoin(wasm.url, "course.pack"))
        assert "Traceback" not in server.log


def test_a_readers_code_is_checked_and_drives_its_figure(visit):
    solve_two(visit())
