"""After random clicks and keys over a slow link, a lab shows what its link opens, unless it says otherwise."""

import random
import re

import pytest

from mrf_course.experiment import lab_names
from support.link import link_to

BURSTS, MOVES_IN_A_BURST = 4, 2
LEFT_ALONE = "[data-setting=size], [data-setting=chart], [data-setting=levels], [data-setting=compare]"  # slow
KINDS = (
    "input[type=text]",
    "input[type=range]",
    "select",
    "label:has([type=radio], [type=checkbox])",
    "button[data-action]:not([data-action=press_step])",
    "svg [role=button][data-action]",
)
SHOWN = """(lab) => [...lab.querySelectorAll("input:not([type=file]), select, .readout, table")]
  .filter((e) => e.checkVisibility())
  .map((e) => e.matches("input, select") ? `${e.ariaLabel ?? e.name} ${e.value} ${e.checked}` : e.innerText)"""


def shown(lab):
    """Without the time that a solver took."""
    return [re.sub(r"[\d.]+ m?s\b", "", text) for text in lab.root.evaluate(SHOWN)]


def move(lab, rng):
    """It does not wait for the answer, and what is typed may be left for the next move to enter."""
    usable = f":visible:not(:disabled, [aria-disabled=true], {LEFT_ALONE}, :has({LEFT_ALONE}))"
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
    rng, claims = random.Random(name), []
    with link_to(server) as link:
        reader = new_reader(link.url, reduced_motion="reduce")
        lab = reader.open_lab(name)
        for _ in range(BURSTS):
            for _ in range(MOVES_IN_A_BURST):
                move(lab, rng)
            lab.root.locator(".lab-title").click()
            lab.settle().wait_until_stopped()
            if not lab.root.locator(".not-in-link").text_content():
                claims.append((lab.root.get_by_role("link", name="Projector").get_attribute("href"), shown(lab)))
        print("CLAIMS", name, len(claims))
        address, expected = claims[-1]
        reader.page.goto(address.replace("&projector=1", "").replace(link.url, server.url))
        assert shown(reader.lab().wait_until_stopped()) == expected, address
