"""Controls, drawn from a state's parameters: bounds, steps and labels are declared only there."""

import json
from collections.abc import Collection, Mapping
from typing import Any

import htpy as h

from ..experiment import LabState, format_setting

_SEGMENT_LETTERS = 30  # a choice with more text than this is a drop-down list


def on(action: str, *arguments: Any) -> dict[str, str]:
    """Attributes that call an `@action` on a click or Enter. An input adds its value as a last argument."""
    return {"data-action": action, "data-arguments": json.dumps(arguments)}


def button(
    label: h.Node,
    action: str,
    *arguments: Any,
    primary: bool = False,
    disabled: bool = False,
    title: str = "",
    repeats: bool = False,
) -> h.Node:
    """A double click presses it once, unless it `repeats`, as Step and Undo do."""
    look = {"type": "button", "class": "primary" if primary else None, "title": title or None}
    look["data-repeats"] = "" if repeats else None
    # A truly disabled button would drop the keyboard's focus, as when Undo is pressed for the last time.
    return h.button(look, on(action, *arguments), aria_disabled="true" if disabled else None)[label]


def buttons(*children: h.Node) -> h.Node:
    return h.div(".buttons")[children]


def transport(state: LabState, *, run: str = "Run", step: str | None = "Step") -> h.Node:
    """Run or Pause, Step and Reset."""
    toggled = f"running={format_setting(not state.running)}"
    return h.div(".buttons.transport", data_control="run")[
        h.button(".primary", type="button", data_settings=toggled, data_running=state.running)[
            "Pause" if state.running else run
        ],
        step and button(step, "press_step", repeats=True),
        button("Reset", "press_reset"),
    ]


def slider(
    state: LabState, name: str, *, marks: Mapping[float, str] | None = None, disabled: bool = False
) -> h.Node:
    """A range with a box for typing an exact value. `marks` labels values along it."""
    setting, value = state.param[name], getattr(state, name)
    low, high = setting.bounds
    step = setting.step or 1
    decimals = len(format_setting(float(step)).partition(".")[2])
    shown = f"{value:.{decimals}f}" if round(value, decimals) == value else f"{value:g}"
    shared: dict[str, str | bool] = {"data-setting": name, "disabled": disabled}
    return h.div(".control.slider", title=setting.doc)[
        h.span(aria_hidden="true")[setting.label],
        h.input(shared, type="text", value=shown, aria_label=f"{setting.label}, typed"),
        h.input(
            shared,
            type="range",
            min=str(low),
            max=str(high),
            step=str(step),
            value=str(value),
            aria_label=setting.label,
        ),
        marks is not None
        and h.div(".marks")[
            (
                h.span(style=f"--at:{(at - low) / (high - low):.4f}")[label]
                for at, label in marks.items()
                if low <= at <= high
            )
        ],
    ]


def choice(state: LabState, name: str, *, only: Collection[Any] | None = None) -> h.Node:
    """One of a Selector's objects, or of those in `only`."""
    setting, chosen = state.param[name], getattr(state, name)
    options = [
        (label, format_setting(value), value == chosen)
        for label, value in setting.get_range().items()
        if only is None or value in only
    ]
    if sum(len(label) + 2 for label, _, _ in options) > _SEGMENT_LETTERS:
        return h.label(".control.field", title=setting.doc)[
            h.span[setting.label],
            h.select(data_setting=name, aria_label=setting.label)[
                (h.option(value=value, selected=selected)[label] for label, value, selected in options)
            ],
        ]
    return h.div(".control", role="radiogroup", aria_label=setting.label, title=setting.doc)[
        h.span(aria_hidden="true")[setting.label],
        h.div(".segments")[
            (
                h.label[
                    h.input(type="radio", name=name, value=value, checked=checked, data_setting=name), label
                ]
                for label, value, checked in options
            )
        ],
    ]


def toggle(state: LabState, name: str) -> h.Node:
    setting = state.param[name]
    box = h.input(type="checkbox", checked=getattr(state, name), data_setting=name)
    return h.label(".control.toggle", title=setting.doc)[box, setting.label]


def text(state: LabState, name: str) -> h.Node:
    setting = state.param[name]
    box = h.input(type="text", value=format_setting(getattr(state, name)), data_setting=name)
    return h.label(".control", title=setting.doc)[h.span[setting.label], box]


def seed(state: LabState) -> h.Node:
    box = h.input(type="text", inputmode="numeric", value=state.seed, data_setting="seed")
    return h.label(".control.field", title="The same seed gives the same run.")[h.span["Seed"], box]


def upload(label: str, action: str, *, accept: str = "", named: bool = False, confirm: str = "") -> h.Node:
    """A file picker. The action receives the file's bytes and, if `named`, its name.

    `confirm` is a question to ask first, while a file would replace the reader's work.
    """
    picker = h.input(
        type="file", accept=accept or None, data_upload=action, data_named=named, data_confirm=confirm or None
    )
    return h.label(".button.upload")[label, picker]
