import itertools
import math

import networkx as nx
import numpy as np
import pytest

import mrf_core as mrf
from mrf_core import graphs
from support.oracle import random_model

EXPLORER = nx.Graph(["AB", "AC", "BC", "BD", "CE", "DE"])


def test_cliques_blankets_and_chords():
    assert graphs.maximal_cliques(EXPLORER) == [tuple(clique) for clique in ("ABC", "BD", "CE", "DE")]
    assert graphs.blanket(EXPLORER, "D") == {"B", "E"}
    assert graphs.blanket(EXPLORER, ["D", "E"]) == {"B", "C"}
    assert not graphs.is_chordal(EXPLORER)
    assert graphs.is_chordal(nx.Graph([*EXPLORER.edges, "BE"]))


def test_a_models_graph_has_lone_variables_and_names_of_any_kind():
    model = mrf.Model({"A": 2, 7: 2, (0, 1): 2, "alone": 2})
    model.add_factor([(0, 1), "A", 7], np.ones((2, 2, 2)))
    assert graphs.maximal_cliques(model) == [("A", 7, (0, 1)), ("alone",)]
    assert graphs.blanket(model, (0, 1)) == {"A", 7}
    assert graphs.separated(model, "alone", [7, (0, 1)])


def test_open_paths_come_first_and_blocked_ones_name_their_blockers():
    found = [("".join(path.nodes), path.blocked_by) for path in graphs.paths(EXPLORER, "A", "D", "B")]
    assert found[:2] == [("ACED", ()), ("ABD", ("B",))]
    assert {nodes for nodes, _ in found[2:]} == {"ACBD", "ABCED"}
    assert len(graphs.paths(nx.grid_2d_graph(7, 7), (0, 0), (6, 6), limit=5)) == 5
    assert graphs.paths(EXPLORER, [], "A") == []


@pytest.mark.parametrize("seed", range(30))
def test_separation_paths_and_numbers_agree_on_random_tables(seed):
    model = random_model(seed, variables=6, factors=8, max_arity=2 + seed % 2)
    model = model.given({"x5": 0} if seed % 3 == 0 else {})
    question = ["x0", "x1"][: 1 + seed % 2], "x2", ["x3", "x4"][: seed % 4]
    verdict = graphs.separated(model, *question)
    assert verdict == all(path.blocked_by for path in graphs.paths(model, *question))
    assert verdict == graphs.independent(model, *question)


def test_explaining_away():
    arrows = [("rain", "wet"), ("hose", "wet"), ("wet", "slip")]
    assert graphs.d_separated(arrows, "rain", "hose")
    assert not graphs.d_separated(arrows, "rain", "hose", "slip")
    assert graphs.maximal_cliques(graphs.moralize(arrows)) == [("rain", "wet", "hose"), ("wet", "slip")]
    parity = mrf.Model(dict.fromkeys("ABC", 2))
    parity.add_factor(list("ABC"), np.indices((2, 2, 2)).sum(axis=0) % 2)
    assert graphs.independent(parity, "A", "B")
    assert graphs.conditional_mutual_information(parity, "A", "B", "C") == pytest.approx(math.log(2))


def test_moussouris_is_globally_markov_yet_has_no_edge_factors():
    table = np.zeros(16)
    table[[0b0000, 0b1000, 0b1100, 0b1110, 0b1111, 0b0111, 0b0011, 0b0001]] = 1
    model = mrf.Model(dict.fromkeys(range(4), 2))
    model.add_factor(range(4), table.reshape(2, 2, 2, 2))
    for a, b in itertools.combinations(range(4), 2):
        rest = set(range(4)) - {a, b}
        assert graphs.independent(model, a, b, rest) == graphs.separated(nx.cycle_graph(4), a, b, rest)
    # Every edge takes all four pairs of states, so edge factors could have no zero.
    assert all(mrf.exact(model).joint(edge).all() for edge in nx.cycle_graph(4).edges)


def test_information_stays_finite_when_probabilities_are_tiny():
    model = mrf.Model({"A": 2, "B": 2})
    model.add_factor(["A", "B"], [[1, 0], [0, 1e-200]])
    assert graphs.conditional_mutual_information(model, "A", "B") < 1e-190


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: graphs.separated(EXPLORER, "A", "Q"), "Unknown variable 'Q'"),
        (lambda: graphs.separated(EXPLORER, "A", "D", ["A"]), "overlap"),
        (lambda: graphs.blanket(nx.DiGraph(["AB"]), "A"), "moralize"),
        (lambda: graphs.moralize(["AB", "BA"]), "cycle"),
        (lambda: graphs.d_separated(EXPLORER, "A", "B"), "DiGraph"),
        (lambda: graphs.moralize(EXPLORER.edges), "DiGraph"),
        (lambda: graphs.moralize(np.triu(np.ones((3, 3)), 1)), "adjacency matrix"),
        (lambda: graphs.moralize([("A", None)]), "pairs"),
        (lambda: graphs.moralize([("A", ["B"])]), "pairs"),
        (lambda: graphs.moralize(mrf.Model({"AB": 2})), "pairs"),
        (lambda: graphs.moralize(5), "pairs"),
        (lambda: graphs.moralize([("A", "A")]), "cycle"),
        (lambda: graphs.is_chordal(np.eye(3)), "NetworkX graph"),
        (lambda: graphs.is_chordal(mrf.Model({None: 2})), "named None"),
        (lambda: graphs.independent(EXPLORER, "A", "B"), "Expected a Model"),
    ],
)
def test_bad_questions(call, message):
    with pytest.raises(mrf.Refusal, match=message):
        call()


@pytest.mark.parametrize("kind", [nx.Graph, nx.MultiGraph])
@pytest.mark.parametrize("seed", range(12))
def test_self_loops_and_repeated_edges_change_no_answer(seed, kind):
    plain = nx.gnp_random_graph(seed % 7, 0.5, seed)
    odd = kind(plain)
    odd.add_edges_from([*plain.edges, *((node, node) for node in plain)])
    edges = odd.number_of_edges()
    for ask in (graphs.is_chordal, graphs.maximal_cliques):
        assert ask(odd) == ask(plain)
    a, b, given = (np.array(plain)[part] for part in (slice(1), slice(1, 3), slice(3, 4)))
    assert graphs.blanket(odd, a) == graphs.blanket(plain, a.tolist())
    assert graphs.separated(odd, a, b, given) == all(p.blocked_by for p in graphs.paths(odd, a, b, given))
    assert odd.number_of_edges() == edges


def test_arrows_may_be_any_kind_of_pairs():
    import pandas as pd

    pairs = [(1, 2), (3, 2)]
    frame = pd.DataFrame(pairs, columns=["parent", "child"])
    for arrows in (
        np.array(pairs),
        frame,
        frame[["child", "parent"]],
        frame.set_axis(["From", "To"], axis=1)[["To", "From"]],
        nx.MultiDiGraph(pairs * 2),
        set(pairs),
    ):
        assert graphs.d_separated(arrows, 1, 3) and not graphs.d_separated(arrows, 1, 3, np.array(2))
        assert graphs.d_separated(arrows, [], 3)
    for arrows in (iter(pairs), nx.DiGraph(pairs).edges):
        assert graphs.moralize(arrows).has_edge(1, 3)
    assert graphs.blanket(nx.grid_2d_graph(1, 3), np.array([[0, 0], [0, 2]])) == {(0, 1)}


def test_independence_in_one_state_is_asked_of_the_observed_model():
    model = mrf.Model(dict.fromkeys("CAB", 2))
    model.add_factor(["C", "A", "B"], [[[1, 1], [1, 1]], [[9, 1], [1, 9]]])
    assert graphs.independent(model.given({"C": 0}), "A", "B")
    assert not graphs.independent(model, "A", "B", given="C")
    with pytest.raises(mrf.Refusal, match=r"model\.given"):
        graphs.independent(model, "A", "B", given={"C": 0})
