"""Loopy belief propagation on a picture: the fixed points of the general form, many times faster."""

from collections.abc import Callable
from functools import partial

import numpy as np

from .._numba.lanes import LANES
from .._numba.memory import Realigned, aligned
from ..arrays import Floats, Ints
from ..model import GridTerms, Marginals, Model
from . import grid_kernels
from .grid_kernels import DOWN, LEFT, MARGIN, RIGHT, UP
from .iteration import Propagation, copied

_WIDEST_RANGE = 120  # of an edge's E/T: a product of five such probabilities stays a normal number


def suits_rows(model: Model, maximum: bool, temperature: float) -> bool:
    """Whether `GridPropagation` is accurate for a grid with a finite table, and small enough."""
    terms = model.grid_terms
    assert terms is not None
    lightest, heaviest = _weight_range(terms)
    edges = np.count_nonzero(terms.horizontal) + np.count_nonzero(terms.vertical)
    return bool(
        len(terms.pairwise) > 1
        and lightest >= 0
        and edges >= len(model.variables)  # fewer may be a tree, which the general order solves exactly
        and (maximum or heaviest * float(np.ptp(terms.pairwise)) <= _WIDEST_RANGE * temperature)
        and (lightest == heaviest or np.unique(terms.pairwise).size <= 2 * len(terms.pairwise))
    )


class GridPropagation(Propagation, Realigned):
    """Loopy belief propagation on a picture, a row at a time. `start_propagation` returns one where it suits.

    Sweeps run down and up the rows by turns.
    """

    _aligned = "_rows"

    def _start_messages(self, model: Model) -> None:
        assert model.grid_terms is not None
        self._terms = terms = model.grid_terms
        height, width, states = terms.unary.shape
        self.sweep_length, self._step_cost = height, width * states * (states + 16) // 4
        columns, neutral = 2 * MARGIN + width + -width % LANES, 0.0 if self._maximum else 1.0
        self._pixels = np.s_[..., MARGIN : MARGIN + width]
        padded = aligned((height, states, columns), 0.0)
        padded[self._pixels] = terms.unary.transpose(0, 2, 1)
        lowest = padded.min(axis=1, keepdims=True)
        if np.isinf(lowest).any():
            raise model.impossible()
        padded -= lowest
        self._offset = lowest.sum() + terms.pairwise.min() * (terms.horizontal.sum() + terms.vertical.sum())
        self._rows = grid_kernels.Rows(
            width,
            padded if self._maximum else self._potentials(padded),
            aligned((height + 2, 4, states, columns), neutral),
            aligned((height, 2, columns), neutral),
            *self._table(columns),
            *aligned((2, states * LANES), neutral),
        )

    @property
    def marginals(self) -> Marginals:
        beliefs = self._combined()
        if self._maximum:
            beliefs -= beliefs.min(axis=1, keepdims=True)
            self._potentials(beliefs)
        beliefs /= beliefs.sum(axis=1, keepdims=True)
        return Marginals(self.model.variables, beliefs.transpose(0, 2, 1).ravel())

    def step(self) -> int:
        """Send every message from the pixels of the next row, and return that row."""
        row = self.sweep_length - 1 - self._position if self.iterations % 2 else self._position
        self._advance_to(self._position + 1)
        return row

    def _update(self, first: int, stop: int) -> bool:
        if self._lent:
            self._rows, self._lent = self._rows._replace(messages=copied(self._rows.messages)), False
        sweep = grid_kernels.max_sweep if self._maximum else grid_kernels.sum_sweep
        floor = self.temperature if self._maximum else 0.0
        return sweep(self._rows, first, stop, self.iterations % 2 == 1, self.damping, self._tolerance, floor)

    def _potentials(self, energies: Floats) -> Floats:
        """exp(−E/T), in place."""
        with np.errstate(over="ignore"):
            energies /= -self.temperature
        return np.exp(energies, out=energies)

    def _table(self, columns: int) -> tuple[Ints, Ints, Floats, Floats, Floats]:
        table, height = self._terms.pairwise, len(self._terms.unary)
        negated, level_of = np.unique(table.min() - table, return_inverse=True)
        energies, states = -np.append(negated, negated[0]), len(table)
        levels = np.zeros((2, states + states % 2, states), np.int64)  # by receiving state, then sending
        levels[:, :states] = level_of.T, level_of
        pairs = levels.reshape(-1, 2, states)
        pair, source = np.nonzero(pairs.any(axis=1))
        entries = np.column_stack([source, pairs[pair, :, source]]).astype(np.uint32, order="C")
        bounds = np.searchsorted(pair, np.arange(len(pairs) + 1)).astype(np.uint64)
        entry_start = np.stack([bounds[: len(pairs) // 2 + 1], bounds[len(pairs) // 2 :]])

        lightest, heaviest = _weight_range(self._terms)
        weights = np.zeros((2, 0 if lightest == heaviest else height + 1, 1, columns))
        if weights.size:
            horizontal, vertical = weights[self._pixels][:, :, 0]
            horizontal[:-1, 1:], vertical[1:-1] = self._terms.horizontal, self._terms.vertical
        values, edge_values = heaviest * energies, weights * energies[:, None]
        if not self._maximum:  # the cap is counted for every entry, so the others add only their excess
            for potentials in (self._potentials(values), np.moveaxis(self._potentials(edge_values), 2, 0)):
                potentials[:-1] -= potentials[-1]
        dense = values[levels].reshape(2, -1, 2, states).transpose(0, 1, 3, 2).copy()
        if weights.size or len(entries) < 0.8 * len(pairs) * states:
            return entry_start, entries, values, edge_values, dense[:, :0].copy()
        return np.zeros_like(entry_start), entries, values, edge_values, dense

    def _combined(self) -> Floats:
        """Each pixel's unary term with its four messages."""
        combine, beliefs = np.add if self._maximum else np.multiply, self._rows.unary.copy()
        for way in range(4):
            combine(beliefs, self._rows.messages[1:-1, way], out=beliefs)
        return beliefs[self._pixels]

    def _bethe_log_z(self) -> float | None:
        """At a fixed point, an edge's Z is its later pixel's Z times the total of the message sent there."""
        if not self.iterations:
            return None
        pixels, totals = np.log(self._combined().sum(axis=1)), self._rows.totals[self._pixels]
        horizontal = np.log(totals[:, 0, :-1]).sum() - pixels[:, :-1].sum()
        vertical = np.log(totals[:-1, 1]).sum() - pixels[:-1].sum()
        return float(pixels.sum() + horizontal + vertical - self._offset / self.temperature)

    def _to_factors(self) -> Callable[[], Floats]:
        self._lent = True
        messages = self._rows.messages[1:-1][self._pixels]
        return partial(_to_factors, self._terms, messages, self._maximum, self.temperature)

    def _decode(self) -> Ints:
        labels = np.zeros(self.model.variables.shape, np.int32)
        grid_kernels.decode(self._rows, *self._terms[1:], labels)
        return labels


def _to_factors(terms: GridTerms, messages: Floats, maximum: bool, temperature: float) -> Floats:
    unit = max(temperature, 1.0)
    incoming = (messages / unit if maximum else -temperature / unit * np.log(messages)).transpose(1, 0, 3, 2)
    heard = terms.unary / unit + (incoming.sum(axis=0) - incoming)  # all but the message that came each way
    across = np.stack([heard[LEFT, :, :-1], heard[RIGHT, :, 1:]], axis=2)[terms.horizontal != 0]
    down = np.stack([heard[UP, :-1], heard[DOWN, 1:]], axis=2)[terms.vertical != 0]
    return np.append(across, down)


def _weight_range(terms: GridTerms) -> tuple[float, float]:
    both = terms.horizontal, terms.vertical
    return float(min(each.min() for each in both)), float(max(each.max() for each in both))
