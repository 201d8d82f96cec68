"""Short Gibbs runs from given rows, and what a model's tables make of rows."""

from collections.abc import Iterator

import numpy as np

from .._numba.compiling import kernel
from ..arrays import Floats, Ints
from ..model import Model
from ..model.flat import Flat, total_energy
from ..sampling import GibbsSampler
from .statistics import count_entries

_SWEEPS = 64


def gibbs_runs(
    model: Model, chains: Ints, rng: np.random.Generator, temperature: float, jumps: bool = False
) -> Iterator[Ints]:
    sampler = GibbsSampler(model, temperature=temperature, seed=rng, start=chains[0], single_site=True)
    if jumps:
        sampler.seek_modes()
    for chain in chains:
        sampler.labels = chain
        yield sampler.sample(_SWEEPS)


def row_marginals(model: Model, rows: Ints, shares: Floats) -> Floats:
    return count_entries(model.factor_arrays, model.variables, rows, shares, np.arange(len(rows)))


def row_energies(model: Model, rows: Ints) -> Floats:
    _fill_energies(model.flat, rows, energies := np.empty(len(rows)))
    return energies


@kernel
def _fill_energies(flat: Flat, rows: Ints, energies: Floats) -> None:
    """In one call, since in a browser each call costs more than a row does."""
    for index in range(len(rows)):
        energies[index] = total_energy(flat, rows[index])
