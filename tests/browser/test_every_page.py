"""Every page, opened on a laptop in the light theme and then narrowed to a phone in the dark one."""

import pytest
from playwright.sync_api import expect

from mrf_course.content import current_course
from mrf_course.experiment import lab_names
from mrf_course.site.pages import PLAIN_PAGES
from support.reader import PHONE

FIRST, *LATER = ({"lesson": slug} for slug in current_course().lessons)
PAGES = [
    {},
    *({"page": name} for name in PLAIN_PAGES),
    FIRST,
    *(pytest.param(query, marks=pytest.mark.slow) for query in LATER),
]

# TeX that reached the reader as source, in or out of a maths element. PRP$ is a part of speech.
UNSET_MATHS = r"""() => {
  const main = document.querySelector("main").cloneNode(true);
  const broken = [...main.querySelectorAll(".math:not([data-tex]), .katex-error, .katex [style*='#cc0000']")];
  for (const typeset of main.querySelectorAll(".math, pre, code")) typeset.remove();
  const source = main.textContent.match(/(?<!PRP)\$\S*|\\[a-z]{2,}|\{\{/g) ?? [];
  return [...broken.map((e) => e.textContent), ...source];
}"""


@pytest.mark.parametrize("query", PAGES, ids=lambda query: "-".join(query.values()) or "front")
def test_a_page_is_whole_typeset_and_accessible(reader, query):
    page = reader.open(**query)
    for index in range(page.locator(".lab").count()):
        assert reader.lab(index).notice == ""
    expect(page.locator(".math:not([data-tex])")).to_have_count(0)
    assert page.evaluate(UNSET_MATHS) == []
    assert reader.overflow() == []
    assert reader.access_violations() == []

    page.set_viewport_size(PHONE)
    page.click("#theme")
    assert reader.small_text() == []
    assert reader.overflow() == []
    assert reader.access_violations() == []


def test_every_lab_is_taught_in_some_lesson():
    taught = {block.name for lesson in current_course().lessons.values() for block in lesson.labs}
    assert taught == set(lab_names())
