import math
import re

import mrf_core as mrf
from mrf_course.content import current_course
from support.oracle import enumerate_model


def quiz_tc():
    return 2 / math.log(1 + math.sqrt(2))


def quiz_magnetization():
    return (1 - math.sinh(2 / 2.0) ** -4) ** (1 / 8)


def quiz_linear_guess():
    return 1 - 2.0 / quiz_tc()


def _chain(edges, table):
    model = mrf.Model(dict.fromkeys(sorted(set("".join(edges))), 2))
    for edge in edges:
        model.add_factor(list(edge), table)
    return model


def takeaway_triangle():
    """What the lesson's own code prints."""
    text = current_course().lessons["takeaways"].path.read_text(encoding="utf-8")
    printed = []
    exec(re.search(r"```python\n(.*?)```", text, re.DOTALL)[1], names := {"print": printed.append})
    assert mrf.belief_propagation(names["model"]).converged
    return dict(zip(("exact", "loopy"), printed, strict=True))


def _pipe():
    return _chain(["AB", "BC", "CD"], [[3, 1], [1, 3]])


def pipe_z():
    return math.exp(enumerate_model(_pipe()).log_z)


def pipe_two_steps():
    return enumerate_model(_pipe().given({"A": 1})).marginals["C"][1]
