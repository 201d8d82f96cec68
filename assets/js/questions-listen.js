// Brings every question and quiz under a root to life, whenever it arrives there.

import "./code-question.js";
import { allowsOneTry, clearVerdict, noteEdit, restore, reveal, savedAnswer, submit } from "./questions-form.js";
import "./quiz.js";

/** `root` is a document, a shadow root or an element. Aborting `signal` stops the listening. */
export function listenToQuestions(root, signal) {
  const forms = (condition) => [...root.querySelectorAll(`form.question${condition}`)];
  const on = (type, selector, listener) =>
    root.addEventListener(type, (event) => event.target.matches(selector) && listener(event), { signal });

  on("submit", "form.question", (event) => {
    event.preventDefault();
    submit(event.target, event.submitter);
  });
  on("input", "form.question input", ({ target }) => noteEdit(target.form));
  on("click", "form.question .reveal", ({ target }) => reveal(target.form));
  // One try is one try in every tab. Another tab may give it back, or put its answers aside for the next student.
  const followOtherTabs = () => {
    forms(":not([aria-busy]):has(.question-submit:not([hidden]))").filter(allowsOneTry).forEach(restore);
    for (const form of forms(":is(:has(.question-submit[hidden]), [data-outcome=right], [data-outcome=wrong]):not([data-kind=code])").filter((each) => !savedAnswer(each))) {
      form.reset();
      clearVerdict(form);
    }
  };
  addEventListener("storage", followOtherTabs, { signal });
  addEventListener("pageshow", followOtherTabs, { signal });

  // A form has no outcome, not even an empty one, when a lab has just drawn or redrawn it.
  const restoreNew = () => forms(":not([data-outcome])").forEach(restore);
  const observer = new MutationObserver(restoreNew);
  observer.observe(root, { subtree: true, childList: true, attributeFilter: ["data-outcome"] });
  signal?.addEventListener("abort", () => observer.disconnect());
  restoreNew();
}
