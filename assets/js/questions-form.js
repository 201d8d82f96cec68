// One question's form: sends the answer, shows the verdict, and puts a saved answer back. Python judges.
// An answer is saved as "committed" before it is sent, so it outlasts a lost connection and the page itself.

import { withLinks } from "./addresses.js";
import { typeset } from "./maths.js";
import { load, triesOf, update } from "./progress-store.js";
import { python } from "./python.js";
import { keepUnchecked, unchecked } from "./unchecked.js";

const COMMITTED = `<p>Noted. Now try it, and come back to see how you did.</p>
  <button type="button" class="reveal">Reveal the answer</button>`;
const WAITING = "<p>The server did not answer. Your answer is kept, and will be sent when it is back.</p>";
const NO_NODE = "no node";
const MOST_TRIES = 50; // that are remembered: the first ones, and the latest

const fields = (form) => form.querySelectorAll("input[name=response]");
const entered = (form) => [...fields(form)].filter((field) => field.checked || field.type === "text").map((field) => field.value);
const feedbackOf = (form) => form.querySelector(".question-feedback");
const paragraph = (textContent) => Object.assign(document.createElement("p"), { textContent }).outerHTML;
const inQuiz = (form) => Boolean(form.closest("mrf-quiz"));
/** A prediction's verdict waits for the experiment. A quiz has none to wait for. */
const holdsVerdict = (form) => form.matches(".prediction") && !inQuiz(form);
const announce = (form, type, detail) => form.dispatchEvent(new CustomEvent(type, { bubbles: true, composed: true, detail }));
export const allowsOneTry = (form) => form.matches(".prediction") || inQuiz(form);

/** The one request. Null if nothing answered. */
async function ask(element, { question, choices, response }) {
  const lab = element.closest(".lab");
  try {
    return await (lab?.askPython ?? python.ask)("answer", { question, choices, response });
  } catch {
    return null;
  }
}

export function savedAnswer(form) {
  const answer = load().answers.get(form.dataset.question);
  if (answer?.version !== form.dataset.version) return null;
  // A progress file may hold the empty set of nodes as an empty list.
  const isEmptySet = form.dataset.kind === "nodes" && !answer.response.length;
  return isEmptySet ? { ...answer, response: [NO_NODE] } : answer;
}

function save({ question, version }, response, outcome, done = false, tries = undefined) {
  update(({ answers }) => {
    const before = answers.get(question);
    answers.set(question, { response, outcome, version, done: done || Boolean(before?.done), tries: tries ?? before?.tries });
  });
}

const record = (about, response, { outcome, predict }, held) => save(about, response, held ? "committed" : outcome, predict || outcome === "right");

/** Puts back `earlier`, if there is one. Or else `done` and the tries before `end` stay, under a version that no form has. */
function withdraw({ question }, earlier, end) {
  update(({ answers }) => {
    const answer = answers.get(question);
    const tries = triesOf(answer).slice(0, end);
    if (earlier) answers.set(question, earlier);
    else if (answer?.done || tries.length) answers.set(question, { ...answer, version: "", tries });
    else answers.delete(question);
  });
}

function lock(form, locked) {
  form.querySelector(".question-submit").hidden = locked;
  for (const field of fields(form)) field.disabled = locked;
}

function show(form, outcome, html) {
  const feedback = feedbackOf(form);
  form.dataset.outcome = outcome;
  lock(form, allowsOneTry(form) && !["", "restate"].includes(outcome));
  if (feedback.innerHTML !== html) feedback.innerHTML = html; // or each retry would be read aloud
  typeset(feedback);
  if (inQuiz(form)) feedback.querySelector("details")?.toggleAttribute("open", outcome === "wrong");
}

export function clearVerdict(form) {
  form.turn = form.ariaBusy = null;
  show(form, "", "");
}

export function noteEdit(form) {
  keepUnchecked(form.dataset, entered(form));
  clearVerdict(form);
}

function fill(form, response) {
  for (const field of fields(form)) {
    if (field.type === "text") field.value = response[0] ?? "";
    else field.checked = response.includes(field.value);
  }
}

/** Empties the form, for another try or another reader. */
export function startAfresh(form, { sameReader }) {
  withdraw(form.dataset, null, sameReader ? undefined : 0);
  keepUnchecked(form.dataset);
  form.reset();
  clearVerdict(form);
}

/** Asks until Python answers, then saves and shows the verdict. Null if the form has changed meanwhile. */
async function judge(form, response, { held = false, earlier = null } = {}) {
  const [turn, about] = [(form.turn = Symbol()), { ...form.dataset }];
  const isCurrent = () => form.turn === turn && form.isConnected && form.dataset.question === about.question;
  form.ariaBusy = "true";
  let reply;
  while (!(reply = await ask(form, { ...about, response })) && isCurrent()) {
    form.ariaBusy = null;
    show(form, "waiting", WAITING);
    await new Promise((resume) => setTimeout(resume, 1000 + 2000 * Math.random())); // a class must not return all at once
  }
  if (!isCurrent()) return null;
  form.ariaBusy = null;
  if (reply.error) {
    show(form, "restate", paragraph(reply.error));
  } else {
    const hidden = held && reply.outcome !== "restate";
    show(form, hidden ? "committed" : reply.outcome, hidden ? COMMITTED : withLinks(reply.html));
  }
  if (form.dataset.outcome === "restate") {
    withdraw(about, earlier, -1);
    keepUnchecked(about, response);
  } else record(about, response, reply, held);
  return reply.outcome ?? "restate";
}

/** Call before a wait. The result tells whether the reader is still at `form`: a late reply must not pull them back. */
export function watchReader(form) {
  const focused = document.activeElement;
  return () => {
    const { top, bottom } = form.getBoundingClientRect();
    const movedOn = ![focused, document.body].includes(document.activeElement) && !form.matches(":focus-within");
    return !movedOn && bottom > 0 && top < innerHeight;
  };
}

export async function submit(form, button) {
  if (form.ariaBusy) return;
  if (button?.name) form.reset(); // such a button is the whole answer
  const response = button?.name ? [button.value] : entered(form);
  const { question: id, choices, version } = form.dataset;
  const earlier = load().answers.get(id);
  if (response.length) {
    save(form.dataset, response, "committed", false, [...triesOf(earlier).slice(0, MOST_TRIES - 1), { response, version }]);
    keepUnchecked(form.dataset);
    announce(form, "mrf:submitted", { question: id, choices, response });
  }
  const oneTry = allowsOneTry(form);
  const focused = form.querySelector(":focus");
  const isHere = watchReader(form);
  lock(form, oneTry);
  const outcome = await judge(form, response, { held: holdsVerdict(form), earlier });
  if (outcome === "restate" && oneTry && isHere()) focused?.focus({ preventScroll: true });
  if (!outcome || outcome === "restate") return;
  if (isHere()) {
    if (oneTry) feedbackOf(form).focus({ preventScroll: true }); // the button that had the focus is gone
    feedbackOf(form).firstElementChild.scrollIntoView({ block: "nearest" });
  }
  announce(form, "mrf:answered", { id, response, outcome });
}

export async function reveal(form) {
  const answer = savedAnswer(form);
  if (!answer) return clearVerdict(form); // another tab has cleared it
  const isHere = watchReader(form);
  if ((await judge(form, answer.response)) && isHere()) feedbackOf(form).focus({ preventScroll: true });
}

/** An answer from before an edit may not fit the form, but the reader should see that it is kept. */
function noteEarlierWording(form) {
  const { response, version, done } = load().answers.get(form.dataset.question) ?? {};
  if (!version || form.dataset.outcome) return;
  const given = ["number", "nodes"].includes(form.dataset.kind) ? ` with ${response.join(", ") || NO_NODE}` : "";
  show(form, "", paragraph(`You answered an earlier wording of this question${given}.${done ? " It still counts as done." : ""}`));
}

/** The verdict is asked for again, so it follows a key that has been corrected. */
export async function restore(form) {
  const [answer, edit] = [savedAnswer(form), unchecked(form.dataset)];
  form.dataset.outcome ??= "";
  announce(form, "mrf:question");
  if (edit && !(answer && (allowsOneTry(form) || answer.outcome === "committed"))) return fill(form, edit);
  if (!answer) return noteEarlierWording(form);
  fill(form, answer.response);
  const [feedback, unjudged] = [feedbackOf(form), answer.outcome === "committed"];
  const held = unjudged && holdsVerdict(form);
  feedback.ariaLive = "off"; // old news should not be read aloud as the page opens
  lock(form, allowsOneTry(form));
  if (held && answer.done) show(form, "committed", COMMITTED);
  else await judge(form, answer.response, { held, earlier: unjudged ? null : answer });
  setTimeout(() => (feedback.ariaLive = "polite"), 500);
}

/** Answers that were still unjudged when the reader left their page. */
export async function gradeLeftBehind(page) {
  for (const [question, { response, outcome, version, done }] of load().answers) {
    if (outcome !== "committed" || done || !version || page.getElementById(`q-${question}`)) continue;
    const reply = await ask(page.body, { question, choices: version, response });
    const unchanged = String(load().answers.get(question)?.response) === String(response);
    if (unchanged && ["right", "wrong"].includes(reply?.outcome)) record({ question, version }, response, reply, reply.predict);
  }
}
