"""A linear-chain conditional random field for tagging, trained beside a per-word classifier."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Floats, Ints, frozen
from ..checks import Seed, check_count, check_positive
from ..copying import KeepsReadOnly
from ..errors import Refusal
from ..model import Model
from ..model.display import SHOWN_ROWS, html_table
from .chain import backward_pass, forward_pass, softmax_rows, viterbi
from .linear import AdaGrad, linear_gradient, linear_scores
from .sentences import UNKNOWN_WORD, ArrayReader, Batch, Tag, Text, WordReader, checked
from .training import Parts, Trainer, part

MAX_PARAMETERS = 2**28
_DROPOUT = 0.1  # how often training hides a word's identity, so that shape and context learn to stand in
_STRIDE = 30  # the length of a feature's first step, in learning rates
_SCORED_AT_ONCE = 32  # sentences, whose trellises then fit in the cache


@dataclass(frozen=True, eq=False, repr=False)
class Tagging(KeepsReadOnly):
    """One sentence's trellis, from `CRF.tag`. Each array has shape (words, tags).

    Attributes
    ----------
    words, known
        The words, and whether training met each. The rows of a feature array are "0", "1", …
    tags, classifier_tags
        The MAP tags, by Viterbi; and those of the per-word classifier.
    scores
        Each word's own log potentials.
    forward, backward, marginals
        P(tag | the words so far); what that is multiplied by; and the product, P(tag | all words).
    best, came_from
        The score of the best path into each cell, and that path's previous tag, or -1 for the first word.
    classifier_marginals
        The per-word classifier's probabilities.
    log_z
        The sentence's log partition function.
    """

    words: tuple[str, ...]
    known: tuple[bool, ...]
    tags: tuple[Tag, ...]
    classifier_tags: tuple[Tag, ...]
    scores: Floats
    forward: Floats
    backward: Floats
    marginals: Floats
    best: Floats
    came_from: Ints
    classifier_marginals: Floats
    log_z: float

    def __repr__(self) -> str:
        pairs = [f"{word}/{tag}" for word, tag in zip(self.words[:SHOWN_ROWS], self.tags, strict=False)]
        return f"<Tagging: {' '.join(pairs)}{' …' if len(self.words) > SHOWN_ROWS else ''}>"

    def _repr_html_(self) -> str:
        rows = list(zip(self.words[:SHOWN_ROWS], self.tags, self.classifier_tags, strict=False))
        return html_table("Tags", ("Word", "CRF", "Per-word classifier"), rows, len(self.words))


class CRF(Trainer):
    """A linear-chain conditional random field for tagging, trained by stochastic gradient with AdaGrad.

    P(tags | words) ∝ exp(Σ weights[feature, tag] + Σ transitions[tag, next tag]). A per-word classifier
    trains beside it on the same features and batches, and lacks only the transitions.

    Parameters
    ----------
    sentences
        To train on. Each is a list of (word, tag) pairs; or, for features of your own, one pair of an array
        of shape (tokens, features), dense or SciPy sparse, and the tokens' tags.
    held_out
        Sentences for `evaluate`.
    learning_rate
        At the start. Each feature's steps shrink as its gradients add up.
    batch_size
        Sentences in each step.
    seed
        A whole number or a NumPy Generator.

    Attributes
    ----------
    tags
        The tags of the training sentences, sorted.

    References
    ----------
    Lafferty, McCallum and Pereira (2001), Conditional random fields, ICML.

    Duchi, Hazan and Singer (2011), Journal of Machine Learning Research 12, 2121.

    Examples
    --------
    >>> from mrf_core import learning
    >>> crf = learning.CRF([[("we", "PRON"), ("fish", "VERB")], [("the", "DET"), ("fish", "NOUN")]])
    >>> crf.sweep(50).tag("the fish")
    <Tagging: the/DET fish/NOUN>
    >>> crf = learning.CRF([([[0.2], [3.1], [2.8]], ["rest", "run", "run"])])
    >>> crf.sweep(50).tag([[0.1], [3.0]]).tags
    ('rest', 'run')
    """

    weights: Floats = part(0, "Shape (rows, tags); `features` gives each feature's row.")
    transitions: Floats = part(1, "Shape (tags, tags); rows are the earlier tag.")
    classifier_weights: Floats = part(2, "The per-word classifier's, shaped like `weights`.")

    def __init__(
        self,
        sentences: Iterable[Any],
        held_out: Iterable[Any] = (),
        *,
        learning_rate: float = 0.05,
        batch_size: int = 16,
        seed: Seed = 0,
    ) -> None:
        rate = _STRIDE * check_positive("learning_rate", learning_rate)
        self._size = check_count("batch_size", batch_size, 1)
        inputs, tags, has_arrays = checked(sentences)
        if not inputs:
            raise Refusal("There are no sentences to train on. Give lists of (word, tag) pairs.")
        self.tags = tuple(sorted(set().union(*tags), key=lambda tag: (isinstance(tag, str), tag)))
        self._reader = ArrayReader(inputs[0]) if has_arrays else WordReader()
        self._training = Text.of(self._reader.read(inputs, learn=True), tags, self.tags)
        inputs, tags, _ = checked(held_out, has_arrays)
        self._held_out = Text.of(self._reader.read(inputs), tags, self.tags) if inputs else self._training

        rows, count = self._reader.size, len(self.tags)
        if (size := (2 * rows + count) * count) > MAX_PARAMETERS:
            raise Refusal(
                f"{rows:,} features and {count:,} tags make {size:,} parameters; "
                f"the limit is {MAX_PARAMETERS:,}. Use fewer of either."
            )
        super().__init__(np.zeros(size), seed)
        self._parts = Parts(self.parameters, [(rows, count), (count, count), (rows, count)])
        own, classifier = (self._reader.optimiser(rate, self._training.table) for _ in range(2))
        self._optimisers = own, AdaGrad(rate, np.ones(count)), classifier
        self._queue = np.empty(0, np.int64)  # the sentences still to come in this shuffled pass

    @property
    def features(self) -> dict[Any, int]:
        """Each feature's row of `weights`, by its name or its column."""
        return self._reader.rows

    def tag(self, sentence: Any) -> Tagging:
        """Tag a text, a list of words or a feature array, by Viterbi and forward-backward."""
        words, features = self._reader.read_one(sentence)
        scores, ends = linear_scores(self.weights, *features), np.array([0, len(words)], np.int64)
        (local, log_z), links = softmax_rows(scores), np.exp(self.transitions)
        forward, sums = forward_pass(local, links, ends)
        backward = backward_pass(local, links, ends, forward, sums)[0]
        path, best, came_from = viterbi(scores, self.transitions, ends)
        alone = softmax_rows(linear_scores(self.classifier_weights, *features))[0]
        known = (features.column[features.start[:-1]] != UNKNOWN_WORD) | isinstance(self._reader, ArrayReader)
        return Tagging(
            words=words,
            known=tuple(known.tolist()),
            tags=tuple(self.tags[tag] for tag in path),
            classifier_tags=tuple(self.tags[tag] for tag in alone.argmax(axis=1)),
            scores=frozen(scores),
            forward=frozen(forward),
            backward=frozen(backward),
            marginals=frozen(forward * backward),
            best=frozen(best),
            came_from=frozen(came_from),
            classifier_marginals=frozen(alone),
            log_z=log_z + float(np.log(sums).sum()),
        )

    def model(self, sentence: Any) -> Model:
        """P(tags | sentence) as a chain whose variables are the positions 0, 1, 2, …"""
        scores = linear_scores(self.weights, *self._reader.read_one(sentence)[1])
        model = Model(dict.fromkeys(range(len(scores)), self.tags))
        for position, row in enumerate(scores):
            model.add_energy([position], -row)
            if position:
                model.add_energy([position - 1, position], -self.transitions)
        return model

    def evaluate(self) -> dict[str, float]:
        """Scores per word, on the held-out sentences if there are any, and else on the training ones."""
        text, links, totals = self._held_out, np.exp(self.transitions), np.zeros(3)
        for first in range(0, text.sentences, _SCORED_AT_ONCE):
            batch = text.batch(np.arange(first, min(first + _SCORED_AT_ONCE, text.sentences)))
            scores = linear_scores(self.weights, *batch.features)
            local, log_z = softmax_rows(scores)
            log_z += np.log(forward_pass(local, links, batch.starts)[1]).sum()
            totals += (
                scores[batch.truth].sum() + self.transitions[batch.pairs].sum() - log_z,
                np.sum(viterbi(scores, self.transitions, batch.starts)[0] == batch.tags),
                np.sum(linear_scores(self.classifier_weights, *batch.features).argmax(axis=1) == batch.tags),
            )
        names = "log_likelihood", "accuracy", "classifier_accuracy"
        return dict(zip(names, (totals / text.tags.size).tolist(), strict=True))

    def step(self) -> None:
        """Learn from one batch. It touches few of the weights, so it checks those, and copies none."""
        with np.errstate(over="ignore", invalid="ignore"):
            self._train()
        self.steps += 1

    def _train(self) -> None:
        if not self._queue.size:
            self._queue = self._rng.permutation(self._training.sentences)
        batch, self._queue = self._training.batch(self._queue[: self._size]), self._queue[self._size :]
        if isinstance(self._reader, WordReader):
            start, index, _ = batch.features
            index[start[:-1][self._rng.random(batch.tags.size) < _DROPOUT]] = UNKNOWN_WORD
        moves, gradients = [], self._gradients(batch)
        for table, optimiser, (rows, gradient) in zip(self._parts, self._optimisers, gradients, strict=True):
            moved, largest = optimiser.moved(table, rows, gradient)
            if not largest <= self.largest_parameter:  # NaN fails this too
                raise self._diverged(f"a parameter grew past ±{self.largest_parameter:g}")
            moves.append((table, rows, moved))
        for table, rows, moved in moves:
            table[rows] = moved

    def _gradients(self, batch: Batch) -> list[tuple[Ints, Floats]]:
        """Of the two negative log-likelihoods, for each of the three tables: some rows, and their values."""
        local, links = softmax_rows(linear_scores(self.weights, *batch.features))[0], np.exp(self.transitions)
        forward, sums = forward_pass(local, links, batch.starts)
        backward, counts = backward_pass(local, links, batch.starts, forward, sums)
        marginals = forward * backward
        alone = softmax_rows(linear_scores(self.classifier_weights, *batch.features))[0]
        # Each gradient is the model's expected count minus the data's count.
        marginals[batch.truth] -= 1
        alone[batch.truth] -= 1
        np.subtract.at(counts, batch.pairs, 1.0)
        return [
            linear_gradient(marginals, len(self.weights), *batch.features),
            (np.arange(len(counts), dtype=np.int64), counts),
            linear_gradient(alone, len(self.weights), *batch.features),
        ]
