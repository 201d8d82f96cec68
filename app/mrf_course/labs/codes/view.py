from collections.abc import Callable

import htpy as h
import numpy as np

from ... import ui
from ...experiment.pictures import CREDITS
from .hamming import CHECKS, SENT
from .state import CodesState
from .transmission import PICTURE, SCANNED, SHANNON_LIMIT, scan

_PLACES = {
    **{"A": (0.5, 0.52), "B": (0.1, 0.22), "C": (0.9, 0.22), "D": (0.5, 1.0)},
    **{"E": (0.5, 0.0), "F": (0.0, 1.0), "G": (1.0, 1.0)},
}
_NOISES = np.linspace(0, 15, 31)


def view(state: CodesState) -> h.Node:
    def picture(name: str, title: str, cost: str, pixels: Callable[[], np.ndarray]) -> h.Node:
        return ui.card(title, ui.picture(pixels, f"The picture: {title}"), note=cost, name=name)

    pictures = ui.row(
        picture("received", "No code", "1 bit a pixel", lambda: state.sent.received),
        picture("repetition", "Repetition", "3 bits a pixel", lambda: state.sent.by_majority),
        picture("decoded", "LDPC", "2 bits a pixel", lambda: state.sent.beliefs[state.iteration]),
        wrap=True,
    )
    charts = ui.row(
        ui.card("Decoding", _progress(state), name="progress"),
        ui.card("The threshold", _threshold(state), name="threshold", grow=1.3),
        grow=1.1,
    )
    seven_bits = ui.row(
        ui.column(
            ui.card("", lambda: _graph(state), name="graph"),
            ui.card("", lambda: _update(state), grow=0, name="update"),
            grow=1.6,
        ),
        ui.card("Chance of 1", lambda: _table(state), name="beliefs"),
    )
    return ui.dashboard(
        ui.only(lambda: state.mode == "picture", pictures, charts),
        ui.only(lambda: state.mode == "bits", seven_bits),
        readouts=lambda: _readouts(state),
        controls=lambda: _controls(state),
    )


def _controls(state: CodesState) -> h.Node:
    shared = [ui.choice(state, "mode"), ui.transport(state), ui.slider(state, "noise")]
    if state.mode == "bits":
        return [shared, ui.hint("Click a bit to make the channel flip it.")]
    return [
        shared,
        ui.slider(state, "iterations"),
        ui.seed(state),
        ui.hint(
            f"{state.original.size:,} pixels travel as {2 * state.original.size:,} bits. Each bit is in 3 "
            f"checks, and each check has 6 bits. Grey is doubt. {CREDITS[PICTURE]}."
        ),
    ]


def _readouts(state: CodesState) -> h.Node:
    if state.mode == "bits":
        decoding = state.decoding
        wrong = sum((decoding.beliefs[bit] > 0.5) != value for bit, value in SENT.items())
        broken = sum(not decoding.satisfied(check) for check in CHECKS)
        return ui.readouts(
            ui.readout("Steps", str(state.steps), name="steps"),
            ui.readout("Bits decoded wrongly", str(wrong), tone="estimate", name="wrong-bits"),
            ui.readout("Broken checks", str(broken), name="broken"),
        )
    sent, at = state.sent, state.iteration
    wrong_pixels = "<0.1%" if 0 < sent.wrong[at] < 5e-4 else ui.percent(sent.wrong[at])
    by_majority = (sent.by_majority != state.original).mean()
    return ui.readouts(
        ui.readout("Wrong: no code", ui.percent(sent.wrong[0]), name="wrong-received"),
        ui.readout("Wrong: repetition", ui.percent(by_majority), tone="series-2", name="wrong-repetition"),
        ui.readout("Wrong: LDPC", wrong_pixels, tone="estimate", name="wrong"),
        ui.readout("Iteration", str(at), name="iteration"),
        ui.readout("Broken checks", f"{sent.broken[at]:,}", name="broken"),
    )


def _graph(state: CodesState) -> h.Node:
    decoding = state.decoding
    nodes = [
        ui.Node(
            bit,
            _PLACES[bit],
            label=f"{bit} {value}",
            share=decoding.beliefs[bit],
            ring="" if value == SENT[bit] else "bad",
            dashed_ring=True,
            description=f"received as {value}, belief in 1: {decoding.beliefs[bit]:.3f}",
            click={**ui.on("flip", bit), "aria-pressed": str(value != SENT[bit]).lower()},
        )
        for bit, value in decoding.received.items()
    ]
    checks = [
        ui.Square(
            tuple(scope),
            f"Check {check}, {'satisfied' if decoding.satisfied(check) else 'broken'}",
            label=f"{check} {'✓' if decoding.satisfied(check) else '✗'}",
            chosen=check == decoding.sender,
            notes={bit: ui.number(share) for bit, share in decoding.told.items() if check == decoding.sender},
        )
        for check, scope in CHECKS.items()
    ]
    channels = [ui.Square((bit,), f"The channel's factor on {bit}") for bit in SENT]
    return [
        ui.graph(nodes, [], squares=checks + channels, label="The code's factor graph", size=(520, 440)),
        ui.legend(
            ("ring", "estimate", "arc: belief in 1"),
            ("dashed", "bad", "flipped"),
            ("box", "muted", "the channel's factor"),
        ),
    ]


def _table(state: CodesState) -> h.Node:
    decoding = state.decoding
    rows = [
        (
            bit,
            str(value),
            str(decoding.received[bit]),
            h.span(".estimate")[ui.number(decoding.beliefs[bit])],
            h.span(".exact")[ui.number(decoding.exact[bit])],
        )
        for bit, value in SENT.items()
    ]
    return ui.data_table(("Bit", "Sent", "Got", "Belief", "Exact"), rows, label="Beliefs and exact marginals")


def _update(state: CodesState) -> h.Node:
    decoding = state.decoding
    if not decoding.sender:
        return ui.hint(
            "Press Step, and one check writes to its four bits. Until then, each trusts the channel."
        )
    heard, told = (
        ", ".join(f"{bit}\N{NBSP}{ui.number(share)}" for bit, share in each.items())
        for each in (decoding.heard, decoding.told)
    )
    return ui.hint(h.strong[f"Check {decoding.sender}"], f" hears {heard}. It answers {told}.")


def _progress(state: CodesState) -> h.Node:
    def course() -> tuple[np.ndarray, np.ndarray]:
        return np.arange(state.iteration + 1), 100 * state.sent.wrong[: state.iteration + 1]

    return ui.plot(
        *ui.trail(course),
        label="The share of wrong pixels after each iteration",
        x_label="Iterations",
        y_label="Wrong pixels, %",
        x_range=lambda: (-0.3, max(20, 1.02 * state.sent.wrong.size)),
        y_range=lambda: (-0.3, 1.25 * state.noise + 0.5),
    )


def _threshold(state: CodesState) -> h.Node:
    def scanned() -> tuple[tuple[float, ...], np.ndarray]:
        return SCANNED, 100 * scan()

    def present() -> tuple[list[float], list[float]]:
        return [state.noise], [100 * state.sent.wrong[state.iteration]]

    chance = _NOISES / 100
    return ui.plot(
        ui.line(lambda: (_NOISES, _NOISES), "No code", "muted"),
        ui.line(lambda: (_NOISES, 100 * chance**2 * (3 - 2 * chance)), "Repetition", "series-2", dashed=True),
        ui.line(scanned, "LDPC"),
        ui.points(scanned),
        ui.points(present, "This run", "ink", shape="triangle"),
        ui.marker(lambda: SHANNON_LIMIT, "Shannon’s limit", "exact"),
        label="The share of wrong pixels against the noise. LDPC has none until about 8%, and then many.",
        x_label="Noise p, %",
        y_label="Wrong pixels, %",
        x_range=(0, 15.3),
        y_range=(-0.5, 16),
    )
