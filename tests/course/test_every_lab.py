"""What holds for every lab, tried without a browser on the frames that it would be sent."""

import html
import json
import random
import re
from urllib.parse import parse_qsl, urlencode

import param
import pytest

from mrf_course.experiment import format_setting, lab_class, lab_names, settings_of
from mrf_course.runtime import LabSession, Move
from support.labs import finished, next_frame

pytestmark = pytest.mark.parametrize("name", lab_names())

MOST_OPTIONS = 10


@pytest.fixture(autouse=True)
def no_logged_fault(caplog):
    yield
    assert not [record for record in caplog.get_records("call") if record.levelname == "ERROR"], caplog.text


def extremes(setting):
    if isinstance(setting, param.Boolean):
        return [True, False]
    if isinstance(setting, param.Selector):
        options = list(setting.objects)
        return options if len(options) <= MOST_OPTIONS else [options[0], options[-1]]
    return setting.bounds if isinstance(setting, param.Number) else ["", "<b>&'\""]


def send(session, **message):
    """The HTML on show after a move and a frame of running, checked for what no reader should see."""
    session.apply([Move(count=1, **message)])
    if session.state.running:
        session.advance()
    refusal, session.state.notice = session.state.notice, ""
    frame = next_frame(session)
    assert not frame["notice"], f"drawing failed after {message}"
    markup = "".join(item.get("html", "") for item in frame["items"])
    assert not re.search(
        r"\b(nan|NaN)\b|>[^<]*\b(inf|np\.float64)\b|<b>&", markup + refusal.partition("“")[0]
    ), message
    for item in frame["items"]:
        assert all(low < high for low, high in item.get("ranges", [])), (message, item["label"])
    return markup


def test_it_opens_quietly_and_its_link_reopens_it(name):
    session = LabSession(name)
    send(session, action="press_step")
    reopened = LabSession(name, dict(parse_qsl(session.link, keep_blank_values=True)))
    finished(reopened.state)  # a picture lab finds its lower bound after it opens
    finished(session.state)
    assert (reopened.link, reopened.state.notice) == (session.link, "")


def test_each_setting_goes_to_both_ends_during_a_run(name):
    session = LabSession(name)
    for key, setting in settings_of(lab_class(name)).items():
        for value in [*extremes(setting), setting.default]:
            send(session, settings=urlencode({"running": "true", key: format_setting(value)}))


def test_buttons_pressed_in_any_order_break_nothing(name):
    session, choose = LabSession(name), random.Random(0).choice
    markup = send(session, action="press_reset")
    for _ in range(25):
        assert not re.search(r"<button(?![^>]* (data-|class=|name=))[^>]*>", markup), "a button does nothing"
        buttons = re.findall(r'<(?:button|g) [^>]*data-action="(\w+)" data-arguments="([^"]*)"', markup)
        action, arguments = choose([*buttons, ("press_step", "[]")])
        markup = send(session, action=action, arguments=json.loads(html.unescape(arguments)))


def test_a_bad_link_opens_on_the_defaults_and_says_what_it_ignored(name):
    session = LabSession(name, {"running": "perhaps", "colour": "red"})
    assert session.link == LabSession(name).link
    assert "perhaps" in session.state.notice
    assert "colour" in session.state.notice


def test_rest_changes_nothing_that_the_page_has(name):
    session = LabSession(name)
    send(session, action="press_step")
    session.rest()
    frame = next_frame(session)
    assert (frame["items"], frame.get("skeleton"), frame["notice"]) == ([], None, "")
    send(session, action="press_step")
