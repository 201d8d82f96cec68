from string import ascii_letters, ascii_uppercase
from typing import Any

import numpy as np

import mrf_core as mrf

from ..tasks import Cases, Rng, mistake, task
from .models import Factors, grid_edges, model_of, potentials

_LETTERS = ascii_uppercase + ascii_letters[:26]
_MODELS = ("AB", "A BA", "AB CB", "BA BC CA", "AB BC CD DA", "CAB DB EC DE", "A AB CB DCE FE BF")


def _factors(rng: Rng, scopes: str, most: int = 3) -> Factors:
    sizes = dict(zip(_LETTERS, rng.integers(2, most + 1, len(_LETTERS)), strict=True))
    return [(scope, potentials(rng, [sizes[name] for name in scope])) for scope in scopes.split()]


def _ladder(rng: Rng) -> Factors:
    """Too large to multiply out, or to eliminate in sorted order."""
    names = rng.permutation(list(_LETTERS[:40]))
    return _factors(rng, " ".join(names[i] + names[j] for i, j in grid_edges(20, 2)), 2)


def _summed(factors: Factors, kept: str, evidence: dict[str, int] | None = None) -> tuple[str, Any]:
    result = mrf.exact(model_of(factors).given(evidence or {}))
    return kept, np.asarray(np.exp(result.log_z) * (result.joint(list(kept)) if kept else 1))


@mistake(
    "A table is read transposed. Put its axes in the order of the new scope before you reshape it.",
    {"table.transpose(np.argsort(list(names)))": "table"},
)
@mistake(
    "The tables are added. Energies add, but these are potentials, which multiply.",
    {"np.ones(": "np.zeros(", "product * ": "product + "},
)
@mistake(
    "The product is normalised. A factor need not sum to 1, and its sum is needed for Z.",
    {"scope, product\n": "scope, product / product.sum()\n"},
)
@task(20)
def multiply(rng: Rng) -> Cases:
    for most in (2, 4):
        for scopes in ("A A", "A B", "AB B", "BA A", "AB BA", "AB BC", "CA BC", "CAB DB", "BCA DAC"):
            factors = _factors(rng, scopes, most)
            yield tuple(factors), _summed(factors, "".join(sorted(set(scopes) - {" "})))
    one = _factors(rng, "BA")
    yield (("", np.array(1.0)), *one), _summed(one, "AB")


@mistake("It always sums the last axis. The axis is the variable's place in the scope.", {"=axis": "=-1"})
@mistake("It always sums the first axis. The axis is the variable's place in the scope.", {"=axis": "=0"})
@mistake(
    "It takes the maximum, which leads to the most probable state. Marginals need the sum.",
    {".sum(": ".max("},
)
@task(10)
def sum_out(rng: Rng) -> Cases:
    for most in (2, 4):
        for factor in _factors(rng, "A AB BA CAB BDAC", most):
            for name in factor[0]:
                yield (factor, name), _summed([factor], "".join(factor[0]).replace(name, ""))
    factor = "ABC", potentials(rng, [2, 1, 3])  # a variable of one state keeps its axis
    yield (factor, "A"), _summed([factor], "BC")


@mistake(
    "Evidence of state 0 is ignored. Ask whether the variable is in the dict, since 0 counts as false.",
    {"scope, table = f": "scope, table = f; evidence = {v: k for v, k in evidence.items() if k}"},
)
@mistake(
    "The slice is normalised. Keep its entries as they are: their scale is part of P(evidence).",
    {"table[index]": "table[index] / table[index].sum()"},
)
@task(10)
def condition(rng: Rng) -> Cases:
    for factor in _factors(rng, "AB BA AC CAB BDAC"):
        for evidence in ({"A": 0}, {"B": 1}, {"C": 1, "A": int(rng.integers(2))}, {}):
            own = {name: state for name, state in evidence.items() if name in factor[0]}
            kept = "".join(name for name in factor[0] if name not in own)
            yield (factor, evidence), _summed([factor], kept, own)


@mistake(
    "It takes the variable with the fewest neighbours. Count the edges that it would add.",
    {"key=fill": "key=lambda v: len(near[v])"},
)
@mistake(
    "The neighbours of an eliminated variable are not joined, so later steps see too few edges.",
    {"(near[u] | near[v])": "near[u]"},
)
@task(20)
def min_fill(rng: Rng) -> Cases:
    from mrf_core.elimination.steps import eliminate as steps_of

    grids = [(rng.permutation(list(_LETTERS[: 3 * n])), grid_edges(3, n)) for n in (2, 3, 3, 4)]
    grids.append((np.array(list(_LETTERS)), grid_edges(3, 3) + grid_edges(2, 3)))  # with repeated pairs
    for scopes in (*_MODELS, *(" ".join(names[i] + names[j] for i, j in edges) for names, edges in grids)):
        model, order = model_of(_factors(rng, scopes, 2)), ""
        while left := [name for name in model.variables if name not in order]:
            order += min(left, key=lambda name: len(steps_of(model, [*order, name]).steps[-1].fill_edges))
        yield (scopes.split(),), order


@mistake(
    "Each new factor is normalised, which loses Z.",
    {"factors.append(sum_out(product, v))": "s, t = sum_out(product, v); factors.append((s, t / t.sum()))"},
)
@mistake(
    "Only the last factor is returned. Multiply together all that are left.",
    {"multiply(result, f)": "multiply(unit, f)"},
)
@mistake(
    "A factor with no variables is dropped. It is a constant, and still multiplies the result.",
    {"multiply(result, f)": "multiply(result, f) if f[0] or len(factors) == 1 else result"},
)
@task(25)
def eliminate(rng: Rng) -> Cases:
    for scopes in _MODELS:
        factors, names = _factors(rng, scopes), "".join(rng.permutation(sorted(set(scopes) - {" "})))
        for kept in range(3):
            yield (factors, names[kept:]), _summed(factors, "".join(sorted(names[:kept])))
    chain = _factors(rng, " ".join(_LETTERS[i : i + 2] for i in range(39)), 2)
    yield (chain, _LETTERS[:39]), _summed(chain, _LETTERS[39])
    star = _factors(rng, " ".join("A" + leaf for leaf in _LETTERS[1:40]), 2)  # too large with its hub first
    yield (star, _LETTERS[2:40] + "A"), _summed(star, "B")
    # A part that sums to a constant, and a last factor that no product puts in order.
    for scopes, order, left in (("A B", "A", "B"), ("AB DC", "BA", "CD"), ("BA", "", "AB")):
        factors = _factors(rng, scopes)
        yield (factors, order), _summed(factors, left)


@mistake("The result is not normalised. Divide it by its sum.", {"table / table.sum()": "table"})
@mistake("The evidence is not used. Condition every factor on it first.", {"(f, evidence)": "(f, {})"})
@task(15)
def marginal(rng: Rng) -> Cases:
    for factors in (*(_factors(rng, scopes) for scopes in _MODELS), _ladder(rng)):
        model = model_of(factors)
        query, *others = rng.permutation(model.variables).tolist()
        for evidence in ({}, {name: int(rng.integers(2)) for name in others[:2]}):
            yield (factors, query, evidence), mrf.exact(model.given(evidence)).marginals[query]


def data(rng: Rng) -> dict[str, Any]:
    pairs = [_LETTERS[i] + _LETTERS[j] for i, j in grid_edges(6, 8)]
    return {
        "factors": [(pair, np.diag(rng.integers(2, 5, 2)) + 2) for pair in pairs],
        "shuffled": "".join(rng.permutation(list(_LETTERS[:48]))),
    }
