// Reports strokes, presses and pointing on a picture, by mouse, touch or keyboard, in the picture's own pixels.

import { ARROWS, clamp } from "./inputs.js";
import { latest } from "./moves.js";

const LONGEST_BATCH = 400;
const SECOND_FINGER = 150; // milliseconds within which the other finger of a pinch lands

export function listenToStrokes(lab, picture) {
  const pad = picture.querySelector(".pad");
  if (!pad) return;
  const { stroke, point, press } = JSON.parse(picture.dataset.pointer);
  const canvas = picture.querySelector("canvas");
  let at = [0.5, 0.5]; // as shares of the picture
  let penDown = false;

  const inPixels = () => [canvas.width, canvas.height].map((size, i) => +clamp(at[i] * size, size - 0.01).toFixed(2));
  const join = (waiting, next) => {
    const [points, starts] = waiting.arguments;
    if (next.arguments[1] || points.length > LONGEST_BATCH) return null;
    return { action: stroke, arguments: [[...points, next.arguments[0].at(-1)], starts] };
  };
  const moveTo = (next, starts = false) => {
    const from = inPixels();
    at = next.map((share) => clamp(share));
    pad.style.cssText = `--x:${at[0]};--y:${at[1]}`;
    pad.classList.toggle("down", penDown);
    const line = starts ? [inPixels()] : [from, inPixels()];
    if (penDown) lab.move({ action: stroke, arguments: [line, starts] }, { source: stroke, merge: join });
    else if (point) lab.move({ action: point, arguments: inPixels(), pointing: true }, { source: point, merge: latest });
  };
  const under = ({ clientX, clientY }) => {
    const box = pad.getBoundingClientRect();
    return [(clientX - box.left) / box.width, (clientY - box.top) / box.height];
  };
  const lift = () => pad.classList.toggle("down", (penDown = false));

  const putDown = (place) => {
    penDown = Boolean(stroke);
    moveTo(place, true);
  };

  // A finger scrolls and pinches unless Draw is down. Even then its stroke waits to see whether it stays alone.
  const toggle = picture.querySelector(".finger-draws");
  toggle?.addEventListener("click", () => toggle.setAttribute("aria-pressed", String(pad.classList.toggle("draws"))));
  let held = null;
  const release = () => {
    const [first, ...rest] = held?.path ?? [];
    held = null;
    if (first) putDown(first);
    for (const place of rest) moveTo(place);
  };
  const cancel = () => {
    held = null;
    lift();
  };
  picture.ownerDocument.addEventListener("pointerdown", ({ isPrimary }) => isPrimary || cancel(), { signal: lab.signal });
  pad.addEventListener("pointerdown", (event) => {
    if (event.button || !event.isPrimary) return;
    pad.setPointerCapture(event.pointerId);
    // A stylus scrolls a touch screen as a finger does, but on a graphics tablet it is a mouse.
    if (event.pointerType === "mouse" || !stroke || (event.pointerType === "pen" && !toggle.offsetParent)) putDown(under(event));
    else if (pad.matches(".draws")) held = { path: [under(event)], since: event.timeStamp, from: event };
    else toggle.animate({ scale: [1, 1.3, 1] }, 300);
  });
  pad.addEventListener("pointermove", (event) => {
    if (!event.isPrimary) return;
    if (held) {
      held.path.push(under(event));
      const moved = Math.hypot(event.clientX - held.from.clientX, event.clientY - held.from.clientY) > 8;
      if (moved && event.timeStamp > held.since + SECOND_FINGER) release();
    } else if (event.buttons || !penDown) moveTo(under(event));
  });
  pad.addEventListener("pointerup", () => {
    release();
    lift();
  });
  pad.addEventListener("pointercancel", cancel);
  pad.addEventListener("blur", lift);
  const pressHere = () => lab.move({ action: press, arguments: inPixels() }, { source: press });
  pad.addEventListener("click", () => press && pressHere());
  pad.addEventListener("keydown", (event) => {
    if (ARROWS[event.key]) {
      const steps = [canvas.width, canvas.height].map((size) => Math.max(event.shiftKey ? 0 : 0.025, 1 / size));
      moveTo(at.map((share, axis) => share + steps[axis] * ARROWS[event.key][axis]));
    } else if ((stroke || press) && (event.key === " " || event.key === "Enter")) {
      if (press) pressHere();
      else if (penDown) lift();
      else putDown(at);
    } else return;
    event.preventDefault();
  });
}
