"""Sum-product belief propagation against PGMax and a vectorised NumPy version.

On a grid each side sends every message ITERATIONS times, and only we gain from the structure of a truncated
table. On a random graph each makes the fewest iterations that bring it within 1e-5 of the fixed point. Our
time includes building the model; PGMax's graph is built and compiled beforehand, in its favour.
PGMax's pinned dependencies no longer resolve: install it with `uv pip install --no-deps pgmax`.
"""

from collections.abc import Callable, Iterator
from functools import partial
from types import SimpleNamespace
from typing import Any

import networkx as nx
import numpy as np

import mrf_core as mrf
from benchmarks.race import Race
from mrf_core.arrays import Floats, Ints

ITERATIONS = 50
Answer = tuple[Floats, int]  # marginals, and the iterations made


def ours(unary: Floats, table: Floats) -> Answer:
    result = mrf.belief_propagation(mrf.grid(unary, table), max_iterations=ITERATIONS, tolerance=0)
    return result.marginals.array, result.iterations


def with_numpy(unary: Floats, table: Floats) -> Answer:
    """Probabilities with the state first, so that each direction is one matrix product."""
    potentials, pair = np.exp(-unary).transpose(2, 0, 1).copy(), np.exp(-table)
    states = len(table)
    whole, head, tail = slice(None), slice(None, -1), slice(1, None)
    ways = [  # sender, receiver, table
        ((whole, whole, head), (whole, whole, tail), pair.T),
        ((whole, whole, tail), (whole, whole, head), pair),
        ((whole, head), (whole, tail), pair.T),
        ((whole, tail), (whole, head), pair),
    ]
    messages = np.ones((4, *potentials.shape))
    cavity, sent = np.empty_like(potentials), np.empty_like(potentials)
    for _ in range(ITERATIONS):
        for way, (sender, receiver, matrix) in enumerate(ways):
            np.multiply(potentials, messages[way], out=cavity)
            cavity *= messages[way ^ 2]
            cavity *= messages[way ^ 3]
            np.matmul(matrix, cavity.reshape(states, -1), out=sent.reshape(states, -1))
            np.multiply(sent[sender], 1 / sent.sum(axis=0)[sender[1:]], out=messages[way][receiver])
    beliefs = potentials * messages.prod(axis=0)
    return (beliefs / beliefs.sum(axis=0)).transpose(1, 2, 0), ITERATIONS


def compiled_pgmax(unary: Floats, edges: Ints, tables: Floats) -> Callable[[int], Floats]:
    """From a count of iterations to the marginals. It compiles once for each count."""
    import jax
    import jax.extend
    from pgmax import fgraph, fgroup, infer, vgroup

    jax.lib.xla_bridge = SimpleNamespace(get_backend=jax.extend.backend.get_backend)  # JAX has moved it
    nodes = vgroup.NDVarArray(num_states=unary.shape[1], shape=(len(unary),))
    graph = fgraph.FactorGraph(variable_groups=nodes)
    pairs = [[nodes[first], nodes[second]] for first, second in edges.tolist()]
    graph.add_factors(fgroup.PairwiseFactorGroup(variables_for_factors=pairs, log_potential_matrix=-tables))
    solver = infer.build_inferer(graph.bp_state, backend="bp")

    @partial(jax.jit, static_argnums=1)
    def marginals(evidence: jax.Array, iterations: int) -> jax.Array:
        arrays = solver.init(evidence_updates={nodes: evidence})
        arrays = solver.run(arrays, num_iters=iterations, damping=0.0, temperature=1.0)
        return infer.get_marginals(solver.get_beliefs(arrays))[nodes]

    return lambda iterations: np.asarray(marginals(-unary, iterations))


def pgmax_on_grid(unary: Floats, table: Floats) -> Callable[[], Answer]:
    edges = mrf.grid(unary, table).flat.scope_variables.reshape(-1, 2)
    solve = compiled_pgmax(unary.reshape(-1, len(table)), edges, table)
    return lambda: (solve(ITERATIONS).reshape(unary.shape), ITERATIONS)


def graph_race(count: int, states: int, degree: int = 4) -> Race:
    rng = np.random.default_rng(0)
    edges = np.array(nx.random_regular_graph(degree, count, seed=0).edges)
    unary, tables = rng.normal(size=(count, states)), rng.normal(0, 0.5, (len(edges), states, states))

    def solve(**options: Any) -> Floats:
        return mrf.belief_propagation(mrf.pairwise(unary, edges, tables), **options).marginals.array

    fixed_point = solve(tolerance=1e-12)

    def near(marginals: Floats) -> bool:
        return bool(np.abs(marginals - fixed_point).max() < 1e-5)

    our_count, their_count = (  # PGMax's schedule is the parallel one
        next(n for n in range(1, 200) if near(solve(max_iterations=n, schedule=schedule)))
        for schedule in ("sequential", "parallel")
    )
    return Race(
        f"Belief propagation, random {degree}-regular graph of {count:,}, {states} states",
        "PGMax",
        partial(solve, max_iterations=our_count),
        partial(compiled_pgmax(unary, edges, tables), their_count),
        lambda a, b: near(a) and np.allclose(a, b, atol=3e-5),
    )


def race(side: int, states: int, prior: str, peer: str, prepare: Callable[..., Callable[[], Answer]]) -> Race:
    rng = np.random.default_rng(0)
    unary = rng.normal(size=(side, side, states))
    table = 0.7 * (1 - np.eye(states)) + rng.normal(0, 0.1, (states, states))
    if prior == "truncated linear":
        table = 0.35 * np.minimum(np.abs(np.subtract.outer(range(states), range(states))), 2)
    return Race(
        f"Belief propagation, {side}² grid, {states} labels, {prior}",
        peer,
        lambda: ours(unary, table),
        prepare(unary, table),
        lambda a, b: np.allclose(a[0], b[0], atol=1e-3),
        work=lambda answer: answer[1],
    )


def races() -> Iterator[Race]:
    for job in [(256, 2, "dense"), (128, 16, "dense"), (128, 16, "truncated linear")]:
        yield race(*job, "NumPy", lambda *terms: partial(with_numpy, *terms))
    for job in [(128, 2, "dense"), (48, 16, "dense")]:  # last, so that the rows above appear without it
        yield race(*job, "PGMax", pgmax_on_grid)
    for count, states in [(5000, 2), (2000, 5), (500, 16)]:
        yield graph_race(count, states)
