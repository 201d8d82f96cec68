// The instructor's pages: signing in, the invitation, and results that keep themselves fresh.

import { Idiomorph } from "../vendor/idiomorph/idiomorph.esm.js";
import { typeset } from "./maths.js";
import { attempt, call, onClick, onSubmit } from "./room-calls.js";
import { keep, recall } from "./storage.js";

const find = (selector) => document.querySelector(selector);
const CHOSEN = "mrf:address";
const MORPH = {
  morphStyle: "innerHTML",
  callbacks: {
    beforeAttributeUpdated: (name) => name !== "open", // what the instructor has unfolded stays so
    beforeNodeMorphed: (old, fresh) => old.dataset?.tex === undefined || old.dataset.tex !== fresh.textContent,
  },
};

let deleting = false; // a refresh then finds no room, and must not reload over the way out

async function signIn(secret) {
  await call("POST", "teach/session", { secret });
  location.reload();
}

/** The secret follows the #, which a browser sends to no server. It leaves the address bar at once. */
function readPrivateLink() {
  const secret = location.hash.slice(1);
  if (!secret || document.getElementById(secret)) return;
  history.replaceState(null, "", location.pathname + location.search);
  if (find("#sign-in")) attempt(() => signIn(decodeURIComponent(secret)));
}

async function invite(chosen) {
  const query = new URLSearchParams({ at: new URL(".", location.href).href, chosen });
  const { root, link, picture, local } = await call("GET", `teach/rooms/${find("#invitation").dataset.room}/invitation?${query}`);
  keep("sessionStorage", CHOSEN, chosen);
  Object.assign(find("#join-link"), { href: link, textContent: `${root}/join` });
  Object.assign(find(".qr img"), { src: picture, hidden: false });
  find("#only-local").hidden = !local;
  find("#other-address").open = local;
  find("[name=chosen]").value = chosen;
}

/** Asks rather than listens: the answers may have arrived at any replica, and a restart needs no care. */
async function keepFresh(live) {
  for (let shown; ; ) {
    await new Promise((resume) => setTimeout(resume, 1000));
    if (document.hidden) continue;
    const reply = await fetch(`teach${location.search}&live=1`, { signal: AbortSignal.timeout(10_000) }).catch(() => null);
    if ([403, 404].includes(reply?.status) && !deleting) return location.reload();
    const html = reply?.ok && (await reply.text().catch(() => null));
    find("#offline").hidden = Boolean(html);
    if (!html || html === shown) continue;
    Idiomorph.morph(live, (shown = html), MORPH);
    typeset(live);
  }
}

readPrivateLink();
addEventListener("hashchange", readPrivateLink);
onSubmit("#sign-in", ({ secret }) => signIn(secret));
onClick("#sign-out", () => call("DELETE", "teach/session").then(() => location.reload()));
onSubmit("#open-room", (form) => call("POST", "teach/rooms", form).then(({ code }) => location.assign(`teach?room=${code}`)));
onSubmit("#other-address form", ({ chosen }) => {
  const typed = chosen.trim();
  const port = /:\d+(\/|$)/.test(typed) || !location.port ? "" : `:${location.port}`;
  return invite(!typed || typed.includes("://") ? typed : `${location.protocol}//${typed.replace(/\/|$/, `${port}$&`)}`);
});
onSubmit("#let-back-in form", async (form) => {
  const shown = find("#let-back-in [role=status]");
  shown.textContent = "";
  shown.textContent = (await call("POST", `teach/rooms/${find("#invitation").dataset.room}/return-codes`, form)).return_code;
});
onClick("#delete-room", async ({ dataset: { room } }) => {
  if (!confirm("Delete this room, with every nickname and answer in it? This cannot be undone.")) return;
  deleting = true;
  await call("DELETE", `teach/rooms/${room}`);
  location.assign("teach");
});
if (find("#invitation")) attempt(() => invite(recall("sessionStorage", CHOSEN) ?? ""));
if (find("#asked")) {
  const { room, asked } = find("#asked").dataset;
  // Also on coming Back to this page, which may not run it afresh.
  const putUp = () => attempt(() => call("PUT", `teach/rooms/${room}`, { question: asked }));
  addEventListener("pageshow", ({ persisted }) => persisted && putUp());
  putUp();
}
if (find("#live")) keepFresh(find("#live"));
