"""After random clicks and keys over a slow network, a lab shows what its link opens."""

import random
import re

import pytest

from mrf_course.experiment import lab_names
from support.link import link_to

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


def move(lab, rng):
    """It does not wait for the answer, and what is typed may be left for the next move to enter."""
    usable = f":visible:not(:disabled, [aria-disabled=true], {SLOW}, :has({SLOW}))"
    offers = [(kind, lab.root.locator(kind + usable).element_handles()) for kind in KINDS]
    kind, controls = rng.choice([offer for offer in offers if offer[1]])
    control, keys = rng.choice(controls), lab.root.page.keyboard
    if kind == "input[type=text]":
        control.select_text()
        keys.type(rng.choice(["1", "2", "0.5", "x"]) + rng.choice(["", "\n"]))
    elif kind in ("input[type=range]", "select"):
        control.press(rng.choice(["ArrowUp", "ArrowDown"]))
    else:
        control.click(click_count=rng.choice([1, 1, 2]), force=True)


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in lab_names() if name != "quiz"])  # which has no moves
def test_a_page_shows_what_its_link_opens(new_reader, server, name):
    """A lab that names something as left out still owes the link its settings."""
    rng = random.Random(name)
    with link_to(server) as link:
        reader = new_reader(link.url, reduced_motion="reduce")
        lab, claims = reader.open_lab(name), {}
        for _ in range(BURSTS):
            for _ in range(MOVES_IN_A_BURST):
                move(lab, rng)
            lab.root.locator(".lab-title").click()
            lab.settle().wait_until_stopped()
            parts = SETTINGS if lab.root.locator(".not-in-link").text_content() else EVERYTHING
            address = lab.root.get_by_role("link", name="Projector").get_attribute("href")
            claims[parts] = address.replace("&projector=1", ""), shown(lab, parts)
        for parts, (address, expected) in claims.items():  # the latest of each kind
            reader.page.goto("about:blank")  # or the lab would be resumed
            reader.page.goto(address)
            assert shown(reader.lab().wait_until_stopped(), parts) == expected, address
        reader.page.close()
