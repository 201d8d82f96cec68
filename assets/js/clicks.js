// The rest of a double click lands on whatever has taken the first one's place. It is no second decision.

/** A control that is meant to be pressed again and again, such as Undo, has `data-repeats`. */
export function ignoreSecondClicks(root) {
  const ignore = (event) => {
    const { detail, target } = event;
    if (detail < 2 || !(target.closest("a, button:not([data-repeats])") || target.matches("[data-blank], .pad"))) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  root.addEventListener("click", ignore, { capture: true });
}
