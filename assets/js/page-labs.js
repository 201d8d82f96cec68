// The labs on one of the site's pages: their links, the phrases that set them, and their place in the history.

import { linkTo } from "./addresses.js";
import { Lab, STILL } from "./lab.js";
import { keepVersion, versionsAt } from "./own-work.js";
import { isCurrent, onPage, remember } from "./page.js";
import { copy } from "./replies.js";
import { keep, recall } from "./storage.js";

const PAGE_OPTIONS = ["lab", "projector", "theme", "room"]; // the rest of a lab's address is its settings
const HANDOVER = "mrf:handover";
const LATEST = "mrf:latest"; // a copy of the history's record, which Chromium drops if a reload fails
const STRANDED = "mrf:stranded"; // by lab and settings: those that were left with moves made offline
const SAVE_INTERVAL = 350; // milliseconds: browsers limit how often the history may change

const isAlone = () => document.body.classList.contains("alone");
const inAddress = (isWanted) => String(new URLSearchParams([...new URLSearchParams(location.search)].filter(([name]) => isWanted(name))));

/** Keeps `record` for the next visit to that place, however the reader gets there. Returns what it replaces. */
function strand(place, record) {
  const all = JSON.parse(recall("sessionStorage", STRANDED) || "{}");
  if (record || all[place]) keep("sessionStorage", STRANDED, JSON.stringify({ ...all, [place]: record }));
  return all[place];
}

class PageLab extends Lab {
  #saved = "";
  #place; // under which the reader's own work is kept
  #offered = []; // links to what they made on earlier visits

  constructor(element, earlier, signal) {
    super(element, signal);
    const drawnFor = element.dataset.ownSettings;
    if (isAlone()) element.dataset.ownSettings = inAddress((name) => !PAGE_OPTIONS.includes(name)); // a file cannot read them
    const { name, ownSettings } = element.dataset;
    const stranded = strand(`${name} ${ownSettings}`, undefined);
    earlier ??= stranded;
    // An author who edits a lab's block and reloads wants to see the edit.
    if (earlier?.name === name && (isAlone() || earlier.ownSettings === ownSettings)) this.#resume(earlier);
    if (this.memory.holdsWork || !this.answered) this.want();
    element.classList.toggle("other-settings", this.memory.holdsWork || ownSettings !== drawnFor);

    this.takeBack = element.querySelector(".take-back");
    this.takeBack.onclick = () => {
      for (const link of this.#offered.splice(0)) this.move({ earlier: link });
      this.move({ take_back: true });
      this.notice.tell("");
    };
    this.#place = isAlone() ? name : `${name} ${ownSettings}`;
    this.#offerOwnWork();
    element.querySelector(".copy-link").onclick = () =>
      this.whenAnswered(() => {
        const { notInLink } = this.memory;
        copy(this, this.address(), notInLink ? `The link carries the settings, but not ${notInLink}.` : "");
      });
    for (const anchor of element.querySelectorAll("a[data-option]")) {
      anchor.onclick = (event) => {
        if (event.ctrlKey || event.metaKey || event.shiftKey) return;
        if (this.answered) return keep("sessionStorage", HANDOVER, JSON.stringify({ ...this.record, address: anchor.href }));
        event.preventDefault();
        this.whenAnswered(() => anchor.click());
      };
    }
    this.#pointLinks();
  }

  #resume({ memory, slot, moves }) {
    this.memory = memory;
    if (!moves?.queue.length) return;
    this.slot = slot; // by which the host knows any of these moves that did reach it
    this.moves.restore(moves);
  }

  #offerOwnWork() {
    const shown = [...new URLSearchParams(this.memory.link || this.element.dataset.ownSettings).values()];
    this.#offered = versionsAt(this.#place).flatMap(({ link, text }) => (shown.includes(text) ? [] : link));
    if (!this.#offered.length) return;
    this.takeBack.hidden = false;
    if (!this.memory.holdsWork && !this.element.closest(".scene")) this.notice.tell("You made something here before. Back to mine opens it.");
  }

  move(move, options) {
    super.move(move, options);
    saveSoon();
  }

  get record() {
    const { name, ownSettings } = this.element.dataset;
    return { name, ownSettings, memory: this.memory, slot: this.slot, moves: this.moves.record };
  }

  address(...options) {
    const { name, ownSettings } = this.element.dataset;
    const query = [`lab=${name}`, this.memory.link || ownSettings, ...options].filter(Boolean).join("&");
    return new URL(linkTo(`?${query}`), location.href).href;
  }

  #pointLinks() {
    for (const anchor of this.element.querySelectorAll("a[data-option]")) anchor.href = this.address(anchor.dataset.option);
  }

  follow({ displaced, link, token, made = [] }) {
    for (const version of made) keepVersion(this.#place, version);
    if (link === undefined && this.#saved === JSON.stringify(this.memory)) return;
    const nothingToTake = displaced === false && !this.#offered.length;
    if (nothingToTake && this.takeBack.matches(":focus")) this.element.querySelector(".copy-link").focus();
    if (displaced !== undefined) this.takeBack.hidden = nothingToTake;
    this.#pointLinks();
    const { notInLink } = this.memory;
    const hint = this.element.querySelector(".not-in-link");
    if (hint) hint.textContent = notInLink && `Links leave out ${notInLink}.`;
    this.#saved = JSON.stringify(this.memory);
    if (token) save(); // after Back it would be too late, and the lab could not be found again
    else saveSoon();
  }
}

export let labs = [];
let saveTimer = null;
let savedAt = -Infinity;
let leaving = false;

// A reload or Back finds the labs as they were left; a fresh visit gets what the lesson describes.
onPage((signal) => {
  const handedOver = JSON.parse(recall("sessionStorage", HANDOVER) || "null");
  keep("sessionStorage", HANDOVER, "");
  const inPlace = globalThis.navigation?.activation?.navigationType === "replace"; // of an error page, say
  const latest = inPlace ? JSON.parse(recall("sessionStorage", LATEST) || "{}")[location.href] : null;
  const earlier = (index) => (handedOver?.address === location.href ? handedOver : (history.state?.labs ?? latest)?.[index]);
  labs = [...document.querySelectorAll(".lab")].map((element, index) => new PageLab(element, earlier(index), signal));
  signal.addEventListener("abort", save);
});

function saveSoon() {
  if (saveTimer === null) saveTimer = setTimeout(save, savedAt + SAVE_INTERVAL - performance.now());
}

function save() {
  clearTimeout(saveTimer);
  [saveTimer, savedAt] = [null, performance.now()];
  const options = inAddress((name) => name !== "lab" && PAGE_OPTIONS.includes(name));
  const readdress = isAlone() && labs[0].memory.link && !leaving;
  const records = labs.map(({ record }) => record);
  remember({ labs: records }, readdress ? labs[0].address(options) : undefined);
  if (isCurrent()) keep("sessionStorage", LATEST, JSON.stringify({ [location.href]: records }));
}
addEventListener("hashchange", saveSoon);

// Chromium drops all that an entry holds if its address changes while a reload is on its way.
addEventListener("beforeunload", () => {
  leaving = true;
  if (saveTimer !== null) save();
});
function strandLabs({ type }) {
  const cutOff = type === "pagehide" && !document.getElementById("offline").hidden;
  for (const { record, answered } of labs) if (!answered) strand(`${record.name} ${record.ownSettings}`, cutOff ? record : undefined);
}
addEventListener("pagehide", strandLabs);
addEventListener("pageshow", strandLabs);
function stay() {
  if (leaving) saveSoon();
  leaving = false;
}
for (const sign of ["pointerdown", "keydown", "pageshow"]) addEventListener(sign, stay);

// A phrase gives what a reader gets who presses the lab's phrases in order, so they may build on each other.
document.addEventListener("click", (event) => {
  const phrase = event.target instanceof Element && event.target.closest("button.lab-link");
  if (!(phrase instanceof HTMLElement)) return;
  const { forLab, settings } = phrase.dataset;
  const all = [...document.querySelectorAll(`.lab-link[data-for-lab="${forLab}"]`)];
  const earlier = all.slice(0, all.indexOf(phrase)).filter((each) => !each.closest("form, details"));
  const lab = labs[forLab];
  lab.move({ phrase: [lab.element.dataset.ownSettings, ...earlier.map((each) => each.getAttribute("data-settings")), settings] });
  if (!phrase.closest(".scene")?.contains(lab.element)) lab.element.scrollIntoView({ block: "nearest", behavior: STILL ? "instant" : "smooth" });
});
