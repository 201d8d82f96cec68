// What a reader's code gave: the checker's report, and the figure that it drives. All of it is set as text.

import { rgb } from "./tones.js";

const PLAY = 5000; // milliseconds that a long run of frames takes, at the least
const SLOWEST = 600; // for one frame

export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children.filter(Boolean));
  return made;
}

export function reportOf({ passed, total, unloaded, message, mistake, input, expected, got, printed }) {
  const checked = total && !unloaded;
  const values = {
    [checked ? "Smallest failing input" : "Input"]: input,
    Expected: expected,
    [checked ? "Got" : "Returned"]: got,
    Printed: printed,
  };
  const shown = Object.entries(values).filter(([, text]) => text);
  return [
    checked && element("p", "tally", `${passed} of ${total} cases pass.`),
    message && element("p", "fault", message),
    mistake && element("p", "mistake", element("strong", "", "Likely mistake: "), mistake),
    shown.length && element("dl", "", ...shown.map(([name, text]) => element("div", "", element("dt", "", name), element("dd", "", text)))),
  ].filter(Boolean);
}

function paint(canvas, rows) {
  const [low, high] = [rgb(canvas.parentNode, "state-0"), rgb(canvas.parentNode, "state-1")];
  const image = new ImageData(rows[0].length, rows.length);
  rows.flat().forEach((level, pixel) => image.data.set([...low.map((from, c) => from + level * (high[c] - from)), 255], 4 * pixel));
  Object.assign(canvas, { width: image.width, height: image.height }).getContext("2d").putImageData(image, 0, 0);
}

/** Frames come as fast as the reader's code makes them, and are shown at a pace that the eye can follow. */
export class Film {
  #frames = [];
  #timer = 0;

  constructor(figure, signal, isWatched) {
    this.figure = figure;
    this.isWatched = isWatched;
    signal.addEventListener("abort", () => clearTimeout(this.#timer));
  }

  add(frame) {
    this.#frames.push(frame);
    if (this.#frames.length === 1) this.#build(frame);
  }

  /** Without motion, only the last frame follows the first. */
  end() {
    this.ended = true;
  }

  #build({ pictures }) {
    const canvas = (name) => Object.assign(document.createElement("canvas"), { role: "img", ariaLabel: name });
    const panels = Object.keys(pictures).map((name) => element("div", "", canvas(name), name));
    this.figure.replaceChildren(element("div", "panels", ...panels), element("figcaption", ""));
    this.#show(0);
    if (this.isWatched()) this.figure.scrollIntoView({ block: "nearest" });
  }

  #show(index) {
    const { caption, pictures } = this.#frames[index];
    this.figure.querySelectorAll("canvas").forEach((canvas) => paint(canvas, pictures[canvas.ariaLabel]));
    this.figure.querySelector("figcaption").textContent = caption;
    const last = this.#frames.length - 1;
    if ((this.figure.ariaBusy = this.ended && index === last ? null : "true") === null) return;
    const still = matchMedia("(prefers-reduced-motion: reduce)").matches;
    const next = still ? (this.ended ? last : 0) : Math.min(index + 1, last);
    this.#timer = setTimeout(() => this.#show(next), Math.min(SLOWEST, PLAY / (last + 1)));
  }
}
