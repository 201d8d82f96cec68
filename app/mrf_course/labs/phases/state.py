"""A temperature scan of three lattices."""

import csv
import io
from collections.abc import Generator, Sequence
from typing import NamedTuple

import param

from mrf_core import Refusal
from mrf_core.diagnostics import Estimate
from mrf_core.lattice import Measurement, TemperatureScan

from ...experiment import Download, LabState, action, seed_setting
from ...experiment.sharing import SharedWork
from . import curves

QUANTITIES = {
    "Magnetisation |M|": "abs_magnetization",
    "Energy per spin": "energy",
    "Specific heat": "specific_heat",
    "Susceptibility": "susceptibility",
    "Binder cumulant": "binder",
}
SIZES = ("4-8-16", "4-16-64", "16-32-64", "32-64-128")
PROBES = {"tc" if each == curves.TC else f"{each:g}": each for each in curves.SCANNED}


class ScanSoFar(NamedTuple):
    sizes: tuple[int, ...]
    temperatures: Sequence[float] = curves.SCANNED
    points: Sequence[Measurement] = []
    progress: float = 0.0
    critical_temperature: Estimate | None = None
    done: bool = False


def _scan(sizes: tuple[int, ...], sweeps: int, seed: int) -> Generator[ScanSoFar, None, None]:
    scan = TemperatureScan(sizes, curves.SCANNED, sweeps, seed=seed)
    while True:
        scan.advance(0.025)
        yield ScanSoFar(*(getattr(scan, name) for name in ScanSoFar._fields))


class PhasesState(LabState):
    title = "Finding the transition"
    summary = "Scan the temperature at three sizes, and read Tc from where the curves cross."
    pace = 0.0

    quantity = param.Selector(default="abs_magnetization", objects=QUANTITIES, label="Plot")
    probe = param.Selector(
        default="2.2", objects={"Tc" if key == "tc" else key: key for key in PROBES}, label="Read at T"
    )
    chain = param.Boolean(default=True, label="Show the chain (one dimension)")
    mean_field = param.Boolean(default=True, label="Show mean field")
    sizes = param.Selector(default="16-32-64", objects={key.replace("-", ", "): key for key in SIZES})
    sweeps = param.Selector(
        default=2000, objects={f"{n:,}": n for n in (1000, 2000, 10_000)}, label="Sweeps for each point"
    )
    seed = seed_setting()

    @property
    def not_in_link(self) -> str:
        return "the scan" if self.scan.points or self.scan.progress else ""

    @param.depends("sizes", "sweeps", "seed", watch=True)
    def reset(self) -> None:
        sizes = tuple(map(int, self.sizes.split("-")))
        self.scan, self._work = ScanSoFar(sizes), SharedWork(_scan, sizes, self.sweeps, self.seed)

    def advance(self) -> None:
        if self.scan.done:
            self.reset()
        self.scan = self._work.advance() or self.scan
        if self.scan.done:
            self.running = False

    def points(self, size: int) -> list[Measurement]:
        return [point for point in self.scan.points if point.size == size]

    @action
    def download(self) -> Download:
        """One row for each point so far. An exact value is for that torus, and is empty if none is known."""
        if not self.scan.points:
            raise Refusal("There are no points to download yet. Press Scan first.")
        text = io.StringIO()
        table = csv.writer(text)
        columns = (name + end for name in QUANTITIES.values() for end in ("", "_error", "_exact"))
        table.writerow(["size", "temperature", "sweeps", "seed", *columns])
        for point in self.scan.points:
            row: list[float | None] = [point.size, point.temperature, self.sweeps, self.seed]
            for name in QUANTITIES.values():
                estimate = getattr(point, name)
                exact = curves.value_at(curves.torus(point.size), name, point.temperature)
                row += [estimate.value, estimate.error, exact]
            table.writerow(row)
        return Download("ising-scan.csv", text.getvalue().encode())
