"""A proved MAP assignment, from the UAI file on, against toulbar2."""

import lzma
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytoulbar2

import mrf_core as mrf
from mrf_core.elimination.plan import forget_plans

from ..race import Race

PROTEIN = Path(__file__).resolve().parents[3] / "shared" / "reference" / "modes" / "pdb1aac.uai.xz"


def side_chains(count: int, seed: int = 0, reach: float = 1.5, clash: float = 13.8) -> mrf.Model:
    """Residues packed in a box. Each state puts an atom somewhere near, and atoms that overlap clash."""
    rng = np.random.default_rng(seed)
    states = rng.choice([2, 3, 3, 3, 6, 9, 9, 18, 27, 36, 81], count)
    centres = rng.random((count, 3)) * count ** (1 / 3)
    atoms = [
        centre + rng.normal(size=(k, 3)) * 0.1 * k**0.3 for centre, k in zip(centres, states, strict=True)
    ]
    model = mrf.Model(dict(enumerate(states.tolist())))
    for i in range(count):
        model.add_energy([i], rng.exponential(2, states[i]))
        for j in np.flatnonzero(np.linalg.norm(centres[:i] - centres[i], axis=1) < reach).tolist():
            overlap = np.maximum(0.7 - np.linalg.norm(atoms[i][:, None] - atoms[j], axis=2), 0)
            if overlap.any():
                model.add_energy([i, j], np.where(overlap > 0.62, clash, 15 * overlap))
    return model


def complete(count: int, states: int) -> mrf.Model:
    rng, edges = np.random.default_rng(0), np.transpose(np.triu_indices(count, 1))
    return mrf.pairwise(
        rng.normal(size=(count, states)), edges, rng.normal(size=(len(edges), states, states))
    )


def potts(side: int, states: int) -> mrf.Model:
    return mrf.grid(np.random.default_rng(0).normal(size=(side, side, states)), 0.6 * (1 - np.eye(states)))


def ours(path: Path) -> list[int]:
    forget_plans()
    return mrf.most_probable(mrf.read_uai(path)).labels.tolist()


def with_toulbar2(path: Path) -> list[int]:
    network = pytoulbar2.CFN()
    network.Read(str(path))
    return network.Solve()[0]


def equally_good(path: Path, first: list[int], second: list[int]) -> bool:
    model = mrf.read_uai(path)
    return -1e-9 <= model.energy(second) - model.energy(first) < 1e-4  # toulbar2 rounds its energies


def races() -> Iterator[Race]:
    models = {
        "100 side chains": side_chains(100),
        "complete graph of 32 spins": complete(32, 2),
        "complete graph, 14 variables of 5 states": complete(14, 5),
        "12×12 Potts grid, 4 states": potts(12, 4),
    }
    with TemporaryDirectory() as folder:
        path = Path(folder, "model.uai")
        sides = partial(ours, path), partial(with_toulbar2, path), partial(equally_good, path)
        if PROTEIN.exists():
            path.write_bytes(lzma.decompress(PROTEIN.read_bytes()))
            yield Race("Proved mode, pdb1aac", "toulbar2", *sides)
        else:
            print("| Proved mode, pdb1aac | not run: ../shared/reference is absent | | | |")
        for name, model in models.items():
            mrf.write_uai(model, path)
            yield Race(f"Proved mode, {name}", "toulbar2", *sides)
