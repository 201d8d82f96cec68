// The last thing that the reader made in each lab, such as a model, for a later visit. Each is a lab's link.

import { keep, recall } from "./storage.js";

const KEY = "mrf:own-work";

export const allOwnWork = () => JSON.parse(recall("localStorage", KEY) ?? "{}");
export const setOwnWork = (labs) => keep("localStorage", KEY, JSON.stringify(labs));
