"""Finding one's way in the book, on a phone and in the dark."""

from playwright.sync_api import expect

from support.reader import PHONE


def test_the_phone_menu_closes_once_the_reader_turns_to_the_text(new_reader):
    page = new_reader(viewport=PHONE, has_touch=True).open(lesson="why-undirected")
    for leave in (
        page.locator(".contents .sections a").last.tap,
        lambda: page.touchscreen.tap(385, 400),
        lambda: page.keyboard.press("Escape"),
    ):
        page.tap("#menu")
        expect(page.locator(".contents")).to_be_visible()
        leave()
        expect(page.locator(".contents")).to_be_hidden()


def test_glossary_links_land_on_their_terms(new_reader):
    reader = new_reader(viewport=PHONE)
    page = reader.open(page="search", q="Markov blanket")
    page.locator(".hits a[href*=glossary]").first.click()
    expect(page.locator("#markov-blanket")).to_be_in_viewport()
    page.locator("#markov-blanket + dd .glossary-source").click()
    expect(page.locator("strong.sought")).to_have_text("Markov blanket")
    page.wait_for_function("document.readyState === 'complete' && document.fonts.status === 'loaded'")
    expect(page.locator("strong.sought")).to_be_in_viewport()


def test_a_shadow_root_takes_the_theme_of_its_host_or_its_page(reader):
    page = reader.open(page="glossary")
    paper = """async ([root, host]) => {
      const element = document.body.appendChild(document.createElement("div"));
      document.documentElement.dataset.theme = root;
      element.dataset.theme = host;
      const sheet = await (await fetch(document.querySelector("[href$='course.css']").href)).text();
      const shadow = element.attachShadow({ mode: "open" });
      shadow.innerHTML = `<style>${sheet}</style><p style="color: var(--paper)">`;
      return getComputedStyle(shadow.lastChild).color;
    }"""
    light, dark = "rgb(250, 248, 244)", "rgb(20, 23, 28)"
    themes = [["light", ""], ["light", "dark"], ["dark", ""]]
    assert [page.evaluate(paper, each) for each in themes] == [light, dark, dark]


def test_a_lab_and_its_links_stay_put_on_a_phone_as_the_hint_about_links_appears(new_reader):
    lab = new_reader(viewport=PHONE).open_lab("builder")
    parts = lab.root.locator(".copy-link, .stage")
    places = "parts => parts.map((part) => [part.offsetLeft, part.offsetTop])"
    before = parts.evaluate_all(places)
    lab.press("Add variable")
    expect(lab.root.locator(".not-in-link")).to_contain_text("the selection and the steps to undo")
    assert parts.evaluate_all(places) == before
