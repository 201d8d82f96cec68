"""What every lab's view is made of. docs/labs.md shows how the parts fit together."""

from ..experiment.layout import ring_positions
from .controls import (
    button,
    buttons,
    choice,
    on,
    seed,
    slider,
    text,
    toggle,
    transport,
    upload,
)
from .graph import Canvas, Edge, Node, Point, Square, graph
from .layout import card, column, control_form, dashboard, named, only, row
from .parts import Refresh, live
from .picture import Bits, picture
from .plot import Series, band, bars, level, line, marker, plot, points, trail
from .presets import preset_picker
from .readouts import (
    amount,
    chance,
    credit,
    data_table,
    from_log,
    hint,
    legend,
    maths,
    meter,
    number,
    percent,
    progress,
    readout,
    readouts,
    significant,
    tone_style,
)
