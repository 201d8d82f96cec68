"""The discrete examples and their arithmetic. `view.stages(subject)` gives each stage with its caption."""

from collections.abc import Iterator
from itertools import combinations, pairwise, product
from typing import NamedTuple

import numpy as np

import mrf_core as mrf
from mrf_core.arrays import Floats, Ints
from mrf_core.optimize import Expansion

# Four pixels in a row, with grey levels from 0 to 7. Label 0 costs the level, and label 1 what is left of 7.
GREYS, WHITE, BETA = (1, 4, 2, 6), 7, 2
SOURCE, SINK = 4, 5


def capacities() -> Ints:
    capacity = np.zeros((6, 6), int)
    capacity[SOURCE, :4], capacity[:4, SINK] = WHITE - np.array(GREYS), GREYS
    for i, j in pairwise(range(4)):
        capacity[i, j] = capacity[j, i] = BETA
    return capacity


def routes(spare: Ints) -> dict[int, tuple[int, ...]]:
    """A shortest path to each node that the source can reach along links with spare capacity."""
    found: dict[int, tuple[int, ...]] = {SOURCE: (SOURCE,)}
    queue = [SOURCE]
    for node in queue:
        for ahead in np.flatnonzero(spare[node]).tolist():
            if ahead not in found:
                found[ahead] = (*found[node], ahead)
                queue.append(ahead)
    return found


def augmentations() -> Iterator[tuple[tuple[int, ...], int, Ints]]:
    """Each augmenting path, what it carries, and the flow after it, in which flow[j, i] = -flow[i, j]."""
    capacity, flow = capacities(), np.zeros((6, 6), int)
    while path := routes(capacity - flow).get(SINK):
        amount = min(int((capacity - flow)[link]) for link in pairwise(path))
        for i, j in pairwise(path):
            flow[i, j] += amount
            flow[j, i] -= amount
        yield path, amount, flow.copy()


# A noisy picture with three labels. A pixel pays for leaving its noisy label, and a pair for differing.
NOISY = np.array(
    [["ABC".index(c) for c in row] for row in ("AAAABBB", "ACCABAB", "ACCABBB", "AAAACCC", "AAABCCC")]
)
CHANGE, POTTS = 3, BETA * (1 - np.eye(3, dtype=int))


def expansions() -> Iterator[tuple[Ints, int]]:
    """The labels and their energy, at the start and after a move to each label."""
    search = Expansion(mrf.grid(CHANGE * (NOISY[..., None] != np.arange(3)), POTTS), start=NOISY)
    for _ in range(4):
        yield search.labels, round(search.energy)
        search.step()


# The chain A - B - C.
PSI_A, PSI_AB = np.array([1, 2]), np.array([[2, 1], [1, 3]])
PSI_B, PSI_BC = np.array([3, 1]), np.array([[4, 1], [2, 3]])
FROM_A = PSI_A @ PSI_AB
PRODUCTS = (FROM_A * PSI_B)[:, None] * PSI_BC
TO_C = PRODUCTS.sum(axis=0)

RING, ORDER = ("AB", "BC", "CD", "DE", "EF", "AF"), "ACEB"


def eliminations() -> Iterator[tuple[str, str, list[str]]]:
    """Each node of the order, the clique that it makes with its neighbours, and the fill edges."""
    edges = set(RING)
    for node in ORDER:
        around = sorted(edge.replace(node, "") for edge in edges if node in edge)
        fill = [a + b for a, b in combinations(around, 2) if a + b not in edges]
        edges = {edge for edge in edges if node not in edge} | set(fill)
        yield node, "".join(sorted([node, *around])), fill


WEIGHTS = np.array([[3, 1], [2, 4]])  # one factor on two binary variables


def gibbs_matrix() -> Floats:
    """Q[x, x'] for one update of a variable that a fair coin picks. The states are 00, 01, 10, 11."""
    moves = np.zeros((2, 2, 2, 2))
    for a, b in product(range(2), repeat=2):
        moves[a, b, :, b] += WEIGHTS[:, b] / WEIGHTS[:, b].sum() / 2
        moves[a, b, a, :] += WEIGHTS[a] / WEIGHTS[a].sum() / 2
    return moves.reshape(4, 4)


# An RBM with four visible units, which have no biases, and three hidden ones.
W, HIDDEN_BIAS = np.array([[2, -1, -2], [1, 2, -1], [-1, 2, 1], [-2, -1, 2]]), -1
VISIBLE = np.array([1, 1, 0, 0])


def block_gibbs() -> tuple[Floats, Ints, Floats, Ints]:
    """P(h = 1 | v), a draw of h, P(v = 1 | h), and a draw of v."""
    rng = np.random.default_rng(0)
    up = 1 / (1 + np.exp(-(HIDDEN_BIAS + VISIBLE @ W)))
    hidden = (rng.random(3) < up).astype(int)
    down = 1 / (1 + np.exp(-(W @ hidden)))
    return up, hidden, down, (rng.random(4) < down).astype(int)


# The factors of a chain CRF: exp(score) for each word's tag, and for each tag after another.
WORDS, TAGS = ("people", "fish", "streams"), ("noun", "verb")
SUITS, FOLLOWS = np.array([[5, 1], [4, 1], [3, 1]]), np.array([[1, 3], [4, 1]])


class Passes(NamedTuple):
    forward: Ints  # the total weight of the paths into each cell
    best: Ints  # the weight of the heaviest
    came_from: Ints
    path: list[int]


def passes() -> Passes:
    forward, best, came_from = SUITS.copy(), SUITS.copy(), np.zeros_like(SUITS)
    for word in range(1, len(WORDS)):
        forward[word] *= forward[word - 1] @ FOLLOWS
        arriving = best[word - 1][:, None] * FOLLOWS
        best[word] *= arriving.max(axis=0)
        came_from[word] = arriving.argmax(axis=0)
    path = [int(best[-1].argmax())]
    for pointers in came_from[:0:-1]:
        path.insert(0, int(pointers[path[0]]))
    return Passes(forward, best, came_from, path)
