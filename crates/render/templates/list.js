// @ts-check
"use strict";

// Filters, sorts and pages the rows of every element with `data-rows`, by the form `#controls`.
// The value of `data-rows` selects the parts of a row that are searched. The form's state is kept
// in the fragment of the URL, so that it survives a reload, a visit to a row, and being shared.
// The block keeps these names apart from those of other scripts.
{
  /** @typedef {Record<string, string | undefined>} Keys */
  /** @typedef {{ name: string, text: string, keys: Keys, element?: HTMLElement, html?: string }} Row */

  /** @type {(id: string) => HTMLInputElement} */
  const control = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));
  const form = control("controls");
  const fields = /** @type {HTMLInputElement[]} */ (Array.from(form.querySelectorAll("[name]")));
  const choices = fields.filter((field) => !["search", "sort"].includes(field.name));

  // A browser lays out thousands of rows too slowly to keep up with typing.
  const page = Number(form.dataset.page);
  let limit = page;

  const lists = Array.from(document.querySelectorAll("[data-rows]"), (container) => {
    const searched = container.getAttribute("data-rows") ?? "";
    /** @type {Row[]} */
    const rows = Array.from(container.querySelectorAll(":scope > :not(thead)"), (child) => {
      const element = /** @type {HTMLElement} */ (child);
      const name = Array.from(element.querySelectorAll(searched), (part) => part.textContent).join(" ");
      element.hidden = true;
      return { element, name, keys: element.dataset, text: `${name} ${element.dataset.spellings ?? ""}`.toLowerCase() };
    });
    container.classList.add("ready");
    return { container, rows, shown: /** @type {Row[]} */ ([]) };
  });

  /**
   * A packed row gets its element when it is first shown.
   * @type {(row: Row) => HTMLElement}
   */
  const elementOf = (row) =>
    (row.element ??= /** @type {HTMLElement} */ (
      document.createRange().createContextualFragment(row.html ?? "").firstElementChild
    ));

  /** @type {(packed: string) => Promise<Row[]>} */
  const unpack = async (packed) => {
    const text = atob(packed);
    const bytes = new Uint8Array(text.length);
    for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
    const json = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    /** @type {Omit<Row, "text">[]} */
    const rows = await new Response(json).json();
    return rows.map((row) => ({ ...row, text: row.name.toLowerCase() }));
  };

  // The rows past the first page may come packed. They belong to the page's only list.
  let packed = document.getElementById("packed")?.textContent;

  const names = new Intl.Collator("en", { numeric: true });

  /**
   * Sorts by the chosen option's `data-key`. Rows that have no such figure come last.
   * @type {(rows: Row[]) => Row[]}
   */
  const sorted = (rows) => {
    const option = /** @type {HTMLElement} */ (form.querySelector("#sort :checked"));
    const { key, sign } = option.dataset;
    if (!key) return rows;
    if (key === "name") return rows.sort((a, b) => names.compare(a.name, b.name));
    /** @type {(row: Row) => number} */
    const rank = (row) => {
      const figure = Number(row.keys[key]) * Number(sign);
      return Number.isFinite(figure) ? figure : Infinity;
    };
    const ranked = rows.map((row) => ({ row, rank: rank(row) }));
    return ranked.sort((a, b) => a.rank - b.rank || 0).map(({ row }) => row);
  };

  /** @type {(row: Row, choice: HTMLInputElement) => boolean} */
  const isChosen = ({ keys }, { name, value, dataset }) =>
    "least" in dataset ? Number(keys[name]) >= Number(value) : keys[name] === value;

  /** @type {() => void} */
  const update = () => {
    const words = control("search").value.toLowerCase().split(/\s+/);
    const made = choices.filter((choice) => choice.value);
    /** @type {(row: Row) => boolean} */
    const isKept = (row) =>
      words.every((word) => row.text.includes(word)) && made.every((choice) => isChosen(row, choice));
    let [all, kept, shown] = [0, 0, 0];
    for (const list of lists) {
      const rows = sorted(list.rows.filter(isKept));
      const next = rows.slice(0, limit);
      // Moving a row would lose a click that began on it, so nothing moves without need.
      if (next.length !== list.shown.length || next.some((row, at) => row !== list.shown[at])) {
        for (const row of list.shown) elementOf(row).hidden = true;
        const first = list.container.querySelector(":scope > :not(thead)");
        const place = document.createTextNode("");
        list.container.insertBefore(place, first);
        for (const element of next.map(elementOf)) {
          element.hidden = false;
          place.before(element);
        }
        place.remove();
        list.shown = next;
      }
      [all, kept, shown] = [all + list.rows.length, kept + rows.length, shown + next.length];
    }
    const [ofAll, ofKept, ofShown] = [all, kept, shown].map((count) => count.toLocaleString("en"));
    const count = `${ofKept} of ${ofAll}${shown < kept ? `; ${ofShown} are shown` : ""}`;
    control("count").value = packed ? "loading more rows…" : count;
    control("more").hidden = shown === kept;
  };

  /** @type {() => void} */
  const load = () => {
    const state = new URLSearchParams(location.hash.slice(1));
    for (const field of fields) {
      field.value = state.get(field.name) ?? "";
      // The URL may name a choice that this page does not have.
      if (field instanceof HTMLSelectElement && field.selectedIndex < 0) field.selectedIndex = 0;
    }
    limit = Math.max(page, Number(state.get("rows")) || 0);
    update();
  };

  /** @type {(rows: number) => void} */
  const change = (rows) => {
    limit = rows;
    update();
    const state = new URLSearchParams(fields.filter(({ value }) => value).map(({ name, value }) => [name, value]));
    if (limit > page) state.set("rows", String(limit));
    const url = new URL(location.href);
    url.hash = String(state);
    history.replaceState(null, "", url);
  };

  for (const id of ["open", "close"]) {
    document.getElementById(id)?.addEventListener("click", () => {
      for (const { element } of lists.flatMap((list) => (id === "open" ? list.shown : list.rows))) {
        element?.toggleAttribute("open", id === "open");
      }
    });
  }
  form.hidden = false;
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", () => change(page));
  // A text field also reports a change when it loses the focus, though nothing is new by then.
  form.addEventListener("change", ({ target }) => target !== control("search") && change(page));
  control("more").addEventListener("click", () => change(2 * limit));
  addEventListener("hashchange", load);
  // Paper has no button for more rows.
  addEventListener("beforeprint", () => {
    limit = Infinity;
    update();
  });
  addEventListener("afterprint", load);
  load();
  if (packed) {
    unpack(packed).then((rows) => {
      lists[0].rows = lists[0].rows.concat(rows);
      packed = undefined;
      update();
    });
  }
}
