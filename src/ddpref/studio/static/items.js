// How a row of the pool looks, wherever it appears.

import { ask } from "./api.js";
import { button, dialog, h } from "./dom.js";
import { state } from "./state.js";

export const SCALED = ["number", "duration", "date"];

/** The form in which a preference's names and values match the pool's. */
export const folded = (text) => text.normalize().trim().toLowerCase();

/** The columns that an item has cells for. */
export const columns = () => state.pool.columns.filter((column) => column.kind !== "vector");

export const kindOf = (name) => columns().find((column) => column.name === name)?.kind;

/** Tags get room to breathe. */
export const spaced = (name, text) =>
  kindOf(name) === "tags" ? text.replace(/([;|,])(?=\S)/g, "$1 ") : text;

export const subtitle = (item) => spaced(state.pool.naming.at(-1), item.subtitle);

export const thumbnail = (item, loading = "eager") =>
  h("img", { src: `thumbnail/${item.row}`, alt: "", loading });

/** A button that shows all of an item: its picture, its cells, and why it was picked or not. */
export function opener(item, content, attributes) {
  async function open() {
    const { title, facts, why } = await ask("item", { row: item.row });
    const picked = state.view.sets[0]?.some(({ row }) => row === item.row);
    const known = facts.filter(([, text]) => text);
    const node = dialog(
      [title, subtitle(item)].filter(Boolean).join(" – "),
      state.pool.images && h("img", { src: `picture/${item.row}`, alt: title, class: "large" }),
      why &&
        h("p", { class: "why" }, h("b", {}, picked ? "In the set. " : "Not in the set. "), why),
      h(
        "dl",
        {},
        known.map(([name, text]) =>
          h("div", {}, h("dt", {}, name), h("dd", {}, spaced(name, text))),
        ),
      ),
    );
    node.classList.toggle("wide", state.pool.images);
  }
  const label = { "aria-label": `Look at ${item.title}`, "data-key": `open ${item.row}` };
  return button(content, open, { class: "plain", ...label, ...attributes });
}

/** An item as an entry of `itemList`. A saved item that the pool no longer holds has no row. */
export function entry(item, actions) {
  const name = h("b", {}, item.title);
  const pictured = state.pool.images && item.row !== null;
  const fact = ([column, text]) =>
    h("span", {}, h("i", {}, column), ` ${spaced(column, text) || "–"}`);
  return h(
    "li",
    { "data-row": item.row },
    pictured && opener(item, thumbnail(item), { title: item.title }),
    h(
      "div",
      { class: "words" },
      pictured || item.row === null ? name : opener(item, name),
      item.subtitle && h("span", {}, subtitle(item)),
    ),
    item.facts.length > 0 && h("div", { class: "facts" }, item.facts.map(fact)),
    actions && h("div", { class: "actions" }, actions),
  );
}

export const itemList = (entries, name = "") =>
  h("ol", { class: `${state.pool.images ? "pictures" : "items"} ${name}` }, entries);

export const entries = (items) => items.map((item) => entry(item));
