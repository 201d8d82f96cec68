"""A faulty copy of the listing, its symptoms, and the reader's diagnosis. Only a line number comes in."""

import param

from mrf_core import Refusal

from ...experiment import LabState, Signal, action
from ...experiment.listing import SOURCE, function_lines
from .checks import Finding, examine
from .faults import FAULTS, Fault


class ClinicState(LabState):
    title = "The bug clinic"
    summary = "Six copies of the listing have one fault each. Read the symptoms, and find the line."
    naming = ("suspect_line",)

    case = param.Selector(objects=list(FAULTS), label="Case")

    @param.depends("case", watch=True)
    def reset(self) -> None:
        self.suspect: int | None = None
        self.feedback = ""
        self.cured = False

    @property
    def not_in_link(self) -> str:
        return "your diagnosis" if self.suspect else ""

    @property
    def subject(self) -> object:
        return self.case

    @property
    def fault(self) -> Fault:
        return FAULTS[self.case]

    @property
    def findings(self) -> tuple[Finding, ...]:
        return examine(SOURCE if self.cured else self.fault.source)

    @action
    def suspect_line(self, line: int) -> None:
        if not 1 <= line <= len(self.fault.source.splitlines()):
            raise Refusal(f"The listing has no line {line}.")
        if not self.cured:
            self.suspect, self.feedback = line, ""

    @action
    def blame(self) -> Signal | None:
        if self.suspect is None:
            raise Refusal("Choose a line of the listing first.")
        self.cured = self.suspect == self.fault.lines[0]
        self.feedback = self.fault.diagnosis if self.cured else self._why_not(self.suspect)
        return Signal("mrf:solved", {"id": f"clinic:{self.case}"}) if self.cured else None

    def _why_not(self, line: int) -> str:
        culprit, *accomplices = self.fault.lines
        functions = function_lines(self.fault.source)
        name = next((name for name, lines in functions.items() if line in lines), None)
        if name is None:
            return "That line is outside every function, so it has no part in these numbers."
        if culprit in functions[name]:
            return f"The fault is in {name}, but on another line."
        if line in accomplices:
            return "That line goes along with the fault. Look for the one that returns the wrong number."
        spared = [finding for finding in self.findings if not finding.passed and name not in finding.runs]
        if spared:
            return f"“{spared[0].label}” fails without ever calling {name}, so the fault is elsewhere."
        return f"Every failing check calls {name}, but that line does its job. What else do they all call?"
