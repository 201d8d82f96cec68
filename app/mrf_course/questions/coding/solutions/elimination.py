"""Factor algebra and variable elimination

A model is a list of factors, and P(x) is the product of their entries at x,
divided by Z. Summing that product directly takes a step for each joint
state. You will build the three operations on factors, choose a good order,
and then answer questions about a model with 2^48 states in a moment.

A factor is a pair (scope, table). The scope is a string with one letter for
each variable, and the table is an array of potentials with one axis for
each letter, in that order. So ("BA", t) gives the state A = 0, B = 2 the
potential t[2, 0]. A factor with no variables is ("", np.array(3.0)).

To eliminate a variable, multiply the factors that mention it, sum it out of
their product, and put the result back among the rest. The cost is the size
of the largest product, which depends on the order.

The data are a 6 by 8 grid of binary variables. When your parts pass, run
solution.py, and explain why evidence at one corner moves the near variables
more than the far ones, and why min-fill costs less than a shuffled order.
"""

import json
from pathlib import Path

import numpy as np


def multiply(f, g):
    """The product of two factors, with its scope in sorted order.

    A factor is (scope, table), such as ("BA", array of shape (3, 2)).
    """
    scope = "".join(sorted(set(f[0] + g[0])))
    product = np.ones([1] * len(scope))
    for names, table in (f, g):
        shape = [
            table.shape[names.index(v)] if v in names else 1 for v in scope
        ]
        aligned = table.transpose(np.argsort(list(names)))
        product = product * aligned.reshape(shape)
    return scope, product


def sum_out(f, variable):
    """The factor (scope, table) with one variable summed out.

    The other variables keep their order.
    """
    scope, table = f
    axis = scope.index(variable)
    return scope.replace(variable, ""), table.sum(axis=axis)


def condition(f, evidence):
    """The factor with the observed variables fixed, and so dropped.

    evidence is a dict such as {"B": 2}. It may name variables that the
    factor does not have. The other variables keep their order.
    """
    scope, table = f
    index = tuple(evidence.get(v, slice(None)) for v in scope)
    kept = "".join(v for v in scope if v not in evidence)
    return kept, np.asarray(table[index])


def min_fill(scopes):
    """An order in which to eliminate every variable, as a string.

    Variables that share one of the scopes are neighbours. At each step
    take the variable with the fewest pairs of neighbours that are not
    yet joined, or the first in sorted order on a tie. Join those pairs,
    and remove it.
    """
    near = {v: set() for scope in scopes for v in scope}
    for scope in scopes:
        for v in scope:
            near[v] |= set(scope) - {v}

    def fill(v):
        return sum(len(near[v] - near[u] - {u}) for u in near[v])

    order = ""
    while near:
        v = min(sorted(near), key=fill)
        for u in near[v]:
            near[u] = (near[u] | near[v]) - {u, v}
        del near[v]
        order += v
    return order


def eliminate(factors, order):
    """Sum the variables of order, in turn, out of the factors' product.

    Return one factor, not normalised, with its scope in sorted order.
    Some models are far too large to multiply out first.
    """
    unit = ("", np.array(1.0))
    for v in order:
        product = unit
        for f in factors:
            if v in f[0]:
                product = multiply(product, f)
        factors = [f for f in factors if v not in f[0]]
        factors.append(sum_out(product, v))
    result = unit
    for f in factors:
        result = multiply(result, f)
    return result


def marginal(factors, query, evidence):
    """P(query | evidence) as an array, for one unobserved variable."""
    factors = [condition(f, evidence) for f in factors]
    order = min_fill([scope for scope, _ in factors]).replace(query, "")
    _, table = eliminate(factors, order)
    return table / table.sum()


if __name__ == "__main__":
    data = json.loads(Path(__file__).with_name("data.json").read_bytes())
    model = [(scope, np.array(table)) for scope, table in data["factors"]]
    for v in "BJbv":
        before, after = (marginal(model, v, e)[1] for e in ({}, {"A": 1}))
        print(f"P({v}=1) = {before:.4f}, and given A=1, {after:.4f}")
    scopes = [scope for scope, _ in model]
    for order in (min_fill(scopes), data["shuffled"]):
        left, widest = [set(scope) for scope in scopes], 0
        for v in order:
            joined = set().union(*(s for s in left if v in s))
            left = [s for s in left if v not in s] + [joined - {v}]
            widest = max(widest, len(joined))
        print(f"{order}: the largest table has {2**widest:,} entries")
