// The reader's progress, kept in this browser. The stored text and the exported file have one format.

import { keep, recall } from "./storage.js";

const KEY = "mrf:progress";
const FORMAT = "mrf-course-progress";
const VERSION = 1;
const OTHER_DRAFT = "# Your other version, kept by an import:";
const OUTCOMES = ["right", "wrong", "committed"];

let unsaved = null; // stands in for storage that is blocked or full

const isText = (value) => typeof value === "string" && value.length <= 200;
const isTexts = (value) => Array.isArray(value) && value.every(isText);
const isRecord = (value) => Object.getPrototypeOf(value ?? 0) === Object.prototype;
const isCode = (code) => isRecord(code) && Object.values(code).every((text) => typeof text === "string");
const isTry = (given) => isTexts(given?.response) && isText(given.version);
const isTries = (tries = []) => Array.isArray(tries) && tries.every(isTry);
const isAnswer = (answer) => isTry(answer) && OUTCOMES.includes(answer.outcome) && typeof answer.done === "boolean" && isTries(answer.tries);

/** Oldest first, for a room that is joined later. A try is `sent` once a room has been given it. */
export const triesOf = (answer) => answer?.tries ?? (answer ? [{ response: answer.response, version: answer.version, sent: true }] : []);

/** Throws an Error whose message is for the reader, unless all of `text` is sound. */
export function parse(text) {
  let file;
  try {
    file = JSON.parse(text);
  } catch {
    throw new Error("That file is damaged, or is not a progress file.");
  }
  if (file?.format !== FORMAT) throw new Error("That is not a progress file of this course.");
  if (file.version > VERSION) throw new Error("That file comes from a newer version of the course.");
  const { version, answers, solved, code = {} } = file;
  const sound = version === VERSION && isRecord(answers) && isTexts(solved) && isCode(code);
  if (!sound || !Object.values(answers).every(isAnswer)) throw new Error("That progress file is damaged.");
  return { answers: new Map(Object.entries(answers)), solved: new Set(solved), code: new Map(Object.entries(code)) };
}

export function serialize({ answers, solved, code }) {
  const file = { format: FORMAT, version: VERSION, answers: Object.fromEntries(answers), solved: [...solved] };
  return JSON.stringify(code.size ? { ...file, code: Object.fromEntries(code) } : file);
}

/** Read afresh each time, since another tab may have written. */
export function load() {
  try {
    return parse(unsaved ?? recall("localStorage", KEY));
  } catch {
    return { answers: new Map(), solved: new Set(), code: new Map() };
  }
}

export function update(change) {
  const progress = load();
  change(progress);
  const text = serialize(progress);
  keep("localStorage", KEY, text);
  unsaved = recall("localStorage", KEY) === text ? null : text;
  dispatchEvent(new Event("mrf:progress"));
}

/** A file has no dates to tell the newer of two drafts, so the second is kept as a comment under the first. */
function bothDrafts(first, second) {
  if (!first || second.startsWith(`${first}\n\n${OTHER_DRAFT}`)) return second;
  const comment = second.replace(/^/gm, "# ");
  return first.includes(second) || first.includes(comment) ? first : `${first}\n\n${OTHER_DRAFT}\n${comment}`;
}

/** Only adds: what is done stays done, and no code is dropped. Returns how many exercises now hold two drafts. */
export function merge(incoming) {
  let doubled = 0;
  update(({ answers, solved, code }) => {
    const stays = (id) => answers.get(id)?.done && answers.get(id).version; // no form shows a withdrawn answer
    for (const [id, text] of incoming.code) {
      const own = code.get(id) ?? "";
      code.set(id, stays(id) ? bothDrafts(own, text) : bothDrafts(text, own));
      if (![own, text].includes(code.get(id))) doubled++;
    }
    for (const [id, answer] of incoming.answers) {
      const own = answers.get(id) ?? answer;
      if (!stays(id)) answers.set(id, { ...(answer.version ? answer : own), done: answer.done || own.done });
    }
    for (const id of incoming.solved) solved.add(id);
  });
  return doubled;
}

export const isSaved = () => unsaved === null;

export function watch(listener, signal) {
  addEventListener("mrf:progress", listener, { signal });
  addEventListener("storage", ({ key }) => (key ?? KEY) === KEY && listener(), { signal });
  addEventListener("pageshow", ({ persisted }) => persisted && listener(), { signal });
  listener();
}
