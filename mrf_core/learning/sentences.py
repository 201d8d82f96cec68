"""Tagged sentences, of words or of the user's own features, checked and laid end to end for a CRF."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np

from ..arrays import Floats, Ints, spans, starts
from ..errors import Refusal
from ..model.labelled import check_pair, column_labels
from .data import as_numbers
from .linear import AdaGrad, Features
from .words import FEATURES_PER_WORD, split_words, word_features

Tag = Any  # a string; with feature arrays, also an integer
Tokens = tuple[Features, Ints]  # a table, and each token's row of it

_UNUSED, UNKNOWN_WORD = 0, 1  # rows of the weights; the first stays 0, for features that training never met
_LARGEST = 1e100  # a feature's square must be a float
_EXPECTED = f"a finite number within ±{_LARGEST:g}"


class Batch(NamedTuple):
    features: Features
    tags: Ints
    starts: Ints

    @property
    def truth(self) -> tuple[Ints, Ints]:
        """The cells of the trellis that the true tags pass through."""
        return np.arange(self.tags.size), self.tags

    @property
    def pairs(self) -> tuple[Ints, Ints]:
        """The earlier and the later tag of each two neighbours."""
        later = np.delete(np.arange(self.tags.size), self.starts[:-1])
        return self.tags[later - 1], self.tags[later]


class Text(NamedTuple):
    table: Features
    rows: Ints  # each token's row of the table, which all uses of a word share
    tags: Ints
    starts: Ints

    @classmethod
    def of(cls, tokens: Tokens, tags: list[Sequence[Tag]], known: Sequence[Tag]) -> "Text":
        indices = {tag: index for index, tag in enumerate(known)}
        for row, sentence in enumerate(tags):
            if lacking := set(sentence).difference(indices):
                column, tag = next(each for each in enumerate(sentence) if each[1] in lacking)
                raise Refusal(
                    f"Held-out row {row}, column {column} has the tag {tag!r}, which training lacks."
                )
        flat = np.fromiter(map(indices.__getitem__, chain.from_iterable(tags)), np.int32)
        return cls(*tokens, flat, starts(np.array(list(map(len, tags)), np.int64)))

    def __deepcopy__(self, memo: Any) -> Self:
        return self  # it never changes, so copies of a CRF share it

    @property
    def sentences(self) -> int:
        return self.starts.size - 1

    def batch(self, chosen: Ints) -> Batch:
        lengths = self.starts[chosen + 1] - self.starts[chosen]
        tokens = spans(self.starts[chosen], lengths)
        return Batch(self.table.of(self.rows[tokens]), self.tags[tokens], starts(lengths))


class WordReader:
    """Gives each word its `word_features`, of which the word itself is the first."""

    def __init__(self) -> None:
        self.rows: dict[Any, int] = {}
        self.size = 2  # rows of the weights

    def __deepcopy__(self, memo: Any) -> Self:
        return self  # it learns only once, so copies of a CRF share it

    def read(self, sentences: list[Any], learn: bool = False) -> Tokens:
        # A sentence's first word has features of its own, so it is told apart by being wrapped in a tuple.
        keys: list[Any] = list(chain.from_iterable(((words[0],), *words[1:]) for words in sentences if words))
        kinds = {key: row for row, key in enumerate(dict.fromkeys(keys))}
        features = (
            word_features(key[0], True) if type(key) is tuple else word_features(key, False) for key in kinds
        )
        names = list(chain.from_iterable(features))
        if learn:
            self.rows = {name: row for row, name in enumerate(dict.fromkeys(names), 2)}
            self.size += len(self.rows)
        unseen = ([UNKNOWN_WORD] + [_UNUSED] * (FEATURES_PER_WORD - 1)) * len(kinds)
        index = np.fromiter(map(self.rows.get, names, unseen), np.int32)
        start = FEATURES_PER_WORD * np.arange(len(kinds) + 1, dtype=np.int64)
        return Features(start, index, np.ones(index.size)), np.fromiter(map(kinds.get, keys), np.int32)

    def read_one(self, sentence: Any) -> tuple[tuple[str, ...], Features]:
        words = split_words(sentence)
        table, rows = self.read([words])
        return words, table.of(rows)

    def optimiser(self, rate: float, table: Features) -> AdaGrad:
        return AdaGrad(rate, np.ones(self.size))


class ArrayReader:
    """Takes the columns of arrays like `first` as features, and adds a last one that is always 1."""

    def __init__(self, first: Any) -> None:
        self._width = first.shape[1] if hasattr(first, "shape") else len(first[0])
        self._labels = ([] if hasattr(first, "tocsr") else column_labels(first)) or range(self._width)
        self.size = self._width + 1

    @property
    def rows(self) -> dict[Any, int]:
        return {name: row for row, name in enumerate([*self._labels, "bias"])}

    def read(self, arrays: list[Any], learn: bool = False) -> Tokens:
        parts = []
        for row, array in enumerate(arrays):
            try:
                parts.append(self._entries(array))
            except Refusal as refusal:
                raise Refusal(f"In the features of sentence {row}: {refusal}") from None
        table = self._with_bias(*map(np.concatenate, zip(*parts, strict=True)))
        return table, np.arange(table.start.size - 1)

    def optimiser(self, rate: float, table: Features) -> AdaGrad:
        """A feature that most tokens have is standardised. A rarer one is only scaled, so it stays sparse."""
        index, tokens = table.column.astype(np.intp), table.start.size - 1
        uses, sums = np.bincount(index, table.value != 0), np.bincount(index, table.value)
        common = (uses > tokens / 2) & (np.arange(self.size) < self._width)
        centres = common * sums / tokens
        offsets, absent = abs(table.value - centres[index]), tokens - np.bincount(index)
        squares = np.bincount(index, offsets**2) + absent * centres**2
        # One that seldom leaves its usual value is scaled by those leaps, which are many standard deviations.
        nearest = np.full(self.size, np.inf)
        np.minimum.at(nearest, index, offsets)
        usual = np.bincount(index, offsets == nearest[index])
        varied = np.where(common, tokens - usual * (usual > tokens / 2), uses)
        units = np.sqrt(squares / np.maximum(varied, 1))
        units = np.where((varied > 0) & (units > 1e-12 * abs(centres)), units, abs(centres))  # else constant
        # The steps of all a token's features add up in its scores, so many must each take shorter ones.
        pace = min(1.0, (FEATURES_PER_WORD * tokens / index.size) ** 0.5)
        return AdaGrad(rate * pace, np.where(units > 1 / _LARGEST, units, 1), centres)

    def read_one(self, array: Any) -> tuple[tuple[str, ...], Features]:
        if isinstance(array, str):
            raise Refusal(f"This CRF was trained on features, so give an array of (tokens, {self._width}).")
        features = self._with_bias(*self._entries(array))
        return tuple(map(str, range(features.start.size - 1))), features

    def _entries(self, array: Any) -> tuple[Ints, Ints, Floats]:
        """How many features each token has, and their columns and values."""
        if not hasattr(array, "tocsr"):
            dense = as_numbers(array, self._width, "feature", _is_usable, _EXPECTED, self._labels)
            return np.count_nonzero(dense, axis=1), dense.nonzero()[1].astype(np.int32), dense[dense != 0]
        if array.shape[1:] != (self._width,):
            raise Refusal(f"The array has shape {array.shape}; expected (tokens, {self._width}).")
        sparse = array.tocsr()
        if not (usable := _is_usable(sparse.data)).all():
            at = int(usable.argmin())
            row = np.searchsorted(sparse.indptr, at, side="right") - 1
            raise Refusal(
                f"Row {row}, column {sparse.indices[at]} is {sparse.data[at]}; expected {_EXPECTED}."
            )
        return np.diff(sparse.indptr), sparse.indices, sparse.data

    def _with_bias(self, counts: Ints, columns: Ints, values: Floats) -> Features:
        ends = counts.cumsum(dtype=np.intp)
        index = np.insert(columns.astype(np.int32), ends, self._width)
        return Features(starts(counts.astype(np.int64) + 1), index, np.insert(values.astype(float), ends, 1))


def _is_usable(values: Floats) -> Any:
    return np.abs(values) <= np.float64(_LARGEST)


def checked(sentences: Any, has_arrays: bool | None = None) -> tuple[list[Any], list[Sequence[Tag]], bool]:
    """Each sentence's words or array; its tags; and whether they are arrays, which the first one decides."""
    if not isinstance(sentences, Iterable):
        raise Refusal(f"Expected a list of tagged sentences; got {sentences!r:.60}.")
    rows = list(sentences)
    if has_arrays is None:
        has_arrays = bool(rows) and _is_array_and_tags(rows[0])
    pairs = [(_array_and_tags if has_arrays else _words_and_tags)(*each) for each in enumerate(rows)]
    return [given for given, _ in pairs], [tags for _, tags in pairs], has_arrays


def _is_array_and_tags(sentence: Any) -> bool:
    match sentence:
        case ([list() | tuple() | np.ndarray() as token, *_], _):
            return getattr(token, "ndim", 1) == 1
        case (array, _):
            return getattr(array, "ndim", 0) == 2
    return False


def _array_and_tags(row: int, sentence: Any) -> tuple[Any, Sequence[Tag]]:
    if not _is_array_and_tags(sentence) or not np.iterable(sentence[1]) or isinstance(sentence[1], Mapping):
        raise Refusal(
            f"Row {row} is {sentence!r:.60}; expected a pair of a (tokens, features) array and tags."
        )
    array, given = sentence
    first, second = (list(each.axes[0]) if hasattr(each, "axes") else [] for each in sentence)
    if first != second and len(first) == len(second) and set(first) == set(second):
        # Neither order is safe to assume: features made from a sorted frame often have a new index.
        raise Refusal(
            f"Row {row} has features and tags with the same index in different orders. Pass "
            "tags.loc[features.index] to go by label, or tags.to_numpy() to go by position."
        )
    tags = [tag.item() if isinstance(tag, np.generic) else tag for tag in given]
    tokens = array.shape[0] if hasattr(array, "shape") else len(array)
    if not 0 < len(tags) == tokens:
        raise Refusal(
            f"Row {row} has {tokens:,} tokens and {len(tags):,} tags; it needs as many, and 1 or more."
        )
    for column, tag in enumerate(tags):
        if not isinstance(tag, str | int):
            raise Refusal(
                f"Row {row}, column {column} has the tag {tag!r:.60}; expected a string or an integer."
            )
    return array, tags


def _words_and_tags(row: int, sentence: Any) -> tuple[Any, Sequence[Tag]]:
    if not isinstance(sentence, list | tuple) or not sentence:
        raise Refusal(
            f"Row {row} is {sentence!r:.60}; expected a list of one or more (word, tag) pairs. "
            "For features of your own, give every sentence as one pair: an array, and its tags."
        )
    check_pair(f"the (word, tag) pairs of row {row}", sentence)
    for column, pair in enumerate(sentence):
        match pair:
            case (word, tag) if isinstance(word, str) and isinstance(tag, str):
                continue
        raise Refusal(f"Row {row}, column {column} is {pair!r:.60}; expected a (word, tag) pair of strings.")
    words, tags = zip(*sentence, strict=True)
    return words, tags
