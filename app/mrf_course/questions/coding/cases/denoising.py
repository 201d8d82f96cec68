import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

import mrf_core as mrf

from ..tasks import Cases, Law, Rng, mistake, task
from .models import model_of, tenths

_SHAPES = ((1, 2), (2, 1), (2, 2), (2, 3), (3, 3), (3, 4), (5, 4))
_LOOP = "    for i, j in np.ndindex(spins.shape):\n"
_AT_ONCE = mistake(
    "The updates are simultaneous: each spin sees its neighbours' old values. It must see the new ones.",
    {_LOOP: f"    old = spins.copy()\n{_LOOP}", "local_field(spins": "local_field(old"},
)
_NO_TEMPERATURE = mistake("The temperature is not used. Divide the energy by T.", {" / T": ""})
_State = tuple[float, ...]


def _lattices(rng: Rng, shapes: Any = _SHAPES * 2) -> Iterator[tuple[np.ndarray, np.ndarray, float]]:
    """No field is a whole number of tenths, so no spin is tied. With six or nine spins, J is negative."""
    for shape in shapes:
        spins, field = rng.choice([-1, 1], shape), (tenths(rng, shape, 1) + 0.05).round(2)
        yield spins, field, rng.integers(6, 13) / (-10 if spins.size in (6, 9) else 10)


def _model(field: np.ndarray, coupling: float) -> "mrf.Model":
    return mrf.grid(np.stack([field, -field], axis=-1), coupling * np.array([[-1, 1], [1, -1]]))


def _energies(field: np.ndarray, coupling: float) -> Callable[[_State], float]:
    model = _model(field, coupling)
    return cache(lambda spins: model.energy((np.reshape(spins, field.shape) > 0).astype(int)))


def _swept(start: _State, energy_of: Callable[[_State], float], flips: Callable[[float], float]) -> Law:
    """The exact law after one sweep, if a spin flips with a probability that the change of energy gives."""
    law = {start: 1.0}
    for site in range(len(start)):
        after: dict[_State, float] = {}
        for spins, share in law.items():
            flipped = (*spins[:site], -spins[site], *spins[site + 1 :])
            chance = flips(energy_of(flipped) - energy_of(spins))
            after |= {flipped: share * chance, spins: share * (1 - chance)}
        law = {spins: share for spins, share in after.items() if share}
    return Law(law)


def _gibbs(change: float) -> float:
    return 1 / (1 + math.exp(change))


def _metropolis(change: float) -> float:
    return min(1, math.exp(-change))


def _sweeps(rng: Rng, flips: Callable[[float], float]) -> Cases:
    """The first coupling is far from 1. The drawn ones may be too near it to show that J is ignored."""
    lattices = [(np.array([[1, -1]]), np.zeros((1, 2)), 2.0), *_lattices(rng, ((2, 2), (3, 3)))]
    for (spins, field, coupling), heat in zip(lattices, (4.0, 0.6, 2.5), strict=True):
        law = _swept(tuple(spins.ravel().tolist()), _energies(field / heat, coupling / heat), flips)
        yield (spins, field, coupling, heat, rng), law


@mistake("Each pair of neighbours is counted twice, once from each end.", {"-J *": "-2 * J *"})
@mistake(
    "The sign is reversed. Agreement should lower the energy.",
    {"-J * (across + down) -": "J * (across + down) +"},
)
@mistake(
    "The picture wraps round. Spins on opposite borders are not neighbours.",
    {
        "spins[:, 1:] * spins[:, :-1]": "spins * np.roll(spins, 1, 1)",
        "spins[1:] * spins[:-1]": "spins * np.roll(spins, 1, 0)",
    },
)
@task(10)
def energy(rng: Rng) -> Cases:
    for spins, field, coupling in _lattices(rng):
        yield (spins, field, coupling), _energies(field, coupling)(tuple(spins.flat))


@mistake("The field is twice too strong. The two values of a spin are 2 apart.", {" / 2": ""})
@mistake("The ratio is upside down, so the field pulls away from what was seen.", {"return ": "return -"})
@task(10)
def noise_field(rng: Rng) -> Cases:
    for noisy, _, _ in _lattices(rng, _SHAPES):
        flip = rng.integers(1, 9) / 20
        channel = model_of([("sy", np.array([[1 - flip, flip], [flip, 1 - flip]]))])
        down, up = (np.where(noisy > 0, *(channel.energy([s, y]) for y in (1, 0))) for s in (0, 1))
        yield (noisy, flip), (down - up) / 2


@mistake(
    "An index of -1 wraps round to the far side. The first row and column have no neighbour there.",
    {"0 <= a < rows and 0 <= b < columns": "a < rows and b < columns"},
)
@mistake("The spin's own field is left out.", {" + field[i, j]": ""})
@mistake(
    "J multiplies the field too. It belongs to the neighbours only.",
    {"J * total + field[i, j]": "J * (total + field[i, j])"},
)
@task(10)
def local_field(rng: Rng) -> Cases:
    for spins, field, coupling in _lattices(rng, _SHAPES[:-1]):
        energy_of = _energies(field, coupling)
        for site, (i, j) in enumerate(np.ndindex(spins.shape)):
            down, up = (energy_of((*spins.flat[:site], s, *spins.flat[site + 1 :])) for s in (-1, 1))
            yield (spins, field, coupling, i, j), (down - up) / 2


@_AT_ONCE
@mistake("Each spin takes the value of higher energy. A positive local field favours +1.", {"h > 0": "h < 0"})
@mistake("A tie sets the spin to -1. It should keep its value.", {"h != 0": "True"})
@mistake("A tie sets the spin to +1. It should keep its value.", {"h != 0": "True", "h > 0": "h >= 0"})
@mistake(
    "A tie sets the spin to 0, as np.sign does. It should keep its value.",
    {"h != 0": "True", "1 if h > 0 else -1": "np.sign(h)"},
)
@task(15)
def icm_sweep(rng: Rng) -> Cases:
    fixed = [(np.array([row]), np.zeros((1, len(row))), 1.0) for row in ([1, -1], [1, 1, -1], [-1, -1, 1])]
    for spins, field, coupling in (*fixed, *_lattices(rng)):
        labels = mrf.icm(_model(field, coupling), start=(spins > 0).astype(int), max_sweeps=1).labels
        yield (spins, field, coupling), 2 * labels.reshape(spins.shape).astype(int) - 1


@_AT_ONCE
@mistake(
    "A factor of 2 is missing. The energies of +1 and -1 differ by twice the local field.", {"-2 * h": "-h"}
)
@mistake("The sign in the exponent is reversed, so spins prefer higher energy.", {"-2 * h": "2 * h"})
@_NO_TEMPERATURE
@task(20)
def gibbs_sweep(rng: Rng) -> Cases:
    return _sweeps(rng, _gibbs)


@_AT_ONCE
@mistake("A factor of 2 is missing. A flip changes a spin by 2.", {"2 * spins": "spins"})
@mistake(
    "It accepts by Gibbs's rule. Metropolis always accepts a step downhill.",
    {"np.exp(-change / T)": "1 / (1 + np.exp(change / T))"},
)
@mistake(
    "A flip that leaves the energy unchanged is refused. Metropolis always accepts it.",
    {"np.exp(-change / T)": "np.exp(-change / T) * (change != 0)"},
)
@_NO_TEMPERATURE
@task(10)
def metropolis_sweep(rng: Rng) -> Cases:
    yield from _sweeps(rng, _metropolis)
    tied, field = np.array([[1, 1, -1]]), np.zeros((1, 3))  # the middle spin's flip may cost nothing
    yield (tied, field, 1.0, 1.0, rng), _swept((1, 1, -1), _energies(field, 1.0), _metropolis)


@mistake("It averages the spins, which gives -1 to 1. Count how often each is +1.", {"spins == 1": "spins"})
@mistake(
    "The burn-in is counted among the samples.",
    {"sweep >= burn_in": "True", "/ sweeps": "/ (burn_in + sweeps)"},
)
@mistake(
    "Every sweep starts again from the noisy picture. A chain goes on from where it is.",
    {"gibbs_sweep(spins": "gibbs_sweep(noisy.copy()"},
)
@task(20)
def posterior(rng: Rng) -> Cases:
    for rows, coupling, burn_in, sweeps in (
        ([[1, -1]], 1.2, 0, 2),
        ([[1, -1]], 1.2, 2, 1),
        ([[-1, 1, 1]], 1.2, 1, 2),
        ([[1, 1]], -0.7, 1, 4),
        ([[1, 1, 1], [-1, -1, 1]], 0.4, 0, 1),
    ):
        noisy, flip = rng.choice([-1, 1]) * np.array(rows), rng.integers(4, 7) / 20
        energy_of = _energies(noisy * math.log((1 - flip) / flip) / 2, coupling)
        paths: dict[tuple[_State, ...], float] = {(tuple(noisy.flat),): 1.0}
        for _ in range(burn_in + sweeps):
            steps = {path: _swept(path[-1], energy_of, _gibbs) for path in paths}
            paths = {(*path, end): paths[path] * p for path in paths for end, p in steps[path].items()}
        law: dict[_State, float] = defaultdict(float)
        for path, share in paths.items():
            law[tuple((np.array(path[-sweeps:]) > 0).mean(axis=0))] += share
        yield (noisy, flip, coupling, burn_in, sweeps, rng), Law(law)


@mistake("The entropy is in nats. Use logarithms to base 2.", {"log2": "log"})
@mistake("A certain pixel gives 0 times log 0. That term should count as 0.", {"np.where(p > 0, p, 1)": "p"})
@task(5)
def uncertainty(rng: Rng) -> Cases:
    for up in (*(rng.integers(1, 10, shape) / 10 for shape in _SHAPES[:4]), np.array([[0, 0.5, 1]])):
        nats = [mrf.exact(model_of([("s", np.array([1 - p, p]))])).entropy for p in up.flat]
        yield (up,), np.reshape(nats, up.shape) / math.log(2)


def data(rng: Rng) -> dict[str, Any]:
    horse = mrf.read_image((files("mrf_assets") / "pictures" / "horse.png").read_bytes(), False, 72)
    clean = np.where(horse < 0.5, 1, -1)
    return {"clean": clean, "noisy": np.where(rng.random(clean.shape) < 0.15, -clean, clean), "flip": 0.15}
