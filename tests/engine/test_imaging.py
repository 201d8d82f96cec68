from importlib.resources import files

import numpy as np
import pytest

import mrf_core as mrf
from mrf_core import imaging
from mrf_core.optimize.moves import can_expand
from support.reference import REFERENCE, needs_reference


def shipped(name, color=False):
    return mrf.read_image((files("mrf_assets") / "pictures" / name).read_bytes(), color)


@pytest.mark.parametrize(
    ("prior", "row", "metric"),
    [
        ("potts", [0, 1, 1, 1], True),
        ("quadratic", [0, 1, 4, 9], False),
        ("truncated-linear", [0, 1, 2, 2], True),
        ("truncated-quadratic", [0, 1, 4, 4], False),
    ],
)
def test_priors(prior, row, metric):
    table = imaging.prior_table(prior, 4)
    assert table[0].tolist() == table[::-1, 3].tolist() == row
    assert can_expand(imaging.denoising_model(np.zeros((2, 2)), levels=32, prior=prior)) == metric


@pytest.mark.parametrize("levels", [2, 32])
def test_the_denoising_energy_counts_each_pair_once(levels):
    rng = np.random.default_rng(0)
    noisy, labels = rng.random((5, 6)), rng.integers(levels, size=(5, 6))
    x = labels / (levels - 1)
    expected = ((x - noisy) ** 2).sum() + 0.7 * sum((np.diff(x, axis=axis) ** 2).sum() for axis in (0, 1))
    assert imaging.denoising_model(noisy, 0.7, levels=levels).energy(labels) == pytest.approx(expected)
    assert np.array_equal(imaging.to_levels(imaging.to_grey(labels, levels), levels), labels)


def test_noise_and_psnr():
    horse = shipped("horse.png").round()
    noisy = imaging.flip_noise(horse, 0.2)
    assert imaging.psnr(horse, noisy) == pytest.approx(-10 * np.log10(0.2), abs=0.1)
    assert imaging.psnr(horse, mrf.graph_cut(imaging.denoising_model(noisy, 1.0)).labels) > 18
    assert np.array_equal(noisy, imaging.flip_noise(horse, 0.2))
    assert not np.array_equal(noisy, imaging.flip_noise(horse, 0.2, seed=1))
    grey = np.full((300, 300), 0.5)
    assert imaging.psnr(grey, imaging.gaussian_noise(grey, 0.1)) == pytest.approx(20, abs=0.1)
    assert imaging.psnr(grey, grey) == np.inf


@needs_reference
def test_the_reference_denoising_problem():
    clean, noisy = (
        mrf.read_image(REFERENCE / "denoise" / name).round() for name in ("in.png", "flipped.png")
    )
    spins = np.array([-1, 1])
    result = mrf.graph_cut(mrf.grid(-2.1 * (2 * noisy[..., None] - 1) * spins, -np.outer(spins, spins)))
    assert result.energy == pytest.approx(-155_460, abs=1e-4)
    assert np.mean(result.labels == clean) == pytest.approx(0.992, abs=0.001)


@needs_reference
def test_tsukuba():
    left, right, truth = (
        mrf.read_image(REFERENCE / "stereo" / f"tsukuba_{name}.png", name != "truedisp")
        for name in ("left", "right", "truedisp")
    )
    model = imaging.stereo_model(left, right)
    assert model.energy(np.zeros(truth.shape, int)) == 6_913_378
    result = mrf.expansion(model)
    assert result.energy == pytest.approx(1_127_957, rel=0.001)
    assert imaging.bad_pixels(result.labels, np.where(truth > 0, truth * 255 / 16, np.nan)) <= 0.05


def test_our_scene_needs_the_prior_and_matches_its_truth():
    pair = shipped("stereo_left.png", True), shipped("stereo_right.png", True)
    truth = np.where(shipped("stereo_occluded.png"), np.nan, shipped("stereo_disparity.png") * 255 / 16)
    assert imaging.bad_pixels(imaging.matching_costs(*pair).argmin(axis=2), truth) > 0.3
    assert imaging.bad_pixels(mrf.expansion(imaging.stereo_model(*pair), max_sweeps=2).labels, truth) < 0.02


def test_matching_costs_and_bad_pixels_by_hand():
    costs = imaging.matching_costs([[0, 0.2, 1]], [[0.2, 1, 1]], 2)
    assert costs.tolist() == [[[153, 765], [612, 0], [0, 0]]]
    assert imaging.bad_pixels([1, 2, 3, 9], [2, 3.5, 3, np.nan]) == pytest.approx(1 / 3)
    assert imaging.bad_pixels([1, 9], [1, np.inf]) == 0


@pytest.mark.parametrize("labels", [2, 3, 4])
def test_strokes_recover_noisy_regions(labels):
    truth = np.tile(np.arange(140) * labels // 140, (45, 1))
    colours = np.array([[0.6, 0.4, 0.4], [0.4, 0.6, 0.4], [0.4, 0.4, 0.6], [0.6, 0.6, 0.3]])
    segmenter = imaging.Segmenter(imaging.gaussian_noise(colours[truth], 0.12))
    scribbles = np.full(truth.shape, imaging.UNMARKED)
    scribbles[20:23] = truth[20:23]
    scribbles[0, 0] = truth[0, 0] = 1  # a stroke wins against both its colour and its neighbours
    result = (mrf.graph_cut if labels == 2 else mrf.expansion)(segmenter.model(scribbles, labels))
    assert np.array_equal(result.labels[scribbles >= 0], scribbles[scribbles >= 0])
    assert np.mean(result.labels == truth) > 0.98
    assert np.mean(segmenter.data_costs(scribbles, labels, locality=0).argmin(axis=2) == truth) < 0.9


def test_borders_are_cheap_along_edges():
    segmenter = imaging.Segmenter([[0, 0, 1], [0, 0, 1]])  # the mean squared difference is 2/7
    horizontal, vertical = segmenter.edge_weights(2)
    assert horizontal == pytest.approx(np.array([[1, np.exp(-3.5)]] * 2)) and (vertical == 1).all()
    assert (segmenter.edge_weights(0)[0] == 1).all()


def test_locality_decides_where_colour_cannot():
    scribbles = [[0, -1, -1, -1, -1, 2]]
    costs = imaging.Segmenter(np.ones((1, 6))).data_costs(scribbles, 3, locality=5)
    assert costs.argmin(axis=2).tolist() == [[0, 0, 0, 2, 2, 2]]
    assert np.isinf(costs[..., 1]).all()


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: imaging.denoising_model([[0, 255]]), "0..1"),
        (lambda: imaging.denoising_model([[np.nan]]), "0..1"),
        (lambda: imaging.denoising_model(np.zeros((2, 2, 3))), "grey"),
        (lambda: imaging.denoising_model([[0]], prior="huber"), "potts"),
        (lambda: imaging.flip_noise([[0]], 20), "rate"),
        (lambda: imaging.psnr([[0, 1]], [[0], [1]]), "same size"),
        (lambda: imaging.psnr([[0, 1]], [[0, 31]]), "0..1"),
        (lambda: imaging.stereo_model(np.zeros((2, 3)), np.zeros((2, 4))), "same size"),
        (lambda: imaging.bad_pixels([1], [np.nan]), "no known"),
        (lambda: imaging.Segmenter([[0, 1]]).model([[-1, -1]]), "Draw a stroke"),
        (lambda: imaging.Segmenter([[0, 1]]).model([[0, 2]]), "from 0 to 1"),
        (lambda: imaging.Segmenter([[0, 1]]).model([[0]]), "same size"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
