// @ts-check
"use strict";

// Zooms each flame graph, and moves through it by keyboard. A graph's buttons come in depth-first
// order, and only one of them is a stop for the Tab key.
for (const graph of document.querySelectorAll(".flame")) {
  /** @typedef {{ button: HTMLButtonElement, left: number, width: number, caller?: Frame, callees: Frame[] }} Frame */

  const output = /** @type {HTMLOutputElement} */ (graph.nextElementSibling);

  /** The frames from the root to the latest one. @type {Frame[]} */
  const path = [];
  const frames = Array.from(graph.querySelectorAll("button"), (button) => {
    const { style } = button;
    path.length = Number(style.getPropertyValue("--depth"));
    /** @type {Frame} */
    const frame = { button, left: parseFloat(style.left), width: parseFloat(style.width), caller: path.at(-1), callees: [] };
    frame.caller?.callees.push(frame);
    path.push(frame);
    button.tabIndex = frame.caller ? -1 : 0;
    return frame;
  });

  /** @type {(frame: Frame | undefined, caller: Frame) => boolean} */
  const isWithin = (frame, caller) => !!frame && (frame === caller || isWithin(frame.caller, caller));

  /** Gives this frame and its callers the whole width. @type {(chosen: Frame) => void} */
  const zoom = (chosen) => {
    for (const frame of frames) {
      const isCaller = isWithin(chosen, frame);
      frame.button.hidden = !isCaller && !isWithin(frame, chosen);
      frame.button.style.left = `${isCaller ? 0 : (100 * (frame.left - chosen.left)) / chosen.width}%`;
      frame.button.style.width = `${isCaller ? 100 : (100 * frame.width) / chosen.width}%`;
    }
  };

  /** @type {(frame: Frame, key: string) => Frame | undefined} */
  const neighbour = (frame, key) => {
    /** @type {(all: Frame[]) => Frame[]} */
    const shown = (all) => all.filter(({ button }) => !button.hidden);
    const siblings = shown(frame.caller?.callees ?? []);
    return {
      ArrowUp: shown(frame.callees).sort((a, b) => b.width - a.width)[0],
      ArrowDown: frame.caller,
      ArrowLeft: siblings[siblings.indexOf(frame) - 1],
      ArrowRight: siblings[siblings.indexOf(frame) + 1],
    }[key];
  };

  for (const frame of frames) {
    const { button } = frame;
    button.addEventListener("click", () => {
      // Safari gives a button no focus when it is clicked.
      button.focus();
      zoom(frame);
    });
    button.addEventListener("focus", () => {
      for (const other of frames) other.button.tabIndex = other === frame ? 0 : -1;
      output.value = button.title;
    });
    button.addEventListener("keydown", (event) => {
      if (event.key === "Escape") zoom(frames[0]);
      if (!event.key.startsWith("Arrow")) return;
      event.preventDefault();
      neighbour(frame, event.key)?.button.focus();
    });
  }
}
