"""The pieces that need no server."""

from contextlib import suppress
from datetime import datetime
from types import SimpleNamespace

import pytest

from mrf_course.classroom import addresses
from mrf_course.classroom.addresses import Addresses, read_root
from mrf_course.classroom.export import results_csv
from mrf_course.classroom.guesses import BURST, PAUSE, Guesses
from mrf_course.classroom.outline import places
from mrf_course.classroom.results import bars, scores
from mrf_course.classroom.rules import RefusedRequest, read_name
from mrf_course.classroom.service import Classroom
from mrf_course.classroom.startup import about_lessons, where_to_go
from mrf_course.content import load_course
from support.rooms import CHOICE, NUMBER


def test_wrong_codes_are_earned_back_at_a_steady_rate():
    def allowed(address):
        tried = 0
        for _ in range(2 * BURST):
            with suppress(RefusedRequest), guesses.attempt(address):
                tried += 1
                raise RefusedRequest(404, "")
        return tried

    now = 0.0
    guesses = Guesses(lambda: now)
    assert [allowed(each) for each in ("2001:db8::1", "2001:db8::2", "192.0.2.1")] == [BURST, 0, BURST]
    now += 10 * PAUSE
    assert allowed("::ffff:192.0.2.1") == 10
    now += 1e6
    assert allowed("192.0.2.1") == BURST


def test_an_own_secret_replaces_the_kept_one_unless_it_is_short(tmp_path):
    file = str(tmp_path / "rooms.sqlite")
    kept, own = Classroom(file, Addresses()), Classroom(file, Addresses(), "x" * 20)
    assert own.secret == "x" * 20 != kept.secret
    assert own.invitation_key("BCDFGH") != kept.invitation_key("BCDFGH")
    with pytest.raises(ValueError, match="at least 20"):
        Classroom(file, Addresses(), "x" * 19)


def _pool(question, first, latest, students):
    answers = {
        "first_response": first,
        "latest_response": latest,
        "first_correct": False,
        "latest_correct": False,
    }
    return SimpleNamespace(question=question, students=students, **answers)


def test_bars_account_for_every_student(lessons):
    questions = load_course(lessons).questions
    pools = [_pool(NUMBER, str(value), "10", value) for value in range(1, 12)]
    pools += [_pool(CHOICE, "1. Every probability", "2. Only Z", 3), _pool(CHOICE, "2. Old", "2. Only Z", 1)]
    numbers = [(bar.label, bar.first, bar.latest) for bar in bars(questions[NUMBER], pools)]
    assert numbers == [*((str(n), n, 66 * (n == 10)) for n in range(4, 12)), ("Other answers", 6, 0)]
    choices = [(bar.first, bar.latest, bar.correct) for bar in bars(questions[CHOICE], pools)]
    assert choices == [(3, 0, False), (0, 4, True), (1, 0, None)]


def test_numbers_are_pooled_within_tolerance_and_right_ones_are_never_other(tmp_path):
    (tmp_path / "a.md").write_text("```question\nid: q\nprompt: P?\nanswer: 0.198\ntolerance: 0.005\n```")
    question = load_course(tmp_path).questions["q"]
    counts = {"0.198": 1, "0.1978": 1, "0.2": 1, "0.204": 1, "0.8": 5, "0.802": 4}
    pools = [_pool("q", each, each, n) for each, n in (counts | dict.fromkeys("1234567", 4)).items()]
    found = [(bar.label, bar.first, bar.correct) for bar in bars(question, pools)]
    assert found[:2] == [("0.1978 to 0.2", 3, True), ("0.8 to 0.802", 9, False)]
    assert found[-1] == ("Other answers", 5, None)


def test_scores_follow_a_corrected_key(lessons):
    stored_as_wrong = [_pool(CHOICE, "1. Every probability", "2. Only Z", 3), _pool(NUMBER, "0.9", "1", 2)]
    found = scores(stored_as_wrong, load_course(lessons).questions)
    assert [(found[name].first, found[name].latest) for name in (CHOICE, NUMBER)] == [(0, 3), (2, 0)]


def test_a_choice_that_was_moved_keeps_its_votes(lessons):
    pools = [_pool(CHOICE, "1. Only Z", "2. Every probability", 3)]
    moved = bars(load_course(lessons).questions[CHOICE], pools)
    assert [(bar.first, bar.latest) for bar in moved] == [(0, 3), (3, 0)]


@pytest.mark.parametrize(
    ("stored", "right_ones", "mark"),
    [
        ("1. A\n2. B", "A", False),  # tick boxes have become radio buttons
        ("1. A", "A", True),
        ("1. A", "AB", False),
        ("1. B\n2. A", "AB", True),
        ("1. Reworded\n2. B", "AB", None),
        ("1. Reworded\n3. C", "AB", False),
        ("1. Reworded", "AB", False),
    ],
)
def test_ticks_are_marked_by_a_corrected_key_wherever_it_can_tell(tmp_path, stored, right_ones, mark):
    block = f"id: q\nprompt: Which?\nchoices: [A, B, C]\nanswer: {list(right_ones)}"
    (tmp_path / "a.md").write_text(f"```question\n{block}\n```")
    assert load_course(tmp_path).questions["q"].mark(stored) is mark


def test_a_choice_that_was_moved_is_exported_under_one_number(lessons):
    times = dict.fromkeys(["first_received_at", "latest_received_at"], datetime(2026, 1, 1))
    row = _pool(CHOICE, "1. Only Z", "2. Only Z", 1)
    vars(row).update(times, nickname="Ada", attempts=2)
    assert results_csv([row], places(load_course(lessons))).count(b'"2. Only Z"') == 2


def test_a_picture_that_was_moved_keeps_its_votes(tmp_path):
    def asked(folder, *names):
        folder.mkdir()
        for name in names:
            (folder / f"{name}.png").touch()
        choices = [f"![Lattice]({name}.png)" for name in names]
        block = f"id: a\nprompt: Which is cold?\nchoices: {choices}\nanswer: '![Lattice](cold.png)'"
        (folder / "a.md").write_text(f"# A\n```question\n{block}\n```")
        return load_course(folder).questions["a"]

    before, after = asked(tmp_path / "before", "cold", "hot"), asked(tmp_path / "after", "hot", "cold")
    stored = [before.in_words([place]) for place in "01"]
    assert stored == ["1. [cold.png]", "2. [hot.png]"]
    assert [after.mark(words) for words in stored] == [True, False]
    assert [before.mark(words) for words in ("1. ", "2. ")] == [True, False]  # as earlier versions stored


def test_a_right_choice_that_was_reworded_is_still_shown_as_right(lessons):
    pool = _pool(CHOICE, "1. All of it", "2. Just Z", 3)
    pool.latest_correct = True
    *_, wrong, right = bars(load_course(lessons).questions[CHOICE], [pool])
    assert (wrong.first, wrong.correct, right.latest, right.correct) == (3, None, 3, True)


def test_a_nickname_is_what_can_be_seen_of_it():
    assert read_name("\u200fדנה\u2800", "nickname", 30) == "דנה"
    with pytest.raises(RefusedRequest, match="Type a nickname"):
        read_name("\u3164", "nickname", 30)


def test_the_command_warns_of_an_empty_or_faulty_folder(tmp_path, lessons):
    assert "no lesson" in about_lessons(tmp_path)[0]
    (tmp_path / "a.md").write_text("[x](gone.md)")
    assert "mrf-course check" in about_lessons(tmp_path)[0]
    assert about_lessons(lessons) == []


def test_the_experiment_is_the_lab_that_follows_the_question(tmp_path):
    def ask(name, predict):
        return f"```question\nid: {name}\npredict: {predict}\nprompt: How many?\nanswer: 1\n```"

    cool, lab = "[Cool it](lab:temperature=1.5).", "```lab\nname: ising\ntemperature: 3.5\n```"
    blocks = [ask("a", "true"), cool, lab, ask("b", "false"), cool, ask("c", "true"), ask("d", "false")]
    (tmp_path / "lesson.md").write_text("\n\n".join(blocks))
    hot, cold = (f"app?lab=ising&temperature={value}&projector=1" for value in (3.5, 1.5))
    found = places(load_course(tmp_path))
    assert [found[name].experiment for name in "abcd"] == [hot, cold, hot, None]


@pytest.fixture
def laptop(monkeypatch):
    table = {"lo": "127.0.0.1", "docker0": "172.17.0.1", "eth0": "169.254.3.4", "wlan0": "192.168.1.20"}
    adapters = [SimpleNamespace(nice_name=name, ips=[SimpleNamespace(ip=ip)]) for name, ip in table.items()]
    monkeypatch.setattr(addresses.ifaddr, "get_adapters", lambda: adapters)
    monkeypatch.setattr(addresses, "in_container", lambda: False)


def test_students_are_given_an_address_that_they_can_reach(laptop, monkeypatch):
    assert where_to_go(Addresses(prefix="/mrf"), 80)[1].startswith(
        "Students open http://192.168.1.20:80/mrf/app"
    )
    assert Addresses().seen_from("http://localhost:5006") == "http://192.168.1.20:5006"
    assert Addresses().seen_from("https://a.test/mrf") == "https://a.test/mrf"
    assert Addresses(public_url="https://b.test").seen_from("http://localhost:1") == "https://b.test"
    assert "Only this computer" in where_to_go(Addresses("127.0.0.1"), 80)[1]
    monkeypatch.undo()
    monkeypatch.setenv("container", "oci")
    assert "A container cannot see" in where_to_go(Addresses(), 80)[1]
    assert Addresses().seen_from("http://localhost:8080") == "http://localhost:8080"


def test_an_address_is_read_as_people_write_it():
    for text in (
        "https://a.test",
        " HTTPS://A.test/ ",
        "https://a.test/app",
        "https://a.test/mrf/",
        "https://a.test/mrf/app/",
    ):
        assert read_root(text, "/mrf") == "https://a.test/mrf"
    assert read_root("http://[::1]:8/webapp") == "http://[::1]:8/webapp"
    for text in ("a.test", "javascript:alert(1)", "https://a.test:port", "https://a.test/?x=1"):
        with pytest.raises(ValueError, match="not an address"):
            read_root(text)
