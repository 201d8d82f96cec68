"""Training a tagger on real text to a given held-out accuracy, against python-crfsuite's quickest trainer."""

import itertools
import tempfile
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
import pycrfsuite

from benchmarks.race import Race
from mrf_core import datasets
from mrf_core.learning import CRF
from mrf_core.learning.words import word_features

STEPS_PER_LOOK = 20  # an eighth of a pass
LUCK = 0.005  # the peer's shuffle takes no seed, so a later run may fall this far short


def race(goal: float) -> Race:
    """Both sides extract the same features, and train only as long as a first run needed."""
    training, held_out = datasets.split(datasets.tagged_text())
    truth = [tag for sentence in held_out for _, tag in sentence]

    def features(sentence: Any, extract: Any = word_features) -> list[tuple[str, ...]]:
        return [extract(word, at == 0) for at, (word, _) in enumerate(sentence)]

    def arow(passes: int) -> bytes:
        """It reaches the goal sooner than the perceptron, passive-aggressive and SGD trainers."""
        trainer, extract = (
            pycrfsuite.Trainer("arow", {"max_iterations": passes}, verbose=False),
            cache(word_features),
        )
        for sentence in training:
            trainer.append(features(sentence, extract), [tag for _, tag in sentence])
        with tempfile.NamedTemporaryFile() as file:
            trainer.train(file.name)
            return file.read()

    def their_accuracy(model: bytes) -> float:
        tagger = pycrfsuite.Tagger()
        tagger.open_inmemory(model)
        return float(
            np.mean(np.equal([tag for each in held_out for tag in tagger.tag(features(each))], truth))
        )

    passes = cache(lambda: next(count for count in range(1, 50) if their_accuracy(arow(count)) >= goal))
    crf = CRF(training, held_out)
    looks = (crf.sweep(STEPS_PER_LOOK).evaluate()["accuracy"] for _ in range(200))
    steps = STEPS_PER_LOOK * (1 + len(list(itertools.takewhile(lambda accuracy: accuracy < goal, looks))))
    return Race(
        f"CRF training to {goal:.1%}, 45 tags",
        "python-crfsuite, AROW",
        lambda: CRF(training, held_out).sweep(steps),
        lambda: arow(passes()),
        lambda ours, theirs: ours.evaluate()["accuracy"] >= goal and their_accuracy(theirs) >= goal - LUCK,
    )


def races() -> Iterator[Race]:
    yield race(0.944)
