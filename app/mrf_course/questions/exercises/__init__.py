"""Fresh exercises. A kind and a seed always give the same one, so grading needs no memory."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from random import Random

from ..base import Question
from . import gaussians, probabilities, samplers, structure

# Each gives None if its draw would make a poor exercise.
KINDS: dict[str, Callable[[Random], Question | None]] = {
    "z": probabilities.partition_function,
    "marginal": probabilities.marginal,
    "mode": probabilities.mode,
    "cliques": structure.cliques,
    "separation": structure.separation,
    "moralization": structure.moralization,
    "conditional": samplers.conditional,
    "acceptance": samplers.acceptance,
    "width": structure.width,
    "message": probabilities.message,
    "gaussian": gaussians.conditional_mean,
}


@lru_cache(maxsize=256)
def exercise(kind: str, seed: int) -> Question:
    name = f"practice:{kind}:{seed}"
    rng = Random(name)
    while (question := KINDS[kind](rng)) is None:
        pass
    return replace(question, id=name)


def exercise_named(name: str) -> Question | None:
    match = re.fullmatch(r"practice:([a-z]+):([0-9]{1,9})", name)
    return exercise(match[1], int(match[2])) if match and match[1] in KINDS else None
