"""A move from a page that is behind its lab does what the reader meant, or is refused."""

import pytest

from mrf_course.experiment.state import OUT_OF_DATE
from mrf_course.runtime.requests import Move
from mrf_course.runtime.session import MAX_EDITIONS, LabSession
from support.labs import next_frame


def page_of(session):
    """Makes moves from the page as it is now, however the lab goes on."""
    (edition,) = {item["edition"] for item in next_frame(session)["items"] if "html" in item}

    def make(*calls):
        session.apply([Move(action=name, arguments=rest, edition=edition) for name, *rest in calls])
        return session.state

    return make


def people():
    return LabSession("builder", {"model": "people"})


def titles(state):
    return [state.drawing.title(factor) for factor in state.drawing.factors]


def test_a_state_is_followed_by_its_name_and_a_variable_through_a_new_name():
    session = people()
    page_of(session)(("set_states", 1, "a, b, c"))
    late = page_of(session)
    state = late(("rename", 1, "Sky"), ("set_states", 1, "c, b, a"), ("observe", 1, "0"))
    assert (state.drawing.evidence, state.notice) == ({"Sky": "a"}, "")
    assert late(("set_states", 1, "c, a"), ("observe", 1, "1")).notice == OUT_OF_DATE
    assert state.drawing.evidence == {"Sky": "a"}
    assert not late(("observe", 1, "-1")).drawing.evidence


def test_evidence_chosen_before_new_names_are_shown_follows_the_renaming():
    state = page_of(people())(("set_states", 2, "lo, mid, hi"), ("observe", 2, "0"), ("observe", 2, "1"))
    assert (state.drawing.evidence, state.notice) == ({"C": "mid"}, "")


def test_delete_takes_only_what_is_both_shown_and_selected():
    session = people()
    before, late = titles(session.state), page_of(session)
    first, other = before.index("ψ(A, B)"), before.index("ψ(C, D)")
    assert "nothing was deleted" in late(("select_factor", other), ("remove_factor", first)).notice
    late(("select_factor", first), ("remove_factor", first))
    state = late(("select_factor", other), ("remove_factor", first))
    assert titles(state) == [title for title in before if title != "ψ(A, B)"]
    assert (titles(state)[state.factor], state.notice) == ("ψ(C, D)", OUT_OF_DATE)


def test_edits_follow_what_a_deletion_has_renumbered_and_spare_a_namesake():
    session = people()
    other, late = titles(session.state).index("ψ(C, D)"), page_of(session)
    late(("select_variable", 0), ("remove_variable", 0), ("add_variable",), ("set_states", 3, "1, 0"))
    state = late(("move", "1", 0.5, 0.5), ("set_entry", other, 0, "7"))
    assert state.drawing.variables[0][:4] == ("B", ("0", "1"), 50, 50)
    assert state.drawing.factors[titles(state).index("ψ(C, D)")].entries[1] == 7
    drawing = state.drawing
    assert late(("rename", 0, "Sky")).notice == OUT_OF_DATE
    late(("pick", True), ("select_variable", 0), ("select_variable", 2), ("add_factor",))
    assert state.drawing == drawing


def test_a_long_drag_and_a_reopened_lab_keep_their_edition():
    session = people()
    late = page_of(session)
    for step in range(2 * MAX_EDITIONS):
        assert not late(("move", "0", step % 100 / 100, step // 100)).notice
    edition = next(item["edition"] for item in next_frame(session)["items"] if "html" in item)
    reopened = LabSession("builder", {"model": session.state.model})
    reopened.apply([Move(action="observe", arguments=[0, "1"], edition=edition)])
    assert reopened.state.drawing.evidence == {"A": "1"}


@pytest.mark.parametrize(
    ("lab", "setting", "call"),
    [
        ("builder", "model=students", ("set_entry", 0, 0, "7")),
        ("factors", "model=students", ("edit", "AB", 0, "7")),
        ("independence", "model=chain", ("edit", "AB", 0, "7")),
        ("gaussian", "model=pair", ("edit", "AA", "7")),
        ("elimination", "model=chain", ("take", "B")),
        ("clinic", "case=2", ("suspect_line", 20)),
        ("survey", "party=true", ("toggle_hidden", 0)),
    ],
)
def test_a_move_on_a_model_that_has_been_replaced_is_refused(lab, setting, call):
    session = LabSession(lab)
    late = page_of(session)
    session.apply([Move(settings=setting)])
    link = session.link
    assert (late(call).notice, session.link) == (OUT_OF_DATE, link)
    assert not page_of(session)(call).notice
