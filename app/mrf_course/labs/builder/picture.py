"""The drawing as a graph, with an edge for each pair that shares a factor, or as its factor graph."""

from itertools import combinations

import htpy as h

from ... import ui
from ...experiment.drawing import DRAWN_WHOLE
from .state import BuilderState

_MOST_NEIGHBOURS, _MOST_SQUARES, _LONGEST_LABEL = 14, 150, 6


def is_whole(state: BuilderState) -> bool:
    return len(state.drawing.variables) <= DRAWN_WHOLE


def picture(state: BuilderState) -> h.Node:
    places = _places(state)
    radius = 21 if len(places) <= 9 else 16 if len(places) <= 20 else 12
    shown = {
        index: factor.scope
        for index, factor in enumerate(state.drawing.factors)
        if all(variable in places for variable in factor.scope)
    }
    bipartite = state.factor_graph
    scopes = {} if bipartite else shown
    on_edge = {frozenset(scope): index for index, scope in reversed(scopes.items()) if len(scope) == 2}
    squares = [index for index, scope in shown.items() if on_edge.get(frozenset(scope)) != index]
    pairs = sorted({pair for scope in scopes.values() for pair in combinations(sorted(scope), 2)})

    def edge(a: int, b: int) -> ui.Edge:
        index = on_edge.get(frozenset((a, b)))
        chosen = state.factor is not None and {a, b} <= set(shown.get(state.factor, ()))
        tone = "accent" if chosen else "edge"
        if index is None:
            return ui.Edge(a, b, tone, width=2.5 if chosen else 1.5)
        click = ui.on("select_factor", index)
        return ui.Edge(a, b, tone, 5 if chosen else 3, description=_named(state, index), click=click)

    def square(index: int) -> ui.Square:
        click, chosen = ui.on("select_factor", index), index == state.factor
        return ui.Square(shown[index], _named(state, index), chosen=chosen, joined=bipartite, click=click)

    graph = ui.graph(
        [_node(state, index, at, noted=len(places) <= 20) for index, at in places.items()],
        [edge(a, b) for a, b in pairs],
        label="The model's factor graph" if bipartite else "The model's graph",
        size=(410, 320),
        radius=radius,
        squares=[square(index) for index in squares[:_MOST_SQUARES]],
        on_blank="add_variable" if is_whole(state) else "",
    )
    return [
        graph,
        ui.legend(("line", "exact", "arc: the exact chance of the second of two states")),
        len(squares) > _MOST_SQUARES
        and ui.hint(f"Only {_MOST_SQUARES} of {len(squares):,} squares are drawn."),
    ]


def _places(state: BuilderState) -> dict[int, ui.Point]:
    drawing = state.drawing
    if is_whole(state):
        return {index: variable.at for index, variable in enumerate(drawing.variables)}
    scope = () if state.factor is None else drawing.factors[state.factor].scope
    centre = scope[0] if scope else state.variable or 0
    near = [*scope, *(other for f in drawing.factors if centre in f.scope for other in f.scope)]
    ring = sorted([other for other in dict.fromkeys(near) if other != centre][:_MOST_NEIGHBOURS])
    return {centre: (0.5, 0.5), **ui.ring_positions(ring)}


def _node(state: BuilderState, index: int, at: ui.Point, noted: bool) -> ui.Node:
    name, states, _, _, observed = state.drawing.variables[index]
    truth, long = state.answers.truth, len(name) > _LONGEST_LABEL
    chosen = index == state.variable if state.picked is None else index in state.picked
    full_name, start = name if long else "", name[: _LONGEST_LABEL - 1]
    alike = long and sum(other.name.startswith(start) for other in state.drawing.variables) > 1
    seen = "" if observed is None else f"= {states[observed]}"
    return ui.Node(
        index,
        at,
        label=f"{name[:2]}…{name[-3:]}" if alike else f"{start}…" if long else name,
        fill="" if observed is None else f"state-{observed}" if len(states) == 2 else "sunken",
        square=observed is not None and not state.factor_graph,
        share=truth.exact.marginals[name][1] if truth and len(states) == 2 and not seen else None,
        share_tone="exact",
        ring="accent" if chosen else "",
        dashed_ring=state.picked is not None,
        note=f"{full_name} {seen}".strip() if noted else "",
        short_note=seen if noted and long else None,
        description=", ".join(filter(None, (full_name, seen and f"observed {seen}"))),
        click={**ui.on("select_variable", index), "aria-pressed": str(chosen).lower()},
        drag="move" if is_whole(state) else "",
    )


def _named(state: BuilderState, index: int) -> str:
    return f"Factor {state.drawing.title(state.drawing.factors[index])}"
