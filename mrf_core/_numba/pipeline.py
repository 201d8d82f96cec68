"""Numba's compiler, less the work that a first call need not wait for."""

import gc
from typing import Any

from numba.core import config
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class Uncollected(Compiler):
    """Looking for garbage among the compiler's many small objects would take an eighth of its time."""

    def compile_extra(self, function: Any) -> Any:
        collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(function)
        finally:
            if collecting:
                gc.enable()


class Lean(Uncollected):
    """Optimises a kernel once, with its helpers. Numba would do so three times, and each helper apart too.

    Those repeats serve to remove reference counts, of which a function without the runtime has none.
    """

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        flags = self.state.flags
        kind = _Helper if flags.no_cpython_wrapper else _Arithmetic if flags.fastmath else _Bookkeeping
        self.state.library = kind(self.state.targetctx.codegen(), "lean")
        self.state.library.enable_object_caching()


class _Arithmetic(JITCodeLibrary):
    _level = 2

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        level = min(int(config.OPT), self._level)
        passes, builder = self._codegen._module_pass_manager(opt=level, loop_vectorize=level > 1)
        passes.run(self._final_module, builder)


class _Bookkeeping(_Arithmetic):
    _level = 1


class _Helper(_Arithmetic):
    def _optimize_final_module(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # makes the copy that callers get
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"  # so no machine code is made of the original
