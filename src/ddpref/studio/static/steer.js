// Steer: the preference's controls beside the set that they give.

import { goalsCard, orderCard } from "./aims.js";
import { button, fill, h, heading, hint, quiet, slider } from "./dom.js";
import { featureCard } from "./feature.js";
import { folded } from "./items.js";
import { pairsCard } from "./pairs.js";
import { rulesCard } from "./rules.js";
import { setGlimpse, setPanel } from "./set.js";
import { act, followWhenIdle, move, state } from "./state.js";

const OPEN_AT_FIRST = 4;
const LISTED_AT_FIRST = 6;

export function steerView() {
  const reset = quiet("Start over", () => act("start_over"), {
    title: "Forget all sliders, rules, pins and bans. Saved sets stay, and Undo takes it back.",
  });
  const cards = [overall(), rulesCard(), featureCards(), adder(), goalsCard(), pairsCard()];
  const set = setPanel();
  const controls = h("div", { class: "controls" }, cards, orderCard(), reset, setGlimpse(set));
  return { node: h("div", { class: "steer" }, controls, set) };
}

function overall() {
  const ends = ["the best items", "the right mix"];
  const alpha = slider("Balance", (alpha) => move("alpha", "alpha", { alpha }), { ends });
  const number = (name, more) =>
    h("input", { type: "number", min: 1, max: state.pool.most, "aria-label": name, ...more });
  const sets = number("Number of sets", { required: true });
  const size = number("Set size", {
    placeholder: "any",
    title: "Leave it empty to fill a budget, or to deal every item into several sets.",
  });

  /** A box is empty for a moment while it is retyped, so that counts only once it is left. */
  function resize(event) {
    const typing = event.type === "input" && !size.value;
    if (size.validity.valid && sets.validity.valid && !typing)
      move("size", "size", { k: size.valueAsNumber || null, sets: sets.valueAsNumber });
  }

  const sizes = h("div", { class: "sizes", oninput: resize, onchange: resize });
  const noun = h("span");
  sizes.append("Pick", sets, noun, size, "items");
  followWhenIdle(
    (view) => [view.k, view.count],
    (view) => {
      [size.value, sets.value] = [view.k, view.count];
      noun.textContent = view.count > 1 ? "sets of" : "set of";
    },
  );
  followWhenIdle(
    (view) => [view.alpha, view.features.length],
    (view) => {
      alpha.set(view.alpha);
      alpha.node.hidden = !view.features.length;
    },
  );
  return h("section", { class: "card overall" }, sizes, alpha.node);
}

function featureCards() {
  const cards = new Map();
  const [main, minor] = [h("div", { class: "features" }), h("div", { class: "features" })];
  const more = h("details", { class: "minor" }, h("summary", {}, "Columns that count less"), minor);
  const key = (name, text) => h("span", {}, h("i", { class: name }), text);
  const legend = h(
    "p",
    { class: "legend" },
    key("line", "how much you like a value: drag it"),
    key("bars", "all items"),
    key("picks", "this set"),
  );
  let taughtBy;

  function draw({ features, examples, edited }) {
    // Cards keep their places while they are edited. A new lesson sorts them by weight.
    const lesson = examples.map((one) => one.key).join();
    for (const [name, card] of cards) {
      if (taughtBy === lesson && features.some((one) => one.name === name)) continue;
      fill(
        card.node.parentNode,
        [...card.node.parentNode.children].filter((one) => one !== card.node),
      );
      cards.delete(name);
    }
    taughtBy = lesson;
    const fresh = !cards.size;
    for (const { name } of features.filter((one) => !cards.has(one.name))) {
      const card = featureCard(name, !fresh || cards.size < OPEN_AT_FIRST);
      (fresh && cards.size >= LISTED_AT_FIRST ? minor : main).append(card.node);
      cards.set(name, card);
    }
    more.hidden = !minor.firstChild;
    for (const one of features) cards.get(one.name).show(one, edited.includes(one.name));
    legend.hidden = !features.some((one) => one.curve);
  }

  followWhenIdle((view) => [view.features, view.edited], draw);
  return [legend, main, more];
}

function adder() {
  const node = h("section", { class: "card" });
  const used = (view) => view.features.map(({ name }) => folded(name)).sort();
  const chip = ({ name }) =>
    button(name, () => act("add_feature", { name }), {
      "aria-label": `Add ${name}`,
      "data-key": name,
    });
  followWhenIdle(used, (view) => {
    const unused = state.pool.columns.filter(
      ({ name, feature }) => feature && !used(view).includes(folded(name)),
    );
    node.hidden = !unused.length;
    fill(
      node,
      heading(view.features.length ? "What else matters?" : "What matters to you?"),
      !view.features.length &&
        hint([
          "Choose a column, then say which values you like and how much they should vary. Or ",
          h("a", { href: "#teach" }, "teach by example"),
          ".",
        ]),
      h("div", { class: "chips" }, unused.map(chip)),
    );
  });
  return node;
}
