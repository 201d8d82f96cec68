// A code question. Code runs only when the reader presses Run or Check, and only its verdict leaves the browser.

import { Editor } from "./code-editor.js";
import { element, Film, reportOf } from "./code-output.js";
import { codeFile, runCode, Unavailable } from "./code-runner.js";
import { load, update, watch } from "./progress-store.js";
import { clearVerdict, noteEdit, submit, watchReader } from "./questions-form.js";
import { download } from "./replies.js";
import { discarded, keepDiscarded } from "./unchecked.js";

const MAX_CODE = 100_000; // characters

let latest = new AbortController(); // one question runs at a time

class CodeQuestion extends HTMLElement {
  #connection;
  #run;

  connectedCallback() {
    const { signal } = (this.#connection = new AbortController());
    const form = (this.form = /** @type {HTMLFormElement} */ (this.closest("form")));
    const editor = (this.editor = new Editor(this, signal));
    this.question = form.dataset.question;
    this.report = Object.assign(element("div", "code-report"), { role: "status" });
    this.figure = element("figure", "code-figure");
    form.querySelector(".question-submit").after(this.report, this.figure);

    const actions = {
      run: () => this.#start("run"),
      stop: () => this.#run.abort(),
      indent: () => editor.shift(true),
      outdent: () => editor.shift(false),
      restart: () => this.#replaceAll(editor.area.defaultValue, [editor.area.value, ...this.#discarded]),
      back: () => this.#replaceAll(this.#discarded[0], [...this.#discarded, editor.area.value]),
      download: () => this.#download().catch((error) => this.#say(error.message)),
    };
    const on = (type, listener) => form.addEventListener(type, listener, { signal });
    on("click", ({ target }) => actions[target.dataset.code]?.());
    on("keydown", (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && actions.run());
    // Whoever has pressed Tab to indent types on, and their next space would press a button.
    on("keydown", ({ target, key, ctrlKey, metaKey }) => target.dataset.code && /^\S$/.test(key) && !ctrlKey && !metaKey && editor.area.focus());
    on("input", () => this.#keep());
    on("submit", (event) => {
      event.preventDefault();
      event.stopPropagation(); // there is no answer to send until the code has been checked
      this.#start("check");
    });
    editor.paint();
    watch(() => this.#recall(), signal);
  }

  disconnectedCallback() {
    this.#connection.abort();
    this.#run?.abort();
    this.report.remove();
    this.figure.remove();
  }

  /** A phone has no Ctrl+Z, so the code that goes is kept for Bring it back, which goes round the versions. */
  #replaceAll(text, versions) {
    const { value, defaultValue } = this.editor.area;
    const others = versions.filter((each) => each !== text && each !== defaultValue);
    keepDiscarded(this.question, others);
    this.editor.replace(0, value.length, text);
    this.report.replaceChildren();
    this.figure.replaceChildren();
    this.querySelector(".editor").scrollLeft = 0;
  }

  /** What Start again took away, the latest first. */
  get #discarded() {
    return discarded(this.question).filter((each) => each !== this.editor.area.value);
  }

  #offerBack() {
    this.querySelector("[data-code=back]").hidden = !this.#discarded.length;
  }

  #keep() {
    const { value, defaultValue } = this.editor.area;
    this.#offerBack();
    noteEdit(this.form);
    // The starter is no draft, and an import must not put it in place of one.
    update(({ code }) => (value === defaultValue ? code.delete(this.question) : code.set(this.question, value)));
  }

  #recall() {
    const { area } = this.editor;
    const text = load().code.get(this.question) ?? area.defaultValue;
    if (text !== area.value) {
      area.value = text;
      this.editor.paint();
    }
    this.#offerBack();
  }

  #say(text, ...more) {
    this.report.replaceChildren(element("p", "", text, ...more));
  }

  #busy(running) {
    const [run, stop] = ["run", "stop"].map((name) => this.form.querySelector(`[data-code=${name}]`));
    if (!running && stop.matches(":focus")) run.focus();
    stop.hidden = !running;
  }

  async #start(action) {
    const source = this.editor.area.value;
    if (source.length > MAX_CODE) return this.#say(`The code is over the limit of ${MAX_CODE.toLocaleString("en")} characters.`);
    latest.abort();
    const { signal } = (this.#run = latest = new AbortController());
    const progress = (text, value) => this.#say(text, value && Object.assign(element("progress", ""), { value, ariaHidden: "true" }));
    const show = (report) => {
      this.report.replaceChildren(...reportOf(report));
      this.editor.paint(report.line);
    };
    clearVerdict(this.form);
    this.figure.replaceChildren();
    const isHere = watchReader(this.form);
    this.#busy(true);
    progress("Fetching the cases…");
    try {
      const suite = await codeFile(`${this.question}.json`, signal);
      const report = await runCode({ action, source, suite }, signal, progress);
      show(report);
      if (action === "check") {
        this.querySelector("[name=response]").value = report.total && report.passed === report.total ? "passed" : "failed";
        submit(this.form);
      }
      if (report.message || !JSON.parse(suite).figure) return;
      const film = new Film(this.figure, signal, isHere);
      const drawing = runCode({ action: "draw", source, suite }, signal, () => {}, (frame) => film.add(frame));
      const { message, line } = await drawing.finally(() => film.end());
      if (message) show({ ...report, message, line });
    } catch (error) {
      if (this.#run.signal !== signal) return;
      if (signal.aborted) this.#say("Stopped. Your code is kept.");
      else if (error instanceof Unavailable) this.#say(`${error.message} Press Download, to work on your own computer, and grade it with `, this.#command());
      else this.#say(error.message);
    } finally {
      if (this.#run.signal === signal) this.#busy(false);
    }
  }

  #command() {
    return element("code", "", `mrf-course grade ${this.question}.py`);
  }

  /** The file carries its cases, so `grade` needs no copy of the lesson. */
  async #download() {
    const suite = new Blob([await codeFile(`${this.question}.json`)]);
    const packed = await new Response(suite.stream().pipeThrough(new CompressionStream("deflate"))).arrayBuffer();
    const cases = btoa(Array.from(new Uint8Array(packed), (byte) => String.fromCharCode(byte)).join(""));
    download(`${this.question}.py`, new Blob([`${this.editor.area.value.trimEnd()}\n\n\n# mrf-course cases: ${cases}\n`]));
    this.#say("Fill in the file, leave its last line as it is, and grade it with ", this.#command());
  }
}

if (!customElements.get("mrf-code")) customElements.define("mrf-code", CodeQuestion);
