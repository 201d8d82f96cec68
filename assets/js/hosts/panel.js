// A Panel component as a host: packets travel as text on the component's own connection, be it a server's or a notebook's.

import { ignoreSecondClicks } from "../clicks.js";
import { Lab } from "../lab.js";
import { decode } from "../packets.js";
import { listenToQuestions } from "../questions-listen.js";

const toText = (bytes) => btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
const toBytes = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));

export function show(model, el, view, styles) {
  el.prepend(Object.assign(document.createElement("style"), { textContent: styles }));
  const dark = model.theme === "dark" || document.body.dataset.jpThemeLight === "false";
  view.el.dataset.theme = dark ? "dark" : "light";

  const lab = new Lab(el.querySelector(".lab"));
  const waiting = new Map();
  lab.element.askPython = (_name, fields) =>
    new Promise((resolve) => {
      const asked = `${lab.slot} ${waiting.size}`;
      waiting.set(asked, resolve);
      model.send_msg({ asked, fields });
    });
  ignoreSecondClicks(el);
  listenToQuestions(el);
  model.on("msg:custom", ({ packet, asked, reply }) => {
    waiting.get(asked)?.(reply);
    const frame = packet && decode(toBytes(packet).buffer);
    if (frame?.slot === lab.slot) lab.receive(frame);
  });
  model.on("remove", () => lab.request({ close: true }));
  lab.connect((packet) => model.send_msg(toText(packet)));
}
