// Steer: the preference's controls beside the set that they give.

import { button, fill, h, hint, slider } from "./dom.js";
import { featureCard } from "./feature.js";
import { SCALED, folded } from "./items.js";
import { rulesCard } from "./rules.js";
import { setPanel, weightiest } from "./set.js";
import { change, changeFeature, features, on, state } from "./state.js";

const OPEN_AT_FIRST = 4;

export function steerView() {
  const controls = h("div", { class: "controls" }, overall(), rulesCard(), featureCards(), adder());
  return { node: h("div", { class: "steer" }, controls, setPanel()) };
}

function overall() {
  const ends = ["depth: the best items", "diversity: the right mix"];
  const alpha = slider("Alpha", (value) => change({ alpha: value }, "alpha"), { ends });
  const size = h("input", { type: "number", min: 1, max: state.pool.most, required: true });
  size.addEventListener(
    "input",
    () => size.validity.valid && change({ k: size.valueAsNumber }, "k"),
  );
  size.addEventListener("blur", () => (size.value = state.steering.k));
  on("steering", () => {
    alpha.set(state.steering.alpha ?? state.steering.preference.alpha);
    size.value = state.steering.k;
  });
  return h("section", { class: "card overall" }, h("label", {}, "Set size", size), alpha.node);
}

function featureCards() {
  const cards = new Map();
  const node = h("div", { class: "features" });
  const key = (name, text) => h("span", {}, h("i", { class: name }), text);
  const legend = h(
    "p",
    { class: "legend" },
    key("line", "quality: drag it"),
    key("bars", "the pool"),
    key("picks", "this set"),
  );
  let learned;
  on("steering", () => {
    // Cards keep their places while they are edited. A new lesson sorts them by weight.
    if (learned !== state.steering.lesson) cards.clear();
    learned = state.steering.lesson;
    const fresh = !cards.size;
    for (const name of cards.keys()) if (!features().has(name)) cards.delete(name);
    for (const name of weightiest().filter((one) => !cards.has(one))) {
      cards.set(name, featureCard(name, !fresh || cards.size < OPEN_AT_FIRST));
    }
    const nodes = [...cards.values()].map((card) => card.node);
    if (nodes.length !== node.children.length || nodes.some((one) => !one.parentNode))
      fill(node, nodes);
    cards.forEach((card) => card.followSteering());
    legend.hidden = !cards.size;
  });
  on("views", () => cards.forEach((card) => card.followView()));
  on("set", () => cards.forEach((card) => card.followSet()));
  return [legend, node];
}

function adder() {
  const node = h("section", { class: "card" });
  let drawn;
  on("steering", () => {
    const used = [...features().keys()].map(folded);
    if (drawn === JSON.stringify(used)) return;
    drawn = JSON.stringify(used);
    const unused = state.pool.columns.filter(
      ({ name, feature }) => feature && !used.includes(folded(name)),
    );
    const chip = ({ name, kind }) => {
      const wish = SCALED.includes(kind) ? { quality: "high" } : { diversity: 1 };
      return button(name, () => changeFeature(name, wish), {
        "aria-label": `Add ${name}`,
        "data-key": name,
      });
    };
    node.hidden = !unused.length;
    fill(
      node,
      h("h2", {}, used.length ? "Add a feature" : "What matters to you?"),
      !used.length &&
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
