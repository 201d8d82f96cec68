"""Splitting text into words, and the features that a tagger sees of each word."""

import re
from collections.abc import Sequence

from ..errors import Refusal

MAX_CHARACTERS = 100_000
FEATURES_PER_WORD = 6

# A number, the stem before n't, a clitic, a word with its hyphens, or any other single mark.
_WORD = re.compile(
    r"\d+(?:[.,:]\d+)+|\w+(?=n't\b)|n't\b|'(?:s|re|ve|ll|d|m)\b|\w+(?:-\w+)*|\S", re.IGNORECASE
)


def split_words(sentence: str | Sequence[str]) -> tuple[str, ...]:
    """The words of a text, or a checked copy of words that are already split."""
    given = [sentence] if isinstance(sentence, str) else sentence
    if not isinstance(given, list | tuple) or not all(isinstance(word, str) for word in given):
        raise Refusal(f"A sentence is a string or a list of strings; got {sentence!r:.60}.")
    if (length := sum(max(1, len(word)) for word in given)) > MAX_CHARACTERS:
        raise Refusal(
            f"The sentence has {length:,} characters. Split it into parts of {MAX_CHARACTERS:,} or fewer."
        )
    return tuple(_WORD.findall(sentence.replace("’", "'")) if isinstance(sentence, str) else sentence)


def word_features(word: str, first: bool) -> tuple[str, ...]:
    """The word itself, and then what an unknown word has too. None of them looks at a neighbour."""
    lower = word.lower()
    if word[:1].isdigit():
        shape = "digits"
    elif not word[:1].isalpha():
        shape = "mark"
    elif not word[0].isupper():
        shape = "lower"
    elif word[1:].isupper():
        shape = "all capitals"
    else:
        shape = "capital, first" if first else "capital"
    return (
        f"word={lower}",
        f"shape={shape}, hyphen" if "-" in word else f"shape={shape}",
        f"last 1={lower[-1:]}, {shape}",  # a name's last letter says something else
        f"last 2={lower[-2:]}",
        f"last 3={lower[-3:]}",
        "bias",
    )
