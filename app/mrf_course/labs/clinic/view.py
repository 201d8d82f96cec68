import math

import htpy as h

from ... import ui
from ...ui.code import code_line
from .checks import Finding
from .state import ClinicState


def view(state: ClinicState) -> h.Node:
    return ui.dashboard(
        ui.row(
            ui.column(
                ui.card(
                    None, ui.live(lambda: _complaint(state), classes="code-toolbar"), grow=0, name="complaint"
                ),
                ui.card(
                    lambda: [
                        "After the repair " if state.cured else "The checks ",
                        h.small["ψ = [[1, 6], [2, 1]]"],
                    ],
                    ui.live(lambda: _findings(state), classes="findings"),
                    grow=0,
                    name="checks",
                ),
                ui.card(
                    None, ui.live(lambda: _diagnosis(state), classes="stack diagnosis"), name="diagnosis"
                ),
                grow=2,
            ),
            ui.card(
                lambda: f"The copy of case {state.case}",
                lambda: _code(state),
                note="choose the line at fault",
                grow=3.6,
                name="code",
            ),
        )
    )


def _complaint(state: ClinicState) -> h.Node:
    return [ui.choice(state, "case"), h.p[f"“{state.fault.complaint}”"]]


def _findings(state: ClinicState) -> h.Node:
    def row(finding: Finding) -> list[h.Node]:
        value = "not a number" if math.isnan(finding.value) else ui.number(finding.value)
        mark = h.span(role="img", aria_label="passes" if finding.passed else "fails")[
            "✓" if finding.passed else "✗"
        ]
        return [
            finding.label,
            h.span(".estimate" if finding.passed else ".failed")[value, " ", mark],
            h.span(".exact")[ui.number(finding.right)],
        ]

    return ui.data_table(("Check", "It gives", "Right"), map(row, state.findings), label="The checks")


def _diagnosis(state: ClinicState) -> h.Node:
    verdict: h.Node = state.feedback and [h.b["Found it. " if state.cured else "Not there. "], state.feedback]
    blame = f"Blame line {state.suspect}" if state.suspect else "Choose a line to blame"
    return [
        ui.buttons(
            ui.button("Put the fault back", "press_reset")
            if state.cured
            else ui.button(blame, "blame", primary=True, disabled=not state.suspect)
        ),
        h.p(role="status")[verdict, state.cured and [" It should read ", h.code[state.fault.cure]]],
        not state.cured and h.details(id=f"hint-case-{state.case}")[h.summary["Hint"], state.fault.hint],
        ui.named(
            "note",
            ui.hint(
                "“Right” is exact, or for mean field its true fixed point. Gibbs is allowed sampling error."
            ),
        ),
    ]


def _code(state: ClinicState) -> h.Node:
    """Radio buttons, so that the whole listing is one stop for Tab and the arrow keys walk it."""
    source = state.fault.source

    def line(number: int, text: str) -> h.Node:
        if not text:
            return h.div(".code-line")[code_line(source, number)]
        chosen = number == state.suspect
        return h.label(class_=["code-line", {"culprit": chosen and state.cured}])[
            h.input(
                ui.on("suspect_line"),
                type="radio",
                name="line",
                value=number,
                checked=chosen,
                disabled=state.cured,
            ),
            code_line(source, number),
        ]

    lines = (line(number, text) for number, text in enumerate(source.splitlines(), 1))
    return h.div(".scroll.highlight.suspects", role="radiogroup", aria_label="The line at fault", tabindex=0)[
        lines
    ]
