from collections.abc import Iterator
from typing import Any

import numpy as np

import mrf_core as mrf

from ..tasks import Cases, Rng, mistake, task
from .models import grid_edges, model_of, shares, tenths

_TRANSPOSED = "A table is read transposed. Its rows belong to the edge's first variable."


def _problems(rng: Rng) -> Iterator[tuple[Any, ...]]:
    for states in (2, 3):
        for written in ("01", "10", "01 21", "01 12 20", "01 21 23 30 42"):
            edges, count = [tuple(map(int, edge)) for edge in written.split()], int(max(written)) + 1
            tables = tenths(rng, (len(edges), states, states))
            yield shares(rng, count, states), tenths(rng, (count, states)), edges, tables


def _model(unary: np.ndarray, edges: Any, tables: Any, first: int = 0) -> "mrf.Model":
    factors = [*(((i,), row) for i, row in enumerate(unary)), *zip(edges, tables, strict=True)]
    return model_of(factors, energies=True, order=[first])


def _solver(q: np.ndarray, *parts: Any, first: int = 0) -> Any:
    return mrf.variational.MeanField(_model(parts[0], parts[1], parts[2], first), start=dict(enumerate(q)))


@mistake(
    "The exponential overflows. Subtract the least energy first, which changes no ratio.",
    {"(energies - energies.min())": "energies"},
)
@mistake(
    "The sign is reversed. Lower energy should be more probable.",
    {"-(energies - energies.min())": "(energies - energies.max())"},
)
@mistake("The energies are multiplied by T. Divide them by it.", {") / T)": ") * T)"})
@task(15)
def boltzmann(rng: Rng) -> Cases:
    extreme = [tenths(rng, 4) + 2000, tenths(rng, 4) - 2000, np.array([1, np.inf, 0, 2])]
    extreme.append(np.array([2000.0, -2000, -1999]))  # so that only the least will do to subtract
    for energies in (*(tenths(rng, size, 3) for size in (2, 2, 3, 3, 6)), *extreme):
        for heat in (1.0, float(rng.choice([0.5, 2, 4]))):
            model = model_of([("x", energies)], energies=True)
            yield (energies, heat), mrf.exact(model, temperature=heat).marginals["x"]


@mistake(_TRANSPOSED, {"@ table @": "@ table.T @"})
@mistake("Each edge is counted twice, once from each end.", {"+= q[i]": "+= 2 * q[i]"})
@task(15)
def expected_energy(rng: Rng) -> Cases:
    for q, *parts in _problems(rng):
        entropy = mrf.exact(model_of([((i,), row) for i, row in enumerate(q)])).entropy
        yield (q, *parts), entropy - _solver(q, *parts).log_z


@mistake("This is the free energy. The bound on ln Z is its negative.", {"entropy - ": "-entropy + "})
@mistake("The entropy has the wrong sign. It is minus the sum of q ln q.", {"= -(q": "= (q"})
@mistake("A zero in q gives 0 times log 0. That term should count as 0.", {"q[q > 0]": "q"})
@task(20)
def bound(rng: Rng) -> Cases:
    for q, *parts in _problems(rng):
        if len(q) == 3:
            q[1] = np.eye(q.shape[1])[0]
        if q.shape == (5, 3):
            q[1] = 0.4, 0, 0.6  # a row with a zero may still have entropy
        yield (q, *parts), _solver(q, *parts).log_z


@mistake(_TRANSPOSED, {"table.T @": "table @"})
@mistake(
    "It averages the potentials. Mean field averages their logarithms, the energies.",
    {"+= table @": "-= np.exp(-table) @", "+= table.T @": "-= np.exp(-table.T) @"},
)
@mistake(
    "It takes the log of the averaged potentials, as belief propagation does. Average the energies.",
    {
        "+= table @ q[b]": "-= np.log(np.exp(-table) @ q[b])",
        "+= table.T @ q[a]": "-= np.log(np.exp(-table.T) @ q[a])",
    },
)
@mistake("It misses the edges in which the variable comes second.", {"if b == i": "if False"})
@task(25)
def update(rng: Rng) -> Cases:
    for q, *parts in _problems(rng):
        for i in range(len(q)):
            yield (q, *parts, i), _solver(q, *parts, first=i).step().belief


@mistake(
    "The updates are simultaneous. Each must see those before it, or the bound can fall.",
    {"        for i in": "        old = q.copy()\n        for i in", "update(q": "update(old"},
)
@mistake(
    "The bound is taken before each sweep. Take it after.",
    {"        for i in": "        old = q.copy()\n        for i in", "bound(q": "bound(old"},
)
@task(25)
def mean_field(rng: Rng) -> Cases:
    for q, *parts in _problems(rng):
        solver, bounds = _solver(q, *parts), []
        for _ in range(30 if q.shape == (3, 3) else len(q) - 1):  # some go on after they have settled
            for _ in q:
                solver.step()
            bounds.append(solver.log_z)
        yield (q, *parts, len(bounds)), (np.array(solver.marginals.array), bounds)


def data(rng: Rng) -> dict[str, Any]:
    unary, edges = tenths(rng, (16, 2), 0.4), grid_edges(4, 4)
    models = {w: _model(unary, edges, [w * (1 - np.eye(2))] * len(edges)) for w in (0, 0.3, 0.6, 1, 1.5, 3)}
    return {"unary": unary, "edges": edges, "log_z": [(w, mrf.exact(m).log_z) for w, m in models.items()]}
