import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

import htpy as h
import numpy as np
from numpy.typing import ArrayLike

from mrf_core.variational import Approximation

from ... import ui
from .drawing import draw
from .state import COUPLINGS, Answers, MessagesState

_METHODS = {"propagation": ("Propagation", "estimate"), "mean_field": ("Mean field", "series-2")}


def view(state: MessagesState) -> h.Node:
    def stepping() -> bool:
        return state.mode != "coupling"

    return ui.dashboard(
        ui.row(
            ui.column(
                ui.card("", lambda: draw(state), when=stepping, name="graph"),
                ui.card(
                    "",
                    ui.live(lambda: _last_update(state), classes="working"),
                    grow=0,
                    when=stepping,
                    name="update",
                ),
                ui.card(
                    lambda: f"The marginal of {state.watched}",
                    _marginals(state),
                    when=lambda: not stepping(),
                    name="scan",
                ),
                grow=6,
            ),
            ui.column(
                ui.card(
                    "Chance of the value 1", lambda: _table(state), note="a tick marks the truth", grow=0
                ),
                ui.card(lambda: _plot_words(state)[0], _progress(state), name="plot"),
                grow=5,
            ),
        ),
        readouts=lambda: _readouts(state),
        controls=lambda: [
            ui.choice(state, "mode"),
            ui.choice(state, "model"),
            stepping() and [ui.transport(state), ui.buttons(ui.button("Skip to the end", "finish"))],
            ui.slider(state, "coupling"),
            ui.slider(state, "damping"),
            ui.slider(state, "start"),
            state.mode != "mean-field" and ui.choice(state, "node", only=state.nodes),
            ui.hint(_factors(state)),
        ],
    )


def _readouts(state: MessagesState) -> h.Node:
    answers = state.answers

    def method(key: str, stepped: bool, sign: str) -> h.Node:
        (name, tone), result = _METHODS[key], getattr(answers, key)
        status = _status(result, finished=state.done or not stepped)
        return ui.readout(f"{name}: {status}", _log_z(result.log_z, sign), tone=tone, name=_part(key))

    return ui.readouts(
        method("propagation", state.mode == "propagation", "≈"),
        method("mean_field", state.mode == "mean-field", "≥"),
        ui.readout("Exact", _log_z(answers.log_z, "="), tone="exact", name="log-z"),
    )


def _part(key: str) -> str:
    return key.replace("_", "-")


def _log_z(log_z: float, sign: str) -> h.Node:
    z = math.exp(log_z)
    return [f"ln Z {sign} {ui.number(log_z)}", h.small[f"Z {sign} {ui.significant(z, 2 if z < 1000 else 0)}"]]


def _status(result: Approximation, finished: bool) -> str:
    if result.converged:
        return f"converged in {result.iterations} iteration{'' if result.iterations == 1 else 's'}"
    if finished:
        return f"did not converge in {result.iterations} iterations"
    return f"at iteration {result.iterations + 1}, not converged"


def _factors(state: MessagesState) -> str:
    """Every table at the present coupling; equal ones are named together."""
    scopes = defaultdict(list)
    for scope, table in state.example.tables.items():
        scopes[_entries(table)].append(scope)
    tables = "; ".join(f"{', '.join(names)}\N{NBSP}{entries}" for entries, names in scopes.items())
    return f"Factors: {tables}. {state.example.credit}"


def _entries(table: ArrayLike) -> str:
    """Potentials to three digits, as in the lessons: [[9, 1], [1, 9]]."""
    parts = (_entries(each) if each.ndim else f"{float(f'{each:.3g}'):g}" for each in np.asarray(table))
    return _bracketed(parts)


def _vector(values: ArrayLike) -> str:
    return _bracketed(map(ui.number, np.ravel(values)))


def _bracketed(parts: Iterable[str]) -> str:
    return "[" + ",\N{NBSP}".join(parts) + "]"


def _last_update(state: MessagesState) -> h.Node:
    if update := state.last_update:
        node = state.nodes[update.variable]
        neighbours = ", ".join(sorted(edge.replace(node, "") for edge in state.edges if node in edge))
        return h.p[
            h.strong[f"Update of {node}. "],
            f"Its energies, averaged over its neighbours ({neighbours}), "
            f"take q from {_vector(update.previous)} to {_vector(update.belief)}.",
        ]
    if state.mode == "mean-field":
        return ui.hint("Press Step. One node refits its belief q to the beliefs of its neighbours.")
    if not state.sent:
        return ui.hint("Press Step to send one message. Until then, each is flat.")
    way = state.sent[-1]
    sender, receiver = tuple(way)
    route = _entries(state.table(way)) + (", and after damping," if state.damping else "")
    return h.p[
        h.strong[f"{sender} → {receiver}. "],
        f"Leaving out {receiver}, {sender} believes {_vector(state.gathered(way))}. Through the factor "
        f"{route} that becomes {_vector(state.message(way))}.",
    ]


def _table(state: MessagesState) -> h.Node:
    answers = state.answers

    def in_column(key: str, content: h.Node) -> h.Node:
        return ui.named(f"{_part(key)}-beliefs", content)

    def cell(key: str, node: str, exact: float) -> h.Node:
        chance = getattr(answers, key).marginals[node][1]
        meter = ui.meter(chance, _METHODS[key][1], exact=exact)
        return in_column(key, h.span(".chance")[meter, ui.number(chance)])

    rows = [
        (node, *(cell(key, node, exact) for key in _METHODS), h.span(".exact")[ui.number(exact)])
        for node, exact in zip(state.nodes, answers.chances, strict=True)
    ]
    headings = ("Node", *(in_column(key, name) for key, (name, _) in _METHODS.items()), "Exact")
    return h.div(".beliefs")[ui.data_table(headings, rows, label="Beliefs beside the exact marginals")]


def _plot_words(state: MessagesState) -> tuple[str, str, str]:
    """The title and the two axes."""
    return {
        "propagation": (f"The belief of {state.watched}", "Iterations", f"Belief in {state.watched} = 1"),
        "mean-field": ("The bound never falls", "Iterations", "ln Z"),
        "coupling": ("The error in ln Z", "Coupling strength", "Estimate − exact"),
    }[state.mode]


def _progress(state: MessagesState) -> h.Node:
    def course() -> Sequence[ArrayLike] | None:
        return state.beliefs[state.watched].points() if state.mode == "propagation" else None

    def bound() -> Sequence[ArrayLike] | None:
        return state.bound.points() if state.mode == "mean-field" else None

    def exact() -> float:
        answers = state.answers
        chance = answers.chances[state.nodes.index(state.watched)]
        return {"propagation": chance, "mean-field": answers.log_z, "coupling": 0.0}[state.mode]

    return ui.plot(
        ui.level(exact, "Exact"),
        *ui.trail(course, "Propagation"),
        *ui.trail(bound, "Mean field’s bound", "series-2"),
        *_scanned(state, lambda answers, result: (result.log_z or 0.0) - answers.log_z),
        label=lambda: f"{_plot_words(state)[0]}. The table and the readouts give the present values.",
        x_label=lambda: _plot_words(state)[1],
        y_label=lambda: _plot_words(state)[2],
        y_range=lambda: (-0.02, 1.02) if state.mode == "propagation" else (None, None),
        x_range=lambda: (0, 2) if state.scan else (-0.03, 1.02 * max(2, state.bound.points()[0][-1])),
    )


def _marginals(state: MessagesState) -> h.Node:
    def exact() -> Sequence[ArrayLike]:
        index = state.nodes.index(state.watched)
        return COUPLINGS, [answers.chances[index] for answers in state.scan]

    return ui.plot(
        *_scanned(state, lambda _, result: result.marginals[state.watched][1]),
        ui.line(exact, "Exact", "exact", dashed=True),
        label=lambda: f"Each method’s chance that {state.watched} is 1, as the coupling grows.",
        x_label="Coupling strength",
        y_label=lambda: f"P({state.watched} = 1)",
        x_range=(0, 2),
        y_range=(-0.02, 1.02),
    )


def _scanned(state: MessagesState, read: Callable[[Answers, Approximation], float]) -> list[ui.Series]:
    """A line for each method across the couplings, with a triangle wherever it did not converge."""

    def runs(key: str) -> list[tuple[float, float, bool]]:
        return [
            (coupling, read(answers, getattr(answers, key)), getattr(answers, key).converged)
            for coupling, answers in zip(COUPLINGS, state.scan, strict=False)
        ]

    def columns(rows: list[tuple[float, float, bool]]) -> Sequence[ArrayLike] | None:
        return list(zip(*rows, strict=True))[:2] or None

    def curve(key: str) -> ui.Series:
        return ui.line(lambda: columns(runs(key)), *_METHODS[key])

    return [
        ui.marker(lambda: state.coupling if state.scan else None, "This strength"),
        *map(curve, _METHODS),
        ui.points(
            lambda: columns([run for key in _METHODS for run in runs(key) if not run[2]]),
            "Not converged",
            "ink",
            shape="triangle",
        ),
    ]
