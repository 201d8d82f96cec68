"""The lessons quote what the lab shows; tests/engine/test_bounds.py checks the methods themselves."""

from functools import cache
from itertools import product

import numpy as np

import mrf_core as mrf
from mrf_course.labs.bounds.models import lattice
from mrf_course.labs.bounds.state import BoundsState
from mrf_course.labs.denoising.state import PRESETS, DenoisingState
from mrf_course.labs.stereo.state import StereoState
from support.labs import finished


@cache
def _run(**settings):
    return finished(BoundsState(running=True, **settings))


def _log_z(**settings):
    state = _run(**settings)
    values = {name: result.log_z for name, result in state.results.items()}
    return {**values, "annealed": state.estimates[1024].log_z, "exact": state.exact}


def glass():
    return _log_z()


def weak_glass():
    return _log_z(coupling=0.3)


def wide_glass():
    return _log_z(size=30, coupling=0.5)


def annealed_glass():
    hasty, slow = _run().estimates[4], _run().estimates[1024]
    assert hasty.collapsed and hasty.effective_chains < 1.5
    return {
        "hasty": hasty.log_z,
        "slow": slow.log_z,
        "error": slow.log_z_error,
        "effective": slow.effective_chains,
    }


def odd_triangle():
    weights = {s: np.exp(-(s[0] * s[1] + s[1] * s[2] + s[2] * s[0])) for s in product((-1, 1), repeat=3)}
    differ = sum(weight for s, weight in weights.items() if s[0] != s[1])
    return {"exact": differ / sum(weights.values()), "bethe": np.e / (np.e + 1 / np.e)}


def edge_chance_in_a_ring():
    return np.mean([left_out != 0 for left_out in range(5)])


def glass_mode():
    state = _run(show="energy")
    found = state.results["mode"]
    return {"energy": found.energy, "bound": found.lower_bound, "exact": state.exact}


def ferromagnet_mode():
    assert _run(show="energy", model="ferromagnet", size=30, field=1).results["mode"].gap < 1e-6
    return mrf.graph_cut(lattice("ferromagnet", 30, 1.0, 1.0, 0).model).energy


def field_gap():
    assert _run(show="energy", field=2).results["mode"].gap < 1e-6
    return {"one": _run(show="energy", field=1).results["mode"].gap}


def stereo_bound():
    state = finished(StereoState(solver="expansion"))
    assert 0.99 * state.run.energy < state.bound.value
    return state.bound.value


def denoising_bound():
    return finished(DenoisingState(**PRESETS["A photograph, edges kept"])).bound.value


def bound_after_a_move():
    from_a, from_b = np.array([0, 2]), np.array([1.5, 0])
    edge = 2 - 2 * np.eye(2) + from_a[:, None] + from_b
    return ([0, 4] - from_a).min() + ([3, 0] - from_b).min() + edge.min()
