"""Lends the tests' own SciPy to Pyodide, so that tests there keep it as their independent truth."""

import operator
import pickle
import sys
from importlib import import_module

import numpy as np

MODULES = (
    "scipy",
    *(f"scipy.{name}" for name in ("special", "stats", "sparse", "sparse.csgraph", "signal", "ndimage")),
    "PIL.Image",
    "PIL",
)
_lent = []


class Borrowed:
    """In Pyodide: an object that stays with the lender."""

    def __init__(self, place):
        self._place = place

    def __reduce__(self):
        return _found, (self._place,)

    def __getattr__(self, name):
        if name.startswith("_"):
            raise AttributeError(name)
        return _ask((getattr, (self, name), {}))

    def __call__(self, *arguments, **options):
        return _ask((self, arguments, options))

    def __sub__(self, other):
        return _ask((operator.sub, (self, other), {}))

    def __gt__(self, other):
        return _ask((operator.gt, (self, other), {}))


class _Skipping:
    """In Pyodide: a library that cannot be lent. A test that uses it is skipped."""

    def __getattr__(self, name):
        if name.startswith("_"):
            raise AttributeError(name)
        import_module("pytest").skip("The browser has no pandas")


def _found(place):
    return _lent[place]


def _lend(value):
    if type(value) is tuple:
        return tuple(map(_lend, value))
    if isinstance(value, np.ndarray | np.generic | int | float):
        return value
    _lent.append(value)
    return _Loan(len(_lent) - 1)


class _Loan(int):
    def __reduce__(self):
        return Borrowed, (int(self),)


def borrow(ask):
    """In Pyodide."""
    global _ask

    def _ask(request):
        reply = pickle.loads(ask(pickle.dumps(request)).to_bytes())
        if isinstance(reply, AttributeError):
            raise reply
        return reply

    sys.modules.update({name: _ask((import_module, (name,), {})) for name in MODULES})
    sys.modules["pandas"] = _Skipping()


def lend(requests, replies):
    """Outside, until Pyodide ends."""
    while requests.peek(1):
        function, arguments, options = pickle.load(requests)
        try:
            reply = pickle.dumps(_lend(function(*arguments, **options)))
        except AttributeError as error:  # as `hasattr` expects
            reply = pickle.dumps(AttributeError(str(error)))
        replies.write(len(reply).to_bytes(4, "little") + reply)
        replies.flush()
