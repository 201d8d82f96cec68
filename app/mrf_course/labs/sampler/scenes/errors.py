"""The scenes about a chain's two errors: the bias of its start, and the noise of correlated draws."""

from collections.abc import Sequence
from functools import partial

import htpy as h
import numpy as np
from numpy.typing import ArrayLike

from mrf_core import diagnostics

from .... import ui
from .. import burn_in as crowd
from ..correlation import LAGS, SWEEPS, TRUTH, Correlation
from ..state import SamplerState
from .scene import SECOND, Scene, chart, histogram, panels, strips, trap_warning

_CHAINS_DRAWN, _RUNS_DRAWN = 20, 6


def burn_in(state: SamplerState) -> Scene:
    run = partial(state.open, crowd.BurnIn)
    sweeps = range(crowd.SWEEPS + 1)

    def readouts() -> h.Node:
        now, first = run().sweep, run().target.joint.size // 2  # the states with A = 1 are the later half
        return ui.readouts(
            ui.readout("Every chain starts at", run().target.states[run().start], name="start"),
            ui.readout("Sweeps", str(now), name="sweeps"),
            ui.readout(
                "Distance to the model",
                ui.number(run().distances[now]),
                exact=ui.number(run().exact_distances[now]),
                name="distance",
            ),
            ui.readout(
                "Share of chains with A = 1",
                ui.number(run().shares[now, first:].sum()),
                tone="estimate",
                name="share",
            ),
            ui.readout(
                "Exact P(A = 1)", ui.number(run().target.joint[first:].sum()), tone="exact", name="marginal"
            ),
        )

    def some_chains() -> h.Node:
        values = run().paths[:_CHAINS_DRAWN] // (run().target.joint.size // 2)
        return strips(values, "The value of A in some of the chains", ("A = 0", "A = 1"), run().sweep)

    return Scene(
        readouts,
        lambda: [ui.choice(state, "model"), ui.slider(state, "temperature"), trap_warning(run().target)],
        hint=(
            f"{crowd.CHAINS:,} Gibbs chains leave the same state. Their histogram is itself a sample, "
            "so its distance levels off above the exact one."
        ),
        above=panels((f"{_CHAINS_DRAWN} of the chains", "one to a row, sweeps across", some_chains)),
        charts=[
            histogram(
                lambda: f"Where the chains are at sweep {run().sweep}",
                lambda: run().target,
                {"Share of the chains": lambda: run().shares[run().sweep]},
            ),
            chart(
                "right-plot",
                "Forgetting the start",
                ui.line(lambda: (sweeps, run().distances), f"{crowd.CHAINS:,} chains"),
                ui.line(lambda: (sweeps, run().exact_distances), "Exact", "exact", dashed=True),
                ui.marker(lambda: run().sweep, "Now"),
                x_label="Sweeps",
                y_label="Total variation",
                y_range=(0, 1),
            ),
        ],
    )


def correlation(state: SamplerState) -> Scene:
    run = partial(state.open, Correlation)
    lags = np.arange(LAGS + 1)

    def readouts() -> h.Node:
        naive, corrected = run().covered / run().count
        return ui.readouts(
            ui.readout("Runs", f"{run().count:,}", name="runs"),
            ui.readout(
                "Effective draws, last run",
                ui.number(run().runs[-1].estimate.effective_samples, 0),
                exact=ui.number(SWEEPS / run().exact_time, 0),
                name="effective",
            ),
            ui.readout(
                "Typical error", ui.number(run().error), exact=ui.number(run().exact_error), name="error"
            ),
            ui.readout(
                "Naive bars cover",
                f"{naive:.1%}",
                exact=f"{run().exact_coverage:.1%}",
                tone=SECOND,
                name="naive",
            ),
            ui.readout("Corrected bars cover", f"{corrected:.1%}", tone="estimate", name="corrected"),
        )

    def intervals(kind: int) -> Sequence[ArrayLike]:
        bars = [(each.number + 0.3 * kind, each.estimate.value, each.reaches[kind]) for each in run().runs]
        return np.transpose(bars).tolist()

    def latest() -> h.Node:
        values = np.array([each.values for each in run().runs][-_RUNS_DRAWN:])
        return strips(values, "The value of A through the latest runs", ("A = 0", "A = 1"))

    return Scene(
        readouts,
        lambda: [ui.slider(state, "correlation_odds")],
        hint=(
            f"Each run estimates P(A = 1) = {TRUTH} on one edge from {SWEEPS:,} Gibbs sweeps. A naive "
            f"bar treats them as independent, with an error of {TRUTH / SWEEPS**0.5:.3f}. A corrected "
            "bar allows for their autocorrelation."
        ),
        above=panels((f"The last {_RUNS_DRAWN} runs", f"one to a row, {SWEEPS:,} sweeps across", latest)),
        charts=[
            chart(
                "left-plot",
                "Autocorrelation of A",
                ui.line(lambda: (lags, diagnostics.autocorrelation(run().runs[-1].values, LAGS)), "Last run"),
                ui.line(
                    lambda: (lags, run().exact_correlation ** lags),
                    lambda: f"Exact: {run().exact_correlation:.3f} at one sweep",
                    "exact",
                    dashed=True,
                ),
                x_label="Sweeps apart",
                y_label="Correlation",
                y_range=(-0.4, 1.05),
            ),
            chart(
                "right-plot",
                "Estimates with 95% error bars",
                ui.level(lambda: TRUTH, "Exact"),
                ui.points(lambda: intervals(0), "Naive", SECOND, errors=True, shape="box"),
                ui.points(lambda: intervals(1), "Corrected", errors=True),
                x_label="Run",
                y_label="P(A = 1)",
                y_range=(0, 1),
            ),
        ],
    )
