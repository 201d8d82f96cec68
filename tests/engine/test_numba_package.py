"""The private package that holds all that the engine asks of Numba."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import mrf_core as mrf
from mrf_core._numba.elementary import exp_minus, log_of
from mrf_core._numba.lanes import LANES

ENGINE = Path(mrf.__file__).parent

# A vector of any width compiles for any processor, so the others can be forced.
WITH_OTHER_WIDTH = """
import pickle, sys
from llvmlite import ir
from mrf_core._numba import lanes
lanes.LANES = int(sys.argv[1])
lanes._VECTOR = ir.VectorType(ir.DoubleType(), lanes.LANES)
from tests.engine.test_numba_package import picture_beliefs
sys.stdout.buffer.write(pickle.dumps(picture_beliefs()))
"""


def picture_beliefs():
    rng = np.random.default_rng(0)
    weights = rng.random((16, 74)), rng.random((15, 75))  # 75 columns leave a part of a vector at any width
    model = mrf.grid(rng.random((16, 75, 3)), 1 - np.eye(3), weights)
    return [
        solve(model, max_iterations=4).marginals.flat for solve in (mrf.belief_propagation, mrf.mean_field)
    ]


@pytest.mark.parametrize("other", sorted({8, 16, 32} - {LANES}))
def test_every_lane_width_gives_the_same_beliefs(cache, other):
    environment = os.environ | {
        "NUMBA_CACHE_DIR": str(cache.mkdir(f"lanes-{other}")),
        "NUMBA_OPT": "0",  # it compiles in a fraction of the time
    }
    command = [sys.executable, "-c", WITH_OTHER_WIDTH, str(other)]
    output = subprocess.run(command, cwd=ENGINE.parent, env=environment, stdout=subprocess.PIPE, check=True)
    np.testing.assert_allclose(pickle.loads(output.stdout), picture_beliefs(), rtol=1e-12)


def test_exp_and_log_are_right_to_rounding():
    values = np.random.default_rng(0).uniform(0, 700, 2000)
    np.testing.assert_allclose(list(map(exp_minus, values)), np.exp(-values), rtol=1e-15)
    np.testing.assert_allclose(list(map(log_of, np.exp(-values))), -values, rtol=1e-14)
    assert (exp_minus(0.0), exp_minus(np.inf), log_of(1.0)) == (1, 0, 0)
