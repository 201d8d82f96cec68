"""Sampling in one call: burn in, record, and return the estimates."""

import os
from collections.abc import Callable

import numpy as np

from ..arrays import frozen
from ..checks import Seed, check_choice, check_count
from ..dispatch import extensible
from ..model import Model
from ..model.model import check_model
from ..slices import map_on_threads
from ..solver import integer_seed
from .samplers import GibbsSampler, MetropolisSampler, Sampler, Samples, check_sample_size
from .walk import Start, seed_for


@extensible
def gibbs(
    model: Model,
    sweeps: int,
    seed: Seed | None = None,
    burn_in: int = 100,
    keep_samples: bool = True,
    temperature: float = 1.0,
    start: Start = None,
    single_site: bool = False,
) -> Samples:
    """Sample from P(x) ∝ exp(−E(x)/T) by Gibbs sampling [1]_.

    A sweep redraws each unobserved variable in turn from its distribution given all the others. Variables
    that hard zeros tie together are drawn together, unless single changes provably reach every state.
    In a model of up to 5,000 free states, short chains first look for modes that such changes cannot pass
    between. Stuck variables are then drawn together too, or moved by Metropolis–Hastings jumps.

    Parameters
    ----------
    model
        Any model, or a `GaussianField`, for which the result is a `GaussianSamples`.
    sweeps
        How many to record.
    seed
        A whole number or a NumPy Generator. The default is 0, but fresh draws if `start` is an assignment,
        so that a loop can carry a chain on. To reproduce such a loop, pass one Generator to every call.
    burn_in
        The sweeps that are made first, and discarded.
    keep_samples
        Whether to return every sweep's state, as well as the marginals.
    temperature
        T.
    start
        A dict of states, an array of state indices, or "random"; by default the best unary states,
        or a `GaussianField`'s mean. A chain from an assignment makes no jumps.
    single_site
        Change one variable at a time even if hard zeros or modes may trap the chain.

    Returns
    -------
    Samples
        The estimated `marginals`, and `samples` of shape (sweeps, variables).

    Raises
    ------
    Refusal
        If no possible start is found, or the tied variables are too wide to draw together.

    References
    ----------
    .. [1] Geman and Geman (1984), "Stochastic relaxation, Gibbs distributions, and the Bayesian restoration
       of images", IEEE Transactions on Pattern Analysis and Machine Intelligence 6, 721.

    Examples
    --------
    >>> import mrf_core as mrf
    >>> model = mrf.Model({"A": 2, "B": 2})
    >>> model.add_factor(["A", "B"], [[1, 6], [2, 1]])
    >>> mrf.gibbs(model, 20_000).marginals["A"].round(1).tolist()
    [0.7, 0.3]
    """
    sampler = GibbsSampler(model, temperature=temperature, seed=seed, start=start, single_site=single_site)
    return _run(sampler, sweeps, burn_in, keep_samples, start, single_site)


def metropolis(
    model: Model,
    sweeps: int,
    seed: Seed | None = None,
    burn_in: int = 100,
    keep_samples: bool = True,
    temperature: float = 1.0,
    start: Start = None,
    single_site: bool = False,
) -> Samples:
    """Sample from P(x) ∝ exp(−E(x)/T) by the Metropolis algorithm [1]_.

    A move proposes another state for a random unobserved variable, and is accepted with probability
    min(1, exp(−ΔE/T)). It draws tied variables together and jumps between modes, as `gibbs` does.

    Parameters
    ----------
    model
        Any model.
    sweeps
        How many to record. Each has about one move per unobserved variable.
    seed
        A whole number or a NumPy Generator. The default is 0, but fresh draws if `start` is an assignment,
        so that a loop can carry a chain on. To reproduce such a loop, pass one Generator to every call.
    burn_in
        The sweeps that are made first, and discarded.
    keep_samples
        Whether to return every sweep's state, as well as the marginals.
    temperature
        T.
    start
        A dict of states, an array of state indices, or "random"; by default the best unary states.
    single_site
        Change one variable at a time even if hard zeros or modes may trap the chain.

    Returns
    -------
    Samples
        The estimated `marginals`, and `samples` of shape (sweeps, variables).

    References
    ----------
    .. [1] Metropolis, Rosenbluth, Rosenbluth, Teller and Teller (1953), "Equation of state calculations by
       fast computing machines", Journal of Chemical Physics 21, 1087.

    Examples
    --------
    >>> import mrf_core as mrf
    >>> model = mrf.Model({"A": 2, "B": 2})
    >>> model.add_factor(["A", "B"], [[1, 6], [2, 1]])
    >>> mrf.metropolis(model, 20_000).marginals["A"].round(1).tolist()
    [0.7, 0.3]
    """
    chain = MetropolisSampler(model, temperature=temperature, seed=seed, start=start, single_site=single_site)
    return _run(chain, sweeps, burn_in, keep_samples, start, single_site)


def chains(
    model: Model,
    sweeps: int,
    count: int = 4,
    method: str = "gibbs",
    threads: int | None = None,
    seed: Seed | None = None,
    burn_in: int = 100,
    keep_samples: bool = True,
    temperature: float = 1.0,
    start: Start = "random",
    single_site: bool = False,
) -> list[Samples]:
    """Run independent chains, whose agreement is evidence that they have mixed [1]_.

    Parameters
    ----------
    model, sweeps, seed, burn_in, keep_samples, temperature, start, single_site
        As in `gibbs`. Each chain gets a seed of its own, and by default a random start.
    count
        The number of chains.
    method
        "gibbs" or "metropolis".
    threads
        The most that run at once. No result depends on it.

    Returns
    -------
    list of Samples
        One for each chain.

    References
    ----------
    .. [1] Gelman and Rubin (1992), "Inference from iterative simulation using multiple sequences",
       Statistical Science 7, 457.

    Examples
    --------
    >>> import mrf_core as mrf
    >>> from mrf_core.diagnostics import r_hat
    >>> runs = chains(mrf.Model({"A": 3}), 1000)
    >>> r_hat([run.samples[:, 0] for run in runs]) < 1.01
    True
    """
    methods: dict[str, Callable[..., Samples]] = {"gibbs": gibbs, "metropolis": metropolis}
    run = methods[check_choice("method", method, methods)]
    seeds = np.random.SeedSequence(integer_seed(seed_for(start, seed))).generate_state(
        check_count("count", count, 1), np.uint64
    )
    settings = burn_in, keep_samples, temperature, start, single_site
    _ = check_model(model).incidence  # built once here, not by every thread
    threads = min(count, (os.cpu_count() or 1) if threads is None else check_count("threads", threads, 1))
    return map_on_threads(lambda own: run(model, sweeps, own, *settings), seeds.tolist(), threads)


def _run(
    sampler: Sampler, sweeps: int, burn_in: int, keep_samples: bool, start: Start, single_site: bool
) -> Samples:
    sweeps = check_count("sweeps", sweeps, 1)
    if keep_samples:
        check_sample_size(sampler.model, sweeps)
    sampler.sweep(check_count("burn_in", burn_in))
    if not single_site and isinstance(start, str | None) and sampler.seek_modes():
        sampler.sweep(burn_in)
    if not keep_samples:
        return sampler.tally(sweeps).result()
    samples = frozen(sampler.sample(sweeps))
    return Samples(sampler.method, sweeps, sampler.marginals, samples)
