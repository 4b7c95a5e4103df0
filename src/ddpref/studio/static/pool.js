// The pool, or a batch of it, as a table or a grid of pictures to choose from.

import { ask, coalesced } from "./api.js";
import { button, fill, h, hint, options } from "./dom.js";
import { SCALED, columns, picture, spaced, title } from "./items.js";
import { state } from "./state.js";

/** `isChosen(item)` and `toggle(item)` belong to the caller, who calls `mark` after a change. */
export function poolBrowser(isChosen, toggle, ...tools) {
  let query = { words: "", sort: null, descending: false, page: 0 };
  let batch = null;
  let boxes = [];
  const rows = h("div", { class: "rows" });
  const pager = h("div", { class: "pager" });
  const search = h("input", { type: "search", placeholder: "Search", "aria-label": "Search" });
  search.addEventListener("input", () => look({ words: search.value }));
  const finding = h("div", { class: "finding" }, search, state.pool.images && sorter());
  const node = h(
    "div",
    { class: "pool" },
    h("div", { class: "tools" }, tools, finding),
    rows,
    pager,
  );
  rows.addEventListener("keydown", moveFocus);

  const load = coalesced(async () => {
    const found = await ask("rows", query);
    if (batch) return;
    draw(found.items);
    fill(pager, found.total > 0 && pages(found));
  });

  function look(patch) {
    query = { ...query, page: 0, ...patch };
    load();
  }

  function show(items) {
    batch = items;
    finding.hidden = pager.hidden = Boolean(batch);
    if (batch) draw(batch);
    else load();
  }

  function draw(items) {
    boxes = items.map((item, index) => {
      const tabindex = index ? -1 : 0; // the arrow keys reach the others
      const onchange = () => toggle(item);
      return [
        item,
        h("input", { type: "checkbox", "aria-label": title(item), tabindex, onchange }),
      ];
    });
    const nothing = hint(`Nothing matches “${query.words}”.`);
    fill(rows, items.length ? (state.pool.images ? grid() : table()) : nothing);
    rows.scrollTop = 0;
    mark();
  }

  function mark() {
    for (const [item, box] of boxes) box.checked = isChosen(item);
  }

  function grid() {
    const tile = ([item, box]) => h("label", { title: title(item) }, picture(item, "lazy"), box);
    return h("div", { class: "grid" }, boxes.map(tile));
  }

  function table() {
    // What a row is comes first, and ids and links last.
    const { title: first, subtitle } = state.pool;
    const rank = ({ name, feature }) =>
      name === first ? 0 : name === subtitle ? 1 : feature ? 2 : 3;
    const order = columns().map((column, index) => ({ ...column, index }));
    order.sort((a, b) => rank(a) - rank(b));
    const row = ([item, box]) => {
      const cells = order.map(({ kind, index }) => {
        const text = item.cells[index];
        return h(
          "td",
          { class: alignment(kind), title: text.length > 24 && text },
          spaced(text, kind),
        );
      });
      const onclick = (event) => event.target !== box && box.click();
      return h("tr", { onclick, "data-row": item.row }, h("td", {}, box), cells);
    };
    const head = h("tr", {}, h("th", { "aria-label": "Chosen" }), order.map(heading));
    return h("table", {}, h("thead", {}, head), h("tbody", {}, boxes.map(row)));
  }

  function heading({ name, kind }) {
    if (batch) return h("th", { class: alignment(kind) }, name);
    const sorted = query.sort === name && (query.descending ? "descending" : "ascending");
    const sort = () =>
      look({ sort: sorted === "descending" ? null : name, descending: Boolean(sorted) });
    const attributes = { class: alignment(kind), "aria-sort": sorted };
    return h("th", attributes, button(name, sort, { "data-key": `sort ${name}` }));
  }

  function sorter() {
    const names = options(columns().map((column) => column.name));
    const by = h(
      "select",
      { "aria-label": "Sort by" },
      h("option", { value: "" }, "Sort by…"),
      names,
    );
    by.addEventListener("change", () => look({ sort: by.value || null, descending: false }));
    const reverse = () =>
      look({ sort: by.value || state.pool.title, descending: !query.descending });
    return [by, button("Reverse", reverse, { class: "quiet" })];
  }

  function pages({ page, pages, first, total, items }) {
    const turn = (text, to) =>
      button(text, () => look({ page: to }), {
        class: "quiet",
        disabled: to < 0 || to >= pages,
        "data-key": text,
      });
    const [from, to, all] = [first + 1, first + items.length, total].map((n) =>
      n.toLocaleString("en"),
    );
    return [
      h("span", {}, `${from}–${to} of ${all}`),
      turn("Previous", page - 1),
      turn("Next", page + 1),
    ];
  }

  function moveFocus(event) {
    const at = boxes.findIndex(([, box]) => box === event.target);
    if (at < 0) return;
    const across = state.pool.images
      ? getComputedStyle(rows.firstChild).gridTemplateColumns.split(" ").length
      : 1;
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -across, ArrowDown: across }[event.key];
    if (!step) return;
    event.preventDefault();
    boxes[at + step]?.[1].focus();
  }

  load();
  return { node, show, mark };
}

const alignment = (kind) => SCALED.includes(kind) && "figure";
