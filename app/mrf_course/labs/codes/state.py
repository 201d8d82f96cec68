"""Decoding by belief propagation: a code of seven bits step by step, and a picture up to its threshold."""

from functools import cached_property

import param

from mrf_core import Refusal

from ...experiment import LabState, action, seed_setting
from . import hamming, transmission
from .transmission import MOST_ITERATIONS

MOST_STEPS = 30


class CodesState(LabState):
    title = "Error-correcting codes"
    summary = "Send a picture through a noisy channel, and watch belief propagation repair it."

    mode = param.Selector(objects={"A picture": "picture", "Seven bits": "bits"}, label="Send")
    noise = param.Number(
        default=7.0,
        bounds=(0.5, 15.0),
        step=0.1,
        label="Noise p, %",
        doc="The chance that the channel flips a bit. The decoder knows it.",
    )
    iterations = param.Integer(
        default=MOST_ITERATIONS,
        bounds=(0, MOST_ITERATIONS),
        label="Iterations allowed",
        doc="Decoding stops sooner if every check is satisfied.",
    )
    flipped = param.String(default="B", doc="Those of the seven bits, A to G, that the channel flips.")
    steps = param.Integer(default=0, bounds=(0, MOST_STEPS), label="Checks heard")
    seed = seed_setting()

    @param.depends("mode", "noise", "flipped", "steps", "seed", watch=True)
    def reset(self) -> None:
        if not set(self.flipped.upper()) <= set(hamming.BITS):
            raise Refusal("flipped must hold only the letters A to G, such as B or BE.")
        self.rest()
        self.original = transmission.original()

    @param.depends("running", watch=True)
    def _run_again(self) -> None:
        if self.running and self.done:
            self._rewind()

    @cached_property
    def decoding(self) -> hamming.Decoding:
        return hamming.decode(self.flipped.upper(), self.noise / 100, self.steps)

    @cached_property
    def sent(self) -> transmission.Transmission:
        return transmission.transmit(self.noise / 100, self.seed)

    @property
    def iteration(self) -> int:
        """The one on show."""
        return min(self.iterations, self.sent.broken.size - 1)

    @property
    def done(self) -> bool:
        return (
            self.steps == MOST_STEPS if self.mode == "bits" else self.iterations >= self.sent.broken.size - 1
        )

    @property
    def pace(self) -> float:
        return 0.6 if self.mode == "bits" else 0.2 if self.iterations < 25 else 0.04

    def step(self) -> None:
        if self.done:
            self._rewind()
        elif self.mode == "bits":
            self.steps += 1
        else:
            self.iterations += 1
            if self.done:  # so that another noise is decoded to its own end
                self.iterations = MOST_ITERATIONS

    def advance(self) -> None:
        if not self.done:
            self.step()
        self.running = not self.done

    @action
    def press_reset(self) -> None:
        self.running = False
        self._rewind()

    @action
    def flip(self, bit: str) -> None:
        self.change({"flipped": "".join(sorted(set(self.flipped.upper()) ^ set(bit))), "steps": 0})

    def _rewind(self) -> None:
        self.change({"steps" if self.mode == "bits" else "iterations": 0})
