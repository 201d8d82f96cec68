"""Calls the kernels, so that the build learns the kinds of their arguments. It fails if one is left out."""

import doctest
import io
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

import mrf_core as mrf
from mrf_core import imaging, learning
from mrf_core.learning import rbm_kernels
from mrf_core.optimize import ICM
from mrf_core.optimize.moves import can_expand
from mrf_core.sampling import GibbsSampler, MetropolisSampler
from mrf_core.variational import BeliefPropagation, MeanField

from ...experiment import lab_names
from ..server.warmup import warm_up


def rehearsals() -> Iterator[Callable[[], object]]:
    """The quickest first. The others are run only for a new kernel that the first does not reach."""
    yield _solvers
    yield _examples
    for name in lab_names():
        yield partial(warm_up, name, every_choice=True)


def _examples() -> None:
    for name, module in sorted(sys.modules.items()):
        if name.startswith("mrf_core."):
            doctest.testmod(module, verbose=False)


def _solvers() -> None:
    rng = np.random.default_rng(0)
    grids = [
        mrf.grid(rng.random((side, side, states)), 1 - np.eye(states)) for side, states in [(3, 2), (32, 3)]
    ]
    ring = mrf.Model(dict.fromkeys("ABCD", 2))
    for edge in ("AB", "BA", "BC", "CD", "DA"):
        ring.add_factor(list(edge), [[2, 1], [1, 2]])
    tied = mrf.read_uai(io.StringIO("MARKOV 3  2 2 2  2  2 0 1  2 1 2  4 0 1 1 0  4 1 0 0 1"))
    for model in (*grids, ring, ring.given({"A": 0}), tied, tied.given({0: 0})):
        _solve(model)
    copies = mrf.pairwise(np.zeros((32, 2)), np.transpose(np.triu_indices(30, 1)), 1 - np.eye(2))
    for _ in range(2):  # modes to jump between, without a block and then with one
        mrf.gibbs(copies, 1)
        mrf.metropolis(copies, 1)
        copies.add_factor([30, 31], np.eye(2))
    for model in (grids[0], ring):
        mrf.graph_cut(model)
        data = mrf.exact(model).sample(10)
        for method in ("likelihood", "pseudo-likelihood"):
            learning.Fitter(model, data, method=method).sweep()
        mrf.fit(model, data, max_memory=1, tolerance=0.1)
    gappy: Any = {"A": [0, 0, 1], "B": [0, None, 1], "C": [1, 0, 0], "D": [1, None, 0]}
    mrf.log_likelihood(mrf.learn(gappy), gappy)
    learning.Fitter(ring.given({"D": 1}), gappy | {"D": [1] * 3}, method="pseudo-likelihood")
    for model in (*grids, ring):
        can_expand(model)
        mrf.expansion(model)
    code = mrf.grid(rng.random((12, 12, 2)), 1 - np.eye(2))
    code.add_parity([(0, 0), (0, 1), (1, 1)])
    for mode in ("sum", "max"):
        _ = mrf.belief_propagation(code, mode).factor_marginals
        BeliefPropagation(code, mode=mode).sweep().result()
    can_expand(tied.given({0: 0}))
    can_expand(tied)
    for wide in (grids[1], mrf.pairwise(np.zeros((80, 2)), np.transpose(np.triu_indices(80, 1)), np.eye(2))):
        with suppress(mrf.TooWide):
            mrf.exact(wide)
    spins = np.transpose(np.triu_indices(20, 1))  # too wide to eliminate quickly, so it is searched
    mrf.most_probable(mrf.pairwise(np.zeros((20, 2)), spins, np.eye(2), rng.normal(size=len(spins))))

    for method in ("metropolis", "wolff", "swendsen-wang"):
        ising = mrf.Ising(8, 2.0, method=method)
        ising.step()
        ising.trace(100)
        ising.reset()
        _ = ising.energy
        ising.packed_spins()

    picture = rng.random((4, 6))
    imaging.matching_costs(picture, picture, 2)
    imaging.Segmenter(picture).model(np.eye(4, 6, dtype=int) * [1, 2, 0, 0, 0, 0] - 1)
    rbm = learning.RBM(learning.bars_and_stripes(2), hidden=2).sweep()
    rbm.dream(1, 1)
    rbm_kernels._activate(rbm.weights.copy(), rbm.hidden_bias)
    learning.CRF(*learning.tagged_text()).sweep().tag("We watch.")


def _solve(model: mrf.Model) -> None:
    if len(model.variables) < 10:
        _ = mrf.exact(model).marginals
        mrf.most_probable(model)
    for sampler in (GibbsSampler, MetropolisSampler):
        walk = sampler(model)
        walk.step()
        walk.sweep(20).tally(20).sample(20)
    for solver in (ICM, MeanField, BeliefPropagation):
        solver(model).step()
    model.energy(mrf.icm(model).labels)
    mrf.anneal(model, 8)
    mrf.tree_reweighted(model, max_iterations=1)
    mrf.annealed_importance(model, 2)
    _ = mrf.mean_field(model).log_z
    _ = mrf.belief_propagation(model).log_z
    mrf.belief_propagation(model, mode="max")
