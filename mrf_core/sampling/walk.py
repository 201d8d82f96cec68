"""What the samplers, ICM and annealing share: a possible assignment that changes a little at a time."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, Ints, frozen
from ..checks import Seed, check_choice
from ..errors import Refusal
from ..model import Labeling, Model
from ..model.flat import total_energy
from ..model.model import check_model
from ..model.possible import best_unary, possible_state
from ..solver import Solver
from .sites import Sites, local_energies

Start = Mapping[Any, Any] | ArrayLike | None


def seed_for(start: Start, seed: Seed | None) -> Seed:
    """A chain that is carried on from call to call is no Markov chain if each call repeats the same draws."""
    if seed is not None:
        return seed
    return 0 if start is None or isinstance(start, str) else np.random.default_rng()


class Walk(Solver):
    """`start` is a dict of states, an array of state indices, "random", or None for the best unary states.

    A start that the evidence or a hard zero rules out is moved to a possible assignment near it.
    """

    def __init__(self, model: Model, start: Start, seed: int) -> None:
        self.model = check_model(model)
        if start is None:
            preferred = best_unary(model)
        elif isinstance(start, str):
            check_choice("start", start, ["random"])
            preferred = np.random.default_rng(seed).integers(model.variables.cardinalities)
        else:
            preferred = model.labels(start)
        self.sweeps = 0  # made by `sweep`; single steps are not counted
        self._sites = Sites.of(model, possible_state(model, preferred))
        self._position = 0  # in the list of free variables

    @property
    def sweep_length(self) -> int:
        """The number of steps in a sweep."""
        return max(1, self._sites.free.size)

    @property
    def labels(self) -> Ints:
        """A snapshot of the state indices; (H, W) for a grid. Assign a dict or an array to move there."""
        return frozen(self._labels.reshape(self.model.variables.shape).copy())

    @labels.setter
    def labels(self, assignment: Mapping[Any, Any] | ArrayLike) -> None:
        self._move_to(self.model.labels(assignment))

    @property
    def energy(self) -> float:
        """E(x) of the present assignment."""
        return total_energy(self._sites.flat, self._labels)

    @property
    def labeling(self) -> Labeling:
        """A snapshot of the present assignment, with its energy."""
        return self.labeling_of(self._labels.copy())

    def labeling_of(self, labels: Ints) -> Labeling:
        """Any int32 state indices, with their energy in the model as it was read."""
        energy, variables = total_energy(self._sites.flat, labels), self.model.variables
        return Labeling(variables, frozen(labels.reshape(variables.shape)), energy)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.sweeps:,} sweeps, energy {self.energy:.6g}>"

    @property
    def _labels(self) -> Ints:
        return self._sites.labels.view(np.int32)

    @cached_property
    def _work(self) -> int:
        """About how many steps a sweep takes: each link is read for every state, and for its whole scope."""
        flat, links = self._sites.flat, self._sites.links.size
        by_state = int(np.diff(self._sites.link_start) @ flat.cardinalities) + flat.unary.size
        return 1 + by_state + links * (links // max(flat.weights.size, 1) - 2)

    def _move_to(self, labels: Ints) -> None:
        if total_energy(self._sites.flat, labels) == np.inf:
            raise Refusal(
                "Those labels have probability zero: they go against the evidence or meet a hard zero."
            )
        self._labels[:] = labels

    def _check_steppable(self) -> None:
        if not self._labels.size:
            raise Refusal("The model has no variable to update.")

    def _next_site(self) -> tuple[int, int, Floats]:
        """Move on by one free variable: its position, its index and the energy of each of its states."""
        self._check_steppable()
        position, variable = self._position, int(self._sites.free[self._position])
        self._position = (position + 1) % self._sites.free.size
        local_energies(self._sites, variable)
        return position, variable, self._sites.energies[: self._sites.flat.cardinalities[variable]].copy()
