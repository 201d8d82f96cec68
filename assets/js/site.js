// The page around the lessons: maths, the theme switch, the chapter menu, and the way to a term.

import { ignoreSecondClicks } from "./clicks.js";
import { typeset } from "./maths.js";
import { onPage, remember } from "./page.js";
import { keep } from "./storage.js";

ignoreSecondClicks(document);

document.querySelector("#theme")?.addEventListener("click", () => {
  const root = document.documentElement;
  root.dataset.theme = root.dataset.theme === "dark" ? "light" : "dark";
  keep("localStorage", "mrf:theme", root.dataset.theme);
  dispatchEvent(new Event("mrf:theme"));
});

const menu = document.querySelector("#menu");
const contents = document.querySelector(".contents");
const menuIsOpen = () => menu?.ariaExpanded === "true";

function showPlace() {
  const here = contents?.querySelector("[aria-current=page]");
  if (here) contents.scrollTop = here.offsetTop - contents.clientHeight / 3;
}

menu?.addEventListener("click", () => {
  menu.ariaExpanded = String(!menuIsOpen());
  showPlace();
});

// On a narrow page the menu covers the text, so following a link or turning to the text closes it.
for (const type of ["click", "focusin"]) {
  document.body.addEventListener(type, ({ target }) => {
    const leaves = !target.closest(".bar, .contents") || (type === "click" && target.closest("a"));
    if (menuIsOpen() && leaves) menu.ariaExpanded = "false";
  });
}
addEventListener("keydown", ({ key }) => {
  if (key !== "Escape" || !menuIsOpen()) return;
  menu.ariaExpanded = "false";
  menu.focus();
});

// A link from the glossary names a term, as the first line of its bold text.
function showTerm(term, signal) {
  const bold = [...document.querySelectorAll("article strong:not(.question *)")].find(
    (each) => each.firstChild?.textContent.toLowerCase().split("\n")[0] === term,
  );
  if (!bold) return;
  bold.closest("details")?.setAttribute("open", "");
  bold.classList.add("sought");
  // Fonts and labs that arrive later move the text, so hold the place until the reader takes over.
  const holder = new ResizeObserver(() => bold.scrollIntoView({ block: "center" }));
  holder.observe(document.body);
  for (const type of ["wheel", "pointerdown", "keydown"]) addEventListener(type, () => holder.disconnect(), { signal });
  signal.addEventListener("abort", () => holder.disconnect());
  document.fonts.ready.then(() => setTimeout(() => holder.disconnect(), 3000));
}

onPage((signal) => {
  typeset(document.body);
  showPlace();
  const address = new URL(location.href);
  if (!address.searchParams.has("term")) return;
  showTerm(address.searchParams.get("term"), signal);
  address.searchParams.delete("term"); // a reload keeps the reader's own place
  remember({}, address);
});

addEventListener("beforeprint", () => {
  for (const folded of document.querySelectorAll("article details")) folded.open = true;
  for (const lab of document.querySelectorAll(".lab")) lab.style.setProperty("--screen-width", `${lab.offsetWidth}`);
});

// After Back, Tab goes on from the link that was followed, and not from the top of the lesson.
const proseLinks = () => [...document.querySelectorAll("main a[href]:not(.lab a, form a)")];
addEventListener("keydown", ({ key }) => {
  const link = key === "Enter" && document.querySelector("a:focus");
  if (link) remember({ link: proseLinks().indexOf(link) });
});
onPage(() => {
  const link = proseLinks()[history.state?.link];
  if (!link) return;
  link.focus({ preventScroll: true });
  remember({ link: -1 });
});
