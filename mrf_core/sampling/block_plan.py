"""Arranging the variables that hard zeros tie into buckets, if they are narrow enough to draw together."""

from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Ints, frozen, starts
from ..elimination.graph import Graph, connected_parts, graph_of_scopes
from ..elimination.ordering import TooWide, find_order
from ..errors import Refusal
from ..model import Model
from .blocks import Blocks, Lists
from .connectivity import Ties, find_ties


class _Limits(NamedTuple):
    """On the entries of the cliques: all of them, and those that are worked through in every sweep."""

    once: int
    per_sweep: int


_WIDENED, _TIED, _COOLED = _Limits(2**24, 0), _Limits(2**25, 2**21), _Limits(2**21, 2**21)
_STUCK = _Limits(2**20, 2**12)
_PER_TABLE_ENTRY = 8  # more are allowed for the blocks' own tables, so that many small blocks always fit
_MOST_IN_ONE_DRAW = 2**23  # entries, since Ctrl-C cannot stop a draw
_MAX_MESSAGE_ENTRIES = 2**26  # 1 GB


def exact_blocks(model: Model) -> Blocks | None:
    """The blocks that make a chain irreducible; None if it needs none. Refuses if they are too wide.

    Zeros also slow a chain that they do not trap, as between a pedigree's loci. So once blocks are needed,
    and if it is cheap, they take in all that depends on any zero, and successive draws are independent.
    """
    ties = find_ties(model)
    if ties is None:
        return None
    blocks = _plan(model, ties.widened(model.flat), _WIDENED) or _plan(model, ties, _TIED)
    if blocks is None:
        raise _too_wide(model, ties, "exact or belief_propagation", "whose estimates cover")
    return blocks


def cooled_blocks(model: Model) -> Blocks | None:
    """The same for a chain that cools, and so must compute every message again in each sweep."""
    ties = find_ties(model)
    if ties is None:
        return None
    blocks = _plan(model, ties, _COOLED)
    if blocks is None:
        raise _too_wide(model, ties, 'most_probable or belief_propagation(mode="max")', "which searches")
    return blocks


def stuck_blocks(model: Model, stuck: Bools, present: Blocks | None) -> Blocks | None:
    """Blocks for the `stuck` variables too, if that is cheap: with all that they depend on, or alone."""
    tied = np.zeros_like(stuck) if present is None else present.block_of >= 0
    flat, live = model.flat, model.flat.unary < np.inf
    options = np.add.reduceat(live, flat.state_start[:-1].astype(np.intp), dtype=np.int64)
    every_factor = np.ones(flat.weights.size, np.bool_)
    # Jumps serve for two states, at far less cost than the many blocks of a spin glass.
    for apart in (options <= 1, ~(tied | (stuck & (options > 2)))):
        group = connected_parts(flat.scope_start, flat.scope_variables, every_factor, apart)
        ties = Ties(live, options, group, (stuck | tied) & (np.bincount(group)[group] > 1))
        if ties.unproved.any() and (blocks := _plan(model, ties, _STUCK, most_cost=4 * _STUCK.once)):
            return blocks
    return None


def _too_wide(model: Model, ties: Ties, others: str, covering: str) -> Refusal:
    sizes = np.bincount(ties.group)[ties.group] * ties.unproved
    return Refusal(
        f"Hard zeros tie {sizes.max():,} variables together ({model.variables[sizes.argmax()]!r} is "
        "one), so a chain that changes one at a time may never reach some possible states, and they are "
        f"too wide to be drawn together. Use {others}, or pass single_site=True for "
        f"the plain chain, {covering} only the states that it can reach from its start."
    )


def _plan(model: Model, ties: Ties, limits: _Limits, most_cost: float = np.inf) -> Blocks | None:
    flat, incidence, block_of, options = model.flat, model.incidence, ties.block_of, ties.options
    first_state, everyone = flat.state_start[:-1], np.arange(block_of.size, dtype=np.int64)
    tied, block_count = everyone[block_of >= 0], int(block_of.max()) + 1

    # A factor counts once for each block that it touches: there its other variables are held fixed.
    owners = everyone.repeat(np.diff(incidence.start))
    links = np.flatnonzero(block_of[owners] >= 0)
    parts = incidence.factors[links].astype(np.int64) * block_count + block_of[owners[links]]
    by_part = parts.argsort()
    links, parts = links[by_part], parts[by_part]
    vertices = np.searchsorted(tied, owners[links])
    _, part_start, part_size = np.unique(parts, return_index=True, return_counts=True)
    try:
        order = find_order(
            _graph(starts(part_size), vertices, options[tied]), 8 * _MAX_MESSAGE_ENTRIES, False, most_cost
        )
    except TooWide:
        return None
    allowance = _PER_TABLE_ENTRY * np.multiply.reduceat(options[tied[vertices]], part_start).sum()
    if order.cost > limits.once + allowance or order.entries > _MAX_MESSAGE_ENTRIES:
        return None

    # A factor, or a message, goes to the bucket of its first variable to be eliminated.
    variable, bucket_of = tied[order.vertices], order.vertices.argsort()
    homes = np.minimum.reduceat(bucket_of[vertices], part_start)
    own_links = links[bucket_of[vertices] == homes.repeat(part_size)]
    separators = order.separators[: order.start[tied.size]]
    senders = np.arange(tied.size).repeat(np.diff(order.start[: tied.size + 1]))
    parents, message_sizes = np.full(tied.size, tied.size), np.ones(tied.size, np.int64)
    np.minimum.at(parents, senders, bucket_of[separators])
    np.multiply.at(message_sizes, senders, options[tied[separators]])

    movable = np.add.reduceat(
        options[flat.scope_variables] > 1, flat.scope_start[:-1].astype(np.intp), dtype=np.int64
    )
    varies = np.zeros(tied.size + 1, np.bool_)  # the roots' parent comes last
    varies[homes[movable[incidence.factors[own_links]] > part_size]] = True
    for bucket, parent in enumerate(parents.tolist()):
        varies[parent] |= varies[bucket]
    per_draw = np.bincount(block_of[variable], message_sizes * options[variable] * varies[:-1])
    if per_draw.sum() > limits.per_sweep + allowance or per_draw.max() > _MOST_IN_ONE_DRAW:
        return None

    live_start, message_start = starts(options), starts(message_sizes)
    return Blocks(
        block_of,
        live=Lists(live_start, np.flatnonzero(ties.live) - first_state.repeat(options)),
        rank=ties.live.cumsum(dtype=np.int64) - 1 - live_start[:-1].repeat(flat.cardinalities),
        buckets=_grouped(np.arange(tied.size), block_of[variable], block_count),
        variable=variable,
        links=_grouped(own_links, homes, tied.size),
        children=_grouped(np.arange(tied.size), parents, tied.size + 1),
        separator=_grouped(tied[separators], senders, tied.size),
        varies=varies,
        message_start=message_start,
        energy=np.empty(message_start[-1]),
        entropy=np.empty(message_start[-1]),
        temperature=np.zeros(block_count),
    )


def _graph(part_start: Ints, vertices: Ints, sizes: Ints) -> Graph:
    """With rising neighbours, so that the order does not depend on how the factors are numbered."""
    graph = graph_of_scopes(*map(frozen, (sizes.astype(np.int32), part_start, vertices.astype(np.int32))))
    owners = np.arange(sizes.size).repeat(np.diff(graph.start).astype(np.intp))
    return graph._replace(neighbours=graph.neighbours[np.lexsort((graph.neighbours, owners))])


def _grouped(items: Ints, keys: Ints, size: int) -> Lists:
    order = keys.argsort(kind="stable")
    return Lists(
        np.searchsorted(keys[order], np.arange(size + 1)).astype(np.int64), items[order].astype(np.int64)
    )
