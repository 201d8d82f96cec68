import htpy as h
import numpy as np

from mrf_core import datasets

from ... import ui
from ...ui.training import score_line, score_plot, training_dashboard
from .state import SENTENCES, SHOWN_TAGS, CrfState, commonest_first, corpus

TAG_NAMES = {
    "$": "currency sign",
    "''": "quotation mark",
    "(": "opening bracket",
    ")": "closing bracket",
    ",": "comma",
    "-": "dash",
    ".": "full stop, ? or !",
    "...": "ellipsis",
    ":": "colon or the like",
    "CC": "conjunction",
    "CD": "number",
    "DT": "determiner",
    "EX": "“there” in “there is”",
    "FW": "foreign word",
    "IN": "preposition",
    "JJ": "adjective",
    "JJR": "comparative adjective",
    "JJS": "superlative adjective",
    "LS": "list marker",
    "MD": "modal verb",
    "NN": "noun",
    "NNP": "name",
    "NNPS": "plural name",
    "NNS": "plural noun",
    "PDT": "predeterminer",
    "POS": "possessive ending",
    "PRP": "pronoun",
    "PRP$": "possessive pronoun",
    "RB": "adverb",
    "RBR": "comparative adverb",
    "RBS": "superlative adverb",
    "RP": "particle",
    "SYM": "symbol",
    "TO": "“to”",
    "UH": "interjection",
    "VB": "base verb",
    "VBD": "past verb",
    "VBG": "verb in -ing",
    "VBN": "past participle",
    "VBP": "present verb",
    "VBZ": "present verb in -s",
    "WDT": "wh-determiner",
    "WP": "wh-pronoun",
    "WP$": "“whose”",
    "WRB": "wh-adverb",
}
SPELLED = {".": "stop", ",": "comma", ":": "colon"}  # tags that are too small to read
CAPTIONS = {
    "marginals": "P(tag | the whole sentence), and the best path",
    "forward": "P(tag | the words so far)",
    "viterbi": "each cell's best predecessor",
    "classifier": "P(tag | that word alone)",
}
SHOWN_TRANSITIONS = 13  # tags
LONGEST_SHOWN = 9  # letters of a word; the rest are in its tooltip


def view(state: CrfState) -> h.Node:
    accuracy = score_plot(
        state,
        *score_line(state, "accuracy", "CRF"),
        *score_line(state, "classifier_accuracy", "Classifier", "series-2", dashed=True),
        y_label="Share right",
        y_range=lambda: (0.8, 1) if state.scores["classifier_accuracy"] > 0.85 else (0, 1.04),
    )
    return training_dashboard(
        state,
        ui.row(
            ui.column(
                ui.card("", lambda: ui.text(state, "sentence"), grow=0),
                ui.card(
                    "Trellis", lambda: _trellis(state), note=lambda: CAPTIONS[state.show], name="trellis"
                ),
                grow=5,
            ),
            ui.column(
                ui.card(
                    "Transitions",
                    lambda: _transitions(state),
                    note="row to column; the commonest tags",
                    grow=0,
                    name="transitions",
                ),
                ui.card("Held-out accuracy", accuracy, name="curve"),
                grow=3,
            ),
        ),
        ui.named("credit", ui.credit(datasets.credit("tagged_text"))),
        readouts=lambda: [
            ui.readout("CRF, held out", f"{state.scores['accuracy']:.1%}", tone="estimate", name="accuracy"),
            ui.readout(
                "Classifier, held out",
                f"{state.scores['classifier_accuracy']:.1%}",
                tone="series-2",
                name="classifier-accuracy",
            ),
            ui.readout("ln Z of this sentence", ui.number(state.tagging.log_z, 2), name="log-z"),
        ],
        controls=lambda: _controls(state),
    )


def _controls(state: CrfState) -> h.Node:
    training, held_out = corpus()
    return [
        ui.preset_picker("Try a sentence", "choose", {each: each for each in SENTENCES}, state.sentence),
        ui.choice(state, "show"),
        ui.choice(state, "rate"),
        ui.hint(
            f"The text is real fiction, government and travel writing: {len(training):,} sentences to train "
            f"on, and {len(held_out)} held out. Its tags look machine-made, so “right” means “the same”."
        ),
    ]


def _trellis(state: CrfState) -> h.Node:
    tagging, tags = state.tagging, state.learner.tags
    if not tagging.words:
        return ui.hint("There is nothing to tag. Type a sentence above, or pick one from the list.")

    def word(text: str, known: bool) -> h.Node:
        shown = text if len(text) <= LONGEST_SHOWN else f"{text[: LONGEST_SHOWN - 1]}…"
        return h.th(scope="col", title=text)[shown, not known and "*"]

    def answers(name: str, tone: str, chosen: tuple[str, ...], chances: np.ndarray) -> h.Node:
        return h.tr(".answer", style=ui.tone_style(tone))[
            h.th(scope="row")[name],
            (
                h.td[
                    h.b[_tag(tag) if state.trained else "any"],
                    h.small[ui.number(row[tags.index(tag)], 2)],
                ]
                for tag, row in zip(chosen, chances, strict=True)
            ),
        ]

    if state.show == "forward":
        so_far = tuple(tags[row.argmax()] for row in tagging.forward)
        rival = answers("Forward", "estimate", so_far, tagging.forward)
    else:
        rival = answers("Classifier", "series-2", tagging.classifier_tags, tagging.classifier_marginals)
    others = len(tags) - SHOWN_TAGS
    table = h.table(".trellis", style=f"--words:{len(tagging.words)}")[
        h.thead[h.tr[h.td, map(word, tagging.words, tagging.known)]],
        h.tbody[
            answers("CRF", "estimate", tagging.tags, tagging.marginals),
            rival,
            h.tr(".cells")[
                h.td[h.div[(_tag(tags[tag]) for tag in state.shown_tags), h.span[f"{others} others"]]],
                h.td(colspan=len(tagging.words))[_cells(state)],
            ],
        ],
    ]
    note = "A dot's area is its probability."
    if not all(tagging.known):
        note += " *Not in the training text."
    used = dict.fromkeys(tagging.tags if state.trained else ())
    meanings = [
        [" ", h.span(".meaning")[h.strong[tag], f" {TAG_NAMES[tag]}"]] for tag in used if tag not in SPELLED
    ]
    return [
        h.div(".scroll.fill", tabindex=0, role="group", aria_label="The trellis")[table],
        ui.named("key", ui.hint(note, meanings)),
    ]


def _tag(tag: str) -> h.Node:
    return h.abbr(title=TAG_NAMES[tag])[SPELLED.get(tag, tag)]


def _cells(state: CrfState) -> h.Node:
    """A lane for each tag shown, and a last one that the others share."""
    tagging, tags, shown = state.tagging, state.learner.tags, state.shown_tags
    lanes = [shown.index(tag) if tag in shown else len(shown) for tag in range(len(tags))]
    chances = state.chances @ np.eye(len(shown) + 1)[lanes]
    xs, ys = ([f"{(at + 0.5) / count:.2%}" for at in range(count)] for count in chances.shape)

    def link(word: int, before: int, tag: int, look: str) -> h.Node:
        return h.line(look, x1=xs[word - 1], y1=ys[lanes[before]], x2=xs[word], y2=ys[lanes[tag]])

    path = [tags.index(tag) for tag in tagging.tags]
    later = range(1, len(xs) if state.trained else 0)  # before training, every path ties
    likeliest = ", ".join(f"{tags[row.argmax()]} {row.max():.2f}" for row in state.chances)
    tone = "series-2" if state.show == "classifier" else "estimate"
    return h.svg(role="img", aria_label=f"The likeliest tags: {likeliest}", style=ui.tone_style(tone))[
        (h.line(".lane", x1="0", x2="100%", y1=y, y2=y) for y in ys),
        state.show == "viterbi"
        and (link(at, tagging.came_from[at, tag], tag, ".pointer") for at in later for tag in shown),
        state.show in ("marginals", "viterbi")
        and (link(at, path[at - 1], path[at], ".path") for at in later),
        (
            h.circle(cx=xs[at], cy=ys[tag], r=f"{11 * chance**0.5:.1f}")
            for (at, tag), chance in np.ndenumerate(chances)
            if chance > 0.002
        ),
    ]


def _transitions(state: CrfState) -> h.Node:
    tags = sorted(commonest_first()[:SHOWN_TRANSITIONS])
    rows = [state.learner.tags.index(tag) for tag in tags]

    def cell(score: float) -> h.Node:
        tone = "series-2" if score > 0 else "series-1"
        look = f"{ui.tone_style(tone)};--share:{min(abs(score) / 3, 1):.1f}"
        return h.td(style=look)[bool(round(score)) and ui.number(score, 0)]

    return h.table(".transitions", aria_label="Transition scores, rounded; blank is 0")[
        h.thead[h.tr[h.td, (h.th(scope="col")[h.span[_tag(tag)]] for tag in tags)]],
        h.tbody[
            (
                h.tr[h.th(scope="row")[_tag(tag)], map(cell, row)]
                for tag, row in zip(tags, state.learner.transitions[np.ix_(rows, rows)].tolist(), strict=True)
            )
        ],
    ]
