"""Chooses the page for an address."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from jinja2 import Environment, PackageLoader
from markupsafe import Markup

from ..assets import asset_files
from ..content import Course
from ..experiment import lab_class, lab_names
from ..ui.frame import lab_frame
from .assets import asset_url

_LAB_PLACEHOLDER = r'<div class="lab" data-lab="\d+"></div>'


def _labs_in_reading_order(course: Course) -> list[str]:
    taught = (block.name for lesson in course.lessons.values() for block in lesson.labs)
    return list(dict.fromkeys([*taught, *lab_names()]))


TEMPLATES = Environment(
    loader=PackageLoader(__package__), autoescape=True, trim_blocks=True, lstrip_blocks=True
)
TEMPLATES.globals.update(
    asset=asset_url,
    between_labs=lambda html: map(Markup, re.split(_LAB_PLACEHOLDER, html)),
    has_asset=lambda name: name in asset_files(),
    lab_class=lab_class,
    lab_frame=lab_frame,
    labs_in_reading_order=_labs_in_reading_order,
    first_frames={},
    extra_scripts=[],  # rooms add to these two when they are on
    extra_links=[],
)

PLAIN_PAGES = {"labs": "All labs", "glossary": "Glossary", "search": "Search", "progress": "Your progress"}
PAGE_OPTIONS = {"lab", "projector", "theme", "room"}  # the rest of a lab's address is its settings
ABOUT = "An explorable course. Every figure is a live experiment, with the exact answer beside each estimate."
HERO = {"running": "true", "temperature": "2.27", "size": "256"}


@dataclass(frozen=True)
class Page:
    template: str
    title: str
    description: str = ""
    variables: Mapping[str, Any] = field(default_factory=dict)
    labs: list[tuple[Any, ...]] = field(default_factory=list)  # each one's name, settings, view and stages


def choose_page(course: Course, query: Mapping[str, str]) -> Page:
    if "lab" in query:
        name = query["lab"].strip().lower()
        if name not in lab_names():
            return _missing("lab", query["lab"])
        settings = {key: text for key, text in query.items() if key not in PAGE_OPTIONS}
        return Page(
            "lab.html", lab_class(name).title, lab_class(name).summary, {"lab": name}, [(name, settings)]
        )
    if "lesson" in query:
        lesson = course.lessons.get(query["lesson"].strip().lower())
        if lesson is None:
            return _missing("lesson", query["lesson"])
        labs = [(block.name, block.settings, "view", block.stages) for block in lesson.labs]
        return Page("lesson.html", lesson.title, lesson.summary, {"lesson": lesson}, labs)
    if "page" in query:
        name = query["page"]
        return (
            Page(f"{name}.html", PLAIN_PAGES[name], ABOUT) if name in PLAIN_PAGES else _missing("page", name)
        )
    return Page("front.html", course.title, ABOUT, labs=[("ising", HERO, "hero")])


def _missing(kind: str, name: str) -> Page:
    return Page("missing.html", f"No such {kind}", variables={"kind": kind, "asked": name[:80]})
