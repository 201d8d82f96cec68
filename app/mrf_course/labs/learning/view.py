from collections.abc import Callable

import htpy as h
import numpy as np

from ... import ui
from ...ui.training import score_line, score_plot, training_dashboard
from .comparison import METHODS, SIZES, Comparison
from .state import FAINTEST_EDGE, SHOWN_ROWS, LearningState

TRIANGLE = {"A": (0.5, 0), "B": (0, 1), "C": (1, 1)}


def view(state: LearningState) -> h.Node:
    def during(*tasks: str) -> Callable[[], bool]:
        return lambda: state.task in tasks

    fitting = during("fit", "edges")
    curve = score_plot(
        state,
        *score_line(state, "log_likelihood", "Fitted"),
        ui.level(lambda: state.log_likelihood(state.hidden.joint), "Hidden model"),
        y_label="Per row",
    )
    rows = ui.picture(
        lambda: state.first_rows.T[:, : 50 * 2 ** (not state.is_small)],
        f"Up to {SHOWN_ROWS} rows of the data, each drawn as a column of 0s and 1s.",
        tones=("state-0", "state-1"),
    )
    return training_dashboard(
        state,
        ui.row(
            ui.card(
                "Hidden model",
                lambda: _graph(state, state.hidden.joint, "exact", "The hidden model"),
                grow=2,
                name="hidden",
            ),
            ui.card(
                "Fitted model",
                lambda: _graph(state, state.fitted, "estimate", "The fitted model"),
                grow=2,
                when=fitting,
                name="fitted",
            ),
            ui.card("Log-likelihood of the data", curve, grow=3, when=fitting, name="curve"),
            ui.card(
                "Mean error, in bits", lambda: _errors(state), grow=5, when=during("compare"), name="errors"
            ),
            grow=3,
        ),
        ui.card(
            "The data",
            rows,
            note="the first rows, one to a column, with A on top; light is 1",
            grow=1.05,
            when=fitting,
            name="data",
        ),
        ui.row(
            ui.card(
                "Moments",
                _moments(state),
                note=lambda: ["node: P(1); edge: P(agree)", "ABC" in state.scopes and "; ABC: P(odd)"],
                when=during("fit"),
                name="moments",
            ),
            ui.card(
                "Every state",
                _joints(state),
                note=lambda: state.is_small and "with its hidden and fitted probability",
                when=during("fit"),
                name="states",
            ),
            ui.card("The coupling of every pair", _couplings(state), when=during("edges"), name="couplings"),
            ui.card("Error as the data grow", _growth(state), when=during("compare"), name="growth"),
            grow=3.4,
        ),
        readouts=lambda: _readouts(state),
        controls=lambda: _controls(state),
    )


def _controls(state: LearningState) -> h.Node:
    data = [ui.choice(state, "rows"), ui.choice(state, "method")]
    own: dict[str, h.Node] = {
        "fit": [
            ui.choice(state, "model"),
            data,
            ui.toggle(state, "copy"),
            state.is_small and ui.toggle(state, "triple"),
            ui.hint("A wider edge is a stronger coupling J. A dashed one favours disagreement."),
        ],
        "compare": ui.hint("Each step draws a fresh data set from the six spins, and fits it both ways."),
        "edges": [
            data,
            ui.slider(state, "l1"),
            ui.hint(
                f"Every pair is offered a table. It counts as an edge if |J| ends above {FAINTEST_EDGE}."
            ),
        ],
    }
    return [ui.choice(state, "task"), own[state.task]]


def _readouts(state: LearningState) -> h.Node:
    hidden = state.hidden
    if isinstance(state.learner, Comparison):
        return ui.readout("Data sets fitted both ways", f"{state.learner.steps:,}", name="sets")
    bits = ui.readout(
        "KL(hidden ‖ fitted), bits", ui.number(hidden.bits_from(state.fitted)), tone="estimate", name="kl"
    )
    if state.task == "edges":
        found = state.found
        return [
            ui.readout(
                "True edges found",
                f"{len(found.intersection(hidden.edges))} of {len(hidden.edges)}",
                name="found",
            ),
            ui.readout("False edges", len(found.difference(hidden.edges)), name="false-edges"),
            bits,
        ]
    agreement = [
        ui.readout(f"P(A=B), {name}", ui.number(hidden.moment(joint, "AB")), tone=tone, name=f"agree-{name}")
        for name, joint, tone in (
            ("data", state.frequencies, "series-1"),
            ("fitted", state.fitted, "estimate"),
            ("copied", state.copied, "series-2"),
        )
        if joint is not None
    ]
    return [agreement, ui.readout("Largest moment gap", ui.number(state.gap), name="gap"), bits]


def _graph(state: LearningState, joint: np.ndarray, tone: str, name: str) -> h.Node:
    hidden, couplings = state.hidden, state.couplings(joint)
    offered = hidden.pairs if state.task == "edges" and tone == "estimate" else hidden.edges

    def edge(pair: str) -> ui.Edge:
        size = couplings[pair]
        present, false = abs(size) > FAINTEST_EDGE, pair not in hidden.edges
        return ui.Edge(
            pair[0],
            pair[1],
            tone="rule" if not present else "bad" if false else tone,
            width=1.5 + 8 * min(abs(size), 1),
            dashed=present and size < 0,
            label=ui.number(size, 2) if state.is_small else "false" if present and false else "",
            description=f"{pair}: J = {ui.number(size, 2)}",
        )

    def shade(canvas: ui.Canvas) -> h.Node:
        size = hidden.coupling(joint, "ABC") if state.is_small else 0
        x, y = canvas.place((0.5, 0.68))
        corners = " ".join("{},{}".format(*canvas.place(at)) for at in TRIANGLE.values())
        return abs(size) > FAINTEST_EDGE and [
            h.polygon(".three-way", points=corners, style=ui.tone_style(tone)),
            h.text(x=str(x), y=str(y))[f"ABC {ui.number(size, 2)}"],
        ]

    places = TRIANGLE if state.is_small else ui.ring_positions(list(hidden.names))
    nodes = [ui.Node(node, at) for node, at in places.items()]
    return ui.graph(nodes, map(edge, offered), label=name, size=(230, 205), radius=14, under=shade)


def _moments(state: LearningState) -> h.Node:
    def of(joint: np.ndarray | None) -> tuple | None:
        return None if joint is None else (range(len(state.scopes)), state.moments(joint))

    return ui.plot(
        ui.bars(lambda: of(state.frequencies), "Data", "series-1", outline=True),
        ui.bars(lambda: of(state.fitted), "Fitted", width=0.44),
        ui.points(lambda: of(state.copied), "Copied", "series-2", shape="triangle"),
        label=lambda: f"The data's moments and the fit's. The largest gap is {state.gap:.3f}.",
        x_label="",
        y_label="Probability",
        x_range=lambda: (-0.6, len(state.scopes) - 0.4),
        y_range=(0, 1),
        x_ticks=lambda: dict(enumerate(state.scopes)),
    )


def _joints(state: LearningState) -> h.Node:
    def of(joint: np.ndarray | None) -> tuple | None:
        return None if joint is None else (range(len(joint)), joint)

    def ticks() -> dict[float, str]:
        names = ["".join(map(str, values)) for values in state.hidden.states]
        if not state.is_small:
            return {at: names[at] for at in (0, 21, 42, 63)}
        return {at: f"{names[at]}\n{state.hidden.joint[at]:.3f}\n{state.fitted[at]:.3f}" for at in range(8)}

    return ui.plot(
        ui.bars(lambda: of(state.hidden.joint), "Hidden", "exact", outline=True),
        ui.bars(lambda: of(state.fitted), "Fitted", width=0.44),
        ui.points(lambda: of(state.copied), "Copied", "series-2", shape="triangle"),
        label=lambda: (
            f"Every state's probability. The fit is {state.hidden.bits_from(state.fitted):.3f} bits off."
        ),
        x_label="",
        y_label="Probability",
        x_range=lambda: (-0.6, 7.6) if state.is_small else (-5, 68),
        y_range=(0, None),
        x_ticks=ticks,
    )


def _couplings(state: LearningState) -> h.Node:
    def of(joint: np.ndarray) -> tuple:
        return range(len(state.hidden.pairs)), list(state.couplings(joint).values())

    return ui.plot(
        ui.bars(lambda: of(state.hidden.joint), "Hidden", "exact", outline=True),
        ui.bars(lambda: of(state.fitted), "Fitted", width=0.44),
        label=lambda: f"The couplings. Edges found: {', '.join(sorted(state.found)) or 'none'}.",
        x_label="",
        y_label="Coupling J",
        x_range=(-0.6, 14.6),
        x_ticks=lambda: dict(enumerate(state.hidden.pairs)),
    )


def _comparison(state: LearningState) -> Comparison:
    assert isinstance(state.learner, Comparison)
    return state.learner


def _errors(state: LearningState) -> h.Node:
    runs = _comparison(state)
    means = [runs.mean_bits(method) + [None] * len(SIZES) for method in METHODS]
    rows = [
        (
            f"{size:,}",
            str(count),
            ui.number(full, 5),
            ui.number(pseudo, 5),
            ui.number(runs.expected_bits(size), 5),
        )
        for size, count, full, pseudo in zip(SIZES, runs.counts, *means, strict=False)
    ]
    return ui.data_table(("Rows", "Sets", "Likelihood", "Pseudo", "Theory"), rows, label="Mean KL divergence")


def _growth(state: LearningState) -> h.Node:
    def means(method: str) -> tuple:
        bits = _comparison(state).mean_bits(method)
        return SIZES[: len(bits)], bits

    def theory() -> tuple:
        return SIZES, list(map(_comparison(state).expected_bits, SIZES))

    return ui.plot(
        ui.line(theory, "Theory, for likelihood", "exact", dashed=True),
        ui.points(lambda: means(METHODS[1]), "Pseudo-likelihood", "series-2", shape="box"),
        ui.points(lambda: means(METHODS[0]), "Likelihood"),
        label="Mean KL divergence against the number of rows. The table above gives the values.",
        x_label="Rows of data",
        y_label="KL, bits",
        log_x=True,
        log_y=True,
        x_ticks={size: f"{size:,}" for size in SIZES},
    )
