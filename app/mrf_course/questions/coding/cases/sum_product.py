from itertools import pairwise
from typing import Any

import numpy as np

import mrf_core as mrf

from ..tasks import Cases, Rng, mistake, task
from .models import Factors, model_of, potentials, shares, tenths

_ECHO = "The message includes what its receiver said. Leave that out, or the evidence is counted twice."
_DIVIDED = "It divides the whole product by what its receiver said, which fails where that is 0."
_FAR = list(pairwise(range(14)))  # a chain that no schedule crosses both ways in a few rounds
_UNSCALED = mistake(
    "The message is not normalised. Divide it by its sum.", {"message / message.sum()": "message"}
)


def _settled(factors: Factors) -> list[np.ndarray]:
    """With at most one loop, every schedule reaches the one fixed point."""
    model = model_of(factors)
    result = mrf.belief_propagation(model, max_iterations=2000, tolerance=1e-12)
    return [result.marginals[name] for name in model.variables]


def _code(checks: list[list[int]], ratios: np.ndarray) -> Factors:
    bits = [((bit,), np.exp([ratio / 2, -ratio / 2])) for bit, ratio in enumerate(ratios)]
    return [*bits, *((check, 1.0 - np.indices([2] * len(check)).sum(axis=0) % 2) for check in checks)]


@mistake(_ECHO, {"np.delete(incoming, to, axis=0)": "incoming"})
@mistake(_DIVIDED, {"np.delete(incoming, to, axis=0).prod(axis=0)": "incoming.prod(axis=0) / incoming[to]"})
@mistake("The messages are added. They are potentials, which multiply.", {".prod(": ".sum("})
@_UNSCALED
@task(10)
def variable_message(rng: Rng) -> Cases:
    for count, states in ((1, 2), (2, 2), (3, 2), (3, 3), (5, 4)):
        incoming = shares(rng, count, states)
        for to in range(count):
            others = [((0,), row) for row in (np.ones(states), *np.delete(incoming, to, axis=0))]
            yield (incoming, to), mrf.exact(model_of(others)).marginals[0]
    yield (np.array([[1, 0], [0.3, 0.7]]), 0), np.array([0.3, 0.7])


@mistake(_ECHO, {"if axis != to:": "if True:"})
@mistake(_DIVIDED, {"if axis != to:": "if True:", "(axis=others)": "(axis=others) / incoming[to]"})
@mistake(
    "The table is read transposed. Axis a belongs to the variable that sent incoming[a].",
    {"    for axis, heard": "    table = table.T\n    for axis, heard"},
)
@mistake(
    "It takes the maximum over the other variables, as max-product does. Sum over them.",
    {"table.sum(": "table.max("},
)
@_UNSCALED
@task(20)
def factor_message(rng: Rng) -> Cases:
    for shape in ((2,), (2, 2), (2, 2), (2, 3), (3, 3), (2, 2, 2), (3, 2, 4), (2, 3, 2, 2)):
        table, incoming = potentials(rng, shape), [shares(rng, 1, size)[0] for size in shape]
        for to in range(len(shape)):
            heard = [((axis,), row) for axis, row in enumerate(incoming) if axis != to]
            model = model_of([(range(len(shape)), table), *heard])
            yield (table, incoming, to), mrf.exact(model).marginals[to]
    yield (np.eye(2), [np.array([1.0, 0]), np.array([0.3, 0.7])], 0), np.array([0.3, 0.7])


@mistake(_ECHO, {"variable_message(rows, list(told[v]).index(f))": "rows.prod(0) / rows.prod(0).sum()"})
@mistake("The beliefs are not normalised.", {"product / product.sum()": "product"})
@task(30, tolerance=1e-4)
def beliefs(rng: Rng) -> Cases:
    for scopes in ("01", "0 10", "01 21", "01 12 23 3", "201 32 1 43", "01 12 20", "012 23 30 43"):
        sizes = rng.integers(2, 4, int(max(scopes)) + 1)
        named = [tuple(map(int, scope)) for scope in scopes.split()]
        factors = [(scope, potentials(rng, sizes[list(scope)])) for scope in named]
        yield (sizes.tolist(), factors, 40), _settled(factors)
    chain = [
        ((0,), np.array([1.0, 9.0])),
        *((pair, potentials(rng, (2, 2)) + 300 * np.eye(2)) for pair in _FAR),
    ]
    yield ([2] * 14, chain, 40), _settled(chain)


@mistake(_ECHO, {"np.delete(halves, i)": "halves"})
@mistake(
    "The halves are missing: the rule multiplies tanh(L/2), and doubles the arctanh.",
    {"ratios / 2": "ratios", "2 * np": "np"},
)
@mistake(
    "It divides the whole product by each bit's own term, which fails when that term is 0.",
    {"np.delete(halves, i).prod()": "halves.prod() / halves[i]"},
)
@task(15)
def parity_messages(rng: Rng) -> Cases:
    fixed = np.array([1.5, 0, -2, 1]), np.array([9.0, -9])
    for ratios in (*(tenths(rng, size, 3) for size in (2, 3, 3, 4, 5, 6)), *fixed):
        model = model_of(_code([list(range(len(ratios)))], ratios))
        both = mrf.exact(model).marginals.array
        yield (ratios,), np.log(both[:, 0] / both[:, 1]) - ratios


@mistake(_ECHO, {"total[bits] - told[c]": "total[bits]"})
@mistake(
    "The result leaves out the channel's own ratio for each bit.", {"return total": "return total - channel"}
)
@mistake(
    "It returns bits. Return the ratios, whose signs give the bits.", {"return total": "return total < 0"}
)
@task(25, tolerance=1e-3)
def decode(rng: Rng) -> Cases:
    codes = ("01", "012", "012 23", "012 234", "013 124 256", "0123 345 167", "013 124 205")
    small = [[list(map(int, check)) for check in code.split()] for code in codes]
    for checks in (*small, list(map(list, _FAR))):
        channel = tenths(rng, max(map(max, checks)) + 1, 2 if checks in small else 0.5)
        both = np.array(_settled(_code(checks, channel)))
        yield (checks, channel, 40), np.log(both[:, 0] / both[:, 1])


def data(rng: Rng) -> dict[str, Any]:
    """Gallager's construction: each bit is in three checks of six."""
    return {"bits": 240, "checks": np.vstack([rng.permutation(240).reshape(40, 6) for _ in range(3)])}
