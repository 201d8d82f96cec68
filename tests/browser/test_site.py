"""What the page does around any lab."""

import re

import pytest
from playwright.sync_api import expect

from support.reader import LAPTOP, PHONE
from support.server import serving

pytestmark = pytest.mark.slow


def test_a_bad_value_in_a_link_falls_back_and_is_named(reader):
    lab = reader.open_lab("explorer", temperature="-3", speed="FAST")
    assert "temperature is “-3”" in lab.notice
    assert lab.readout("Z,") == "140.523"
    expect(lab.root.get_by_label("Fast")).to_be_checked()

    assert "from 0.1 to 5.0" in lab.set("temperature", "hot").notice
    expect(lab.root.get_by_label("Temperature T, typed")).to_have_value("1.00")
    assert lab.set("temperature", 2).notice == ""


def test_the_link_follows_the_settings_and_reproduces_the_run(reader, new_reader):
    lab = reader.open_lab("explorer").set("seed", 7).set("temperature", 4)
    expect(reader.page).to_have_url(re.compile("temperature=4.*seed=7"))
    other = new_reader()
    other.page.goto(lab.root.get_by_role("link", name="Projector").get_attribute("href"))
    expect(other.page.locator(".bar")).to_be_hidden()
    runs = [[each.press("Step").readout("State") for _ in range(8)] for each in (lab, other.lab())]
    assert runs[0] == runs[1]
    assert len(set(runs[0])) > 1


def test_a_phrase_sets_its_lab_and_a_reload_keeps_it(reader):
    page = reader.open(lesson="why-undirected")
    page.get_by_role("button", name="Heat it to 5").click()
    slider = "[type=range][data-setting=temperature]"  # hidden in some figures
    expect(reader.lab(2).root.locator(slider)).to_have_value("5")
    page.reload()
    expect(reader.lab(2).root.locator(slider)).to_have_value("5")
    expect(reader.lab(3).root.locator(slider)).to_have_value("1")


def test_a_lab_works_by_keyboard_and_by_touch(reader, new_reader):
    lab, keys = reader.open_lab("explorer"), reader.page.keyboard
    lab.root.get_by_role("link", name="Projector").focus()
    for key in ("Tab", "Enter", "Tab", "Space"):
        keys.press(key)
        lab.settle()
    assert lab.readout("State") == "01101"
    lab.root.get_by_role("slider").focus()
    for _ in range(20):
        keys.press("ArrowRight")
    expect(lab.settle().root.get_by_label("Temperature T, typed")).to_have_value("2.00")

    phone = new_reader(viewport=PHONE, has_touch=True).open_lab("explorer")
    phone.root.get_by_role("button", name="B=0").tap()
    assert phone.settle().readout("State") == "11101"


def test_reduced_motion_opens_the_front_page_paused(reader, new_reader):
    reader.open()
    expect(reader.lab().root.get_by_role("button", name="Pause")).to_be_visible()
    still = new_reader(reduced_motion="reduce")
    still.open()
    expect(still.lab().root.get_by_role("button", name="Run")).to_be_visible()


def test_a_course_introduces_itself(new_reader, tmp_path):
    (tmp_path / "one.md").write_text("# One")
    (tmp_path / "course.yaml").write_text("summary: Maps for <b>geographers</b>.")
    with serving(MRF_LESSONS=str(tmp_path)) as server:
        expect(new_reader(server.url).open().locator(".lede").last).to_have_text(
            "Maps for <b>geographers</b>."
        )


@pytest.mark.parametrize("viewport", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_a_figure_shows_what_the_text_has_reached_and_stays_beside_it(new_reader, tmp_path, viewport):
    filler = "Some words.\n\n" * 30
    (tmp_path / "one.md").write_text(
        "```lab\nname: explorer\nparts: [graph, energy]\n```\n\n$\\term{energy}{E} = 0$\n\n"
        f"{filler}```lab\nparts: states, z\ncontrols: temperature\n```\n\n"
        f"[Heat](lab:temperature=5)\n\n{filler}"
    )
    with serving(MRF_LESSONS=str(tmp_path)) as server:
        reader = new_reader(server.url, viewport=viewport)
        page, lab = reader.open(lesson="one"), reader.lab()

        def shown():
            things = lab.root.locator(".card, .readout, input[type=range], select, button[data-action]")
            return things.locator("visible=true").evaluate_all(
                "all => all.map((e) => e.dataset.shows ?? e.type)"
            )

        assert shown() == ["energy", "graph"]
        term, readout = page.locator("[data-term]"), lab.root.locator("[data-shows=energy]")
        for pointed, lit in ((term, readout), (readout, term)):
            page.locator("h1").hover()
            expect(lit).to_have_css("box-shadow", "none")
            pointed.hover()
            expect(lit).not_to_have_css("box-shadow", "none")

        phrase = page.get_by_role("button", name="Heat")
        phrase.evaluate("phrase => scrollBy(0, phrase.getBoundingClientRect().top - 0.62 * innerHeight)")
        place = phrase.bounding_box()
        phrase.click()
        assert (lab.settle().readout("Z,"), shown()) == ("33.391", ["z", "states", "range"])
        assert phrase.bounding_box() == place
        expect(lab.root).to_be_in_viewport(ratio=0.99)
        page.close()
