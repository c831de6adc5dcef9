// @ts-check
"use strict";

// Names one point of a plot below it, for a finger or a keyboard, neither of which gets a tooltip.
for (const figure of document.querySelectorAll("figure")) {
  const strips = Array.from(figure.querySelectorAll(".strip"));
  const output = /** @type {HTMLOutputElement} */ (figure.nextElementSibling);
  if (strips.length === 0) continue;
  let chosen = strips.length - 1;

  /** @type {(at: number) => void} */
  const choose = (at) => {
    strips[chosen].classList.remove("chosen");
    chosen = Math.min(Math.max(at, 0), strips.length - 1);
    strips[chosen].classList.add("chosen");
    output.value = strips[chosen].textContent ?? "";
  };

  /** @type {(event: PointerEvent) => void} */
  const point = ({ clientX }) => {
    const { left, width } = /** @type {Element} */ (figure.firstElementChild).getBoundingClientRect();
    choose(Math.floor(((clientX - left) / width) * strips.length));
  };

  figure.tabIndex = 0;
  figure.addEventListener("focus", () => choose(chosen));
  figure.addEventListener("pointerdown", point);
  figure.addEventListener("pointermove", point);
  figure.addEventListener("keydown", (event) => {
    const at = { ArrowLeft: chosen - 1, ArrowRight: chosen + 1, Home: 0, End: strips.length }[event.key];
    if (at === undefined) return;
    event.preventDefault();
    choose(at);
  });
}
