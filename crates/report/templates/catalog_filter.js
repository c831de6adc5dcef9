// @ts-check
"use strict";

// A browser lays out a table of many thousand rows too slowly to keep up with typing.
const PAGE = 500;

/** @type {(id: string) => HTMLInputElement} */
const control = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

/** @type {{ element: HTMLElement, text: string }[]} */
const rows = Array.from(document.querySelectorAll("#rows tbody tr"), (row) => {
  const element = /** @type {HTMLElement} */ (row);
  return { element, text: `${element.textContent} ${element.dataset.spellings}`.toLowerCase() };
});
let limit = PAGE;

/** @returns {void} */
function filter() {
  const words = control("search").value.toLowerCase().split(/\s+/);
  const [runtime, device] = [control("runtime").value, control("device").value];
  const least = Number(control("confidence").value);
  let count = 0;
  for (const { element, text } of rows) {
    const isKept =
      (!runtime || element.dataset.runtime === runtime) &&
      (!device || element.dataset.device === device) &&
      Number(element.dataset.confidence) >= least &&
      words.every((word) => text.includes(word));
    count += Number(isKept);
    element.hidden = !isKept || count > limit;
  }
  const shown = count > limit ? `; the first ${limit.toLocaleString("en")} are shown` : "";
  control("count").value = `${count.toLocaleString("en")} of ${rows.length.toLocaleString("en")}${shown}`;
  control("more").hidden = count <= limit;
}

control("filter").hidden = false;
control("filter").addEventListener("submit", (event) => event.preventDefault());
for (const type of ["input", "change"]) {
  control("filter").addEventListener(type, () => {
    limit = PAGE;
    filter();
  });
}
control("more").addEventListener("click", () => {
  limit += PAGE;
  filter();
});
// Going back restores the controls after this script has run.
addEventListener("pageshow", filter);
filter();
