"""Places for a graph's nodes, from (0, 0) at the top left to (1, 1), for states and views alike."""

import math
from collections.abc import Sequence
from typing import Any


def ring_positions(names: Sequence[Any]) -> dict[Any, tuple[float, float]]:
    """Clockwise from the top."""
    angles = (2 * math.pi * index / len(names) for index in range(len(names)))
    return {n: (0.5 + 0.5 * math.sin(a), 0.5 - 0.5 * math.cos(a)) for n, a in zip(names, angles, strict=True)}
