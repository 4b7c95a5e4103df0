// The selected set, with its pins, bans and swaps.

import { ask } from "./api.js";
import { button, checkbox, count, dialog, fill, h, heading, hint, quiet } from "./dom.js";
import { entry, itemList } from "./items.js";
import { poolBrowser } from "./pool.js";
import { act, follow, state } from "./state.js";

const pin = (item, on) => act("pin", { row: item.row, on });
const ban = (item, on) => act("ban", { rows: [item.row], on });

export function setPanel() {
  const node = h("section", { class: "card set", "aria-label": "The set" });
  function draw({ sets, sizes, problem, pins, bans, notes }) {
    const marks = [
      pins.length && count(pins.length, "pin"),
      bans.length && count(bans.length, "ban"),
    ];
    const marked = marks.filter(Boolean).join(", ");
    const alone = state.view.count === 1;
    const one = (set, index) => [
      !alone && h("h3", {}, `Set ${index + 1}: ${count(sizes[index], "item")}`),
      itemList(set.map((item) => member(item, alone))),
    ];
    const missing = problem
      ? "No set can be picked. The box under Rules says why, and what would help."
      : "The set appears here once you say what matters.";
    fill(
      node,
      heading(
        alone ? "The set" : "The sets",
        marked && quiet(marked, reviewMarks, { "data-key": "marks" }),
        alone && quiet("Pin an item…", pinFromPool),
      ),
      sets.length ? sets.map(one) : hint(missing),
      taughtSwitch(),
      notes.map(hint),
    );
  }
  const parts = ["sets", "sizes", "problem", "count", "pins", "bans", "notes", "taught", "repeats"];
  follow((view) => parts.map((part) => view[part]), draw);
  return node;
}

/** In a narrow window the set scrolls out of sight, and this stays. */
export function setGlimpse(panel) {
  const node = button("", () => panel.scrollIntoView(), { class: "glimpse" });
  const titles = ({ sets }) => sets[0]?.map((item) => item.title).join(" · ") ?? "None";
  follow(titles, (view) => fill(node, h("span", {}, h("b", {}, "The set: "), titles(view))));
  return node;
}

/** A learned set leaves out what it was learned from, unless this is unticked. */
export function taughtSwitch() {
  const { taught, repeats } = state.view;
  const words = `Leave out the ${count(taught ?? 0, "item")} that you taught`;
  return taught > 0 && checkbox(words, !repeats, (on) => act("allow_taught", { on: !on }));
}

function member(item, alone) {
  const pinned = state.view.pins.includes(item.row);
  const action = (text, title, onclick, more) =>
    quiet(text, onclick, {
      title,
      "aria-label": `${text} ${item.title}`,
      "data-key": `${text} ${item.row}`,
      ...more,
    });
  return entry(item, [
    (alone || pinned) &&
      action("Pin", "Always keep it", () => pin(item, !pinned), { "aria-pressed": String(pinned) }),
    alone && action("Swap", "Choose what takes its place", () => swap(item)),
    action("Ban", "Never suggest it", () => ban(item, true)),
  ]);
}

async function swap(item) {
  const found = await ask("stand_ins", { row: item.row });
  function choice(other) {
    const choose = () => act("swap", { row: item.row, by: other.row }).then(() => node.close());
    const change = `${other.gain < 0 ? "−" : "+"}${Math.abs(other.gain * 100).toFixed(1)}%`;
    return entry(other, [h("span", { class: "figure" }, change), button("Use this", choose)]);
  }
  const advice =
    "The best stand-ins, and how each changes the set’s fit. The rest of the set stays.";
  const node = dialog(
    `Swap ${item.title}`,
    found.length
      ? [hint(advice), itemList(found.map(choice))]
      : hint("No other item can take its place within the rules."),
  );
}

function pinFromPool() {
  const browser = poolBrowser(() => state.view.pins, pin);
  browser.load();
  dialog("Pin items into the set", browser.node).classList.add("wide");
}

/** Pins and bans stay in reach here, also when they leave no set to show. */
async function reviewMarks() {
  const body = h("div");
  async function part(title, rows, verb, lift) {
    const items = await ask("items", { rows, facts: [] });
    const line = (item) =>
      entry(
        item,
        quiet(verb, () => lift(item, false).then(draw)),
      );
    return [h("h3", {}, title), items.length ? itemList(items.map(line)) : hint("None.")];
  }
  async function draw() {
    const { pins, bans } = state.view;
    const parts = [
      part("Pinned: always in the set", pins, "Unpin", pin),
      part("Banned: never suggested", bans, "Allow", ban),
    ];
    fill(body, await Promise.all(parts));
  }
  await draw();
  dialog("Pins and bans", body);
}
