from itertools import product

import numpy as np
import pytest

from mrf_core import graphs
from mrf_course.labs.explorer.state import CLIQUES, EDGES, MODEL, NODES, ExplorerState


def test_the_cliques_and_blankets_are_those_of_the_model():
    assert graphs.maximal_cliques(MODEL) == list(map(tuple, CLIQUES))
    state = ExplorerState()
    for _ in range(20):
        state.step()
        assert state.blanket == sorted(graphs.blanket(MODEL, state.updated))


def energy(bits):
    spin = dict(zip(NODES, 2 * np.array(bits) - 1, strict=True))
    return -0.5 * sum(spin[a] * spin[b] for a, b in EDGES) - 0.3 * sum(spin.values())


@pytest.mark.parametrize("method", ["gibbs", "metropolis"])
def test_each_sampler_finds_the_joint(method):
    state = ExplorerState(temperature=2.0, speed="fast")
    state.method = method
    for _ in range(200):
        state.advance()
    weights = np.exp([-energy(bits) / 2 for bits in product((0, 1), repeat=5)])
    assert state.histogram == pytest.approx(weights / weights.sum(), abs=0.03)
    assert type(state.last_step).__name__.lower().startswith(method)


@pytest.mark.parametrize(("start", "end"), [("10101", "11111"), ("00001", "00011")])
def test_icm_takes_over_the_toggled_nodes_and_stops_at_a_local_minimum(start, end):
    state = ExplorerState(start=start[:4] + "0")
    state.toggle("E")
    state.change({"method": "icm", "running": True})
    assert state.index == int(start, 2)
    while state.running:
        state.advance()
    bits = np.array(list(end), int)
    assert state.index == int(end, 2)
    assert all(energy(bits ^ flip) > state.energy for flip in np.eye(5, dtype=int))
