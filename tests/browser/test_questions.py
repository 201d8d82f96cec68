"""Questions, progress, search and the two labs that ask, on an instructor's own folder of lessons."""

import json
import re

import pytest
from playwright.sync_api import expect

from mrf_course.content import answer, current_course
from mrf_course.labs.quiz.view import view as quiz_view
from mrf_course.questions.exercises import KINDS, exercise
from support.documented import documented_lesson
from support.reader import PHONE, Reader
from support.reference import REFERENCE, needs_reference
from support.server import PANEL_SERVE, serving

PICTURE = '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="20"/>'


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("lessons")


@pytest.fixture(scope="module")
def site(browser, folder):
    """Under a path prefix, so that an absolute address would fail."""
    without_lab = re.sub(r"Watch it run.*?```\n", "", documented_lesson(), flags=re.S)
    (folder / "cold.md").write_text(without_lab + "\n\n![A box](<a box.svg>)", encoding="utf-8")
    (folder / "a box.svg").write_text(PICTURE)
    (folder / "private.txt").write_text("marks")
    with serving([*PANEL_SERVE, "--prefix", "/class"], prefix="/class", MRF_LESSONS=str(folder)) as running:
        yield running
        assert "Traceback" not in running.log


@pytest.fixture
def reader(browser, site):
    visitor = Reader(browser, site.url)
    yield visitor
    visitor.context.close()
    assert not visitor.faults


def type_answer(form, text):
    form.get_by_label("Your answer").fill(text)
    form.get_by_label("Your answer").press("Enter")


def test_what_is_not_yet_checked_survives_a_reload_until_progress_is_erased(reader):
    page = reader.open(lesson="cold")
    number, choice = page.locator("#q-edge-agreement"), page.locator("#q-scaled-table")
    box, radio = number.get_by_label("Your answer"), choice.get_by_label("Every probability")
    type_answer(number, "0.45")
    expect(number).to_contain_text("one of the two states")
    box.press_sequentially("1")
    radio.check()
    page.reload()
    expect(box).to_have_value("0.451")
    expect(radio).to_be_checked()
    expect(page.locator(".question-feedback:not(:empty)")).to_have_count(0)
    box.press("Enter")
    expect(number).to_have_attribute("data-outcome", "wrong")
    page.reload()
    expect(number).to_have_attribute("data-outcome", "wrong")

    reader.open(page="progress").get_by_role("button", name="Clear…").click()
    page.get_by_role("button", name="Erase").click()
    reader.open(lesson="cold")
    expect(choice).to_have_attribute("data-outcome", "")
    expect(radio).not_to_be_checked()


def test_a_slow_check_says_so_beside_its_button(reader):
    page = reader.open(lesson="cold")
    form = page.locator("#q-edge-agreement")
    beside = "form => getComputedStyle(form.querySelector('.question-submit'), '::after').content"
    page.route("**/answer*", lambda _: None)
    type_answer(form, "0.45")
    expect(form).to_have_attribute("aria-busy", "true")
    assert form.evaluate(beside) == '"Checking…"'
    page.unroute("**/answer*")  # which lets the request through
    expect(form).to_have_attribute("data-outcome", "wrong")
    assert form.evaluate(beside) == "none"


def test_each_kind_is_graded_and_survives_a_reload(reader):
    page = reader.open(lesson="cold")
    assert not re.search("cancels|tenfold|sum to 20|nothing more about", page.content())
    page.evaluate("seen = []; addEventListener('mrf:answered', (event) => seen.push(event.detail))")
    choice, number, nodes = (
        page.locator(f"#q-{id}") for id in ("scaled-table", "edge-agreement", "blanket-of-a")
    )

    choice.get_by_label("Every probability").check()
    choice.get_by_role("button", name="Check").click()
    expect(choice).to_contain_text("but so does their sum")
    assert page.evaluate("seen") == [{"id": "scaled-table", "response": ["0"], "outcome": "wrong"}]
    choice.get_by_role("radio").last.check()
    expect(choice.locator(".question-feedback")).to_be_empty()
    choice.get_by_role("button", name="Check").click()
    expect(choice.locator(".question-feedback .katex").first).to_be_visible()

    type_answer(number, "1,234")
    expect(number).to_contain_text("Write 1234 or 1.234")
    assert page.evaluate("seen.length") == 2
    type_answer(number, "0,45")
    expect(number).to_contain_text("one of the two states")

    nodes.get_by_role("checkbox", name="B").focus()
    for key in ("Space", "Tab", "Tab", "Space", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(nodes).to_have_attribute("data-outcome", "right")

    page.reload()
    for form, outcome in ((choice, "right"), (number, "wrong"), (nodes, "right")):
        expect(form).to_have_attribute("data-outcome", outcome)
    expect(number.get_by_label("Your answer")).to_have_value("0,45")
    expect(page.get_by_role("link", name="A cold lattice: 2 of 4 questions done")).to_have_css(
        "--done", "0.5"
    )
    assert not reader.access_violations()
    page.set_viewport_size(PHONE)
    assert not reader.overflow()


def test_a_prediction_is_held_until_the_reader_reveals_it(reader):
    form = reader.open(lesson="cold").locator("#q-cold-lattice")
    other_tab = reader.context.new_page()
    other_tab.goto(reader.page.url)
    form.get_by_label("Near 0").check()
    form.get_by_role("button", name="Commit").click()
    expect(other_tab.get_by_label("Near 0")).to_be_disabled()
    reader.page.reload()
    expect(form).not_to_contain_text("Answer:")
    reader.page.route("**/answer", lambda route: route.fulfill(body="<h1>Gateway</h1>"), times=1)
    form.get_by_role("button", name="Reveal").click()
    expect(form).to_contain_text("did not answer")
    expect(form.get_by_label("Near 0")).to_be_disabled()
    expect(form).to_contain_text("Answer: Near +1 or near −1")


@pytest.mark.parametrize("moves_on", [False, True])
def test_a_late_reply_takes_the_focus_only_from_a_reader_who_has_waited(reader, moves_on):
    page = reader.open(lesson="cold")
    form, field = (
        page.locator("#q-cold-lattice"),
        page.locator("#q-edge-agreement").get_by_label("Your answer"),
    )
    page.route("**/answer", lambda route: route.fulfill(body="<h1>Gateway</h1>"))
    form.get_by_label("Near 0").check()
    form.get_by_role("button", name="Commit").press("Enter")
    expect(form).to_contain_text("did not answer")
    if moves_on:
        field.press_sequentially("0.")
    page.unroute("**/answer")
    expect(form).to_contain_text("Noted")
    expect(field if moves_on else form.locator(".question-feedback")).to_be_focused()
    if moves_on:
        expect(field).to_be_in_viewport()


def test_an_answer_that_cannot_be_sent_outlasts_a_reload_and_sends_itself(reader):
    form = reader.open(lesson="cold").locator("#q-edge-agreement")
    reader.page.route("**/answer", lambda route: route.fulfill(body="<h1>Gateway</h1>"))
    type_answer(form, "90%")
    expect(form).to_contain_text("did not answer")
    reader.page.reload()
    reader.page.unroute("**/answer")
    expect(form).to_have_attribute("data-outcome", "right")

    choice = reader.page.locator("#q-scaled-table")
    reader.page.route("**/answer", lambda route: route.fulfill(body="<h1>Gateway</h1>"))
    choice.get_by_role("radio").last.check()
    choice.get_by_role("button", name="Check").click()
    expect(choice).to_contain_text("did not answer")
    reader.page.goto("about:blank")
    reader.page.unroute("**/answer")
    expect(reader.open(page="progress").locator("#progress-tools dd").first).to_have_text("2 of 4")


@needs_reference
def test_the_released_progress_file_opens_whole(new_reader):
    file = REFERENCE / "released" / "mrf-progress.json"
    page = new_reader().open(page="progress")
    page.get_by_label("Import").set_input_files(file)
    expect(page.locator("#progress-tools dd").first).to_contain_text("14 of")
    with page.expect_download() as saved:
        page.get_by_role("button", name="Export").click()
    assert json.loads(saved.value.path().read_bytes()) == json.loads(file.read_bytes())


def test_an_answer_to_an_earlier_wording_is_shown_to_be_kept(reader):
    old = {"response": ["0.45"], "outcome": "right", "version": "old", "done": True}
    file = {"format": "mrf-course-progress", "version": 1, "answers": {"edge-agreement": old}, "solved": []}
    reader.context.add_init_script(f"localStorage['mrf:progress'] = {json.dumps(json.dumps(file))}")
    form = reader.open(lesson="cold").locator("#q-edge-agreement")
    expect(form).to_contain_text("earlier wording of this question with 0.45. It still counts as done.")
    type_answer(form, "0.9")
    expect(form).to_have_attribute("data-outcome", "right")


def test_progress_is_exported_cleared_and_imported_and_a_damaged_file_is_refused(reader):
    page = reader.open(lesson="cold")
    type_answer(page.locator("#q-edge-agreement"), "9/10")
    expect(page.locator("#q-edge-agreement")).to_have_attribute("data-outcome", "right")
    page.evaluate("document.dispatchEvent(new CustomEvent('mrf:solved', {detail: {id: 'task'}}))")
    tools = reader.open(page="progress").locator("#progress-tools")
    tally, status = tools.locator("dd"), tools.get_by_role("status")
    with page.expect_download() as saved:
        tools.get_by_role("button", name="Export").click()
    good = saved.value.path().read_bytes()

    def import_(content):
        file = {"name": "progress.json", "mimeType": "application/json", "buffer": content}
        status.evaluate("status => status.textContent = ''")
        tools.get_by_label("Import").set_input_files(file)

    changes = ({"version": 2}, {"answers": []}, {"answers": {"q": {"response": 1}}}, {"solved": None})
    for damaged in (
        b"",
        b"null",
        good[:-5],
        b" " * 2**22,
        *(json.dumps(json.loads(good) | c).encode() for c in changes),
    ):
        import_(damaged)
        expect(status).to_contain_text("Your progress is unchanged")
        expect(tally).to_have_text(["1 of 4", "0", "1"])
    tools.get_by_role("button", name="Clear").click()
    tools.get_by_role("button", name="Keep").press("Escape")
    expect(tools.locator(".confirm")).to_be_hidden()
    tools.get_by_role("button", name="Clear").click()
    tools.get_by_role("button", name="Erase").click()
    expect(tally).to_have_text(["0 of 4", "0", "0"])
    import_(json.dumps(json.loads(good), indent=2).replace("\n", "\r\n").encode("utf-8-sig"))
    expect(tally).to_have_text(["1 of 4", "0", "1"])
    assert not reader.access_violations()


def test_an_import_brings_back_withdrawn_answers_and_drops_no_code(reader):
    def progress(answers, code):
        return {"format": "mrf-course-progress", "version": 1, "answers": answers, "solved": [], "code": code}

    right = {"response": ["1"], "outcome": "right", "version": "v", "done": True}
    here = progress(
        {"restarted": right | {"version": ""}, "passed": right},
        {"draft": "old\ndraft", "passed": "solution"},
    )
    file = progress({"restarted": right}, {"draft": "new", "passed": "try"})
    here["answers"]["retried"] = right | {"done": False}
    file["answers"]["retried"] = right | {"version": ""}
    page = reader.open(page="progress")
    page.evaluate("text => localStorage['mrf:progress'] = text", json.dumps(here))
    status, note = page.locator("#progress-tools [role=status]"), "# Your other version, kept by an import:"
    for told in ("The code of 2 exercises differed", "Imported 2 answers."):
        status.evaluate("status => status.textContent = ''")
        page.get_by_label("Import").set_input_files(
            {"name": "progress.json", "mimeType": "application/json", "buffer": json.dumps(file).encode()}
        )
        expect(status).to_contain_text(told)
        assert json.loads(page.evaluate("localStorage['mrf:progress']")) == progress(
            dict.fromkeys(here["answers"], right),
            {
                "draft": f"new\n\n{note}\n# old\n# draft",
                "passed": f"solution\n\n{note}\n# try",
            },
        )


def test_search_leads_to_a_section(reader):
    page = reader.open(page="search", q="<nothing>")
    expect(page.locator("#search [role=status]")).to_contain_text("matches “<nothing>”")
    page.get_by_role("searchbox").fill("flipping")
    expect(page.locator(".hits mark")).to_have_text("Flipping")
    expect(page.locator(".hits .katex")).to_be_visible()
    page.get_by_role("link", name="Cooling").click()
    expect(page).to_have_url(f"{reader.url}?lesson=cold#cooling")


def test_only_files_that_a_lesson_names_are_served(reader):
    page = reader.open(lesson="cold")
    assert page.get_by_alt_text("A box").evaluate("picture => picture.naturalWidth") == 40
    assert [page.request.get(f"{reader.url}/file/{name}").status for name in ("cold.md", "private.txt")] == [
        404,
        404,
    ]
    assert page.request.post(f"{reader.url}/answer", form={"question": "gone"}).status == 404
    assert page.request.post(f"{reader.url}/answer", form={"question": "x" * 5000}).status == 413


def test_the_quiz_keeps_its_score_across_a_reload_and_offers_a_retry(reader):
    questions = current_course().quiz.questions
    assert len(questions) == 12
    assert all(choice.why for question in questions for choice in question.choices)
    quiz = reader.open_lab("quiz").root
    form = quiz.locator("form:visible")

    def choose(question, right):
        expect(form).to_have_attribute("data-question", question.id)
        form.get_by_role("radio").nth([choice.right for choice in question.choices].index(right)).check()
        form.get_by_role("button", name="Check").click()
        expect(form.get_by_role("radio").first).to_be_disabled()
        expect(form.locator(".each-choice li")).to_have_count(len(question.choices) - 1)
        quiz.get_by_role("button", name="Next").click()

    for index, question in enumerate(questions):
        choose(question, right=index != 1)
        if index == 2:
            reader.page.reload()
    expect(quiz.get_by_text("You scored 11 of 12.")).to_be_visible()
    assert not reader.access_violations()
    quiz.get_by_role("button", name="Retry").click()
    choose(questions[1], right=True)
    quiz.get_by_role("button", name="Score").click()
    expect(quiz.get_by_text("You scored 12 of 12.")).to_be_visible()
    with reader.page.expect_event("dialog", lambda dialog: dialog.dismiss() is None):
        quiz.get_by_role("button", name="Start over").click()
    expect(quiz.get_by_text("You scored 12 of 12.")).to_be_visible()
    reader.page.once("dialog", lambda dialog: dialog.accept())
    quiz.get_by_role("button", name="Start over").press("Enter")
    expect(quiz.locator(".quiz-tally")).to_have_text("0 right of 0 answered")
    expect(form.get_by_role("radio", checked=True)).to_have_count(0)


def test_a_double_click_on_next_turns_one_page(reader):
    quiz = reader.open_lab("quiz").root
    quiz.get_by_role("button", name="Next").dblclick()
    expect(quiz.locator("[aria-current=step]")).to_have_attribute("data-page", "1")


def test_an_own_quiz_scores_a_prediction_and_follows_a_corrected_key(reader, folder, request):
    def write_quiz(key):
        blocks = ["id: a\npredict: true\nanswer: 2", f"id: b\ngraph: A-B\nanswer: {key}"]
        questions = "".join(f"```question\nprompt: Which?\n{each}\n```\n" for each in blocks)
        file.write_text(f"# Week 3\n{questions}")

    file = folder / "_quiz.md"
    request.addfinalizer(file.unlink)
    write_quiz("none")
    quiz = reader.open_lab("quiz").root
    expect(quiz.locator(".lab-title")).to_have_text("Week 3")
    form, tally = quiz.locator("form:visible"), quiz.locator(".quiz-tally")
    form.get_by_label("Your answer").press_sequentially("two\n")
    expect(form).to_contain_text("not a number")
    for key in ("ControlOrMeta+a", "2", "Enter"):
        reader.page.keyboard.press(key)
    expect(tally).to_have_text("1 right of 1 answered")
    quiz.get_by_role("button", name="Next").click()
    form.get_by_role("button", name="Check").click()
    expect(form).to_contain_text("Select a node first")
    form.get_by_role("checkbox", name="A").check()
    form.get_by_role("button", name="Check").click()
    expect(tally).to_have_text("1 right of 2 answered")
    write_quiz("A")
    reader.page.reload()
    expect(tally).to_have_text("2 right of 2 answered")


def test_a_quiz_works_in_a_shadow_root_with_no_request(reader):
    page = reader.open(page="glossary")
    page.expose_function("answer", answer)
    page.route("**/answer", lambda route: route.abort())
    mount = """async (html) => {
      const root = document.querySelector("main").attachShadow({ mode: "open" });
      const entry = document.querySelector("script[src$='/questions.js']").src;
      (await import(new URL("questions-listen.js", entry))).listenToQuestions(root);
      root.innerHTML = `<div class="lab">${html}</div>`;
      root.firstChild.askPython = (name, fields) => window[name](fields);
    }"""
    page.evaluate(mount, str(quiz_view(None)))
    form, choices = page.locator("form.question:visible"), current_course().quiz.questions[0].choices
    form.get_by_role("radio").nth([choice.right for choice in choices].index(True)).check()
    form.get_by_role("button", name="Check").click()
    expect(page.locator(".quiz-tally")).to_have_text("1 right of 1 answered")


def test_on_a_phone_a_practice_verdict_comes_clear_of_the_controls(new_reader):
    reader = new_reader(viewport={"width": 390, "height": 700}, has_touch=True)
    lab = reader.open_lab("practice", kind="message", seed=0)
    type_answer(lab.root.locator("form.question"), "0.27")
    reader.page.wait_for_function(
        """() => document.querySelector(".verdict")?.getBoundingClientRect().bottom
            <= document.querySelector(".controls").getBoundingClientRect().top"""
    )


def test_a_practice_link_gives_its_exercise_and_another_starts_clean(reader):
    lab, question = reader.open_lab("practice", kind="acceptance", seed=5), exercise("acceptance", 5)
    form = lab.root.locator("form.question")
    type_answer(form, f"{question.mistakes[0].value:.2f}")
    expect(form).to_contain_text("Gibbs")
    form.get_by_text("Show the solution").click()
    expect(form.locator(".solution .katex-display")).to_be_visible()
    type_answer(form, question.shown)
    expect(form).to_have_attribute("data-outcome", "right")
    reader.page.reload()
    expect(form).to_have_attribute("data-outcome", "right")
    expect(form.get_by_label("Your answer")).to_have_value(question.shown)
    lab.settle().press("New exercise")
    expect(form).not_to_have_attribute("data-question", question.id)
    expect(form.get_by_label("Your answer")).to_have_value("")
    expect(form.locator(".question-feedback")).to_be_empty()

    lab.set("kind", "separation").set("seed", 3)
    for node in exercise("separation", 3).answers[-1]:
        form.get_by_role("checkbox", name=node).check()
    form.get_by_role("button", name="Check").click()
    expect(form).to_have_attribute("data-outcome", "right")
    expect(lab.press("Any topic").root.locator("select")).not_to_have_value("separation")
    expect(reader.open(page="progress").locator("#progress-tools dd").nth(1)).to_have_text("2")


def test_maths_that_shows_only_after_an_answer_can_be_typeset(reader):
    questions = [
        *current_course().questions.values(),
        *(exercise(k, seed) for k in KINDS for seed in range(5)),
    ]
    texts = [question.prompt + question.explanation for question in questions]
    for question in questions:
        texts += [
            part.why for part in getattr(question, "choices", None) or getattr(question, "mistakes", ())
        ]
    typeset_all = """(html) => {
      const formulas = new DOMParser().parseFromString(html, "text/html").querySelectorAll(".math");
      for (const { textContent, classList } of formulas) {
        katex.renderToString(textContent, { displayMode: classList.contains("display") });
      }
      return formulas.length;
    }"""
    assert reader.open(page="glossary").evaluate(typeset_all, "".join(texts)) > 100
