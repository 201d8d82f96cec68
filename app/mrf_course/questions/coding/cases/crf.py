from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

import mrf_core as mrf

from ..tasks import Cases, Rng, mistake, task
from .models import model_of, tenths

_TRANSPOSED = mistake(
    "The transitions are read transposed. Rows are the earlier tag.",
    {'"""\n    ': '"""\n    transitions = transitions.T\n    '},
)
_OVERFLOW = "It leaves logarithms, and exp overflows. Use np.logaddexp.reduce, or subtract the maximum."


def _sentences(rng: Rng) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The last has large scores, and too many taggings to list."""
    for words, tags in ((1, 2), (2, 2), (2, 2), (3, 2), (3, 3), (4, 3), (6, 2), (8, 4), (24, 3)):
        large = np.resize([900, 300, -900], (words, 1)) * (words > 20)
        yield (tenths(rng, (words, tags), 2) + large).round(1), tenths(rng, (tags, tags), 2)


def _model(scores: np.ndarray, transitions: np.ndarray) -> "mrf.Model":
    factors = [((t,), -row) for t, row in enumerate(scores)]
    return model_of([*factors, *((e, -transitions) for e in pairwise(range(len(scores))))], energies=True)


def _log_weights(scores: np.ndarray, transitions: np.ndarray, word: int) -> np.ndarray:
    result = mrf.exact(_model(scores, transitions))
    return result.log_z + np.log(result.marginals[word])


def _marginals(scores: np.ndarray, transitions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    result = mrf.exact(_model(scores, transitions))
    return result.marginals.array, result.factor_marginals[scores.size :].reshape(-1, *transitions.shape)


@_TRANSPOSED
@mistake("The transitions are left out.", {"words + ": "words + 0 * "})
@task(10)
def path_score(rng: Rng) -> Cases:
    for scores, transitions in _sentences(rng):
        tags = rng.integers(len(transitions), size=len(scores))
        yield (scores, transitions, tags), -_model(scores, transitions).energy(tags)


@_TRANSPOSED
@mistake(_OVERFLOW, {"np.logaddexp.reduce(arriving, axis=0)": "np.log(np.exp(arriving).sum(axis=0))"})
@mistake(
    "It adds the logarithms, which multiplies the paths' weights. Add the weights.", {"logaddexp": "add"}
)
@mistake("It keeps only the best path, as Viterbi does. Sum over them all.", {"logaddexp": "maximum"})
@task(20)
def forward(rng: Rng) -> Cases:
    for scores, moves in _sentences(rng):
        yield (scores, moves), np.array([_log_weights(scores[: t + 1], moves, t) for t in range(len(scores))])


@_TRANSPOSED
@mistake(_OVERFLOW, {"np.logaddexp.reduce(leaving, axis=1)": "np.log(np.exp(leaving).sum(axis=1))"})
@mistake("It uses the scores of word t. The step from t leads to word t + 1.", {"scores[t + 1]": "scores[t]"})
@task(15)
def backward(rng: Rng) -> Cases:
    for scores, moves in _sentences(rng):
        onward = [_log_weights(scores[t:], moves, 0) for t in range(len(scores))]
        yield (scores, moves), np.array(onward) - scores


@mistake(
    "A pair leaves out the second word's own score, which neither pass holds.", {"(scores + beta)": "beta"}
)
@mistake(
    "A pair is the product of its two marginals. Neighbouring tags are not independent.",
    {"np.exp(pairs - log_z)": "np.exp((alpha + beta)[:-1, :, None] + (alpha + beta)[1:, None] - 2 * log_z)"},
)
@task(20)
def marginals(rng: Rng) -> Cases:
    for scores, transitions in _sentences(rng):
        yield (scores, transitions), _marginals(scores, transitions)


@mistake(
    "The sign is reversed. The gradient is what is counted minus what is expected.",
    {"chosen - singles, counts - pairs.sum(axis=0)": "singles - chosen, pairs.sum(axis=0) - counts"},
)
@mistake(
    "A repeated transition is counted once, as a[rows, columns] += 1 does. Use np.add.at, or a loop.",
    {"np.add.at(counts, (tags[:-1], tags[1:]), 1)": "counts[tags[:-1], tags[1:]] += 1"},
)
@task(20)
def gradient(rng: Rng) -> Cases:
    for scores, transitions in _sentences(rng):
        tags = rng.integers(len(transitions), size=len(scores))
        singles, pairs = _marginals(scores, transitions)
        seen = np.eye(len(transitions))[tags]
        yield (scores, transitions, tags), (seen - singles, seen[:-1].T @ seen[1:] - pairs.sum(axis=0))


@_TRANSPOSED
@mistake(
    "Each word takes the end of its own best path so far. Trace back from the last word.",
    {"reversed(range(len(scores) - 1))": "()"},
)
@task(15)
def viterbi(rng: Rng) -> Cases:
    for sentence in (*_sentences(rng), *_sentences(rng), *_sentences(rng)):
        model = _model(*sentence)
        if mrf.exact(model, temperature=0.005).entropy < 0.1:  # no tie
            yield sentence, mrf.most_probable(model).labels


def data(rng: Rng) -> dict[str, Any]:
    train, test = mrf.learning.tagged_text()
    return {"train": train[:400], "test": test[:100]}
