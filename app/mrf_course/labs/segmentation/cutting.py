"""From scribbles to regions: one exact cut for two labels, and expansion moves for more."""

from collections.abc import Generator
from itertools import count
from typing import NamedTuple

import numpy as np

import mrf_core as mrf
from mrf_core import imaging
from mrf_core.optimize.moves import Expansion

from ...experiment.runs import energy_of

LABELS = ("Background", "Object", "Second object", "Third object")


class Regions(NamedTuple):
    labels: np.ndarray
    energy: float
    by_data: np.ndarray
    data_energy: float
    moves: int = 1
    done: bool = True


def cut(
    segmenter: imaging.Segmenter,
    scribbles: np.ndarray,
    used: np.ndarray,
    smoothness: int,
    contrast: float,
    start: np.ndarray | None,
    pen: int,
) -> Generator[Regions, None, None]:
    """Only the labels in use become states, so that any two pens get an exact cut."""
    states = np.full(len(LABELS) + 1, imaging.UNMARKED, np.int8)  # the last entry serves UNMARKED
    states[used] = np.arange(used.size)
    model = segmenter.model(states.take(scribbles), used.size, smoothness=smoothness, contrast=contrast)
    assert model.grid_terms is not None
    by_data = model.grid_terms.unary.argmin(axis=2)
    data_alone = used.take(by_data), energy_of(model, by_data)
    if used.size == 2:
        best = mrf.graph_cut(model)
        yield Regions(used.take(best.labels), best.energy, *data_alone)
        return
    # After a stroke the last answer is nearly right, and the pen's own move shows most of the change.
    search = Expansion(model, start=by_data if start is None else states.take(start).clip(0))
    if start is not None:
        search.steps = max(0, int(states[pen]))
    for moves in count(1):
        search.step()
        yield Regions(used.take(search.labels), search.energy, *data_alone, moves, search.converged)
