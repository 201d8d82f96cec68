"""Variables that the zeros leave only one state, and that therefore cost an elimination nothing."""

import numpy as np

from .._numba.compiling import kernel
from ..arrays import Ints
from ..model import FactorArrays, Model

_MOST_WORK = 4_000_000  # table entries times their arity; missing a forced variable only costs time


def fixed_states(model: Model) -> Ints:
    """Each variable's only possible state, by the evidence or by the zeros that it meets, or else -1."""
    variables, factors, fixed = model.variables, model.factor_arrays, model.known_states()
    if factors.tables.size and factors.tables.item(factors.tables.argmax()) == np.inf:
        _propagate(variables.cardinalities, variables.state_start, factors, fixed)
    return fixed


@kernel
def _propagate(cardinalities: Ints, state_start: Ints, factors: FactorArrays, fixed: Ints) -> None:
    """Rule out each state that some factor allows with none of the other variables' remaining states."""
    scope_start, variables, table_start, _, tables = factors
    ruled_out, supported_at = np.zeros(state_start[-1], np.int8), np.zeros(state_start[-1], np.int64)
    digits = np.zeros(cardinalities.size, np.int64)
    visit, work, changed = 0, 0, True
    while changed and work < _MOST_WORK:
        changed = False
        for factor in range(table_start.size):
            first, end, size = scope_start[factor], scope_start[factor + 1], 1
            for slot in range(first, end):
                size *= cardinalities[variables[slot]]
            if end - first > 1 and work + size * (end - first) > _MOST_WORK:
                continue
            visit, work = visit + 1, work + size * (end - first)
            for entry in range(size):
                possible = tables[table_start[factor] + entry] < np.inf
                for slot in range(first, end):
                    variable = variables[slot]
                    agrees = fixed[variable] < 0 or fixed[variable] == digits[variable]
                    possible = possible and agrees and not ruled_out[state_start[variable] + digits[variable]]
                carry = 1
                for slot in range(end - 1, first - 1, -1):
                    variable = variables[slot]
                    if possible:
                        supported_at[state_start[variable] + digits[variable]] = visit
                    digits[variable] += carry
                    carry = 1 if digits[variable] == cardinalities[variable] else 0
                    digits[variable] -= carry * cardinalities[variable]
            for slot in range(first, end):
                variable, left, last = variables[slot], 0, 0
                for state in range(state_start[variable], state_start[variable + 1]):
                    if supported_at[state] == visit:
                        left, last = left + 1, state - state_start[variable]
                    elif not ruled_out[state]:
                        ruled_out[state], changed = 1, True
                if left <= 1 and fixed[variable] < 0:  # with none left Z = 0, whichever state is taken
                    fixed[variable] = last
