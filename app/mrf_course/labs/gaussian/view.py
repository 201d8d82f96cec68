from collections.abc import Callable
from itertools import combinations

import htpy as h
import numpy as np

import mrf_core as mrf
from mrf_core.arrays import Floats

from ... import ui
from ...experiment.examples import PAIR, SQUARE
from .cloud import cloud
from .lasso import Pair
from .state import GaussianState

_BUTTERFLY = {"mec": (0, 0), "vec": (0, 1), "alg": (0.5, 0.5), "ana": (1, 0), "sta": (1, 1)}
_MOLECULES = {
    "PIP3": (0, 0),
    "plcg": (0, 0.5),
    "PIP2": (0.24, 0.24),
    "PKC": (0.2, 0.76),
    "pjnk": (0.5, 0.2),
    "P38": (0.5, 0.54),
    "PKA": (0.76, 0.36),
    "pakts473": (1, 0),
    "p44/42": (1, 0.6),
    "pmek": (0.85, 1),
    "praf": (0.48, 1),
}
_USUAL_NAMES = {
    "praf": "Raf",
    "pmek": "Mek",
    "p44/42": "Erk",
    "pakts473": "Akt",
    "pjnk": "Jnk",
    "plcg": "Plcγ",
}


def view(state: GaussianState) -> h.Node:
    def card(title: h.Node, name: str, draw: Callable, modes: Callable[[], bool], grow: float = 1) -> h.Node:
        return ui.card(title, lambda: draw(state), grow=grow, when=modes, name=name)

    def lasso() -> bool:
        return state.mode == "lasso"

    def small() -> bool:
        return not lasso()

    return ui.dashboard(
        ui.row(
            ui.column(
                card("", "graph", _graph, small),
                card("Precision Q", "precision", _precision, small, 0),
                card("Covariance Σ", "covariance", _covariance, lambda: state.mode == "matrix", 0),
                card("", "found", _found, lasso),
                grow=5,
            ),
            ui.column(
                ui.card("", cloud(state), when=small, name="cloud"),
                card("", "update", _update, lambda: state.mode == "gibbs", 0),
                card("", "moments", _moments, small, 0),
                card("", "pairs", _pairs, lasso),
                grow=6,
            ),
        ),
        card("", "credit", lambda _: ui.hint(mrf.datasets.credit(state.data)), lasso, 0),
        readouts=lambda: ui.readouts(_lasso_readouts(state) if lasso() else _readouts(state)),
        controls=lambda: [
            ui.choice(state, "mode"),
            bool(state.solver) and ui.transport(state),
            _lasso_controls(state) if lasso() else _controls(state),
        ],
    )


def _controls(state: GaussianState) -> h.Node:
    return [
        ui.preset_picker("Field", "choose", state.param.model.get_range(), state.model),
        ui.slider(state, "value", disabled=not state.observed),
        len(state.example.names) > 2 and ui.choice(state, "axes"),
        ui.buttons(ui.button("Restore the field", "restore", disabled=not (state.edits or state.observed))),
        ui.seed(state),
        ui.hint(f"The shift h is ({', '.join(map(ui.amount, state.example.shift))})."),
        ui.hint("Type in the precision matrix; 0 removes an edge. Click a node to observe it."),
    ]


def _readouts(state: GaussianState) -> h.Node:
    a, b = list(state.plotted)
    i, j = map(state.example.names.index, state.plotted)
    spread = np.sqrt(state.exact.variance[i] * state.exact.variance[j])
    correlation = state.exact.covariance[i, j] / spread if spread else None
    bound = state.solver.result().log_z if state.mode == "mean-field" else None
    return [
        ui.readout(f"Correlation of {a} and {b}", ui.number(correlation), name="correlation"),
        ui.readout("ln Z", ui.number(state.exact.log_z), tone="exact", name="log-z"),
        bound is not None
        and ui.readout("Mean field’s bound", ui.number(bound), tone="estimate", name="bound"),
        state.solver
        and ui.readout("Sweeps", [ui.amount(state.sweeps), h.small[_status(state)]], name="sweeps"),
    ]


def _status(state: GaussianState) -> str:
    if state.mode == "gibbs":
        return ""
    if state.diverged:
        return "diverged: it has no answer"
    return "converged" if state.solver.result().converged else "not converged"


def _graph(state: GaussianState) -> h.Node:
    names, precision = state.example.names, state.field.precision
    nodes = [
        ui.Node(
            name,
            (PAIR if len(names) == 2 else SQUARE)[name],
            fill="state-0" * (seen := name in state.field.evidence),
            square=seen,
            description="observed" if seen else "not observed",
            click=ui.on("observe", name),
        )
        for name in names
    ]
    edges = [
        ui.Edge(a, b, dashed=precision[i, j] > 0, description=f"Edge {a} to {b}")
        for (i, a), (j, b) in combinations(enumerate(names), 2)
        if precision[i, j]
    ]
    return ui.graph(nodes, edges, label="The graph. A dashed edge has a positive entry.", size=(360, 190))


def _matrix(state: GaussianState, values: Floats, entry: Callable[[str, float], h.Node]) -> h.Node:
    names, shares = state.example.names, abs(values) / abs(values).max()

    def row(i: int, a: str) -> h.Node:
        cells = (
            h.td(style=f"--share:{shares[i, j]:.2f}")[entry(a + b, values[i, j])] for j, b in enumerate(names)
        )
        return h.tr[h.th(scope="row")[a], cells]

    return h.table(".factor.matrix")[
        h.thead[h.tr[h.td, (h.th(scope="col")[name] for name in names)]],
        h.tbody[(row(*each) for each in enumerate(names))],
    ]


def _precision(state: GaussianState) -> h.Node:
    def box(pair: str, value: float) -> h.Node:
        look = {"type": "text", "autocomplete": "off", "aria-label": f"Q at {', '.join(pair)}"}
        return h.input(look, ui.on("edit", pair), value=f"{value:z.12g}".replace("-", "−"))

    return _matrix(state, state.field.precision, box)


def _covariance(state: GaussianState) -> h.Node:
    return _matrix(state, state.exact.covariance, lambda _, value: h.span(".entry")[ui.number(value)])


def _moments(state: GaussianState) -> h.Node:
    names = state.example.names
    rows = []
    for index, (label, exact) in enumerate([("mean", state.exact.mean), ("variance", state.exact.variance)]):
        if state.solver:
            found = state.estimate[index] if state.estimate else [None] * len(names)
            rows.append((f"Estimated {label}", *(h.span(".estimate")[ui.number(each)] for each in found)))
        rows.append((f"Exact {label}", *(h.span(".exact")[ui.number(each)] for each in exact)))
    return h.div(".beliefs")[ui.data_table(("", *names), rows, label="Means and variances")]


def _update(state: GaussianState) -> h.Node:
    if not (update := state.last_update):
        return h.div(".working")[ui.hint("Press Step to redraw one variable from its conditional.")]
    return h.div(".working")[
        h.strong[f"Update of {state.example.names[update.variable]}. "],
        f"Given the others it has mean {ui.number(update.mean)} and variance {ui.number(update.variance)}. "
        f"The draw is {ui.number(update.value)}.",
    ]


def _lasso_controls(state: GaussianState) -> h.Node:
    about = {
        "marks": "The marks of 88 students in mechanics, vectors, algebra, analysis and statistics.",
        "sachs": "The logarithms of the levels of 11 signalling molecules in 853 cells.",
    }
    return [
        ui.choice(state, "data"),
        ui.slider(state, "alpha"),
        ui.hint(about[state.data]),
    ]


def _lasso_readouts(state: GaussianState) -> h.Node:
    kept = [pair.accepted for pair in state.pairs if pair.precision]
    links = sum(pair.accepted for pair in state.pairs)
    return [
        ui.readout("Edges kept", f"{len(kept)} of {len(state.pairs)}", tone="estimate", name="kept"),
        bool(links) and ui.readout("Accepted links found", f"{sum(kept)} of {links}", name="accepted"),
    ]


def _found(state: GaussianState) -> h.Node:
    cells = state.data == "sachs"
    places = _MOLECULES if cells else _BUTTERFLY

    def edge(pair: Pair) -> ui.Edge:
        if not pair.precision:
            return ui.Edge(*pair.ends, width=1, dashed=True)
        tone = "series-2" if cells and not pair.accepted else "estimate"
        mark = "?" * (tone == "series-2")
        return ui.Edge(*pair.ends, tone, width=2 + 4 * min(abs(pair.precision), 1), label=mark)

    nodes = [ui.Node(name, at, _USUAL_NAMES.get(name), square=cells) for name, at in places.items()]
    edges = [edge(pair) for pair in reversed(state.pairs) if pair.precision or pair.accepted]
    keys = [
        ("line", "estimate", "Accepted"),
        ("line", "series-2", "Not accepted (?)"),
        ("dashed", "edge", "Missed"),
    ]
    label = "The graph that the lasso keeps. The table of pairs lists its edges."
    return [
        ui.graph(nodes, edges, label=label, size=(380, 300), radius=17 if cells else 24),
        cells and ui.legend(*keys),
    ]


def _pairs(state: GaussianState) -> h.Node:
    rows = [
        (
            "–".join(_USUAL_NAMES.get(name, name) for name in pair.ends) + " (accepted)" * pair.accepted,
            ui.number(pair.correlation),
            ui.number(pair.partial),
            ui.named(
                "fitted", h.span(".estimate")[ui.significant(pair.precision, 4)] if pair.precision else "0"
            ),
        )
        for pair in state.pairs
    ]
    headings = ("Pair", "Correlation", "Partial", ui.named("fitted", "Lasso’s Q"))
    return ui.data_table(headings, rows, label="Each pair of columns")
