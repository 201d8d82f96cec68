"""The three ways in which Numba compiles a function here. Each takes further options, or none.

A wrapper that nothing calls takes about as long to compile as its function, so none is made.
"""

from functools import partial
from typing import Any

from numba import njit

from .cache import SourceKeyedCache
from .pipeline import Lean, Uncollected


def _compiled(function: Any = None, *, lean: bool = False, **options: Any) -> Any:
    """A `lean` function allocates nothing, and compiles sooner. Only `fastmath` gets its loops vectorised."""
    pipeline = {"pipeline_class": Lean, "_nrt": False} if lean else {"pipeline_class": Uncollected}
    return njit(function, error_model="numpy", no_cfunc_wrapper=True, **(options | pipeline))


def kernel(function: Any = None, **options: Any) -> Any:
    """For Python to call. It releases the GIL, and its machine code is cached on disk."""
    if function is None:
        return partial(kernel, **options)
    dispatcher = _compiled(nogil=True, **options)(function)
    dispatcher._cache = SourceKeyedCache(function)
    return dispatcher


# Only for kernels to call: Python must not. Without the runtime (`_nrt`) a function can allocate nothing,
# but passing arrays to it counts no references, which would cost more than most of these do.
helper: Any = partial(_compiled, _nrt=False, no_cpython_wrapper=True)
inlined: Any = partial(helper, forceinline=True)
