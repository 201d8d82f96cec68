"""UAI model and evidence files."""

import re
from typing import Any

import numpy as np

from .._numba.compiling import kernel
from ..arrays import Bools, Floats, Ints, energies_of, spans, starts
from ..errors import Refusal
from ..model import FactorArrays, Model, Variables
from ..model.model import check_model
from ..model.variables import MAX_STATES
from ..slices import slices
from .files import File, read_bytes, suffix_of, write_text
from .numbers import Numbers, uncommented

MAX_BYTES = 2**30
MAX_TOTAL_STATES = 2**26
_MAX_ENERGY = 708.0  # exp(±this) is still an ordinary float
_FIRST_TOKEN = re.compile(rb"\s*+(\S{0,40})")


def read_uai(file: File, *, log_potentials: bool | None = None, max_bytes: int = MAX_BYTES) -> Model:
    """Read a MARKOV or BAYES model in the format of the UAI inference competitions.

    Parameters
    ----------
    file
        A path, or a file open for text or bytes. It may be compressed by gzip, xz or bzip2.
    log_potentials
        Whether the tables hold natural logs. By default they do if the file's name ends in .LG.
    max_bytes
        The limit on the file's size, before and after it is expanded.

    Returns
    -------
    Model
        Its variables are named 0, 1, 2, …

    Examples
    --------
    >>> import io
    >>> import mrf_core as mrf
    >>> mrf.exact(mrf.read_uai(io.StringIO("MARKOV  1 2  1 1 0  2 1 3"))).marginals
    {0: [0.25, 0.75]}
    """
    text = uncommented(read_bytes(file, max_bytes))
    first: Any = _FIRST_TOKEN.match(text)
    if first[1].upper() not in (b"MARKOV", b"BAYES"):
        found = f"starts with {first[1].decode(errors='replace')!r}" if first[1] else "is empty"
        raise Refusal(f"A UAI model is UTF-8 text that starts with MARKOV or BAYES, but this file {found}.")
    logs = _holds_logs(file, log_potentials)
    numbers = Numbers(text, first.end(), logs)
    cardinalities = _cardinalities(numbers)
    arities, scopes, sizes, position = _scopes(numbers, cardinalities)
    energies = _energies(numbers, position, sizes, logs)
    factors = FactorArrays.pack(arities, scopes, sizes.astype(np.int64), energies)
    return Model.from_arrays(Variables(cardinalities), factors)


def read_evidence(file: File, *, max_bytes: int = MAX_BYTES) -> dict[int, int]:
    """Read a UAI evidence file: a count, and then a variable and a state for each observation.

    Parameters
    ----------
    file
        A path, or a file open for text or bytes. It may be compressed by gzip, xz or bzip2.
    max_bytes
        The limit on the file's size, before and after it is expanded.

    Returns
    -------
    dict
        Each observed variable's state, for `Model.given`.

    Examples
    --------
    >>> import io
    >>> import mrf_core as mrf
    >>> mrf.read_evidence(io.StringIO("2  4 1  0 2"))
    {4: 1, 0: 2}
    """
    numbers = Numbers(uncommented(read_bytes(file, max_bytes)))
    if _count(numbers, 0, "the count of observed variables") == 0:
        return {}
    values = numbers.values
    if not numbers.complete:
        raise Refusal(f"Evidence is whole numbers with spaces between them, but {numbers.ending()}.")
    if (wrong := _first(~_whole(values))) is not None:
        raise Refusal(f"The evidence has {values[wrong]:g}, but its numbers must be whole and 0 or more.")
    if values.size % 2 == 0 and values[0] == 1:  # files of 2010 to 2012 start with a count of samples
        values = values[1:]
    count, *pairs = values.astype(np.int64).tolist()
    if count and len(pairs) != 2 * count:
        raise Refusal(
            f"The evidence declares {count:,} observed variables, so {2 * count:,} numbers should follow (a "
            f"variable and a state for each), but {len(pairs):,} do. A file must hold a single sample."
        )
    evidence: dict[int, int] = {}
    for variable, state in zip(pairs[: 2 * count : 2], pairs[1 : 2 * count : 2], strict=True):
        if evidence.setdefault(variable, state) != state:
            raise Refusal(
                f"The evidence gives variable {variable} two states: {evidence[variable]} and {state}."
            )
    return evidence


def write_uai(model: Model, file: File, *, log_potentials: bool | None = None) -> None:
    """Write a model as a UAI file of the kind MARKOV.

    Parameters
    ----------
    model
        Its names become indices, and each observation a factor of zeros and a one.
    file
        A path, or a file open for text or bytes. A path that ends in .gz, .xz or .bz2 is compressed.
    log_potentials
        Whether to write natural logs. By default it does if the file's name ends in .LG.

    Examples
    --------
    >>> import io
    >>> import mrf_core as mrf
    >>> model, file = mrf.Model({"A": 2}), io.StringIO()
    >>> model.add_factor(["A"], [1, 3])
    >>> mrf.write_uai(model, file)
    >>> " ".join(file.getvalue().split())
    'MARKOV 1 2 1 1 0 2 1 3'
    """
    if suffix_of(file) == ".bif":
        raise Refusal("This writes UAI, not BIF, so end the name in .uai. Only pickle keeps names.")
    cardinalities, factors = check_model(model).variables.cardinalities, model.factor_arrays
    scope_start, variables = factors.scope_start, factors.scope_variables
    arities, sizes = np.diff(scope_start), factors.sizes(cardinalities)
    energies = factors.tables[spans(factors.table_start, sizes)] * factors.weights.repeat(sizes)
    logs = _holds_logs(file, log_potentials)
    if not logs and (wrong := _first((np.abs(energies) > _MAX_ENERGY) & (energies != np.inf))) is not None:
        first, end = scope_start[_owner(starts(sizes), wrong) :][:2]
        names = [model.variables[index] for index in variables[first:end]]
        raise Refusal(
            f"The factor on {names!r} has an energy of {energies[wrong]:g}. A UAI file holds exp(−energy), "
            f"which no float can beyond ±{_MAX_ENERGY:g}. Shift the table, use inf to forbid a state, "
            "or write a .LG file, which holds logs."
        )
    observed = np.array(list(model.observed), np.int64)
    evidence = [np.where(np.arange(cardinalities[i]) == k, 0, np.inf) for i, k in model.observed.items()]
    energies = np.concatenate([energies, *evidence])
    # A potential's sixteenth digit is only rounding, and would turn 30 into 29.999999999999996.
    style, tables = (" %r", 0.0 - energies) if logs else (" %.15g", np.exp(-energies))
    text = (
        f"MARKOV\n{cardinalities.size}\n{' '.join(map(str, cardinalities.tolist()))}\n"
        f"{sizes.size + observed.size}\n"
        + _records("{}{}\n", " %d", [arities, np.ones_like(observed)], [variables, observed])
        + _records("\n{}\n{}\n", style, [sizes, cardinalities[observed]], [tables])
    )
    write_text(file, text)


def _holds_logs(file: File, log_potentials: bool | None) -> bool:
    return suffix_of(file) == ".lg" if log_potentials is None else log_potentials


def _records(layout: str, item: str, lengths: list[Ints], items: list[Any]) -> str:
    """Each record's length and then its items, formatted in one call."""
    counts = np.concatenate(lengths).tolist()
    templates = {count: layout.format(count, item * count) for count in set(counts)}
    return "".join(map(templates.__getitem__, counts)) % tuple(np.concatenate(items).tolist())


def _first(faults: Bools) -> int | None:
    return int(faults.argmax()) if faults.any() else None


def _owner(offsets: Ints, position: int) -> int:
    return int(np.searchsorted(offsets, position, side="right")) - 1


def _whole(values: Floats) -> Bools:
    return (values >= 0) & (values < 2**53) & (values == np.floor(values))


def _count(numbers: Numbers, position: int, what: str) -> int:
    if position >= numbers.values.size:
        raise Refusal(f"Expected {what}, but {numbers.ending()}.")
    value = numbers.values[position]
    if value < 0 or not value.is_integer():
        raise Refusal(f"Expected {what}, a whole number, but found {value:g}.")
    return int(value)


def _take(numbers: Numbers, position: int, count: int, what: str) -> Floats:
    values = numbers.values[position : position + count]
    if values.size < count:
        raise Refusal(f"Expected {count:,.15g} {what}, but after {values.size:,} {numbers.ending()}.")
    return values


def _cardinalities(numbers: Numbers) -> Ints:
    counts = _take(
        numbers, 1, _count(numbers, 0, "the count of variables"), "counts of states, one a variable"
    )
    if (wrong := _first(~_whole(counts) | (counts < 1) | (counts > MAX_STATES))) is not None:
        raise Refusal(
            f"Variable {wrong} has {counts[wrong]:,.15g} states; "
            f"it needs a whole number from 1 to {MAX_STATES:,}."
        )
    if counts.sum() > MAX_TOTAL_STATES:
        raise Refusal(f"The variables have {counts.sum():,.0f} states; the limit is {MAX_TOTAL_STATES:,}.")
    return counts.astype(np.int32)


def _scopes(numbers: Numbers, cardinalities: Ints) -> tuple[Ints, Ints, Floats, int]:
    """Each factor's arity, the scopes end to end, the tables' sizes and where the tables start."""
    count = _count(numbers, cardinalities.size + 1, "the count of factors")
    room = min(count, numbers.values.size)
    arities, sizes, scopes = np.empty(room, np.int64), np.empty(room), np.empty(numbers.values.size, np.int32)
    factor, position = _walk_scopes(numbers.values, cardinalities, arities, scopes, sizes)
    if factor == count:
        return arities, scopes[: arities.sum()].copy(), sizes, position
    arity = _count(numbers, position, f"the size of the scope of factor {factor} (of {count:,.15g} declared)")
    scope = _take(numbers, position + 1, arity, f"variables in the scope of factor {factor}")
    if (wrong := _first(~_whole(scope) | (scope >= cardinalities.size))) is not None:
        raise Refusal(
            f"The scope of factor {factor} names variable {scope[wrong]:g}, "
            f"but the file declares {cardinalities.size:,} variables, numbered from 0."
        )
    raise Refusal(f"The scope of factor {factor} names a variable twice.")


@kernel
def _walk_scopes(
    values: Floats, cardinalities: Ints, arities: Ints, scopes: Ints, sizes: Floats
) -> tuple[int, int]:
    """Read scopes up to the first faulty one. Returns how many were sound, and where they end."""
    position, slot, named_by = cardinalities.size + 2, 0, np.zeros(cardinalities.size, np.int64)
    for factor in range(arities.size):
        if position >= values.size or not 0 <= values[position] < values.size - position:
            return factor, position
        arities[factor], sizes[factor] = int(values[position]), 1.0
        if arities[factor] != values[position]:
            return factor, position
        for at in range(position + 1, position + 1 + arities[factor]):
            variable = int(values[at]) if 0 <= values[at] < cardinalities.size else -1
            if variable < 0 or variable != values[at] or named_by[variable] == factor + 1:
                return factor, position
            scopes[slot], named_by[variable] = variable, factor + 1
            sizes[factor] *= cardinalities[variable]
            slot += 1
        position += 1 + arities[factor]
    return arities.size, position


def _energies(numbers: Numbers, position: int, sizes: Floats, logs: bool) -> Floats:
    values = numbers.values[position:]
    heads = starts(np.minimum(sizes, values.size).astype(np.int64) + 1)  # where each table's size stands
    whole = _owner(heads, values.size)  # tables that fit in the file
    wrong = _first(values[heads[:whole]] != sizes[:whole])
    if wrong is not None or whole < sizes.size:
        factor = whole if wrong is None else wrong
        head = position + int(heads[factor])
        after = f" Check that the table of factor {factor - 1} has {sizes[factor - 1]:,.0f} entries."
        if head < numbers.values.size and numbers.values[head] != sizes[factor]:
            raise Refusal(
                f"The table of factor {factor} declares {numbers.values[head]:,.15g} entries, "
                f"but {sizes[factor]:,.15g} were expected from its scope.{after if factor else ''}"
            )
        _take(numbers, head + 1, int(min(sizes[factor], 1e300)), f"entries in the table of factor {factor}")

    values = values[: heads[-1]]
    beyond = {i - position: log for i, log in numbers.beyond_range.items() if 0 <= i - position < values.size}
    if logs:
        if (wrong := next((index for index, log in beyond.items() if log > 0), None)) is not None:
            raise Refusal(f"The table of factor {_owner(heads, wrong)} has a log too large for a float.")
        return _without(np.subtract(0.0, values, out=values), heads[:-1])
    if (wrong := _first(values < 0)) is not None:
        raise Refusal(
            f"The table of factor {_owner(heads, wrong)} has the negative entry {values[wrong]:g}. "
            "A UAI file holds potentials, which are 0 or more. If these are logs, end its name with .LG."
        )
    energies = energies_of(values)
    for index, log in beyond.items():
        energies[index] = -log
    return _without(energies, heads[:-1])


def _without(values: Floats, places: Ints) -> Floats:
    """`np.delete`, in place and in slices."""
    for first, count in slices(values.size, values.size):
        before, until = places.searchsorted([first, first + count])
        kept = np.delete(values[first : first + count], places[before:until] - first)
        values[first - before : first + count - until] = kept
    return values[: values.size - places.size]
