"""The lesson on codes, by the textbook's rules in plain NumPy."""

import itertools

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from mrf_course.labs.codes.transmission import code

_HAMMING = np.array([[0, 1, 2, 4], [0, 1, 3, 5], [0, 2, 3, 6]])


def _through_checks(ratios):
    """The tanh rule, on ln P(0)/P(1), with a row for each check."""
    means = np.tanh(ratios / 2)
    others = [np.delete(means, bit, axis=-1).prod(axis=-1) for bit in range(means.shape[-1])]
    return 2 * np.arctanh(np.stack(others, axis=-1).clip(-1 + 1e-15, 1 - 1e-15))


def _hamming(flipped):
    received = np.array([1, 0, 1, 1, 0, 0, 1]) ^ (np.arange(7) == flipped)
    totals, messages, found = np.log(9) * (1 - 2.0 * received), np.zeros((3, 4)), {}
    for step in range(30):
        scope = _HAMMING[step % 3]
        heard = totals[scope] - messages[step % 3]
        messages[step % 3] = _through_checks(heard)
        totals[scope] = heard + messages[step % 3]
        found.setdefault("message", expit(-messages[0, 1]))
        found[step + 1] = expit(-totals[flipped])
    words = np.array(list(itertools.product([0, 1], repeat=7)))
    weights = (words[:, _HAMMING].sum(axis=2) % 2 == 0).all(axis=1) * 9.0 ** (words == received).sum(axis=1)
    return found | {"exact": weights @ words[:, flipped] / weights.sum()}


def hamming_b():
    return _hamming(1)


def hamming_e():
    return _hamming(4)


def check_message():
    return 0.8 * 0.7 + 0.2 * 0.3


def repetition_error():
    return sum(
        0.07 ** sum(flips) * 0.93 ** (3 - sum(flips)) for flips in np.ndindex(2, 2, 2) if sum(flips) > 1
    )


def _wrong_pixels(noise):
    scopes, word, pixels = code()
    received = word ^ (np.random.default_rng(0).random(word.size) < noise)
    own, messages, wrong = np.log(1 / noise - 1) * (1 - 2.0 * received), np.zeros(scopes.shape), []
    for _ in range(101):
        totals = own + np.bincount(scopes.ravel(), messages.ravel())
        wrong.append(((totals < 0) != word)[pixels].mean())
        if np.array_equal(totals < 0, word):
            break
        messages = _through_checks(totals[scopes] - messages)
    return wrong


def horse():
    wrong = _wrong_pixels(0.07)
    found = {"wrong-0": wrong[0], "wrong-3": wrong[3], "iterations": len(wrong) - 1}
    return found | {"wrong-at-9": _wrong_pixels(0.09)[-1]}


def ldpc_threshold():
    """Density evolution on a population of messages. Richardson and Urbanke (2001) give 0.084."""

    def decodes(noise, count=20_000):
        rng = np.random.default_rng(0)
        heard = own = np.log(1 / noise - 1) * np.where(np.arange(count) < noise * count, -1, 1)
        for _ in range(60):
            told = 2 * np.arctanh(rng.choice(np.tanh(heard / 2), (5, count)).prod(axis=0))
            heard = own + rng.choice(told, (2, count)).sum(axis=0)
            if (heard < 0).mean() < 1e-3:
                return True
        return False

    return next(noise for noise in (0.078, 0.082, 0.086, 0.09) if not decodes(noise)) - 0.002, 0.002


def _erasures_that_stall():
    shares = np.linspace(0.01, 1, 10_000)
    return shares / (1 - (1 - shares) ** 5) ** 2, shares


def erasure_threshold():
    return _erasures_that_stall()[0].min()


def erasure_stall():
    erasures, shares = _erasures_that_stall()
    return shares[erasures.argmin()]


def _capacity(noise):
    return 1 + noise * np.log2(noise) + (1 - noise) * np.log2(1 - noise)


def shannon_limit():
    return brentq(lambda noise: _capacity(noise) - 0.5, 0.01, 0.4)


def capacity_of_a_channel():
    return _capacity(0.05)
