import numpy as np
import pytest

import mrf_core as mrf
from mrf_course.labs.gaussian.cloud import ellipse
from mrf_course.labs.gaussian.state import GaussianState
from support.labs import finished


def ran(**settings):
    return finished(GaussianState(running=True, **settings))


def kept(**settings):
    return [pair for pair in GaussianState(**settings).pairs if pair.precision]


def test_an_edit_sets_both_entries_and_an_undone_one_leaves_the_link():
    state = GaussianState()
    state.edit("DA", "−0,5")
    assert (state.edits, state.field.precision[0, 3], state.field.precision[3, 0]) == ("AD:-0.5", -0.5, -0.5)
    state.edit("AD", "0")
    assert state.edits == ""


@pytest.mark.parametrize(
    ("pair", "text", "cause"),
    [
        ("AB", "-1.2", "not positive definite: move A by 1 and B by 1,"),
        ("AB", "1", "not positive definite: move A by 1 and B by −1,"),
        ("AB", "0.999999", "nearly singular"),
        ("AA", "0", "not positive definite"),
        ("AB", "nan", "not a number"),
        ("AB", " ", "empty"),
        ("AA", "1e9", "out of range"),
        ("AC", "1", "not an entry"),
    ],
)
def test_a_bad_edit_is_explained_and_the_last_good_field_stays(pair, text, cause):
    state = GaussianState(model="pair", edits="AB:0.5")
    with pytest.raises(mrf.Refusal, match=cause):
        state.edit(pair, text)
    assert state.exact.covariance == pytest.approx(np.linalg.inv([[1, 0.5], [0.5, 1]]))


def test_observing_separates_and_one_node_stays_free():
    state = GaussianState(value=-3)
    state.observe("B")
    assert state.exact.mean == pytest.approx([1, -3, -2, -1])
    assert state.exact.covariance[0] == pytest.approx([0.5, 0, 0, 0])
    assert (state.cloud[:, 1] == -3).all()
    state.observed = "ABC"
    with pytest.raises(mrf.Refusal, match="Leave one free"):
        state.observe("D")
    state.choose("pair")
    assert not state.field.evidence


def test_the_ellipse_lies_two_deviations_from_the_mean():
    precision = np.array([[2, -1], [-1, 3]])
    offsets = np.transpose(ellipse(np.array([1, 2]), np.linalg.inv(precision))) - [1, 2]
    assert (offsets @ precision * offsets).sum(axis=1) == pytest.approx(4)


def test_gibbs_reaches_the_exact_moments():
    state = GaussianState(mode="gibbs", model="pair")
    for _ in range(20_000):  # worth about 2,000 independent draws
        state.step()
    mean, variance = state.estimate
    assert mean == pytest.approx([2, 2], abs=0.15)
    assert variance == pytest.approx([25 / 9] * 2, abs=0.3)


@pytest.mark.parametrize(
    ("settings", "variance"),
    [
        ({"mode": "mean-field", "model": "loop"}, [0.4] * 4),
        ({"mode": "mean-field", "model": "pair", "edits": "AB:-0.95"}, [1, 1]),
        ({"mode": "propagation", "model": "chain"}, [0.8, 1.2, 1.2, 0.8]),
        ({"mode": "propagation", "model": "loop"}, [2 / 3] * 4),
        ({"mode": "propagation", "model": "loop", "observed": "A"}, [0, 42 / 85, 10 / 17, 42 / 85]),
    ],
)
def test_an_approximation_converges_to_the_exact_means(settings, variance):
    state = ran(**settings)
    assert state.solver.converged
    assert state.estimate[0] == pytest.approx(state.exact.mean, abs=1e-4)
    assert state.estimate[1] == pytest.approx(variance, abs=1e-4)


def test_the_rivals_diverge_and_give_no_answer():
    state = ran(mode="propagation", model="rivals")
    assert (state.diverged, state.estimate) == (True, None)


def test_the_lasso_finds_what_the_lesson_says():
    butterfly = {"-".join(pair.ends) for pair in kept(alpha=0.5)}
    assert butterfly == {"mec-vec", "mec-alg", "vec-alg", "alg-ana", "alg-sta", "ana-sta"}
    assert [bool(pair.precision) for pair in GaussianState().pairs if abs(pair.partial) < 0.1] == [False] * 4
    assert kept(alpha=0.75) == []
    few, many = ([pair.accepted for pair in kept(data="sachs", alpha=alpha)] for alpha in (0.2, 0.02))
    assert (len(few), sum(few)) == (7, 6)
    assert sum(many) - sum(few) < (len(many) - len(few)) / 2


def test_run_starts_a_finished_solver_again():
    state = GaussianState(mode="propagation")
    while not state.done:
        state.step()
    state.running = True
    assert state.steps == 0
