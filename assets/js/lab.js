// One lab, on any host: opens it when it scrolls into view, sends the reader's moves, and shows its frames.
// A host gives it a way to send packets through `connect`, and hands it each packet that bears its `slot`.

import { listenToInputs } from "./inputs.js";
import { Moves } from "./moves.js";
import { Notice } from "./notice.js";
import { decode, encode } from "./packets.js";
import { Parts } from "./parts.js";
import { handleReply } from "./replies.js";
import { listenToStrokes } from "./strokes.js";

export const STILL = matchMedia("(prefers-reduced-motion: reduce)").matches;

export class Lab {
  slot = crypto.getRandomValues(new Uint32Array(3)).join("-");
  moves = new Moves();
  /** What it takes to resume the lab, or failing that to open its like and say what is missing. */
  memory = { token: "", link: "", notInLink: "", holdsWork: false, byHand: false };
  #send = null;
  #wanted = false;
  #open = false; // the host has sent a frame on this connection
  #live = false; // or on any earlier one
  #failed = false;
  #visible = false;
  #parts = null;
  #paintRequest = null;
  #whenAnswered = [];
  #loss = "The lab had closed";

  /** Aborting `signal` closes the lab. */
  constructor(element, signal = new AbortController().signal) {
    this.element = element;
    this.signal = signal;
    this.notice = new Notice(element.querySelector(".notice"));
    const onSight = (entries) => {
      this.#visible = entries.at(-1).isIntersecting;
      if (this.#visible) this.want();
      this.#report();
    };
    const sight = new IntersectionObserver(onSight, { rootMargin: "300px" });
    sight.observe(element);
    document.addEventListener("visibilitychange", () => this.#report(), { signal });
    addEventListener("mrf:theme", () => this.#parts?.recolour(), { signal });
    listenToInputs(this); // first, so that what is being typed is sent before the lab closes
    signal.addEventListener("abort", () => {
      sight.disconnect();
      this.request({ close: true });
      this.connect(null);
      this.#parts?.close();
    });
  }

  /** `send(packet)` reaches the host; null means that nothing does, for now. */
  connect(send) {
    this.#send = send;
    this.#open = false;
    this.moves.connect(null);
    if (!this.#wanted || this.#isStill) return;
    const { name, view, ownSettings, figureShows } = this.element.dataset;
    const shows = figureShows ? figureShows.split(" ") : [];
    const { token, link } = this.memory;
    this.request({ open: { name, view, shows, token, settings: link ? [link] : [ownSettings, STILL ? "running=false" : ""] } });
  }

  want() {
    if (this.#wanted) return;
    this.#wanted = true;
    this.connect(this.#send);
    if (this.element.dataset.firstFrame) this.#showFirstFrame().catch(console.warn); // the host's own will do
  }

  /** The host has lost this lab, for the reason `why`. Unless its work is tried `again`, it reopens at rest. */
  recover(why, again) {
    if (!this.#wanted || this.#isStill) return;
    this.#loss = why.replace(/\.$/, "");
    this.notice.tell(`${why} The lab has started afresh, with your settings.`);
    this.element.ariaBusy = "true";
    if (again) return;
    this.moves.answered(Infinity);
    this.memory.link = this.memory.link.replace("running=true", "running=false");
  }

  /** The lab cannot run. Whatever it shows stays. */
  fail(message) {
    if (this.#isStill) return;
    this.#failed = true;
    this.moves.answered(Infinity);
    this.element.ariaBusy = "false";
    this.notice.tell(message);
    this.element.querySelector(".waiting")?.replaceChildren();
    this.#lockControls();
  }

  request(request, bytes) {
    this.#send?.(encode({ slot: this.slot, watching: this.#visible && !document.hidden, ...request }, bytes));
  }

  move(move, options) {
    if (this.#failed) return;
    this.want();
    this.element.ariaBusy = "true";
    if (move.action && !move.pointing && !options?.pressed) this.memory.byHand = true; // drawn, typed or uploaded
    this.moves.add(move, options);
  }

  /** Whether the last frame reflects everything that the reader has done. */
  get answered() {
    return !this.moves.pending;
  }

  /** Whether silence from the host means trouble. */
  get expectsFrame() {
    if (!this.#wanted || this.#failed || this.#isStill) return false;
    return !this.#open || this.moves.pending || (this.#visible && this.memory.link.includes("running=true"));
  }

  whenAnswered(then) {
    if (this.answered) then();
    else this.#whenAnswered.push(then);
  }

  receive(frame) {
    if (frame.failed) return this.fail(frame.failed);
    if (frame.moved) {
      this.memory.token = "";
      this.#loss = "The lab carries on in another tab";
      return this.connect(this.#send);
    }
    this.request({ received: 1 }); // the host works on the next frame while this one is painted
    [this.#live, this.#failed] = [true, false];
    if (frame.skeleton && frame.skeleton !== this.#parts?.skeleton) this.#build(frame.skeleton);
    this.notice.follow(frame, this.moves.answered(frame.seen));
    if (frame.token) this.#opened(frame.token);
    for (const key of Object.keys(this.memory)) this.memory[key] = frame[key] ?? this.memory[key];
    if (this.answered && !this.memory.notInLink) this.memory.byHand = false; // the link has it all
    for (const item of frame.items) "part" in item ? this.#parts.take(item) : handleReply(this, item);
    this.follow(frame);
    if (this.answered) for (const then of this.#whenAnswered.splice(0)) then();
    this.#paintSoon();
  }

  /** For a page that keeps more in step with each frame. */
  follow(_frame) {}

  #opened(token) {
    const { link, notInLink, holdsWork } = this.memory;
    if (token !== this.memory.token && link && holdsWork && notInLink && !this.moves.holdsFile) {
      this.notice.tell(`${this.#loss}. Its settings are back, but not ${notInLink}.`);
    }
    this.#open = true;
    this.#lockControls();
    this.moves.connect((request, bytes) => this.request(request, bytes));
  }

  /** A lab with no live part, such as the quiz, is whole from the start, and needs no host. */
  get #isStill() {
    return "still" in this.element.dataset;
  }

  /** It was drawn ahead of time, for the wait until the host can run the lab. */
  async #showFirstFrame() {
    const frame = decode(await (await fetch(this.element.dataset.firstFrame)).arrayBuffer());
    if (this.#live || this.signal.aborted) return;
    this.#live = this.#isStill;
    this.#build(frame.skeleton);
    for (const item of frame.items) this.#parts.take(item);
    this.#paintSoon();
  }

  #lockControls() {
    for (const controls of this.element.querySelectorAll(".controls")) controls.inert = this.#failed;
  }

  #report() {
    if (this.#open) this.request({});
  }

  #build(skeleton) {
    this.#parts?.close();
    this.#parts = new Parts(this.element.querySelector(".lab-body"), skeleton, () => this.#paintSoon());
    for (const picture of this.element.querySelectorAll(".picture")) listenToStrokes(this, picture);
  }

  #paintSoon() {
    this.#paintRequest ??= requestAnimationFrame(() => {
      this.#paintRequest = null;
      this.#parts.paint(this.answered);
      if (this.#failed) return this.#lockControls();
      if (!this.#live) return;
      const { dataset } = this.element;
      dataset.frames = Number(dataset.frames ?? 0) + 1;
      this.element.ariaBusy = String(!this.answered || this.#parts.pending);
      if (dataset.frames === "1") this.element.dispatchEvent(new CustomEvent("mrf:lab-ready", { bubbles: true }));
    });
  }
}
