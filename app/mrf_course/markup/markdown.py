"""The Markdown of lessons: what it parses and the HTML that each part becomes."""

import re
from collections.abc import Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.common.utils import escapeHtml
from markdown_it.token import Token
from markupsafe import Markup, escape
from mdit_py_plugins.container import container_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.front_matter import front_matter_plugin
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

CALLOUTS = {
    "objectives": "What you will learn",
    "summary": "Summary",
    "derivation": "Derivation",
    "reading": "Further reading",
    "note": "Note",
    "definition": "Definition",
    "theorem": "Theorem",
    "prerequisites": "Before you start",
}
_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(,\d{3})+(?!\d)")


def slugify(text: str) -> str:
    return re.sub(r"\W+", "-", re.sub("['’]", "", text.lower())).strip("-")


def plain_text(token: Token) -> str:
    parts = (" " if "break" in child.type else child.content for child in token.children or ())
    return "".join(parts).strip()


def callout_parts(token: Token) -> tuple[str, str]:
    kind, _, title = token.info.strip().partition(" ")
    return kind.lower(), title.strip()


def tex_of(formula: Token) -> str:
    # TeX would set a space after the commas of 7,201,840.
    return _THOUSANDS.sub(lambda number: number[0].replace(",", "{,}"), formula.content.strip())


def is_display(formula: Token) -> bool:
    return formula.type != "math_inline"


def _maths(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    token = tokens[index]
    tex = escape(tex_of(token))
    if token.block:
        return f'<div class="math display">{tex}</div>\n'
    maths = f'<span class="math{" display" if is_display(token) else ""}">{tex}</span>'
    return '<span class="unbroken">' * _ends_short_formula(tokens, index + 1) + maths


def _text(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    text = escapeHtml(tokens[index].content)
    return f"{text[0]}</span>{text[1:]}" if _ends_short_formula(tokens, index) else text


def _ends_short_formula(tokens: Sequence[Token], index: int) -> bool:
    """A browser would start a line with the stop after a formula. A long formula must stay free to break."""
    if not 0 < index < len(tokens):
        return False
    formula, after = tokens[index - 1], tokens[index]
    short = formula.type == "math_inline" and len(formula.content) <= 40
    return short and after.type == "text" and after.content.startswith(tuple(".,;:?)"))


def _code(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    token = tokens[index]
    try:
        code = highlight(token.content, get_lexer_by_name(token.info.strip()), HtmlFormatter(nowrap=True))
    except ClassNotFound:
        code = escape(token.content)
    return f'<pre class="highlight" tabindex="0"><code>{code}</code></pre>\n'


def _callout(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    token = tokens[index]
    if token.nesting < 0:
        opening = next(tokens[i] for i in reversed(range(index)) if tokens[i].level == token.level)
        return "</details>\n" if callout_parts(opening)[0] == "derivation" else "</aside>\n"
    kind, title = callout_parts(token)
    heading = Markup(MARKDOWN.renderInline(title)) or CALLOUTS.get(kind, "")
    if title and kind in ("definition", "theorem"):
        heading = f"{CALLOUTS[kind]}: " + heading
    if kind == "derivation":
        return Markup('<details class="callout derivation"><summary>{}</summary>\n').format(heading)
    return Markup('<aside class="callout {}"><p class="callout-title">{}</p>\n').format(kind, heading)


def _build() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False, "typographer": True})
    # The default would read the end of `lab:edits=AB:0` as a port.
    normalise = parser.normalizeLink
    vars(parser)["normalizeLink"] = lambda url: url if url.startswith("lab:") else normalise(url)
    parser.enable(["table", "strikethrough", "smartquotes"])
    parser.use(front_matter_plugin).use(footnote_plugin, inline=False)
    parser.use(dollarmath_plugin, allow_labels=False, allow_space=False, double_inline=True)
    parser.use(container_plugin, "callout", validate=lambda info, _: bool(info.strip()), render=_callout)
    for name in ("math_inline", "math_inline_double", "math_block"):
        parser.add_render_rule(name, _maths)
    parser.add_render_rule("text", _text)
    parser.add_render_rule("fence", _code)
    parser.add_render_rule("table_open", lambda *_: '<div class="table" tabindex="0"><table>\n')
    parser.add_render_rule("table_close", lambda *_: "</table></div>\n")
    return parser


MARKDOWN = _build()


def render_markdown(text: str) -> Markup:
    """For text that the program writes itself; a lesson's text goes through `Prose`."""
    return Markup(MARKDOWN.render(text))
