"""Gibbs sampling of pairwise models against thrml.

Both sides build their model inside the timing, keep every sample, and count the marginals. thrml would
compile again for each new program, so it samples from an identical one compiled beforehand; the colouring
that it needs is not counted either.
"""

from collections.abc import Callable, Iterator

import jax
import jax.numpy as jnp
import networkx as nx
import numpy as np
import thrml
from thrml import models

import mrf_core as mrf
from benchmarks.race import Race
from mrf_core.arrays import Floats, Ints

BURN_IN, SWEEPS, SIDE = 100, 2000, 64


def graph_model(edges: Ints, unary: Floats, tables: Floats) -> mrf.Model:
    return mrf.pairwise(unary, edges, tables)


def spin_glass_model(edges: Ints, unary: Floats, tables: Floats) -> mrf.Model:
    across = edges[:, 1] - edges[:, 0] == 1
    weights = tables[across, 0, 1].reshape(SIDE, -1), tables[~across, 0, 1].reshape(-1, SIDE)
    return mrf.grid(unary.reshape(SIDE, SIDE, 2), 1 - np.eye(2), weights)


def peer_sampler(
    colours: dict[int, int], edges: Ints, unary: Floats, tables: Floats
) -> Callable[..., jax.Array]:
    count, states = unary.shape
    nodes = [(thrml.SpinNode if states == 2 else thrml.CategoricalNode)() for _ in range(count)]
    blocks = [
        thrml.Block([nodes[node] for node in range(count) if colours[node] == colour])
        for colour in set(colours.values())
    ]
    everything, ends = thrml.Block(nodes), [thrml.Block([nodes[node] for node in end]) for end in edges.T]
    if states == 2:  # spins are its fastest form
        fields, couplings = jnp.array(unary[:, 0] - unary[:, 1]) / 2, jnp.array(tables[:, 0, 1]) / 2
        factors = [models.SpinEBMFactor([everything], fields), models.SpinEBMFactor(ends, couplings)]
        conditional = models.SpinGibbsConditional()
    else:
        factors = [
            models.CategoricalEBMFactor([everything], -jnp.array(unary)),
            models.SquareCategoricalEBMFactor(ends, -jnp.array(tables)),
        ]
        conditional = models.CategoricalGibbsConditional(states)
    spec = thrml.BlockGibbsSpec(blocks, [])
    program = thrml.FactorSamplingProgram(spec, [conditional] * len(blocks), factors, [])
    start = [jnp.zeros(len(block), jnp.bool_ if states == 2 else jnp.uint8) for block in blocks]
    schedule = thrml.SamplingSchedule(BURN_IN, SWEEPS, 1)

    @jax.jit
    def marginals(key: jax.Array) -> jax.Array:
        (samples,) = thrml.sample_states(key, program, schedule, start, [], [everything])
        return jnp.stack([(samples == state).mean(axis=0) for state in range(states)], axis=1)

    return marginals


def race(name: str, graph: nx.Graph, states: int, build: Callable[..., mrf.Model] = graph_model) -> Race:
    rng, edges = np.random.default_rng(0), np.array(graph.edges)
    unary = rng.normal(size=(len(graph), states))
    tables = rng.normal(0, 0.5, (len(edges), states, states))
    if states == 2:
        tables = tables[:, :1, :1] * (1 - np.eye(2))
    colours = nx.bipartite.color(graph) if nx.is_bipartite(graph) else nx.greedy_color(graph, "smallest_last")
    terms = colours, edges, unary, tables
    compiled = peer_sampler(*terms)

    def ours() -> Floats:
        result = mrf.gibbs(build(edges, unary, tables), SWEEPS, burn_in=BURN_IN)
        return result.marginals.flat.reshape(unary.shape)

    def theirs() -> Floats:
        peer_sampler(*terms)
        return np.asarray(compiled(jax.random.key(0)))

    return Race(
        f"Gibbs, {name}, {states} states, {SWEEPS:,} sweeps",
        "thrml",
        ours,
        theirs,
        lambda a, b: np.sqrt(np.mean((a - b) ** 2)) < 1 / np.sqrt(SWEEPS),  # sampling error gives about 0.7
    )


def races() -> Iterator[Race]:
    yield race(
        f"{SIDE}² spin glass",
        nx.convert_node_labels_to_integers(nx.grid_2d_graph(SIDE, SIDE)),
        2,
        spin_glass_model,
    )
    yield race("random graph of 2,000", nx.gnm_random_graph(2000, 6000, seed=0), 2)
    yield race("random graph of 1,000", nx.gnm_random_graph(1000, 3000, seed=0), 5)
    yield race("random graph of 300", nx.gnm_random_graph(300, 900, seed=0), 16)
