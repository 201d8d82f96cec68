import networkx as nx
import numpy as np
import pytest

from mrf_core import Refusal
from mrf_course.labs.codes import transmission
from mrf_course.labs.codes.state import CodesState
from support.facts import fact_module

facts = fact_module("chapter_07_codes")


def test_the_word_sent_is_a_codeword_that_holds_the_picture():
    scopes, word, pixels = transmission.code()
    assert not (word[scopes].sum(axis=1) % 2).any()
    assert np.array_equal(word[pixels], transmission.original())
    assert set(np.bincount(scopes.ravel())) == {3}
    assert nx.girth(nx.Graph((-1 - check, bit) for check, scope in enumerate(scopes) for bit in scope)) == 10


def test_the_picture_is_decoded_as_by_the_textbook_up_to_the_threshold():
    state, expected = CodesState(), facts.horse()
    assert (state.iteration, state.sent.wrong[-1], state.sent.broken[-1]) == (expected["iterations"], 0, 0)
    assert state.sent.wrong[[0, 3]] == pytest.approx([expected["wrong-0"], expected["wrong-3"]])
    assert (state.sent.by_majority != state.original).mean() == pytest.approx(0.014, abs=0.006)
    wrong = dict(zip(transmission.SCANNED, transmission.scan(), strict=True))
    assert (wrong[8], wrong[9]) == (0, expected["wrong-at-9"])
    assert round(100 * facts.shannon_limit(), 1) == transmission.SHANNON_LIMIT


def test_run_replays_the_decoding_and_leaves_the_next_noise_its_iterations():
    state, shown = CodesState(), []
    state.running = True
    while state.running:
        shown.append(state.iteration)
        state.advance()
    assert shown == list(range(state.iteration))
    state.noise = 7.5
    assert state.sent.wrong[state.iteration] == 0


def test_seven_bits_follow_the_tanh_rule():
    state, expected = CodesState(mode="bits", noise=10), facts.hamming_b()
    for step in range(1, 8):
        state.press_step()
        assert state.decoding.beliefs["B"] == pytest.approx(expected[step])
    assert state.decoding.exact["B"] == pytest.approx(expected["exact"])
    state.flip("E")
    assert (state.flipped, state.steps) == ("BE", 0)
    assert [state.decoding.satisfied(check) for check in "PQR"] == [True, False, True]
    with pytest.raises(Refusal, match="A to G"):
        state.flip("H")
    assert state.flipped == "BE"
