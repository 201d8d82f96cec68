"""A question's graph, laid out and drawn."""

from functools import lru_cache

import htpy as h
import numpy as np

from mrf_core.arrays import Floats

from ..experiment.stress import distances, hops_between, least_stress
from ..ui.graph import Edge, Node, Point, graph
from .graph import Graph

EDGE = 90  # the length that an edge would like, in the drawing's units
RADIUS = 21


def graph_figure(shape: Graph, selectable: bool = False) -> h.Node:
    """The labs' graph view, with a real check box over each node that may be selected."""
    places, (across, down) = lay_out(shape)
    margin = RADIUS + 20  # what the graph view leaves around its nodes
    width, height = round(across * EDGE + 2 * margin), round(down * EDGE + 2 * margin)
    nodes = [
        Node(name, at, fill="muted" * (name in shape.observed), ring="ink" * (name in shape.given))
        for name, at in places.items()
    ]
    link = "to" if shape.directed else "and"
    description = f"A graph with {'arrows' if shape.directed else 'edges'}: " + "; ".join(
        [
            *(f"{a} {link} {b}" for a, b in shape.edges),
            *(f"{name} is observed" for name in sorted(shape.observed)),
        ]
    )

    def box(name: str) -> h.Node:
        x, y = places[name]
        left, top = (margin + x * across * EDGE) / width, (margin + y * down * EDGE) / height
        style = f"left:{left:.2%};top:{top:.2%};width:{2 * RADIUS / width:.2%}"
        return h.input(type="checkbox", name="response", value=name, aria_label=name, style=style)

    edges = [Edge(a, b, arrow=shape.directed) for a, b in shape.edges]
    return h.div(".question-graph", style=f"--natural:{width}px;--ratio:{width / height:.4f}")[
        graph(nodes, edges, label=description, size=(width, height), radius=RADIUS),
        selectable and [box(name) for name in sorted(shape.free)],
    ]


@lru_cache(maxsize=512)
def lay_out(graph: Graph) -> tuple[dict[str, Point], Point]:
    """Each node's place in the unit square, and that square's width and height in edge lengths."""
    points = _layout(graph)
    extent = np.ptp(points, axis=0)
    places = (points - points.min(axis=0)) / np.maximum(extent, 1e-6)
    across, down = extent.tolist()
    return {name: (x, y) for name, (x, y) in zip(graph.nodes, places.tolist(), strict=True)}, (across, down)


def _layout(graph: Graph) -> Floats:
    """Distances on the page follow distances in the graph; a ring serves where that would crowd it."""
    size = len(graph.nodes)
    angles = np.pi + 2 * np.pi * np.arange(size) / size
    ring = np.column_stack([np.cos(angles), np.sin(angles)]) / (2 * np.sin(np.pi / max(size, 2)))
    if size < 3:
        return ring
    edges = [(graph.nodes.index(a), graph.nodes.index(b)) for a, b in graph.edges]
    hops = hops_between(size, edges)
    points = _level(least_stress(hops, _classical_scaling(hops) + 0.01 * ring), edges)
    points /= min(1.0, _closest(points))
    if graph.directed and sum(points[b, 1] - points[a, 1] for a, b in edges) < 0:
        points[:, 1] *= -1  # arrows read best downwards
    return points if _clearance(points, edges) > 1.5 * RADIUS / EDGE else ring


def _classical_scaling(hops: Floats) -> Floats:
    centre = np.eye(len(hops)) - 1 / len(hops)
    values, vectors = np.linalg.eigh(-0.5 * centre @ hops**2 @ centre)
    return vectors[:, -2:] * np.sqrt(np.maximum(values[-2:], 0))


def _level(points: Floats, edges: list[tuple[int, int]]) -> Floats:
    """Turn the drawing until it is low and its edges lie along the axes, with the first node on the left."""
    turned = (points @ [1, 1j]) * np.exp(1j * np.radians(np.arange(180)))[:, None]
    slant = sum(np.abs(np.sin(2 * np.angle(turned[:, a] - turned[:, b]))) ** 0.5 for a, b in edges)
    best = turned[(np.ptp(turned.imag, axis=1) + 1.5 * slant / max(len(edges), 1)).round(3).argmin()]
    return np.column_stack([best.real * (-1 if best.real[0] > 0 else 1), best.imag])


def _closest(points: Floats) -> float:
    return max(1e-9, float(distances(points)[np.triu_indices(len(points), 1)].min()))


def _clearance(points: Floats, edges: list[tuple[int, int]]) -> float:
    """How near an edge passes to a node that is not one of its ends."""
    nearest = np.inf
    for a, b in edges:
        others, along = np.delete(points, [a, b], axis=0) - points[a], points[b] - points[a]
        share = np.clip(others @ along / (along @ along), 0, 1)
        nearest = min(nearest, np.linalg.norm(others - share[:, None] * along, axis=1).min())
    return float(nearest)
