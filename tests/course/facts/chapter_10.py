"""Numbers from training are what the lab reaches at its default seed, with room for other hardware."""

import itertools
import math
from collections import Counter, defaultdict

import numpy as np
from scipy.special import expit

from mrf_core import datasets
from mrf_core.learning import CRF
from mrf_course.labs.ebm.state import EbmState
from mrf_course.labs.gnn.state import LOOPS, GnnState, propagation_errors
from mrf_course.labs.rbm.state import RbmState, independent_pixels
from support.training import trained

MISCONCEPTIONS = {5: "pairs-of-parity", 6: "copy-the-counts"}


def copied_triangle():
    lab = trained("learning", model="triangle", rows=0, copy=True)
    joints = {"data": lab.frequencies, "fitted": lab.fitted, "copied": lab.copied}
    agreement = {name: lab.hidden.moment(joint, "AB") for name, joint in joints.items()}
    return {**agreement, "coupling": lab.couplings(lab.fitted)["AB"]}


def parity_fit():
    lab = trained("learning", model="parity", rows=0)
    even, odd = lab.hidden.joint[:2]
    return {"fitted": lab.fitted.max(), "even": even, "odd": odd, "bits": lab.hidden.bits_from(lab.fitted)}


def pseudo_penalty():
    runs = trained("learning", task="compare").learner
    return np.mean(np.divide(runs.mean_bits("pseudo-likelihood"), runs.mean_bits("likelihood"))) - 1, 0.01


def one_gradient_entry():
    return 90 / 200 - 0.3


def digit_counts():
    return {"all": len(datasets.digits()), "training": len(RbmState().data)}


def digit_scores():
    return {
        "untrained": RbmState().scores["log_likelihood"],
        "independent": independent_pixels(),
        "twelve": trained("rbm").scores["log_likelihood"],
        "four": (trained("rbm", hidden=4).scores["log_likelihood"], 0.3),
    }


def rbm_bounds():
    lab = RbmState(pictures="bars")
    return {"untrained": lab.scores["log_likelihood"], "best": lab.best_possible}


def rbm_trained():
    return trained("rbm", pictures="bars").scores["log_likelihood"]


def cd_one_peak():
    return trained("rbm", pictures="bars", chains="data", steady=True).curve("log_likelihood")[1].max()


def cd_ten():
    return trained("rbm", pictures="bars", chains="data", k=10).scores["log_likelihood"], 0.1


def hidden_unit_on():
    return expit(-1 + np.dot([2, -1, 1], [1, 0, 1]))


def rbm_terms():
    return 2 ** min(144, 10)


def tagged_text():
    training, held_out = datasets.split(datasets.tagged_text())
    counts = defaultdict(Counter)
    for word, tag in itertools.chain(*training):
        counts[word][tag] += 1
    hits = [
        max(counts[word] or ["NN"], key=counts[word].get) == tag for word, tag in itertools.chain(*held_out)
    ]
    return {"tags": len(set().union(*counts.values())), "training": len(training), "commonest": np.mean(hits)}


def tagger_accuracy():
    crf, classifier = (trained("crf").scores[name] for name in ("accuracy", "classifier_accuracy"))
    removed = (crf - classifier) / (1 - classifier)
    return {"crf": (crf, 0.002), "classifier": (classifier, 0.002), "removed": (removed, 0.03)}


def after_determiner():
    crf = trained("crf").learner
    determiner, noun, verb = map(crf.tags.index, ("DT", "NN", "VB"))
    return crf.transitions[determiner, noun] - crf.transitions[determiner, verb]


def her_tag():
    crf = trained("crf").learner
    tagging = crf.tag("I saw her.")
    return {
        "forward": tagging.forward[2, crf.tags.index("PRP$")],
        "marginal": tagging.marginals[2, crf.tags.index("PRP")],
    }


def fish():
    """Every tagging of the trellis diagram's "people fish streams", with 0 for a noun and 1 for a verb."""
    suits, follows = np.array([[5, 1], [4, 1], [3, 1]]), np.array([[1, 3], [4, 1]])
    weights = {
        tags: suits[range(3), tags].prod() * follows[tags[:-1], tags[1:]].prod()
        for tags in itertools.product((0, 1), repeat=3)
    }
    z = sum(weights.values())
    noun = sum(weight for tags, weight in weights.items() if tags[1] == 0)
    return {"best": max(weights.values()), "z": z, "noun": noun / z}


def untrained_crf_z():
    return CRF([[("word", str(tag)) for tag in range(13)]]).tag("We watch the watch.").log_z


def level_landscape():
    return -math.log(np.diff(EbmState().learner.bounds).prod())


def moons_likelihood():
    return {
        method: (trained("ebm", method=method).scores["log_likelihood"], 0.05) for method in ("cd", "nce")
    }


def nce_log_z():
    return trained("ebm", method="nce").scores["log_z"]


def energy_odds():
    return math.exp(-1.5) / math.exp(-3.5)


def network_errors():
    errors = {**trained("gnn").scores, "untrained": GnnState().scores["0"]}
    return {name: (error, 0.003) for name, error in errors.items()}


def propagation_error():
    return {loops: propagation_errors(loops)[0] for loops in LOOPS}
