"""A picture sent through a noisy channel, under a (3, 6) LDPC code and under repetition."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

import mrf_core as mrf
from mrf_core.arrays import Bools, Floats, Ints, frozen
from mrf_core.variational import start_propagation
from mrf_core.variational.equations import Equations

from ...experiment.pictures import shipped
from ...experiment.sharing import shared

PICTURE, SHAPE = "horse.png", (48, 64)
MOST_ITERATIONS = 100
SCANNED = (2, 5, 7, 7.5, 8, 8.5, 9, 10, 12, 15)  # per cent
SHANNON_LIMIT = 11.0  # per cent: the noise at which the channel's capacity falls to the code's rate of ½
# Where the three checks start on each ring. No loop of the factor graph then has fewer than ten edges.
_SHIFTS = ((0, 0, 0, 0, 0, 0), (0, 877, 567, 34, 783, 747), (0, 179, 91, 883, 22, 554))


class Code(NamedTuple):
    scopes: Ints  # (checks, 6)
    word: Ints  # the codeword that carries the picture
    pixels: Ints  # the picture's places in it, of the picture's shape


@dataclass(frozen=True, eq=False)
class Transmission:
    received: Bools  # the picture's own bits, as they arrived
    by_majority: Bools  # of three copies
    beliefs: Floats  # in each pixel being 1, at the start and after each iteration
    wrong: Floats  # the share of the pixels, likewise
    broken: Ints  # the count of the checks, likewise


def channel(noise: float) -> Floats:
    """P(received | sent), for a channel that flips each bit with this probability."""
    return np.array([[1 - noise, noise], [noise, 1 - noise]])


@cache
def original() -> Bools:
    horse = shipped(PICTURE, max_side=56) > 0.5
    spare = np.subtract(SHAPE, horse.shape)
    return frozen(np.pad(horse, np.column_stack([spare // 2, spare - spare // 2]), mode="edge"))


@cache
def code() -> Code:
    """A quasi-cyclic code: the bits lie on six rings, and three checks are turned round them, bit by bit."""
    picture = original()
    ring = picture.size // 3
    scopes = ((np.array(_SHIFTS)[:, None] + np.arange(ring)[:, None]) % ring + ring * np.arange(6)).reshape(
        -1, 6
    )
    equations = Equations(scopes.tolist(), [False] * len(scopes))
    word = np.zeros(2 * picture.size, np.uint8)
    pixels = np.delete(np.arange(word.size), equations.pivots)[: picture.size].reshape(SHAPE)
    word[pixels] = picture
    return Code(frozen(scopes), frozen(equations.complete(word)), frozen(pixels))


def posterior(noise: float, seed: int) -> mrf.Model:
    """More noise flips the same bits, and others too."""
    scopes, word, _ = code()
    received = word ^ (np.random.default_rng(seed).random(word.size) < noise)
    model = mrf.pairwise(-np.log(channel(noise))[received], [], [])
    for scope in scopes.tolist():
        model.add_parity(scope)
    return model


@shared
def transmit(noise: float, seed: int) -> Transmission:
    """Decoding stops once the likelier values satisfy every check."""
    (scopes, _, pixels), picture = code(), original()
    solver, beliefs, broken = start_propagation(posterior(noise, seed), schedule="parallel"), [], []
    for _ in range(MOST_ITERATIONS + 1):
        chances = solver.marginals.array[:, 1]
        beliefs.append(chances[pixels].astype(np.float32))
        broken.append(np.count_nonzero(np.bitwise_xor.reduce((chances > 0.5)[scopes.T])))
        if not broken[-1]:
            break
        solver.sweep()
    guesses = np.array(beliefs) > 0.5
    received = guesses[0]
    copies = picture ^ (np.random.default_rng([seed, 1]).random((2, *SHAPE)) < noise)
    by_majority, wrong = copies.sum(axis=0) + received > 1, (guesses != picture).mean(axis=(1, 2))
    arrays: list[np.ndarray] = [received.copy(), by_majority, np.array(beliefs), wrong, np.array(broken)]
    return Transmission(*map(frozen, arrays))


@shared
def scan() -> Floats:
    """The share of the pixels that stay wrong in one transmission at each of SCANNED, all with the seed 0."""
    return frozen(np.array([transmit(noise / 100, 0).wrong[-1] for noise in SCANNED]))
