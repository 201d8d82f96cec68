"""How models and results show themselves in a notebook."""

from collections.abc import Container, Iterable, Sequence
from html import escape
from itertools import combinations
from typing import Any

import numpy as np

from ..arrays import Ints

SHOWN_ROWS = 12
DRAWN_VARIABLES = 64


def html_table(caption: str, headings: Sequence[str], rows: Sequence[Iterable[object]], total: int) -> str:
    """A table of the first `rows` out of `total`, with every cell kept as text."""

    def row(tag: str, cells: Iterable[object]) -> str:
        style = "text-align:left;white-space:pre"
        return "<tr>" + "".join(f'<{tag} style="{style}">{escape(str(c))}</{tag}>' for c in cells) + "</tr>"

    body = [row("td", cells) for cells in rows]
    if total > len(rows):
        body.append(row("td", [f"… {total - len(rows):,} more"]))
    return f"<table><caption>{escape(caption)}</caption>{row('th', headings)}{''.join(body)}</table>"


def html_graph(names: Sequence[Any], scope_start: Ints, slots: Ints, observed: Container[int]) -> str:
    """The Markov network as SVG, with the observed variables filled in; nothing if it is too large."""
    if not 1 <= len(names) <= DRAWN_VARIABLES:
        return ""
    import networkx as nx  # slow to import, and most programs never draw

    graph = nx.empty_graph(len(names))
    for scope in np.split(slots, scope_start[1:-1]):
        graph.add_edges_from(combinations(scope.tolist(), 2))
    radius = 24 * len(names) ** 0.5 + 30
    # Faint springs between all pairs keep the pieces of a disconnected graph together.
    springs = nx.from_numpy_array(nx.to_numpy_array(graph) + 0.2 / len(names))
    at = nx.spring_layout(springs, seed=0, iterations=200, scale=radius)
    at = {node: (round(1.5 * x), round(y)) for node, (x, y) in at.items()}
    path = "".join("M{} {}L{} {}".format(*at[first], *at[second]) for first, second in graph.edges)
    nodes = "".join(
        f'<circle cx="{x}" cy="{y}" r="6" stroke="#47a" fill="{"#47a" if node in observed else "#fff"}"/>'
        f'<text x="{x}" y="{y - 10}">{escape(str(names[node])[:24])}</text>'
        for node, (x, y) in at.items()
    )
    across, down = round(1.5 * radius) + 80, round(radius) + 26
    return (
        f'<svg role="img" aria-label="The graph" viewBox="{-across} {-down} {2 * across} {2 * down}" '
        f'width="{2 * across}" style="max-width:100%" font-size="12" fill="currentColor" '
        f'text-anchor="middle"><path d="{path}" stroke="#999"/>{nodes}</svg>'
    )
