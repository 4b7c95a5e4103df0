// Compare: blind pairs of sets, rated on the paper's five-point scale.

import { ask } from "./api.js";
import { bar, button, count, fill, h, hint } from "./dom.js";
import { SCALED, columns, entry, itemList } from "./items.js";

const ANSWERS = [
  "Strongly prefer A",
  "Somewhat prefer A",
  "No preference",
  "Somewhat prefer B",
  "Strongly prefer B",
];
const RIVALS = {
  selected: ["Selected", "by what your other examples teach"],
  "top k": ["Top k", "the same, with no regard for diversity"],
  random: ["Random", "from the same pool"],
};

export function compareView() {
  const node = h("div", { class: "compare" });
  let ticket = null;

  async function next() {
    const study = await ask("pair");
    ticket = study.ticket;
    fill(node, ticket ? pair(study) : study.summary ? summary(study) : invitation());
  }

  async function rate(index) {
    if (!ticket) return;
    const answered = ticket;
    ticket = null; // a double click must not answer the next pair
    await ask("rate", { ticket: answered, answer: index / 2 }).finally(next);
  }

  function pair({ sets, done, total }) {
    const facts = columns()
      .filter(({ kind, feature }) => feature && [...SCALED, "tags"].includes(kind))
      .map(({ name }) => name);
    const side = (items, i) =>
      h(
        "section",
        { class: "card" },
        h("h3", {}, `Set ${"AB"[i]}`),
        itemList(items.map((item) => entry(item, { facts }))),
      );
    const answer = (text, i) =>
      button([h("kbd", {}, String(i + 1)), text], () => rate(i), {
        "data-key": text,
        "aria-label": text,
      });
    return [
      h(
        "div",
        { class: "heading" },
        h("h2", {}, "Which set do you prefer?"),
        h("span", { class: "hint" }, `Pair ${done + 1} of ${total}`),
        bar(done / total),
      ),
      h("div", { class: "pair" }, sets.map(side)),
      h("div", { class: "answers" }, ANSWERS.map(answer)),
    ];
  }

  addEventListener("keydown", (event) => {
    const plain = !(event.ctrlKey || event.metaKey || event.altKey || event.repeat);
    if (plain && !node.hidden && /^[1-5]$/.test(event.key) && !document.querySelector("dialog"))
      rate(event.key - 1);
  });
  return { node, enter: next };
}

function invitation() {
  return h(
    "section",
    { class: "card notice" },
    h("h2", {}, "Has the studio learned your taste?"),
    h(
      "p",
      {},
      "Find out in a blind test. You rate pairs of sets: one is your own, and the other was selected for you, or is the top k, or is random.",
    ),
    h(
      "p",
      {},
      "It needs two saved examples whose items are in the pool, and five are better. ",
      h("a", { href: "#teach" }, "Teach some sets"),
      " first.",
    ),
  );
}

function summary({ summary: rivals, file }) {
  const row = ({ rival, mean, std, pairs }) => {
    const [name, meaning] = RIVALS[rival];
    const figures = h(
      "td",
      { class: "figure" },
      h("b", {}, mean.toFixed(2)),
      ` ± ${std.toFixed(2)}`,
      hint(count(pairs, "pair")),
    );
    return h(
      "tr",
      {},
      h("th", { scope: "row" }, name, hint(meaning)),
      h("td", {}, bar(mean / 2)),
      figures,
    );
  };
  const ends = h(
    "span",
    { class: "ends" },
    ["0 worse", "1 as good", "2 better"].map((end) => h("span", {}, end)),
  );
  return h(
    "section",
    { class: "card notice" },
    h("h2", {}, "How they did against your own sets"),
    h(
      "table",
      { class: "summary" },
      rivals.map(row),
      h("tr", {}, h("td"), h("td", {}, ends), h("td")),
    ),
    hint(
      `Mean rating ± standard deviation. Each new example adds three pairs. Ratings are kept in ${file.split(/[\\/]/).pop()}.`,
    ),
  );
}
