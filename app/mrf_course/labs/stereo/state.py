"""Depth from two pictures: each pixel's best match, beside what a smoothness prior makes of them all."""

from functools import cached_property
from typing import Any, Literal

import numpy as np
import param

from mrf_core import Refusal, imaging
from mrf_core.optimize.moves import can_expand

from ...experiment import Download, action
from ...experiment.pictures import NO_UPLOAD, UPLOAD, dimensions, png
from ...experiment.runs import Run, energy_of
from ...experiment.solvers import Problem
from ...experiment.solving import SolvingState, solver_setting
from ...experiment.wording import listed
from .doubts import doubt_about
from .pairs import Pair, matched, scene

UPLOAD_SIDE = 320  # with 48 disparities, messages then take 160 MB at most


class StereoState(SolvingState):
    title = "Depth from two pictures"
    summary = "Match a stereo pair pixel by pixel, then let ICM, belief propagation and expansion smooth it."
    problem_settings = ("pair", "disparities", "prior", "smoothness")
    solver_settings = ("solver", "compare")

    pair = param.Selector(objects={"Our scene": "scene", "Your pair": UPLOAD}, label="Pictures")
    disparities = param.Integer(
        default=32, bounds=(4, 48), label="Disparities", doc="How many shifts to try on an uploaded pair."
    )
    prior = param.Selector(
        objects={"Truncated linear": "truncated-linear", "Potts": "potts", "Quadratic": "quadratic"},
        label="Prior",
    )
    smoothness = param.Integer(default=20, bounds=(0, 400), label="Smoothness β")
    solver = solver_setting("icm", "bp", "expansion")
    compare = param.Boolean(default=False, label="Run every solver")
    beside = param.Selector(objects={"The truth": "truth", "Right picture": "right"}, label="Top right")
    mark_bad = param.Boolean(default=False, label="Mark the bad pixels")
    x = param.Integer(default=100, bounds=(0, 383), doc="The column of the pixel whose costs are plotted.")
    y = param.Integer(default=215, bounds=(0, 383), doc="Its row.")

    def __init__(self, **settings: Any) -> None:
        self.uploaded: dict[str, imaging.Picture] = {}
        self.waiting: dict[str, imaging.Picture] = {}  # of the next pair: one half, or two of unequal size
        self.doubt = ""  # about the uploaded pair
        super().__init__(**settings)

    def make_problem(self) -> Problem:
        self.shown = self._match()
        model = self.shown.model(self.prior, self.smoothness)
        self.winners_energy = energy_of(model, self.shown.winners)
        truth, self.true_energy = self.shown.truth, None
        if truth is not None:  # to the nearest whole shift that stays inside the right picture
            self.true_energy = energy_of(model, np.minimum(np.rint(truth), np.arange(truth.shape[1])))
        return Problem(model)

    def applicable_solvers(self) -> list[str]:
        return ["icm", "bp", "expansion"] if can_expand(self.problem.model) else ["icm", "bp"]

    def further_run(self) -> Run | None:
        return self.next_rival() if self.compare else None

    @cached_property
    def shown(self) -> Pair:
        return self._match()

    @property
    def not_in_link(self) -> str:
        return listed(
            bool(self.uploaded or self.waiting) and "your uploads",
            len(self.runs) > 1 and not self.compare and "the other solvers’ results",
            super().not_in_link,
        )

    @property
    def pixel(self) -> tuple[int, int]:
        """(row, column) under the pointer."""
        height, width = self.shown.winners.shape
        return min(self.y, height - 1), min(self.x, width - 1)

    @action
    def point(self, x: float, y: float) -> None:
        height, width = self.shown.winners.shape
        self.param.update(x=int(np.clip(x, 0, width - 1)), y=int(np.clip(y, 0, height - 1)))

    @action
    def upload_left(self, file: bytes) -> None:
        self._receive("left", file)

    @action
    def upload_right(self, file: bytes) -> None:
        self._receive("right", file)

    @action
    def swap(self) -> None:
        if not self.uploaded:
            raise Refusal(NO_UPLOAD)
        left, right = self.uploaded["right"], self.uploaded["left"]
        self._show_pair({"left": left, "right": right}, doubt_about(left.pixels, right.pixels))

    @action
    def download(self) -> Download:
        """Each grey is a disparity, in the file's own pixels, times the number in its name."""
        labels, step = self.run.estimate.labels, 255 // (self.shown.disparities - 1)
        shape = self.uploaded["left"].original_shape if self.pair == UPLOAD else labels.shape
        scale = step * labels.shape[1] / shape[1]
        return Download(
            f"disparity-times-{scale:.4g}.png", png((labels * step).astype(np.uint8), shape=shape)
        )

    def _match(self) -> Pair:
        if self.pair != UPLOAD:
            return scene()
        if not self.uploaded:
            raise Refusal(NO_UPLOAD)
        return matched(self.uploaded["left"].pixels, self.uploaded["right"].pixels, self.disparities)

    def _receive(self, side: Literal["left", "right"], file: bytes) -> None:
        """One new picture replaces its half of the last pair if it suits the other half, or else waits."""
        self.waiting[side] = imaging.read_picture(file, color=True, max_side=UPLOAD_SIDE)
        halves, both_new = self.uploaded | self.waiting, len(self.waiting) == 2
        if len(halves) < 2:
            return
        left, right = halves["left"], halves["right"]
        if left.original_shape == right.original_shape:
            doubt = doubt_about(left.pixels, right.pixels)
            if both_new or not doubt:
                self._show_pair(halves, doubt)
        elif both_new:
            raise Refusal(
                f"The right picture is {dimensions(right.original_shape)} but the left is "
                f"{dimensions(left.original_shape)}. A rectified pair has one size: replace either of them."
            )

    def _show_pair(self, halves: dict[str, imaging.Picture], doubt: str) -> None:
        self.uploaded, self.waiting, self.doubt = halves, {}, doubt
        with param.discard_events(self):
            self.pair = UPLOAD
        self.reset()
        self.notice = doubt or self.notice
