import htpy as h
import numpy as np

from mrf_core.learning import POINT_PRESETS

from ... import ui
from ...ui.training import score_line, score_plot, training_dashboard
from .state import CELLS, FLAT, REACH, EbmState

# Shades run over a fixed range of E + ln Z, so that a level landscape looks level.
HIGHEST = 12.0


def view(state: EbmState) -> h.Node:
    def energy() -> np.ndarray:
        land = state.landscape
        return ((land.energy + land.log_z) / HIGHEST)[::-1]

    def density() -> np.ndarray:
        values = state.landscape.density
        return (values / max(values.max(), 0.3))[::-1]

    def described() -> str:
        values = state.landscape.energy
        return (
            f"The energy runs from {values.min():.1f} to {values.max():.1f}, "
            f"and averages {state.data_energy:.1f} at the {len(state.learner.points)} data points."
        )

    landscape = ui.picture(
        energy,
        described,
        tones=("state-1", "energy-middle", "energy-high"),
        smooth=True,
        on_stroke="spray",
        overlay=lambda: [
            _marks(state.learner.points, ".data-points", "h0"),
            h.g(data_shows="negatives")[
                _marks(state.learner.negatives, ".negatives", "m-.4-.4l.8 .8m0-.8l-.8 .8")
            ],
        ],
    )
    likelihood = score_plot(
        state,
        *score_line(state, "log_likelihood", "By quadrature"),
        ui.level(lambda: FLAT, "Level landscape", "muted"),
        y_label="Per point",
    )
    return training_dashboard(
        state,
        ui.row(
            ui.card(
                "The energy landscape",
                landscape,
                h.div(".legend")[
                    h.span["• data"],
                    h.span(data_shows="negatives")["× negative samples"],
                    ui.legend(("box", "state-1", "low energy"), ("box", "energy-high", "high energy")),
                ],
                note="draw on it to give your own points",
                grow=3,
                name="landscape",
            ),
            ui.column(
                ui.card(
                    "The density",
                    ui.picture(
                        density,
                        lambda: f"The density. Its peak is {state.landscape.density.max():.2f}.",
                        tones=("sunken", "estimate"),
                        smooth=True,
                    ),
                    note="exp(−E) / Z",
                    name="density",
                ),
                ui.card("True log-likelihood", likelihood, grow=1.15, name="curve"),
                grow=2,
            ),
        ),
        readouts=lambda: _readouts(state),
        controls=lambda: _controls(state),
    )


def _readouts(state: EbmState) -> h.Node:
    negatives = state.learner.energy(state.learner.negatives).mean()
    return [
        ui.readout(
            "Log-likelihood", ui.number(state.scores["log_likelihood"], 2), tone="estimate", name="likelihood"
        ),
        ui.readout("ln Z, by quadrature", ui.number(state.scores["log_z"], 2), tone="exact", name="log-z"),
        ui.readout("Mean E, data", ui.number(state.data_energy, 2), name="data-energy"),
        ui.readout("Mean E, negatives", ui.number(negatives, 2), name="negative-energy"),
    ]


def _controls(state: EbmState) -> h.Node:
    presets = {name.capitalize(): name for name in POINT_PRESETS}
    chains = state.method == "cd"
    return [
        ui.preset_picker("Points", "choose", presets, "" if state.drawn.size else state.points),
        ui.choice(state, "method"),
        chains and [ui.slider(state, "langevin_steps"), ui.toggle(state, "persistent")],
        ui.choice(state, "rate"),
        ui.hint(
            "The negatives are chains that jump once, then slide downhill with noise. "
            if chains
            else "The negatives are uniform noise, which the network learns to tell from the data. ",
            "Training never sees Z.",
        ),
    ]


def _marks(points: np.ndarray, look: str, shape: str) -> h.Node:
    pixels = (points / [REACH, -REACH] + 1) * CELLS / 2
    return h.path(look, d="".join(f"M{x:.1f} {y:.1f}{shape}" for x, y in pixels.tolist()))
