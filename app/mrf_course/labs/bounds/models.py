"""Square lattices of spins with random couplings and fields, and their exact answers while those exist."""

from dataclasses import dataclass

import numpy as np

import mrf_core as mrf
from mrf_core.arrays import Floats

from ...experiment.sharing import shared

SPINS = np.array([[-1.0, 1.0], [1.0, -1.0]])  # −s s′, with state 0 as spin −1
WIDEST = 12  # the side up to which a lattice with loops is solved exactly


@dataclass(frozen=True, eq=False)
class Lattice:
    model: mrf.Model
    across: Floats  # the couplings
    down: Floats
    log_z: float | None = None
    chances: Floats | None = None  # of spin +1
    least_energy: float | None = None


@shared
def lattice(kind: str, side: int, coupling: float, field: float, seed: int) -> Lattice:
    """E(s) = −Σ Jᵢⱼ sᵢ sⱼ − Σ hᵢ sᵢ, where `coupling` and `field` scale standard normal draws."""
    rng = np.random.default_rng(seed)
    across, down = coupling * rng.normal(size=(side, side - 1)), coupling * rng.normal(size=(side - 1, side))
    if kind == "ferromagnet":
        across, down = np.abs(across), np.abs(down)
    elif kind == "tree":  # a comb: the rows, joined by the first column
        down[:, 1:] = 0
    model = mrf.grid(field * rng.normal(size=(side, side, 1)) * [1, -1], SPINS, (across, down))
    if side > WIDEST and kind != "tree":
        return Lattice(model, across, down)
    exact = mrf.exact(model)
    chances, least = exact.marginals.array[..., 1], mrf.most_probable(model).energy
    return Lattice(model, across, down, exact.log_z, chances, least)


def triangle(coupling: float) -> tuple[float, float]:
    """Three spins that all prefer to differ: the chance that two do, and Bethe's belief in it.

    By symmetry every message is flat, so an edge's belief is its own factor.
    """
    model = mrf.pairwise(np.zeros((3, 2)), [(0, 1), (1, 2), (2, 0)], -coupling * SPINS)
    factor = np.exp(coupling * SPINS)
    return 1 - float(np.trace(mrf.exact(model).joint([0, 1]))), 1 - float(np.trace(factor) / factor.sum())
