import random
import re
import time

import pytest

from mrf_course.content import check, check_course, current_course, report_check
from mrf_course.content.search import search
from mrf_course.site.pages import TEMPLATES
from support.documented import documented_lesson

LAB = "```lab\nname: ising\n```\n"


def question(body, name="q"):
    return f"```question\nid: {name}\nprompt: Why?\n{body}\n```\n"


def test_the_documented_examples_pass_the_check(write, tmp_path, capsys):
    lesson = write(cold=documented_lesson()).lessons["cold"]
    assert (lesson.title, lesson.chapter, lesson.sections) == ("A cold lattice", 5, (("cooling", "Cooling"),))
    assert [(lab.name, lab.settings) for lab in lesson.labs] == [("ising", {"temperature": "3.5"})]
    assert (
        'data-for-lab="0" data-settings="temperature=1.5&amp;running=true">cool it to 1.5</button>'
        in lesson.html
    )
    assert report_check(tmp_path) == 0
    assert capsys.readouterr().out == "No problems: 1 lesson, 1 lab, 4 questions.\n"


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: ("\n \n" + text.replace("\n", " \n").rstrip()).encode(),
        lambda text: text.replace("\n  ", "\n\xa0\xa0").replace("id: ", "id:\xa0").encode(),
        lambda text: text.replace("\n    ", "\n\t\t").replace("\n  ", "\n\t").encode(),
    ],
    ids=["windows", "old-mac", "stray-space", "pasted", "tabs"],
)
def test_a_lesson_is_the_same_however_it_was_saved(write, save):
    course = write(clean=documented_lesson())
    clean = course.lessons["clean"]
    saved = write(clean=save(documented_lesson())).lessons["clean"]
    assert (saved.html, saved.title, saved.problems) == (clean.html, clean.title, ())


def test_plain_files_make_a_course(write):
    course = write({"week10.md": "Text.", "Week 2.md": "# Second\n## Part", "README.md": "", "_draft.md": ""})
    assert [(each.slug, each.title) for each in course.lessons.values()] == [
        ("week-2", "Second"),
        ("week10", "Week10"),
    ]
    assert [(chapter.number, chapter.title) for chapter in course.chapters] == [(1, "Lessons")]
    assert "<h1" not in course.lessons["week-2"].html
    assert not course.problems


def test_chapters_and_order_come_from_front_matter(write):
    course = write(
        {"course.yaml": "title: Mine\nchapters:\n- title: One\n- title: Two\n- title: Empty"},
        a="---\nchapter: 2\norder: 10\n---",
        b="---\nchapter: 2\norder: 2\n---",
        c="---\nchapter: 1\n---",
        d="",
    )
    outline = [(chapter.title, [each.slug for each in chapter.lessons]) for chapter in course.chapters]
    assert (course.title, outline) == ("Mine", [("One", ["c"]), ("Two", ["b", "a"]), ("More lessons", ["d"])])


def test_a_chapter_card_has_the_picture_of_the_lab_that_it_names_or_none(write):
    outline = "chapters:\n- {title: A, picture: Ising}\n- {title: B}\n- {title: C, picture: cat.png}"
    lessons = {f"l{number}": f"---\nchapter: {number}\n---" for number in (1, 2, 3)}
    course = write({"course.yaml": outline}, **lessons)
    cards = TEMPLATES.get_template("parts.html").module.chapter_tiles(course)
    assert re.findall(r"thumbnails/([\w.-]+)", cards) == ["ising-light.webp", "ising-dark.webp"]
    assert [(each.line, "must name a lab" in each.message) for each in course.problems] == [(4, True)]


def test_the_course_is_kept_until_a_file_changes(write, tmp_path, monkeypatch):
    monkeypatch.setenv("MRF_LESSONS", str(tmp_path))
    write(a="![](p.png)")
    assert current_course() is current_course()
    assert current_course().problems
    write({"p.png": b"png"})
    assert (current_course().problems, current_course().files) == ((), {"p.png"})
    write(a="# Renamed")
    assert current_course().lessons["a"].title == "Renamed"


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("<script>1</script>", "&lt;script&gt;1&lt;/script&gt;"),
        ("[x](javascript:alert(1))", "[x](javascript:alert(1))"),
        ("$a<b_1*c_2*d$ for $5 or $6", '<span class="math">a&lt;b_1*c_2*d</span> for $5 or $6'),
        ("$x$, <y>", '<span class="unbroken"><span class="math">x</span>,</span> &lt;y&gt;'),
        ("$$\nx\n$$", '<div class="math display">x</div>'),
        ("{{z: 1,200}} $\\frac{{{z: 1,200}}}{2}$", '1,200 <span class="math">\\frac{1{,}200}{2}</span>'),
        ("## B\n[x](a.md#b)", '<a href="?lesson=a#b">'),
        ("## B\n## B", '<h2 id="b-2">'),
        (
            "::: derivation On $x$\nText\n:::",
            '<summary>On <span class="math">x</span></summary>\n<p>Text</p>\n</details>',
        ),
        ("```python\nimport x\n```", '<span class="kn">import</span>'),
        ("`\\(x\\)` and `$$`, \\[1\\], $f[a](b + c)$", "<code>$$</code>, [1]"),
        (question("choices: [$5, $6]  # dollars\nanswer: $5"), "<span>$6</span>"),
        (question("choices: ['$P(A, B)$', '(0, 1]', '[0, 1)']\nanswer: (0, 1]"), "P(A, B)"),
        ("a[^1]\n\n[^1]: b", 'class="footnote-ref"'),
        (question("choices: [Yes, No]\nanswer: No"), "<span>No</span>"),
    ],
)
def test_markdown(write, text, html):
    course = write(a=text)
    assert html in course.lessons["a"].html
    assert not course.problems


def test_a_figure_with_a_wrong_name_is_told_the_right_ones(write, tmp_path):
    write(one="```lab\nname: explorer\nparts: graph\n```\n\n```lab\ncontrols: [heat]\n```\n")
    (problem,) = check_course(tmp_path).problems
    assert (problem.line, "“heat”" in problem.message, "temperature" in problem.message) == (6, True, True)


def test_a_phrase_keeps_its_colons_and_builds_on_the_earlier_ones(write):
    text = "```lab\nname: gaussian\n```\n[a](lab:edits=AB:0) [b](lab:value=-1.5)"
    assert write(a=text).lessons["a"].lab_phrases[1].settings == {"edits": "AB:0", "value": "-1.5"}


def test_a_phrase_sets_the_nearest_lab_of_its_section(write):
    phrase, padding = "[x](lab:running=true)\n\n", "text\n\n" * 9
    text = f"## A\n{LAB}{padding}{phrase}## B\n{LAB}{padding}{phrase}```lab\nname: explorer\n```\n"
    text += "[x](lab:ising?running=true)\n\n## C\n" + padding + phrase + "## D\n" + LAB
    assert re.findall(r'data-for-lab="(\d)"', write(a=text).lessons["a"].html) == ["0", "2", "1", "2"]


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("\n```lab\nname: isnig\n```", 3, "unknown lab “isnig”"),
        ("```lab\nname: ising\n\nheat: 2\n```", 4, "no setting “heat”"),
        ("```lab\nname: ising\ntemperature: 99\n```", 3, "must be a number from"),
        ("```lab\nname: ising\nname: ising\n```", 3, "given twice"),
        ("::: note\n" + LAB + ":::", 2, "cannot stand inside"),
        (LAB + "one $a +\nb$ two\n[x](lab:temperature=-1)", 6, "must be a number from"),
        ("[x](lab:temperature=1)", 1, "sets a lab"),
        ("[x](?lab=ising&temperature=-1)", 1, "must be a number from"),
        (question("choices: [a, b]"), 2, "no right answer"),
        (question("choices: [a, b]\nanswer: c"), 5, "no right answer"),
        (question("choices:\n- wrong: a\n- wrong: b"), 2, "no right answer"),
        (question(""), 2, "no right answer"),
        (question("answer: 1,234"), 4, "two ways"),
        (question("answer: 1\ntolerance: -1"), 5, "negative"),
        (question("answer: 1\ntolerence: 1"), 5, "unknown key"),
        (question("answer: 1\nexplanation: a: b"), 5, "not valid YAML"),
        (question("answer: 1\nexplanation: *so* what"), 5, "a star"),
        (question("answer: 1\nmistakes:\n- answer: 1\n  why: x"), 6, "within tolerance"),
        (question("answer: " + "[" * 500 + "]" * 500), 4, "nested"),
        (question("graph: A-B\nanswer: C"), 5, "not among the nodes"),
        (question("answer: 1") + question("answer: 2"), 7, "repeated id “q”, first used at a.md:2"),
        (question("answer: 1\nreview: ?lesson=nowhere"), 5, "no lesson “nowhere”"),
        (question("answer: 1").replace("question", "qestion"), 1, "looks like a question"),
        ("text\n[x](?lesson=b#nothing)", 2, "no section “nothing”"),
        ("\n\n[x](#nothing)", 3, "no section"),
        ("![x](missing.png)", 1, "no file"),
        ("![x](../outside.png)", 1, "no file"),
        ("", 1, "empty"),
        ("::: sumary\n:::", 1, "no call-out"),
        ("a\n{{z: about 3}}", 2, "one number"),
        ("---\nchapter: five\n---", 2, "whole number"),
        (question("answer: 1").replace("Why?", "Why state #2?"), 3, "drops what follows"),
        (question("answer: 1").replace("Why?", "Give the # states."), 3, "drops what follows"),
        (question("answer: 1").replace("Why?", "What # of states?"), 3, "drops what follows"),
        (question("answer: 1").replace("Why?", '"Why $\\theta$?"'), 3, "between double quotes"),
        (question("choices: [$P(A, B)$, $P(A)$]\nanswer: $P(A)$"), 4, "a comma splits $P(A, B)$"),
        (question("choices: [“Yes, always”, “No”]\nanswer: “No”"), 4, "a comma splits “Yes, always”"),
        (question("choices: [1,024, 2,048, 512]\nanswer: 512"), 4, "a comma splits 1,024"),
        (question("choices: [0,25, 1,5, 2]\nanswer: 2"), 4, "a comma splits 0,25"),
        (question("answer: “1”"), 4, "word processor"),
        (question("graph: A–B\nanswer: A"), 4, "word processor"),
        (question("choices:\n  – a\n  – b"), 5, "word processor"),
        (question("answer: 1").replace("id:", "Id:"), 2, "unknown key “Id”"),
        ("\n```question\nid: q\n\nText.", 2, "block is not closed"),
        ("```python\nx = 1\n\n" + question("answer: 1"), 1, "block is not closed"),
        (LAB.replace("lab", "labs"), 1, "looks like a lab"),
        (LAB.replace("`", "‘"), 1, "three backticks"),
        ("\n::: derivation\nText.\n\n## Next", 2, "call-out is not closed"),
        ("::: note\nText.\n\n::: summary\nText.\n:::", 1, "call-out is not closed"),
        ("—\ntitle: From Word\n—\n", 1, "three hyphens"),
        ("---\ntitle: Open\n\nText.", 1, "three hyphens"),
        ("a `b\nc` $d$\n\\(x\\)", 3, "between dollar signs"),
        ("a\n$ x_i $", 2, "no space inside"),
        ("a\n\n$$\nx = 2\n\nText.", 3, "$$ is not closed"),
        ("a\nIt costs $8-$12.", 2, "dollar sign"),
        ("From 8$-12$.", 1, "dollar sign"),
        ("a\nSo 2**3 + 2**4 = 24.", 2, "stars would vanish"),
        (question("choices: [2*3*4, b]\nanswer: b"), 4, "stars would vanish"),
        (question("answer: 1\nexplanation: Pay $5/$10."), 5, "dollar sign"),
        ("a\nSo $\\alpha is small.", 2, "$ is not closed"),
        ("\n\na $x$\nb $\\frac{1}{2$", 4, "broken maths"),
        ("a\n\n$$\n\\left( x\n$$", 3, "broken maths"),
        ("| a |\n|---|\n| b |\n| $x^1^2$ |", 4, "Double superscript"),
        ("::: note On $\\alhpa$\n:::", 1, "\\alhpa"),
        (question("choices:\n- wrong: a\n- right: b\n  why: So $\\sumx$."), 7, "\\sumx"),
        ("![x](my figure.png)", 1, "%20"),
        ("![x](C:\\Users\\me\\figure.png)", 1, "course's folder"),
        ("ok\ncafé".encode("cp1252"), 2, "UTF-8"),
        ("ok".encode("utf-16"), 1, "UTF-8"),
        pytest.param("x" * 1_000_001, 1, "limit", id="huge"),
    ],
)
def test_a_problem_has_its_file_and_line_and_spares_other_lessons(write, tmp_path, text, line, message):
    course = write(a=text, b=question("answer: 1", "fine"))
    [problem] = check_course(tmp_path).problems
    assert (problem.path, problem.line) == (tmp_path / "a.md", line)
    assert message in problem.message
    assert (course.lessons["b"].question_ids, course.lessons["b"].problems) == (("fine",), ())
    assert report_check(tmp_path) == 1


def test_maths_is_checked_in_the_quiz_and_the_glossary_and_sound_maths_passes(write, tmp_path):
    sound = r"\$8-\$12, $5 or $6, 2$\times$3, 10$^3$, $1$-$2$, `$8-$12`, $\operatorname*{argmax}_x é$"
    write(
        {"glossary.yaml": "Z: A sum.\nE: $x_$", "_quiz.md": question("answer: 1\nexplanation: $&$")}, a=sound
    )
    found = [(each.path.name, each.line) for each in check_course(tmp_path).problems]
    assert found == [("_quiz.md", 5), ("glossary.yaml", 2)]


def test_a_broken_lesson_shows_its_problems_and_the_rest_of_itself(write):
    html = write(a="Kept.\n\n" + question("answer: 1") + question("answer: 2")).lessons["a"].html
    assert "Line 9: repeated id" in html
    assert "Kept." in html
    assert html.count("<form") == 1


@pytest.mark.parametrize("seed", range(4))
def test_a_damaged_lesson_is_read_or_reported_and_spares_its_neighbour(write, seed):
    rng, pieces = random.Random(seed), re.split(r"(\s)", documented_lesson())
    junk = [*"[]{}:-|>&*!#$'\"\0\t\n", "```", ":::", "---", "{{", "1e999", "-1", "id:", "<script>", "\n  - "]
    reported = 0
    for _ in range(60):
        damaged, at = pieces.copy(), rng.randrange(len(pieces))
        damaged[at : at + rng.choice([0, 1, 1, 9, 9999])] = rng.choices(junk, k=rng.randrange(3))
        text = "".join(damaged)
        course = write(damaged=text, sound="# Sound\n" + LAB)
        assert len(course.lessons["sound"].labs) == 1
        assert "<script>" not in course.lessons["damaged"].html
        for problem in course.problems:
            assert problem.path.name == "damaged.md"
            assert 1 <= problem.line <= text.count("\n") + 1
        reported += bool(course.problems)
    assert reported


def test_a_file_with_the_wrong_ending_is_named(write):
    course = write({"week.md.txt": "# A", "course.yml": "title: Mine", "notes.txt": ""}, a="Text.")
    assert [(each.path.name, each.message.split()[-1]) for each in course.problems] == [
        ("course.yml", "course.yaml"),
        ("week.md.txt", "week.md"),
    ]


def test_a_slow_check_says_why(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(check, "SILENT_SECONDS", 0)
    monkeypatch.setattr(check, "check_course", lambda folder: time.sleep(0.5) or check_course(folder))
    report_check(tmp_path)
    assert "compiles" in capsys.readouterr().err


def test_an_empty_folder_fails_the_check(tmp_path):
    assert report_check(tmp_path) == report_check(tmp_path / "missing") == 1


def test_the_glossary_links_to_where_a_term_is_defined(write):
    course = write({"glossary.yaml": "Mode (MAP): The top of $P$."}, a="# A\n## Peaks\nThe **MAP** is high.")
    assert 'href="?lesson=a&amp;term=map">A</a>' in course.glossary_html


def test_search_ranks_headings_first_and_finds_no_answers(write):
    text = "## Other\nA neighbour's <clique>.\n## Cliques\nSets.\n" + question(
        "answer: 1\nexplanation: secret"
    )
    course = write(a=text)
    assert [hit.address for hit in search(course, "what is a CLIQUE?")] == [
        "?lesson=a#cliques",
        "?lesson=a#other",
    ]
    [hit] = search(course, "neighbors cliq")
    assert hit.excerpt == "A <mark>neighbour</mark>’s &lt;<mark>clique</mark>&gt;."
    assert search(course, "secret") == search(course, "  ") == []


def test_a_quiz_with_no_title_is_named_after_its_file(write):
    assert write(_quiz=question("answer: 1"), one="Text.").quiz.title == "Quiz"
