// The pool, or a batch of it, as a table or a grid of pictures to choose from.

import { ask, coalesced } from "./api.js";
import { button, checkbox, fill, h, hint, option, options, quiet, select } from "./dom.js";
import { SCALED, columns, kindOf, opener, spaced, subtitle, thumbnail } from "./items.js";
import { state } from "./state.js";

/** `chosen()` gives the rows to tick. The caller calls `mark` when they change. */
export function poolBrowser(chosen, choose, ...tools) {
  let query = { words: "", sort: null, descending: false, page: 0 };
  let batch = null;
  let allColumns = false;
  let boxes = [];
  let drawnFor;
  const { images, naming } = state.pool;
  const rows = h("div", { class: "rows", onkeydown: moveFocus });
  const pager = h("div", { class: "pager" });
  const search = h("input", { type: "search", placeholder: "Search", "aria-label": "Search" });
  search.addEventListener("input", () => look({ words: search.value }));
  const sorter = select("Sort by", option("", "Sort by…"), options(columns().map((c) => c.name)));
  sorter.addEventListener("change", () => look({ sort: sorter.value || null, descending: false }));
  const reverse = quiet("Reverse", () =>
    look({ sort: query.sort ?? naming[0], descending: !query.descending }),
  );
  const finding = h("div", { class: "finding" }, search, sorter, images && reverse);
  const widen = checkbox("All columns", false, (on) => {
    allColumns = on;
    load();
  });
  const bar = h("div", { class: "tools" }, tools, finding, !images && widen);

  const load = coalesced(async () => {
    const facts = images ? [] : shownColumns();
    const found = batch
      ? { items: await ask("items", { rows: batch, facts }) }
      : await ask("rows", { ...query, facts });
    draw(found.items);
    fill(pager, found.total > 0 && pages(found));
  });

  /** The column that was sorted by is always among them. */
  function shownColumns() {
    const names = allColumns ? columns().map(({ name }) => name) : state.view.columns;
    return query.sort && !names.includes(query.sort) ? [query.sort, ...names] : names;
  }

  function look(patch) {
    query = { ...query, page: 0, ...patch };
    sorter.value = query.sort ?? "";
    load();
  }

  /** The rows of a batch, or null for the whole pool. */
  function show(rows) {
    batch = rows;
    finding.hidden = pager.hidden = Boolean(batch);
    load();
  }

  function draw(items) {
    boxes = items.map((item, index) => [
      item,
      h("input", {
        type: "checkbox",
        "aria-label": item.title,
        "data-key": `tick ${item.row}`,
        tabindex: index ? -1 : 0, // the arrow keys reach the others
        onchange: (event) => choose(item, event.target.checked),
      }),
    ]);
    const nothing = hint(`Nothing matches “${query.words}”.`);
    fill(rows, items.length ? (images ? grid() : table(items[0].facts)) : nothing);
    if (drawnFor !== (batch ?? query)) rows.scrollTop = 0;
    drawnFor = batch ?? query;
    mark();
  }

  function mark() {
    const ticked = new Set(chosen());
    for (const [item, box] of boxes) box.checked = ticked.has(item.row);
  }

  const lookAt = (item) => opener(item, images ? "⤢" : "…", { class: "look", tabindex: -1 });

  function grid() {
    const tile = ([item, box]) =>
      h(
        "div",
        { "data-row": item.row },
        h("label", { title: item.title }, thumbnail(item, "lazy"), box, h("span", {}, item.title)),
        lookAt(item),
      );
    return h("div", { class: "grid" }, boxes.map(tile));
  }

  function table(facts) {
    const cell = ([name, text]) =>
      h("td", { class: alignment(name), title: text.length > 24 && text }, spaced(name, text));
    const row = ([item, box]) => {
      const name = h("span", {}, h("b", {}, item.title), h("small", {}, subtitle(item)));
      const onclick = (event) => event.target.closest("input, button") || box.click();
      const first = h("td", {}, h("div", {}, box, name, lookAt(item)));
      return h("tr", { onclick, "data-row": item.row }, first, item.facts.map(cell));
    };
    const head = h("tr", {}, [naming[0], ...facts.map(([name]) => name)].map(header));
    return h("table", {}, h("thead", {}, head), h("tbody", {}, boxes.map(row)));
  }

  function header(name) {
    const words = name === naming[0] ? naming.join(" · ") : name;
    if (batch || !name) return h("th", { class: alignment(name) }, words);
    const sorted = query.sort === name && (query.descending ? "descending" : "ascending");
    const sort = () =>
      look({ sort: sorted === "descending" ? null : name, descending: Boolean(sorted) });
    const control = button(words, sort, { "data-key": `sort ${name}`, "data-repeats": true });
    return h("th", { class: alignment(name), "aria-sort": sorted }, control);
  }

  function pages({ page, pages, first, total, items }) {
    const turn = (text, to) =>
      quiet(text, () => look({ page: to }), {
        disabled: to < 0 || to >= pages,
        "data-repeats": true,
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
    if (event.key === "Enter") event.target.closest("[data-row]").querySelector("button").click();
    const across = images
      ? getComputedStyle(rows.firstChild).gridTemplateColumns.split(" ").length
      : 1;
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -across, ArrowDown: across }[event.key];
    if (!step) return;
    event.preventDefault();
    boxes[at + step]?.[1].focus();
  }

  return { node: h("div", { class: "pool" }, bar, rows, pager), show, load, mark };
}

const alignment = (name) => SCALED.includes(kindOf(name)) && "figure";
