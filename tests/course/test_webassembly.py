"""The worker's Python, under Node: other tests run again there, on the WebAssembly kernels."""

import pytest

from mrf_core import Refusal
from mrf_core._numba.wasm.linking import discover_calls, every_kernel
from mrf_course.hosts.browser import tools
from support.pyodide import run_pytest, run_python, write_runtime

ENGINE = (
    "bounds building cuts descent elimination exact gaussian hard_zeros ising learning_crf learning_missing "
    "learning_rbm learning_structure modes propagation_forms sampling uai variational"
)


@pytest.fixture(scope="module")
def runtime(tmp_path_factory):
    return write_runtime(tmp_path_factory.mktemp("runtime"))


@pytest.mark.slow
def test_the_engine_agrees_with_enumeration(runtime):
    assert run_pytest(runtime, *(f"tests/engine/test_{name}.py" for name in ENGINE.split()), scipy=True) == 0


@pytest.mark.slow
def test_every_lab_runs_with_every_choice(runtime):
    assert run_pytest(runtime, "tests/course/test_every_lab.py") == 0


@pytest.mark.slow
def test_a_lack_of_memory_in_a_kernel_is_a_memory_error(runtime):
    program = """
import numpy as np
from mrf_core.model.flat import _index_slots
scopes = np.zeros(1, np.int64), np.zeros(0, np.int32)
try:
    _index_slots(2**40, *scopes)
except MemoryError:
    assert _index_slots(3, *scopes)[0].tolist() == [0, 0, 0, 0]
else:
    raise AssertionError
"""
    assert run_python(runtime, program) == 0


def test_a_kernel_that_no_rehearsal_calls_stops_the_build():
    with pytest.raises(LookupError, match=r"mrf_core\.lattice\.local\.sweep"):
        discover_calls(every_kernel(), [])


def test_a_missing_tool_is_named_with_a_way_to_get_it(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with pytest.raises(Refusal, match=r"npm.*nodejs\.org"):
        tools.pyodide()
    assert not list(tools.cache_folder().iterdir())
