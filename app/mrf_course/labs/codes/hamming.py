"""Hamming's code of seven bits, decoded one check at a time."""

from typing import NamedTuple

import mrf_core as mrf
from mrf_core.variational import BeliefPropagation

from .transmission import channel

BITS = "ABCDEFG"
CHECKS = {"P": "ABCE", "Q": "ABDF", "R": "ACDG"}
SENT = dict(zip(BITS, (1, 0, 1, 1, 0, 0, 1), strict=True))


class Decoding(NamedTuple):
    """Every probability is that of the value 1."""

    received: dict[str, int]
    exact: dict[str, float]
    beliefs: dict[str, float]
    sender: str  # the check that spoke last, if any has
    heard: dict[str, float]  # by that check, from each of its bits
    told: dict[str, float]

    def satisfied(self, check: str) -> bool:
        """By the likelier value of each bit."""
        return sum(self.beliefs[bit] > 0.5 for bit in CHECKS[check]) % 2 == 0


def decode(flipped: str, noise: float, steps: int) -> Decoding:
    """The checks take turns, and in its step each writes to all its bits."""
    received = {bit: value ^ (bit in flipped) for bit, value in SENT.items()}
    model = mrf.Model(dict.fromkeys(BITS, 2))
    for name, value in received.items():
        model.add_factor([name], channel(noise)[value])
    for bits in CHECKS.values():
        model.add_parity(list(bits))

    solver, sender, heard, told = BeliefPropagation(model), "", {}, {}
    for step in range(steps):
        check = step % len(CHECKS)
        sender, scope = list(CHECKS)[check], solver.scope(check)
        heard = {BITS[bit]: float(solver.to_factor(check, bit)[1]) for bit in scope}
        told = {BITS[bit]: float(solver.send(check, bit).values[1]) for bit in scope}
    exact, beliefs = (
        dict(zip(BITS, each.marginals.array[:, 1].tolist(), strict=True))
        for each in (mrf.exact(model), solver)
    )
    return Decoding(received, exact, beliefs, sender, heard, told)
