"""Decoding a regular LDPC code by sum product, against the ldpc package.

Both sides start from one sparse matrix of checks and a noisy word, build their decoder, and make at most
ITERATIONS. Below the threshold both recover the word, and may stop early. Above it both use the parallel
schedule to the end, and must agree on every bit.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

import mrf_core as mrf
from benchmarks.race import Race
from mrf_core.arrays import Ints

ITERATIONS = 20


def ours(checks: sparse.csr_matrix, received: Ints, noise: float, schedule: str, at_once: bool) -> Ints:
    channel = -np.log([[1 - noise, noise], [noise, 1 - noise]])
    model = mrf.pairwise(channel[received], [], [])
    if at_once:
        model.add_parities(checks)
    else:
        for scope in checks.indices.reshape(checks.shape[0], -1).tolist():
            model.add_parity(scope)
    result = mrf.belief_propagation(model, max_iterations=ITERATIONS, schedule=schedule)
    return result.marginals.array.argmax(axis=1)


def theirs(checks: sparse.csr_matrix, received: Ints, noise: float) -> Ints:
    from ldpc import BpDecoder

    options = {"max_iter": ITERATIONS, "bp_method": "product_sum", "input_vector_type": "received_vector"}
    return BpDecoder(checks, error_rate=noise, **options).decode(received)


def race(bits: int, length: int, noise: float, decodable: bool, at_once: bool = True) -> Race:
    """Gallager's code: three layers, each of which deals all the bits into checks."""
    rng = np.random.default_rng(0)
    scopes = np.sort(np.concatenate([rng.permutation(bits) for _ in range(3)]).reshape(-1, length))
    start = np.arange(0, scopes.size + 1, length)
    checks = sparse.csr_matrix((np.ones(scopes.size, np.uint8), scopes.ravel(), start))
    received = (rng.random(bits) < noise).astype(np.uint8)  # the word of zeros was sent
    side, how = "below" if decodable else "above", "" if at_once else ", added check by check"
    return Race(
        f"LDPC (3,{length}), {bits:,} bits, {noise:.1%} flipped, {side} threshold{how}",
        "ldpc",
        lambda: ours(checks, received, noise, "sequential" if decodable else "parallel", at_once),
        lambda: theirs(checks, received, noise),
        lambda a, b: np.array_equal(a, b) and a.any() != decodable,
    )


def races() -> Iterator[Race]:
    for length, below, above in [(6, 0.07, 0.1), (12, 0.02, 0.04)]:
        yield race(2400, length, below, True)
        yield race(2400, length, above, False)
        yield race(2400, length, above, False, at_once=False)
