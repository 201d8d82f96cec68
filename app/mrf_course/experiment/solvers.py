"""The registry of the solvers that labs offer."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import mrf_core as mrf
from mrf_core.optimize import ICM, Annealer, Expansion, GraphCut, cooling
from mrf_core.sampling import GibbsSampler, MetropolisSampler
from mrf_core.solver import Solver
from mrf_core.variational import start_mean_field, start_propagation

SWEEPS, BURN_IN = 200, 40  # of annealing and of sampling
ROUNDS = 30  # at most, of mean field and of belief propagation on a picture


class Problem(NamedTuple):
    model: mrf.Model
    temperature: float = 1.0  # of the posterior; the minimisers ignore it
    seed: int = 0
    tolerance: float = 1e-3  # of iterated marginals; a picture shows nothing finer


class OnPictures(NamedTuple):
    """How a solver is watched on a picture, one iteration at a time."""

    title: str
    unit: str  # what an iteration is
    pace: float  # seconds for each
    most: float = math.inf  # iterations
    iterate: Callable[[Any], object] = lambda solver: solver.sweep()
    shown: Callable[[Any], Any] = lambda solver: solver.result()  # it has `labels`, or else `marginals`


class InBuilder(NamedTuple):
    title: str
    finds: str = ""  # what its assignment is, if it gives one
    name: str = ""  # in links, if that is not its key in the registry


class Method(NamedTuple):
    """A row of the registry. The labs show the textbook's single-site chains, which hard zeros can trap."""

    start: Callable[[Problem], Solver]
    on_pictures: OnPictures | None = None
    in_builder: InBuilder | None = None
    random: bool = False
    single_site: bool = False


def _chain(kind: type[GibbsSampler | MetropolisSampler]) -> Callable[[Problem], Solver]:
    return lambda p: kind(p.model, temperature=p.temperature, seed=p.seed, burn_in=BURN_IN, single_site=True)


SOLVERS = {
    "icm": Method(
        lambda p: ICM(p.model),
        OnPictures("ICM", "sweeps", 0.3),
        InBuilder("ICM", "a local minimum"),
        single_site=True,
    ),
    "annealing": Method(
        lambda p: Annealer(p.model, cooling(p.model, SWEEPS), seed=p.seed, single_site=True),
        OnPictures("Annealing", "sweeps", 1 / 30, shown=lambda s: s.result() if s.done else s),
        InBuilder("Annealing", "the best state seen"),
        random=True,
        single_site=True,
    ),
    "gibbs": Method(
        _chain(GibbsSampler),
        OnPictures("Gibbs mean", "sweeps", 1 / 30, SWEEPS, shown=lambda s: s.result() if s.recorded else s),
        InBuilder("Gibbs sampling"),
        random=True,
        single_site=True,
    ),
    "metropolis": Method(
        _chain(MetropolisSampler), None, InBuilder("Metropolis"), random=True, single_site=True
    ),
    "mean-field": Method(
        lambda p: start_mean_field(p.model, temperature=p.temperature, tolerance=p.tolerance),
        OnPictures("Mean field", "sweeps", 0.15, ROUNDS, shown=lambda s: s),  # its bound would cost a sweep
        InBuilder("Mean field"),
    ),
    "belief-propagation": Method(
        lambda p: start_propagation(p.model, temperature=p.temperature, tolerance=p.tolerance),
        in_builder=InBuilder("Belief propagation"),
    ),
    "bp": Method(
        lambda p: start_propagation(p.model, mode="max"),
        OnPictures("Belief propagation", "rounds", 0.15, ROUNDS, lambda s: s.sweep(2)),  # down, and up again
    ),
    "cut": Method(
        lambda p: GraphCut(p.model),
        OnPictures("Graph cut", "cuts", 0.3),
        InBuilder("Graph cut", "the exact minimum", name="graph-cut"),
    ),
    "expansion": Method(
        lambda p: Expansion(p.model),
        OnPictures("Expansion", "moves", 0.12, iterate=Expansion.step),
        InBuilder("Expansion", "no expansion move improves it"),
    ),
}
PICTURE_SOLVERS = {name: row.on_pictures for name, row in SOLVERS.items() if row.on_pictures}
