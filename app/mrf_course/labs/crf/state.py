"""A linear-chain CRF and a per-word classifier, trained side by side, tagging the reader's sentence."""

import copy
from collections import Counter
from functools import cache, lru_cache

import numpy as np
import param

from mrf_core import Refusal, datasets
from mrf_core.arrays import Floats
from mrf_core.learning import CRF
from mrf_core.learning.words import split_words

from ...experiment import action
from ...experiment.training import TrainingState, rate_setting

MOST_WORDS, MOST_CHARACTERS = 60, 600
SENTENCES = (
    "We watch the watch.",
    "She will book a flight.",
    "Time flies like an arrow.",
    "They zorp the zorp.",
    "I saw her.",
    "I saw her dog.",
    "The old man the boat.",
)
SHOWN_TAGS = 10  # as many of the 45 as a phone has room for
_RATE, _NOTABLE = 0.05, 0.05


@cache
def corpus() -> tuple[list, list]:
    """The training sentences, and the held-out ones."""
    return datasets.split(datasets.tagged_text())


@cache
def commonest_first() -> list[str]:
    return [tag for tag, _ in Counter(tag for sentence in corpus()[0] for _, tag in sentence).most_common()]


@lru_cache(maxsize=2)
def _untrained(rate: float, seed: int) -> CRF:
    """Readers train copies, which share its encoded text."""
    return CRF(*corpus(), learning_rate=_RATE * rate, seed=seed)


class CrfState(TrainingState[CRF]):
    title = "A conditional random field for tagging"
    summary = "Train a chain of tags beside a classifier that sees one word at a time, then type a sentence."
    restarting = ("rate",)
    steps_per_run, most_steps_per_advance, advances_per_score = 800, 16, 3

    sentence = param.String(default=SENTENCES[0], label="Type a sentence and press Enter")
    show = param.Selector(
        objects={
            "CRF marginals": "marginals",
            "Forward pass only": "forward",
            "Viterbi pointers": "viterbi",
            "Classifier": "classifier",
        },
        label="Trellis",
    )
    rate = rate_setting()

    def start(self) -> CRF:
        return copy.copy(_untrained(self.rate, self.seed))

    def score(self) -> dict[str, float]:
        self._tag()
        return self.learner.evaluate()

    @param.depends("sentence", watch=True)
    def _tag(self) -> None:
        if len(self.sentence) > MOST_CHARACTERS or len(split_words(self.sentence)) > MOST_WORDS:
            raise Refusal(
                f"That is too long for the trellis. Use at most {MOST_WORDS} words and marks, "
                f"and {MOST_CHARACTERS} characters."
            )
        # In a run the tagging lags the learner by a few steps.
        self.tagging, self.trained = self.learner.tag(self.sentence), self.learner.steps > 0

    @action
    def choose(self, sentence: str) -> None:
        self.change({"sentence": sentence})

    @property
    def chances(self) -> Floats:
        """What the trellis draws: (words, tags)."""
        shown = {"forward": self.tagging.forward, "classifier": self.tagging.classifier_marginals}
        return shown.get(self.show, self.tagging.marginals)

    @property
    def shown_tags(self) -> list[int]:
        """The best path's tags, then others that are likely here, then the commonest; alike in every view."""
        tagging, tags = self.tagging, self.learner.tags
        peaks = np.max([tagging.marginals, tagging.forward, tagging.classifier_marginals], (0, 1), initial=0)
        notable = peaks * (peaks > _NOTABLE) + np.isin(tags, tagging.tags if self.trained else ())
        ranked = sorted(map(tags.index, commonest_first()), key=lambda tag: -notable[tag])
        return sorted(ranked[:SHOWN_TAGS])
