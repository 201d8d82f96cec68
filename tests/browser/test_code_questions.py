"""A reader writes code in a lesson."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from mrf_course.content import current_course
from mrf_course.questions.coding.tasks import all_tasks
from support.coding import GIBBS, ICM, press, solve_two
from support.reader import PHONE
from support.server import COURSE_SERVE, serving


def test_the_editor_works_by_keyboard_and_its_code_travels_with_progress(new_reader, tmp_path):
    page = new_reader().open(lesson="write-samplers")
    area = page.locator("#q-code-icm textarea")
    area.fill("def f():")
    page.keyboard.type("\nif x:\ny\n")
    page.keyboard.press("Backspace")
    page.keyboard.type("z = '<b>'")
    page.keyboard.press("Control+]")
    expect(area).to_have_value("def f():\n    if x:\n        y\n        z = '<b>'")
    page.keyboard.press("Control+[")
    expect(area).to_have_value(typed := "def f():\n    if x:\n        y\n    z = '<b>'")
    expect(page.locator("#q-code-icm .editor .s")).to_have_text("'<b>'")
    page.keyboard.press("Tab")
    expect(area).not_to_be_focused()
    page.locator("#q-code-icm").get_by_role("button", name="Start again").click()
    assert "NotImplementedError" in area.input_value()
    page.keyboard.press("Control+z")
    expect(area).to_have_value(typed)
    page.locator("#q-code-icm").get_by_role("button", name="Start again").dblclick()
    page.keyboard.type("# a new try")
    page.evaluate("sessionStorage.clear()")  # as closing the tab does
    page.reload()
    second_try = area.input_value()
    page.locator("#q-code-icm").get_by_role("button", name="Start again").click()
    for version in (second_try, typed, second_try, typed):
        page.get_by_role("button", name="Bring it back").click()
        expect(area).to_have_value(version)
    for key in 3 * ["Tab"]:  # to indent, by habit
        page.keyboard.press(key)
    page.keyboard.type("+ 1")
    expect(area).to_have_value(typed := f"{typed}+ 1")

    page.get_by_role("link", name="Progress", exact=True).first.click()
    with page.expect_download() as saving:
        page.get_by_role("button", name="Export").click()
    saving.value.save_as(file := tmp_path / "progress.json")
    assert json.loads(file.read_text())["code"] == {"code-icm": typed}

    other, asked = new_reader(viewport=PHONE, has_touch=True), []
    other.open(page="progress").locator("input[type=file]").set_input_files(file)
    expect(other.page.locator("#progress-tools [role=status]")).to_contain_text("Imported")
    other.page.on("request", lambda request: asked.append(request.url))
    expect(other.open(lesson="write-samplers").locator("#q-code-icm textarea")).to_have_value(typed)
    assert not other.page.workers and not [
        url for url in asked if "/app/code/" in url or "/app/python" in url
    ]


@pytest.mark.slow
def test_exercises_on_the_server(reader):
    page = solve_two(reader)
    form = page.locator("#q-code-local-field")
    for line, said in {
        "print('<img src=x>'); return (": "Line 2: Python cannot read",
        "print(“a”)": "straight quotes",
        "print('<img src=x>')": "<img src=x>",
        "while True: print(1)": "Line 2: Your code",
        "while True: pass": "Line 2: Your code was still running",
        "return np.ones((10**5, 10**5))": "Line 2: This needs more memory",
        "return input()": "Line 2: EOFError",
        "import mrf_core": "engine may not",
    }.items():
        expect(press(form, "Run", f"def local_field(*given):\n    {line}")).to_contain_text(said)
    assert reader.overflow() == [] and reader.access_violations() == []

    form.get_by_label("Your code").fill("sum(iter(int, 1))")
    page.keyboard.press("Control+Enter")
    expect(form.locator(".code-report")).to_contain_text("Running your code")
    expect(press(form, "Stop")).to_contain_text("Stopped")
    expect(press(form, "Run", "def local_field(*given): return 42")).to_contain_text("42")
    page.reload()
    expect(page.locator("#q-code-gibbs")).to_have_attribute("data-outcome", "right")
    expect(page.locator("#q-code-gibbs textarea")).to_have_value(GIBBS.solution)
    page.locator("#q-code-gibbs").get_by_role("button", name="Start again").click()
    page.reload()
    expect(page.locator("#q-code-gibbs[data-outcome]:not([aria-busy]) .question-feedback")).to_be_empty()


@pytest.mark.slow
@pytest.mark.parametrize("lesson", ["write-exact-inference", "write-samplers", "write-learning"])
def test_every_solution_passes_in_the_browser(reader, lesson):
    """Its NumPy has 32-bit integers."""
    page = reader.open(lesson=lesson)
    for question in current_course().lessons[lesson].questions:
        press(form := page.locator(f"#q-{question.id}"), "Check", all_tasks()[question.task].solution)
        expect(form).to_have_attribute("data-outcome", "right")
        expect(form.locator(".fault")).to_have_count(0)


@pytest.mark.slow
def test_without_python_for_the_browser_the_exercise_is_downloaded(new_reader, tmp_path):
    """The server has an empty cache, and no npm to fill it."""
    with serving(XDG_CACHE_HOME=str(tmp_path), PATH=str(Path(sys.executable).parent)) as server:
        form = new_reader(server.url).open(lesson="write-samplers").locator("#q-code-icm")
        expect(press(form, "Run", ICM.solution)).to_contain_text("mrf-course grade code-icm.py")
        assert "needs npm" in server.log
        with form.page.expect_download() as saving:
            form.get_by_role("button", name="Download").click()
        saving.value.save_as(tmp_path / saving.value.suggested_filename)
        form.page.goto("about:blank")
    graded = subprocess.run([COURSE_SERVE[0], "grade", "code-icm.py"], cwd=tmp_path, capture_output=True)
    assert graded.returncode == 0 and b"Total: 1 of 1" in graded.stdout
