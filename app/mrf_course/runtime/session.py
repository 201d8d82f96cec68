"""One reader's lab: its state and view. It applies their moves and draws the next frame."""

import importlib
import logging
import time
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import accumulate
from typing import Any, NamedTuple
from urllib.parse import urlencode

from mrf_core import Refusal

from ..experiment import (
    Clipboard,
    Download,
    LabState,
    format_setting,
    lab_class,
    open_lab,
    parse_settings,
    settings_of,
)
from ..experiment.catalog import LABS
from ..experiment.state import Reply
from ..experiment.wording import listed, without_python
from ..ui.figure import left_out, names_shown
from ..ui.parts import Part, Payload, Refresh, assemble
from .packets import encode_packet
from .requests import Move, settings_in

log = logging.getLogger(__name__)

MAX_EDITIONS = 100
MAX_DISPLACED = 8


class Frame(NamedTuple):
    header: dict[str, Any]
    parts: list[Payload]  # those that have changed
    replies: list[Payload]  # what actions have handed back

    def packet(self, **more: Any) -> bytes:
        items = self.replies + self.parts
        blocks = dict.fromkeys(data for _, data in items)  # a picture that is shown twice travels once
        starts = dict(zip(blocks, accumulate(map(len, blocks), initial=0), strict=False))
        listing = [{**facts, "at": starts[data], "bytes": len(data)} for facts, data in items]
        return encode_packet({**self.header, **more, "items": listing}, *blocks)


class _Displaced(NamedTuple):
    state: LabState
    edited: bool
    is_handmade: bool


class LabSession:
    parts: list[Part]
    _sent: dict[int, tuple[dict[str, Any], int]]  # each part as the page has it, with a hash of its data

    def __init__(
        self,
        name: str,
        *settings: Mapping[str, str],
        view: str = "view",
        shows: Sequence[str] = (),
        state: LabState | None = None,
    ) -> None:
        self.name, self._view, self._shows = name, view, frozenset(shows)
        self.on_change: Callable[[], object] = lambda: None
        self.replies: list[Payload] = []
        self.edited = False  # by the reader's own hand, since the lab or the last phrase set it up
        self.has_run = False
        self._news: dict[str, Any] = {}  # for the next frame's header
        self._displaced: list[_Displaced] = []  # the last comes back first
        self._followed = [dict(settings[0]) if settings else {}]
        self._editions: dict[int, Any] = {}  # the subjects that the page may be showing, the latest used last
        self._refused = 0
        self._refreshed_at = 0.0
        self._show(state or open_lab(lab_class(name), *settings))

    @property
    def link(self) -> str:
        """Every setting, so that a link means the same even if a default changes."""
        names = settings_of(type(self.state))
        return urlencode({name: format_setting(getattr(self.state, name)) for name in names})

    @property
    def holds_work(self) -> bool:
        return self.edited or self.has_run or bool(self._displaced)

    def redraw(self, view: str, shows: Sequence[str] = ()) -> None:
        """Make the next frame whole, for a page that has seen none."""
        self._view, self._shows = view, frozenset(shows)
        self.close()
        self._show(self.state)

    def close(self) -> None:
        self.state.listeners.remove(self._note_change)

    def rest(self) -> None:
        """Give back the memory of whatever the next frame can make again."""
        self.parts, self._resting = [], True
        self.state.rest()

    def pause(self, why: str) -> None:
        with self._faults_shown():
            self.state.running, self.state.notice = False, why

    def apply(self, moves: Sequence[Move]) -> None:
        if not all(move.pointing for move in moves):
            self.state.notice, self._refused = "", 0
        self.stale = True
        self._note_edition()
        for move in moves:
            before = self.state.own_work
            with self._faults_shown(move=move.count):
                if reply := self._make(move):
                    self.replies.append(_payload(reply))
            if (move.action or move.take_back) and self.state.own_work not in ("", before):
                edit_of = before if move.action not in ("", "choose") else ""
                made = {"link": self.link, "text": self.state.own_work, "replaces": edit_of}
                self._news.setdefault("made", []).append(made)
        # A refused entry leaves its part's HTML as it was, yet the box that holds it must be put back.
        self._sent = {index: sent for index, sent in self._sent.items() if "html" not in sent[0]}

    def advance(self) -> None:
        self.has_run = True
        with self._faults_shown(stop=True):
            self.state.advance()

    def frame(self, refresh_period: float = 0.0) -> Frame:
        """What has changed since the last frame."""
        if self._resting:
            self._assemble()
        now = time.monotonic()
        due = Refresh.OFTEN if now >= self._refreshed_at + refresh_period else Refresh.EVERY_FRAME
        due = Refresh.ON_CHANGE if self.stale else due
        if due > Refresh.EVERY_FRAME:
            self._refreshed_at = now
        header, self._news, self.stale = self._news, {}, False
        parts, edition = [], self._note_edition()
        for index in self._parts_shown():
            if self.parts[index].refresh <= due:
                with self._faults_shown(stop=True):
                    facts, data = self.parts[index].draw()
                    if edition and "html" in facts:
                        facts = {**facts, "edition": edition}
                    if self._unseen and index not in self._left_out:
                        self._unseen -= names_shown(facts.get("html", ""))
                    if (drawn := (facts, hash(data))) != self._sent.get(index):
                        self._sent[index] = drawn
                        parts.append(({**facts, "part": index}, data))
        header |= {"notice": self.state.notice, "refused": self._refused}
        if due > Refresh.EVERY_FRAME:
            earlier = any(each.is_handmade for each in self._displaced) and "your earlier work"
            header |= {"notInLink": listed(self.state.not_in_link, earlier), "holdsWork": self.holds_work}
        if due == Refresh.ON_CHANGE:
            header |= {"link": self.link, "displaced": bool(self._displaced)}
        replies, self.replies = self.replies, []
        return Frame(header, parts, replies)

    def _note_edition(self) -> int:
        """A checksum and not a count, so that it also holds in a first frame, and in a lab that reopens."""
        if not self.state.naming:
            return 0
        edition = zlib.crc32(str(self.state.subject).encode())
        self._editions.pop(edition, None)
        self._editions[edition] = self.state.subject
        if len(self._editions) > MAX_EDITIONS:
            del self._editions[next(iter(self._editions))]
        return edition

    def _arguments_meant(self, move: Move) -> Sequence[Any]:
        if move.edition is None or move.action not in self.state.naming:
            return move.arguments
        if (shown := self._editions.pop(move.edition, None)) is not None:
            self._editions[move.edition] = shown  # a long drag keeps to the edition in which it began
        return self.state.as_meant(move.action, move.arguments, shown)

    def _parts_shown(self) -> Iterator[int]:
        """A name that the other parts have not drawn may be anywhere, so then nothing is left out."""
        yield from (index for index in range(len(self.parts)) if index not in self._left_out)
        if self._unseen:
            yield from sorted(self._left_out)

    def _make(self, move: Move) -> Reply | None:
        if move.refusal:
            raise Refusal(move.refusal)
        if move.phrase:
            self._follow_phrase([settings_in(query) for query in move.phrase])
        elif move.earlier:
            state = open_lab(type(self.state), settings_in(move.earlier))
            held = [self.state, *(each.state for each in self._displaced)]
            if all(state.own_work != each.own_work for each in held):
                self._displace(state, oldest=True)
        elif move.take_back:
            self._take_back()
        else:
            if move.action == "choose":
                self._set_handmade_aside()
            self.edited |= not move.pointing
            if move.action:
                return self.state.perform(move.action, self._arguments_meant(move))
            self.state.change(parse_settings(type(self.state), settings_in(move.settings)))
        return None

    def _follow_phrase(self, script: list[dict[str, str]]) -> None:
        """Give what a fresh page gives when the phrases of `script` are pressed in order.

        The script starts with the lesson's own settings. A reader who has only followed it keeps their run.
        """
        done = len(self._followed)
        carries_on = not self.edited and done < len(script) and script[:done] == self._followed
        state = self.state if carries_on else open_lab(type(self.state), script[0])
        for phrase in script[done if carries_on else 1 :]:
            state.notice = ""
            state.change(parse_settings(type(state), phrase))
        self._followed = script
        if carries_on:
            return
        # The reader's own work outranks whatever an earlier phrase made.
        if self.edited or (self.has_run and not any(each.edited for each in self._displaced)):
            self._displace(self.state, self.edited)
        self._replace_state(state, edited=False)

    def _set_handmade_aside(self) -> None:
        """One arrow key on a list of presets would otherwise lose it."""
        work, default = (getattr(each, self.state.handmade, "") for each in (self.state, type(self.state)))
        if len(work) and (self.edited or str(work) != str(default)):
            copy = open_lab(type(self.state), settings_in(self.link))
            setattr(copy, self.state.handmade, work)
            copy.reset()
            self._displace(copy)

    def _displace(self, state: LabState, edited: bool = True, oldest: bool = False) -> None:
        """Mere settings give way to whatever is displaced next. What was made by hand waits its turn."""
        new = _Displaced(state, edited, edited and bool(state.own_work or state.not_in_link))
        if oldest:
            self._displaced.insert(0, new)
        else:
            self._displaced = [*(each for each in self._displaced if each.is_handmade), new]
        del self._displaced[:-MAX_DISPLACED]

    def _take_back(self) -> None:
        if self._displaced:
            earlier = self._displaced.pop().state
            if self.edited and (self.state.own_work or self.state.not_in_link):
                self._displace(self.state, oldest=True)
            self._replace_state(earlier, edited=True)
            earlier.notice = "Press Back to mine again for another version." if self._displaced else ""

    def _replace_state(self, state: LabState, edited: bool) -> None:
        self.close()
        self.state.rest()
        self.edited, self.has_run = edited, False
        self._show(state)

    def _show(self, state: LabState) -> None:
        self.state = state
        state.listeners.append(self._note_change)
        self.skeleton = ""
        self._assemble()

    def _assemble(self) -> None:
        draw = getattr(importlib.import_module(f"{LABS}.{self.name}.view"), self._view)
        skeleton, self.parts = assemble(draw(self.state))
        if skeleton != self.skeleton:
            self.skeleton, self._news["skeleton"], self._sent = skeleton, skeleton, {}
            self._left_out, self._unseen = left_out(skeleton, self._shows)
        self._resting = False
        self.stale = True  # the page has yet to see a change that no run brought about

    def _note_change(self) -> None:
        self.stale = True
        self.on_change()

    @contextmanager
    def _faults_shown(self, stop: bool = False, move: int = 0) -> Iterator[None]:
        """A refusal is the reader's to see. Anything else is our fault: log it, and keep the page alive."""
        try:
            yield
            return
        except Refusal as error:
            message = without_python(str(error)[:600])
            self.state.notice = message[:1].upper() + message[1:].rstrip(".") + "."
        except Exception:
            log.exception("The lab %r failed", self.state.title)
            self.state.notice, stop = "Something went wrong in this lab. Reset it, or reload the page.", True
        self._refused = move
        if stop:
            self.state.running = False


def _payload(reply: Reply) -> Payload:
    if isinstance(reply, Download):
        return {"download": reply.filename}, reply.content
    if isinstance(reply, Clipboard):
        return {"clipboard": reply.text}, b""
    return {"signal": reply.name, "detail": dict(reply.detail)}, b""
