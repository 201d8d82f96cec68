import pytest

import mrf_core as mrf
from mrf_course.labs.crf.state import CrfState
from mrf_course.labs.crf.view import TAG_NAMES
from mrf_course.runtime import LabSession
from support.labs import next_frame
from support.training import train, trained


def test_the_trellis_equals_exact_inference_and_typing_keeps_the_training():
    lab = train(CrfState(), 10)
    steps, lab.sentence = lab.learner.steps, "Time flies like an arrow."
    model = lab.learner.model(lab.sentence)
    assert lab.learner.steps == steps
    assert lab.chances == pytest.approx(mrf.exact(model).marginals.array)
    assert lab.tagging.tags == tuple(mrf.most_probable(model).assignment.values())
    lab.show = "forward"
    assert lab.chances[1] == pytest.approx(mrf.exact(lab.learner.model("Time flies")).marginals[1])


def test_the_lessons_sentences_come_out_as_it_says():
    crf = trained("crf").learner
    for sentence in ("We watch the watch.", "They zorp the zorp."):
        tagging = crf.tag(sentence)
        assert tagging.tags == ("PRP", "VBP", "DT", "NN", ".")
        assert tagging.classifier_tags[1] == tagging.classifier_tags[3]
    assert crf.tag("The old man the boat.").tags[2] == "NN"
    assert crf.tag("I saw her dog.").tags[2] == "PRP$"
    after_determiner = dict(zip(crf.tags, crf.transitions[crf.tags.index("DT")], strict=True))
    assert min(after_determiner["NN"], after_determiner["JJ"]) > 0.5 > -0.5 > after_determiner["DT"]


def test_the_trellis_shows_the_tags_that_matter_and_every_tag_has_a_name():
    lab = train(CrfState(sentence="Who will be the biggest?"), 30)
    assert set(TAG_NAMES) == set(lab.learner.tags)
    assert {lab.learner.tags[tag] for tag in lab.shown_tags} >= set(lab.tagging.tags) > {"WP", "JJS"}


def test_readers_share_the_text_but_not_the_weights():
    one, other = train(CrfState(), 2).learner, CrfState().learner
    assert one._training is other._training and one.features is other.features
    assert one.parameters.any() and not other.parameters.any()


@pytest.mark.parametrize("sentence", ["word " * 61, "x" * 601])
def test_a_long_sentence_is_refused_and_the_last_one_stays(sentence):
    lab = CrfState(sentence="Hello there")
    with pytest.raises(ValueError, match="at most 60 words"):
        lab.perform("choose", [sentence])
    assert (lab.sentence, lab.tagging.words) == ("Hello there", ("Hello", "there"))


@pytest.mark.parametrize(
    ("sentence", "shown"), [("  ", "nothing to tag"), ('"><img src=x>', "&lt;img"), ("猫 🙂", "猫*")]
)
def test_odd_text_stays_text(sentence, shown):
    frame = next_frame(LabSession("crf", {"sentence": sentence}))
    markup = "".join(item.get("html", "") for item in frame["items"])
    assert shown in markup
    assert "<img" not in markup
    assert not frame["notice"]


def test_a_run_never_shows_the_untrained_models_ties_as_tags():
    session = LabSession("crf", {"running": "true"})
    session.advance()
    assert "currency sign" not in "".join(item.get("html", "") for item in next_frame(session)["items"])
