// Teach: pick a set, save it, and see what the studio picks next.

import { ask, askWithNotes } from "./api.js";
import { button, count, dialog, fill, h, hint, toast } from "./dom.js";
import { columns, entry, itemList, picture, title } from "./items.js";
import { poolBrowser } from "./pool.js";
import { problemBox, taughtSwitch, weightiest } from "./set.js";
import { change, on, state } from "./state.js";

/** Put what the examples teach in place of the features. The user's rules, pins and bans stay. */
export async function relearn() {
  const { answer: learned, notes } = await askWithNotes("learn");
  const taught = await ask("taught");
  const { preference, lesson } = state.steering;
  const own = (preference.rules ?? []).filter(
    (rule) => !lesson?.wishes.includes(JSON.stringify(rule)),
  );
  const wishes = learned.rules ?? [];
  change({
    preference: { ...learned, rules: [...own, ...wishes] },
    alpha: null,
    taught,
    lesson: { wishes: wishes.map((rule) => JSON.stringify(rule)), notes },
  });
}

export function teachView() {
  const fromPool = new Map(); // kept while a batch is shown
  let chosen = fromPool;
  let batch = null;
  let busy = null;
  const [modes, tray, suggested, saved] = ["segments", "card tray", "card", "card"].map((name) =>
    h("section", { class: name }),
  );
  const browser = poolBrowser((item) => chosen.has(item.row), toggle, modes);

  function toggle(item) {
    if (!chosen.delete(item.row)) chosen.set(item.row, item);
    drawTray();
  }

  /** A set is picked from one batch, so a new batch starts a new set. */
  async function pickFrom(batched) {
    batch = batched ? await ask("batch") : null;
    chosen = batched ? new Map() : fromPool;
    browser.show(batch);
    drawTray();
  }

  async function save() {
    const rows = { chosen: [...chosen.keys()], batch: batch?.map((item) => item.row) ?? null };
    const saving = chosen;
    await whileBusy("Saving…", () => ask("add_example", rows));
    rows.chosen.forEach((row) => saving.delete(row));
    toast(`Saved a set of ${rows.chosen.length}.`);
    await Promise.all([drawSaved(), pickFrom(Boolean(batch)), whileBusy("Learning…", relearn)]);
  }

  async function whileBusy(words, work) {
    busy = words;
    drawTray();
    try {
      await work();
    } finally {
      busy = null;
      drawTray();
    }
  }

  function drawTray() {
    const mode = (text, batched) =>
      button(text, () => pickFrom(batched), {
        "aria-pressed": String(batched === Boolean(batch)),
        "data-key": String(batched),
      });
    fill(modes, mode("Whole pool", false), mode(batch ? "Another batch" : "Batch of 20", true));
    const drop = (item) =>
      button("×", () => toggle(item), { class: "quiet", "aria-label": `Remove ${title(item)}` });
    const entries = [...chosen.values()].map((item) => entry(item, { actions: drop(item) }));
    const words = busy ?? (chosen.size ? `Save ${count(chosen.size, "item")}` : "Save");
    const attributes = {
      class: "primary",
      disabled: Boolean(busy) || chosen.size < 2,
      "data-key": "save",
    };
    const advice = batch
      ? "Click those of the batch that you would keep as a set: five, say."
      : "Click the items that you would put in one set. Each set that you save teaches the studio your taste.";
    fill(
      tray,
      h("div", { class: "heading" }, h("h2", {}, "Your set"), button(words, save, attributes)),
      entries.length ? itemList(entries, "small") : hint(advice),
    );
    browser.mark();
  }

  function drawSuggested() {
    const { set, problem } = state;
    suggested.hidden = !set && !problem;
    const entries = set?.items.map((item) => entry(item));
    const adopt = async () => {
      await pickFrom(false);
      set.items.forEach((item) => chosen.set(item.row, item));
      drawTray();
    };
    const edit =
      !problem && button("Add to your set", adopt, { class: "quiet", "data-key": "adopt" });
    fill(
      suggested,
      h(
        "div",
        { class: "heading" },
        h("h2", {}, "Suggested set"),
        edit,
        h("a", { href: "#steer" }, "Steer it"),
      ),
      problem ? problemBox(problem) : itemList(entries, "small suggested"),
      taughtSwitch(),
      state.steering.lesson?.notes.map(hint),
    );
  }

  async function drawSaved() {
    const { sets, file } = await ask("examples");
    const line = (set) => {
      const { chosen, missing, batch, offered, items } = set;
      const size = chosen.length + missing.length;
      const from = batch ? `${size} of ${offered}` : count(size, "item");
      const preview = state.pool.images
        ? items.map((item) => picture(item))
        : `: ${[...items, ...missing].slice(0, 4).map(title).join(", ")}`;
      const gone = offered - (batch ?? chosen).length;
      const words = [h("b", {}, `Set ${set.label}`), h("span", {}, from, preview)];
      return h(
        "li",
        {},
        button(words, () => review(set), { class: "quiet", "data-key": set.key }),
        gone > 0 && hint(`${gone} of the ${offered} no longer in the pool as saved.`),
      );
    };
    const again = button("Learn again", () => whileBusy("Learning…", relearn), {
      class: "quiet",
      "data-key": "learn",
    });
    saved.hidden = !sets.length;
    fill(
      saved,
      h("div", { class: "heading" }, h("h2", {}, count(sets.length, "saved example")), again),
      h("ol", { class: "examples" }, sets.map(line).reverse()),
      h("p", { class: "hint", title: file }, `Kept in ${file.split(/[\\/]/).pop()}.`),
    );
    return sets.length;
  }

  async function review({ key, label, chosen: rows, missing }) {
    const items = await ask("items", { rows });
    async function forget() {
      await ask("remove_example", { key });
      node.close();
      if (await drawSaved()) await whileBusy("Learning…", relearn);
      else change({ taught: [] });
    }
    function ban() {
      const { pins, bans } = state.steering;
      change({ bans: [...new Set([...bans, ...rows])].filter((row) => !pins.includes(row)) });
      node.close();
    }
    const remove = () =>
      confirm(`Delete set ${label} from the file? This cannot be undone.`) && forget();
    const actions = [
      button("Never suggest these", ban),
      button("Delete this example", remove, { class: "danger" }),
    ];
    const facts = [...new Set([...weightiest(), ...columns().map((column) => column.name)])];
    const gone = missing.map((item) => entry(item, { facts }));
    const node = dialog(
      `Set ${label}`,
      itemList(items.map((item) => entry(item))),
      gone.length > 0 && [
        h("h3", {}, "No longer in the pool"),
        hint("These were changed or removed. They still teach, by the cells saved with them."),
        h("ol", { class: "items" }, gone),
      ],
      h("div", { class: "actions" }, actions),
    );
  }

  on("set", drawSuggested);
  addEventListener("focus", drawSaved); // another tab may have saved a set
  drawTray();
  drawSuggested();
  const side = h("aside", {}, tray, suggested, saved);
  return {
    node: h("div", { class: "teach" }, h("div", { class: "card flush" }, browser.node), side),
    enter: drawSaved,
  };
}
