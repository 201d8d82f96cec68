// On a shared device, the work of each student who has made way for another, under their nickname.

import { allOwnWork, setOwnWork } from "./own-work.js";
import { load, merge, parse, serialize, update } from "./progress-store.js";
import { keep, recall } from "./storage.js";
import { forgetUnchecked } from "./unchecked.js";

const KEY = "mrf:put-aside";
const all = () => JSON.parse(recall("localStorage", KEY) ?? "[]");
export const sameName = (one, other) => one.toLowerCase() === other.toLowerCase();

export const waitingNicknames = () => [...new Set(all().map(({ nickname }) => nickname))];
export const forgetPutAside = () => keep("localStorage", KEY, "[]");

/** All the work in this browser, or only the answers and code of the questions that pass `only`. */
export function putAside(nickname, only) {
  const [theirs, labs] = [load(), only ? {} : allOwnWork()];
  for (const kind of Object.values(theirs)) for (const id of kind.keys()) if (only && !only(id)) kind.delete(id);
  if (Object.values(theirs).some(({ size }) => size) || Object.keys(labs).length) {
    const text = JSON.stringify([...all(), { nickname, progress: serialize(theirs), labs }]);
    keep("localStorage", KEY, text);
    if (recall("localStorage", KEY) !== text) throw new Error(`This browser’s storage is too full to put ${nickname}’s work aside.`);
  }
  update((progress) => Object.entries(theirs).forEach(([name, kind]) => kind.forEach((_, id) => progress[name].delete(id))));
  if (!only) setOwnWork({});
  forgetUnchecked();
}

export function bringBack(nickname) {
  const isTheirs = (each) => sameName(each.nickname, nickname);
  for (const { progress, labs } of all().filter(isTheirs)) {
    merge(parse(progress));
    setOwnWork({ ...allOwnWork(), ...labs });
  }
  keep("localStorage", KEY, JSON.stringify(all().filter((each) => !isTheirs(each))));
}
