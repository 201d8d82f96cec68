"""A drawing from a model, from BIF files, from and to UAI files, and as a Python script."""

import io
import math
from collections.abc import Collection
from itertools import combinations

import numpy as np

import mrf_core as mrf
from mrf_core import Refusal
from mrf_core.arrays import Floats
from mrf_core.formats.files import suffix_of

from ...experiment import drawing as limits
from ...experiment.drawing import Drawing, Factor, Variable, check_limit, numbered, per_cent, short_names
from ...experiment.stress import hops_between, least_stress

MAX_FILE = 2**20  # bytes


def from_model(model: mrf.Model) -> Drawing:
    """With its names, states and evidence. Names become text, and a long one is cut short."""
    names = model.variables
    check_limit(len(names), limits.MAX_VARIABLES, "variables")
    check_limit(int(names.cardinalities.max(initial=0)), limits.MAX_STATES, "states in one variable")
    check_limit(model.factor_arrays.weights.size, limits.MAX_FACTORS, "factors")
    factors = model.factors
    check_limit(max((len(f.scope) for f in factors), default=0), limits.MAX_ARITY, "variables in one factor")
    check_limit(sum(f.energies.size for f in factors), limits.MAX_ENTRIES, "table entries")
    variables = (
        Variable(name, short_names(names.states_at(index)), *at, model.observed.get(index))
        for index, (name, at) in enumerate(zip(short_names(names), _places(model), strict=True))
    )
    return Drawing(
        tuple(variables), tuple(Factor(tuple(names.indices(f.scope)), _entries(f.energies)) for f in factors)
    )


def from_file(content: bytes, filename: str = "") -> Drawing:
    """A saved file ends with a factor of zeros and a one for each observation: those are evidence again."""
    file = _file(content)
    file.name = filename  # `.LG` marks a file of logarithms
    if suffix_of(file) == ".bif":
        return from_model(mrf.read_bif(file, max_bytes=MAX_FILE))
    drawing = from_model(mrf.read_uai(file, max_bytes=MAX_FILE))
    variables, factors = list(drawing.variables), list(drawing.factors)
    while factors and len(factors[-1].scope) == 1:
        (index,), entries = factors[-1]
        if variables[index].observed is not None or [entry for entry in entries if entry] != [1]:
            break
        variables[index] = variables[index]._replace(observed=entries.index(1))
        factors.pop()
    return Drawing(tuple(variables), tuple(factors))


def with_evidence(drawing: Drawing, content: bytes, kept: Collection[str]) -> Drawing:
    """The file counts variables and states from 0. Of those that it leaves out, only `kept` stay observed."""
    evidence = mrf.read_evidence(_file(content), max_bytes=MAX_FILE)
    if (last := max(evidence, default=0)) >= len(drawing.variables):
        raise Refusal(
            f"The evidence names variable {last}, but this model's run from 0 to "
            f"{len(drawing.variables) - 1}. Open the matching model first."
        )
    variables = (
        v._replace(observed=evidence.get(index, v.observed if v.name in kept else None))
        for index, v in enumerate(drawing.variables)
    )
    return Drawing(tuple(variables), drawing.factors)


def to_uai(drawing: Drawing) -> bytes:
    file = io.BytesIO()
    mrf.write_uai(drawing.model(), file)
    return file.getvalue()


def to_python(drawing: Drawing, temperature: float) -> str:
    """Every name goes through `repr`, so it stays a string whatever it holds."""
    lines, evidence = ["import mrf_core as mrf", "", "model = mrf.Model({"], {}
    for name, states, _, _, observed in drawing.variables:
        plain = states == numbered(len(states))
        lines.append(f"    {name!r}: {len(states) if plain else list(states)!r},")
        if observed is not None:
            evidence[name] = observed if plain else states[observed]
    lines.append("})")
    for factor in drawing.factors:
        lines.append(f"model.add_factor({drawing.names(factor.scope)!r}, {drawing.table(factor).tolist()!r})")
    if evidence:
        lines.append(f"model = model.given({evidence!r})")
    lines += [
        "",
        f"result = mrf.exact(model, temperature={temperature!r})",
        "print(result)",
        "print(mrf.most_probable(model))",
    ]
    return "\n".join(lines) + "\n"


def _file(content: bytes) -> io.BytesIO:
    check_limit(len(content), MAX_FILE, "bytes in one file")
    return io.BytesIO(content)


def _entries(energies: Floats) -> tuple[float, ...]:
    """Thirteen digits hide the rounding of exp(ln ψ)."""
    if (np.abs(energies[np.isfinite(energies)]) > math.log(limits.LARGEST) + 1e-9).any():
        raise Refusal(limits.OUT_OF_RANGE)
    return tuple(float(f"{entry:.13g}") for entry in np.exp(-energies).flat)


def _places(model: mrf.Model) -> list[tuple[int, int]]:
    count = len(model.variables)
    if not 2 < count <= limits.DRAWN_WHOLE:
        side = math.isqrt(count) + 1
        return [per_cent((index % side + 0.5) / side, (index // side + 0.5) / side) for index in range(count)]
    edges = (
        pair for factor in model.factors for pair in combinations(model.variables.indices(factor.scope), 2)
    )
    angles = 2 * np.pi * np.arange(count) / count
    points = least_stress(hops_between(count, edges), np.column_stack([np.cos(angles), np.sin(angles)]))
    points -= points.mean(axis=0)
    points = points @ np.linalg.svd(points)[2].T  # the longest direction runs across
    extent = np.ptp(points, axis=0)
    points = 0.5 + (points - points.min(axis=0) - extent / 2) / np.maximum(extent, 0.3 * extent.max())
    return [per_cent(x, y) for x, y in points.tolist()]
