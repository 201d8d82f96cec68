"""Wolff's method, as a flood fill of whole words over bonds that are drawn when first reached.

The field is one more spin, a ghost, next to all the others. A cluster that reaches it grows on from it;
then everything outside the cluster flips, which is the same as flipping the cluster and the ghost.
"""

import math

import numpy as np

from .._numba import compiling
from .._numba.words import popcount, reverse_bits
from ..arrays import Ints
from ..slices import LONGEST
from .bits import ALL, ONE, TOP, ZERO, Word, Words, helper, kernel, random_word, thin, u64, uniform
from .bonds import BondRule, draw_south, satisfied_east, word_below
from .packed import ROW_START, SITES, Packed, last_bit, remember, tally

# For each word: its sites in the cluster; those about to join; and the bonds that hold.
_CLUSTER, _PENDING, _EAST, _SOUTH = range(4)
_SITES_PER_SEED = 64  # starting a cluster costs as much as adding so many sites to one


def workspace(lattice: Packed) -> tuple[Words, Ints, Ints]:
    """The state of each word, a ring of the words that have pending sites, and a list of those reached."""
    words = lattice.bits.size
    return (
        np.zeros((words, 4), np.uint64),
        np.zeros(1 << words.bit_length(), np.int32),
        np.zeros(words, np.int32),
    )


@helper
def _fill_up(sites: Word, links: Word) -> Word:
    """`sites`, and the higher bits linked to them: a carry runs along the links."""
    return sites | (((sites & links) + links) ^ links)


@helper
def _offer(state: Words, ring: Ints, tail: int, word: int, sites: Word) -> int:
    """Queue those of `sites` that are new, without a branch."""
    new, pending = sites & ~state[u64(word), _CLUSTER], state[u64(word), _PENDING]
    state[u64(word), _PENDING] = pending | new
    ring[u64(tail & (ring.size - 1))] = word
    return tail + ((pending == ZERO) & (new != ZERO))


@helper
def _along_field(lattice: Packed, rule: BondRule, word: int) -> Word:
    return (lattice.bits[u64(word)] ^ (ZERO if rule.field > 0 else ALL)) & lattice.masks[SITES, u64(word)]


@compiling.helper
def _flip_cluster(
    lattice: Packed, rule: BondRule, state: Words, ring: Ints, reached: Ints
) -> tuple[int, int]:
    """Returns the size of the cluster and the number of spins flipped."""
    size, width, rng, masks = lattice.size, lattice.width, lattice.rng, lattice.masks
    words = size * width
    row, column = int(uniform(rng) * size), int(uniform(rng) * size)
    head = count = members = 0
    tail = _offer(state, ring, head, (row + 1) * width + (column >> 6), ONE << u64(column & 63))
    # How many spins along the field can join before one of them bonds to the ghost.
    allowance = -math.log(1 - uniform(rng)) / abs(rule.field) if rule.field else math.inf
    has_ghost = False
    while head < tail:
        word = np.int64(ring[u64(head & (ring.size - 1))])
        head += 1
        above, below = word - width + (words if word < 2 * width else 0), word_below(lattice, word)
        ends_row = masks[ROW_START, u64(word + 1)]
        east_edge = ONE << (last_bit(lattice) if ends_row else TOP)
        if not state[u64(word), _CLUSTER]:
            reached[u64(count)] = word
            count += 1
            state[u64(word), _EAST] = thin(rng, satisfied_east(lattice, rule, word) & ~east_edge, rule.limit)
            if not state[u64(below), _CLUSTER]:
                state[u64(word), _SOUTH] = draw_south(lattice, rule, word)
            if not state[u64(above), _CLUSTER]:
                state[u64(above), _SOUTH] = draw_south(lattice, rule, above)

        seeds, links = state[u64(word), _PENDING], state[u64(word), _EAST]
        joined = _fill_up(seeds, links) | reverse_bits(
            _fill_up(reverse_bits(seeds), reverse_bits(links) >> ONE)
        )
        state[u64(word), _CLUSTER] |= joined
        state[u64(word), _PENDING] = ZERO
        members += popcount(joined)
        tail = _offer(state, ring, tail, above, joined & state[u64(above), _SOUTH])
        tail = _offer(state, ring, tail, below, joined & state[u64(word), _SOUTH])

        # A bond between two words is drawn by whichever end joins first; later, `_offer` ignores it.
        if joined & east_edge and satisfied_east(lattice, rule, word) & east_edge:
            site = u64(random_word(rng) < rule.limit)
            tail = _offer(state, ring, tail, word + 1 - (width if ends_row else 0), site)
        if joined & ONE:
            begins_row = masks[ROW_START, u64(word)]
            west = word - 1 + (width if begins_row else 0)
            site = u64(random_word(rng) < rule.limit) << (last_bit(lattice) if begins_row else TOP)
            tail = _offer(state, ring, tail, west, site & satisfied_east(lattice, rule, west))

        if rule.field and not has_ghost:
            allowance -= popcount(joined & _along_field(lattice, rule, word))
            has_ghost = allowance < 0
            if has_ghost:
                for other in range(width, width + words):
                    bonded = thin(rng, _along_field(lattice, rule, other), rule.field_limit)
                    tail = _offer(state, ring, tail, other, bonded)

    for index in range(count):
        lattice.bits[u64(reached[index])] ^= state[u64(reached[index]), _CLUSTER]
        state[u64(reached[index]), _CLUSTER] = ZERO
    if not has_ghost:
        return members, members
    for other in range(width, width + words):
        lattice.bits[u64(other)] ^= masks[SITES, u64(other)]
    return members, size * size - members


@kernel
def step(lattice: Packed, rule: BondRule, state: Words, ring: Ints, reached: Ints) -> int:
    remember(lattice)
    return _flip_cluster(lattice, rule, state, ring, reached)[1]


@kernel
def sweep(
    lattice: Packed,
    rule: BondRule,
    state: Words,
    ring: Ints,
    reached: Ints,
    mean_count: float,
    most_sites: int,
    sweeps: int,
    record: Ints,
    progress: Ints,
) -> tuple[int, int, int]:
    """Flip about `mean_count` clusters in each sweep, but stop once they have covered `most_sites`.

    It pauses after a slice. `progress` holds the sweeps done, and this one's clusters left and sites covered.
    Returns the number of clusters, their total size, and the number of spins flipped.
    """
    done, left, covered = progress[0], progress[1], progress[2]
    steps = total_size = flips = 0
    while done < sweeps and total_size + _SITES_PER_SEED * steps < LONGEST:
        if not covered:
            if done == sweeps - 1:
                remember(lattice)
            # At J = 0 every cluster is one spin, and a fixed count of them would fix the state's parity.
            jitter = uniform(lattice.rng) - 0.5 if mean_count > 2 else 0.0
            left = int(mean_count + jitter + uniform(lattice.rng))
        if left > 0:
            members, flipped = _flip_cluster(lattice, rule, state, ring, reached)
            left, covered = left - 1, covered + members
            steps, total_size, flips = steps + 1, total_size + members, flips + flipped
        if left <= 0 or covered >= most_sites:
            if len(record):
                tally(lattice, record, done)
            done, covered = done + 1, 0
    progress[0], progress[1], progress[2] = done, left, covered
    return steps, total_size, flips
