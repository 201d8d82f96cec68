// What the reader has typed or ticked but not yet checked. It is no part of progress, and lasts as long as the tab.
// Code that Start again has discarded outlasts the tab.

import { keep, recall } from "./storage.js";

const KEY = "mrf:unchecked";
const all = (area) => JSON.parse(recall(area, KEY) ?? "{}");
const put = (area, key, value) => keep(area, KEY, JSON.stringify({ ...all(area), [key]: value }));
const keyOf = ({ question, version }) => `${question} ${version}`;

export const unchecked = (about) => all("sessionStorage")[keyOf(about)];

/** Without a `response` it forgets. */
export const keepUnchecked = (about, response) => put("sessionStorage", keyOf(about), response);

export const discarded = (question) => all("localStorage")[`${question} discarded`] ?? [];
export const keepDiscarded = (question, versions) => put("localStorage", `${question} discarded`, versions);

export function forgetUnchecked() {
  keep("localStorage", KEY, "{}");
  keep("sessionStorage", KEY, "{}");
}
