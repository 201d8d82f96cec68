// Reports what the reader does with a lab's controls and drawings. Python decides what it means.

import { latest } from "./moves.js";

const MAX_UPLOAD = 64 * 2 ** 20; // as in runtime/channel.py; a larger file is not worth reading
const isField = (element) => element.matches("input, select, textarea");
const isBox = (element) => element.matches("input[type=text], textarea");
const valueIn = (field) => (field.type === "checkbox" ? field.checked : field.value);
// A part may be behind the lab. Its edition tells Python what the names and indices in it stood for.
const editionOf = (element) => element.closest("[data-edition]")?.dataset.edition;
const aimOf = (element) => ({ ...element.dataset, edition: editionOf(element) });

// From a box's first keystroke until Enter or leaving it, its text is the reader's. At all other times it is the lab's.
const typed = new WeakMap(); // with its aim at that keystroke
export const isBeingTyped = (box) => typed.has(box);

export function listenToInputs(lab) {
  const root = lab.element;
  const callOf = (aim, ...more) => ({ action: aim.action, arguments: [...JSON.parse(aim.arguments), ...more], edition: aim.edition });
  const enter = (field) => {
    const aim = typed.get(field) ?? aimOf(field);
    const { setting, action } = aim;
    // Tab leads on to the box's slider, whose arrow keys must start from the new number.
    const slider = typed.delete(field) && field.closest(".slider")?.querySelector("[type=range]");
    if (slider && Number.isFinite(Number.parseFloat(field.value))) slider.value = Number.parseFloat(field.value.replace(",", "."));
    const merge = field.type === "range" ? latest : null;
    if (action) lab.move(callOf(aim, valueIn(field)), { source: action + aim.arguments });
    else if (setting) lab.move({ settings: String(new URLSearchParams({ [setting]: valueIn(field) })) }, { source: setting, merge });
  };
  // A press may come before the page shows the last one's effect. That is no second decision.
  const press = (event) => {
    const element = event.target.closest("[data-action], [data-settings]");
    if (!element || isField(element) || element.ariaDisabled === "true") return false;
    const move = element.dataset.action ? callOf(aimOf(element)) : { settings: element.dataset.settings };
    const source = JSON.stringify({ ...move, edition: undefined });
    const once = element.matches("button:not([data-repeats])");
    if (!(once && lab.moves.endsWith(source))) lab.move(move, { source, pressed: true });
    return true;
  };

  root.addEventListener("submit", (event) => event.target.matches(".controls") && event.preventDefault());
  root.addEventListener("input", ({ target }) => {
    if (isBox(target) && !typed.has(target)) typed.set(target, aimOf(target));
    if (target.type !== "range" || undecided.has(target)) return;
    target.parentElement.querySelector("[type=text]").value = target.value;
    enter(target);
  });
  root.addEventListener("focusout", ({ target }) => typed.has(target) && enter(target));
  // A reload or Back leaves the box too, with no focusout in time. Capturing puts this before the saving of moves.
  const enterTyped = () => [...root.querySelectorAll(":focus")].filter(isBeingTyped).forEach(enter);
  addEventListener("beforeunload", enterTyped, { capture: true, signal: lab.signal });
  lab.signal.addEventListener("abort", enterTyped);
  root.addEventListener("change", ({ target }) => {
    if (target.dataset.upload) upload(lab, target);
    else if (isBox(target) ? typed.has(target) : target.type !== "range") enter(target);
  });
  root.addEventListener("click", (event) => {
    if (root.wasDragged || press(event)) return;
    const { blank } = event.target.dataset;
    if (blank) lab.move({ action: blank, arguments: unitPoint(event.target, event) });
  });
  root.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (key === "Enter" && target.matches("input") && typed.has(target)) enter(target);
    if ((key === "Enter" || key === " ") && target.matches("[role=button]") && press(event)) event.preventDefault();
    if ((event.ctrlKey || event.metaKey) && key.toLowerCase() === "z" && !typed.has(target)) {
      const button = root.querySelector(`[data-action=${event.shiftKey ? "redo" : "undo"}]`);
      if (button) event.preventDefault();
      button?.click();
    }
  });
  root.addEventListener("pointerdown", (down) => down.pointerType === "touch" && down.target.type === "range" && awaitDirection(down));
  listenToDrags(lab);
}

// A slider jumps to a finger at once, even to one that goes on to scroll the page.
const undecided = new WeakSet();
function awaitDirection({ target: slider, clientX, clientY }) {
  const [before, decided] = [slider.value, new AbortController()];
  const on = (type, listener) => slider.addEventListener(type, listener, { signal: decided.signal });
  const slide = () => {
    decided.abort();
    undecided.delete(slider);
    if (slider.value !== before) slider.dispatchEvent(new Event("input", { bubbles: true }));
  };
  undecided.add(slider);
  on("pointermove", (to) => Math.abs(to.clientX - clientX) > Math.abs(to.clientY - clientY) + 3 && slide());
  on("pointerup", slide);
  on("pointercancel", () => {
    slider.value = before;
    slide();
  });
}

export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
export const clamp = (value, high = 1) => Math.min(Math.max(value, 0), high);

function unitPoint(svg, { clientX, clientY }) {
  const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(svg.getScreenCTM().inverse());
  const { width, height } = svg.viewBox.baseVal;
  const margin = Number(svg.dataset.margin);
  return [clamp((x - margin) / (width - 2 * margin)), clamp((y - margin) / (height - 2 * margin))];
}

function listenToDrags(lab) {
  const root = lab.element;
  const move = ({ drag, name, edition }, point) =>
    lab.move({ action: drag, arguments: [name, ...point], edition }, { source: `drag ${name}`, merge: latest });

  root.addEventListener("pointerdown", (down) => {
    root.wasDragged = false;
    const node = down.target.closest("[data-drag]");
    if (!node) return;
    const [dragged, svg, release] = [aimOf(node), node.ownerSVGElement, new AbortController()];
    const follow = (event) => {
      root.wasDragged ||= Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > 5;
      if (root.wasDragged) move(dragged, unitPoint(svg, event));
    };
    const stop = () => {
      release.abort();
      setTimeout(() => (root.wasDragged = false)); // after the click that ends the drag
    };
    addEventListener("pointermove", follow, { signal: release.signal });
    for (const end of ["pointerup", "pointercancel"]) addEventListener(end, stop, { signal: release.signal });
  });
  root.addEventListener("keydown", (event) => {
    const { dataset } = event.target;
    if (!dataset.drag || !ARROWS[event.key]) return;
    event.preventDefault();
    const point = dataset.at.split(" ").map((at, axis) => clamp(Number(at) + 0.05 * ARROWS[event.key][axis]));
    dataset.at = point.join(" ");
    move(aimOf(event.target), point);
  });
}

function upload(lab, picker) {
  const [file] = picker.files;
  const { upload: action, confirm: question } = picker.dataset;
  if (file?.size > MAX_UPLOAD) lab.notice.tell(`That file is larger than the limit of ${MAX_UPLOAD / 2 ** 20} MB.`, action);
  else if (file && (!question || confirm(question))) {
    lab.notice.tell(`Reading ${file.name}…`, action);
    lab.move({ action, arguments: "named" in picker.dataset ? [file.name] : [] }, { source: action, file });
  }
  picker.value = ""; // so that the same file can be chosen again
}
