// Paints a view's live parts: HTML, pictures and plots.

import { Idiomorph } from "../vendor/idiomorph/idiomorph.esm.js";
import { withLinks } from "./addresses.js";
import { isBeingTyped } from "./inputs.js";
import { typeset } from "./maths.js";
import { paintPicture } from "./picture.js";
import { Plot } from "./plot.js";

const tabStops = (part) => [...part.querySelectorAll(":is(button, input, select, summary, [tabindex]):not(:disabled)")];

/** Whether `html` has no box for what the reader is typing in `part`, so that their text would go to something else. */
function wouldMisdirect(part, html) {
  const box = part.querySelector("[data-action]:focus");
  if (!html || !isBeingTyped(box)) return false;
  const { content } = Object.assign(document.createElement("template"), { innerHTML: html });
  const same = ["data-action", "data-arguments"].map((name) => `[${name}="${CSS.escape(box.getAttribute(name))}"]`);
  return !content.querySelector(same.join(""));
}

const MORPH = {
  morphStyle: "innerHTML",
  callbacks: {
    beforeAttributeUpdated: (name, element) => !(name === "value" && isBeingTyped(element)),
    beforeNodeMorphed: (old, fresh) => old.dataset?.tex === undefined || old.dataset.tex !== fresh.textContent,
  },
};

export class Parts {
  #body;
  #unpainted = new Map();
  #painted = new Map();
  #plots = new Map();

  /** `onReady` is called when a plot has been built, and so can be painted. */
  constructor(body, skeleton, onReady) {
    this.#body = body;
    this.skeleton = skeleton;
    if (body.dataset.skeleton !== skeleton) body.innerHTML = withLinks(skeleton); // or the page came with it
    delete body.dataset.skeleton;
    typeset(body);
    // A plot is built when it first has room, which one that a figure leaves out never has.
    const sizes = new ResizeObserver((entries) => {
      for (const { target } of entries.filter(({ contentRect }) => contentRect.width > 0)) {
        sizes.unobserve(target);
        Plot.build(target).then((plot) => onReady(this.#plots.set(target, plot)));
      }
    });
    for (const place of body.querySelectorAll(".plot")) sizes.observe(place);
  }

  get pending() {
    return [...this.#unpainted.keys()].some((index) => this.#find(index).clientWidth > 0);
  }

  take(item) {
    this.#unpainted.set(item.part, item);
  }

  /** Until every move is answered, fields are left alone: a slider or a typed number would jump back. */
  paint(answered) {
    for (const [index, item] of this.#unpainted) {
      const part = this.#find(index);
      if (!answered && part.querySelector("input, select, textarea")) continue;
      if (wouldMisdirect(part, item.html)) continue;
      if (item.plot && !this.#plots.has(part)) continue;
      this.#unpainted.delete(index);
      this.#painted.set(index, item);
      this.#paintPart(part, item);
    }
  }

  close() {
    for (const plot of this.#plots.values()) plot.close();
  }

  recolour() {
    for (const plot of this.#plots.values()) plot.recolour();
    for (const item of this.#painted.values()) if (item.picture) paintPicture(this.#find(item.part), item);
  }

  #find(index) {
    return this.#body.querySelector(`[data-part="${index}"]`);
  }

  #paintPart(part, item) {
    if (item.picture) paintPicture(part, item);
    else if (item.plot) this.#plots.get(part).feed(item);
    else if ("shown" in item) part.classList.toggle("absent", !item.shown);
    else {
      const focused = part.querySelector(":focus");
      const [place, action] = [tabStops(part).indexOf(focused), focused?.dataset.action];
      const wasSelected = focused?.selectionStart === 0 && focused.selectionEnd === focused.value.length;
      if (item.edition) part.dataset.edition = item.edition;
      Idiomorph.morph(part, withLinks(item.html), MORPH);
      if (place >= 0 && !part.querySelector(":focus")) {
        // What had the keyboard's focus is gone, so its nearest successor takes it.
        const stops = tabStops(part);
        (stops[place] ?? stops.at(-1))?.focus({ preventScroll: true });
      }
      // Tab selects a box's text. New text would drop the selection, and the next keys would be added to its end.
      if (wasSelected) part.querySelector("input:focus, textarea:focus")?.select();
      // A second Enter must not press a different button: the editor around it takes the focus instead.
      const heir = part.querySelector("button:focus");
      if (heir && heir.dataset.action !== action) heir.closest("[role=group][tabindex]")?.focus({ preventScroll: true });
      typeset(part);
    }
  }
}
