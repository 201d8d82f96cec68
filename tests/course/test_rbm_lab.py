import numpy as np
import pytest

import mrf_core as mrf
from mrf_course.labs.rbm.state import RbmState, independent_pixels
from support.training import train, trained


def test_the_likelihood_and_the_completion_equal_exact_inference():
    lab = train(RbmState(pictures="bars", hidden=8), 15)
    model = lab.learner.model()

    def given(picture):
        return mrf.exact(
            model.given({f"v{i}": int(v) for i, v in enumerate(picture.flat) if not np.isnan(v)})
        )

    expected = np.mean([given(row).log_z for row in lab.data]) - mrf.exact(model).log_z
    assert lab.scores["log_likelihood"] == pytest.approx(expected, abs=1e-5)
    truth = given(lab.drawing).marginals.array[:16, 1].reshape(4, 4)
    assert lab.learner.complete_exactly(lab.drawing) == pytest.approx(truth, abs=1e-5)
    assert lab.completion_error == pytest.approx(np.abs(lab.completed - truth).max(), abs=1e-5)


def test_digits_are_scored_on_pictures_that_training_never_saw():
    lab, digits = trained("rbm"), mrf.datasets.digits()
    assert np.array_equal(lab.learner.data, np.delete(digits, np.s_[4::5], axis=0))
    assert lab.scores["log_likelihood"] == pytest.approx(lab.learner.log_likelihood(digits[4::5]))
    assert independent_pixels() == pytest.approx(-24.764944)


def test_a_trained_machine_dreams_true_pictures_and_finishes_stripes():
    lab = trained("rbm", pictures="bars")
    assert lab.true_dreams > 8
    assert np.array_equal(lab.completed.round(), np.tile(lab.drawing[0], (4, 1)))
    assert trained("rbm", pictures="bars", hidden=4).scores["log_likelihood"] < -7


def test_steady_cd_one_loses_likelihood_by_sharing_probability_unevenly():
    lab = trained("rbm", pictures="bars", chains="data", steady=True)
    assert lab.scores["reconstruction_error"] < 1e-3
    assert lab.scores["log_likelihood"] < lab.curve("log_likelihood")[1].max() - 1
    chances = np.exp(-lab.learner.free_energy(lab.data) - lab.learner.log_z())
    assert chances.sum() > 0.9
    assert chances.max() > 100 * chances.min()


def test_a_drawing_outlives_a_reset_but_not_a_change_of_pictures():
    lab = RbmState(pictures="bars")
    lab.perform("wipe", [])
    assert lab.completion_error < 0.01
    lab.perform("paint", [[(-5, 3.5), (99, 3.5)], True])
    lab.perform("paint", [[], False])
    lab.change({"pen": "blank", "hidden": 4})
    lab.perform("paint", [[(0.5, 0.5)], True])
    assert np.nan_to_num(lab.drawing, nan=2).tolist() == [[0, 2, 2, 2], [2] * 4, [2] * 4, [1] * 4]
    lab.pictures = "digits"
    assert lab.completed.shape == (8, 8)
