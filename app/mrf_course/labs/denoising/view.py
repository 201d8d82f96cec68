import htpy as h
import numpy as np

from ... import ui
from ...experiment.pictures import UPLOAD
from ...ui.images import iterations, lower_bound, penalty, picture_upload, solver_table
from .patterns import TITLES
from .problems import TRUNCATION
from .scan import SCANNED
from .state import PRESETS, DenoisingState

_THRESHOLDS = {1 / 4: "¼", 1 / 3: "⅓", 1 / 2: "½", 1: "1"}
_POSTERIOR = ("gibbs", "mean-field")
_FULL_ERROR = 0.25  # of a grey picture: the error, and half of it the spread, at which a map's colour is full


def view(state: DenoisingState) -> h.Node:
    return ui.dashboard(
        ui.row(
            ui.card(
                "Original",
                ui.picture(lambda: state.original, "The original picture", on_stroke="draw"),
                note="draw on it",
                name="original",
            ),
            ui.card(
                lambda: ["Noisy ", h.small(data_shows="noisy-psnr")[_decibels(state.noisy_psnr)]],
                ui.picture(lambda: state.noisy, "The picture with noise"),
                name="noisy",
            ),
            ui.card(
                "Denoised",
                ui.picture(lambda: state.denoised, lambda: f"The picture restored by {_method(state)}"),
                note=lambda: _method(state),
                name="denoised",
            ),
            grow=4,
            wrap=True,
        ),
        ui.row(_errors(state), _uncertainty(state), *_charts(state), grow=3),
        ui.live(lambda: _footer(state), classes="footer"),
        readouts=lambda: _readouts(state),
        controls=lambda: _controls(state),
    )


def _decibels(value: float) -> str:
    return f"{ui.number(value, 1)} dB"


def _method(state: DenoisingState) -> str:
    at = f" at T = {state.temperature:.2g}" if state.solver in _POSTERIOR else ""
    return state.run.solver.title + at


def _readouts(state: DenoisingState) -> h.Node:
    run, least = state.run, state.minimum
    return ui.readouts(
        iterations(run),
        ui.readout("Noisy PSNR", _decibels(state.noisy_psnr), name="noisy-psnr"),
        ui.readout("Denoised PSNR", _decibels(state.psnr(run.estimate.mean)), tone="estimate", name="psnr"),
        ui.readout("Energy reached", ui.number(run.energy, 1), tone="estimate", name="energy"),
        least is not None
        and ui.readout("Exact minimum", ui.number(least.energy, 1), tone="exact", name="minimum"),
        least is not None and ui.readout("Gap", ui.number(run.energy - least.energy, 1), name="gap"),
        lower_bound(state, 1),
        ui.readout("Original's energy", ui.number(state.true_energy, 1), name="true-energy"),
    )


def _controls(state: DenoisingState) -> h.Node:
    binary = state.levels == 2
    stepped = binary and state.noise_kind == "flips"
    return [
        ui.transport(state),
        ui.preset_picker("Example", "use_preset", {name: name for name in PRESETS}, state.preset),
        ui.choice(state, "picture", only=None if state.uploaded else TITLES.values()),
        ui.choice(state, "levels"),
        ui.choice(state, "noise_kind"),
        ui.slider(state, "noise"),
        not binary and ui.choice(state, "prior"),
        ui.slider(state, "beta", marks=_THRESHOLDS if stepped else None),
        stepped
        and ui.hint(
            "ICM changes only at the marks: a pixel leaves its data once β × (a majority of 4, 3, 2 or 1 "
            "neighbours) passes 1. With greys, every β counts."
        ),
        ui.choice(state, "solver", only=state.offered),
        ui.choice(state, "chart"),
        ui.seed(state),
    ]


def _footer(state: DenoisingState) -> h.Node:
    paid = penalty(state.prior_in_use, "x", TRUNCATION)
    upload_label = "Upload another" if state.picture == UPLOAD else "Upload a picture"
    return [
        h.div[
            ui.maths(rf"E(x \mid y) = \sum (x_i - y_i)^2 + \beta \sum {paid}"),
            state.caption and ui.credit(state.caption),
        ],
        ui.buttons(
            state.picture in state.drawn and ui.button("Erase my drawing", "erase"),
            picture_upload(upload_label, "upload", drawn_on=UPLOAD in state.drawn),
            ui.button("Learn β", "learn_beta", title="Fit the prior to the original picture."),
            ui.button("Download the result", "download"),
        ),
    ]


def _errors(state: DenoisingState) -> h.Node:
    def size() -> np.ndarray:
        return np.abs(state.run.estimate.labels - state.truth) / (state.levels - 1)

    def summary() -> str:
        return f"{ui.percent(size().mean())} wrong" if state.levels == 2 else f"mean {size().mean():.3f}"

    return ui.card(
        "Errors",
        ui.picture(
            lambda: size() / _FULL_ERROR, lambda: f"Remaining errors: {summary()}", tones=("sunken", "bad")
        ),
        note=summary,
        name="errors",
    )


def _uncertainty(state: DenoisingState) -> h.Node:
    def spread() -> np.ndarray | None:
        states = state.run.estimate.spread
        return None if states is None else states / (state.levels - 1)

    def shown() -> np.ndarray | None:
        greys = spread()
        return None if greys is None else 2 * greys / (1 if state.levels == 2 else _FULL_ERROR)

    def summary() -> str:
        greys = spread()
        return "not known yet" if greys is None else f"mean s.d. {greys.mean():.2f}"

    return ui.card(
        "Doubt",
        ui.picture(shown, lambda: f"Each pixel's uncertainty: {summary()}", tones=("sunken", "estimate")),
        note=summary,
        when=lambda: state.solver in _POSTERIOR,
        name="doubt",
    )


def _charts(state: DenoisingState) -> list[h.Node]:
    def scanned(name: str) -> tuple[list[float], list[float]] | None:
        scores = {
            beta: score for beta, score in state.scan.scores.get(name, {}).items() if np.isfinite(score)
        }
        return (list(scores), list(scores.values())) if scores else None

    def chosen() -> tuple[list[float], list[float]] | None:
        return None if state.solver == "cut" else scanned(state.solver)

    def best() -> str:
        scores = state.scan.scores[state.solver]
        if len(scores) < len(SCANNED):
            return f"{len(scores)} of {len(SCANNED)} values tried"
        beta = max(scores, key=scores.__getitem__)
        return f"best tried: {_decibels(scores[beta])} at β = {beta:g}"

    def span_of_run() -> tuple[int, int]:
        return 0, max(5, state.run.iterations)

    def energies() -> tuple[float | None, float | None]:
        """The noisy start lies so far above the rest that it would flatten the gaps that matter."""
        later = state.run.trace.points()[1][1:]
        if not later.size:
            return None, None
        shown = [*later, state.true_energy, (state.minimum or state.run).energy]
        span = max(shown) - min(shown) or 1
        return min(shown) - 0.1 * span, max(shown) + 0.3 * span

    energy = ui.plot(
        ui.line(lambda: state.run.trace.points(), lambda: state.run.solver.title),
        ui.level(lambda: state.minimum.energy if state.minimum else None, "Exact minimum"),
        ui.line(lambda: (span_of_run(), [state.true_energy] * 2), "The original", "muted"),
        label=lambda: f"Energy by iteration, now {ui.number(state.run.energy, 1)}",
        x_label="",
        y_label="Energy",
        x_range=span_of_run,
        y_range=energies,
    )
    scan = ui.plot(
        ui.line(chosen, lambda: state.run.solver.title),
        ui.points(chosen),
        ui.line(lambda: scanned("cut"), "Exact minimum", "exact", dashed=True),
        ui.marker(lambda: state.beta, "Present β"),
        label=lambda: f"PSNR against β; {best()}",
        x_label="",
        y_label="PSNR, dB",
        x_range=(0, SCANNED[-1]),
    )

    def table() -> h.Node:
        return solver_table(state, 1, ("PSNR", lambda run: _decibels(state.psnr(run.estimate.mean))))

    return [
        ui.card("Energy by iteration", energy, grow=2.6, when=lambda: state.chart == "energy", name="trace"),
        ui.card("", table, grow=2.6, when=lambda: state.chart == "solvers", name="solvers"),
        ui.card("PSNR against β", scan, note=best, grow=2.6, when=lambda: state.chart == "beta", name="scan"),
    ]
