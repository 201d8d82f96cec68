import math

import numpy as np
import pytest
from scipy.signal import lfilter

from mrf_core.diagnostics import (
    autocorrelation,
    autocorrelation_time,
    effective_sample_size,
    mean_with_error,
    r_hat,
)


def autoregressive(memory, shape, seed=0):
    """Its autocorrelation is memoryᵗ, so τ = (1 + memory) / (1 − memory)."""
    noise = np.random.default_rng(seed).normal(size=shape)
    noise[..., 0] /= math.sqrt(1 - memory**2)
    return lfilter([1], [1, -memory], noise)


def test_autocorrelation_equals_its_definition():
    series = 1e6 + autoregressive(0.5, 37)
    centred = series - series.mean()
    expected = np.correlate(centred, centred, "full")[36:] / centred.dot(centred)
    assert autocorrelation(series) == pytest.approx(expected)
    assert autocorrelation(series, max_lag=3) == pytest.approx(expected[:4])


@pytest.mark.parametrize("memory", [-0.5, 0, 0.6, 0.95])
def test_time_and_sample_size_of_a_known_process(memory):
    series, time = autoregressive(memory, 200_000), (1 + memory) / (1 - memory)
    assert autocorrelation_time(series) == pytest.approx(time, rel=0.1)
    assert effective_sample_size(series) == pytest.approx(200_000 / time, rel=0.1)


@pytest.mark.parametrize(("memory", "draws"), [(0, 30), (0.9, 300), (0.9, 3000)])
def test_intervals_cover_the_mean_95_percent_of_the_time(memory, draws):
    intervals = [mean_with_error(series).interval for series in autoregressive(memory, (1000, draws))]
    assert np.mean([low < 0 < high for low, high in intervals]) == pytest.approx(0.95, abs=0.025)


def test_a_short_run_says_so():
    assert "too short" in repr(mean_with_error(autoregressive(0.99, 500)))
    assert repr(mean_with_error(np.tile([1, 2, 2, 1], 2500))) == "1.5000 ± 0.0050"


@pytest.mark.filterwarnings("error")
def test_degenerate_series():
    constant = mean_with_error(np.full(100, 0.1))
    assert (constant.error, constant.effective_samples) == (0, 100)
    assert autocorrelation([3, 3, 3]).tolist() == [1, 0, 0]
    assert 0 < mean_with_error([True, False] * 50).error < 0.1
    assert mean_with_error([0, 1]).interval == pytest.approx((0.5 - 6.3531, 0.5 + 6.3531), abs=1e-4)


def test_r_hat():
    chains = autoregressive(0.5, (4, 2001))
    assert r_hat(chains) == pytest.approx(1, abs=0.01)
    assert r_hat(chains + np.arange(4)[:, None]) > 1.3
    assert r_hat(chains + np.linspace(0, 4, 2001)) > 1.2  # a drift that all chains share
    assert r_hat([[0, 2, 4, 6]]) == pytest.approx(math.sqrt(1 / 2 + 8 / 2))
    assert (r_hat([[1] * 4, [1] * 4]), r_hat([[1] * 4, [-1] * 4])) == (1, math.inf)


@pytest.mark.parametrize("call", [autocorrelation, mean_with_error, r_hat])
@pytest.mark.parametrize("series", [[], [1], [1, math.nan], [[1, 2], [3]], [[1, 2], [3, 4]], "ab"])
def test_bad_series_are_refused(call, series):
    with pytest.raises(ValueError, match=r"series|chains"):
        call(series)


def test_r_hat_refuses_chains_in_columns():
    chains = autoregressive(0.5, (4, 100)) + 5 * np.arange(4)[:, None]
    with pytest.raises(ValueError, match="transpose"):
        r_hat(chains.T)
    assert r_hat(list(chains.T)) > 0
