"""After random clicks and keys over a slow network, a lab shows what its link opens."""

import random
import re
from contextlib import suppress

import pytest
from playwright.sync_api import Error, expect

from mrf_course.experiment import lab_names
from support.link import link_to
from support.reader import PATIENCE

BURSTS, MOVES_IN_A_BURST = 4, 2
SLOW = "[data-setting=size], [data-setting=chart], [data-setting=levels], [data-setting=compare]"
KINDS = (
    "input[type=text]",
    "input[type=range]",
    "select",
    "label:has([type=radio], [type=checkbox])",
    "button[data-action]:not([data-action=press_step])",
    "svg [role=button][data-action]",
)
SETTINGS, EVERYTHING = "[data-setting]", "input:not([type=file]), select, .readout, table"
SHOWN = """(lab, parts) => [...lab.querySelectorAll(parts)]
  .filter((e) => e.checkVisibility())
  .map((e) => e.matches("input, select") ? `${e.ariaLabel} ${e.value} ${e.checked}` : e.innerText)"""


def shown(lab, parts):
    """Without the time that a solver took."""
    return [re.sub(r"[\d.]+ m?s\b", "", text) for text in lab.root.evaluate(SHOWN, parts)]


def burst(lab, rng):
    """No move waits for the last one's answer, and what is typed may be left for the next to enter."""
    usable = f":visible:not(:disabled, [aria-disabled=true], {SLOW}, :has({SLOW}))"
    offers = [(kind, found) for kind in KINDS if (found := lab.root.locator(kind + usable).element_handles())]
    for kind, controls in rng.choices(offers, k=MOVES_IN_A_BURST):
        control, luck = rng.choice(controls), random.Random(rng.random())
        with suppress(Error):  # the last move may have taken this control away
            if kind == "input[type=text]":
                control.select_text(force=True)
                lab.root.page.keyboard.type(luck.choice(["1", "2", "0.5", "x"]) + luck.choice(["", "\n"]))
            elif kind in ("input[type=range]", "select"):
                control.press(luck.choice(["ArrowUp", "ArrowDown"]))
            else:
                control.click(click_count=luck.choice([1, 1, 2]), force=True)
    lab.root.locator(".lab-title").click()


def address_at_rest(lab):
    if lab.settle().root.page.locator("[data-name=ising] [data-running]").count():
        lab.press("Pause")  # it would run for ever
    anchor = lab.root.get_by_role("link", name="Projector")
    expect(anchor).to_have_attribute("href", re.compile("running=false"), timeout=PATIENCE)
    lab.wait_until_stopped().root.evaluate("() => new Promise(requestAnimationFrame)")
    return anchor.get_attribute("href").replace("&projector=1", "")


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in lab_names() if name != "quiz"])  # which has no moves
def test_a_page_shows_what_its_link_opens(new_reader, server, name):
    """A lab that names something as left out still owes the link its settings."""
    rng = random.Random(name)
    with link_to(server) as link:
        reader = new_reader(link.url, reduced_motion="reduce")
        lab, claims = reader.open_lab(name), {}
        for _ in range(BURSTS):
            burst(lab, rng)
            address = address_at_rest(lab)
            parts = SETTINGS if lab.root.locator(".not-in-link").text_content() else EVERYTHING
            claims[parts] = address, shown(lab, parts)
        for parts, (address, expected) in claims.items():  # the latest of each kind
            reader.page.goto("about:blank")  # or the lab would be resumed
            reader.page.goto(address)
            lab = reader.lab()
            assert (address_at_rest(lab), shown(lab, parts)) == (address, expected)
        reader.page.close()
