"""The base of every lab's state, and the actions that a page may call on it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import Any, ClassVar, TypeVar, cast

import param
from pydantic import ConfigDict, ValidationError, validate_call

from mrf_core import Refusal

_Method = TypeVar("_Method", bound=Callable[..., Any])


@dataclass(frozen=True)
class Download:
    """Returned by an action: the browser saves this file."""

    filename: str
    content: bytes


@dataclass(frozen=True)
class Clipboard:
    """Returned by an action: the browser copies this text."""

    text: str


@dataclass(frozen=True)
class Signal:
    """Returned by an action: the lab's element fires a bubbling DOM event with this name and detail."""

    name: str
    detail: Mapping[str, Any]


Reply = Download | Clipboard | Signal
OUT_OF_DATE = "That had changed or gone before the page could show it, so your move was not made."


def seed_setting() -> param.Integer:
    """Declare `seed = seed_setting()` in a lab that uses randomness."""
    return param.Integer(default=0, bounds=(0, 999_999_999))


def action(method: _Method) -> _Method:
    """Let the page call `method`. Arguments are checked against its annotations; ranges are its own job."""
    checked = validate_call(config=ConfigDict(allow_inf_nan=False, str_max_length=20_000))(method)

    @wraps(method)
    def announced(state: "LabState", *arguments: Any, **named: Any) -> Any:
        reply = checked(state, *arguments, **named)
        state.announce()
        return reply

    announced.is_action = True  # type: ignore[attr-defined]
    return cast(_Method, announced)


class LabState(param.Parameterized):
    """One reader's experiment. Its parameters are its settings, and all of them go in its link.

    Only one thread touches a state at a time. A Refusal from a setting or an action is shown to the
    reader, so raise it before changing anything. Any other exception is a bug, and is logged.
    """

    title: ClassVar[str]
    summary: ClassVar[str]
    not_in_link: Any = ""  # what a link cannot carry, such as "uploads and strokes"; it may be a property
    handmade: ClassVar[str] = "edits"  # the attribute with the reader's own work, which `choose` clears
    pace: Any = 1 / 30  # the least time between two calls of `advance`, in seconds; it may be a property
    light: ClassVar[bool] = False  # `advance` starts no thread and its cost is steady, so it may be timed
    naming: ClassVar[tuple[str, ...]] = ()  # the actions whose arguments name something in `subject`

    running = param.Boolean(default=False)

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.notice = ""  # a message for the reader, cleared by their next move
        self.listeners: list[Callable[[], None]] = []  # told of each new setting and each action
        self.param.watch(self.announce, [name for name in self.param if name != "name"])
        self.reset()

    @property
    def own_work(self) -> str:
        """What the reader has made, if a setting holds it. Their browser keeps it for a later visit."""
        return getattr(self, self.handmade) if self.handmade in self.param else ""

    def announce(self, *_events: Any) -> None:
        for listener in self.listeners:
            listener()

    def reset(self) -> None:
        """Start again from the current settings. It must leave something worth looking at."""

    def step(self) -> None:
        """One press of Step."""

    def advance(self) -> None:
        """One frame's work while running: 30 ms at most. Set `running` to False when there is no more."""
        self.step()

    def rest(self) -> None:
        """Nobody is looking: let go of what can be made again. That includes every `cached_property`."""
        for name in list(vars(self)):
            if isinstance(getattr(type(self), name, None), cached_property):
                delattr(self, name)

    def label_of(self, name: str) -> Any:
        """A setting's present value, as its control shows it."""
        labels = {value: label for label, value in getattr(self.param[name], "names", {}).items()}
        return labels.get(getattr(self, name), getattr(self, name))

    def change(self, values: Mapping[str, Any]) -> None:
        """Change several settings at once; if the lab refuses them, it keeps the old ones."""
        before = {name: getattr(self, name) for name in values}
        try:
            self.param.update(**values)
        except Exception:
            self.param.update(**before)
            raise

    @property
    def subject(self) -> Any:
        """What the page's controls refer to. Two that print alike are the same."""
        return getattr(self, "model", "")

    def as_meant(self, name: str, arguments: Sequence[Any], shown: Any) -> Sequence[Any]:
        """The present arguments for a `naming` action from a page that had `shown` (None if forgotten)."""
        if shown != self.subject:
            raise Refusal(OUT_OF_DATE)
        return arguments

    def perform(self, name: str, arguments: Sequence[Any]) -> Reply | None:
        method = getattr(type(self), name, None)
        if not getattr(method, "is_action", False):
            raise Refusal(f"This lab has no action called {name[:40]!r}.")
        try:
            return getattr(self, name)(*arguments)
        except ValidationError as error:
            raise Refusal(f"That input does not fit: {error.errors()[0]['msg']}.") from error

    @action
    def press_step(self) -> None:
        self.running = False
        self.step()

    @action
    def press_reset(self) -> None:
        self.running = False
        self.reset()
