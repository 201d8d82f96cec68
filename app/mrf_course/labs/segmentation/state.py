"""A few strokes say what belongs where; a cut decides the rest of the photograph."""

import zlib
from collections import deque
from typing import Any

import numpy as np
import param

from mrf_core import Refusal, imaging
from mrf_core.arrays import frozen

from ...experiment import Download, LabState, action
from ...experiment.pictures import CREDITS, NO_UPLOAD, UPLOAD, Points, png, upload_note
from ...experiment.sharing import SharedWork
from ...experiment.wording import listed
from .cutting import LABELS, Regions, cut
from .scenes import SCENES, SIDE, Canvas, open_scene

UNDO_DEPTH = 30
_MASK_GREYS = np.array([0, 255, 170, 85], np.uint8)


class SegmentationState(LabState):
    title = "Cutting out an object"
    summary = "Scribble on a photograph, and watch a graph cut find the outline."

    picture = param.Selector(
        objects={**{scene.title: name for name, scene in SCENES.items()}, "Your upload": UPLOAD},
        label="Picture",
    )
    pen = param.Selector(
        default=1,
        objects={**{name: label for label, name in enumerate(LABELS)}, "Eraser": imaging.UNMARKED},
        label="Pen",
    )
    smoothness = param.Integer(
        default=20, bounds=(0, 100), label="Smoothness β", doc="What a unit of border costs on plain ground."
    )
    contrast = param.Number(
        default=1.0,
        bounds=(0.0, 5.0),
        step=0.1,
        label="Contrast γ",
        doc="How much an edge discounts a border.",
    )
    shaded = param.Boolean(default=True, label="Shade the regions")

    def __init__(self, **settings: Any) -> None:
        self.uploaded: Canvas | None = None
        self._upload_shape = (0, 0)  # upright, before scaling
        self._scribbles: dict[str, np.ndarray] = {}  # by picture, so that a look at another loses nothing
        self._history: deque[tuple[str, bytes]] = deque(maxlen=UNDO_DEPTH)  # deflated scribbles
        self._moves = 0  # of the search, that the reader has seen
        self.labels: np.ndarray | None
        self.by_data: np.ndarray | None
        self.search: SharedWork[Regions] | None  # while three or four labels are still being refined
        self._work: SharedWork[Regions] | None  # held once done too, for the next reader to find
        super().__init__(**settings)

    @param.depends("picture", "smoothness", "contrast", watch=True)
    def reset(self) -> None:
        if self.picture != UPLOAD:
            self.canvas, first = open_scene(self.picture)
            self._scribbles.setdefault(self.picture, first)
        elif self.uploaded:
            self.canvas = self.uploaded
        else:
            raise Refusal(NO_UPLOAD)
        self._solve(self.scribbles)

    @property
    def not_in_link(self) -> str:
        return listed(self.uploaded is not None and "your upload", self._has_drawn and "your strokes")

    @property
    def scribbles(self) -> np.ndarray:
        return self._scribbles[self.picture]

    @property
    def _has_drawn(self) -> bool:
        """Undo remembers only so many strokes."""
        scenes = self._scribbles.keys() - {UPLOAD}
        return bool(self._history) or any(
            (self._scribbles[name] != open_scene(name)[1]).any() for name in scenes
        )

    @property
    def has_marked_upload(self) -> bool:
        return self.uploaded is not None and bool((self._scribbles[UPLOAD] != imaging.UNMARKED).any())

    @property
    def can_undo(self) -> bool:
        return any(picture == self.picture for picture, _ in self._history)

    @property
    def caption(self) -> str:
        if self.picture == UPLOAD:
            return upload_note(self._upload_shape, self.scribbles.shape)
        return CREDITS[SCENES[self.picture].file]

    @property
    def mask_shape(self) -> tuple[int, ...]:
        return self._upload_shape if self.picture == UPLOAD else self.scribbles.shape

    def rest(self) -> None:
        super().rest()
        if self.search:
            self.search.rest()

    def step(self) -> None:
        """One more expansion move, while any can help."""
        regions = self.search and self.search.advance()
        if regions and regions.moves > self._moves:
            self.labels, self.energy, self.by_data, self.data_energy, self._moves, done = regions
            self.search = None if done else self.search
        self.running = self.search is not None

    @action
    def draw(self, points: Points, starts: bool) -> None:
        if starts:
            self._remember()
        self._solve(np.where(self.canvas.under(points), np.int8(self.pen), self.scribbles), self.labels)

    @action
    def clear(self) -> None:
        self._edit(self.canvas.blank())

    @action
    def restore(self) -> None:
        if self.picture != UPLOAD:
            self._edit(open_scene(self.picture)[1])

    @action
    def undo(self) -> None:
        for index in reversed(range(len(self._history))):
            picture, deflated = self._history[index]
            if picture == self.picture:
                del self._history[index]
                self._solve(np.frombuffer(zlib.decompress(deflated), np.int8).reshape(self.scribbles.shape))
                return

    @action
    def upload(self, file: bytes) -> None:
        picture = imaging.read_picture(file, color=True, max_side=SIDE)
        self.uploaded, self._upload_shape = Canvas.of(picture.pixels), picture.original_shape
        self._scribbles[UPLOAD] = self.uploaded.blank()
        self._history = deque((entry for entry in self._history if entry[0] != UPLOAD), UNDO_DEPTH)
        with param.discard_events(self):
            self.picture = UPLOAD
        self.reset()

    @action
    def download(self) -> Download:
        while self.search:
            self.step()
        if self.labels is None:
            raise Refusal("There is no mask yet. Draw with two different pens first.")
        return Download("mask.png", png(_MASK_GREYS[self.labels], shape=self.mask_shape))

    def _edit(self, scribbles: np.ndarray) -> None:
        self._remember()
        self._solve(scribbles)

    def _remember(self) -> None:
        self._history.append((self.picture, zlib.compress(self.scribbles.tobytes(), 1)))

    def _solve(self, scribbles: np.ndarray, start: np.ndarray | None = None) -> None:
        self._scribbles[self.picture] = frozen(scribbles)
        self.used = np.array([label for label in range(len(LABELS)) if (scribbles == label).any()], np.int8)
        self.labels = self.by_data = self.search = self._work = None
        self.energy = self.data_energy = np.nan
        self._moves = 0
        if self.used.size > 1:
            carried = (start, self.pen) if start is not None and self.used.size > 2 else (None, 0)
            problem = self.canvas.segmenter, scribbles, self.used, self.smoothness, self.contrast
            self.search = self._work = SharedWork(cut, *problem, *carried)
        self.step()
