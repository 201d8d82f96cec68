"""Our side of each race, in the worker in Chromium and natively: `python -m benchmarks.webassembly [JOB]`.

The two take turns, and each keeps its least CPU time.
"""

import math
import os
import pickle
import pkgutil
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import MagicMock, patch

HERE = Path(__file__).parent
ROUNDS = 3
LEAST = 0.08  # seconds in a native round, since Chromium counts its time in hundredths
PEERS = (
    "dimod dwave.samplers jax jax.extend jax.numpy maxflow maxflow.fastmin mcising pgmax pyagrum pycrfsuite "
    "pytoulbar2 sklearn.linear_model sklearn.neural_network thrml"
)
NEED_SCIPY = {"codes", "gaussian", "meshes"}  # to build their models, so only their solving is timed
SOLVERS = ("belief_propagation", "exact", "expansion", "graph_cut", "graphical_lasso")

# Joined to the worker's first script. It makes the worker run a race when it is asked.
_IN_WORKER = """
def start(download, start=start):
    start(download)
    sources, *inputs = pickle.loads(download("races.pickle").to_bytes())
    for name, source in sources.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(source)
    from unittest.mock import MagicMock
    sys.modules.update(dict.fromkeys(["scipy", "scipy.special"], MagicMock()))
    from benchmarks.webassembly import our_sides
    from mrf_course.hosts.browser.worker import Worker
    sides, runs = our_sides(*inputs), {}
    def ask(self, job, count):
        while job not in runs:
            runs.update([next(sides)])
        return json.dumps(runs[job](int(count)))
    Worker.ask = ask
"""
_START = """() => {
  const worker = new Worker("worker.js", { type: "module" });
  worker.postMessage({ start: location.href });
  window.run = (name, fields) => new Promise((resolve, reject) => {
    worker.onmessage = ({ data }) => (data.failed ? reject(data.failed) : data.asked && resolve(data.reply));
    worker.postMessage({ asked: 1, name, fields });
  });
}"""


def solver_calls(modules: list[str]) -> Iterator[tuple[str, bytes]]:
    """Each race's call of its solver, pickled with the model."""
    engine = import_module("mrf_core")
    for race in (race for name in modules for race in import_module(f"benchmarks.races.{name}").races()):
        with patch.multiple(engine, **(spies := {name: MagicMock() for name in SOLVERS})):
            race.ours()
        [(name, call)] = [(name, spy.call_args) for name, spy in spies.items() if spy.called]
        getattr(call.args[0], "__dict__", {}).pop("precision", None)  # a field keeps SciPy's matrix
        yield race.job, pickle.dumps(partial(getattr(engine, name), *call.args, **call.kwargs))


def our_sides(
    jobs: list[str], pictures: dict[Any, Any], calls: dict[str, bytes]
) -> Iterator[tuple[str, Callable[[int], int]]]:
    """The peers never run, and the pictures come decoded. Tsukuba gives way to our own scene."""
    sys.modules.update(dict.fromkeys(PEERS.split(), MagicMock()))
    import_module("mrf_core").read_image = lambda path, color=False: pictures[Path(path).name, color]
    import_module("benchmarks.races.cuts").TSUKUBA = Path("absent")

    def repeat(ours: Callable[[], Any], count: int) -> int:
        return len([ours() for _ in range(count)])

    def solve(call: bytes) -> Any:
        answer = pickle.loads(call)()
        return getattr(answer, "mean", answer)  # a Gaussian field's is found on first use

    for race in (race for job in jobs for race in import_module(f"benchmarks.races.{job}").races()):
        yield race.job, partial(repeat, race.ours)
    for job, call in calls.items():
        yield job, partial(repeat, partial(solve, call))


def main() -> None:
    os.environ.update(OPENBLAS_NUM_THREADS="1", OPENBLAS_CORETYPE="Haswell", NUMBA_CPU_NAME="haswell")
    os.environ["NUMBA_CPU_FEATURES"] = "+avx2,+fma,+bmi2"
    sys.path.append(str(HERE.parent / "tests"))
    from playwright.sync_api import sync_playwright

    import mrf_core as mrf
    from support.pyodide import write_runtime
    from support.reader import launch
    from support.static_site import hosting

    chosen = set(sys.argv[1:]) or {module.name for module in pkgutil.iter_modules([HERE / "races"])}
    jobs, calls = sorted(chosen - NEED_SCIPY), dict(solver_calls(sorted(chosen & NEED_SCIPY)))
    assets = HERE.parent / "assets"
    forms = [
        ("camera.png", False),
        ("astronaut.jpg", True),
        ("stereo_left.png", True),
        ("stereo_right.png", True),
    ]
    pictures = {form: mrf.read_image(assets / "pictures" / form[0], form[1]) for form in forms}
    paths = [*HERE.rglob("*.py"), *HERE.parent.glob("../shared/reference/*/*.uai*")]
    sources = {path.relative_to(HERE.parent).as_posix(): path.read_bytes() for path in paths}
    with TemporaryDirectory() as scratch, sync_playwright() as playwright:
        site = write_runtime(Path(scratch, "site"))
        shutil.copy(assets / "js" / "hosts" / "worker.js", site)
        (site / "races.pickle").write_bytes(pickle.dumps((sources, jobs, pictures, calls)))
        (site / "packs.txt").write_bytes((site / "packs.txt").read_bytes() + _IN_WORKER.encode())
        with hosting(site) as server:
            browser = launch(playwright)
            page, system = browser.new_page(), browser.new_browser_cdp_session()
            page.goto(server.url)
            page.evaluate(_START)

            def renderer_time() -> float:
                processes = system.send("SystemInfo.getProcessInfo")["processInfo"]
                return sum(each["cpuTime"] for each in processes if each["type"] == "renderer")

            against_javascript = ""
            print("| Job | AVX2, ms | Worker, ms | Ratio |\n|---|--:|--:|--:|")
            there, seen = partial(page.evaluate, "([job, count]) => run(job, count)"), set()
            for job, run in our_sides(jobs, pictures, calls):
                if job in seen:  # against another peer
                    continue
                seen.add(job)
                there([job, 2])
                run(1)
                count = math.ceil(LEAST / _timed(time.process_time, run, 1))
                rounds = [
                    (_timed(time.process_time, run, count), _timed(renderer_time, there, [job, count]))
                    for _ in range(ROUNDS)
                ]
                native, worker = (1000 * min(side) / count for side in zip(*rounds, strict=True))
                print(f"| {job} | {native:,.1f} | {worker:,.1f} | {worker / native:.1f} |", flush=True)
                if job == "Ising Metropolis, 256², at Tc":
                    against_javascript = _race_javascript(page, renderer_time, worker)
            print(against_javascript)


def _race_javascript(page: Any, clock: Callable[[], float], our_milliseconds: float) -> str:
    """The same job by `metropolis.js`. The proposals that our Metropolis skips are not counted as work."""
    from mrf_core.lattice import METROPOLIS_SKIP, theory

    size, sweeps, critical = 256, 2000, theory.critical_temperature()
    run = partial(page.evaluate, "(job) => loop(...job)")
    page.evaluate(f"() => {{ window.loop = {(HERE / 'metropolis.js').read_text(encoding='utf-8')} }}")
    if abs(run([size, sweeps, critical]) - theory.kaufman(size, critical).energy) > 0.08:
        return "The JavaScript loop did not reach equilibrium."
    theirs = 1000 * min(_timed(clock, run, [size, sweeps, critical]) for _ in range(ROUNDS))
    speed_up = theirs / our_milliseconds * (1 - METROPOLIS_SKIP)
    return f"\nMetropolis in tuned JavaScript takes {theirs:,.0f} ms; the worker is {speed_up:.1f}× as fast."


def _timed(clock: Callable[[], float], work: Callable[[Any], Any], argument: Any) -> float:
    started = clock()
    work(argument)
    return clock() - started


if __name__ == "__main__":
    main()
