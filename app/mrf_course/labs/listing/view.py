from collections.abc import Iterator
from itertools import groupby

import htpy as h

from ... import ui
from ...experiment.listing import FILENAME, SOURCE
from ...ui.code import code_line
from .notes import NOTES, PARTS
from .state import SAMPLES, ListingState


def view(state: ListingState) -> h.Node:
    return ui.dashboard(
        ui.card(None, ui.live(lambda: _toolbar(state), classes="code-toolbar"), grow=0),
        ui.card(None, lambda: _annotated(state), name="code"),
        ui.card(
            "This code, run on two nodes", lambda: _results(state), note="with ψ = [[1, 6], [2, 1]]", grow=0
        ),
    )


def _toolbar(state: ListingState) -> h.Node:
    return [
        ui.named("part", ui.choice(state, "part")),
        ui.named("temperature", ui.choice(state, "temperature")),
        ui.named("download", ui.button(f"Download {FILENAME}", "download")),
    ]


def _annotated(state: ListingState) -> h.Node:
    """The id makes a new part a new element, which starts scrolled to its top."""
    return h.div(
        ".scroll.highlight.annotated", id=f"part-{state.part}", tabindex=0, role="group", aria_label=FILENAME
    )[_passages(PARTS[state.part])]


def _passages(lines: range) -> Iterator[h.Node]:
    """Each note stands beside its line and the plain lines that follow it."""
    for first, passage in groupby(lines, key=lambda line: max((n for n in NOTES if n <= line), default=0)):
        yield h.div(".passage")[
            h.div[
                (h.div(class_=["code-line", {"noted": n == first}])[code_line(SOURCE, n)] for n in passage)
            ],
            first in lines and h.p[h.b[first], " ", NOTES[first]],
        ]


def _results(state: ListingState) -> h.Node:
    run = state.run
    exact = ui.number(run.exact)
    return ui.readouts(
        ui.readout("Energy of (0, 1)", ui.number(run.energy), name="energy"),
        ui.readout("Weight of (0, 1)", ui.number(run.weight), name="weight"),
        ui.readout(
            f"P(X₀ = 0) from {SAMPLES:,} Gibbs sweeps", ui.number(run.gibbs), exact=exact, name="gibbs"
        ),
        ui.readout("q(X₀ = 0) from mean field", ui.number(run.mean_field), exact=exact, name="mean-field"),
    )
