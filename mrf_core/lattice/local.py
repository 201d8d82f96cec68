"""Metropolis and Gibbs by multi-spin coding: a word holds 64 spins, which one bitwise operation updates.

The spins of one checkerboard colour go together, and those of edges and seams one by one. Each spin
compares a uniform number of its own with the threshold of its class, one binary digit at a time.
A random bit says whether the two digits differ; the first time they do, the threshold's digit
decides. The loops run over fixed rows of one scratch array, so that LLVM vectorises them.
"""

import math
from typing import NamedTuple

import numpy as np

from .._numba.memory import aligned
from .._numba.words import popcount
from ..arrays import Ints
from .bits import (
    ALL,
    ONE,
    TOP,
    ZERO,
    Word,
    Words,
    helper,
    kernel,
    random_word,
    rotate,
    sfc64,
    threshold,
    u64,
    uniform,
)
from .packed import BLACK, BLOCK, BULK, Packed, bulk_lines, copy_words, east_of, remember, tally, west_of

# In a fixed order, Metropolis is not ergodic on small tori and strobes when it accepts nearly everything.
METROPOLIS_SKIP = 1 / 8

_SHARED_DIGITS = 12  # compared for a whole block; 1 spin in 2¹² needs more

# Rows of the scratch array: a generator per lane; the spins and their count of up neighbours, in binary;
# who is undecided; who flips; and the unions of six classes: 0 to 4 up neighbours, and Metropolis moves
# downhill. There are eight unions of the first three and eight of the others, so that two rows give the
# spins whose threshold has a 1 at any one place.
_A, _B, _C, _COUNTER, _SPINS, _ONES, _TWOS, _FOURS, _OPEN, _FLIP, _UNIONS = range(0, 11 * BLOCK, BLOCK)


class Rule(NamedTuple):
    flip: Words  # (2, 9) thresholds, by spin (down, up) and 4 + the sum of the neighbours
    digits: Words  # (64, 2) for each binary place, highest first: the rows of the classes with a 1 there
    favoured: Words  # (5,) all ones where that many up neighbours, with the field, favour up
    gibbs: bool


def local_rule(temperature: float, coupling: float, field: float, gibbs: bool) -> Rule:
    def flip_probability(cost: float) -> float:
        odds = math.exp(-abs(cost) / temperature)
        if gibbs:
            return (odds if cost > 0 else 1) / (1 + odds)
        return (odds if cost > 0 else 1) * (1 - METROPOLIS_SKIP)

    pulls = [coupling * total + field for total in range(-4, 5)]
    flip = np.array([[threshold(flip_probability(2 * spin * pull)) for pull in pulls] for spin in (-1, 1)])
    limits = np.append(flip[:, ::2].min(axis=0), flip.max())
    ones = ((limits << np.arange(64, dtype=np.uint64)[:, None]) >> TOP).astype(np.int64)
    digits = (_UNIONS + BLOCK * (ones.reshape(64, 2, 3) @ [1, 2, 4] + [0, 8])).astype(np.uint64)
    return Rule(flip, digits, np.array([ALL if pull > 0 else ZERO for pull in pulls[::2]]), gibbs)


class Workspace(NamedTuple):
    scratch: Words
    rim: Ints  # the (row, column) of each site outside the bulk


def workspace(lattice: Packed) -> Workspace:
    scratch = aligned((_UNIONS + 16 * BLOCK,), 0.0).view(np.uint64)
    scratch[:_SPINS] = np.random.SFC64(lattice.rng).random_raw(_SPINS)
    lattice.rng[3] += ONE  # the next workspace must get other generators
    bulk = bulk_lines(lattice.size, lattice.periodic)
    rim = [(row, column) for row in np.flatnonzero(~bulk).tolist() for column in range(lattice.size)]
    rim += [(row, column) for column, row in rim if bulk[row]]
    return Workspace(scratch, np.array(rim, np.int64).reshape(-1, 2))


@helper
def _spin(lattice: Packed, row: int, column: int) -> int:
    word = lattice.bits[u64((row + 1) * lattice.width + (column >> 6))]
    return 2 * np.int64((word >> u64(column & 63)) & ONE) - 1  # type: ignore[return-value]


@helper
def _update_site(lattice: Packed, flip: Words, row: int, column: int) -> int:
    last, wraps = lattice.size - 1, lattice.periodic
    total = _spin(lattice, row - 1 if row else last, column) * (wraps or row > 0)
    total += _spin(lattice, row + 1 if row < last else 0, column) * (wraps or row < last)
    total += _spin(lattice, row, column - 1 if column else last) * (wraps or column > 0)
    total += _spin(lattice, row, column + 1 if column < last else 0) * (wraps or column < last)
    flips = u64(random_word(lattice.rng) < flip[u64(_spin(lattice, row, column) > 0), u64(total + 4)])
    lattice.bits[u64((row + 1) * lattice.width + (column >> 6))] ^= flips << u64(column & 63)
    return popcount(flips)


@helper
def _movable(lattice: Packed, word: int, colour: Word) -> Word:
    return lattice.masks[BULK, u64(word)] & (lattice.masks[BLACK, u64(word)] ^ colour)


@helper
def _merge(scratch: Words, entry: int, kept: Word, word: Word) -> None:
    scratch[entry] = scratch[entry] & kept | word


@helper
def _gather(
    lattice: Packed, scratch: Words, start: int, count: int, colour: Word, turn: Word, kept: Word
) -> None:
    """Add one colour of `count` words to the bits of the block that are `kept`."""
    bits = lattice.bits
    for lane in range(count):
        word = start + lane
        north, south = bits[u64(word - lattice.width)], bits[u64(word + lattice.width)]
        east, west = east_of(lattice, word), west_of(lattice, word)
        movable = _movable(lattice, word, colour)
        ones = north ^ south ^ east ^ west
        twos = (north & south) ^ (east & west) ^ ((north ^ south) & (east ^ west))
        _merge(scratch, _SPINS + lane, kept, rotate(bits[u64(word)] & movable, turn))
        _merge(scratch, _ONES + lane, kept, rotate(ones & movable, turn))
        _merge(scratch, _TWOS + lane, kept, rotate(twos & movable, turn))
        _merge(scratch, _FOURS + lane, kept, rotate(north & south & east & west & movable, turn))
        _merge(scratch, _OPEN + lane, kept, rotate(movable, turn))


@helper
def _store_unions(scratch: Words, first: int, a: Word, b: Word, c: Word) -> None:
    """The first of the eight rows stays empty."""
    unions = a, b, a | b, c, a | c, b | c, a | b | c
    for row in range(7):
        scratch[first + (row + 1) * BLOCK] = unions[row]


@helper
def _classify(scratch: Words, rule: Rule) -> None:
    """Gibbs draws whether a spin ends up against its pull; Metropolis draws whether it flips."""
    up = rule.favoured[0], rule.favoured[1], rule.favoured[2], rule.favoured[3], rule.favoured[4]
    gibbs = ALL if rule.gibbs else ZERO
    for lane in range(BLOCK):
        ones, twos, fours = scratch[_ONES + lane], scratch[_TWOS + lane], scratch[_FOURS + lane]
        counts = ~(ones | twos | fours), ones & ~twos, twos & ~ones, ones & twos, fours
        against = scratch[_SPINS + lane]
        for count in range(5):
            against ^= counts[count] & up[count]
        uphill = gibbs | ~against
        _store_unions(scratch, _UNIONS + lane, counts[0] & uphill, counts[1] & uphill, counts[2] & uphill)
        _store_unions(scratch, _UNIONS + 8 * BLOCK + lane, counts[3] & uphill, counts[4] & uphill, ~uphill)
        scratch[_FLIP + lane] = against & gibbs & scratch[_OPEN + lane]


@helper
def _digits_at(rule: Rule, place: int) -> tuple[Word, Word]:
    """As values, which a loop that writes to memory need not read again."""
    return rule.digits[place, 0], rule.digits[place, 1]


@helper
def _ones(scratch: Words, lane: int, rows: tuple[Word, Word]) -> Word:
    return scratch[rows[0] + u64(lane)] | scratch[rows[1] + u64(lane)]


@helper
def _compare_digit(scratch: Words, lane: int, digits: Word, place: int) -> None:
    differ, scratch[_A + lane], scratch[_B + lane], scratch[_C + lane] = sfc64(
        scratch[_A + lane], scratch[_B + lane], scratch[_C + lane], scratch[_COUNTER + lane] + u64(place)
    )
    decided = scratch[_OPEN + lane] & differ
    scratch[_FLIP + lane] ^= decided & digits
    scratch[_OPEN + lane] ^= decided


@helper
def _decide(scratch: Words, rule: Rule) -> None:
    for place in range(0, _SHARED_DIGITS, 3):  # three at a time, to spare loads and stores
        high, middle, low = _digits_at(rule, place), _digits_at(rule, place + 1), _digits_at(rule, place + 2)
        for lane in range(BLOCK):
            digits = _ones(scratch, lane, high), _ones(scratch, lane, middle), _ones(scratch, lane, low)
            for further in range(3):
                _compare_digit(scratch, lane, digits[further], place + further)
    unfinished = ZERO
    for lane in range(BLOCK):
        unfinished |= u64(scratch[_OPEN + lane] != ZERO) << u64(lane)
    while unfinished:
        lane = popcount(~unfinished & (unfinished - ONE))
        unfinished &= unfinished - ONE
        place = _SHARED_DIGITS
        while scratch[_OPEN + lane] and place < 64:
            _compare_digit(scratch, lane, _ones(scratch, lane, _digits_at(rule, place)), place)
            place += 1
    for lane in range(BLOCK):
        scratch[_COUNTER + lane] += u64(64)


@helper
def _update_colour(lattice: Packed, scratch: Words, rule: Rule, colour: Word) -> int:
    """A colour fills half of a word, so the lattice's upper and lower halves share each lane."""
    size, width, bits = lattice.size, lattice.width, lattice.bits
    copy_words(bits, size * width, bits, 0, width)
    copy_words(bits, width, bits, (size + 1) * width, width)
    rows = (size + 1) // 2
    words, flips = rows * width, 0
    turn = u64(1 & ~rows)  # rows an even distance apart hold a colour in the same bits
    for first in range(0, words, BLOCK):
        count = min(BLOCK, words - first)
        upper, lower = width + first, width + words + first
        _gather(lattice, scratch, upper, count, colour, ZERO, ZERO)
        _gather(lattice, scratch, lower, count, colour, turn, ALL)
        for lane in range(count, BLOCK):
            scratch[u64(_OPEN + lane)] = ZERO
        _classify(scratch, rule)
        _decide(scratch, rule)
        for lane in range(count):
            flipped = scratch[_FLIP + lane]
            bits[u64(upper + lane)] ^= flipped & _movable(lattice, upper + lane, colour)
            flips += popcount(flipped)
        for lane in range(count):
            below = rotate(scratch[_FLIP + lane], ZERO - turn) & _movable(lattice, lower + lane, colour)
            bits[u64(lower + lane)] ^= below
    return flips


@kernel
def sweep(
    lattice: Packed, rule: Rule, scratch: Words, rim: Ints, sweeps: int, record: Ints
) -> tuple[int, int]:
    flips = 0
    for done in range(sweeps):
        if done == sweeps - 1:
            remember(lattice)
        for colour in range(2):
            flips += _update_colour(lattice, scratch, rule, ZERO - u64(colour))
        for site in range(len(rim)):
            flips += _update_site(lattice, rule.flip, rim[site, 0], rim[site, 1])
        if len(record):
            tally(lattice, record, done)
    return sweeps * lattice.size**2, flips


@kernel
def step(lattice: Packed, rule: Rule) -> int:
    remember(lattice)
    row, column = divmod(int(uniform(lattice.rng) * lattice.size**2), lattice.size)
    return _update_site(lattice, rule.flip, row, column)
