"""Forward-backward and Viterbi on chains that share one transition table. Scores are log potentials.

A `Model` would give the same answers, but training solves thousands of short chains a second. The chains lie
end to end, and every inner loop runs along a row of tags, so that it is vectorised.
"""

import numpy as np

from .._numba.compiling import helper, kernel
from .._numba.elementary import exp_minus
from ..arrays import Floats, Ints

_kernel = kernel(fastmath={"contract", "reassoc"})
_helper = helper(fastmath={"contract", "reassoc"})


@_helper
def _add_product(total: Floats, vector: Floats, matrix: Floats) -> None:
    """total += vector @ matrix."""
    whole = vector.size // 4 * 4
    for row in range(0, whole, 4):  # four at once, to store a quarter as often
        a, b, c, d = vector[row], vector[row + 1], vector[row + 2], vector[row + 3]
        p, q, r, s = matrix[row], matrix[row + 1], matrix[row + 2], matrix[row + 3]
        for tag in range(total.size):
            total[tag] += (a * p[tag] + b * q[tag]) + (c * r[tag] + d * s[tag])
    for row in range(whole, vector.size):
        a, p = vector[row], matrix[row]
        for tag in range(total.size):
            total[tag] += a * p[tag]


@_kernel
def softmax_rows(scores: Floats) -> tuple[Floats, float]:
    """Each word's probabilities if it stood alone, and the sum of the logs of their normalisers."""
    chances, log_z = np.empty(scores.shape), 0.0
    for word in range(len(scores)):
        own, row, highest, total = scores[word], chances[word], -np.inf, 0.0
        for tag in range(own.size):
            highest = max(highest, own[tag])
        for tag in range(own.size):
            row[tag] = exp_minus(highest - own[tag])
        for tag in range(own.size):
            total += row[tag]
        for tag in range(own.size):
            row[tag] *= 1 / total
        log_z += highest + np.log(total)
    return chances, log_z


@_kernel
def forward_pass(local: Floats, links: Floats, starts: Ints) -> tuple[Floats, Floats]:
    """α[t] = local[t] · (α[t − 1] @ links), with each row divided by its sum; and those sums."""
    forward, sums = np.zeros(local.shape), np.empty(len(local))
    for chain in range(starts.size - 1):
        for word in range(starts[chain], starts[chain + 1]):
            row, own, total = forward[word], local[word], 0.0
            if word == starts[chain]:
                row.fill(1.0)
            else:
                _add_product(row, forward[word - 1], links)
            for tag in range(row.size):
                row[tag] *= own[tag]
                total += row[tag]
            for tag in range(row.size):
                row[tag] *= 1 / total
            sums[word] = total
    return forward, sums


@_kernel
def backward_pass(
    local: Floats, links: Floats, starts: Ints, forward: Floats, sums: Floats
) -> tuple[Floats, Floats]:
    """β[t] = links @ (local[t + 1] · β[t + 1]), scaled to make αβ the marginal; and the pair counts."""
    tags = len(links)
    backward, onward = np.zeros(local.shape), np.zeros(local.shape)
    reversed_links, counts = links.T.copy(), np.zeros(links.shape)
    for chain in range(starts.size - 1):
        first, end = starts[chain], starts[chain + 1]
        for word in range(end - 1, first - 1, -1):
            if word == end - 1:
                backward[word].fill(1.0)
                continue
            row, own, later, scale = onward[word], local[word + 1], backward[word + 1], 1 / sums[word + 1]
            for tag in range(tags):
                row[tag] = own[tag] * later[tag] * scale
            _add_product(backward[word], row, reversed_links)
    for first in range(0, len(local), 32):  # a block stays in the cache for all the tags
        block, rows = forward[first : first + 32].T.copy(), onward[first : first + 32]
        for before in range(tags):
            _add_product(counts[before], block[before], rows)
    for before in range(tags):
        for tag in range(tags):
            counts[before, tag] *= links[before, tag]
    return backward, counts


@kernel
def viterbi(scores: Floats, transitions: Floats, starts: Ints) -> tuple[Ints, Floats, Ints]:
    """The best tags; the score of the best path into each cell; and the tag that it came from, or -1."""
    tags = scores.shape[1]
    path, best = np.zeros(len(scores), np.int64), np.empty(scores.shape)
    came_from = np.empty(scores.shape, np.int64)
    for chain in range(starts.size - 1):
        first, last = starts[chain], starts[chain + 1] - 1
        for word in range(first, last + 1):
            top, source = best[word], came_from[word]
            top.fill(0.0 if word == first else -np.inf)
            source.fill(-1)
            for before in range(0 if word == first else tags):
                so_far, links = best[word - 1, before], transitions[before]
                for tag in range(tags):
                    arriving, rival = so_far + links[tag], top[tag]
                    source[tag] = max(source[tag], before if arriving > rival else 0)
                    top[tag] = max(arriving, rival)
            for tag in range(tags):
                top[tag] += scores[word, tag]
                if word == last and top[tag] > top[path[word]]:
                    path[word] = tag
        for word in range(last, first, -1):
            path[word - 1] = came_from[word, path[word]]
    return path, best, came_from
