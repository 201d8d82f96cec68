"""The training control that five labs share."""

import numpy as np
import pytest

from mrf_course.experiment import lab_class
from mrf_course.runtime import LabSession
from support.training import train

# Each lab's score, and the value that it must pass. The untrained models are far from these.
GOALS = {
    "learning": ("log_likelihood", 1, -3.7),
    "rbm": ("log_likelihood", 1, -21),
    "crf": ("accuracy", 1, 0.9),
    "ebm": ("log_likelihood", 1, -2),
    "gnn": ("0", -1, 0.055),
}


@pytest.mark.parametrize("name", GOALS)
def test_a_second_and_a_half_of_advances_shows_clear_learning_for_ten_seeds(name):
    score, sign, goal = GOALS[name]
    for seed in range(10):
        lab = lab_class(name)(seed=seed)
        assert sign * lab.scores[score] < sign * goal
        assert sign * train(lab, round(1.5 / lab.pace)).scores[score] > sign * goal, seed


def test_a_run_stops_at_its_budget_and_the_next_carries_on():
    lab = train(lab_class("rbm")(hidden=4))
    assert lab.learner.steps == lab.steps_per_run
    assert train(lab).learner.steps == 2 * lab.steps_per_run
    lab.perform("press_reset", [])
    assert (lab.learner.steps, lab.goal, len(lab.curve("log_likelihood")[0])) == (0, lab.steps_per_run, 1)


def test_pausing_shows_the_present_scores_and_does_not_change_the_run():
    paused, straight = train(lab_class("rbm")(), 7), train(lab_class("rbm")(), 12)
    assert paused.scores["log_likelihood"] == paused.learner.log_likelihood(paused.held_out)
    assert np.array_equal(train(paused, 5).learner.parameters, straight.learner.parameters)
    paused.seed = 1
    assert not np.array_equal(train(paused, 12).learner.parameters, straight.learner.parameters)


@pytest.mark.parametrize("name", ["rbm", "crf", "ebm", "gnn"])
def test_divergence_stops_training_with_a_message_until_the_rate_is_lowered(name):
    session = LabSession(name, {"rate": "1000"})
    lab = train(session.state)
    assert "lower learning rate" in lab.notice
    assert not lab.can_train
    assert np.isfinite(list(lab.scores.values())).all()
    assert b"Diverged at step" in session.frame().packet()
    lab.rate = 1
    assert train(lab, 2).learner.steps == 2
