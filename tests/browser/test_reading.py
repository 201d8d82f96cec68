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


def test_a_turned_phone_keeps_the_place_and_has_the_figure_beside_the_text(new_reader):
    page = new_reader(viewport=PHONE, has_touch=True).open(lesson="why-undirected")
    sentence = page.get_by_text("Why are Ben and Cat enough?")
    sentence.evaluate(
        "text => scrollBy({ top: text.getBoundingClientRect().top - 620, behavior: 'instant' })"
    )
    graph = page.locator(".scene", has=sentence).locator(".graph")
    expect(graph).to_be_visible()
    page.set_viewport_size({"width": 800, "height": 390})
    expect(sentence).to_be_in_viewport()
    expect(graph).to_be_in_viewport(ratio=0.99)
    text, figure = sentence.bounding_box(), graph.bounding_box()
    assert text["x"] + text["width"] < figure["x"]
    assert figure["height"] > 100
    page.set_viewport_size(PHONE)
    expect(sentence).to_be_in_viewport()
