"""The box around a lab, the same on every host. assets/js/lab.js fills it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple
from urllib.parse import urlencode

import htpy as h
from markupsafe import Markup

from ..experiment import lab_class
from .figure import Showing, figure_rules, shown_in


class FirstFrame(NamedTuple):
    """A lab as it opens, drawn ahead of a host that is slow to start."""

    address: str  # of its packet
    skeleton: str = ""
    html: str = ""  # the skeleton with its HTML parts filled in, if the page is to come with them
    still: bool = False  # it has no live part


def lab_frame(
    name: str,
    settings: Mapping[str, str] | None = None,
    view: str = "view",
    stages: Sequence[Showing] = (),
    *,
    slot: int | None = None,
    alone: bool = False,
    compiling: Sequence[str] = (),
    first: FirstFrame | None = None,
) -> h.Renderable:
    """A lab with a `slot` stands on one of the site's pages, so it has an address and can offer links."""
    lab, query = lab_class(name), urlencode(settings or {})
    address = f"app?lab={name}&{query}".rstrip("&")
    links = [
        alone and h.span(".hint.not-in-link"),
        h.button(".take-back", type="button", hidden=True, title="Return to your own work")["Back to mine"],
        h.button(".copy-link", type="button")["Copy link"],
        not alone and h.a(href=address, data_option="")["Open the whole lab" if stages else "Open alone"],
        h.a(href=f"{address}&projector=1", data_option="projector=1")["Projector"],
    ]
    starting = "The server has just started, and is still compiling the kernels for: "
    waiting = h.p(".waiting")[
        "Opening the lab…", bool(compiling) and [h.br, starting, ", ".join(compiling), "."]
    ]
    return h.div(
        ".lab",
        {"data-lab": slot, "data-name": name, "data-view": view, "data-own-settings": query},
        data_stage=0 if stages else None,
        data_first_frame=first.address if first else None,
        data_still=bool(first and first.still),
        data_figure_shows=" ".join(shown_in(stages)),
        role="group",
        aria_label=f"Lab: {lab.title}",
        aria_busy="true",
    )[
        bool(stages) and h.style[Markup(figure_rules(slot or 0, stages))],
        h.div(".lab-bar")[(h.h1 if alone else h.p)(".lab-title")[lab.title], slot is not None and links],
        h.div(".lab-body", data_skeleton=first.skeleton)[Markup(first.html)]
        if first and first.html
        else h.div(".lab-body")[waiting],
        h.p(".on-paper.hint")[f"A live experiment. {lab.summary}"],
        h.div(".notice")[h.span(role="status"), h.button(type="button")["Dismiss"]],
        h.dialog(aria_label="Copy")[
            h.form(method="dialog")[
                h.label["Copy this text", h.textarea(readonly=True)], h.p(".hint"), h.button["Close"]
            ]
        ],
    ]
