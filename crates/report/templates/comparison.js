// @ts-check
"use strict";

// The block keeps these names apart from those of other scripts.
{
  /** @typedef {{ element: HTMLDetailsElement, text: string, loss: number }} Row */

  /** @type {(id: string) => HTMLInputElement} */
  const control = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

  /** @type {Row[]} */
  const rows = Array.from(control("rows").querySelectorAll("details"), (element) => ({
    element,
    text: (element.querySelector(".what")?.textContent ?? "").toLowerCase(),
    loss: Number(element.dataset.loss),
  }));

  const names = new Intl.Collator("en", { numeric: true });

  /** @type {Record<string, (a: Row, b: Row) => number>} */
  const orders = {
    report: () => 0,
    loss: (a, b) => b.loss - a.loss,
    gain: (a, b) => a.loss - b.loss,
    change: (a, b) => Math.abs(b.loss) - Math.abs(a.loss),
    name: (a, b) => names.compare(a.text, b.text),
  };
  let order = "report";

  /** @type {() => void} */
  const update = () => {
    const words = control("search").value.toLowerCase().split(/\s+/);
    const verdict = control("verdict").value;
    for (const { element, text } of rows) {
      const hasVerdict = !verdict || element.dataset.verdict === verdict;
      element.hidden = !(hasVerdict && words.every((word) => text.includes(word)));
    }
    const counts = [rows.filter((row) => !row.element.hidden).length, rows.length];
    control("count").value = counts.map((count) => count.toLocaleString("en")).join(" of ");
    if (order !== control("sort").value) {
      order = control("sort").value;
      const list = control("rows");
      list.replaceChildren();
      for (const row of [...rows].sort(orders[order])) list.append(row.element);
    }
  };

  for (const id of ["open", "close"]) {
    control(id).addEventListener("click", () => {
      for (const { element } of rows) element.open = id === "open" && !element.hidden;
    });
  }
  control("controls").hidden = false;
  control("controls").addEventListener("submit", (event) => event.preventDefault());
  control("controls").addEventListener("input", update);
  control("controls").addEventListener("change", update);
  // Going back restores the controls after this script has run.
  addEventListener("pageshow", update);
  update();
}
