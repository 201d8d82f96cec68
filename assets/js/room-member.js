// This browser's place in a room, and the answers that the server has yet to acknowledge.

import * as progress from "./progress-store.js";
import { bringBack, putAside, sameName, waitingNicknames } from "./put-aside.js";
import { call } from "./room-calls.js";
import { keep, recall } from "./storage.js";

const KEY = `mrf:room:${new URL(".", location.href).pathname}`; // two courses may share one host
const LOST_ROOM = 410;
const UNGRADED = 422;
const UNDER_REPAIR = 423;
const FINAL_REFUSALS = [400, 409, LOST_ROOM, 413, UNGRADED];

let unsaved = null; // stands in for storage that is blocked or full
let sending = false;
let retry;

const isPrivate = (question) => question.startsWith("practice:");

// Plain HTTP on a classroom network has no crypto.randomUUID.
const randomName = () => [...crypto.getRandomValues(new Uint8Array(16))].map((byte) => byte.toString(16).padStart(2, "0")).join("");

/** Read afresh each time, since another tab may have written. `saved` lists the questions that the room has, and
 * `former` is the member whose they are once they are out of the room. */
export function load() {
  return { member: null, former: null, tokens: {}, outbox: [], saved: [], notice: "", ...JSON.parse(unsaved ?? recall("localStorage", KEY)) };
}

export function update(change) {
  const state = load();
  change(state);
  const text = JSON.stringify(state);
  keep("localStorage", KEY, text);
  unsaved = recall("localStorage", KEY) === text ? null : text;
  dispatchEvent(new Event("mrf:room"));
}

export function watch(listener) {
  addEventListener("mrf:room", () => listener(load()));
  addEventListener("storage", ({ key }) => (key ?? KEY) === KEY && listener(load()));
  listener(load());
}

const isInRoom = ({ saved, outbox, member }, question) =>
  saved.includes(question) || outbox.some(({ token, answer }) => answer.question === question && token === member?.token);

/** The tries at a question that the room lacks. They may be someone else's, so they are sent only on request. */
export function unsent(state, question, answer) {
  const tries = answer?.version && !isPrivate(question) ? progress.triesOf(answer) : [];
  const first = isInRoom(state, question) ? tries.findLastIndex(({ sent }) => sent) + 1 : 0;
  return tries.slice(first).filter(({ version }) => version === answer.version);
}

export function postUnsent(question, answer) {
  for (const { version, response } of unsent(load(), question, answer)) post({ question, choices: version, response });
}

/** A new nickname in the same room is another student. In another room it may not be, so less is put aside. */
function passTo({ code, nickname }) {
  const state = load();
  const last = state.member ?? state.former;
  const isAnother = !last?.code || last.code === code || waitingNicknames().some((each) => sameName(each, nickname));
  if (last && !sameName(last.nickname, nickname)) putAside(last.nickname, isAnother ? null : (id) => isInRoom(state, id));
  bringBack(nickname);
}

/** The same code and nickname in this browser mean the same member, so one can leave and come back. */
export async function join({ code, nickname, ...proofs }) {
  const seat = `${code.replace(/[\W_]/g, "")} ${nickname.trim()}`.toLowerCase();
  update(({ tokens }) => (tokens[seat] ??= randomName()));
  if (unsaved) throw new Error("This browser blocks site data, so it cannot stay in a room. Allow it, or use another browser.");
  const token = load().tokens[seat];
  const { saved, address: _, ...member } = await call("POST", "join/member", { code, nickname, token, ...proofs });
  passTo(member);
  update((state) => Object.assign(state, { member: { ...member, token }, former: null, saved, notice: "" }));
}

const loseRoom = (state) => Object.assign(state, { member: null, former: state.member ?? state.former });

export const leave = () => update((state) => (loseRoom(state).notice = ""));

/** Leaves, and forgets the token, so that the next reader cannot come in under this nickname. */
export function handOver() {
  putAside(load().member.nickname);
  update((state) => {
    for (const seat in state.tokens) if (state.tokens[seat] === state.member.token) delete state.tokens[seat];
    Object.assign(state, { member: null, saved: [], notice: "" });
  });
}

/** Brings back a student's work without joining, in place of the last student's. */
export function takeBack(nickname) {
  if (load().member) handOver();
  passTo({ code: null, nickname });
  update((state) => Object.assign(state, { former: { nickname }, saved: [] }));
}

/** Leaves the room, and throws, if it has been deleted. */
export async function askRoom() {
  const { token } = load().member;
  const ifStillIn = (change) => update((state) => state.member?.token === token && change(state));
  try {
    const room = await call("GET", "join/member", undefined, token);
    ifStillIn(({ member }) => (member.return_code = room.return_code));
    return room;
  } catch (error) {
    if (error.status === LOST_ROOM) ifStillIn(loseRoom);
    throw error;
  }
}

/** Goes to the question that the instructor has put up. */
export async function follow() {
  const { address } = await askRoom();
  if (!address) throw new Error("Your instructor has not put up a question yet.");
  location.assign(address);
  // A jump within this page finds nothing if the question was added after the page had loaded.
  const { href, hash } = new URL(address, location.href);
  if (href !== location.href || document.getElementById(decodeURIComponent(hash.slice(1)))) return;
  history.replaceState(null, "", "app"); // so that the page loads anew; a reload would keep the old place
  location.replace(href);
}

/** `where` names the page, since a refusal may come when the student has moved on. */
export function post({ question, choices, response }, where = "") {
  if (isPrivate(question)) return;
  progress.update(({ answers }) => Object.assign(answers.get(question)?.tries?.at(-1) ?? {}, { sent: true }));
  update((state) => {
    state.outbox.push({ token: state.member.token, where, answer: { submission: randomName(), question, choices, response } });
    state.notice = "";
  });
  send();
}

/** Oldest first and one at a time, so that the server sees answers in the order that they were given. */
export async function send() {
  if (sending) return;
  sending = true;
  const held = new Set(); // questions whose answers must not hold up the rest
  for (let next; (next = load().outbox.find(({ answer }) => !held.has(answer.question))); ) {
    const { token, answer, where } = next;
    const refusal = await call("POST", "join/answers", answer, token).then(() => null, (error) => error);
    if (refusal?.status === UNDER_REPAIR) {
      held.add(answer.question);
      continue;
    }
    if (refusal && !FINAL_REFUSALS.includes(refusal.status)) {
      await new Promise((resume) => setTimeout(resume, 1000 + 2000 * Math.random())); // a class must not return all at once
      continue;
    }
    update((state) => {
      state.outbox = state.outbox.filter((each) => each.answer.submission !== answer.submission);
      if (state.member?.token !== token) return;
      const formSaysWhy = refusal?.status === UNGRADED && document.getElementById(`q-${answer.question}`)?.offsetParent;
      if (!refusal) state.saved = [...new Set([...state.saved, answer.question])];
      else if (!formSaysWhy) state.notice = `Your answer${where ? ` in “${where}”` : ""} was not saved in the room. ${refusal.message}`;
      if (refusal?.status === LOST_ROOM) loseRoom(state);
    });
  }
  sending = false;
  clearTimeout(retry);
  if (held.size) retry = setTimeout(send, 10_000);
}
