"""Sum-product on a factor graph, ending in a decoder

A factor graph joins each factor to the variables in its scope. A variable
tells a factor the product of what its other factors have told it. A factor
tells a variable its table, weighted by what its other variables have told
it, with those variables summed out. A variable's belief is the product of
all that it is told. On a tree the beliefs become the exact marginals.

The second half applies this to an error-correcting code. Each check demands
that some bits have an even sum. A message about a bit is then one number,
its log-likelihood ratio L = ln P(0) / P(1). Products of messages become
sums, and a check's message needs no table: if it hears L1, L2, ... from its
other bits, then its own L has tanh(L/2) = tanh(L1/2) tanh(L2/2) ...

The data are a code of 240 bits and 120 checks. When your parts pass, run
solution.py, which sends the word of zeros through more and more noise.
Find where decoding breaks down. No code of this rate can be reliable past
11% of flipped bits: why does this one stop short of that?
"""

import json
from pathlib import Path

import numpy as np


def variable_message(incoming, to):
    """A variable's message to its factor number `to`, summing to 1.

    incoming has a row for each of its factors: what that factor told it.
    An entry may be 0.
    """
    message = np.delete(incoming, to, axis=0).prod(axis=0)
    return message / message.sum()


def factor_message(table, incoming, to):
    """A factor's message to the variable on axis `to`, summing to 1.

    table holds potentials, with an axis for each variable. incoming[a]
    is what the variable on axis a told the factor. An entry may be 0.
    """
    for axis, heard in enumerate(incoming):
        if axis != to:
            shape = [1] * table.ndim
            shape[axis] = -1
            table = table * heard.reshape(shape)
    others = tuple(a for a in range(table.ndim) if a != to)
    message = table.sum(axis=others)
    return message / message.sum()


def beliefs(sizes, factors, rounds):
    """A list of each variable's belief, summing to 1.

    Variable v has sizes[v] states. A factor is (scope, table), and a
    scope is a tuple of variables. Start from uniform messages, and send
    every message in each round. There are rounds enough for any
    schedule to settle.
    """
    told = [{} for _ in sizes]  # told[v][f] is factor f's message to v
    for f, (scope, _) in enumerate(factors):
        for v in scope:
            told[v][f] = np.ones(sizes[v])
    for _ in range(rounds):
        for f, (scope, table) in enumerate(factors):
            heard = []
            for v in scope:
                rows = np.array(list(told[v].values()))
                heard.append(variable_message(rows, list(told[v]).index(f)))
            for axis, v in enumerate(scope):
                told[v][f] = factor_message(table, heard, axis)
    products = [np.prod(list(each.values()), axis=0) for each in told]
    return [product / product.sum() for product in products]


def parity_messages(ratios):
    """An array of what an even-parity check tells each of its bits.

    ratios[i] is what bit i told it. Each is ln P(0)/P(1), and may be 0.
    """
    halves = np.tanh(ratios / 2)
    others = [np.delete(halves, i).prod() for i in range(len(halves))]
    return 2 * np.arctanh(np.clip(others, -1 + 1e-15, 1 - 1e-15))


def decode(checks, channel, rounds):
    """An array of each bit's ln P(0)/P(1), after belief propagation.

    A check is a list of bits whose sum is even. channel holds each bit's
    ratio from what was received alone. Start from messages of 0, and do
    every round. There are rounds enough for any schedule to settle.
    """
    told = [np.zeros(len(bits)) for bits in checks]
    total = np.array(channel, dtype=float)
    for _ in range(rounds):
        for c, bits in enumerate(checks):
            new = parity_messages(total[bits] - told[c])
            total[bits] += new - told[c]
            told[c] = new
    return total


if __name__ == "__main__":
    data = json.loads(Path(__file__).with_name("data.json").read_bytes())
    rng = np.random.default_rng(0)
    for flip in (0.02, 0.04, 0.06, 0.08, 0.10, 0.12):
        received = rng.random((10, data["bits"])) < flip
        channels = np.where(received, -1, 1) * np.log((1 - flip) / flip)
        ratios = np.array([decode(data["checks"], c, 15) for c in channels])
        clean = (ratios > 0).all(axis=1).sum()
        print(f"{flip:.0%} of bits flipped: {clean} of 10 words decoded")
