// What goes with what: pairs of items that are better, or worse, together.

import { ask, coalesced } from "./api.js";
import { fill, form, h, option, select, slider } from "./dom.js";
import { act, followWhenIdle, move } from "./state.js";

export function pairsCard() {
  const list = h("div", { class: "values pairs" });
  const [one, other] = [itemInput("One item"), itemInput("Another item")];
  const how = select("How well", option(1, "goes with"), option(-1, "does not go with"));
  let sliders = new Map();

  async function add() {
    const names = [one.value, other.value];
    await act("add_pair", { names, affinity: Number(how.value) });
    one.value = other.value = "";
  }

  /** Lines keep their places, so that none moves under the pointer. */
  function draw({ pairs }) {
    const old = sliders;
    const keys = pairs.map(({ column, values }) => JSON.stringify([column, ...values]));
    sliders = new Map(pairs.map((pair, i) => [keys[i], old.get(keys[i]) ?? line(pair, keys[i])]));
    pairs.forEach((pair, i) => sliders.get(keys[i]).set(pair.affinity));
    for (const [key, { node }] of old) if (!sliders.has(key)) node.remove();
    for (const [key, { node }] of sliders) if (!old.has(key)) list.append(node);
  }

  followWhenIdle((view) => view.pairs, draw);
  const body = h("div", {}, list, form(add, one, how, other, h("button", {}, "Add pair")));
  const known = [one.suggestions, other.suggestions];
  return h("section", { class: "card titled pairing" }, h("h2", {}, "Pairs"), body, known);
}

function line({ column, values, names }, key) {
  const rate = (affinity) => move(key, "pair", { pair: { column, values, affinity } });
  return slider(names.join(" + "), rate, { min: -1, step: 0.05 });
}

/** A box that suggests items by their names. */
function itemInput(name) {
  const suggestions = h("datalist", { id: crypto.randomUUID() });
  const attributes = { "aria-label": name, placeholder: name.toLowerCase(), required: true };
  const node = h("input", { ...attributes, size: 16, list: suggestions.id });
  const suggest = coalesced(async () => {
    const names = await ask("names", { words: node.value });
    fill(
      suggestions,
      names.map((text) => option(text)),
    );
  });
  node.addEventListener("input", suggest);
  return Object.assign(node, { suggestions });
}
