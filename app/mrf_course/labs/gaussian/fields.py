"""The small fields, and a reader's edits to their precision matrices."""

from typing import NamedTuple

import numpy as np

import mrf_core as mrf
from mrf_core.arrays import Floats

from ...experiment.numbers import parse_number
from ...experiment.wording import listed

LARGEST = 100  # of an entry
LEAST_CURVATURE = 1e-4  # of the energy along any direction, so that every variance fits its cell


class Example(NamedTuple):
    title: str
    diagonal: float
    edges: str
    entry: float  # of each edge
    shift: tuple[float, ...]

    @property
    def names(self) -> str:
        return "ABCD"[: len(self.shift)]


EXAMPLES = {
    "chain": Example("A chain", 2, "AB BC CD", -1, (5, 0, 0, 0)),
    "pair": Example("A pair", 1, "AB", -0.8, (0.4, 0.4)),
    "loop": Example("A loop", 2.5, "AB BC CD AD", -1, (4.5, 0, 0, 0)),
    "rivals": Example("Four rivals", 2, "AB AC AD BC BD CD", 1, (5, 0, 0, 0)),
}


def precision_of(example: Example, edits: str = "") -> Floats:
    """An edit such as AB:-0.5 sets an entry and its mirror image."""
    names = example.names
    precision = np.eye(len(names)) * example.diagonal
    own = [f"{edge}:{example.entry}" for edge in example.edges.split()]
    for edit in filter(str.strip, own + edits.split(";")):
        pair, _, text = edit.strip().partition(":")
        if len(pair) != 2 or not set(pair.upper()) <= set(names):
            raise mrf.Refusal(f"“{edit[:40]}” is not an entry of this matrix. Write it like AB:-0.5.")
        i, j = map(names.index, pair.upper())
        precision[i, j] = precision[j, i] = parse_entry(text)
    return precision


def parse_entry(text: str) -> float:
    if not text.strip():
        raise mrf.Refusal("An entry cannot be empty. Type a number, or 0 to remove the edge.")
    if abs(value := parse_number(text)) > LARGEST:
        raise mrf.Refusal(f"“{text.strip()}” is out of range. Here an entry is from −{LARGEST} to {LARGEST}.")
    return value


def field_of(example: Example, edits: str) -> mrf.GaussianField:
    """A matrix that gives no distribution is refused with the direction in which it fails."""
    precision = precision_of(example, edits)
    curvatures, directions = np.linalg.eigh(precision)
    if curvatures[0] < LEAST_CURVATURE:
        direction = directions[:, 0] / max(directions[:, 0], key=abs)
        moves = (
            f"{name} by {move:.2g}".replace("-", "−")
            for name, move in zip(example.names, direction, strict=True)
            if abs(move) >= 0.005
        )
        fault, outcome = (
            ("not positive definite", "does not rise, however far you go, so Z is infinite")
            if curvatures[0] < 1e-12
            else ("too nearly singular", "hardly rises, so the variances are too large to show")
        )
        raise mrf.Refusal(
            f"That matrix is {fault}: move {listed(*moves)}, and x′Qx {outcome}. "
            "The last good field stays. Raise the diagonal first, or weaken an edge."
        )
    return mrf.GaussianField(precision, example.shift, list(example.names))
