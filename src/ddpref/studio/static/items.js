// How a row of the pool looks, wherever it appears.

import { h } from "./dom.js";
import { state } from "./state.js";

export const SCALED = ["number", "duration", "date"];

/** The form in which a preference's names and values match the pool's. */
export const folded = (text) => text.normalize().trim().toLowerCase();

/** The columns that an item has cells for. */
export const columns = () => state.pool.columns.filter((column) => column.kind !== "vector");

export function cell(item, name) {
  const exact = columns().findIndex((column) => column.name === name);
  const index =
    exact < 0 && name
      ? columns().findIndex((column) => folded(column.name) === folded(name))
      : exact;
  return index < 0 ? null : spaced(item.cells[index], columns()[index].kind);
}

/** Tags get room to breathe. */
export const spaced = (text, kind) =>
  kind === "tags" ? text.replace(/([;|,])(?=\S)/g, "$1 ") : text;

/** A saved item that the pool no longer holds has no row. */
export const title = (item) =>
  cell(item, state.pool.title) || (item.row === null ? "Saved item" : `Row ${item.row + 1}`);

export const picture = (item, loading = "eager") =>
  h("img", { src: `thumbnail/${item.row}`, alt: title(item), loading });

/** An item as an entry of `itemList`. `facts` names columns to show with it. */
export function entry(item, { facts = [], actions } = {}) {
  const { subtitle } = state.pool;
  const images = state.pool.images && item.row !== null;
  const shown = facts.filter(
    (name) => ![state.pool.title, subtitle].includes(name) && cell(item, name),
  );
  const fact = (name) => h("span", {}, h("i", {}, name), ` ${cell(item, name)}`);
  const second = subtitle && cell(item, subtitle);
  const words = h(
    "div",
    { class: "words" },
    h("div", { title: title(item) }, h("b", {}, title(item)), second && h("span", {}, second)),
    !images && shown.length > 0 && h("div", { class: "facts" }, shown.slice(0, 4).map(fact)),
  );
  const buttons = actions && h("div", { class: "actions" }, actions);
  return h("li", { "data-row": item.row }, images && picture(item), words, buttons);
}

export const itemList = (entries, name = "") =>
  h("ol", { class: `${state.pool.images ? "pictures" : "items"} ${name}` }, entries);
