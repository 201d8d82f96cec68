// The server as a host: one WebSocket for all of the page's labs, opened again whenever it fails or falls silent.

import { decode } from "../packets.js";
import { labs } from "../page-labs.js";

const FULL = 4503;
const PATIENCE = 8; // seconds; the server says something every three
const banner = document.getElementById("offline");
const LOST = banner.textContent;

let socket = null;
let timer = null;
let failures = 0;
let patience = PATIENCE;

function after(seconds, then) {
  clearTimeout(timer);
  timer = setTimeout(then, 1000 * seconds);
}

function connect() {
  const address = new URL("app/labs", location.href);
  address.protocol = address.protocol.replace("http", "ws");
  let greeted = false;
  let inOrder = Promise.resolve();
  socket = new WebSocket(address);
  socket.binaryType = "arraybuffer";
  socket.onclose = ({ code }) => retry(code === FULL ? "The server is full. This page will join as soon as it can." : LOST);
  socket.onmessage = ({ data, target }) => {
    after(patience, onSilence);
    if (!greeted) {
      [greeted, failures, banner.hidden] = [true, 0, true];
      for (const lab of labs) lab.connect((packet) => socket.send(packet));
    }
    const unpacked = unpack(data);
    const deliver = (frame) => {
      if (target.readyState !== WebSocket.OPEN) return;
      if (frame.token) patience = PATIENCE;
      labs.find(({ slot }) => slot === frame.slot)?.receive(frame);
    };
    inOrder = inOrder.then(() => unpacked.then(deliver)).catch(reportError);
  };
  after(patience, onSilence);
}

/** Undoes hosts/server/compression.py. */
async function unpack(packet) {
  if (new DataView(packet).getUint32(0)) return decode(packet);
  const inflating = new Response(packet.slice(4)).body.pipeThrough(new DecompressionStream("deflate"));
  const frame = decode(await new Response(inflating).arrayBuffer());
  for (const item of frame.items) if (item.picture === "jpeg") item.bitmap = await createImageBitmap(new Blob([item.data]));
  return frame;
}

function onSilence() {
  patience = Math.min(2 * patience, 8 * PATIENCE); // on a very slow link, one large frame can take this long
  retry(LOST);
}

function disconnect() {
  clearTimeout(timer);
  socket.onclose = socket.onmessage = null;
  socket.close();
  for (const lab of labs) lab.connect(null);
}

function retry(message) {
  disconnect();
  // The first try is at once and unannounced. Later ones are spread out, so that a class does not return together.
  if (failures++ === 0 && patience === PATIENCE) return after(0.1, connect);
  banner.textContent = message;
  banner.hidden = false;
  after(0.5 + 1.5 * Math.random(), connect);
}

// The banner promises that changes will take effect, which takes this page. No later one can send a file again.
addEventListener("beforeunload", (event) => {
  if (labs.some((lab) => (banner.hidden ? lab.moves.holdsFile : !lab.answered))) event.preventDefault();
});
addEventListener("pagehide", disconnect);
addEventListener("pageshow", ({ persisted }) => persisted && connect());
connect();
