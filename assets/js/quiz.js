// The quiz: its questions one at a time, one try each, and then the score.

import { onPage, remember } from "./page.js";
import { watch } from "./progress-store.js";
import { savedAnswer, startAfresh } from "./questions-form.js";

const MARKS = { right: "✓", wrong: "✗" };
let openedAt = ""; // the lab rewrites the address before the quiz arrives
onPage(() => (openedAt = location.hash));

class Quiz extends HTMLElement {
  #page = 0;
  #connection;

  connectedCallback() {
    const { signal } = (this.#connection = new AbortController());
    this.forms = [...this.querySelectorAll("form.question")];
    const press = (event) => {
      const { page, turn, retry } = event.target.closest("button")?.dataset ?? {};
      if (event.target.closest("a")) remember({ quizPage: this.#page }); // for Back
      if (retry) this.#retry(retry === "all");
      else if (page || turn) this.#turnTo(page ? Number(page) : this.#page + Number(turn));
    };
    this.addEventListener("click", press, { signal });
    addEventListener("hashchange", () => this.#turnToNamed(location.hash), { signal });
    this.#page = history.state?.quizPage ?? this.#firstOpen();
    if (history.state?.quizPage !== undefined) remember({ quizPage: undefined });
    watch(() => this.#draw(), signal);
    queueMicrotask(() => this.#turnToNamed(openedAt)); // once the page has been turned
  }

  disconnectedCallback() {
    this.#connection.abort();
  }

  /** A room sends its class to one question. The name then leaves the address, so that it can be sent again. */
  #turnToNamed(hash) {
    const page = this.forms.findIndex((form) => hash === `#${encodeURI(form.id)}`);
    if (page < 0) return;
    remember({}, location.pathname + location.search);
    this.#turnTo(page);
  }

  #outcomes() {
    return this.forms.map((form) => savedAnswer(form)?.outcome).map((outcome) => (outcome in MARKS ? outcome : undefined));
  }

  #firstOpen() {
    const index = this.#outcomes().findIndex((outcome) => !outcome);
    return index < 0 ? this.forms.length : index;
  }

  #retry(all) {
    if (all && this.#outcomes().includes("right") && !confirm("Clear every answer in this quiz, the right ones too?")) return;
    for (const form of this.forms) if (all || savedAnswer(form)?.outcome !== "right") startAfresh(form, { sameReader: true });
    this.#turnTo(this.#firstOpen());
  }

  #turnTo(page) {
    this.#page = page;
    this.#draw();
    this.querySelector(".quiz-pages").scrollTop = 0;
    this.querySelector(".quiz-page:not([hidden])").focus({ preventScroll: true });
    this.querySelector(".quiz-steps").scrollIntoView({ block: "nearest" });
  }

  #draw() {
    const outcomes = this.#outcomes();
    const [right, answered] = [outcomes.filter((each) => each === "right").length, outcomes.filter(Boolean).length];
    const total = outcomes.length;
    this.querySelectorAll(".quiz-page").forEach((page, index) => (page.hidden = index !== this.#page));
    for (const button of this.querySelectorAll("[data-page]")) {
      const index = Number(button.dataset.page);
      button.ariaCurrent = index === this.#page ? "step" : null;
      if (index === total) continue;
      button.dataset.outcome = outcomes[index] ?? "";
      button.dataset.mark = MARKS[outcomes[index]] ?? "";
      button.ariaLabel = `Question ${index + 1}: ${outcomes[index] ?? "not answered"}`;
    }
    this.querySelectorAll(".quiz-review li").forEach((item, index) => {
      item.dataset.outcome = outcomes[index] ?? "";
      item.querySelector(".quiz-outcome").textContent = outcomes[index] ?? "not answered";
    });
    this.querySelector(".quiz-tally").textContent = `${right} right of ${answered} answered`;
    this.querySelector(".quiz-score").textContent = `You scored ${right} of ${total}.`;
    this.querySelector("[data-retry=missed]").hidden = right === answered;
    this.querySelector("[data-turn='-1']").disabled = this.#page === 0;
    const next = this.querySelector("[data-turn='1']");
    next.disabled = this.#page === total;
    next.classList.toggle("primary", Boolean(outcomes[this.#page]));
  }
}

if (!customElements.get("mrf-quiz")) customElements.define("mrf-quiz", Quiz);
