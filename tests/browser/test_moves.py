"""What the page shows is what Python computes, with real keystrokes and fingers, over a slow link."""

import re

import pytest
from playwright.sync_api import expect

from support.link import link_to
from support.reader import PHONE, Lab

pytestmark = pytest.mark.slow


@pytest.fixture
def slow_reader(new_reader, server):
    with link_to(server) as link:
        reader = new_reader(link.url, permissions=["clipboard-read", "clipboard-write"])
        yield reader
        reader.page.close()


def entries(lab):
    return lab.root.locator("[data-action=set_entry]")


def values(boxes):
    return boxes.evaluate_all("boxes => boxes.map((box) => box.value)")


def copied(reader, lab):
    lab.root.get_by_role("button", name="Copy link").click()
    expect(lab.root.locator(".notice")).to_contain_text("Copied")
    return reader.page.evaluate("navigator.clipboard.readText()")


def test_typed_boxes_follow_the_model_and_moves_keep_their_order(slow_reader, reader):
    lab, keys = slow_reader.open_lab("builder", model="edge"), slow_reader.page.keyboard
    before = values(entries(lab))
    entries(lab).first.click(click_count=3)
    for text in (before[0], before[1], "7"):  # two of them end as they began
        keys.type(text)
        keys.press("Tab")
    keys.type("200")
    link = copied(slow_reader, lab)
    typed = [*before[:2], "7", "200"]
    assert values(entries(lab.settle())) == typed
    reader.page.goto(link.replace(slow_reader.url, reader.url))
    assert reader.lab().number("Exact Z") == lab.number("Exact Z") == sum(map(float, typed))

    lab.root.get_by_label("Model", exact=True).select_option("students")
    reference = values(entries(reader.open_lab("builder", model="students")))
    assert values(entries(lab.settle())) == reference != typed

    entries(lab).first.click(click_count=3)
    keys.type("1,000")
    lab.root.locator("[data-drag]").first.click(delay=400)
    assert "1,000" in lab.settle().notice


def test_typing_replaces_a_selected_entry_that_an_answer_has_rewritten(slow_reader):
    lab, keys = slow_reader.open_lab("builder", model="edge"), slow_reader.page.keyboard
    entries(lab).first.click(click_count=3)
    keys.type("1/4")
    keys.press("Tab")
    keys.press("Shift+Tab")
    expect(entries(lab).first).to_have_value("0.25")
    keys.type("3\n")
    assert values(entries(lab.settle()))[0] == "3"


def test_a_half_typed_entry_stays_with_the_table_in_which_it_was_begun(new_reader, server):
    with link_to(server) as link:
        reader = new_reader(link.url)
        lab, keys = reader.open_lab("builder", model="people"), reader.page.keyboard
        reader.page.wait_for_load_state("networkidle")  # only the labs' socket is to be lost
        link.silence()
        other = lab.root.get_by_role("button", name="Factor ψ(C, D)")
        drawn = other.evaluate("edge => edge.ownerSVGElement.innerHTML")
        other.press("Enter")
        entries(lab).first.click(click_count=3)
        keys.type("8")
        link.up = True
        redrawn = "([edge, drawn]) => edge.ownerSVGElement?.innerHTML !== drawn"  # with the new selection
        reader.page.wait_for_function(redrawn, arg=[other.element_handle(), drawn])
        keys.type("1\n")
        assert values(entries(lab.settle())) == ["25", "15", "45", "75"]
        lab.root.get_by_role("button", name="Factor ψ(A, B)").press("Enter")
        assert values(entries(lab.settle())) == ["81", "5", "5", "100"]
        reader.page.close()


def test_moves_made_offline_act_on_what_the_page_showed(new_reader, server):
    with link_to(server) as link:
        reader = new_reader(link.url)
        lab = reader.open_lab("builder", model="people")
        reader.page.wait_for_load_state("networkidle")  # only the labs' socket is to be lost
        link.silence()
        delete = lab.root.get_by_role("button", name="Delete factor")
        delete.press("Enter")
        lab.root.get_by_role("button", name="Factor ψ(C, D)").press("Enter")
        delete.press("Enter")
        link.up = True
        assert "not made" in lab.settle().notice
        expect(lab.root.get_by_role("button", name="Factor ψ(B, C)")).to_have_count(1)
        expect(lab.root.locator("table.factor .symbol")).to_have_text("ψ(C, D)")

        states, evidence = (lab.root.get_by_label(name, exact=True) for name in ("States", "Evidence"))
        lab.press("Select B")
        states.fill("a, b, c")
        states.press("Enter")
        evidence.select_option(label="b")
        lab.settle()
        link.silence()
        states.fill("c, b, a")
        states.press("Tab")
        evidence.select_option(label="a")
        link.up = True
        expect(lab.settle().root.get_by_text("(seen)")).to_have_text("a (seen)")
        reader.page.close()


@pytest.mark.parametrize("pause", [0, 300], ids=["before-the-answer", "after-it"])
def test_a_double_click_deletes_one_factor(slow_reader, reader, pause):
    once = reader.open_lab("builder", model="students").press("Delete factor").number("Exact Z")
    lab, mouse = slow_reader.open_lab("builder", model="students"), slow_reader.page.mouse
    lab.root.get_by_role("button", name="Delete factor").hover()
    for count in (1, 2):
        mouse.down(click_count=count)
        mouse.up(click_count=count)
        slow_reader.page.wait_for_timeout(pause)
    assert lab.settle().number("Exact Z") == once


def test_a_link_copied_before_the_lab_has_drawn_has_its_settings(slow_reader):
    page = slow_reader.open(lab="explorer", seed=41)
    assert "seed=41" in copied(slow_reader, Lab(page.locator(".lab")))


def test_a_phrase_gives_what_its_text_says_and_the_readers_version_comes_back(reader):
    page = reader.open(lesson="belief-propagation")
    phrase = page.locator(".lab-link[data-settings*='model=triangle']").first
    lab = reader.lab(int(phrase.get_attribute("data-for-lab")))
    phrase.click()
    expected = lab.settle().wait_until_stopped().root.locator(".strip").text_content()
    lab.set("coupling", 0.2)
    phrase.click()
    expect(lab.settle().wait_until_stopped().root.locator(".strip")).to_have_text(expected)
    coupling = lab.press("Back to mine").root.locator("[data-setting=coupling]").first
    assert float(coupling.input_value()) == 0.2


@pytest.mark.parametrize(("place", "index"), [({"lesson": "counterexamples"}, 1), ({"lab": "builder"}, 0)])
def test_a_later_visit_offers_the_model_that_the_reader_made(reader, place, index):
    def visit():
        earlier, reader.page = reader.page, reader.context.new_page()
        earlier.close()
        reader.open(**place)
        return reader.lab(index)

    def type_first(lab, text):
        entries(lab).first.fill(text)
        reader.page.keyboard.press("Enter")
        expect(entries(lab.settle()).first).to_have_value(text)

    lab = visit()
    given, back = values(entries(lab)), "button.take-back"
    expect(lab.root.locator(back)).to_be_hidden()
    type_first(lab, "2.5")
    lab = visit()
    assert values(entries(lab)) == given and "Back to mine" in lab.notice
    type_first(lab, "7")  # before noticing the offer
    assert values(entries(lab.press("Back to mine"))) == ["2.5", *given[1:]]
    assert values(entries(lab.press("Back to mine"))) == ["7", *given[1:]]
    type_first(lab, "8")
    type_first(visit(), "6")  # and never takes up the offer
    lab = visit()
    assert [values(entries(lab.press("Back to mine")))[0] for _ in range(4)] == ["6", "8", "2.5", "6"]

    page = reader.open(page="progress")
    page.get_by_role("button", name="Clear").click()
    page.get_by_role("button", name="Erase").click()
    expect(visit().root.locator(back)).to_be_hidden()


@pytest.mark.parametrize("text", ["1000", "0.25", "0.0001"])
def test_a_phone_shows_every_digit_of_an_entry(new_reader, text):
    reader = new_reader(viewport=PHONE, has_touch=True, is_mobile=True)
    reader.open(lesson="energy-and-z")
    lab = reader.lab()
    box = lab.root.locator(".factor input").first
    box.fill(text)
    reader.page.keyboard.press("Enter")
    expect(lab.settle().root.locator(".factor input").first).to_have_value(text)
    assert box.evaluate("box => box.scrollWidth <= box.clientWidth") and not reader.overflow()


def test_a_sliders_arrow_starts_from_the_number_just_typed(reader):
    lab = reader.open_lab("factors")
    box = lab.root.locator(".slider [type=text]").first
    box.fill("3.5")
    type_on = """(box) => {
      const slider = box.parentElement.querySelector("[type=range]");
      slider.focus();
      slider.stepUp();
      slider.dispatchEvent(new Event("input", { bubbles: true }));
      return Number(slider.step);
    }"""
    step = box.evaluate(type_on)  # all at once, as over a slow link
    lab.settle()
    assert float(box.input_value()) == pytest.approx(3.5 + step)


def test_a_finger_that_scrolls_from_a_slider_leaves_it_alone(new_reader):
    reader = new_reader(viewport=PHONE, has_touch=True, is_mobile=True)
    lab, page = reader.open_lab("factors"), reader.page
    screen, slider = reader.context.new_cdp_session(page), lab.root.locator("[type=range]").first

    def swipe(start, dx, dy, steps=9):
        slider.scroll_into_view_if_needed()
        box = slider.bounding_box()
        x, y = box["x"] + start * box["width"], box["y"] + box["height"] / 2
        for step in range(steps):
            kind, points = "touchMove" if step else "touchStart", [{"x": x + dx * step, "y": y + dy * step}]
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        lab.settle()
        box = slider.locator("..").locator("[type=text]")
        assert float(box.input_value()) == pytest.approx(float(slider.input_value()))
        return float(box.input_value())

    before = float(slider.input_value())
    assert swipe(0.8, 1, -8) == before
    tapped = swipe(0.8, 0, 0, steps=1)
    assert before < swipe(0.8, -12, 1) < tapped


def test_a_finger_draws_only_when_asked_to_and_only_alone(new_reader):
    reader = new_reader(viewport=PHONE, has_touch=True, is_mobile=True)
    lab, page = reader.open_lab("denoising"), reader.page
    screen, erase = reader.context.new_cdp_session(page), lab.root.get_by_text("Erase my drawing")

    def swipe(*fingers):
        box = lab.root.locator(".pad").bounding_box()
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] * 0.8
        for step in range(9):
            points = [{"x": x + dx * (1 + step), "y": y + dy * step, "id": dx + 9} for dx, dy in fingers]
            kind = "touchMove" if step else "touchStart"
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        lab.settle()

    swipe((0, -8))
    assert page.evaluate("scrollY") > 0
    expect(erase).to_have_count(0)
    lab.root.get_by_role("button", name="Draw", exact=True).tap()
    swipe((0, -8))
    expect(erase).to_have_count(1)
    lab.press("Erase my drawing").root.locator(".pad").scroll_into_view_if_needed()
    swipe((-8, 0), (8, 0))
    expect(erase).to_have_count(0)


def test_a_plot_shows_its_values_and_can_be_saved(reader):
    lab, page = reader.open_lab("explorer", temperature=5), reader.page
    plot = lab.root.locator(".plot").first
    box = plot.bounding_box()
    plot.hover(position={"x": box["width"] - 35, "y": box["height"] / 2})
    expect(page.locator(".bk-Tooltip")).to_contain_text(re.compile(r"11111.*0\.0\d{4}", re.DOTALL))
    with page.expect_download() as saved:
        plot.get_by_role("button", name="Save the plot").click()
    assert saved.value.path().read_bytes().startswith(b"\x89PNG")


def test_back_returns_the_keyboard_to_the_link_that_it_followed(reader):
    page = reader.open(lesson="bug-clinic")
    link = page.get_by_role("link", name="effective sample size")
    link.press("Enter")
    page.wait_for_url(re.compile("lesson=mixing"))
    page.go_back()
    expect(link).to_be_focused()


def test_back_returns_to_the_page_of_the_quiz_that_was_left(reader):
    quiz = reader.open_lab("quiz").root
    quiz.get_by_role("button", name="Score").click()
    quiz.locator(".quiz-review a").first.click()
    expect(reader.page).to_have_url(re.compile("lesson="))
    reader.page.go_back()
    expect(quiz.get_by_text("You scored 0 of 12.")).to_be_visible()
