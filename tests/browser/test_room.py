"""A room from joining to CSV, as Compose arranges it: HTTPS, a prefix, two replicas and PostgreSQL."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from mrf_course.content import load_course
from support.programs import nginx, postgresql
from support.reader import PATIENCE, PHONE, Lab, Reader
from support.rooms import (
    CHOICE,
    NODES,
    NUMBER,
    PREDICTION,
    Instructor,
    Visitor,
    printed_secret,
    read_csv,
    serving_rooms,
    write_lessons,
)
from support.server import free_port

pytestmark = pytest.mark.slow

PREFIX = "/courses/mrf"


def test_a_class_from_joining_to_csv(browser, tmp_path):
    with ExitStack() as stack:
        ports, lessons = [free_port(), free_port()], write_lessons(tmp_path / "lessons")
        database = stack.enter_context(postgresql())
        port, access_log = stack.enter_context(nginx(tmp_path, ports, PREFIX))
        root = f"https://127.0.0.1:{port}{PREFIX}"

        def start(port):
            return stack.enter_context(
                serving_rooms(database, lessons, "--prefix", PREFIX, port=port, prefix=PREFIX)
            )

        def visit(**options):
            reader = Reader(browser, f"{root}/app", ignore_https_errors=True, **options)
            stack.callback(reader.context.close)
            return reader

        with ThreadPoolExecutor() as pool:
            replicas = list(pool.map(start, ports))
        (secret,) = {printed_secret(each) for each in replicas}

        # Visitors from one address spread over the replicas, and each keeps to their own.
        visitors = visit().context
        for index in range(24):
            visitors.clear_cookies()
            for _ in range(3):
                visitors.request.get(f"{root}/app/assets/visitor{index}/favicon.svg")
        taken = [_upstreams(access_log, f"visitor{index}/favicon.svg") for index in range(23)]
        assert {len(set(each)) for each in taken} == {1}
        assert {each[0] for each in taken} == set(ports)

        instructor, ada, bo = visit(), visit(viewport=PHONE), visit(color_scheme="dark")
        requests = []
        instructor.context.on("request", lambda request: requests.append(f"{request.url} {request.headers}"))
        teach = instructor.page
        teach.goto(f"{root}/teach#{secret}")
        teach.get_by_label("Name of a new room").fill("Tuesday")
        teach.get_by_role("button", name="Open the room").click()
        expect(teach.locator("#join-link")).to_have_text(f"{root}/join")
        expect(teach.get_by_alt_text("QR code")).to_be_visible()
        code, link = (
            teach.locator(".code.big").text_content(),
            teach.locator("#join-link").get_attribute("href"),
        )
        expect(teach.locator("#only-local")).to_be_visible()
        teach.get_by_label("Address of the server").fill("course.test")
        teach.get_by_role("button", name="Use it").click()
        expect(teach.locator("#join-link")).to_have_text(f"https://course.test:{port}{PREFIX}/join")
        (cookie,) = (each for each in instructor.context.cookies() if each["name"] == "mrf_instructor")
        assert (cookie["path"], cookie["secure"], cookie["httpOnly"]) == (f"{PREFIX}/teach", True, True)

        # Bo predicts before he joins; Ada scans the code.
        _predict(bo.open(lesson="cold"), "Near 0")
        bo.page.get_by_role("link", name="Room", exact=True).click()
        bo.page.get_by_label("Code").fill(code.lower())
        ada.page.goto(link)
        for student, nickname in ((ada, "=Ada"), (bo, "<b>Bo</b>")):
            student.page.get_by_label("Nickname").fill(nickname)
            student.page.get_by_role("button", name="Join").click()
            expect(student.page.locator("#joined")).to_contain_text(f"You are in, as {nickname}.")
        expect(teach.locator("#roster")).to_contain_text("2 students")
        assert ada.access_violations() == ada.overflow() == []

        teach.locator("summary", has_text="A cold lattice").click()
        with teach.expect_response(lambda reply: reply.request.method == "PUT"):
            teach.get_by_role("link", name="After a long run").click()
        for student in (ada, bo):
            student.page.get_by_role("button", name="Go to the class’s question").click()
        _predict(ada.page, "Near +1 or near −1")
        bo.page.get_by_role("button", name="Send it to the room").click()
        expect(teach.locator(".turnout")).to_have_text("2 of 2 answered")
        teach.get_by_role("link", name="Show the class’s answers").click()
        expect(teach.locator(".pool .count")).to_have_text(["1 · 50%", "0 · 0%", "1 · 50%"])
        assert instructor.access_violations() == []
        with teach.expect_popup() as experiment:
            teach.get_by_role("link", name="Run the experiment").click()
        expect(experiment.value.locator("html.projector")).to_have_count(1, timeout=PATIENCE)
        Lab(experiment.value.locator(".lab")).settle()  # so both its sockets have reached one replica
        experiment.value.close()
        assert instructor.faults == ada.faults == bo.faults == []

        # The first acknowledgement is lost, and the replica that gave it dies. Ada reloads meanwhile.
        def lose_reply(route):
            assert route.fetch().ok
            replicas[ports.index(_upstreams(access_log, "join/answers")[-1])].process.kill()
            route.abort()

        bo.page.close()
        teach.goto("about:blank")
        ada.page.route("**/join/answers", lambda route: route.abort())
        ada.page.route("**/join/answers", lose_reply, times=1)
        for value in ("0.45", "0.9"):
            form = ada.page.locator(f"#q-{NUMBER}")
            form.get_by_label("Your answer").fill(value)
            form.get_by_role("button", name="Check").click()
            expect(ada.page.locator("#room-badge")).to_contain_text(
                "1 answer " if value == "0.45" else "2 answers "
            )
        ada.page.goto("about:blank")
        ada.page.unroute("**/join/answers")
        ada.open(page="glossary")
        expect(ada.page.locator("#room-badge")).to_contain_text("=Ada · 2 saved")

        teach.goto(f"{root}/teach?room={code}")
        with teach.expect_download() as download:
            teach.get_by_role("link", name="Download results as CSV").click()
        columns = ("nickname", "question", "first_answer", "latest_correct", "attempts")
        assert sorted(
            [row[name] for name in columns] for row in read_csv(download.value.path().read_bytes())
        ) == [
            ["'=Ada", PREDICTION, "3. Near +1 or near −1", "1", "1"],
            ["'=Ada", NUMBER, "0.45", "1", "2"],
            ["<b>Bo</b>", PREDICTION, "1. Near 0", "0", "1"],
        ]
        assert secret not in "".join([*requests, teach.url, teach.content(), access_log.read_text()])

        def put_up(question):
            with teach.expect_response(lambda reply: reply.request.method == "PUT"):
                teach.goto(f"{root}/teach?room={code}&question={question}")

        # A question is added under Ada's open page.
        ada.open(lesson="cold")
        file, added = lessons / "cold.md", "\n```question\nid: added\nprompt: Two?\nanswer: 2\n```"
        file.write_text(file.read_text("utf-8") + added, "utf-8")
        put_up("added")
        ada.page.get_by_role("button", name="Class’s question").click()
        expect(ada.page.locator("#q-added")).to_be_in_viewport()

        # Bo is led to one question of the quiz, which he had answered outside the room.
        fifth = load_course(lessons).quiz.questions[4].id
        put_up(fifth)
        page = bo.context.new_page()
        page.goto(f"{root}/join")
        page.get_by_role("button", name="Leave the room").click()
        page.goto(f"{root}/app?lab=quiz#q-{fifth}")
        page.locator(f"#q-{fifth}").get_by_role("radio").first.check()
        page.get_by_role("button", name="Check").click()
        expect(page.locator(".quiz-tally")).to_contain_text("of 1 answered")
        page.goto(link)
        page.get_by_label("Nickname").fill("<b>Bo</b>")
        page.get_by_role("button", name="Join").click()
        page.get_by_role("button", name="Go to the class’s question").click()
        page.get_by_role("button", name="Send it to the room").click()
        expect(teach.locator(".turnout")).to_have_text("1 of 2 answered")

        # Two choices change places under Bo's open page, so his first choice is no longer the server's.
        page.goto(f"{root}/app?lesson=cold")
        swapped = re.sub(r"(  - wrong: .*\n.*\n)(  - right: .*\n.*\n)", r"\2\1", file.read_text("utf-8"))
        file.write_text(swapped, "utf-8")
        page.get_by_label("Every probability").check()
        page.locator(f"#q-{CHOICE}").get_by_role("button", name="Check").click()
        expect(page.locator(f"#q-{CHOICE}")).to_have_attribute("data-outcome", "wrong")

        teach.goto(f"{root}/teach?room={code}")
        teach.once("dialog", lambda dialog: dialog.accept())
        teach.get_by_role("button", name="Delete the room").click()
        expect(teach.get_by_role("heading", name="Your rooms")).to_be_visible()
        ada.page.get_by_role("button", name="Class’s question").click()
        expect(ada.page.locator("#room-badge")).to_contain_text("your room has been deleted.")
        page.goto(f"{root}/join")
        expect(page.get_by_role("heading", name="Join a room")).to_be_visible()
        teach.get_by_role("button", name="Sign out").click()
        expect(teach.get_by_role("heading", name="Sign in")).to_be_visible()
        assert not any("Traceback" in each.log for each in replicas)


@pytest.fixture(scope="module")
def lesson_file(tmp_path_factory):
    file = write_lessons(tmp_path_factory.mktemp("laptop") / "lessons") / "cold.md"
    file.write_text(re.sub(r"Watch it run.*?```\n", "", file.read_text("utf-8"), flags=re.S), "utf-8")
    return file


@pytest.fixture(scope="module")
def laptop(browser, lesson_file):
    with serving_rooms(lesson_file.parents[1] / "rooms.sqlite", lesson_file.parent) as server:
        yield server
        assert "Traceback" not in server.log


@pytest.fixture
def room(laptop):
    instructor = Instructor(laptop)
    instructor.code = instructor.open_room()
    return instructor


@pytest.fixture
def phone(browser, laptop):
    reader = Reader(browser, laptop.url, viewport=PHONE)
    yield reader
    reader.context.close()
    assert not [fault for fault in reader.faults if "Failed to load resource" not in fault]


def _join(reader, code, nickname):
    page = reader.page
    page.goto(f"{reader.url.removesuffix('/app')}/join?room={code}")
    page.get_by_label("Nickname").press_sequentially(nickname)
    page.keyboard.press("Enter")
    return page


def _leave(reader, button="Leave the room"):
    reader.page.goto(f"{reader.url.removesuffix('/app')}/join")
    reader.page.get_by_role("button", name=button).click()


def _answer_number(page, text):
    page.locator(f"#q-{NUMBER}").get_by_label("Your answer").press_sequentially(text)
    page.keyboard.press("Enter")


def _sheet(room):
    rows = room.results(room.code)
    return {(row["nickname"], row["question"]): (row["latest_answer"], row["attempts"]) for row in rows}


def test_a_room_gets_every_try_that_was_made_outside_it(room, phone):
    page = phone.page

    def answer(*tries):
        form = phone.open(lesson="cold").locator(f"#q-{NUMBER}")
        for text, outcome in tries:
            form.get_by_label("Your answer").clear()
            _answer_number(page, text)
            expect(form).to_have_attribute("data-outcome", outcome)

    def send():
        _join(phone, room.code, "Ada").get_by_role("button", name="Send to the room").click()
        expect(page.locator("#earlier")).to_be_hidden()
        expect(phone.open(lesson="cold").locator("#room-badge")).to_contain_text("1 saved")
        expect(page.locator(".room-offer")).to_have_count(0)
        (row,) = room.results(room.code)
        return row["first_answer"], row["latest_answer"], row["attempts"]

    answer(("0.1", "wrong"), ("a lot", "restate"), ("0.2", "wrong"))
    assert send() == ("0.1", "0.2", "2")
    answer(("0.3", "wrong"))
    expect(page.locator("#room-badge")).to_contain_text("1 saved")
    _leave(phone)
    answer(("0.9", "right"))
    assert send() == ("0.1", "0.9", "4")


def test_a_quiz_that_was_retried_before_joining_keeps_its_first_answer(room, phone):
    page = phone.open(lab="quiz")
    form = page.locator("form:visible")
    for choice in (0, 1):
        form.get_by_role("radio").nth(choice).check()
        form.get_by_role("button", name="Check").click()
        expect(page.locator(".quiz-tally")).to_contain_text("of 1 answered")
        if not choice:
            page.on("dialog", lambda dialog: dialog.accept())
            page.locator("[data-page]").last.click()
            page.locator("[data-retry=all]").click()
    _join(phone, room.code, "Ada").get_by_role("button", name="Send to the room").click()
    expect(phone.open(page="glossary").locator("#room-badge")).to_contain_text("1 saved")
    (row,) = room.results(room.code)
    assert row["attempts"] == "2" and row["first_answer"] != row["latest_answer"]


def test_every_answer_reaches_the_room_once(room, phone):
    page, badge = phone.open(lesson="cold"), phone.page.locator("#room-badge")
    _answer_number(page, "0.9")
    expect(page.locator(f"#q-{NUMBER}")).to_have_attribute("data-outcome", "right")
    _join(phone, room.code, "Ada").get_by_role("button", name="Send to the room").click()
    expect(page.locator("#earlier")).to_be_hidden()

    choice, nodes = (phone.open(lesson="cold").locator(f"#q-{each}") for each in (CHOICE, NODES))
    choice.get_by_label("Every probability").check()
    choice.get_by_role("button", name="Check").dblclick(delay=150)
    expect(badge).to_contain_text("2 saved")
    nodes.get_by_role("button", name="Check").click()
    expect(nodes).to_contain_text("Select a node first")

    phone.context.set_offline(True)
    nodes.get_by_role("button", name="None of them").click()
    expect(badge).to_contain_text("1 answer waiting")
    page.goto("about:blank")
    phone.context.set_offline(False)
    phone.open(page="glossary")
    expect(badge).to_contain_text("3 saved")

    _leave(phone)
    expect(_join(phone, room.code, "Ada").locator("#joined")).to_be_visible()
    phone.open(lesson="cold")
    expect(choice).to_have_attribute("data-outcome", "wrong")
    expect(page.locator(".room-offer")).to_have_count(0)
    with page.expect_response("**/join/answers"):
        choice.get_by_role("button", name="Check").click()
    assert _sheet(room) == {
        ("Ada", NUMBER): ("0.9", "1"),
        ("Ada", CHOICE): ("1. Every probability", "1"),
        ("Ada", NODES): ("no node", "1"),
    }

    quiz = phone.open_lab("quiz").root
    for size in (PHONE, {"width": 1024, "height": 768}):
        page.set_viewport_size(size)
        bar, own = page.locator(".bar").bounding_box(), badge.bounding_box()
        assert own["y"] + own["height"] <= bar["height"] <= quiz.bounding_box()["y"]
        quiz.get_by_role("button", name="Next").click()
    expect(quiz.locator("[aria-current=step]")).to_have_text("3")


def test_waiting_answers_outlast_edits_and_slips_in_the_lesson(room, phone, lesson_file):
    text, badge = lesson_file.read_text("utf-8"), phone.page.locator("#room-badge")
    expect(_join(phone, room.code, "Ada").locator("#joined")).to_be_visible()
    page = phone.open(lesson="cold")
    phone.context.set_offline(True)
    _answer_number(page, "0.9")
    page.get_by_label("Every probability").check()
    page.locator(f"#q-{CHOICE}").get_by_role("button", name="Check").click()
    expect(badge).to_contain_text("2 answers waiting")
    page.goto("about:blank")
    try:
        edited = text.replace("- right: ", "- right: Reworded ")
        lesson_file.write_text(edited.replace(f"id: {NUMBER}", f"id: {NUMBER}\nslip: a: b"), "utf-8")
        phone.context.set_offline(False)
        phone.open(page="glossary")
        expect(badge).to_contain_text("1 answer waiting")
        assert _sheet(room) == {("Ada", CHOICE): ("1. Every probability", "1")}
    finally:
        lesson_file.write_text(text, "utf-8")
    expect(badge).to_contain_text("2 saved", timeout=PATIENCE)
    assert _sheet(room)["Ada", NUMBER] == ("0.9", "1")


def test_the_second_half_of_a_double_click_on_join_does_nothing(room, phone):
    page = _join(phone, room.code, "Ada")
    for button in ("#hand-over", "#leave", "#joined a"):
        page.locator(button).hover()
        page.mouse.down(click_count=2)
        page.mouse.up(click_count=2)
    expect(page.locator("#joined")).to_contain_text("as Ada")
    expect(page.locator("#joined")).to_be_visible()


def test_the_next_student_on_a_device_starts_afresh(room, phone):
    page, form = phone.page, phone.page.locator(f"#q-{PREDICTION}")
    _predict(phone.open(lesson="cold"), "Always near +1")
    expect(_join(phone, room.code, "Ada").locator("#joined")).to_be_visible()
    phone.open(lesson="cold")
    form.get_by_role("button", name="Not mine").click()
    _predict(page, "Near 0")
    _answer_number(page, "0.45")
    expect(page.locator("#room-badge")).to_contain_text("2 saved")
    _leave(phone)
    expect(_join(phone, room.code, "Bo").locator("#joined")).to_be_visible()
    expect(page.locator("#earlier")).to_be_hidden()
    phone.open(lesson="cold")
    expect(page.get_by_label("Your answer")).to_have_value("")
    _predict(page, "Near +1 or near −1")
    expect(page.locator("#room-badge")).to_contain_text("Bo · 1 saved")
    assert [_sheet(room)[name, PREDICTION] for name in ("Ada", "Bo")] == [
        ("1. Near 0", "1"),
        ("3. Near +1 or near −1", "1"),
    ]

    _leave(phone, "Hand this device")
    expect(_join(phone, room.code, "Bo").locator("#trouble")).to_contain_text("give your return code")
    expect(_join(phone, room.code, "ada").locator("#joined")).to_be_visible()
    expect(phone.open(lesson="cold").get_by_label("Your answer")).to_have_value("0.45")
    expect(form.get_by_label("Near +1 or near −1")).not_to_be_checked()


def test_students_who_share_a_device_each_keep_their_own_work(room, phone):
    def work():
        return page.evaluate("['mrf:progress', 'mrf:own-work'].map((key) => JSON.parse(localStorage[key]))")

    page, made = phone.page, {}
    for nickname, number in ("Ada", "0.9"), ("__proto__", "0.45"):
        expect(_join(phone, room.code, nickname).locator("#joined")).to_be_visible()
        code = page.locator("[data-member=return_code]").text_content()
        _answer_number(phone.open(lesson="cold"), number)
        expect(page.locator(f"#q-{NUMBER}")).to_have_attribute("data-outcome", re.compile("right|wrong"))
        lab = phone.open_lab("builder")
        lab.root.locator("[data-action=set_entry]").first.fill(number)
        page.keyboard.press("Enter")
        lab.settle()
        draft = "(progress) => (localStorage['mrf:progress'] = JSON.stringify(progress))"
        page.evaluate(draft, work()[0] | {"code": {"an-exercise": f"# by {nickname}"}})
        made[nickname] = code, work()
        _leave(phone, "Hand this device")
        assert work() == [{"format": "mrf-course-progress", "version": 1, "answers": {}, "solved": []}, {}]
    assert phone.access_violations() == phone.overflow() == []

    _join(phone, room.code, "ada").get_by_label("Return code").fill(made["Ada"][0])
    page.keyboard.press("Enter")
    expect(page.locator("#joined")).to_be_visible()
    assert work() == made["Ada"][1]
    _leave(phone, "Hand this device")
    page.get_by_role("button", name="__proto__").click()
    assert work() == made["__proto__"][1]
    expect(page.locator("#put-aside button")).to_have_text(["Ada"])

    # Neither hands the device over now, and their work still stays apart.
    page.get_by_role("button", name="Ada").click()
    assert work() == made["Ada"][1]
    _join(phone, room.code, "__proto__").get_by_label("Return code").fill(made["__proto__"][0])
    page.keyboard.press("Enter")
    expect(page.locator("#joined")).to_be_visible()
    assert work() == made["__proto__"][1]
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Ada").click()
    expect(page.locator("#joining")).to_be_visible()
    assert work() == made["Ada"][1]


def test_another_tab_follows_a_handover_and_clearing_names_whose_work_goes(room, phone):
    expect(_join(phone, room.code, "Ada").locator("#joined")).to_be_visible()
    (other := phone.context.new_page()).goto(f"{phone.url}?lesson=cold")
    _answer_number(other, "0.9")
    expect(other.locator(f"#q-{NUMBER}")).to_have_attribute("data-outcome", "right")
    _leave(phone, "Hand this device")
    expect(other.get_by_label("Your answer")).to_have_value("")
    phone.open(page="progress").get_by_role("button", name="Clear…").click()
    expect(phone.page.locator(".confirm")).to_contain_text("put aside for Ada goes too")


def test_a_student_whose_storage_is_gone_gets_back_in(room, phone, laptop):
    def come_back(return_code):
        page.evaluate("localStorage.clear()")
        _join(phone, room.code, "Ada").get_by_label("Return code").press_sequentially(return_code.lower())
        page.keyboard.press("Enter")

    page = _join(phone, room.code, "Ada")
    expect(page.locator("#joined")).to_be_visible()
    noted = page.locator("[data-member=return_code]").text_content()
    _answer_number(phone.open(lesson="cold"), "0.9")
    expect(page.locator("#room-badge")).to_contain_text("1 saved")
    come_back(noted)
    expect(page.locator("#joined")).to_be_visible()
    come_back(noted)
    expect(page.locator("#trouble")).to_contain_text("not this nickname’s return code")
    assert phone.access_violations() == phone.overflow() == []

    page.goto(f"{laptop.url.removesuffix('/app')}/teach?room={room.code}#{printed_secret(laptop)}")
    page.get_by_text("Let a student back in").click()
    page.get_by_label("Their nickname").press_sequentially("ada")
    page.keyboard.press("Enter")
    given = page.locator("#let-back-in [role=status]")
    expect(given).not_to_be_empty()
    come_back(given.text_content())
    expect(page.locator("#joined")).to_be_visible()
    expect(phone.open(page="glossary").locator("#room-badge")).to_contain_text("Ada · 1 saved")


def test_plain_panel_serve_has_no_rooms(server):
    visitor = Visitor(server)
    assert [visitor.call("GET", path).status for path in ("/join", "/teach")] == [404, 404]
    assert "room.js" not in visitor.call("GET", "/app?page=labs").text


def _predict(page, choice):
    form = page.locator(f"#q-{PREDICTION}")
    form.get_by_label(choice, exact=True).check()
    form.get_by_role("button", name="Commit to it").click()
    expect(form).to_have_attribute("data-outcome", "committed")


def _upstreams(access_log, path):
    """The replica that took each request."""
    return [int(port) for port in re.findall(rf"/{path} 200 .*:(\d+)$", access_log.read_text(), re.M)]
