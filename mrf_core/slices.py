"""Long work is done in slices, since Python hears Ctrl-C only between the calls of kernels."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from itertools import count
from typing import TypeVar

SLICE = 2**22  # steps of a kernel's inner loop: some tens of milliseconds
LONGEST = 8 * SLICE  # for work that is quicker if it is not cut up

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_abandoned: ContextVar[Callable[[], bool]] = ContextVar("abandoned", default=lambda: False)


def turns() -> Iterator[int]:
    """0, 1, 2, … for the calls of a kernel that pauses by itself. It passes Ctrl-C on to `map_on_threads`."""
    abandoned = _abandoned.get()
    for turn in count():
        if abandoned():
            raise KeyboardInterrupt
        yield turn


def slices(total: int, work: int, most: int = SLICE) -> Iterator[tuple[int, int]]:
    """The first and the count of each run of `total` items, which take `work` steps between them."""
    size = max(1, int(total) * most // max(int(work), 1))
    for first, _ in zip(range(0, total, size), turns(), strict=False):
        yield first, min(size, total - first)


def map_on_threads(
    function: Callable[[_Item], _Result], items: Iterable[_Item], threads: int
) -> list[_Result]:
    """Only the main thread hears Ctrl-C, so the others end at their next slice once it has left.

    The caller takes a share, so that a lab's turn is charged for its work.
    """
    left, results, queue = False, {}, enumerate(list(items))

    def work() -> None:
        for index, item in queue:
            results[index] = function(item)

    context = copy_context()
    context.run(_abandoned.set, lambda: left)
    with ThreadPoolExecutor(threads) as pool:
        try:
            others = [pool.submit(context.copy().run, work) for _ in range(1, threads)]
            work()
            for other in others:
                other.result()
        finally:
            left = True
    return [results[index] for index in range(len(results))]
