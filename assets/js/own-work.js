// What the reader last made in each lab, such as models, for a later visit. Each is a lab's link.

import { keep, recall } from "./storage.js";

const KEY = "mrf:own-work";
const MOST_VERSIONS = 8;

export const allOwnWork = () => JSON.parse(recall("localStorage", KEY) ?? "{}");
export const setOwnWork = (labs) => keep("localStorage", KEY, JSON.stringify(labs));

/** The latest first. */
export function versionsAt(place) {
  const { earlier = [], ...latest } = allOwnWork()[place] ?? {};
  return latest.link ? [latest, ...earlier] : [];
}

/** An edit replaces only the version that it was made to. */
export function keepVersion(place, { link, text, replaces }) {
  const earlier = versionsAt(place).filter((each) => each.text !== text && each.text !== replaces);
  setOwnWork({ ...allOwnWork(), [place]: { link, text, earlier: earlier.slice(0, MOST_VERSIONS - 1) } });
}
