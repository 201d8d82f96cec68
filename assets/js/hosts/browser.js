// The browser as a host: one worker runs the labs of every page, and is replaced if it fails or falls silent.

import "../navigation.js";
import { decode } from "../packets.js";
import { onPage } from "../page.js";
import { labs } from "../page-labs.js";

const RUNTIME = new URL(document.body.dataset.runtime, location.href).href;
const BUSY = 4; // seconds without an answer before the reader is offered Stop
const STUCK = 20; // and before the worker is replaced unasked; a device that is only slow gets longer each time
const MOST_RESTARTS = 4; // within MEMORY
const MEMORY = 180_000; // milliseconds

const status = document.querySelector("#python");
const asked = new Map();
const memories = new Map(); // of each lab that the worker holds, on this page or an earlier one
let worker = null;
let ready = false;
let refusal = ""; // why no lab can run
let silence = 0; // seconds
let questions = 0;
let restarts = [];
let onSettled = () => {};

/** Resolves once Python has started, or has failed to. */
export const settled = new Promise((resolve) => (onSettled = () => resolve(null)));

export function ask(name, fields) {
  if (refusal) return Promise.resolve({ error: refusal });
  return new Promise((resolve) => {
    const request = { asked: ++questions, name, fields };
    asked.set(request.asked, { request, resolve });
    worker.postMessage(request);
  });
}

function showStatus(state) {
  if (status.dataset.state === state) return;
  status.dataset.state = state;
  status.hidden = !state;
  status.querySelector("span").textContent = { starting: "Starting the labs", busy: "Still working" }[state] ?? "";
}

function connect() {
  for (const lab of labs) refusal ? lab.fail(refusal) : lab.connect((packet) => worker.postMessage({ packet }));
}

function start() {
  [ready, silence] = [false, 0];
  if (!window.WebAssembly || !window.Worker) return giveUp("This browser has no WebAssembly, or has it switched off.");
  worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
  worker.onmessage = ({ data }) => hear(data);
  worker.onerror = () => onFailure(ready ? "Python stopped." : "Python did not load.");
  worker.postMessage({ start: RUNTIME });
  for (const { request } of asked.values()) worker.postMessage(request);
  status.querySelector("progress").value = 0;
  showStatus("starting");
}

function hear(news) {
  if (news.failed) return onFailure(news.failed);
  if ("progress" in news) status.querySelector("progress").value = news.progress;
  if (news.ready) {
    ready = true;
    onSettled();
  }
  silence = 0;
  if (ready) showStatus("");
  asked.get(news.asked)?.resolve(news.reply);
  asked.delete(news.asked);
  const frame = news.packet && decode(news.packet);
  const lab = frame && labs.find(({ slot }) => slot === frame.slot);
  lab?.receive(frame);
  if (lab) memories.set(lab.memory.token, lab.memory);
}

const onFailure = (why) => (ready ? restart(why) : giveUp(why));

function stop() {
  if (!worker) return;
  worker.onmessage = worker.onerror = null;
  worker.terminate();
  memories.clear();
}

/** What the worker was doing may be what stopped it, so that is tried `again` only after a first silence. */
function restart(why, again = false) {
  restarts = [...restarts.filter((time) => time > performance.now() - MEMORY), performance.now()];
  if (restarts.length > MOST_RESTARTS) return giveUp(why);
  stop();
  for (const lab of labs) lab.recover(why, again && restarts.length === 1);
  start();
  connect();
}

function giveUp(why) {
  stop();
  ready = false;
  refusal = `${why} So labs stand still, and answers cannot be checked. Reload the page to try again, or use a current Chrome, Edge, Firefox or Safari.`;
  for (const { resolve } of asked.values()) resolve({ error: refusal });
  asked.clear();
  showStatus("");
  connect();
  onSettled();
}

// The worker's end takes with it all that no link carries.
const holdsWork = () => [...memories.values()].some(({ byHand }) => byHand);

// Ticks are counted, not the clock: a sleeping laptop is not a stuck worker.
setInterval(() => {
  if (!ready || document.hidden) return;
  silence = asked.size || labs.some((lab) => lab.expectsFrame) ? silence + 1 : 0;
  showStatus(silence >= BUSY ? "busy" : "");
  if (silence >= STUCK * (1 + restarts.length) && !holdsWork()) restart("Python stopped answering.", true);
}, 1000);

status.querySelector("button").onclick = () => {
  if (holdsWork() && !confirm("Stop, and lose what you have drawn or uploaded in the labs?")) return;
  restarts = []; // the reader may stop as often as they like
  restart("The work was stopped.");
};

addEventListener("beforeunload", (event) => {
  if (holdsWork()) event.preventDefault();
});

start();
onPage(connect);
