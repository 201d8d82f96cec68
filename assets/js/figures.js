// A figure follows the text beside it: it shows what the reader has reached, and lights what they point at.

function reach(scene, isBehind) {
  scene.querySelector(".lab").dataset.stage = String([...scene.querySelectorAll(".next-stage")].filter(isBehind).length);
}

let pressedAt = -Infinity; // the place at which a phrase chose the stage, which holds until the reader moves on

const readingLine = () => (innerWidth < 900 ? 0.78 : 0.45) * innerHeight; // on a narrow screen the figure has the top half

function followScroll() {
  if (Math.abs(scrollY - pressedAt) < 60) return;
  pressedAt = -Infinity;
  for (const scene of document.querySelectorAll(".scene")) {
    reach(scene, (mark) => mark.getBoundingClientRect().top < readingLine());
  }
}
addEventListener("scroll", followScroll, { passive: true });
addEventListener("mrf:lab-ready", followScroll);

// Turning a phone moves every figure, and the browser then loses the reader's place.
let place = null;
function keepPlace() {
  if (place?.block.isConnected && place.width !== innerWidth) {
    const { top, height } = place.block.getBoundingClientRect();
    scrollBy({ top: top + place.share * height - readingLine(), behavior: "instant" });
  }
  const blocks = scrollY ? document.querySelectorAll("article:has(.scene) > :not(.scene), .scene-text > *") : [];
  const block = [...blocks].find((each) => each.getBoundingClientRect().bottom > readingLine());
  const box = block?.getBoundingClientRect();
  place = block && { block, width: innerWidth, share: Math.max(0, (readingLine() - box.top) / box.height) };
}
for (const change of ["scroll", "resize"]) addEventListener(change, keepPlace, { passive: true });

// On a tall screen a phrase can be pressed while the figure still follows another stretch of the text.
document.addEventListener("click", ({ target }) => {
  const scene = target.closest(".lab-link")?.closest(".scene");
  if (!scene) return;
  pressedAt = scrollY;
  reach(scene, (mark) => mark.compareDocumentPosition(target) & Node.DOCUMENT_POSITION_FOLLOWING);
});

// A rule, unlike a class, survives the redrawing of a part.
const light = document.head.appendChild(document.createElement("style"));
const DRAWN = { nodes: ".node", edges: ".edge" };
const selectorOf = (name) => DRAWN[name] ?? `[data-shows="${name}"], .control:has([data-setting="${name}"])`;

document.addEventListener("pointerover", ({ target }) => {
  const scene = target.closest(".scene");
  const terms = [...(scene?.querySelectorAll("[data-term]") ?? [])].map(({ dataset }) => CSS.escape(dataset.term));
  const pointedAt = (name) => target.closest(`[data-term="${name}"], ${selectorOf(name)}`);
  const [name] = terms.filter(pointedAt).sort((a, b) => (pointedAt(a).contains(pointedAt(b)) ? 1 : -1));
  const slot = scene?.querySelector(".lab").dataset.lab;
  light.textContent = name
    ? `.scene:has([data-lab="${slot}"]) :is([data-term="${name}"], ${selectorOf(name)}) {
        border-radius: 4px; background: var(--lit); box-shadow: 0 0 0 3px var(--lit); --glow: drop-shadow(0 0 4px var(--series-2)) }`
    : "";
});
