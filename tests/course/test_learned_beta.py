"""The denoising lab recovers the coupling of a picture that its prior drew."""

import numpy as np
import pytest

import mrf_core as mrf
from mrf_course.labs.denoising.learned import learned_coupling
from mrf_course.labs.denoising.state import DenoisingState


@pytest.mark.parametrize("levels", [2, 5])
def test_it_recovers_a_sampled_coupling(levels):
    prior = mrf.grid(np.zeros((128, 128, levels)), 0.4 * (1 - np.eye(levels)))
    picture = mrf.gibbs(prior, 50, seed=0).samples[-1].reshape(128, 128)
    assert learned_coupling(picture, levels, "potts") == pytest.approx(0.4, abs=0.04)


def test_the_button_sets_the_lessons_value_and_refuses_a_blank_page():
    state = DenoisingState()
    state.learn_beta()
    assert state.beta == 1.07
    faint = DenoisingState(picture="camera", levels=32, noise_kind="gaussian", noise=3, prior="potts")
    faint.learn_beta()
    assert faint.beta == pytest.approx(
        learned_coupling(faint.truth, 32, "potts") * faint.temperature, rel=0.05
    )
    with pytest.raises(mrf.Refusal, match="No two pixels"):
        DenoisingState(picture="blank").learn_beta()
