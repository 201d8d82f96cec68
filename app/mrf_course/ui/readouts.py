"""Numbers, tables and notes, in the course's one way of showing each."""

import math
from collections.abc import Callable, Iterable, Sequence

import htpy as h

_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def tone_style(tone: str) -> str:
    """A tone is a colour of tokens.css by name: exact, estimate, state-0, state-1, series-1, …"""
    return f"--tone:var(--{tone})"


def number(value: float | None, decimals: int = 3, *, signed: bool = False) -> str:
    """With a true minus sign and no "-0"; a dash for no value; scientific when it is very large."""
    if value is None or math.isnan(value):
        return "—"
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    if abs(value) >= 1e12:
        return _scientific(value)
    return f"{value:{'+' if signed else ''}z,.{decimals}f}".replace("-", "−")


def significant(value: float, decimals: int = 3) -> str:
    """Like `number`, but in powers of ten where fixed decimals would show it as 0, or run very long."""
    if value == 0 or not math.isfinite(value) or 10 ** (1 - decimals) <= abs(value) < 1e9:
        return number(value, decimals)
    return _scientific(value)


def percent(share: float | None) -> str:
    return "—" if share is None else f"{share:.1%}"


def chance(value: float | None) -> str:
    """A probability in a column of them. Only an impossible state reads as zero."""
    return "<.0001" if value is not None and 0 < value < 5e-5 else number(value, 4)


def amount(value: float) -> str:
    """A weight, without the zeros that would pad a whole number."""
    text = significant(value, 0 if value >= 1e5 else 3)
    return text.rstrip("0").rstrip(".") if "." in text and "×" not in text else text


def from_log(log: float, show: Callable[[float], str] = amount) -> str:
    """The number with this logarithm, left as a power where a float could not hold it."""
    return f"exp({number(log, 1)})" if 700 < abs(log) < math.inf else show(math.exp(log))


def _scientific(value: float) -> str:
    mantissa, exponent = f"{value:.2e}".split("e")
    return f"{mantissa.replace('-', '−')}×10{str(int(exponent)).translate(_RAISED)}"


def readout(
    label: h.Node, value: h.Node, *, exact: h.Node = None, tone: str = "", name: str | None = None
) -> h.Node:
    """A labelled value, with the exact answer beside it where there is one."""
    tone = tone or ("estimate" if exact else "")
    return h.div(".readout", data_shows=name)[
        h.dt[label],
        h.dd(style=tone_style(tone) if tone else None)[value, exact and h.small(".exact")["exact ", exact]],
    ]


def readouts(*children: h.Node) -> h.Node:
    return h.dl(".readouts")[children]


def meter(share: float, tone: str = "estimate", *, exact: float | None = None) -> h.Node:
    """A bar from 0 to 1, with a tick at the exact value. It is decoration: give the number too."""
    tick = exact is not None and h.i(style=f"--at:{exact:.4f}")
    return h.span(".meter", style=f"{tone_style(tone)};--share:{share:.4f}", aria_hidden="true")[tick]


def progress(label: str, done: float) -> h.Node:
    return h.label(".progress")[label, h.progress(max=1, value=f"{done:.3f}")]


def data_table(headings: Sequence[h.Node], rows: Iterable[Sequence[h.Node]], *, label: str) -> h.Node:
    """The first cell heads its row. A table taller than its card scrolls."""
    return h.div(".scroll", tabindex=0, role="group", aria_label=label)[
        h.table(".data")[
            h.thead[h.tr[(h.th(scope="col")[heading] if heading else h.td for heading in headings)]],
            h.tbody[
                (h.tr[h.th(scope="row")[cells[0]], (h.td[cell] for cell in cells[1:])] for cells in rows)
            ],
        ]
    ]


def legend(*keys: tuple[str, str, h.Node]) -> h.Node:
    """Each key is (shape, tone, label); the shapes are line, dashed, dot, box, outline and ring."""
    return h.div(".legend")[
        (h.span[h.i(class_=shape, style=tone_style(tone)), label] for shape, tone, label in keys)
    ]


def hint(*children: h.Node) -> h.Node:
    return h.p(".hint")[children]


def credit(text: h.Node) -> h.Node:
    return h.p(".credit")[text]


def maths(tex: str, *, display: bool = False) -> h.Node:
    return h.div(".math.display")[tex] if display else h.span(".math")[tex]
