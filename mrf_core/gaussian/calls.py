"""What `exact`, `gibbs`, `mean_field` and `belief_propagation` do when their model is a `GaussianField`."""

from typing import Any

from ..checks import Seed, check_choice, check_count
from ..elimination.inference import exact
from ..sampling.runs import gibbs
from ..variational.iteration import TOLERANCE
from ..variational.solvers import MAX_ITERATIONS, belief_propagation, mean_field
from .exact import GaussianExact
from .field import GaussianField
from .gibbs import GaussianGibbs, GaussianSamples
from .variational import GaussianApproximation, GaussianMeanField, GaussianPropagation

exact.register(GaussianField, GaussianExact)


@gibbs.register
def _gibbs(
    field: GaussianField,
    sweeps: int,
    seed: Seed | None = None,
    burn_in: int = 100,
    keep_samples: bool = True,
    temperature: float = 1.0,
    start: Any = None,
    single_site: bool = True,
) -> GaussianSamples:
    # From elsewhere, the way to a mean that is far from 0 could outlast any burn-in.
    start = "mean" if start is None else start
    chain = GaussianGibbs(field, temperature=temperature, seed=seed, start=start, burn_in=burn_in)
    return chain.run(sweeps, keep_samples)


@mean_field.register
def _mean_field(
    field: GaussianField,
    start: Any = None,
    max_iterations: int = MAX_ITERATIONS,
    tolerance: float = TOLERANCE,
    temperature: float = 1.0,
) -> GaussianApproximation:
    solver = GaussianMeanField(field, start=start, tolerance=tolerance, temperature=temperature)
    return solver.sweep(check_count("max_iterations", max_iterations, 1)).result()


@belief_propagation.register
def _belief_propagation(
    field: GaussianField,
    mode: str = "sum",
    damping: float | None = None,
    max_iterations: int = MAX_ITERATIONS,
    tolerance: float = TOLERANCE,
    temperature: float = 1.0,
    schedule: str = "sequential",
) -> GaussianApproximation:
    check_choice("mode", mode, ["sum", "max"])  # a Gaussian's mode is its mean, so both are the same
    check_choice("The schedule of a GaussianField", schedule, ["sequential"])
    solver = GaussianPropagation(field, damping=damping, tolerance=tolerance, temperature=temperature)
    return solver.sweep(check_count("max_iterations", max_iterations, 1)).result()
