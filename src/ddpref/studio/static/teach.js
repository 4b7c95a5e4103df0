// Teach: pick a set, save it, and see what the studio picks next.

import { ask } from "./api.js";
import { button, count, dialog, fill, h, heading, hint, quiet } from "./dom.js";
import { entries, entry, itemList, thumbnail } from "./items.js";
import { poolBrowser } from "./pool.js";
import { problemBox } from "./rules.js";
import { taughtSwitch } from "./set.js";
import { act, follow, followWhenIdle, state } from "./state.js";

const tick = (item, on) => act("tick", { rows: [item.row], on });
const ticked = () => state.view.ticks.map((item) => item.row);

export function teachView() {
  const browser = poolBrowser(ticked, tick, sources());
  follow(
    (view) => view.batch,
    (view) => browser.show(view.batch),
  );
  followWhenIdle((view) => view.columns, browser.load);
  followWhenIdle(ticked, browser.mark);
  const side = h("aside", {}, tray(), suggested(), saved());
  const pool = h("section", { class: "card flush" }, browser.node, skipped());
  return { node: h("div", { class: "teach" }, pool, side) };
}

function sources() {
  const node = h("div", { class: "segments" });
  function draw({ batch }) {
    const source = (text, source) =>
      button(text, () => act("pick_from", { source }), {
        "aria-pressed": String((source === "batch") === Boolean(batch)),
        "data-key": source,
      });
    fill(
      node,
      source("Everything", "pool"),
      source(batch ? "Another 20" : "20 at random", "batch"),
    );
  }
  follow((view) => Boolean(view.batch), draw);
  return node;
}

function skipped() {
  const files = state.pool.skipped;
  const line = ([name, reason]) =>
    h("li", {}, reason.includes(name) ? reason : `${name}: ${reason}`);
  const summary = h("summary", {}, `${count(files.length, "file")} skipped`);
  const list = h("ul", {}, files.map(line));
  return files.length > 0 && h("details", { class: "skipped hint" }, summary, list);
}

function tray() {
  const node = h("section", { class: "card tray" });

  async function save({ currentTarget: pressed }) {
    pressed.textContent = "Saving and learning…";
    await act("save").finally(() => draw(state.view));
  }

  function draw({ ticks, batch }) {
    const untick = (item) =>
      quiet("×", () => tick(item, false), { "aria-label": `Remove ${item.title}` });
    const advice = batch
      ? "Tick those of the 20 that you would keep as a set: five, say."
      : "Tick the items that you would put in one set. Each set that you save teaches the studio your taste.";
    const words = ticks.length ? `Save ${count(ticks.length, "item")}` : "Save";
    const attributes = { class: "primary", disabled: ticks.length < 2, "data-key": "save" };
    const listed = ticks.map((item) => entry(item, untick(item)));
    fill(
      node,
      heading("Your set", button(words, save, attributes)),
      ticks.length ? itemList(listed, "small") : hint(advice),
    );
  }

  follow((view) => [view.ticks, view.batch], draw);
  return node;
}

function suggested() {
  const node = h("section", { class: "card" });
  function draw({ sets, problem, lessons }) {
    node.hidden = !sets.length && !problem && !lessons.length;
    fill(
      node,
      heading(
        sets.length > 1 ? `Suggested set, 1 of ${sets.length}` : "Suggested set",
        sets.length === 1 && quiet("Add to your set", () => act("adopt")),
        h("a", { href: "#steer" }, "Steer it"),
      ),
      problem && problemBox(problem),
      sets.length > 0 && itemList(entries(sets[0]), "small suggested"),
      taughtSwitch(),
      lessons.map(hint),
    );
  }
  follow((view) => [view.sets, view.problem, view.lessons, view.taught, view.repeats], draw);
  return node;
}

function saved() {
  const node = h("section", { class: "card" });

  function line(set) {
    const { chosen, missing, batch, offered, items } = set;
    const size = chosen.length + missing.length;
    const from = batch ? `${size} of ${offered}` : count(size, "item");
    const titles = [...items, ...missing].slice(0, 4).map((item) => item.title);
    const preview = state.pool.images
      ? items.map((item) => thumbnail(item))
      : `: ${titles.join(", ")}`;
    const gone = offered - (batch ?? chosen).length;
    const words = [h("b", {}, `Set ${set.label}`), h("span", {}, from, preview)];
    return h(
      "li",
      {},
      quiet(words, () => review(set), { "data-key": set.key }),
      gone > 0 && hint(`${gone} of the ${offered} no longer in the pool as saved.`),
    );
  }

  function draw({ examples, file, taught }) {
    node.hidden = !examples.length;
    const unused = taught === null;
    fill(
      node,
      heading(
        count(examples.length, "saved set"),
        unused && quiet("Learn from them", () => act("learn")),
      ),
      unused && hint("The suggestion follows the preference that you opened, and not these."),
      h("ol", { class: "examples" }, examples.map(line).reverse()),
      h("p", { class: "hint", title: file }, `Kept in ${file.split(/[\\/]/).pop()}.`),
    );
  }

  follow((view) => [view.examples, view.taught], draw);
  return node;
}

async function review({ key, label, chosen: rows, missing }) {
  const items = await ask("items", { rows, facts: state.view.columns });
  const closing = (name, body) => () => act(name, body).then(() => node.close());
  const node = dialog(
    `Set ${label}`,
    itemList(entries(items)),
    missing.length > 0 && [
      h("h3", {}, "No longer in the pool"),
      hint("These were changed or removed. They still teach, by the cells saved with them."),
      h("ol", { class: "items" }, entries(missing)),
    ],
    h(
      "div",
      { class: "actions" },
      button("Never suggest these", closing("ban", { rows, on: true })),
      button("Delete this set", closing("delete", { key }), { class: "danger" }),
    ),
  );
}
