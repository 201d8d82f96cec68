"""`most_probable` where elimination is slow or out of reach."""

import itertools

import numpy as np
import pytest

import mrf_core as mrf
from mrf_core.elimination import mode
from mrf_core.elimination.tree import MAX_MEMORY, Tree
from support.oracle import enumerate_model, random_model
from support.reference import REFERENCE, needs_reference


def eliminated(model):
    return model.energy(Tree(model, None, MAX_MEMORY).best())


@pytest.fixture(params=[0, 300])
def search(request, monkeypatch):
    """The least energy by the search alone, in short slices, eliminating nothing or only the tiny."""
    monkeypatch.setattr(mode, "QUICK_COST", request.param)
    monkeypatch.setattr(mode, "QUICK_COST_PER_ENTRY", 0)
    monkeypatch.setattr(mode, "_FIRST_WORK", 1e12)
    monkeypatch.setattr(mode, "SLICE_WORK", 2000)
    return lambda model: mrf.most_probable(model).energy


def on_edges(rng, counts, scopes, kind):
    """Real energies, whole ones that tie, tenths that nearly do, or clashes: hard, huge or near overflow."""
    model = mrf.Model(dict(enumerate(map(int, counts))))
    for scope in [*([i] for i in range(len(counts))), *scopes]:
        shape = [counts[i] for i in scope]
        table = (
            rng.normal(size=shape) if kind not in (1, 2) else rng.integers(-1, 2, shape) / (1, 10)[kind - 1]
        )
        if kind > 2:
            table[rng.random(shape) < 0.12] = (np.inf, 1e9, 1e18, 1e300)[kind - 3]
        model.add_energy(scope, table)
    return model


def test_the_search_matches_enumeration(search):
    for seed in range(120):
        shape = {"variables": 2 + seed % 7, "factors": 3 + seed % 23, "max_states": 4, "max_arity": 4}
        model = random_model(seed, **shape, zeros=0.15 * (seed % 3 == 0), min_states=1)
        if seed % 4 == 1:
            model = model.given({"x1": model.variables.states_at(1)[-1]})
        if (least := enumerate_model(model).energies.min()) == np.inf:
            with pytest.raises(mrf.Refusal, match=r"[Nn]o assignment is possible"):
                search(model)
        else:
            assert search(model) == pytest.approx(least, rel=1e-12, abs=1e-12), seed


def test_the_search_matches_elimination_with_ties_and_clashes(search, seeds=range(63)):
    for seed in seeds:
        rng = np.random.default_rng(seed)
        if seed % 3 == 0:
            counts, scopes = rng.integers(2, 5, 8), itertools.combinations(range(8), 2)
        else:
            counts = rng.integers(2, 5, 40)
            scopes = [np.unique((i + rng.integers(0, 5, 1 + seed % 3)) % 40) for i in rng.integers(0, 40, 70)]
        model = on_edges(rng, counts, scopes, seed % 7)
        try:
            least = eliminated(model)
        except mrf.Refusal:
            with pytest.raises(mrf.Refusal, match="No assignment is possible"):
                search(model)
        else:
            assert search(model) == pytest.approx(least, rel=1e-12, abs=1e-12), seed


def test_grids_with_shared_tables_weights_of_both_signs_and_evidence(search):
    for seed in range(8):
        rng, states = np.random.default_rng(seed), 2 + seed % 2
        weights = rng.normal(size=(6, 8)), rng.normal(size=(5, 9))
        model = mrf.grid(rng.normal(size=(6, 9, states)), rng.normal(size=(states, states)), weights)
        model = model.given({(2, seed): 1})
        assert search(model) == pytest.approx(eliminated(model), abs=1e-11)


def test_a_huge_offset_swallows_no_small_energy_in_the_search(search):
    model = on_edges(np.random.default_rng(0), [3] * 7, itertools.combinations(range(7), 2), 0).given({0: 1})
    best = mrf.most_probable(model).assignment
    model.add_energy([0, 3], [[0] * 3, [1e18] * 3, [0] * 3])
    assert mrf.most_probable(model).assignment == best


def test_a_wide_grid_matches_its_graph_cut():
    model = mrf.grid(np.random.default_rng(0).normal(size=(60, 60, 2)), 0.8 * (1 - np.eye(2)))
    assert mrf.most_probable(model).energy == pytest.approx(mrf.graph_cut(model).energy, abs=1e-9)


@needs_reference
def test_a_protein_has_its_published_energy():
    assert mrf.most_probable(mrf.read_uai(REFERENCE / "modes" / "pdb1aac.uai.xz")).energy == pytest.approx(
        70.575, abs=5e-4
    )


def test_a_search_in_vain_falls_back_on_elimination(monkeypatch):
    monkeypatch.setattr(mode, "_FIRST_WORK", 0)
    monkeypatch.setattr(mode, "_WORK_PER_BYTE", 0)
    model = on_edges(np.random.default_rng(0), [2] * 18, itertools.combinations(range(18), 2), 0)
    assert mrf.most_probable(model).energy == eliminated(model)


def test_a_hard_model_is_refused_with_the_call_that_gives_a_gap():
    rng, edges = np.random.default_rng(0), np.transpose(np.triu_indices(90, 1))
    glass = mrf.pairwise(np.zeros((90, 2)), edges, np.eye(2), rng.normal(size=len(edges)))
    with pytest.raises(mrf.TooWide, match=r'width 89.*tree_reweighted\(model, mode="max"\)'):
        mrf.most_probable(glass, max_memory=2**24)
