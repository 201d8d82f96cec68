import math
from collections.abc import Callable, Iterator

import htpy as h

from mrf_core.model import Labeling

from ... import ui
from ...experiment import drawing as limits
from ...experiment.drawing_link import MAX_LINK, PRESETS, TOO_LARGE
from ...experiment.wording import without_python
from .answers import METHODS, RANDOM
from .inspector import inspector
from .picture import is_whole, picture
from .state import PAGE, BuilderState

_NAMES = {method: name for name, method in METHODS.items()}


def view(state: BuilderState) -> h.Node:
    def edited(draw: Callable[[BuilderState], h.Node], classes: str = "") -> h.Node:
        return ui.live(lambda: draw(state), classes=classes, refresh=ui.Refresh.ON_CHANGE)

    return ui.dashboard(
        ui.card(None, edited(_task), grow=0, when=lambda: state.challenge is not None, name="task"),
        ui.row(
            ui.card(
                None,
                edited(_tools, "builder-tools"),
                edited(picture, "builder-graph"),
                grow=1.15,
                name="graph",
            ),
            ui.column(
                ui.card(None, edited(inspector, "builder-inspector"), grow=0, name="inspector"),
                ui.card(
                    "Marginals",
                    ui.live(lambda: _marginals(state), classes="builder-marginals"),
                    note="◆ marks a mode",
                    name="marginals",
                ),
            ),
        ),
        readouts=lambda: _readouts(state),
        controls=lambda: _controls(state),
    )


def _controls(state: BuilderState) -> h.Node:
    task, method = state.challenge, state.compared
    presets = {example.title: name for name, example in PRESETS.items()}
    preset = PRESETS.get(state.version.text)
    return [
        ui.preset_picker("Task", "choose_task", state.param.task.get_range(), state.task),
        ui.buttons(ui.button("Start the task again", "choose", task.start))
        if task
        else ui.preset_picker("Model", "choose", presets, state.version.text),
        not (task and task.method) and h.div(".long-choice")[ui.choice(state, "method")],
        (state.answers.can_continue or state.running) and ui.transport(state, run="Run on", step=None),
        method in RANDOM and ui.seed(state),
        (not task or state.temperature != 1) and ui.slider(state, "temperature"),
        ui.toggle(state, "factor_graph"),
        h.div(".builder-files")[
            ui.buttons(
                ui.upload("Open UAI or BIF", "open_model", named=True),
                ui.upload("Open evidence", "open_evidence"),
                ui.button("Save UAI", "save"),
                ui.button("Copy Python", "copy_python"),
            )
        ],
        ui.hint(
            f"Up to {limits.MAX_VARIABLES} variables, {limits.MAX_FACTORS:,} factors and "
            f"{limits.MAX_ENTRIES:,} entries. ",
            preset.credit if preset else None,
        ),
    ]


def _task(state: BuilderState) -> h.Node:
    task, verdict = state.challenge, state.verdict
    if task is None or verdict is None:
        return None
    return h.div(class_=["builder-task", {"solved": verdict.solved}])[
        h.strong[task.goal],
        h.p(role="status")[
            ui.meter(verdict.nearness, "good" if verdict.solved else "accent"),
            h.span[h.b["Solved. " if verdict.solved else "Not yet. "], verdict.message],
        ],
        h.details(id=f"hint-{state.task}")[h.summary["Hint"], task.hint],
    ]


def _tools(state: BuilderState) -> h.Node:
    if state.picked is None:
        factor = ui.button("Add factor", "pick", True)
    else:
        names = ", ".join(state.drawing.names(state.picked)) or "…"
        factor = ui.button(f"Create ψ({names})", "add_factor", primary=True)
    return [
        ui.buttons(
            ui.button("Add variable", "add_variable"),
            factor,
            ui.button("Undo", "undo", disabled=not state.past, repeats=True),
            ui.button("Redo", "redo", disabled=not state.future, repeats=True),
        ),
        ui.hint(
            "Click a node, edge or square to edit it; empty space adds a node."
            if is_whole(state)
            else f"One neighbourhood of the {len(state.drawing.variables)} variables. Click to move on."
        ),
    ]


def _readouts(state: BuilderState) -> h.Node:
    answers, truth = state.answers, state.answers.truth
    log_z = truth.exact.log_z if truth else -math.inf if answers.impossible else None
    shown = [
        ui.readout("Exact Z", "—" if log_z is None else ui.from_log(log_z), tone="exact", name="z"),
        ui.readout("Exact ln Z", ui.number(log_z), tone="exact", name="log-z"),
        ui.readout(
            "P(mode)",
            ui.significant(truth.probability(truth.mode), 4) if truth else "—",
            tone="exact",
            name="mode",
        ),
    ]
    if answers.lower_bound is not None:
        upper, lower = ui.number(answers.upper_bound), ui.number(answers.lower_bound)
        shown[1:] = [
            ui.readout("Upper bound on ln Z", upper, tone="series-1", name="log-z"),
            ui.readout("Lower bound on energy", lower, tone="series-1", name="mode"),
        ]
    if answers.log_z is not None:
        label = "Lower bound on ln Z" if state.compared == "mean-field" else "Estimate of ln Z"
        shown.append(ui.readout(label, ui.number(answers.log_z), tone="estimate", name="log-z-estimate"))
    if answers.marginals is not None and truth:
        error = ui.number(truth.largest_error(answers.marginals), 4)
        shown.append(ui.readout("Largest error", error, tone="estimate", name="error"))
    if answers.labeling is not None:
        least = ui.number(truth.mode.energy) if truth else None
        shown.append(
            ui.readout(
                "Energy found",
                ui.number(answers.labeling.energy),
                exact=least,
                tone="estimate",
                name="energy",
            )
        )
    return ui.readouts(*shown)


def _marginals(state: BuilderState) -> h.Node:
    answers, count = state.answers, len(state.drawing.variables)
    remarks = [without_python(remark, "Compare with another method.") for remark in answers.remarks]
    if state.version.text == TOO_LARGE:
        remarks.append(
            f"A link cannot carry this model: it packs to more than {MAX_LINK:,} characters, and servers "
            "refuse such addresses. Save it as UAI before you reload or leave."
        )
    headings: list[h.Node] = ["Variable", "State", "", h.span(".exact")["Exact"]]
    if answers.status:
        headings.append(h.span(".estimate")["Found" if answers.labeling else "Approx."])
    first, caveat = state.page * PAGE, "" if state.compared == "graph-cut" else ", an approximation"
    return [
        (h.p(".remark", role="status")[remark] for remark in remarks),
        answers.status and h.p(".approximation")[h.b[_NAMES[state.compared], caveat, ": "], answers.status],
        ui.data_table(
            headings,
            (row for index in range(first, min(first + PAGE, count)) for row in _rows(state, index)),
            label="Each variable's marginal",
        ),
        count > PAGE
        and ui.buttons(
            ui.button("Previous", "turn_page", state.page - 1, disabled=not first, repeats=True),
            ui.button("Next", "turn_page", state.page + 1, disabled=first + PAGE >= count, repeats=True),
            ui.hint(f"{first + 1} to {min(first + PAGE, count)} of {count}"),
        ),
    ]


def _rows(state: BuilderState, index: int) -> Iterator[list[h.Node]]:
    answers, truth = state.answers, state.answers.truth
    name, states, _, _, observed = state.drawing.variables[index]

    def mark(labeling: Labeling | None, place: int, meaning: str) -> h.Node:
        chosen = labeling is not None and int(labeling.labels[index]) == place
        return chosen and h.span(role="img", aria_label=meaning)["◆ "]

    for place, label in enumerate(states):
        exact = truth.exact.marginals[name][place] if truth else None
        estimate = None if answers.marginals is None else answers.marginals[name][place]
        bar = exact is not None and ui.meter(exact, "exact")
        row: list[h.Node] = [
            h.span(".visually-hidden")[name]
            if place
            else h.button(ui.on("select_variable", index), type="button", aria_label=f"Select {name}")[name],
            h.b[label, " (seen)"] if place == observed else label,
            bar if estimate is None else ui.meter(estimate, exact=exact),
            h.span(".exact")[mark(truth.mode if truth else None, place, "in the mode"), ui.chance(exact)],
        ]
        if answers.status:
            found = mark(answers.labeling, place, "in the state found")
            row.append(h.span(".estimate")[found, estimate is not None and ui.chance(estimate)])
        yield row
