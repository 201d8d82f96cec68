"""A lab that names nothing as left out of its link shows just what the link opens."""

import html
import json
import random
import re

import param
import pytest

from mrf_course.experiment import format_setting, lab_names, settings_of
from mrf_course.experiment.solving import SolvingState
from mrf_course.labs.segmentation.state import SegmentationState
from mrf_course.labs.survey.state import SurveyState
from mrf_course.runtime import LabSession, Move
from mrf_course.runtime.requests import settings_in
from support.labs import finished, next_frame
from support.pictures import shifted_pair
from support.reference import REFERENCE, needs_reference

MOVES = 24
SLOW = {"size": (512, 1024), "chart": ("beta", "solvers"), "levels": (32,), "compare": (True,)}
ACTION = r'[^>]*data-action="(\w+)" data-arguments="([^"]*)"'


def page(session):
    """Every part, once a picture's solver has caught up, and without the time that it took."""
    if isinstance(session.state, SolvingState | SegmentationState | SurveyState):
        finished(session.state)
    drawn = [part.draw() for part in session.parts]
    return [(re.sub(r">[\d.]+ m?s<", "><", str(facts)), data) for facts, data in drawn]


def moves_on_offer(session, rng):
    """By kind, so that a lab's many nodes or settings do not crowd out its one picture."""
    markup = "".join([html.unescape(session.skeleton), *(p.draw()[0].get("html", "") for p in session.parts)])
    settings = settings_of(type(session.state))

    def value(name):
        setting = settings[name]
        if isinstance(setting, param.Selector):
            return rng.choice([each for each in setting.objects if each not in SLOW.get(name, ())])
        if isinstance(setting, param.Number):
            low, high = setting.bounds
            return rng.randint(low, high) if isinstance(setting, param.Integer) else rng.uniform(low, high)
        return not getattr(session.state, name) if isinstance(setting, param.Boolean) else setting.default

    def found(pattern):
        return sorted(set(re.findall(pattern, markup)))

    def acts(tags, *more):
        return [
            Move(action=action, arguments=[*json.loads(html.unescape(arguments)), *more])
            for action, arguments in found(rf"<(?:{tags}) {ACTION}")
        ]

    chosen = [name for name in found(r'data-setting="(\w+)"') if SLOW.get(name) != (True,)]
    kinds = [
        [Move(settings=f"{name}={format_setting(value(name))}") for name in chosen],
        [Move(settings=query) for query in found(r'data-settings="(running=\w+)"')],
        acts("button"),
        acts("g"),
        acts("input", "2"),
        [
            Move(action=action, arguments=[*json.loads(html.unescape(arguments)), html.unescape(option)])
            for action, arguments, options in found(rf"<select {ACTION}(.*?)</select>")
            for option in re.findall(r'value="([^"]*)"', options)
            if "photograph" not in option
        ],
        [Move(action=name, arguments=[[(1, 1), (2, 9)], True]) for name in found(r'"stroke": "(\w+)"')],
        [Move(action=name, arguments=[2, 9]) for name in found(r'"press": "(\w+)"')],
        [Move(action=name, arguments=[shifted_pair(2)[0]]) for name in found(r'data-upload="(\w+)"')],
    ]
    return [kind for kind in kinds if kind]


@pytest.mark.parametrize("name", [name for name in lab_names() if name != "quiz"])  # which has no moves
def test_whatever_a_link_leaves_out_is_named(name, caplog):
    session, rng = LabSession(name), random.Random(0)
    assert not session.state.not_in_link
    for _ in range(MOVES):
        session.apply([move := rng.choice(rng.choice(moves_on_offer(session, rng)))])
        if session.state.running:
            session.advance()
        named = session.state.not_in_link
        if named and rng.random() < 0.5:
            continue
        shown = None if named else page(session)
        reopened = LabSession(name, settings_in(session.link))
        if named:  # or nothing more would be compared
            session = reopened
        else:
            assert shown == page(reopened), (move, session.link)
    assert not [record for record in caplog.records if record.levelname == "ERROR"], caplog.text


@needs_reference
@pytest.mark.parametrize(
    ("name", "shown"), [("ising", "1.80"), ("denoising", "3,317.9"), ("builder", "3.401")]
)
def test_a_released_link_opens_whole(name, shown):
    samples = (REFERENCE / "released" / "README.md").read_text(encoding="utf-8")
    settings = settings_in(re.search(rf"`/app\?lab={name}&([^`]+)`", samples)[1])
    session = LabSession(name, settings)
    finished(session.state)
    frame = next_frame(session)
    assert frame["notice"] == ""
    assert settings.items() <= settings_in(frame["link"]).items()
    assert shown in "".join(item.get("html", "") for item in frame["items"])
