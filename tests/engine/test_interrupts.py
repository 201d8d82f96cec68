"""Ctrl-C stops every long call within a second.

For another call, add a row to `CALLS`: a function that takes `large` and returns the call, with its input
built. The small call compiles the kernels. The large one must take well over `DELAY`.
"""

import os
import signal
import sys
import threading
import time
from functools import partial

import numpy as np
import pytest

import mrf_core as mrf
from mrf_core.lattice import TemperatureScan
from mrf_core.optimize import can_expand
from mrf_core.sampling import chains, zeros_may_trap

DELAY, ALLOWED = 0.4, 1.0  # seconds of CPU time, since a busy machine stretches the clock


def random_graph(count, degree, states):
    rng = np.random.default_rng(0)
    firsts = np.arange(count).repeat(degree // 2)
    edges = np.column_stack([firsts, (firsts + rng.integers(1, count, firsts.size)) % count])
    return mrf.pairwise(rng.random((count, states)), edges, 1 - np.eye(states))


def one_long_sweep(large):
    return random_graph(4000, 1000, 1000) if large else random_graph(5, 2, 3)


def critical_picture(large, states=2):
    side = 1000 if large else 3
    return mrf.grid(np.random.default_rng(0).normal(size=(side, side, states)), 3 - 3 * np.eye(states))


def critical_graph(large):
    grid = critical_picture(large).flat
    return mrf.pairwise(
        grid.unary.reshape(-1, 2), grid.scope_variables.reshape(-1, 2), grid.tables.reshape(2, 2)
    )


def checks(large, count, odd=False):
    length = 22 if large else 3
    model = mrf.Model(dict.fromkeys(range(count + length), 2))
    for first in range(count):
        model.add_parity(range(first, first + length), odd)
    return model


def many_labels(large):
    states = 2000 if large else 3
    return mrf.grid(np.zeros((2, 2, states)), 1 - np.eye(states))


def wide_block(large):
    side = 17 if large else 2
    model = mrf.grid(np.zeros((side, side, 2)), np.zeros((2, 2)))
    for row in range(side - 1):
        for column in range(side - 1):
            model.add_parity([(row, column), (row + 1, column), (row, column + 1)])
    return model


CALLS = {
    "graph_cut, grid": lambda large: partial(mrf.graph_cut, critical_picture(large)),
    "graph_cut, any graph": lambda large: partial(mrf.graph_cut, critical_graph(large)),
    "expansion": lambda large: partial(mrf.expansion, critical_picture(large, 3)),
    "can_expand": lambda large: partial(can_expand, many_labels(large)),
    "icm": lambda large: partial(mrf.icm, one_long_sweep(large)),
    "anneal, one sweep": lambda large: partial(mrf.anneal, one_long_sweep(large), 10),
    "anneal, many sweeps": lambda large: partial(
        mrf.anneal, random_graph(5000, 100, 2), 10**6 if large else 10
    ),
    "gibbs, one sweep": lambda large: partial(mrf.gibbs, one_long_sweep(large), 1),
    "gibbs, many sweeps": lambda large: partial(
        mrf.gibbs, random_graph(500, 400, 2), 1, burn_in=10 ** (9 * large)
    ),
    "gibbs, a wide block": lambda large: partial(mrf.gibbs, wide_block(large), 1, burn_in=10 ** (9 * large)),
    "metropolis": lambda large: partial(mrf.metropolis, one_long_sweep(large), 1),
    "chains": lambda large: partial(chains, random_graph(50, 4, 3), 1, threads=2, burn_in=10 ** (9 * large)),
    "the search for a possible state": lambda large: partial(mrf.icm, checks(large, 300, odd=True)),
    "zeros_may_trap": lambda large: partial(zeros_may_trap, checks(large, 8)),
    **{
        f"Ising, {method}": lambda large, method=method: partial(
            mrf.Ising(4096 if large else 8, 9.0, method=method).sweep, 10**6 if large else 30
        )
        for method in ("metropolis", "swendsen-wang", "wolff")
    },
    "Ising.trace": lambda large: partial(mrf.Ising(4096).trace, 1000 if large else 1, 4095 if large else 1),
    "a scan": lambda large: partial(
        TemperatureScan([512 if large else 4], [2.0, 3.0], 10**6 if large else 20).advance, 100
    ),
}


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="a process cannot send itself SIGINT")
@pytest.mark.parametrize("name", CALLS)
def test_ctrl_c_stops_a_call_within_a_second(name):
    CALLS[name](False)()
    call, ended, sent = CALLS[name](True), threading.Event(), []

    def press(due):
        while not ended.wait(0.02):
            if time.process_time() > due:
                sent.append(time.process_time())
                os.kill(os.getpid(), signal.SIGINT)
                return

    # A job in the background starts with SIGINT ignored.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=press, args=[time.process_time() + DELAY]).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            call()
    finally:
        ended.set()
        signal.signal(signal.SIGINT, handler)
    assert time.process_time() - sent[0] < ALLOWED
