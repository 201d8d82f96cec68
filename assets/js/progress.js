// Shows progress in the lists of lessons, and runs the page that exports, imports and clears it.

import { setOwnWork } from "./own-work.js";
import { onPage } from "./page.js";
import { isSaved, load, merge, parse, serialize, update, watch } from "./progress-store.js";
import { forgetPutAside, waitingNicknames } from "./put-aside.js";
import { download } from "./replies.js";
import { forgetUnchecked } from "./unchecked.js";

const MAX_FILE = 2 * 2 ** 20;
const TOOLS = `
  <dl class="tally"></dl>
  <div class="buttons">
    <button type="button" class="primary" name="export">Export to a file</button>
    <label class="button upload">Import a file<input type="file" accept=".json,application/json"></label>
    <button type="button" name="clear">Clear…</button>
  </div>
  <p class="confirm" hidden>Erase every answer and all your code in this browser, and what you made in the labs? <span></span> This cannot be undone.
    <button type="button" name="erase">Erase</button> <button type="button" name="keep">Keep</button></p>
  <p role="status"></p>
  <table><thead><tr><th scope="col">Lesson</th><th scope="col">Questions done</th></tr></thead><tbody></tbody></table>`;

const lessonLinks = (root) => [...root.querySelectorAll("[data-progress-lesson]")];
const element = (tag, properties, ...children) => {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
};

function count(link, answers) {
  const ids = link.dataset.progressQuestions.split(" ").filter(Boolean);
  return [ids.filter((id) => answers.get(id)?.done).length, ids.length];
}

function markLinks() {
  const { answers } = load();
  for (const link of lessonLinks(document)) {
    const [done, total] = count(link, answers);
    if (!total) continue;
    link.style.setProperty("--done", done / total);
    link.title = `${done} of ${total} questions done`;
    link.ariaLabel = `${link.textContent}: ${link.title}`;
  }
}

function summarize(tools) {
  const { answers, solved } = load();
  const rows = lessonLinks(document.querySelector(".contents")).map((link) => [link, ...count(link, answers)]);
  const sum = (column) => rows.reduce((total, row) => total + row[column], 0);
  const exercises = [...answers].filter(([id, { done }]) => done && id.startsWith("practice:")).length;
  const tally = { "Questions done": `${sum(1)} of ${sum(2)}`, "Practice exercises solved": exercises, "Lab tasks solved": solved.size };
  const figure = ([label, value]) => element("div", {}, element("dt", {}, label), element("dd", {}, value));
  const row = ([{ href, textContent }, value, max]) =>
    element(
      "tr",
      {},
      element("td", {}, element("a", { href, textContent })),
      element("td", {}, element("progress", { max, value, ariaHidden: "true" }), ` ${value} of ${max}`),
    );
  tools.querySelector(".tally").replaceChildren(...Object.entries(tally).map(figure));
  tools.querySelector("tbody").replaceChildren(...rows.filter(([, , total]) => total).map(row));
}

async function importFile(file) {
  if (file.size > MAX_FILE) throw new Error("That file is over the limit of 2 MB, so it is not a progress file.");
  const incoming = parse(await file.text());
  const doubled = merge(incoming);
  const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
  const drafts = ` The code of ${counted(doubled, "exercise")} differed, so the other version is kept as a comment under it.`;
  return `Imported ${counted(incoming.answers.size, "answer")}.${doubled ? drafts : ""}`;
}

function showTools(tools, signal) {
  tools.innerHTML = TOOLS;
  const tell = (message) => {
    const blocked = isSaved() ? "" : " This browser’s storage is blocked or full, so progress will not outlast the page.";
    tools.querySelector("[role=status]").textContent = message + blocked;
  };
  const ask = (asking) => {
    const others = waitingNicknames().join(", ");
    tools.querySelector(".confirm span").textContent = others && `The work that is put aside for ${others} goes too.`;
    tools.querySelector(".confirm").hidden = !asking;
    tools.querySelector(asking ? "[name=keep]" : "[name=clear]").focus();
  };
  const actions = {
    export: () => download("mrf-progress.json", new Blob([serialize(load())], { type: "application/json" })),
    clear: () => ask(true),
    keep: () => ask(false),
    erase() {
      update((progress) => Object.values(progress).forEach((each) => each.clear()));
      forgetUnchecked();
      setOwnWork({});
      forgetPutAside();
      ask(false);
      tell("Progress cleared.");
    },
  };
  tools.addEventListener("click", ({ target }) => actions[target.name]?.());
  tools.querySelector(".confirm").addEventListener("keydown", ({ key }) => key === "Escape" && ask(false));
  tools.addEventListener("change", async ({ target: picker }) => {
    if (!picker.files[0]) return;
    tell(await importFile(picker.files[0]).catch((error) => `${error.message} Your progress is unchanged.`));
    picker.value = ""; // so that the same file can be chosen again
  });
  watch(() => summarize(tools), signal);
}

document.addEventListener("mrf:solved", ({ detail }) => update(({ solved }) => solved.add(String(detail.id))));
onPage((signal) => {
  watch(markLinks, signal);
  for (const tools of document.querySelectorAll("#progress-tools")) showTools(tools, signal);
});
