"""Slips that Markdown accepts without complaint, though the page would not show what its author meant."""

import re
from collections.abc import Iterator, Sequence

from markdown_it.token import Token

from ..experiment import lab_names
from ..markup.fields import ContentError

_IN_TEXT = {
    r"^\W{2,3}(question|lab)$": "open and close a block with three backticks, ```, on a line of their own",
    r"\\\(.+?\\\)|\\\[[^]]*[=^_][^]]*\\\]": "write maths between dollar signs, as $x$ or $$x$$",
    r"(?<!\\)\$\$": "this $$ is not closed",
    r"(?<!\\)\$( [^$]+|[^$]+ )(?<!\\)\$(?![\d.])": "write maths as $x$, with no space inside the signs",
    r"(?<![\\$])\$(\\[A-Za-z]|[A-Za-z][_^(])[^$]*\Z": "this $ is not closed",
    r"(?a)\w(\*\*?)\w([^*]*\w)?\1\w": "these stars would vanish as emphasis; write \\* or use maths",
    r"\]\(file:|\]\([A-Z]:": "broken link: put the file in the course's folder, and give its name there",
    r"(?<!\\)\]\([^()<\s]+( +[^()\"'\s]+)+\)": "broken link: write a space in an address as %20",
}
# What Markdown reads as maths in $8-$12 and in 8$-12$.
_PRICES = re.compile(r"\$\.?\d[^$\\^_]*\$\.?\d|\d\$[^$\\^_]*\d\$")
_MEANT_LABELS = ("lab", "question", "yaml", "markdown", "md", "text", "python")
_FRONT_MATTER = re.compile(r"\s*[-–—]+ *\n(title|summary|chapter|order):")
_RETYPED = re.compile(r"^\s*[–—•]|: +[“‘]|\w[–—→]\w")


def find_slips(tokens: Sequence[Token], source: str) -> Iterator[ContentError]:
    lines = source.split("\n")
    if (match := _FRONT_MATTER.match(source)) and tokens[0].type != "front_matter":
        line = source.count("\n", 0, match.start(1))
        yield ContentError(line, "front matter stands between two lines of three hyphens, ---")
    for token in tokens:
        start, end = token.map or (0, 0)
        if token.type == "inline":
            text = _without_code_and_maths(token)
            for pattern, advice in _IN_TEXT.items():
                for match in re.finditer(pattern, text, re.M):
                    yield ContentError(start + 1 + text.count("\n", 0, match.start()), advice)
            for line in _prices(token):
                yield ContentError(start + line, "this would be set as maths; write a dollar sign as \\$")
        elif token.type == "container_callout_open":
            marks = (line.strip(" \t>") for line in lines[start + 1 : end + 1])
            if next((mark for mark in marks if mark.startswith(token.markup)), "open").strip(":"):
                yield ContentError(start + 1, f"this call-out is not closed; end it with {token.markup}")


def block_fault(token: Token) -> str:
    """What is wrong with the way that a block of code opens or closes; empty if nothing is."""
    if token.type == "fence" and token.map:
        has_closing_line = token.map[1] - token.map[0] == len(re.findall(".*\n|.+", token.content)) + 2
        if not has_closing_line or re.search(rf"(?m)^{token.markup}\w", token.content):
            return f"this block is not closed; end it with {token.markup}"
    if token.type in ("fence", "code_block") and token.info.strip().lower() not in _MEANT_LABELS:
        if re.search(r"(?m)^ *prompt:", token.content):
            return "this looks like a question; open it with ```question"
        if re.search(rf"(?m)^ *name: *({'|'.join(lab_names())}) *$", token.content):
            return "this looks like a lab; open it with ```lab"
    return ""


def with_retyping_hint(error: ContentError, source: str) -> ContentError:
    """A curly quote or a long dash looks right to the author, so the message must name it."""
    if not _RETYPED.search("".join(source.split("\n")[error.line - 1 : error.line])):
        return error
    hint = 'A word processor may have changed this line: retype its quotes, dashes and arrows as ", - and ->'
    return ContentError(error.line, f"{str(error).rstrip('.')}. {hint}")


def _prices(token: Token) -> Iterator[int]:
    """The lines of a paragraph on which two dollar signs are read as a formula's."""
    parts, line = token.children or [], 1
    for index, part in enumerate(parts):
        if part.type == "math_inline":
            before, after = (
                "".join(each.content for each in side if each.type == "text")
                for side in (parts[max(index - 1, 0) : index], parts[index + 1 : index + 2])
            )
            if _PRICES.search(f"{before[-1:]}${part.content}${after[:2]}"):
                yield line
        line += ("break" in part.type) + part.content.count("\n")


def _without_code_and_maths(token: Token) -> str:
    """Each line stays where it was."""
    text = re.sub(r"(?s)(`+)[^`].*?\1", lambda code: "code" + "\n" * code[0].count("\n"), token.content)
    for part in token.children or ():
        if part.type.startswith("math"):
            written = f"{part.markup}{part.content}{part.markup}"
            text = text.replace(written, "maths" + "\n" * written.count("\n"), 1)
    return text
