"""Blocked Gibbs sampling: an exact draw of several variables given the rest, by variable elimination."""

from typing import NamedTuple

import numpy as np

from .._numba.compiling import helper, kernel
from .._numba.elementary import exp_minus, log_of
from .._numba.splitmix import uniform
from ..arrays import Bools, Floats, Ints
from ..slices import slices
from .sites import Sites, draw_state, first_entry

_STEPS_PER_WEIGHT = 16


class Lists(NamedTuple):
    """List i is items[start[i]:start[i + 1]]."""

    start: Ints
    items: Ints


class Blocks(NamedTuple):
    """One bucket for each tied variable, which sums it out and leaves a message on its separator.

    A message's entry stands for the weight exp(entropy − energy / T). The two are kept apart, so that
    neither is rounded away at any temperature. Messages are indexed by live states alone.
    """

    block_of: Ints  # per variable, or −1
    live: Lists  # per variable: the states that it may take
    rank: Ints  # per state: its place in that list
    buckets: Lists  # per block, in the order of elimination; the last is its root
    variable: Ints  # per bucket, as are the next five
    links: Lists  # its factors, as indices of `Sites.links`
    children: Lists  # the buckets whose messages it takes
    separator: Lists
    varies: Bools  # its message depends on variables outside the block
    message_start: Ints
    energy: Floats
    entropy: Floats
    temperature: Floats  # per block: the one at which its messages were computed

    def work(self, varying: bool) -> int:
        """About how many steps it takes to compute the messages that vary, or the others."""
        weights = np.diff(self.message_start) * np.diff(self.live.start)[self.variable]
        return _STEPS_PER_WEIGHT * int(weights[self.varies[:-1] == varying].sum())

    def settle(self, sites: Sites, temperature: float, work: int) -> None:
        """Compute in slices the messages that depend only on the temperature, to spare `draw_block`."""
        self.temperature[:] = 0
        scratch = sites._replace(labels=sites.labels.copy())
        for first, count in slices(self.energy.size, work):
            _settle(scratch, self, temperature, first, first + count)
        self.temperature[:] = temperature


@kernel(_nrt=False)
def weigh(sites: Sites, blocks: Blocks, bucket: int, temperature: float) -> tuple[float, float]:
    """Fill `sites.weights` for the bucket's live states, given the present states of its separator.

    Returns the energy and the entropy of the message's entry.
    """
    flat, live, variable = sites.flat, blocks.live, blocks.variable[bucket]
    first, count = live.start[variable], live.start[variable + 1] - live.start[variable]
    energies, logs = sites.energies, sites.weights
    for k in range(count):
        energies[k], logs[k] = flat.unary[flat.state_start[variable] + live.items[first + k]], 0.0
    for index in range(blocks.links.start[bucket], blocks.links.start[bucket + 1]):
        link = sites.links[blocks.links.items[index]]
        entry = first_entry(sites, link, variable)
        for k in range(count):
            energies[k] += link.weight * flat.tables[entry + link.stride * np.uint64(live.items[first + k])]
    for index in range(blocks.children.start[bucket], blocks.children.start[bucket + 1]):
        child = blocks.children.items[index]
        place, stride, own_stride = blocks.message_start[child], 1, 0
        for axis in range(blocks.separator.start[child], blocks.separator.start[child + 1]):
            other = blocks.separator.items[axis]
            if other == variable:
                own_stride = stride
            else:
                place += stride * blocks.rank[flat.state_start[other] + sites.labels[other]]
            stride *= live.start[other + 1] - live.start[other]
        for k in range(count):
            energies[k] += blocks.energy[place + k * own_stride]
            logs[k] += blocks.entropy[place + k * own_stride]

    lowest, highest, total = np.inf, -np.inf, 0.0
    for k in range(count):
        lowest = min(lowest, energies[k])
    if lowest == np.inf:
        return lowest, 0.0
    for k in range(count):
        logs[k] -= (energies[k] - lowest) / temperature
        highest = max(highest, logs[k])
    for k in range(count):
        sites.weights[k] = exp_minus(highest - logs[k])
        total += sites.weights[k]
    return lowest, highest + log_of(total)


@helper
def _eliminate(sites: Sites, blocks: Blocks, bucket: int, temperature: float, low: int, high: int) -> None:
    """Compute the bucket's entries in [low, high), by putting its separator in each joint state in turn."""
    live, first = blocks.live, blocks.message_start[bucket]
    for entry in range(max(first, low), min(blocks.message_start[bucket + 1], high)):
        rest = np.uint32(entry - first)
        for axis in range(blocks.separator.start[bucket], blocks.separator.start[bucket + 1]):
            other = blocks.separator.items[axis]
            count = np.uint32(live.start[other + 1] - live.start[other])
            sites.labels[other] = live.items[live.start[other] + np.int64(rest % count)]
            rest = np.uint32(rest // count)
        blocks.energy[entry], blocks.entropy[entry] = weigh(sites, blocks, bucket, temperature)


@kernel(_nrt=False)
def _settle(sites: Sites, blocks: Blocks, temperature: float, low: int, high: int) -> None:
    for bucket in range(blocks.variable.size):
        if not blocks.varies[bucket]:
            _eliminate(sites, blocks, bucket, temperature, low, high)


@helper
def draw_block(sites: Sites, blocks: Blocks, block: int, random: Ints, temperature: float) -> None:
    """Sum the block's variables out in order, and then draw them in reverse, each given those drawn."""
    first, stop, live = blocks.buckets.start[block], blocks.buckets.start[block + 1], blocks.live
    for index in range(first, stop):
        bucket = blocks.buckets.items[index]
        if blocks.varies[bucket] or blocks.temperature[block] != temperature:
            _eliminate(sites, blocks, bucket, temperature, np.int64(0), np.int64(blocks.energy.size))
    blocks.temperature[block] = temperature
    for index in range(stop - 1, first - 1, -1):
        bucket = blocks.buckets.items[index]
        variable = blocks.variable[bucket]
        weigh(sites, blocks, bucket, temperature)
        chosen = draw_state(sites.weights, live.start[variable + 1] - live.start[variable], uniform(random))
        sites.labels[variable] = live.items[live.start[variable] + chosen]
