"""Names for the array types that the engine passes around."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

_Array = TypeVar("_Array", bound=np.ndarray)


def frozen(array: _Array) -> _Array:
    """Make `array` read-only, so that a result or a shared table cannot be edited by accident."""
    array.setflags(write=False)
    return array


def extremes(values: Floats) -> tuple[float, float]:
    """The least and the greatest of some values, or NaN if one is. On a few, far quicker than min and max."""
    return values.item(values.argmin()), values.item(values.argmax())


def starts(sizes: Ints | Bools) -> Ints:
    """CSR offsets: item i of the given sizes occupies [result[i], result[i + 1])."""
    offsets = np.zeros(len(sizes) + 1, dtype=np.int64)
    np.add.accumulate(sizes, dtype=np.int64, out=offsets[1:])
    return offsets


def spans(first: Ints, sizes: Ints) -> Ints:
    """The indices from each `first` on, so many of each, end to end."""
    offsets = starts(sizes)
    return np.repeat(first - offsets[:-1], sizes.astype(np.intp)) + np.arange(offsets[-1])


@np.errstate(divide="ignore")
def energies_of(potentials: Floats) -> Floats:
    """Turn potentials into energies, in place."""
    np.log(potentials, out=potentials)
    return np.subtract(0.0, potentials, out=potentials)  # negating would make the energy of a 1 be -0.0
