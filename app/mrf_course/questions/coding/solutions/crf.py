"""A chain CRF: forward-backward and the gradient

A sentence has n words, and each takes one of K tags. scores[t, k] says how
well tag k suits word t, and transitions[j, k] how well tag k follows tag j.
A tagging's score is the sum of both kinds along it, and its probability is
exp(score) / Z, where Z sums over all K^n taggings of this sentence.

Two passes along the chain give Z and every marginal in n K^2 steps. Scores
may be in the hundreds, so keep logarithms throughout: np.logaddexp.reduce
adds numbers that are held as logs. The gradient of ln P(tags) is then what
the tagging counts minus what the model expects. With a maximum in place of
each sum, the forward pass finds the best tagging: Viterbi's algorithm.

The data are sentences that a small grammar generated, so they are easier
than real English. When your parts pass, run solution.py, which trains a
tagger on your gradient, with and without transitions. Which words do the
transitions help with? Add a feature for a word's last two letters.
"""

import json
from pathlib import Path

import numpy as np


def path_score(scores, transitions, tags):
    """The score of one tagging, which is an array of n tags."""
    words = scores[np.arange(len(tags)), tags].sum()
    return words + transitions[tags[:-1], tags[1:]].sum()


def forward(scores, transitions):
    """An (n, K) array, like scores. transitions[j, k] scores j then k.

    Entry [t, k] is ln of the sum of exp(score) over the taggings of
    words 0 to t that end in tag k. Scores may be in the hundreds.
    """
    alpha = np.array(scores, dtype=float)
    for t in range(1, len(scores)):
        arriving = alpha[t - 1][:, None] + transitions
        alpha[t] += np.logaddexp.reduce(arriving, axis=0)
    return alpha


def backward(scores, transitions):
    """An (n, K) array, whose last row is 0.

    Entry [t, k] is ln of the sum of exp(score) over the ways to go on
    from tag k at word t. It leaves out word t's own score.
    """
    beta = np.zeros(scores.shape)
    for t in reversed(range(len(scores) - 1)):
        leaving = transitions + scores[t + 1] + beta[t + 1]
        beta[t] = np.logaddexp.reduce(leaving, axis=1)
    return beta


def marginals(scores, transitions):
    """The probabilities of each word's tag, and of neighbouring tags.

    Return two arrays, of shapes (n, K) and (n - 1, K, K). In the second,
    [t, j, k] is for tag j at word t and tag k at word t + 1. n may be 1.
    """
    alpha = forward(scores, transitions)
    beta = backward(scores, transitions)
    log_z = np.logaddexp.reduce(alpha[-1])
    pairs = alpha[:-1, :, None] + transitions + (scores + beta)[1:, None]
    return np.exp(alpha + beta - log_z), np.exp(pairs - log_z)


def gradient(scores, transitions, tags):
    """The gradients of ln P(tags) by scores and by transitions.

    The sentence may be a single word.
    """
    singles, pairs = marginals(scores, transitions)
    counts = np.zeros(transitions.shape)
    np.add.at(counts, (tags[:-1], tags[1:]), 1)
    chosen = np.eye(len(transitions))[tags]
    return chosen - singles, counts - pairs.sum(axis=0)


def viterbi(scores, transitions):
    """The tagging of highest score, as an array. There are no ties."""
    best = np.array(scores, dtype=float)
    for t in range(1, len(scores)):
        best[t] += (best[t - 1][:, None] + transitions).max(axis=0)
    tags = best.argmax(axis=1)
    for t in reversed(range(len(scores) - 1)):
        tags[t] = (best[t] + transitions[:, tags[t + 1]]).argmax()
    return tags


if __name__ == "__main__":
    data = json.loads(Path(__file__).with_name("data.json").read_bytes())
    pairs = [pair for text in data.values() for s in text for pair in s]
    words, names = (sorted(set(column)) for column in zip(*pairs))
    train, test = (
        [
            np.array([(words.index(w), names.index(t)) for w, t in s]).T
            for s in data[part]
        ]
        for part in ("train", "test")
    )
    for label, rate in (("words alone", 0.0), ("with transitions", 0.1)):
        weights = np.zeros((len(words), len(names)))
        moves = np.zeros((len(names), len(names)))
        for x, y in train * 5:
            by_scores, by_moves = gradient(weights[x], moves, y)
            np.add.at(weights, x, 0.5 * by_scores)
            moves += rate * by_moves
        right = [viterbi(weights[x], moves) == y for x, y in test]
        print(f"{label}: {np.concatenate(right).mean():.1%} of tags right")
