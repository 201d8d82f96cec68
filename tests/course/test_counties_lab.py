import numpy as np
import pytest

import mrf_core as mrf
from mrf_course.labs.counties import rates
from mrf_course.labs.counties.sensors import SIDE
from mrf_course.labs.counties.state import CountiesState


@pytest.mark.parametrize(
    ("county", "mean", "deviation"),
    [("Anson", 3.801194, 0.452102), ("Ashe", 2.259233, 0.547964), ("Mecklenburg", 2.793142, 0.196445)],
)
def test_the_reference_values(county, mean, deviation):
    state = CountiesState(county=county)
    found = state.posterior.mean[state.index], state.posterior.variance[state.index] ** 0.5
    assert (*found, state.posterior.log_det) == pytest.approx((mean, deviation, 188.919759), abs=1e-6)


def test_the_marginal_likelihood_chooses_tau():
    state = CountiesState()
    before = state.posterior
    state.fit()
    assert state.tau == 1.4446
    assert state.posterior.mean.std() < before.mean.std()
    assert rates.likelihood_curve()[1].max() <= 0


def test_a_hidden_county_is_the_average_of_its_neighbours_and_most_are_predicted_well():
    edges, misses = rates.COUNTIES["edges"], 0
    for county in rates.NAMES:
        state = CountiesState(county=county, hide=True)
        i, mean = state.index, state.posterior.mean
        assert mean[i] == pytest.approx(mean[edges[:, ::-1][edges == i]].mean())
        misses += (mean[i] - rates.SCORES[i]) ** 2 > 4 * (state.posterior.variance[i] + 1 / rates.WEIGHTS[i])
    assert misses < 10


def test_the_field_between_sensors_is_that_of_dense_algebra():
    survey = CountiesState(seed=3).survey
    path = np.diff(np.eye(SIDE), axis=0).T @ np.diff(np.eye(SIDE), axis=0)
    laplacian = np.kron(path, np.eye(SIDE)) + np.kron(np.eye(SIDE), path)
    seen, free = survey.sensors, np.setdiff1d(range(SIDE**2), survey.sensors)
    covariance = np.linalg.inv(laplacian[np.ix_(free, free)])
    pull = laplacian[np.ix_(free, seen)] @ survey.truth.flat[seen]
    assert survey.mean.flat[free] == pytest.approx(-covariance @ pull)
    assert survey.deviation.flat[free] == pytest.approx(covariance.diagonal() ** 0.5)
    assert (survey.deviation == CountiesState(seed=4).survey.deviation).all()


def test_sensors_come_and_go_but_the_last_one_stays():
    state = CountiesState(scattered=0, toggled="0")
    state.add_sensor()
    assert state.sensors == [0, SIDE**2 - 1]
    state.place(0.5, 0.5)
    with pytest.raises(mrf.Refusal, match="Keep at least one"):
        state.place(1e9, 1e9)
    assert state.survey.sensors == [SIDE**2 - 1]
