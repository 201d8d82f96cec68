// What the reader has typed or ticked but not yet checked. It is no part of progress, and lasts as long as the tab.
// Code that Start again has discarded outlasts the tab.

import { keep, recall } from "./storage.js";

const KEY = "mrf:unchecked";
const areaOf = ({ version }) => (version === "discarded" ? "localStorage" : "sessionStorage");
const all = (about) => JSON.parse(recall(areaOf(about), KEY) ?? "{}");
const keyOf = ({ question, version }) => `${question} ${version}`;

export const unchecked = (about) => all(about)[keyOf(about)];

/** Without a `response` it forgets. */
export const keepUnchecked = (about, response) => keep(areaOf(about), KEY, JSON.stringify({ ...all(about), [keyOf(about)]: response }));

export function forgetUnchecked() {
  keep("localStorage", KEY, "{}");
  keep("sessionStorage", KEY, "{}");
}
