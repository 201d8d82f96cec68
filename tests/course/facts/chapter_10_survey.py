"""The votes, scored by enumeration. Only the sparse graphs come from the engine."""

from functools import cache
from itertools import combinations

import networkx as nx
import numpy as np

import mrf_core as mrf

VOTES = mrf.datasets.votes()
REPUBLICAN = np.array(VOTES.pop("party")) == "republican"
ROWS = np.array([[{"n": 0, "y": 1, None: -1}[vote] for vote in column] for column in VOTES.values()]).T
TRAINING, HELD_OUT = np.delete(ROWS, np.s_[4::5], axis=0), ROWS[4::5]
SUBSETS = {"all": TRAINING, "whole": TRAINING[TRAINING.min(axis=1) >= 0]}


def _score(factors):
    """Of the held-out rows, under a product of (scope, table)."""
    joint = np.ones((2,) * 16)
    for scope, table in factors:
        shape = [2 if axis in scope else 1 for axis in range(16)]
        joint = joint * np.transpose(table, np.argsort(scope)).reshape(shape)
    seen = [joint[tuple(slice(None) if vote < 0 else vote for vote in row)].sum() for row in HELD_OUT]
    return np.log(seen / joint.sum()).mean()


def _counts(rows, *columns):
    counts, shown = np.zeros((2,) * len(columns)), rows[:, columns]
    np.add.at(counts, tuple(shown[shown.min(axis=1) >= 0].T), 1)
    return counts


def _tree(rows):
    graph = nx.Graph()
    for pair in combinations(range(16), 2):
        joint = _counts(rows, *pair) / _counts(rows, *pair).sum()
        ratio = joint / np.outer(joint.sum(axis=1), joint.sum(axis=0))
        graph.add_edge(*pair, weight=(joint * np.log(np.where(joint, ratio, 1))).sum())
    tree = nx.maximum_spanning_tree(graph)
    assert rows is not TRAINING or max(tree, key=tree.degree) == list(VOTES).index("el-salvador-aid")
    tables = [(edge, _counts(rows, *edge) + 1) for edge in nx.bfs_edges(tree, 0)]
    conditionals = [(edge, table / table.sum(axis=1, keepdims=True)) for edge, table in tables]
    return _score([([0], _counts(rows, 0) + 1), *conditionals])


def _sparse(step, penalty):
    training = {name: column[::step] for name, column in mrf.datasets.split(VOTES)[0].items()}
    model = mrf.learn(training, penalty=penalty)
    return [(model.variables.indices(factor.scope), factor.potentials) for factor in model.factors]


@cache
def votes_independent():
    return {name: _score(([i], _counts(rows, i) + 1) for i in range(16)) for name, rows in SUBSETS.items()}


@cache
def votes_tree():
    return {name: _tree(rows) for name, rows in SUBSETS.items()}


def votes_tree_gain():
    return np.exp(votes_tree()["all"] - votes_independent()["all"])


def votes_sparse():
    factors = _sparse(1, 0.05)
    edges = [sorted(scope) for scope, _ in factors]
    assert [4, 7] in edges and [3, 7] not in edges  # the two tables that the lesson shows
    return {"all": _score(factors)}


def votes_scarce():
    return {"peak": _score(_sparse(5, 0.05)), "least": _score(_sparse(5, 0.02))}


def votes_gaps():
    whole = ROWS.min(axis=1) >= 0
    return {
        "cells": np.mean(ROWS < 0),
        "rows": 1 - whole.mean(),
        "republicans": REPUBLICAN.mean(),
        "whole_republicans": REPUBLICAN[whole].mean(),
    }


def votes_hidden_party():
    """EM for a mixture of two."""
    yes, no, shares = ROWS == 1, ROWS == 0, np.random.default_rng(0).dirichlet([1, 1], len(ROWS))
    for _ in range(200):
        p = (yes.T @ shares) / ((yes | no).T @ shares)
        shares = shares.mean(axis=0) * np.exp(yes @ np.log(p) + no @ np.log(1 - p))
        shares /= shares.sum(axis=1, keepdims=True)
    agree = np.mean(shares.argmax(axis=1) == REPUBLICAN)
    return max(agree, 1 - agree)


def em_by_hand():
    steps = [0.5]
    for _ in range(3):
        steps.append((3 + 4 * steps[-1]) / 8)
    return dict(enumerate(steps))


def em_one_step():
    return (2 + 5 * 0.8) / 10


def chow_liu_gain():
    graph = nx.Graph()
    for pair, weight in {"AB": 0.3, "BC": 0.25, "AC": 0.2, "CD": 0.1, "BD": 0.08, "AD": 0.05}.items():
        graph.add_edge(*pair, weight=weight)
    return nx.maximum_spanning_tree(graph).size("weight")
