// What the reader has typed or ticked but not yet checked. It lasts as long as the tab, and is no part of progress.

import { keep, recall } from "./storage.js";

const KEY = "mrf:unchecked";
const all = () => JSON.parse(recall("sessionStorage", KEY) ?? "{}");
const keyOf = ({ question, version }) => `${question} ${version}`;

export const unchecked = (about) => all()[keyOf(about)];

/** Without a `response` it forgets. */
export const keepUnchecked = (about, response) => keep("sessionStorage", KEY, JSON.stringify({ ...all(), [keyOf(about)]: response }));

export const forgetUnchecked = () => keep("sessionStorage", KEY, "{}");
