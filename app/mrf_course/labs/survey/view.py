from collections import Counter
from textwrap import wrap
from urllib.parse import urlencode

import htpy as h
import numpy as np

from ... import ui
from .data import count_rows
from .fits import NO_EDGES, SWEEPS, strength
from .places import Point, places
from .state import SurveyState

_SIZE, _RADIUS = (500, 480), 10
_NAMES = 0.19  # the share of the drawing's width that the names take on each side
_LETTERS = 13  # on each of a name's two lines
_MOST_LISTED = 200
_UNTABBED = {"tabindex": "-1"}  # the keyboard has the lists of edges and names, in far fewer stops


def view(state: SurveyState) -> h.Node:
    return ui.dashboard(
        ui.row(
            ui.card(lambda: _graph_title(state), lambda: _graph(state), grow=1.6, name="graph"),
            ui.column(
                ui.card(lambda: f"Mean {_score(state)} of a row", _curve(state), grow=1.5, name="curve"),
                ui.card("An edge's table", lambda: _table(state), name="table"),
            ),
            ui.card(lambda: _member_title(state), lambda: _member(state), name="member"),
        ),
        ui.named("credit", ui.live(lambda: ui.credit(state.survey.caption))),
        readouts=lambda: _readouts(state),
        controls=lambda: _controls(state),
    )


def _score(state: SurveyState) -> str:
    return "log pseudo-likelihood" if state.survey.is_wide else "log-likelihood"


def _readouts(state: SurveyState) -> h.Node:
    fit, count, survey = state.fit, len(state.survey.variables), state.survey
    left, total = len(state.jobs), len(state.ladder) + 2
    label = "Fitting" if state.running else "Paused"
    return ui.readouts(
        ui.readout("Edges", f"{len(fit.edges):,} of {count * (count - 1) // 2:,}", name="edges"),
        ui.readout(
            f"Training, {count_rows(survey.training):,} rows", ui.number(fit.training, 2), name="training"
        ),
        ui.readout(
            f"Held out, {count_rows(survey.held_out):,} rows",
            ui.number(fit.held_out, 2),
            tone="estimate",
            name="held-out",
        ),
        ui.readout("Tree, held out", ui.number(state.tree.held_out, 2), name="tree"),
        ui.readout("Independent, held out", ui.number(state.scores[NO_EDGES][1], 2), name="independent"),
        ui.readout(
            label if left else "Cross-validated λ",
            h.progress(".training", max=total, value=total - left, aria_label=label)
            if left
            else f"{state.best:g}",
            name="best",
        ),
    )


def _controls(state: SurveyState) -> h.Node:
    survey, sparse = state.survey, state.structure == "sparse"
    packed, kept = state.builder
    run = {"type": "button", "data-settings": f"running={str(not state.running).lower()}"}
    return [
        ui.choice(state, "structure"),
        ui.slider(state, "penalty", disabled=not sparse),
        ui.buttons(
            h.button(run, data_running=state.running, data_control="use_best")[
                "Pause the fitting" if state.running else "Continue"
            ]
            if state.jobs
            else ui.button("Use the cross-validated λ", "use_best")
        ),
        ui.choice(state, "rows"),
        not state.uploaded and ui.toggle(state, "party"),
        ui.seed(state),
        ui.buttons(
            ui.upload("Upload a CSV file", "upload", accept=".csv,.tsv,.txt,.gz", named=True),
            bool(state.uploaded) and ui.button("Back to the votes", "use_votes"),
            ui.button("Copy Python", "copy_python"),
            h.a(".button", href=f"app?{urlencode({'lab': 'builder', 'model': packed})}")[
                "Open in the builder"
            ],
        ),
        not state.uploaded
        and ui.hint("Your file needs a named column for each question, and a row for each person."),
        h.div(".scroll.remarks", tabindex=0, role="group", aria_label="About your file")[
            map(ui.hint, survey.remarks),
            survey.is_wide
            and ui.hint(
                "With so many questions Z can be out of reach. So the score asks how well each answer is "
                "predicted from the row's others, with gaps sampled. The penalty goes no lower than "
                f"{state.least:.3f}, where edges are mostly chance."
            ),
            kept < len(survey.variables)
            and ui.hint(
                f"The builder gets the {kept} questions nearest the chosen edge, given the commonest answer "
                "to each of the others."
            ),
        ]
        if state.uploaded
        else None,
    ]


def _graph_title(state: SurveyState) -> h.Node:
    penalty, drawn, count = state.shown_penalty, len(state.drawn), len(state.survey.variables)
    note = f"{drawn} of {count} questions, around the chosen edge" if drawn < count else "press an edge"
    if not state.fit.edges:
        return "The graph with no edges"
    return ["The Chow-Liu tree " if penalty is None else f"The graph at λ = {penalty:g} ", h.small[note]]


def _graph(state: SurveyState) -> h.Node:
    variables, hidden = state.survey.variables, state.hidden_columns
    at = {
        index: (_NAMES + (1 - 2 * _NAMES) * x, 1.14 * y - 0.07)
        for index, (x, y) in places(state.tree.edges, state.drawn).items()
    }
    nodes = [
        ui.Node(
            index,
            place,
            label="?" if index in hidden else "",
            description=f"{variables[index]}: {'show' if index in hidden else 'hide'} its answer",
            click=ui.on("toggle_hidden", index) | _UNTABBED,
        )
        for index, place in at.items()
    ]
    edges = [
        ui.Edge(
            a,
            b,
            tone="estimate" if (a, b) == state.pair else "edge",
            width=min(0.6 + 5 * strength(table), 9) + 2 * ((a, b) == state.pair),
            dashed=variables.states_at(a) == variables.states_at(b) and bool(np.trace(table) < 0),
            description=f"Edge {variables[a]} to {variables[b]}",
            click=ui.on("choose_edge", f"{a + 1}-{b + 1}") | _UNTABBED,
        )
        for (a, b), table in sorted(state.fit.edges.items(), key=lambda edge: strength(edge[1]))
        if a in at and b in at
    ]

    def names(canvas: ui.Canvas) -> h.Node:
        labels = state.survey.labels
        return [_name(labels[index], canvas.place(place), place[0] > 0.5) for index, place in at.items()]

    return [
        ui.graph(nodes, edges, label="The learned graph", size=_SIZE, radius=_RADIUS, over=names),
        ui.legend(("line", "edge", "Wider is stronger"), ("dashed", "edge", "Favours unlike answers")),
    ]


def _name(name: str, at: Point, right: bool) -> h.Node:
    lines = wrap(name, _LETTERS)
    lines[1:] = [lines[1][: _LETTERS - 1] + "…"] if len(lines) > 2 else lines[1:]
    x, rise = f"{at[0] + (_RADIUS + 5) * (1 if right else -1):.1f}", 0.55 * (len(lines) - 1)
    return h.text(class_=["column-name", {"right": right}], y=f"{at[1]:.1f}", aria_hidden="true")[
        (h.tspan(x=x, dy="1.1em" if index else f"{-rise}em")[line] for index, line in enumerate(lines))
    ]


def _curve(state: SurveyState) -> h.Node:
    def scores(which: int) -> tuple[list[float], list[float]]:
        penalties = sorted(state.scores)
        return penalties, [state.scores[penalty][which] for penalty in penalties]

    return ui.plot(
        ui.line(lambda: scores(0), "Training", "muted"),
        ui.line(lambda: scores(1), "Held out"),
        ui.points(lambda: scores(1)),
        ui.level(lambda: state.tree.held_out, "Tree", "series-3"),
        ui.level(lambda: state.scores[NO_EDGES][1], "Independent", "series-4"),
        ui.marker(lambda: state.shown_penalty),
        label=lambda: f"The {_score(state)} against the penalty. The readouts give its present values.",
        x_label="Penalty λ",
        y_label="",
        x_range=lambda: (0.9 * state.least, 1.1),
        x_ticks={0.01: "0.01", 0.03: "0.03", 0.1: "0.1", 0.3: "0.3", 1: "1"},
        log_x=True,
    )


def _table(state: SurveyState) -> h.Node:
    variables, edges, (a, b) = state.survey.variables, state.fit.edges, state.pair
    strongest = sorted(edges, key=lambda edge: -strength(edges[edge]))[:_MOST_LISTED]
    labels = state.survey.labels
    options = {f"{labels[i]} – {labels[j]}": f"{i + 1}-{j + 1}" for i, j in [*strongest, (a, b)]}
    counts = Counter(
        zip(state.survey.training[variables[a]], state.survey.training[variables[b]], strict=True)
    )
    table = np.exp(edges.get((a, b), np.zeros(variables.cardinalities[[a, b]])))
    rows = (
        [
            str(down),
            *(
                [ui.number(entry, 2), " ", h.small[f"({counts[down, across]:,})"]]
                for across, entry in zip(variables.states_at(b), entries, strict=True)
            ),
        ]
        for down, entries in zip(variables.states_at(a), table, strict=True)
    )
    return [
        ui.preset_picker("Down – across", "choose_edge", options, f"{a + 1}-{b + 1}"),
        ui.data_table(["", *map(str, variables.states_at(b))], rows, label="The edge's factor"),
        ui.hint("" if (a, b) in edges else "No edge joins these two. ", "In brackets: training rows."),
    ]


def _member_title(state: SurveyState) -> h.Node:
    who = "person" if state.uploaded else "member"
    return [f"Held-out {who} {state.person} ", h.small["press a name to hide it"]]


def _member(state: SurveyState) -> h.Node:
    variables, hidden, (marginals, exact) = state.survey.variables, state.hidden_columns, state.prediction

    def row(index: int, name: str, answer: object) -> list[h.Node]:
        guess: h.Node = ""
        if index in hidden or answer is None:
            likeliest = variables.states_at(index)[int(marginals[name].argmax())]
            verdict = "" if answer is None else "\N{NBSP}✓" if likeliest == answer else "\N{NBSP}✗"
            guess = h.b(".estimate")[f"{likeliest} ({_percent(marginals[name].max())}){verdict}"]
        pressed = str(index in hidden).lower()
        press = h.button(ui.on("toggle_hidden", index), type="button", aria_pressed=pressed, title=name)
        return [press[state.survey.labels[index]], "—" if answer is None else str(answer), guess]

    return [
        ui.buttons(
            ui.button("Previous", "next_member", -1, repeats=True),
            ui.button("Next", "next_member", 1, repeats=True),
            ui.button("Show all" if hidden else "Hide all", "hide_all", not hidden),
        ),
        ui.data_table(
            ["Question", "Answer", "Predicted"],
            (row(index, *item) for index, item in enumerate(state.answers.items())),
            label="One held-out row",
        ),
        not exact and ui.hint(f"Estimated from {SWEEPS:,} Gibbs sweeps: rough, if much is hidden."),
    ]


def _percent(chance: float) -> str:
    return ">99%" if chance >= 0.995 else f"{chance:.0%}"
