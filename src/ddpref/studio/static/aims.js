// What is wanted of the set as a whole: totals, likeness to the pool, and the order of the picks.

import { fill, form, h, option, options, quiet, select, slider } from "./dom.js";
import { SCALED, columns } from "./items.js";
import { act, followWhenIdle, move } from "./state.js";

const NUMBERS = ["number", "duration"];

// Each choice: its words, its kind in the preference, its setting, and the columns that suit it.
const GOALS = [
  ["The highest total of", "maximize", 1, NUMBERS],
  ["The lowest total of", "minimize", 1, NUMBERS],
  ["Like the whole pool in", "represent", 1],
];
const ORDERS = [
  ["Rising", "arc", [0, 1], SCALED],
  ["Falling", "arc", [1, 0], SCALED],
  ["Rising, then falling", "arc", [0.2, 1, 0.4], SCALED],
  ["Small steps in", "smooth", 1],
  ["Keep apart the same", "space", 1],
];

export const goalsCard = () => aimsCard("Goals", "Add goal", GOALS);
export const orderCard = () => aimsCard("Order", "Add order", ORDERS);

function aimsCard(title, verb, choices) {
  const weighed = choices === GOALS;
  let [lines, drawn] = [[], null];
  const list = h("ul", { class: "lines" });
  const what = select(title, options(choices.map(([words]) => words)));
  const column = select(`Column of ${title.toLowerCase()}`);
  const own = (view) => view.aims.filter((aim) => choices.some(([, kind]) => kind === aim.kind));

  function offerColumns() {
    const [, kind, , suited] = choices[what.selectedIndex];
    const fit = columns().filter((one) => one.feature && (!suited || suited.includes(one.kind)));
    const all = kind === "represent" && option("all", "every column");
    fill(column, all, options(fit.map(({ name }) => name)));
  }

  function add() {
    const [, kind, setting] = choices[what.selectedIndex];
    return act("add_aim", { kind, column: column.value, setting });
  }

  function line({ kind, column, words }) {
    const weigh = (setting) => move(`${kind} ${column}`, "aim", { kind, column, setting });
    const weight = slider("Importance", weigh, {
      name: `Importance of ${words}`,
      max: 3,
      step: 0.05,
    });
    const result = h("b", { class: "result" });
    const remove = quiet("Remove", () => act("aim", { kind, column, setting: null }), {
      "aria-label": `Remove ${words}`,
    });
    return { node: h("li", {}, h("span", {}, words), result, weight.node, remove), weight, result };
  }

  /** Lines are made again only if the aims change, so that a slider stays under the pointer. */
  function draw(view) {
    const aims = own(view);
    const words = aims.map((aim) => aim.words).join();
    if (words !== drawn) {
      lines = aims.map(line);
      fill(
        list,
        lines.map(({ node }) => node),
      );
    }
    drawn = words;
    aims.forEach(({ setting, result }, i) => {
      lines[i].result.textContent = result;
      lines[i].weight.node.hidden = !weighed || aims.length + view.features.length < 2;
      if (weighed) lines[i].weight.set(setting);
    });
  }

  what.addEventListener("change", offerColumns);
  offerColumns();
  followWhenIdle((view) => [own(view), view.features.length], draw);
  const body = h("div", {}, list, form(add, what, column, h("button", {}, verb)));
  return h("section", { class: `card titled ${title.toLowerCase()}` }, h("h2", {}, title), body);
}
