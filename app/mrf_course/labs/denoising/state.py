"""Spoil a picture, then ask each solver for it back. Knowing the truth, we can judge solver and model."""

import math
from typing import Any

import numpy as np
import param

from mrf_core import Refusal, imaging
from mrf_core.arrays import Floats
from mrf_core.optimize.cut import can_cut
from mrf_core.optimize.moves import can_expand

from ...experiment import Download, action, seed_setting
from ...experiment.pictures import CREDITS, NO_UPLOAD, UPLOAD, Points, png, stroke_mask, to_bytes, upload_note
from ...experiment.runs import Run, energy_of
from ...experiment.solvers import PICTURE_SOLVERS, Problem
from ...experiment.solving import SolvingState, solver_setting
from ...experiment.wording import listed
from .learned import learned_coupling
from .patterns import PHOTOGRAPHS, SIDE, TITLES, pattern
from .problems import denoising_model, least_energy, spoil
from .scan import Scan

GREYS = 32
PRIORS = {
    "Quadratic": "quadratic",
    "Truncated quadratic": "truncated-quadratic",
    "Truncated linear": "truncated-linear",
    "Potts": "potts",
}
_COLDEST = 0.002

_FLIPS = {"levels": 2, "noise_kind": "flips", "noise": 20, "beta": 2.0}
_PHOTO = {"picture": "camera", "levels": GREYS, "noise_kind": "gaussian", "noise": 10}
_EDGES_KEPT = _PHOTO | {"prior": "truncated-linear", "beta": 0.15, "solver": "expansion"}
PRESETS: dict[str, dict[str, Any]] = {
    "Flipped pixels": _FLIPS | {"picture": "shapes", "solver": "icm"},
    "Lower energy, worse picture": _FLIPS | {"picture": "checkerboard", "solver": "cut"},
    "Where is it unsure?": _FLIPS | {"picture": "horse", "beta": 0.6, "solver": "gibbs"},
    "A photograph, blurred": _PHOTO | {"prior": "quadratic", "beta": 1.0, "solver": "icm"},
    "A photograph, edges kept": _EDGES_KEPT,
}


class DenoisingState(SolvingState):
    title = "Denoising a picture"
    summary = "Spoil a picture and restore it with seven solvers, to tell a bad optimiser from a bad model."
    problem_settings = ("picture", "levels", "noise_kind", "noise", "prior", "beta", "seed")
    solver_settings = ("solver", "chart")

    picture = param.Selector(objects={**TITLES, "Your upload": UPLOAD}, label="Picture")
    levels = param.Selector(objects={"Binary": 2, f"{GREYS} greys": GREYS}, label="Pixels")
    noise_kind = param.Selector(objects={"Flips": "flips", "Gaussian": "gaussian"}, label="Noise")
    noise = param.Integer(
        default=20,
        bounds=(0, 45),
        label="Noise, %",
        doc="The share of pixels flipped, or the standard deviation as a share of black to white.",
    )
    prior = param.Selector(objects=PRIORS, label="Prior", doc="On a binary picture it is always (xᵢ − xⱼ)².")
    beta = param.Number(default=2.0, bounds=(0.0, 3.0), step=0.01, label="Smoothness β")
    solver = solver_setting(*PICTURE_SOLVERS)
    chart = param.Selector(
        objects={"Energy": "energy", "Solvers": "solvers", "Best β": "beta"}, label="Chart"
    )
    seed = seed_setting()

    def __init__(self, **settings: Any) -> None:
        self.uploaded: imaging.Picture | None = None
        self.drawn: dict[str, Floats] = {}  # the pictures that the reader has drawn on
        self._ink = 0.0
        self._scan_of: list[Any] = []
        super().__init__(**settings)

    def make_problem(self) -> Problem:
        self._spoilt = spoilt = spoil(
            self._source(), self.levels, self.noise_kind, self.noise / 100, self.seed
        )
        self.truth, self.original, self.noisy = spoilt.truth, spoilt.original, spoilt.noisy
        self.noisy_psnr = spoilt.psnr
        problem = self._problem_at(self.beta)
        self.true_energy = energy_of(problem.model, self.truth)
        self.minimum = least_energy(problem.model) if can_cut(problem.model) else None
        return problem

    def applicable_solvers(self) -> list[str]:
        exact = self.minimum is not None
        fits = {"cut": exact, "expansion": not exact and can_expand(self.problem.model)}
        return [name for name in PICTURE_SOLVERS if fits.get(name, True)]

    def rest(self) -> None:
        super().rest()
        self.scan.rest()

    def further_run(self) -> Run | None:
        if self.chart == "beta":
            return self.scan.next_run(self._problem_at, self.psnr)
        return self.next_rival() if self.chart == "solvers" else None

    @property
    def not_in_link(self) -> str:
        return listed(
            self.uploaded is not None and "your upload",
            bool(self.drawn) and "your drawing",
            super().not_in_link,
        )

    @property
    def prior_in_use(self) -> str:
        return "quadratic" if self.levels == 2 else self.prior

    @property
    def temperature(self) -> float:
        """The T at which exp(−data term / T) is the likelihood of this noise (for flipped greys, roughly)."""
        share = self.noise / 100
        if self.noise_kind == "gaussian":
            return max(2 * share**2, _COLDEST)
        if self.levels == 2 and share:
            return 1 / math.log((1 - share) / share)
        return max(2 * 10 ** (-self.noisy_psnr / 10), _COLDEST)

    @property
    def denoised(self) -> Floats:
        return imaging.to_grey(self.run.estimate.mean, self.levels)

    def psnr(self, states: np.ndarray) -> float:
        return imaging.psnr(self.original, imaging.to_grey(states, self.levels))

    @property
    def scan(self) -> Scan:
        """PSNR by β, for the chosen solver and any exact minimum. Only a change of β itself keeps it."""
        depends_on = [getattr(self, name) for name in (*self.problem_settings, "solver") if name != "beta"]
        if depends_on != self._scan_of:
            solvers = [self.solver] if self.minimum is None else [self.solver, "cut"]
            self._scan_of, self._scan = depends_on, Scan(solvers)
        return self._scan

    @property
    def caption(self) -> str:
        if self.picture == UPLOAD and self.uploaded:
            return upload_note(self.uploaded.original_shape, self.uploaded.pixels.shape)
        return CREDITS[PHOTOGRAPHS[self.picture]] if self.picture in PHOTOGRAPHS else ""

    @property
    def preset(self) -> str:
        matches = (name for name, values in PRESETS.items() if values.items() <= self.param.values().items())
        return next(matches, "")

    @action
    def use_preset(self, name: str) -> None:
        if name not in PRESETS:
            raise Refusal("There is no such example.")
        self.change(PRESETS[name])

    @action
    def upload(self, file: bytes) -> None:
        self.uploaded = imaging.read_picture(file, max_side=SIDE)
        self.drawn.pop(UPLOAD, None)
        pixels = self.uploaded.pixels
        two_tone = np.mean(np.minimum(pixels, 1 - pixels) < 0.1) > 0.9
        suited = self._suited_to_greys() if self.levels == 2 and not two_tone else {}
        with param.discard_events(self):
            self.param.update(suited | {"picture": UPLOAD})
        self._repaint()
        if suited:
            changes = "; ".join(f"{self.param[name].label} to {self.label_of(name)}" for name in suited)
            self.notice = (
                f"Binary pixels would ruin a photograph, so the lab set {changes}. {self.notice}".strip()
            )

    @action
    def draw(self, points: Points, starts: bool) -> None:
        """The pen is black if the stroke starts on a light pixel, and white if on a dark one."""
        source = self._source()
        if starts:
            self._ink = float(not (source[stroke_mask(source.shape, points[:1], 1)] > 0.5).any())
        covered = stroke_mask(source.shape, points, max(source.shape) // 32 * 2 + 1)
        self.drawn[self.picture] = np.where(covered, self._ink, source)
        self._repaint()

    @action
    def erase(self) -> None:
        self.drawn.pop(self.picture, None)
        self._repaint()

    @action
    def learn_beta(self) -> None:
        """The posterior divides the prior's energy by T, so β = J T."""
        beta = learned_coupling(self.truth, self.levels, self.prior_in_use) * self.temperature
        low, high = self.param.beta.bounds
        self.change({"beta": float(format(min(max(beta, low), high), ".2f" if beta >= 0.1 else ".2g"))})
        if not low <= beta <= high:
            self.notice = (
                f"This picture asks for a β {'below' if beta < low else 'above'} the slider's range."
            )

    @action
    def download(self) -> Download:
        shape = self.uploaded.original_shape if self.uploaded and self.picture == UPLOAD else ()
        return Download("denoised.png", png(to_bytes(self.denoised), shape=shape))

    def _suited_to_greys(self) -> dict[str, Any]:
        """The settings of the photograph's example, but for any that the reader has chosen."""
        untouched = (name for name in _EDGES_KEPT if getattr(self, name) == self.param[name].default)
        return {name: _EDGES_KEPT[name] for name in untouched if name != "picture"}

    def _repaint(self) -> None:
        self._scan_of = []
        self.reset()

    def _source(self) -> Floats:
        if self.picture in self.drawn:
            return self.drawn[self.picture]
        if self.picture != UPLOAD:
            return pattern(self.picture)
        if self.uploaded is None:
            raise Refusal(NO_UPLOAD)
        return self.uploaded.pixels

    def _problem_at(self, beta: float) -> Problem:
        model = denoising_model(self._spoilt, beta, self.prior_in_use)
        return Problem(model, self.temperature, self.seed)
