"""A model of the reader's own, with its history, its exact answer and one approximation."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import param

import mrf_core as mrf
from mrf_core import Refusal

from ...experiment import Clipboard, Download, LabState, Signal, action, parse_setting, seed_setting
from ...experiment import drawing_link as link
from ...experiment.drawing import Drawing, per_cent
from ...experiment.state import OUT_OF_DATE
from ...experiment.wording import listed
from . import edits, files
from .answers import METHODS, Answers
from .tasks import TASKS, Task

MAX_UNDO = 100
PAGE = 20  # variables in the table of marginals
_FIRST_MODEL = "people"
_ON_VARIABLES = ("select_variable", "move", "rename", "set_states", "observe", "remove_variable")


@dataclass
class Version:
    text: str  # as the `model` setting
    drawing: Drawing
    # An identity for each, which outlasts its name and its index. Any that are not given are new.
    variables: Sequence[object] = field(default=(), compare=False)
    factors: Sequence[object] = field(default=(), compare=False)

    def __post_init__(self) -> None:
        self.variables = [*self.variables, *(object() for _ in self.drawing.variables[len(self.variables) :])]
        self.factors = [*self.factors, *(object() for _ in self.drawing.factors[len(self.factors) :])]

    def __str__(self) -> str:
        return str(hash(self.drawing)) if self.text == link.TOO_LARGE else self.text

    def cells(self, factor: int) -> list[tuple[str, ...]]:
        scope = self.drawing.factors[factor].scope
        return list(product(*(self.drawing.variables[index].states for index in scope)))


class BuilderState(LabState):
    title = "Build a model"
    summary = "Draw a model of your own, and compare every approximation with its exact answer."
    pace = 0.15
    naming = (*_ON_VARIABLES, "select_factor", "set_entry", "remove_factor")

    model = param.String(doc="A preset's name or a packed drawing. If empty, the task's starting model.")
    task = param.Selector(objects={"Free play": "none", **{t.title: key for key, t in TASKS.items()}})
    method = param.Selector(objects=METHODS, label="Compare with")
    temperature = param.Number(default=1.0, bounds=(0.1, 5.0), step=0.05, label="Temperature T")
    seed = seed_setting()
    factor_graph = param.Boolean(label="Draw the factor graph", doc="A square for every factor.")

    version: Version
    past: tuple[Version, ...] = ()
    future: tuple[Version, ...] = ()
    variable: int | None = None  # selected; at most one of this and `factor` is set
    factor: int | None = None
    picked: tuple[int, ...] | None = None  # the scope of the factor being made
    page = 0
    _dragged: int | None = None

    def __init__(self, **settings: Any) -> None:
        self._set_aside: dict[str, tuple[Version, float]] = {}  # with its temperature, by task
        self._fixed_by_file: set[str] = set()  # part of that model, so an evidence file does not free them
        super().__init__(**settings)

    @property
    def not_in_link(self) -> str:
        selection = self.variable, self.factor, self.picked, self.page
        elsewhere = (version.text not in link.PRESETS for version, _ in self._set_aside.values())
        return listed(
            self.version.text == link.TOO_LARGE and "a model this large",
            any(elsewhere) and "your models under the other tasks",
            self._has_run and "the run so far",
            selection != self._first_selection() and "the selection",
            bool(self.past or self.future) and "the steps to undo",
        )

    @property
    def own_work(self) -> str:
        return "" if self.model in (*link.PRESETS, link.TOO_LARGE) else self.model

    @property
    def drawing(self) -> Drawing:
        return self.version.drawing

    @property
    def subject(self) -> Version:
        return self.version

    def as_meant(self, name: str, arguments: Sequence[Any], shown: Version | None) -> Sequence[Any]:
        """Variables and factors are followed by their identities, and states as their entries are."""
        now, kind = self.version, "variables" if name in _ON_VARIABLES else "factors"
        picked, self.picked = self.picked, None  # a refused pick must not leave a smaller factor to create
        if shown is None or not arguments:
            raise Refusal(OUT_OF_DATE)
        old, *rest = arguments
        index = edits.place_now(old, getattr(shown, kind), getattr(now, kind))
        self.picked = picked
        if name.startswith("remove") and index != (self.variable if kind == "variables" else self.factor):
            raise Refusal("The selection had changed before the page could show it, so nothing was deleted.")
        if name == "observe" and rest and str(rest[0]) != "-1":
            was, states = shown.drawing.variables[int(old)].states, now.drawing.variables[index].states
            rest[0] = edits.place_now(rest[0], range(len(was)), edits.state_sources(was, states))
        if name == "set_entry" and rest:
            rest[0] = edits.place_now(rest[0], shown.cells(int(old)), now.cells(index))
        return [index, *rest]

    @property
    def challenge(self) -> Task | None:
        return TASKS.get(self.task)

    @property
    def compared(self) -> str:
        return (self.challenge and self.challenge.method) or self.method

    @param.depends("task", "method", "temperature", "seed", watch=True)
    def reset(self) -> None:
        if not hasattr(self, "version"):
            self.version = Version(self._source, link.decode(self._source))
            self._select_first()
        self.answers = Answers(self.drawing.model(), self.compared, self.temperature, self.seed)
        self._has_run = False
        self.verdict = self.challenge.verdict(self.answers.truth) if self.challenge else None

    def step(self) -> None:
        self._has_run |= self.answers.can_continue
        self.answers.advance()
        if not self.answers.can_continue:
            self.running = False

    @property
    def _source(self) -> str:
        return self.model.strip() or (self.challenge.start if self.challenge else _FIRST_MODEL)

    @param.depends("model", "task", watch=True)
    def _follow_settings(self) -> None:
        if self._source != self.version.text:
            self._record(Version(self._source, link.decode(self._source)))
            self._select_first()
            self.reset()

    @action
    def choose(self, preset: str) -> None:
        was_own = self.version.text not in link.PRESETS
        self.change({"model": preset})
        if was_own:  # one arrow key in the list does this, and “Your own” then leaves the list
            self.notice = "This replaces the model that was here. Undo brings it back."

    @action
    def choose_task(self, task: str) -> None:
        """Free play and each task keep their own model while the reader is at another."""
        task = parse_setting(BuilderState, "task", task)
        self._set_aside[self.task] = self.version, self.temperature
        if task in self._set_aside:
            version, temperature = self._set_aside.pop(task)
        elif task in TASKS:
            version, temperature = Version(TASKS[task].start, link.decode(TASKS[task].start)), 1.0
        else:
            version, temperature = self.version, self.temperature
        if version != self.version:
            self._record(version)
            self._select_first()
        self.change({"task": task, "model": version.text, "temperature": temperature})

    @action
    def select_variable(self, index: int) -> None:
        edits.item(self.drawing.variables, index)
        if self.picked is not None:
            others = tuple(other for other in self.picked if other != index)
            self.picked = others if index in self.picked else (*others, index)
        self.variable, self.factor, self.page = index, None, index // PAGE

    @action
    def select_factor(self, index: int) -> None:
        edits.item(self.drawing.factors, index)
        self.variable, self.factor, self.picked = None, index, None

    @action
    def turn_page(self, page: int) -> None:
        self.page = min(max(page, 0), (len(self.drawing.variables) - 1) // PAGE)

    @action
    def pick(self, picking: bool) -> None:
        self.picked = () if picking else None

    @action
    def add_factor(self) -> Signal | None:
        """On the picked variables. If they have a factor already, that one is selected instead."""
        if not self.picked:
            raise Refusal("Choose the factor's variables first.")
        scopes = [set(factor.scope) for factor in self.drawing.factors]
        if set(self.picked) in scopes:
            self.select_factor(scopes.index(set(self.picked)))
            self.notice = "Those variables have a factor already. Here it is."
            return None
        reply = self._edit(edits.add_factor(self.drawing, self.picked))
        self.select_factor(len(scopes))
        return reply

    @action
    def add_variable(self, x: float | None = None, y: float | None = None) -> Signal | None:
        place = edits.free_place(self.drawing) if x is None or y is None else per_cent(x, y)
        reply = self._edit(edits.add_variable(self.drawing, *place))
        self.select_variable(len(self.drawing.variables) - 1)
        return reply

    @action
    def move(self, index: int, x: float, y: float) -> None:
        """A whole drag is one step to undo, and changes no answer."""
        across, down = per_cent(x, y)
        moved = edits.change_variable(self.drawing, index, x=across, y=down)
        version = replace(self.version, text=link.encode(moved), drawing=moved)
        if self._dragged != index:
            self._record(version)
        self.version, self._dragged = version, index
        self.model = version.text

    @action
    def rename(self, index: int, name: str) -> Signal | None:
        return self._edit(edits.change_variable(self.drawing, index, name=" ".join(name.split())))

    @action
    def set_states(self, index: int, text: str) -> Signal | None:
        return self._edit(edits.set_states(self.drawing, index, text))

    @action
    def observe(self, index: int, state: int) -> Signal | None:
        """A state of −1 is no observation."""
        return self._edit(edits.change_variable(self.drawing, index, observed=None if state < 0 else state))

    @action
    def set_entry(self, index: int, place: int, text: str) -> Signal | None:
        return self._edit(edits.set_entry(self.drawing, index, place, text))

    @action
    def remove_variable(self, index: int) -> Signal | None:
        drawing, was = edits.remove_variable(self.drawing, index), self.version
        factors = [
            key for key, f in zip(was.factors, was.drawing.factors, strict=True) if index not in f.scope
        ]
        return self._edit(drawing, ([*was.variables[:index], *was.variables[index + 1 :]], factors))

    @action
    def remove_factor(self, index: int) -> Signal | None:
        drawing, was = edits.remove_factor(self.drawing, index), self.version
        return self._edit(drawing, (was.variables, [*was.factors[:index], *was.factors[index + 1 :]]))

    @action
    def undo(self) -> Signal | None:
        if self.past:
            self.past, self.future, version = self.past[:-1], (*self.future, self.version), self.past[-1]
            self._return_to(version)
        return self._success()

    @action
    def redo(self) -> Signal | None:
        if self.future:
            self.past, self.future, version = (*self.past, self.version), self.future[:-1], self.future[-1]
            self._return_to(version)
        return self._success()

    def load_model(self, model: mrf.Model) -> None:
        """Show a model with its names, states and evidence. A Refusal names any limit that it breaks."""
        self._edit(files.from_model(model), survivors=((), ()))
        self._fixed_by_file = set()

    @action
    def open_model(self, content: bytes, filename: str = "") -> Signal | None:
        drawing = files.from_file(content, filename)
        self._fixed_by_file = set(drawing.evidence)
        if self._fixed_by_file:
            self.notice = "The file's last factors each fix one variable, so they are shown as evidence."
        return self._edit(drawing, survivors=((), ()))

    @action
    def open_evidence(self, content: bytes) -> Signal | None:
        return self._edit(files.with_evidence(self.drawing, content, self._fixed_by_file))

    @action
    def save(self) -> Download:
        self.notice = (
            "A UAI file keeps no names, places or temperature: it counts variables and states from 0."
        )
        if self.drawing.evidence:
            self.notice += " Each observation is saved as one more factor."
        return Download("model.uai", files.to_uai(self.drawing))

    @action
    def copy_python(self) -> Clipboard:
        return Clipboard(files.to_python(self.drawing, self.temperature))

    def _success(self) -> Signal | None:
        solved = self.verdict is not None and self.verdict.solved
        return Signal("mrf:solved", {"id": f"counterexample:{self.task}"}) if solved else None

    def _edit(self, drawing: Drawing, survivors: tuple[Sequence[object], ...] = ()) -> Signal | None:
        """An edit that renumbers or replaces things gives the variables and the factors that survive it."""
        if drawing != self.drawing:
            kept = survivors or (self.version.variables, self.version.factors)
            self._record(Version(link.encode(drawing), drawing, *kept))
            if survivors:
                self._select_first()
            self.model = self.version.text
            self.reset()
        return self._success()

    def _record(self, version: Version) -> None:
        self.past, self.future = (*self.past, self.version)[-MAX_UNDO:], ()
        self.version, self._dragged = version, None

    def _return_to(self, version: Version) -> None:
        before, self.version, self._dragged = self.drawing, version, None
        after = version.drawing
        if (len(before.variables), len(before.factors)) != (len(after.variables), len(after.factors)):
            self._select_first()
        self.model = version.text
        self.reset()

    def _select_first(self) -> None:
        self.variable, self.factor, self.picked, self.page = self._first_selection()

    def _first_selection(self) -> tuple[int | None, int | None, None, int]:
        joining = (index for index, factor in enumerate(self.drawing.factors) if len(factor.scope) > 1)
        factor = next(joining, None)
        return 0 if factor is None else None, factor, None, 0
