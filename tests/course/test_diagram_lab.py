"""The diagrams' arithmetic, against enumeration and the engine."""

from itertools import product

import numpy as np
import pytest

import mrf_core as mrf
from mrf_core.elimination.steps import eliminate
from mrf_course.labs.diagram import gaussians
from mrf_course.labs.diagram import working as w
from mrf_course.labs.diagram.state import SUBJECTS, DiagramState
from mrf_course.labs.diagram.view import stages


@pytest.mark.parametrize("subject", SUBJECTS)
def test_next_and_previous_visit_every_stage_and_no_other(subject):
    state, drawn = DiagramState(stage=8), stages(subject)
    state.choose(subject)
    state.back()
    assert state.stage == 0
    for _ in range(12):
        state.press_step()
    assert state.stage == len(drawn) - 1
    assert len({stage.caption for stage in drawn}) == len(drawn)
    assert max(len(stage.caption) for stage in drawn) <= 145  # three lines on a phone


def test_a_stage_past_the_end_is_refused():
    with pytest.raises(mrf.Refusal, match="stages 0 to 5"):
        DiagramState(subject="rbm", stage=6)


def test_the_flow_is_feasible_and_ends_at_the_least_energy():
    def energy(x):
        data = sum(w.WHITE - grey if label else grey for grey, label in zip(w.GREYS, x, strict=True))
        return data + w.BETA * np.count_nonzero(np.diff(x))

    for _, _, flow in w.augmentations():
        assert (flow <= w.capacities()).all()
        assert not flow[:4].sum(axis=1).any()
    best = min(product((0, 1), repeat=4), key=energy)
    assert best == tuple(pixel not in w.routes(w.capacities() - flow) for pixel in range(4))
    assert flow[w.SOURCE].sum() == energy(best)
    assert f"=\u00a0{energy(best)}," in stages("min-cut")[-1].caption
    assert f"=\u00a0{energy((0, 1, 0, 1))}." in stages("min-cut")[1].caption


def test_each_expansion_is_the_best_move_and_the_last_cannot_be_bettered():
    def best_move(labels, label):
        choices = np.stack([labels, np.full_like(labels, label)], axis=-1)
        move = mrf.Model(dict.fromkeys(np.ndindex(labels.shape), 2))
        for here in np.ndindex(labels.shape):
            move.add_energy([here], w.CHANGE * (choices[here] != w.NOISY[here]))
            for there in (here[0] - 1, here[1]), (here[0], here[1] - 1):
                if min(there) >= 0:
                    move.add_energy([here, there], w.POTTS[np.ix_(choices[here], choices[there])])
        return mrf.most_probable(move).energy

    states = list(w.expansions())
    for label in range(3):
        assert states[label + 1][1] == pytest.approx(best_move(states[label][0], label))
        assert states[-1][1] == pytest.approx(best_move(states[-1][0], label))


def test_the_message_is_the_sum_over_a_and_b():
    assert w.TO_C.tolist() == np.einsum("a,ab,b,bc->c", w.PSI_A, w.PSI_AB, w.PSI_B, w.PSI_BC).tolist()


def test_the_cliques_fill_edges_and_tree_are_the_engines():
    ring = mrf.Model(dict.fromkeys("ABCDEF", 2))
    for edge in w.RING:
        ring.add_factor(list(edge), [[2, 1], [1, 2]])
    done = eliminate(ring, [*w.ORDER, "D", "F"])
    for (_, clique, fill), step in zip(w.eliminations(), done.steps, strict=False):
        assert (set(clique), fill) == (set(step.clique), ["".join(pair) for pair in step.fill_edges])
    for ends in done.junction_tree.edges:
        a, b = ("".join(sorted(clique)) for clique in ends)
        assert any(f"{x} to {y}" in stages("junction-tree")[-1].drawing for x, y in ((a, b), (b, a)))


def test_the_chain_is_in_detailed_balance_and_has_converged_by_thirty_steps():
    moves, target = w.gibbs_matrix(), w.WEIGHTS.ravel() / w.WEIGHTS.sum()
    assert moves[0] == pytest.approx([3 / 8 + 3 / 10, 1 / 8, 1 / 5, 0])
    assert moves.sum(axis=1) == pytest.approx(1)
    assert target[:, None] * moves == pytest.approx((target[:, None] * moves).T)
    assert abs(np.linalg.matrix_power(moves, 30) - target).max() < 0.0005


def test_the_layers_conditionals_follow_from_the_energy():
    def on(units, weight):
        states = np.array(list(product((0, 1), repeat=units)))
        return np.average(states, axis=0, weights=[weight(state) for state in states])

    def weight(v, h):
        return np.exp(v @ w.W @ h + w.HIDDEN_BIAS * h.sum())

    up, hidden, down, _ = w.block_gibbs()
    assert up == pytest.approx(on(3, lambda h: weight(w.VISIBLE, h)))
    assert down == pytest.approx(on(4, lambda v: weight(v, hidden)))


def test_the_trellis_holds_the_sum_and_the_best_of_the_paths_into_each_cell():
    weights, passes = w.SUITS[0], w.passes()
    for word in (1, 2):
        weights = weights[..., None] * w.FOLLOWS * w.SUITS[word]
        assert passes.forward[word].tolist() == weights.reshape(-1, 2).sum(axis=0).tolist()
        assert passes.best[word].tolist() == weights.reshape(-1, 2).max(axis=0).tolist()
    assert tuple(passes.path) == np.unravel_index(weights.argmax(), weights.shape)


def test_the_gaussian_diagrams_agree_with_inverting_the_whole_matrix():
    assert np.linalg.inv(gaussians.without_b()) == pytest.approx(np.linalg.inv(gaussians.CHAIN)[::2, ::2])
    for depth in range(5):
        size = 2 * depth + 1
        chain = 2.5 * np.eye(size) - np.eye(size, k=1) - np.eye(size, k=-1)
        assert gaussians.unrolled_variance(depth) == pytest.approx(np.linalg.inv(chain)[depth, depth])
    assert stages("unrolling")[-1].caption.endswith(f"{34 / 45:.3f}.")
