"""The arithmetic of messages: sum product works on probabilities, and max product on energies."""

from .._numba.compiling import inlined
from .._numba.lanes import Lanes, lesser


@inlined
def times(maximum: bool, first: Lanes, second: Lanes) -> Lanes:
    return first + second if maximum else first * second


@inlined
def over(maximum: bool, first: Lanes, second: Lanes) -> Lanes:
    return first - second if maximum else first / second


@inlined
def plus(maximum: bool, first: Lanes, second: Lanes) -> Lanes:
    return lesser(first, second) if maximum else first + second
