"""The numbers of a text, including those beyond a float's range."""

import re
import sys
from array import array
from contextlib import suppress
from decimal import Decimal
from math import copysign, inf, log

import numpy as np

from .._numba.compiling import kernel
from ..arrays import Floats, Ints

_PIECE = 2**16  # bytes that are parsed at once
_RECENT = 1024  # tokens remembered, by their hashes
_COMMENT, _SPACE, _TOKEN = re.compile(rb"#[^\r\n]*"), re.compile(rb"\s|\Z"), re.compile(rb"\S+")
_NUMBER = re.compile(rb"(?=.{1,1000}\Z)([+-]?(?:\d++\.?\d*+|\.\d++))(?:e([+-]?\d{1,9}))?")
_TINY_EXPONENT = re.compile(rb"e-\d{3}")
_ONE_LINE = bytes.maketrans(b"\t\n\v\f\rE", b"     e")


def uncommented(text: bytes) -> bytes:
    """A `#` starts a comment, which ends with its line."""
    return _COMMENT.sub(b"", text) if b"#" in text else text


class Numbers:
    """The numbers of `text` from `start` up to its first other token. If `of_logs`, -inf is a number."""

    def __init__(self, text: bytes, start: int = 0, of_logs: bool = False) -> None:
        self.beyond_range: dict[int, float] = {}  # log |number| by index; `values` has these only clipped
        self._text, self._of_logs, self._count, self._stop = text, of_logs, 0, len(text)
        values = array("d")  # it grows in place, so no long copy at the end keeps Ctrl-C waiting
        while start < self._stop:
            end = _SPACE.search(text, start + _PIECE).start()  # type: ignore[union-attr]
            values.frombytes(self._parse(text[start:end], start).tobytes())
            start, self._count = end, len(values)
        self.values, self.complete = np.frombuffer(values), self._stop == len(text)

    def ending(self) -> str:
        """What follows the last number, for a message."""
        if self.complete:
            return "the file ends"
        line = len(self._text[: self._stop + 1].splitlines())
        token = self._text[self._stop : self._stop + 40].split()[0].decode(errors="replace")
        return f"line {line} has {token!r}, which is not a number such as 0.5"

    def _parse(self, piece: bytes, start: int) -> Floats:
        """NumPy reads a piece's tokens, unless one is no number, or may overflow or underflow."""
        if len(piece) <= 2 * _PIECE:
            distinct, index = _distinct_tokens(piece)
            if distinct and not (b"0" * 200 in distinct or _TINY_EXPONENT.search(distinct)):
                with suppress(ValueError):
                    values = np.loadtxt([distinct.decode("ascii")], delimiter=None, comments=None, ndmin=1)
                    if np.isfinite(values).all() and values.size == index.max() + 1:
                        return values.take(index)
        numbers: list[float] = []
        for token in _TOKEN.finditer(piece.translate(_ONE_LINE)):
            if number := _NUMBER.fullmatch(token[0]):
                numbers.append(self._clipped(number, self._count + len(numbers)))
            elif self._of_logs and token[0].lower() in (b"-inf", b"-infinity"):
                numbers.append(-inf)
            else:
                self._stop = start + token.start()
                break
        return np.array(numbers)

    def _clipped(self, number: re.Match[bytes], index: int) -> float:
        value, least, most = float(number[0]), sys.float_info.min, sys.float_info.max
        if least <= abs(value) <= most or not (digits := abs(Decimal(number[1].decode()))):
            return value
        self.beyond_range[index] = float(digits.ln()) + int(number[2] or 0) * log(10)
        return copysign(min(max(abs(value), least), most), value)


def _distinct_tokens(piece: bytes) -> tuple[bytes, Ints]:
    """A line of tokens with few repeats, and where each of the piece's is among them. Tables repeat a lot."""
    line, index = np.empty(len(piece) + 1, np.uint8), np.empty(len(piece) // 2 + 1, np.int32)
    recent = np.zeros((_RECENT, 3), np.int32)
    length, count = _drop_repeats(np.frombuffer(piece + b" ", np.uint8), recent, line, index)
    return line[:length].tobytes().translate(_ONE_LINE), index[:count]


@kernel(lean=True)
def _drop_repeats(text: Ints, recent: Ints, line: Ints, index: Ints) -> tuple[int, int]:
    """A row of `recent` has a token's start in `line`, its size and its number. Returns what is filled."""
    length, count, distinct, size, key = 0, 0, 0, 0, 0
    for at in range(text.size):
        byte = text[at]
        if byte != 32 and not 9 <= byte <= 13:
            line[np.uint64(length + size)] = byte
            size, key = size + 1, (key * 33 + byte) & 0xFFFFFFFF
        elif size:
            row = np.uint64(key % _RECENT)
            differences = np.int64(recent[row, 1] != size)
            for offset in range(0 if differences else size):
                differences += line[np.uint64(recent[row, 0] + offset)] != line[np.uint64(length + offset)]
            if differences:
                recent[row, 0], recent[row, 1] = length, size
                recent[row, 2], line[length + size] = distinct, 32
                length, distinct = length + size + 1, distinct + 1
            index[np.uint64(count)] = recent[row, 2]
            count, size, key = count + 1, 0, 0
    return length, count
