// The last thing that the reader made in each lab, such as a model, for a later visit. Each is a lab's link.

import { keep, recall } from "./storage.js";

const KEY = "mrf:own-work";
const all = () => JSON.parse(recall("localStorage", KEY) ?? "{}");

export const ownWork = (lab) => all()[lab];
export const keepOwnWork = (lab, work) => keep("localStorage", KEY, JSON.stringify({ ...all(), [lab]: work }));
export const forgetOwnWork = () => keep("localStorage", KEY, "{}");
