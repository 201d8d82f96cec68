from collections.abc import Callable, Sequence

import htpy as h
import numpy as np
from numpy.typing import ArrayLike

from mrf_core.special import softmax

from ... import ui
from .state import LENGTHS, BoundsState

_METHODS = {
    "mean-field": ("Mean field", "series-2", "≥"),
    "bethe": ("Bethe", "estimate", "≈"),
    "reweighted": ("Reweighted trees", "series-1", "≤"),
}
_ANNEALED = "series-4"
_STATES = ("state-0", "state-1")
_RAMP = ("state-0", "white", "state-1")
_Columns = Sequence[ArrayLike] | None


def view(state: BoundsState) -> h.Node:
    methods = ((name, title, tone) for name, (title, tone, _) in _METHODS.items())
    energies = ("energy", "Best labelling", "estimate"), ("bound", "Lower bound", "series-1")
    log_z = ui.row(
        ui.card("Closing in on ln Z", _by_sweep(state, "ln Z", *methods), grow=1.6, name="bracket"),
        ui.card("Annealed", _annealing(state), note="95% intervals", name="annealing"),
        ui.card("Weights", _weights(state), note=lambda: _effective(state), name="weights"),
        grow=2,
    )
    chances = ui.row(*(_chances(state, name) for name in (*_METHODS, "exact")), wrap=True)
    energy = ui.row(
        ui.card("Labelling", _labelling(state), note="bars: broken edges", name="labelling"),
        ui.card(
            "Closing in on the least energy", _by_sweep(state, "Energy", *energies), grow=1.2, name="squeeze"
        ),
    )
    triangle = ui.row(ui.card("Which marginals are possible?", _polytope(state), name="polytope"))
    return ui.dashboard(
        ui.only(
            lambda: state.show == "log-z",
            log_z,
            ui.card("Chance of spin +1", chances, note="blue is 0, white ½ and yellow 1"),
        ),
        ui.only(lambda: state.show == "energy", energy),
        ui.only(lambda: state.show == "triangle", triangle),
        readouts=lambda: ui.readouts(_READOUTS[state.show](state)),
        controls=lambda: _controls(state),
    )


def _controls(state: BoundsState) -> h.Node:
    if state.show == "triangle":
        note = "Three spins A, B and C, each pair with the coupling −J, so that it prefers to differ."
        return [ui.choice(state, "show"), ui.slider(state, "coupling"), ui.hint(note)]
    couplings = {
        "glass": "Each coupling is J times a normal draw.",
        "ferromagnet": "Each coupling is J times the size of a normal draw.",
        "tree": "The spin glass, with no vertical edges but those of the first column.",
    }
    return [
        ui.choice(state, "show"),
        ui.transport(state),
        ui.choice(state, "model"),
        ui.choice(state, "size"),
        ui.slider(state, "coupling"),
        ui.slider(state, "field"),
        state.show == "log-z" and ui.choice(state, "length"),
        ui.seed(state),
        ui.hint(couplings[state.model], " Each field is h times a normal draw, and T = 1."),
    ]


def _exact(state: BoundsState, label: str) -> h.Node:
    value = "too wide" if state.exact is None else ui.number(state.exact, 2)
    return ui.readout(label, value, tone="exact", name="exact")


def _log_z_readouts(state: BoundsState) -> h.Node:
    def method(name: str) -> h.Node:
        (title, tone, sign), result = _METHODS[name], state.results[name]
        return ui.readout(title, f"ln Z {sign} {ui.number(result.log_z, 2)}", tone=tone, name=name)

    estimate, shown = state.estimates.get(state.length), h.span["—"]
    if estimate is not None:
        error = "collapsed" if estimate.collapsed else f"± {ui.number(estimate.log_z_error, 2)}"
        shown = h.span[ui.number(estimate.log_z, 2), h.small[error]]
    annealed = ui.readout(f"Annealed, {state.length} steps", shown, tone=_ANNEALED, name="annealed")
    return [*map(method, _METHODS), annealed, _exact(state, "Exact ln Z")]


def _energy_readouts(state: BoundsState) -> h.Node:
    found = state.results["mode"]
    proved = found.gap <= 1e-9 * abs(found.energy)
    return [
        ui.readout("Energy found", ui.number(found.energy, 2), tone="estimate", name="energy"),
        ui.readout("Lower bound", ui.number(found.lower_bound, 2), tone="series-1", name="bound"),
        ui.readout("Gap", [ui.number(found.gap, 2), proved and h.small["proved best"]], name="gap"),
        _exact(state, "Exact minimum"),
    ]


def _triangle_readouts(state: BoundsState) -> h.Node:
    exact, bethe = state.triangle
    return [
        ui.readout("Exact P(A ≠ B)", ui.number(exact), tone="exact", name="exact"),
        ui.readout("Bethe’s belief", ui.number(bethe), tone="estimate", name="bethe"),
    ]


_READOUTS = {"log-z": _log_z_readouts, "energy": _energy_readouts, "triangle": _triangle_readouts}


def _by_sweep(state: BoundsState, quantity: str, *curves: tuple[str, str, str]) -> h.Node:
    """Each curve is (trace, label, tone)."""

    def curve(name: str, label: str, tone: str) -> list[ui.Series]:
        return ui.trail(lambda: state.traces[name].points(), label, tone, dashed=name == "bethe")

    return ui.plot(
        ui.level(lambda: state.exact, "Exact"),
        *(series for each in curves for series in curve(*each)),
        label=f"{quantity} by sweep. The readouts give the present values.",
        x_label="Sweeps",
        y_label=quantity,
        x_range=lambda: (-0.02 * max(5, state.sweeps), 1.02 * max(5, state.sweeps)),
    )


def _annealing(state: BoundsState) -> h.Node:
    def runs(collapsed: bool) -> Callable[[], _Columns]:
        def columns() -> _Columns:
            rows = [
                (length, each.log_z, 1.96 * each.log_z_error)[: 2 if collapsed else 3]
                for length, each in state.estimates.items()
                if each.collapsed == collapsed
            ]
            return list(zip(*rows, strict=True)) or None

        return columns

    return ui.plot(
        ui.level(lambda: state.exact, "Exact"),
        ui.points(runs(False), "Estimate", _ANNEALED, errors=True),
        ui.points(runs(True), "Collapsed", "muted", shape="triangle"),
        label="Annealed importance sampling’s estimate of ln Z, for runs of each length.",
        x_label="Annealing steps",
        y_label="ln Z",
        x_range=(LENGTHS[0] / 1.5, LENGTHS[-1] * 1.5),
        log_x=True,
        x_ticks={length: str(length) for length in LENGTHS},
    )


def _effective(state: BoundsState) -> str:
    estimate = state.estimates.get(state.length)
    return f"{estimate.effective_chains:.1f} effective" if estimate else "not yet run"


def _weights(state: BoundsState) -> h.Node:
    def shares() -> _Columns:
        if (estimate := state.estimates.get(state.length)) is None:
            return None
        return np.arange(1, estimate.log_weights.size + 1), np.sort(softmax(estimate.log_weights))[::-1]

    return ui.plot(
        ui.bars(shares, tone=_ANNEALED),
        label="Each chain’s share of the total weight, from the heaviest to the lightest.",
        x_label="Chains, heaviest first",
        y_label="Share of the weight",
        y_range=(0, None),
    )


def _chances(state: BoundsState, name: str) -> h.Node:
    def pixels() -> np.ndarray | None:
        return state.lattice.chances if name == "exact" else state.results[name].marginals.array[..., 1]

    def summary() -> str:
        own, exact = pixels(), state.lattice.chances
        if own is None or exact is None:
            return "too wide" if name == "exact" else ""
        return "" if name == "exact" else f"off by {np.abs(own - exact).mean():.2f}"

    title = _METHODS[name][0] if name in _METHODS else "Exact"
    picture = ui.picture(pixels, lambda: f"{title}: each spin’s chance of +1. {summary()}", tones=_RAMP)
    return ui.card(
        title.removesuffix(" trees"),
        lambda: ui.hint(summary() or "\N{NBSP}"),
        picture,
        name=f"{name}-chances",
    )


def _labelling(state: BoundsState) -> h.Node:
    def labels() -> np.ndarray:
        return state.results["mode"].labels

    def broken() -> list[str]:
        """A bar on the border of each pair of spins that goes against its coupling."""
        spins = 2 * labels() - 1
        across = np.argwhere(state.lattice.across * spins[:, :-1] * spins[:, 1:] < 0)
        down = np.argwhere(state.lattice.down * spins[:-1] * spins[1:] < 0)
        return [f"M{x + 1} {y}.2v.6" for y, x in across] + [f"M{x}.2 {y + 1}h.6" for y, x in down]

    def bars() -> h.Node:
        line = {"d": "".join(broken()), "stroke-linecap": "round"}
        return [h.path(line, stroke=tone, stroke_width=w) for tone, w in [("black", ".24"), ("white", ".12")]]

    return ui.picture(
        labels,
        lambda: f"The best labelling, which breaks {len(broken())} edges.",
        tones=_STATES,
        overlay=bars,
    )


def _polytope(state: BoundsState) -> h.Node:
    return ui.plot(
        ui.line(lambda: ([0, 1, 1, 0, 0], [0, 0, 1, 1, 0]), "Locally consistent", "muted", dashed=True),
        ui.band(lambda: ([0, 1], [0, 0.5], [1, 0.5]), "Possible", "exact"),
        ui.points(lambda: [[state.triangle[0]]] * 2, "Exact", "exact", shape="box"),
        ui.points(lambda: [[state.triangle[1]]] * 2, "Bethe"),
        label="In the unit square, the possible marginals fill the triangle (0, 0), (0, 1), (1, ½).",
        x_label="P(A ≠ B)",
        y_label="P(B ≠ C) = P(C ≠ A)",
        x_range=(-0.03, 1.03),
        y_range=(-0.03, 1.03),
    )
