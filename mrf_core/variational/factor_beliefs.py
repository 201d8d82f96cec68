"""Each factor's belief: its table, times the messages that its variables send it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._numba.compiling import kernel
from ..arrays import Floats, Ints, frozen, starts
from ..errors import Refusal
from ..model import FactorArrays, Marginals, Model
from .kernels import normalise, slices

MAX_ENTRIES = 2**28


class FactorBeliefs(NamedTuple):
    """What a result keeps, so that the beliefs are made only if they are asked for."""

    model: Model
    temperature: float
    # The messages to the factors of two or more variables, end to end, as energies over max(T, 1).
    # Mean field has none: there a factor's belief is the product of its variables' beliefs.
    to_factors: Callable[[], Floats] | None

    def given(self, marginals: Marginals) -> Floats:
        factors, variables = self.model.factor_arrays, self.model.variables
        states, arities = variables.cardinalities[factors.scope_variables], np.diff(factors.scope_start)
        start = starts(factors.sizes(variables.cardinalities))
        if start[-1] > MAX_ENTRIES:
            raise Refusal(
                f"The factors' tables have {start[-1]:,} entries, and factor_marginals holds at most "
                f"{MAX_ENTRIES:,}. Use marginals."
            )
        softness, beliefs = min(self.temperature, 1.0), np.empty(start[-1])
        with np.errstate(divide="ignore"):
            energies = -softness * np.log(marginals.flat)
        sources, tabled = variables.state_start[factors.scope_variables], np.zeros(arities.size)
        if self.to_factors is not None:
            joined = (arities > 1).repeat(arities.astype(np.intp))
            tabled[arities > 1] = 1 / max(self.temperature, 1.0)
            sources[joined] = energies.size + starts(states[joined])[:-1]
            energies = np.append(energies, self.to_factors())
        for first, stop in slices(arities.size, np.diff(start).max(initial=1)):
            _fill(factors, states, sources, energies, tabled, softness, start, first, stop, beliefs)
        return frozen(beliefs)


@kernel(_nrt=False)
def _fill(
    factors: FactorArrays,
    states: Ints,
    sources: Ints,
    energies: Floats,
    tabled: Floats,
    softness: float,
    start: Ints,
    first: int,
    stop: int,
    beliefs: Floats,
) -> None:
    """A slot has `states` energies, from its place in `sources`; a table counts `tabled` times."""
    for factor in range(first, stop):
        belief = beliefs[start[factor] : start[factor + 1]]
        belief[0], size = 0.0, np.int64(1)
        for slot in range(factors.scope_start[factor + 1] - 1, factors.scope_start[factor] - 1, -1):
            for state in range(states[slot] - 1, -1, -1):
                for entry in range(size):
                    belief[state * size + entry] = belief[entry] + energies[sources[slot] + state]
            size = size * states[slot]
        weight = tabled[factor] * factors.weights[factor]
        if weight:
            for entry in range(belief.size):
                belief[entry] += weight * factors.tables[factors.table_start[factor] + entry]
        normalise(belief, belief.size, softness)
