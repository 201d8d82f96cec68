"""The editor for whatever is selected: a variable, a factor, or the scope of a new factor."""

import htpy as h

from ... import ui
from ...experiment.drawing import MAX_NAME
from ...ui.tables import table_editor
from .state import BuilderState

_MOST_BOXES, _MOST_LISTED = 256, 60


def inspector(state: BuilderState) -> h.Node:
    if state.picked is not None:
        content: h.Node = [
            ui.hint(
                "Click each variable that the factor joins, in the picture or the table: one for a bias, "
                "two for an edge, or more. Then press Create."
            ),
            ui.buttons(ui.button("Cancel", "pick", False)),
        ]
    elif state.factor is not None:
        content = _factor(state, state.factor)
    else:
        content = _variable(state, state.variable or 0)
    return h.div(".scroll", tabindex=0, role="group", aria_label="The selection")[content]


def _variable(state: BuilderState, index: int) -> h.Node:
    drawing = state.drawing
    name, states, _, _, observed = drawing.variables[index]
    options = (
        h.option(value=str(place), selected=place == (-1 if observed is None else observed))[label]
        for place, label in enumerate(("(none)", *states), -1)
    )
    factors = [
        ui.button(drawing.title(factor), "select_factor", place)
        for place, factor in enumerate(drawing.factors)
        if index in factor.scope
    ]
    return [
        h.div(".fields")[
            h.label(".control")[
                h.span["Name"], h.input(ui.on("rename", index), type="text", value=name, maxlength=MAX_NAME)
            ],
            h.label(".control", title="A count, such as 3, or names, such as: no, yes")[
                h.span["States"], h.input(ui.on("set_states", index), type="text", value=", ".join(states))
            ],
            h.label(".control")[
                h.span["Evidence"], h.select(ui.on("observe", index), aria_label="Evidence")[options]
            ],
        ],
        ui.buttons(
            *factors[:_MOST_LISTED],
            ui.button("Delete variable", "remove_variable", index, disabled=len(drawing.variables) == 1),
        ),
        not factors and ui.hint("It is in no factor yet. For states, type a count or names: low, mid, high."),
    ]


def _factor(state: BuilderState, index: int) -> h.Node:
    drawing, truth = state.drawing, state.answers.truth
    factor = drawing.factors[index]
    delete = ui.buttons(ui.button("Delete factor", "remove_factor", index))
    if len(factor.entries) > _MOST_BOXES:
        size = f"{len(factor.entries):,} entries, and the editor shows up to {_MOST_BOXES}"
        return [ui.hint(f"{drawing.title(factor)} has {size}. Copy the Python to see them."), delete]
    scope = {drawing.variables[place].name: drawing.variables[place].states for place in factor.scope}
    first = sum(len(earlier.entries) for earlier in drawing.factors[:index])
    marginal = truth.exact.factor_marginals[first : first + len(factor.entries)] if truth else None
    beneath: h.Node = ["Under each: its share of the table, and its ", h.b(".exact")["true probability"], "."]
    return h.div(".table-and-notes")[
        table_editor(scope, factor.entries, "set_entry", index, marginal=marginal),
        h.div(".stack")[
            ui.hint("A 0 forbids. ", bool(truth) and h.span(data_shows="shares")[beneath]), delete
        ],
    ]
