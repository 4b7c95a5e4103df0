// The selected set, with its pins, bans and swaps.

import { ask } from "./api.js";
import { bar, button, count, dialog, fill, h, hint } from "./dom.js";
import { entry, itemList, title } from "./items.js";
import { poolBrowser } from "./pool.js";
import { canUndo, change, features, on, state, undo } from "./state.js";

const without = (rows, row) => rows.filter((other) => other !== row);
const isPinned = (item) => state.steering.pins.includes(item.row);

/** The features' columns, the weightiest first. */
export const weightiest = () =>
  [...features()].sort(([, a], [, b]) => (b.weight ?? 1) - (a.weight ?? 1)).map(([name]) => name);

function pin(item) {
  const { pins, bans } = state.steering;
  change({
    pins: isPinned(item) ? without(pins, item.row) : [...pins, item.row],
    bans: without(bans, item.row),
  });
}

const banned = ({ row }) => ({
  pins: without(state.steering.pins, row),
  bans: [...state.steering.bans, row],
});

async function swap(item) {
  const rows = state.set.items.map((one) => one.row);
  const found = await ask("stand_ins", { steering: state.steering, rows, row: item.row });
  const choice = (other) => {
    function choose() {
      const { pins, bans } = banned(item);
      change({ pins: [...pins, other.row], bans, kept: without(rows, item.row) });
      node.close();
    }
    const gain = other.value - state.set.value;
    const figure = h(
      "span",
      { class: "figure", title: "Change in value" },
      `${gain < 0 ? "−" : "+"}${Math.abs(gain).toFixed(3)}`,
    );
    return entry(other, { facts: weightiest(), actions: [figure, button("Use this", choose)] });
  };
  const body = found.length
    ? [
        hint(
          "The best stand-ins, and how each changes the set’s value. The rest of the set stays.",
        ),
        itemList(found.map(choice)),
      ]
    : hint("No other item can take its place within the rules.");
  const node = dialog(`Swap ${title(item)}`, body);
}

function pinFromPool() {
  dialog("Pin items into the set", poolBrowser(isPinned, pin).node).classList.add("wide");
}

function member(item) {
  const action = (text, act, more) =>
    button(text, () => act(item), {
      class: "quiet",
      "aria-label": `${text} ${title(item)}`,
      "data-key": `${text} ${item.row}`,
      ...more,
    });
  const actions = [
    action("Pin", pin, { "aria-pressed": String(isPinned(item)) }),
    action("Swap", swap),
    action("Ban", () => change(banned(item))),
  ];
  return entry(item, { facts: weightiest(), actions });
}

/** As `select --like` does, a learned set leaves out what it was learned from. */
export function taughtSwitch() {
  const { taught, repeats } = state.steering;
  const onchange = () => change({ repeats: !repeats });
  const box = h("input", { type: "checkbox", checked: !repeats, onchange, "data-key": "repeats" });
  const words = `Leave out the ${count(taught.length, "item")} that you taught`;
  return taught.length > 0 && h("label", { class: "check hint" }, box, words);
}

export function problemBox({ message, conflict, relaxations }) {
  const list = (lines) =>
    h(
      "ul",
      {},
      lines.map((line) => h("li", {}, line)),
    );
  const together = conflict?.length > 1 ? "these together" : "this rule";
  const words = conflict?.length
    ? [h("b", {}, `No set of ${state.steering.k} can obey ${together}`), list(conflict)]
    : h("p", {}, message);
  const remedies = relaxations?.length > 0 && [
    h("b", {}, "Any one of these would help"),
    list(relaxations),
  ];
  const why = conflict?.length > 0 && !remedies && hint(message);
  const back = canUndo() && button("Undo the last change", undo);
  return h("div", { class: "problem", role: "alert" }, h("div", {}, words, remedies, why), back);
}

function meters({ value, depth, diversity }) {
  const meter = (name, share, meaning) =>
    h("div", { title: meaning }, h("span", {}, name), h("b", {}, share.toFixed(2)), bar(share));
  return h(
    "div",
    { class: "meters" },
    meter("Value", value, "How well the set suits the preference as a whole"),
    meter("Depth", depth, "How good its items are, one by one"),
    meter("Diversity match", diversity, "How near it comes to the diversity that you want"),
  );
}

/** Pins and bans stay in reach here, also when they leave no set to show. */
async function reviewMarks() {
  const body = h("div");
  const { pins, bans } = state.steering;
  const items = await ask("items", { rows: [...pins, ...bans] });
  function draw() {
    const part = (heading, key, verb) => {
      const lift = (item) => () => {
        change({ [key]: without(state.steering[key], item.row) });
        draw();
      };
      const marked = items.filter((item) => state.steering[key].includes(item.row));
      const entries = marked.map((item) => entry(item, { actions: button(verb, lift(item)) }));
      return [h("h3", {}, heading), entries.length ? itemList(entries) : hint("None.")];
    };
    fill(body, part("Pinned", "pins", "Unpin"), part("Banned", "bans", "Allow"));
  }
  draw();
  dialog("Pins and bans", body);
}

export function setPanel() {
  const node = h("section", { class: "card set", "aria-label": "The set" });
  function draw() {
    const { set, problem, steering } = state;
    const marks = [
      ["pin", steering.pins],
      ["ban", steering.bans],
    ]
      .filter(([, rows]) => rows.length)
      .map(([noun, rows]) => count(rows.length, noun));
    const tools = [
      marks.length > 0 &&
        button(marks.join(", "), reviewMarks, { class: "quiet", "data-key": "marks" }),
      button("Pin an item…", pinFromPool, { class: "quiet", "data-key": "find" }),
    ];
    const notes = (problem ?? set)?.notes ?? [];
    fill(
      node,
      h("div", { class: "heading" }, h("h2", {}, "The set"), tools),
      problem && problemBox(problem),
      set && h("div", { inert: Boolean(problem) }, meters(set), itemList(set.items.map(member))),
      taughtSwitch(),
      !set &&
        !problem &&
        hint(features().size ? "Selecting…" : "The set appears here once you add a feature."),
      notes.map((note) => h("details", { class: "note hint" }, h("summary", {}, note))),
    );
  }
  on("set", draw);
  draw();
  return node;
}
