import itertools

import numpy as np
import pytest
from scipy.sparse import coo_matrix, csr_array

import mrf_core as mrf
from mrf_core.learning import CRF, tagged_text
from support.gradients import finite_differences
from support.oracle import enumerate_model

TINY = [[("they", "P"), ("fish", "V")], [("Fish", "N"), ("eat", "V"), ("fish", "N")], [("go", "V")]]


@pytest.fixture(scope="module")
def text():
    return tagged_text()


@pytest.fixture(scope="module")
def trained(text):
    return CRF(*text).sweep(600)


def scrambled(seed, scale=1):
    crf = CRF(TINY)
    crf.parameters[:] = np.random.default_rng(seed).uniform(-scale, scale, crf.parameters.size)
    return crf


def gradient_of(crf):
    gradients = crf._gradients(crf._training.batch(np.arange(crf._training.sentences)))
    tables = [np.zeros_like(table) for table in crf._parts]
    for table, (rows, values) in zip(tables, gradients, strict=True):
        table[rows] = values
    return np.concatenate(tables).ravel()


@pytest.mark.parametrize("scale", [1, 100])
@pytest.mark.parametrize("sentence", ["fish", "they eat new fish , go"])
@pytest.mark.parametrize("seed", range(4))
def test_the_trellis_equals_the_equivalent_models_answers(seed, sentence, scale):
    crf = scrambled(seed, scale)
    tagging, model = crf.tag(sentence), crf.model(sentence)
    truth = enumerate_model(model)
    assert tagging.log_z == pytest.approx(truth.log_z)
    assert tagging.marginals == pytest.approx(np.array(list(truth.marginals.values())))
    assert tagging.marginals == pytest.approx(mrf.exact(model).marginals.array)
    assert model.energy(dict(enumerate(tagging.tags))) == pytest.approx(truth.energies.min())
    assert tagging.best[-1].max() == pytest.approx(-truth.energies.min())
    for end, row in enumerate(tagging.forward):
        assert row == pytest.approx(enumerate_model(crf.model(tagging.words[: end + 1])).marginals[end])


def test_gradient_matches_finite_differences_of_the_true_likelihood():
    crf = scrambled(0)

    def loss():
        total = 0
        for sentence in TINY:
            words, tags = zip(*sentence, strict=True)
            path, model = [crf.tags.index(tag) for tag in tags], crf.model(words)
            total -= np.log(enumerate_model(model).joint[tuple(path)])
            total -= np.log(crf.tag(words).classifier_marginals[range(len(path)), path]).sum()
        return total

    assert gradient_of(crf) == pytest.approx(finite_differences(loss, crf.parameters), abs=1e-7)


def test_real_text_is_tagged_well_after_one_pass_and_better_in_the_end():
    crf = CRF(*mrf.datasets.split(mrf.datasets.tagged_text()))
    assert crf.sweep(160).evaluate()["accuracy"] > 0.944
    assert crf.sweep(640).evaluate()["accuracy"] > 0.95


def own_features(count, length, seed=0):
    """Noisy readings of a state that seldom changes. A third of the last feature's entries are kept."""
    rng = np.random.default_rng(seed)
    tags = (
        rng.integers(3, size=(count, 1)) + rng.choice(3, (count, length), p=[0.8, 0.1, 0.1]).cumsum(1)
    ) % 3
    arrays = 1.5 * np.eye(3, 4)[tags] + rng.normal(size=(count, length, 4))
    arrays[..., 3] *= rng.random((count, length)) < 0.3
    return list(zip(arrays, tags, strict=True))


@pytest.mark.parametrize("form", [np.asarray, np.ndarray.tolist, csr_array, coo_matrix])
def test_own_features_match_enumeration(form):
    data = own_features(4, 2) + own_features(3, 4, seed=1) + own_features(1, 1)
    crf = CRF([(form(array), tags) for array, tags in data])
    crf.parameters[:] = np.random.default_rng(0).normal(size=crf.parameters.size)

    def joint(array, weights, transitions):
        scores, paths = array @ weights[:-1] + weights[-1], itertools.product(range(3), repeat=len(array))
        logs = [scores[range(len(p)), p].sum() + transitions[p[:-1], p[1:]].sum() for p in paths]
        return np.exp(logs).reshape([3] * len(array))

    def log_likelihood(*tables):
        joints = [joint(array, *tables) for array, _ in data]
        return sum(
            np.log(each[tuple(tags)] / each.sum()) for each, (_, tags) in zip(joints, data, strict=True)
        )

    def loss():
        alone = log_likelihood(crf.classifier_weights, 0 * crf.transitions)
        return -log_likelihood(crf.weights, crf.transitions) - alone

    truth, tagging = joint(data[4][0], crf.weights, crf.transitions), crf.tag(form(data[4][0]))
    assert tagging.log_z == pytest.approx(np.log(truth.sum()))
    assert tagging.marginals[1] == pytest.approx(truth.sum(axis=(0, 2, 3)) / truth.sum())
    assert tagging.tags == np.unravel_index(truth.argmax(), truth.shape)
    assert mrf.exact(crf.model(form(data[4][0]))).log_z == pytest.approx(tagging.log_z)
    assert 21 * crf.evaluate()["log_likelihood"] == pytest.approx(
        log_likelihood(crf.weights, crf.transitions)
    )
    assert gradient_of(crf) == pytest.approx(finite_differences(loss, crf.parameters), abs=1e-6)


def test_own_features_reach_the_maximum_likelihood_whatever_their_units():
    data = own_features(40, 10)
    crf = CRF(data, batch_size=40).sweep(400)
    assert np.abs(gradient_of(crf)).max() < 0.05
    moved = [(array * [1e-6, 1, 1e6, 50] + [0, 2000, -3e7, 0], tags) for array, tags in data]
    assert CRF(moved, batch_size=40).sweep(400).evaluate() == pytest.approx(crf.evaluate(), abs=1e-4)


def test_constant_and_empty_features_do_no_harm():
    data = own_features(40, 10)
    padded = [(np.c_[array, np.full(10, 0.1), np.zeros(10)], tags) for array, tags in data]
    assert CRF(padded).sweep(100).evaluate() == pytest.approx(CRF(data).sweep(100).evaluate(), abs=0.01)


def test_held_out_sentences_are_new_and_are_what_is_scored(text, trained):
    training, held_out = ({tuple(w.lower() for w, tag in s if tag != "PUNCT") for s in part} for part in text)
    assert (len(training), len(held_out), training & held_out) == (2000, 300, set())
    hits = []
    for sentence in text[1]:
        words, tags = zip(*sentence, strict=True)
        tagging = trained.tag(words)
        hits += np.equal([tagging.tags, tagging.classifier_tags], tags).T.tolist()
    scores = trained.evaluate()
    assert [scores["accuracy"], scores["classifier_accuracy"]] == pytest.approx(np.mean(hits, axis=0))


@pytest.mark.parametrize("seed", range(10))
def test_learns_and_context_helps(text, seed):
    scores = CRF(*text, seed=seed).sweep(150).evaluate()
    assert scores["accuracy"] > 0.94 and 0.85 < scores["classifier_accuracy"] < scores["accuracy"] - 0.04


@pytest.mark.parametrize(
    ("sentence", "tags"),
    [
        ("Time flies like an arrow.", "NOUN VERB ADP DET NOUN PUNCT"),
        ("We watch the watch.", "PRON VERB DET NOUN PUNCT"),
        ("I can book a flight to Berlin", "PRON AUX VERB DET NOUN ADP PROPN"),
        ("My professor doesn’t like random fields", "DET NOUN AUX PART VERB ADJ NOUN"),
        ("the glorps zibbled a frumious wug", "DET NOUN VERB DET ADJ NOUN"),
    ],
)
def test_typed_sentences(trained, sentence, tags):
    assert " ".join(trained.tag(sentence).tags) == tags


def test_empty_long_unknown_and_marked_up_sentences(trained):
    empty = trained.tag(" \n")
    assert (empty.words, empty.log_z, empty.marginals.shape) == ((), 0, (0, len(trained.tags)))
    assert trained.tag("the dog can fish " * 5000).marginals.sum(axis=1) == pytest.approx(1)
    assert trained.tag("the 猫 wug").known == (True, False, False)
    assert "<script>" not in trained.tag(["<script>", ""])._repr_html_()
    assert "".join(trained.tag("<b>x</b> &amp;").words) == "<b>x</b>&amp;"
    with pytest.raises(ValueError, match="100,000"):
        trained.tag("a " * 60_000)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: CRF([]), "no sentences"),
        (lambda: CRF([*TINY, []]), "Row 3"),
        (lambda: CRF([[("a", "N"), "to"]]), "Row 0, column 1"),
        (lambda: CRF(TINY, [[("a", "N"), ("b", "X")]]), "row 0, column 1 has the tag 'X'"),
        (lambda: CRF(TINY).tag(None), "A sentence is"),
        (lambda: CRF([(np.eye(2), "ab"), (np.eye(3), "abc")]), "sentence 1: Row 0 has the wrong shape"),
        (lambda: CRF([(np.eye(2), "abc")]), "2 tokens and 3 tags"),
        (lambda: CRF([(np.eye(2), [0.5, 1])]), "a string or an integer"),
        (lambda: CRF([([[1, np.nan]], "a")]), "Row 0, column 1 is nan"),
        (lambda: CRF([(csr_array([[0, 0], [0, np.inf]]), "ab")]), "Row 1, column 1 is inf"),
        (lambda: CRF([(np.eye(2), "ab")], TINY), "expected a pair"),
        (lambda: CRF([(np.eye(2), "ab")]).tag("a b"), "trained on features"),
        (lambda: CRF([(csr_array((2, 10**9)), "ab")]), "the limit is"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("exceptions", [0, 3])
def test_a_feature_that_seldom_varies_does_not_overrule_the_others(exceptions):
    rng = np.random.default_rng(0)
    states = rng.integers(2, size=(200, 4)).repeat(5, axis=1)
    readings = np.dstack([states[..., None] + rng.normal(size=(200, 20, 3)), np.full((200, 20), 0.1)])
    readings[:exceptions, 0, 3] = 0
    sentences = list(zip(readings, states, strict=True))
    crf = CRF(sentences).sweep(200)
    assert 0.1 * abs(crf.weights[3]).max() < (3 if exceptions else 1e-6)


def test_an_offset_as_large_as_a_timestamp_hides_no_feature():
    states = np.random.default_rng(0).integers(2, size=(50, 20))
    readings = 1.7e9 + 10.0 * states[..., None]
    assert CRF(list(zip(readings, states, strict=True))).sweep(50).evaluate()["accuracy"] == 1
