"""Checks on pictures given as arrays."""

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats
from ..checks import as_floats, check_number
from ..errors import Refusal


def as_picture(name: str, values: ArrayLike, *, color: bool = True) -> Floats:
    """A copy of a grey (H, W) picture or, if `color`, an (H, W, 3) one too, with values in 0..1."""
    pixels = as_floats(name, values)
    if not pixels.size or not (pixels.ndim == 2 or (color and pixels.shape[2:] == (3,))):
        shapes = "(H, W) or (H, W, 3)" if color else "grey: (H, W)"
        raise Refusal(f"{name} has shape {pixels.shape}, but it must be {shapes}, with 1 pixel or more.")
    if not (pixels.min() >= 0 and pixels.max() <= 1):  # written this way so that NaN fails too
        if np.isnan(pixels).any():
            raise Refusal(f"{name} has NaN, but every pixel must lie in 0..1. Fill the gaps first.")
        raise Refusal(
            f"{name} has values from {pixels.min():g} to {pixels.max():g}, but they must lie in 0..1. "
            "Divide 8-bit values by 255, and clip noisy ones."
        )
    return pixels


def check_same_size(first_name: str, first: np.ndarray, second_name: str, second: np.ndarray) -> None:
    if first.shape != second.shape:
        raise Refusal(
            f"{first_name} has shape {first.shape} and {second_name} has shape {second.shape}, "
            "but they must be the same size."
        )


def check_amount(name: str, value: float, most: float = np.inf) -> float:
    if not 0 <= check_number(name, value) <= most:
        bounds = "0 or more" if most == np.inf else f"from 0 to {most:g}"
        raise Refusal(f"{name} is {value}, but it must be {bounds}.")
    return float(value)
