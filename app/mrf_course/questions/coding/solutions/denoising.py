"""Gibbs denoising, with a map of its uncertainty

A picture is an array of spins, each -1 or +1, with the energy

    E(s) = -J sum(s[a] s[b] for neighbours a, b) - sum(field[a] s[a])

and P(s) proportional to exp(-E(s) / T). Neighbours are above, below, left
and right. Each pair counts once, and the picture does not wrap round.

J says that neighbours tend to agree. The field carries the evidence: if
noise flips each pixel with a known probability, Bayes' rule makes the
posterior a model of just this form, at T = 1. You will descend to one good
picture by iterated conditional modes (ICM), and then sample many, to learn
which pixels are in doubt.

Samplers get a NumPy generator, rng. They are judged by the distribution of
their results over many calls, so you may use its numbers in any way.

The data are a silhouette and a noisy copy. When your parts pass, run
solution.py. Where does the doubt gather, and are the pixels that come out
wrong among the doubtful ones? Try J = 0.3 and J = 3, and explain both.
"""

import json
from pathlib import Path

import numpy as np


def energy(spins, field, J):
    """E = -J sum(s[a] s[b] for neighbours a, b) - sum(field[a] s[a]).

    spins and field have one shape. Each pair counts once, and the
    picture does not wrap round.
    """
    across = (spins[:, 1:] * spins[:, :-1]).sum()
    down = (spins[1:] * spins[:-1]).sum()
    return -J * (across + down) - (field * spins).sum()


def noise_field(noisy, flip):
    """The field for which exp(field * s) is in proportion to P(noisy | s).

    Noise flips each spin with probability flip.
    """
    return noisy * np.log((1 - flip) / flip) / 2


def local_field(spins, field, J, i, j):
    """The number ℓ for which E = -ℓ spins[i, j] + terms without it.

    A spin has up to four neighbours: the picture does not wrap round.
    """
    rows, columns = spins.shape
    total = 0
    for a, b in ((i - 1, j), (i + 1, j), (i, j - 1), (i, j + 1)):
        if 0 <= a < rows and 0 <= b < columns:
            total += spins[a, b]
    return J * total + field[i, j]


def icm_sweep(spins, field, J):
    """Give each spin its value of lower energy, and return the spins.

    Go row by row, from left to right. On a tie, keep the spin.
    """
    for i, j in np.ndindex(spins.shape):
        h = local_field(spins, field, J, i, j)
        if h != 0:
            spins[i, j] = 1 if h > 0 else -1
    return spins


def gibbs_sweep(spins, field, J, T, rng):
    """Redraw each spin given all the others, and return the spins.

    Go row by row, from left to right. rng.random() is uniform on 0 to 1.
    """
    for i, j in np.ndindex(spins.shape):
        h = local_field(spins, field, J, i, j)
        up = 1 / (1 + np.exp(-2 * h / T))
        spins[i, j] = 1 if rng.random() < up else -1
    return spins


def metropolis_sweep(spins, field, J, T, rng):
    """Propose to flip each spin, by Metropolis's rule; return the spins.

    Go row by row, from left to right. rng.random() is uniform on 0 to 1.
    """
    for i, j in np.ndindex(spins.shape):
        change = 2 * spins[i, j] * local_field(spins, field, J, i, j)
        if rng.random() < np.exp(-change / T):
            spins[i, j] *= -1
    return spins


def posterior(noisy, flip, J, burn_in, sweeps, rng):
    """For each pixel, the share of Gibbs samples in which it is +1.

    Start from noisy, at T = 1. Discard burn_in sweeps, and then take one
    sample after each of `sweeps` more.
    """
    field, spins = noise_field(noisy, flip), noisy.copy()
    ups = np.zeros(noisy.shape)
    for sweep in range(burn_in + sweeps):
        spins = gibbs_sweep(spins, field, J, 1.0, rng)
        if sweep >= burn_in:
            ups += spins == 1
    return ups / sweeps


def uncertainty(up):
    """Each pixel's entropy in bits, from its probability of being +1."""
    p = np.array([up, 1 - up])
    return -(p * np.log2(np.where(p > 0, p, 1))).sum(axis=0)


if __name__ == "__main__":
    data = json.loads(Path(__file__).with_name("data.json").read_bytes())
    clean, noisy = np.array(data["clean"]), np.array(data["noisy"])
    flip, J = data["flip"], 0.9
    mode = noisy.copy()
    for _ in range(10):
        mode = icm_sweep(mode, noise_field(noisy, flip), J)
    up = posterior(noisy.copy(), flip, J, 20, 100, np.random.default_rng(0))
    for shares, marks in ((noisy > 0, " #"), (uncertainty(up), " .:*#")):
        for row in np.rint(shares * (len(marks) - 1)).astype(int)[::2]:
            print("".join(marks[level] for level in row))
    guesses = {"noisy": noisy, "ICM": mode, "Gibbs": up - 0.5}
    for name, guess in guesses.items():
        print(f"{name}: {np.mean((guess > 0) != (clean > 0)):.1%} wrong")
